"""The shape of shelflife.yml, which msgspec checks, and its mistakes in plain words."""

import re
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec

from ...shared.errors import ShelflifeError, did_you_mean
from .secret import mask_urls

Names = str | list[str]
Duration = str | list[Any] | dict[str, Any]  # `parse_duration` says what is wrong with it


class Bare(str):
    """A number, `true`, `false` or `null` that has no quotes, in a webhook's body."""


class Section(msgspec.Struct, forbid_unknown_fields=True):
    """A mapping in the file. Every scalar arrives as text."""


class File(Section):
    targets: Names = []
    triggers: dict[str, Any] = {}
    alerts: dict[str, Any] = {}
    heartbeat_url: str | None = None


class TriggerSection(Section):
    when: Literal["refreshed", "stale", "due"]
    watch: Names = []
    require: Literal["any", "all"] = "any"
    dbt: Names | None = None
    command: Names | None = None
    webhook: str | None = None
    headers: dict[str, Any] | None = None
    body: Any = None
    already_started: str | None = None
    timeout: Duration | None = None
    lead: Duration | None = None


class ChannelSection(Section):
    url: str
    tags: Names = []
    owners: Names = []
    min_status: Literal["warn", "fail", "error"] = "fail"
    repeat_every: Duration = "4h"


S = TypeVar("S", bound=Section)


def checked(content: object, kind: type[S], place: str) -> S:
    """Raises the first mistake, with its place and a remedy.

    Keys and choices may be in any letter case, and a key with no value counts as absent.
    """
    types = kind.__annotations__
    given = {} if _is_blank(content) else content
    if not isinstance(given, dict):
        raise ShelflifeError(f"{place} must be a mapping, with keys such as `{next(iter(types))}`.")
    values = {}
    for key, value in given.items():
        if key.lower() not in types:
            values[key] = value
        elif not _is_blank(value):
            is_choice = isinstance(value, str) and _choices(types[key.lower()])
            values[key.lower()] = value.strip().lower() if is_choice else value
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise ShelflifeError(_in_words(str(error), values, types, place)) from None


def key_at(place: str, key: str) -> str:
    """Such as `shelflife.yml: targets`, or `shelflife.yml: alerts.team.url`."""
    return f"{place}{'.' if ':' in place else ': '}{key}"


def _in_words(error: str, values: dict[str, Any], types: dict[str, Any], place: str) -> str:
    """msgspec's own message offers no remedy, and may quote a secret."""
    if unknown := [key for key in values if key not in types]:
        hint = did_you_mean(unknown[0].lower(), types)
        return f"{place}: unknown key `{mask_urls(unknown[0])}`. {hint}"
    key = re.findall(r"(?:missing required field `|at `\$\.)(\w+)", error)[-1]
    if key not in values:
        return f"{place}: `{key}` is missing."
    value, wanted = values[key], types[key]
    if _choices(wanted) and isinstance(value, str):
        complaint = f"unknown value `{mask_urls(value)}`. {did_you_mean(value, _choices(wanted))}"
    elif wanted in (dict[str, Any], dict[str, Any] | None):
        complaint = "it must be a mapping, with a name of your own for each entry."
    else:
        complaint = "it must be text."
    return f"{key_at(place, key)}: {complaint}"


def _choices(wanted: object) -> tuple[str, ...]:
    return get_args(wanted) if get_origin(wanted) is Literal else ()


def _is_blank(value: object) -> bool:
    return value is None or value in ("", "~", "null")
