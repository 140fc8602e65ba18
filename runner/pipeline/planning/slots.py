"""Put rows, as JSON, into the slots of the plan's SQL."""

import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from ...shared.grouping import batched_by_size

_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")  # PostgreSQL's text cannot hold a NUL


class JsonQuotes(Struct, frozen=True):
    """The quotes of a literal in which the warehouse reads no escapes."""

    opening: str
    closing: str
    escape: str  # how JSON can spell the first character of `closing`


class Abilities(Struct, frozen=True):
    """Those of macros/warehouses/abilities.sql that the runner needs."""

    quote: str
    escapes_with_backslash: bool
    type_kinds: dict[str, str]  # a pattern of the type names of each kind of column
    json_quotes: JsonQuotes
    row_batch_bytes: int
    probe_batch_bytes: int
    needs_warehouse: str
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
    for some in batched_by_size(_as_json(rows, quotes), lambda row: len(row) + len(",\n"), room):
        yield template.replace(slot, _literal(some, quotes))


def _literal(rows: Iterable[bytes], quotes: JsonQuotes) -> str:
    return quotes.opening + "[" + b",\n".join(rows).decode() + "]" + quotes.closing


def _as_json(rows: Iterable[object], quotes: JsonQuotes) -> Iterator[bytes]:
    quote, escape = quotes.closing[0].encode(), quotes.escape.encode()
    for row in rows:
        text = msgspec.json.encode(row).replace(quote, escape)
        yield _NUL.sub(rb"\1\\ufffd", text) if rb"\u0000" in text else text
