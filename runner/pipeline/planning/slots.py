"""Put rows, as JSON, into the slots of the plan's SQL."""

import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")  # which PostgreSQL's text cannot hold


class JsonQuotes(Struct, frozen=True):
    """The quotes of a literal in which the warehouse reads no escapes."""

    opening: str
    closing: str
    escape: str  # how JSON can spell the first character of `closing`


class Abilities(Struct, frozen=True):
    """What the runner needs of macros/warehouses/abilities.sql, which explains each."""

    json_quotes: JsonQuotes
    row_batch_bytes: int
    probe_batch_bytes: int
    bills_time_awake: bool


def fill(template: str, slot: str, rows: Iterable[object], abilities: Abilities) -> str:
    quotes = abilities.json_quotes
    return template.replace(slot, _literal(_as_json(rows, quotes), quotes))


def fill_in_batches(
    template: str, slot: str, rows: Iterable[object], abilities: Abilities
) -> Iterator[str]:
    """As many statements as the rows need."""
    quotes, most_bytes = abilities.json_quotes, abilities.row_batch_bytes
    room = max(most_bytes - len(template), most_bytes // 10)
    for some in _by_size(_as_json(rows, quotes), room):
        yield template.replace(slot, _literal(some, quotes))


def _literal(rows: Iterable[bytes], quotes: JsonQuotes) -> str:
    return quotes.opening + "[" + b",\n".join(rows).decode() + "]" + quotes.closing


def _as_json(rows: Iterable[object], quotes: JsonQuotes) -> Iterator[bytes]:
    quote, escape = quotes.closing[0].encode(), quotes.escape.encode()
    for row in rows:
        text = msgspec.json.encode(row).replace(quote, escape)
        yield _NUL.sub(rb"\1\\ufffd", text) if rb"\u0000" in text else text


def _by_size(items: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    some: list[bytes] = []
    size = 0
    for item in items:
        if some and size + len(item) > limit:
            yield some
            some, size = [], 0
        some.append(item)
        size += len(item) + 2
    if some:
        yield some
