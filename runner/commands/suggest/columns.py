"""Which column tells when a table was last updated."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

from msgspec import Struct

from .candidates import Candidate
from .catalog import Column
from .names import is_writable

_SHORTLIST = 4

_LOADED = re.compile("(?<![a-z])(load|etl|elt)|ingest|sync|extracted|imported|batched|emitted")
_CHANGED = re.compile("update|modif|changed")
_NOT_AN_UPDATE_TIME = re.compile(
    "birth|expir|schedul|planned|deleted|cancel|forecast|renew|effective|deadline"
    "|(^|_)(dob|due|until|to|ends?|next|first)(_|$)"
)
_NAMES_A_TIME = re.compile("(^|_)(at|ts|time|timestamp|date|datetime|epoch|synced)(_ms|_utc)?$")
_EARLIEST = datetime.fromisoformat("2000-01-01")  # a smaller epoch is a count or a duration


class Newest(Struct, frozen=True):
    """A column's newest value, as the verdict reads it."""

    at: datetime  # in UTC; for a date, the end of its day
    is_future: bool


def is_load_time(column: Column) -> bool:
    return bool(_LOADED.search(_words(column)))


def is_update_time(column: Column) -> bool:
    return is_load_time(column) or bool(_CHANGED.search(_words(column)))


def shortlist(candidate: Candidate) -> list[Column]:
    """The columns worth measuring, by their types and names. A loaded_at_field comes first."""
    if candidate.test == "dynamic_table_fresh":
        return []
    if candidate.asset and candidate.asset.kind == "snapshot":
        return []  # its times move only when a row changes
    if candidate.asset and candidate.asset.loaded_at:
        named = candidate.table.column(candidate.asset.loaded_at.strip('"`'))
        if named or not candidate.loads:
            return [named] if named and named.kind else []
    likely = filter(_may_be_an_update_time, candidate.table.columns)
    return sorted(likely, key=lambda column: (_rank(candidate, column), column.name))[:_SHORTLIST]


def choose(candidate: Candidate, newest: Mapping[Column, Newest]) -> Column | None:
    """The best name among the columns that keep up with the table and stay out of the future."""
    sound = {
        column: value.at
        for column, value in newest.items()
        if value.at >= _EARLIEST and not value.is_future
    }

    def merit(column: Column) -> tuple[object, ...]:
        behind = max(sound.values()) - sound[column]
        return behind > timedelta(days=2), _rank(candidate, column), behind

    return min(sound, key=merit, default=None)


def _may_be_an_update_time(column: Column) -> bool:
    words = _words(column)
    if column.kind is None or _NOT_AN_UPDATE_TIME.search(words) or not is_writable(column.name):
        return False
    if words.startswith("_dlt_"):
        return False
    return column.kind not in {"number", "text"} or bool(_NAMES_A_TIME.search(words))


def _rank(candidate: Candidate, column: Column) -> tuple[int, bool, bool]:
    """Lower is better. dlt records its loads itself, so there the source's time says more."""
    if is_load_time(column):
        meaning = 3 if candidate.loads else 0
    else:
        meaning = 1 if _CHANGED.search(_words(column)) else 2
    return meaning, column.kind in {"number", "text"}, column.kind == "date"


def _words(column: Column) -> str:
    """`LoadedAt` and `Loaded At` as `loaded_at`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", column.name).lower()
