"""Thirty days of history, summed up by the warehouse: there may be millions of observations."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.causes import listed_causes
from ...pipeline.history.store import ReadOnlyHistory, from_row
from ...pipeline.warehouse.connection import QueryError, Row
from ...shared.blanks import filled
from ...shared.grouping import grouped

T = TypeVar("T", "Slot", "Day", "PastIncident")

DAYS = 30
_MOST_SLOTS = 120
_SLOT_WIDTHS = [timedelta(minutes=n) for n in (1, 5, 15, 30, 60, 120, 180, 360, 720, 1440)]
_INCIDENTS_PER_CHECK = 3


class Axis(Struct, frozen=True):
    """Time cut into equal slots, the last of which holds the present."""

    start: datetime
    width: timedelta
    slots: int

    @classmethod
    def fitting(cls, first: datetime, now: datetime, ticks: int, pause_seconds: int = 0) -> "Axis":
        """Slots no narrower than the gaps between ticks, or a sound runner would seem to skip."""
        needed = max(
            (now - first) / min(ticks, _MOST_SLOTS), timedelta(minutes=pause_seconds // 60)
        )
        width = next((width for width in _SLOT_WIDTHS if width >= needed), _SLOT_WIDTHS[-1])
        start = first - (first - datetime.combine(first, datetime.min.time())) % width
        return cls(start, width, (now - start) // width + 1)


class Slot(Struct, frozen=True):
    """The worst that was seen of a check, in any of its groups, in one slot of the axis."""

    position: int
    severity: int
    age: int | None  # in seconds, of working time where the check has a calendar
    max_age: int | None


class Day(Struct, frozen=True):
    """A row of freshness_attainment."""

    day: date
    met_seconds: int
    missed_seconds: int


class PastIncident(Struct, frozen=True):
    group_key: str | None
    reason: str | None
    causes: list[str]
    started_at: datetime
    ended_at: datetime | None
    outcome: str | None
    out_of: int  # how many the check had in the period


class Past(Struct, frozen=True):
    """Each mapping is by check id."""

    axis: Axis | None  # none if nothing was observed in the period
    slots: Mapping[str, Sequence[Slot]]
    incidents: Mapping[str, Sequence[PastIncident]]  # open ones first, then the latest
    days: Mapping[str, Sequence[Day]]
    is_simulated: bool = False  # some of it was recorded on a set clock
    attainment_error: str | None = None


def read_past(history: ReadOnlyHistory, now: datetime) -> Past:
    since = datetime.combine(now.date() - timedelta(days=DAYS - 1), datetime.min.time())

    def select(name: str, **blanks: object) -> list[Row]:
        sql = history.plan.history_queries[name]
        return history.select(filled(sql, since=since, until=now, **blanks))

    incidents = _by_check(
        PastIncident,
        (
            row | {"causes": listed_causes(row["root_cause"], row.get("root_causes"))}
            for row in select("latest_incidents", per_check=_INCIDENTS_PER_CHECK)
        ),
    )
    seen = select("ticks")
    if not seen or not seen[0]["ticks"]:
        return Past(None, {}, incidents, {})

    axis = Axis.fitting(seen[0]["first_at"], now, seen[0]["ticks"], seen[0]["longest_pause"] or 0)
    rows = select("timelines", start=axis.start, slot_seconds=int(axis.width.total_seconds()))
    simulated_until = select("ledger")[0].get("simulated_until")
    is_simulated = simulated_until is not None and simulated_until >= since
    past = Past(axis, _by_check(Slot, rows), incidents, {}, is_simulated)
    try:
        return replace(past, days=_by_check(Day, select("attainment")))
    except QueryError as error:
        return replace(past, attainment_error=str(error))


def _by_check(kind: type[T], rows: Iterable[Row]) -> dict[str, list[T]]:
    by_check = grouped(rows, lambda row: row["check_id"])
    return {id_: [from_row(kind, row) for row in some] for id_, some in by_check.items()}
