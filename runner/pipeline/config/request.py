"""What a webhook sends beside its URL: headers and a body, with blanks for the fields of a run."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from ...shared.errors import ShelflifeError, did_you_mean
from .schema import Bare, TriggerSection, key_at
from .secret import Secret, secret

Fields = Mapping[str, str | Sequence[str]]
"""What the receiver is told of a run, by name."""

_FIELD = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Template(Struct, frozen=True):
    """Text from the file. A value that is put into it is never read as a template itself."""

    parts: tuple[Secret | str, ...]  # a `str` names a field

    def text(self, fields: Fields) -> str:
        return "".join(
            part.reveal() if isinstance(part, Secret) else " ".join(_as_list(fields[part]))
            for part in self.parts
        )

    def items(self, fields: Fields) -> Sequence[str]:
        """As an item of a list, where a field that stands alone gives each of its values."""
        match self.parts:
            case [str(name)]:
                return _as_list(fields[name])
        return [self.text(fields)]


class Request(Struct, frozen=True):
    headers: Mapping[str, Template] = {}
    body: object = None  # JSON's values, with a `Template` for text
    already_started: int | None = None  # the status by which the receiver says that it has the run

    def headers_for(self, fields: Fields) -> dict[str, str]:
        """Stripped, because a secret that was read from a file often ends with a line break."""
        return {name: value.text(fields).strip() for name, value in self.headers.items()}

    def body_for(self, fields: Fields) -> object:
        return dict(fields) if self.body is None else _filled(self.body, fields)


def field_names(when: str) -> list[str]:
    return ["run_key", "trigger", "when", "watch", *(["select"] if when == "due" else [])]


def read_request(given: TriggerSection, place: str) -> Request:
    for key in ("headers", "body", "already_started"):
        if getattr(given, key) is not None and given.webhook is None:
            raise ShelflifeError(f"{place}: `{key}` goes with `webhook` only.")
    known = field_names(given.when)
    if not isinstance(given.body, dict | list | None):
        raise ShelflifeError(
            f"{key_at(place, 'body')}: write it as a mapping, like `{{ref: main}}`."
            " It is sent as JSON."
        )
    return Request(
        dict(_headers(given.headers or {}, known, key_at(place, "headers"))),
        None if given.body is None else _body(given.body, known, key_at(place, "body")),
        _status(given.already_started, key_at(place, "already_started")),
    )


def _headers(
    given: Mapping[str, object], known: list[str], place: str
) -> Iterator[tuple[str, Template]]:
    for name, value in given.items():
        if not _HEADER_NAME.fullmatch(name):  # it may hold the value too, so it is not shown
            raise ShelflifeError(f"{place}: write each like `X-Api-Key: value`.")
        if not isinstance(value, str) or not value.strip():
            raise ShelflifeError(f"{place}.{name}: it must be text.")
        yield name, _template(value, known, f"{place}.{name}")


def _body(given: object, known: list[str], place: str) -> object:
    if isinstance(given, dict):
        if any("{{" in key for key in given):
            raise ShelflifeError(f"{place}: only a value can hold {{{{ ... }}}}, and not a key.")
        return {key: _body(value, known, place) for key, value in given.items()}
    if isinstance(given, list):
        return [_body(item, known, place) for item in given]
    if isinstance(given, Bare):
        value = json.loads("null" if given in {"", "~"} else given.lower())
        if not isinstance(value, float) or str(value) == given:  # `1.10` is a version
            return value
    return _template(str(given), known, place)


def _template(text: str, known: list[str], place: str) -> Template:
    parts: list[Secret | str] = []
    for at, piece in enumerate(_FIELD.split(text)):
        if at % 2 == 0:
            parts += [_plain(piece, known, place)] if piece else []
        elif piece.lower() in known:
            parts.append(piece.lower())
        elif piece.lower() == "select":
            raise ShelflifeError(f"{place}: only a trigger with `when: due` has `select`.")
        else:
            raise ShelflifeError(f"{place}: unknown field `{piece}`. {did_you_mean(piece, known)}")
    return Template(tuple(parts))


def _plain(text: str, known: list[str], place: str) -> Secret:
    part = secret(text, place)
    if "{{" in part.without_variables():
        raise ShelflifeError(
            f"{place}: {{{{ ... }}}} takes env_var('NAME') or one of {', '.join(known)},"
            " with no filter."
        )
    return part


def _status(given: str | None, place: str) -> int | None:
    if given is not None and not re.fullmatch(r"4\d\d", given, re.ASCII):
        raise ShelflifeError(f"{place}: it must be an HTTP status from 400 to 499, like 409.")
    return None if given is None else int(given)


def _filled(value: object, fields: Fields) -> object:
    if isinstance(value, dict):
        return {key: _filled(each, fields) for key, each in value.items()}
    if isinstance(value, list):
        return [
            item
            for each in value
            for item in (
                each.items(fields) if isinstance(each, Template) else [_filled(each, fields)]
            )
        ]
    return value.text(fields) if isinstance(value, Template) else value


def _as_list(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value
