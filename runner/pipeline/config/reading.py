"""Read shelflife.yml. A part with a mistake is left out, and the rest goes on working."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ...shared.durations import parse_duration
from ...shared.errors import ShelflifeError
from .request import read_request
from .schema import ChannelSection, File, Names, TriggerSection, checked, key_at
from .secret import Secret, mask_urls, secret
from .settings import FILE_NAME, Channel, Settings, Trigger, noting_mistake, split_at_commas

_ACTIONS: tuple[Literal["dbt", "command", "webhook"], ...] = ("dbt", "command", "webhook")
_SELECTS = {"--select", "-s", "--models", "--model", "-m", "--selector"}
_ALTERS_A_BUILD = {
    "--full-refresh",
    "-f",
    "--empty",
    "--sample",
    "--event-time-start",
    "--event-time-end",
}


def read_settings(project_dir: str) -> Settings:
    """The file beside dbt_project.yml. With none, nothing is sent and nothing is started."""
    spellings = {FILE_NAME, "shelflife.yaml"}
    paths = (path for path in Path(project_dir).iterdir() if path.name.lower() in spellings)
    if not (found := sorted(paths, reverse=True)):
        return Settings()
    from .yaml_file import load

    try:
        settings = _settings(load(found[0]))
    except ShelflifeError as error:
        settings = Settings(mistakes={FILE_NAME: str(error)})
    if len(found) == 1:
        return settings
    # The first of two files is good enough to send an alert, but not to start a job.
    mistake = f"There is both {found[0].name} and {found[1].name}. Keep one."
    places = [FILE_NAME, "targets"] if "targets" in settings.mistakes else [FILE_NAME]
    return replace(settings, triggers=[], mistakes=dict.fromkeys(places, mistake))


def _settings(content: object) -> Settings:
    """Every part that has no mistake."""
    mistakes: dict[str, str] = {}
    parts, reading = _by_lower_key(content), partial(noting_mistake, mistakes)

    def only(key: str) -> File:
        return checked({key: parts.get(key)}, File, FILE_NAME)

    with reading(FILE_NAME):  # only its keys: each value is checked by itself below
        checked(dict.fromkeys(content) if isinstance(content, dict) else content, File, FILE_NAME)

    targets, heartbeat_url, triggers, channels = tuple[str, ...](), None, [], []
    with reading("targets"):
        targets = _names(only("targets").targets)
    with reading("heartbeat_url"):
        if (url := only("heartbeat_url").heartbeat_url) is not None:
            heartbeat_url = secret(url.strip(), key_at(FILE_NAME, "heartbeat_url"))
    with reading("triggers"):
        for name, entry in only("triggers").triggers.items():
            with reading(f"triggers.{mask_urls(name)}"):
                triggers.append(_trigger(name, entry))
    with reading("alerts"):
        for name, entry in only("alerts").alerts.items():
            with reading(f"alerts.{mask_urls(name)}"):
                channels.append(_channel(name, entry))

    valid = {channel.name for channel in channels}
    paused = [channel for channel in _entries_with_a_url(parts) if channel.name not in valid]
    return Settings(targets, triggers, channels, heartbeat_url, mistakes, paused)


def _entries_with_a_url(parts: dict[str, object]) -> Iterator[Channel]:
    """As channels, whatever else is wrong with them or with the spelling of `alerts`."""
    for key, entries in parts.items():
        if key != "triggers" and isinstance(entries, dict):
            for name, entry in entries.items():
                with suppress(ShelflifeError):  # then it is no channel, or its mistake is noted
                    yield _channel(name, {"url": _by_lower_key(entry).get("url")})


def _by_lower_key(content: object) -> dict[str, object]:
    return {k.lower(): value for k, value in content.items()} if isinstance(content, dict) else {}


def _channel(name: str, entry: object) -> Channel:
    place = f"{FILE_NAME}: alerts.{mask_urls(name)}"
    given = checked(entry, ChannelSection, place)
    return Channel(
        name=name,
        url=secret(given.url.strip(), key_at(place, "url")),
        tags=_names(given.tags),
        owners=_names(given.owners),
        min_status=given.min_status,
        repeat_every=_duration(given.repeat_every, key_at(place, "repeat_every")),
    )


def _trigger(name: str, entry: object) -> Trigger:
    place = f"{FILE_NAME}: triggers.{mask_urls(name)}"
    given = checked(entry, TriggerSection, place)
    actions = [action for action in _ACTIONS if getattr(given, action) is not None]
    if len(actions) != 1:
        raise ShelflifeError(f"{place}: give exactly one of dbt, command and webhook.")
    (action,) = actions
    arguments = _arguments(action, getattr(given, action), key_at(place, action))
    watch = _names(given.watch)
    if not arguments or not (watch or given.when == "due"):
        raise ShelflifeError(f"{place}: `{'watch' if arguments else action}` is missing or empty.")
    if given.when == "due":
        _require_plain_rebuild(given, arguments if action == "dbt" else (), place)
    elif given.lead is not None:
        raise ShelflifeError(f"{place}: `lead` goes with `when: due` only. Remove it.")
    return Trigger(
        name=name,
        when=given.when,
        watch=watch,
        require=given.require,
        action=action,
        arguments=arguments,
        timeout=_duration(
            "1h" if given.timeout is None else given.timeout, key_at(place, "timeout")
        ),
        request=read_request(given, place),
        has_own_timeout=given.timeout is not None,
        lead=timedelta() if given.lead is None else _duration(given.lead, key_at(place, "lead")),
    )


def _require_plain_rebuild(given: TriggerSection, words: tuple[Secret, ...], place: str) -> None:
    if given.require == "all":
        raise ShelflifeError(f"{place}: `require` has no meaning with `when: due`. Remove it.")
    if words and words[0].template != "build":
        raise ShelflifeError(
            f"{place}.dbt: write `dbt: build`, since a rebuild may need a seed or a snapshot."
        )
    for flag in (word.template.partition("=")[0] for word in words):
        if flag in _SELECTS:
            raise ShelflifeError(
                f"{place}.dbt: `when: due` selects the models itself. Remove {flag}, and name the"
                " checks under `watch`."
            )
        if flag in _ALTERS_A_BUILD:
            raise ShelflifeError(f"{place}.dbt: a rebuild is an ordinary build. Remove {flag}.")


def _arguments(action: str, given: Names, place: str) -> tuple[Secret, ...]:
    if isinstance(given, list):
        words = given
    elif action == "webhook":
        words = [given.strip()]
    elif action == "dbt":
        words = _dbt_words(given, place)
    else:
        raise ShelflifeError(
            f"{place}: no shell runs it, so write it as a list, like `[python, load.py]`."
        )
    words = words[1:] if action == "dbt" and words[:1] == ["dbt"] else words
    return tuple(secret(word, place) for word in words)


def _dbt_words(line: str, place: str) -> list[str]:
    """Split as a shell would, also where the line was pasted from a web page."""
    if "env_var" in line:
        raise ShelflifeError(
            f"{place}: to use env_var, write the command as a list, like `[build, --select, x]`."
        )
    try:
        return shlex.split(line.replace("\N{NO-BREAK SPACE}", " "))
    except ValueError as error:
        raise ShelflifeError(f"{place}: {error}.") from None


def _names(given: Names) -> tuple[str, ...]:
    return tuple(split_at_commas(given) if isinstance(given, str) else given)


def _duration(given: object, place: str) -> timedelta:
    try:
        return parse_duration(given)
    except ValueError as error:
        raise ShelflifeError(f"{place}: {mask_urls(str(error))}") from None
