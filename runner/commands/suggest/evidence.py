"""Ask the warehouse how each table has been updated, many tables to a statement."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.history.store import ReadOnlyHistory
from ...pipeline.planning.plan import UNION
from ...pipeline.warehouse.connection import Connection, Row
from ...pipeline.warehouse.halving import query_in_halves
from ...shared.blanks import filled
from ...shared.grouping import batched_by_size, grouped
from . import columns
from .cadence import ENOUGH_UPDATES, Trail, Wait
from .candidates import Candidate
from .catalog import Column
from .columns import Newest
from .inventory import Inventory
from .trials import Age, Judge, Trial

_SELECTS_PER_STATEMENT = 100
_LOOK_BACK = timedelta(days=130)  # enough for five monthly updates
_LONG_LOOK_BACK = timedelta(days=5 * 365)  # for a source that had fewer
_TRACK_RECORD = timedelta(weeks=5)
_NOUNS = {
    "values": "new value(s)",
    "builds": "build(s)",
    "loads": "load(s)",
    "deliveries": "load(s) with newer rows",
    "runs": "load(s) of its pipeline",
    "sightings": "observed update(s)",
}

_Trails = dict[tuple[object, str], Trail]  # by subject and kind


class Evidence(Struct, frozen=True):
    candidate: Candidate
    newest: Mapping[Column, Newest]  # of each shortlisted column that holds a time
    column: Column | None = None
    values: Trail | None = None  # the column's own
    builds: Trail | None = None
    loads: Trail | None = None  # those that still have rows in the table
    deliveries: Trail | None = None  # those of them that moved the column on, and how far
    runs: Trail | None = None  # every load of its pipeline
    failure: str | None = None
    lag: Age = Age(0, 0)
    """How old the column's newest row was at the last arrival, or is now if that is not known."""

    @property
    def arrivals(self) -> Trail | None:
        """A table that is replaced keeps only its last load, so its pipeline's loads stand in."""
        loads, runs = self.loads, self.runs
        if not self.candidate.names_its_loads:
            return runs or (self.builds if self.candidate.is_built else None)
        is_replaced = loads and runs and loads.updates == 1 and loads.last == runs.last
        return runs if is_replaced and runs and runs.updates > 1 else loads


class TrackRecord(Struct, frozen=True):
    """What the runner has seen of a check."""

    trail: Trail
    recoveries: int


class EvidenceReader:
    """In the SQL, `subject` is a candidate's place in the list."""

    def __init__(
        self,
        connection: Connection,
        history: ReadOnlyHistory,
        judge: Judge,
        inventory: Inventory,
        now: datetime,
    ) -> None:
        self._connection, self._history, self._judge = connection, history, judge
        self._inventory, self._sql, self._now = inventory, inventory.queries, now
        self._failures: dict[int, str] = {}

    @cached_property
    def builds(self) -> dict[str, Trail]:
        """By the model's id."""
        days = self._history.select(self._by_day(self._sql.builds))
        return {str(id_): trail for (id_, _), trail in self._trails(days).items()}

    def evidence(self, candidates: Sequence[Candidate]) -> list[Evidence]:
        """Two passes over the tables: one to choose a column, and one to follow it."""
        newest = self._newest(candidates)
        chosen = [
            Evidence(candidate, newest[n], columns.choose(candidate, newest[n]))
            for n, candidate in enumerate(candidates)
        ]
        measurable = {
            n: each
            for n, each in enumerate(chosen)
            if (each.column or each.candidate.loads) and n not in self._failures
        }
        trails = self._trails(self._days(measurable, _LOOK_BACK))
        trails |= self._slow_trails(measurable, trails)
        return self._with_lags(
            [
                replace(
                    each,
                    values=trails.get((n, "values")),
                    builds=self.builds.get(each.candidate.asset_id),
                    loads=trails.get((n, "loads")),
                    deliveries=trails.get((n, "deliveries")),
                    runs=trails.get((n, "runs")),
                    failure=self._failures.get(n),
                )
                for n, each in enumerate(chosen)
            ]
        )

    def track_records(self) -> dict[object, TrackRecord]:
        """By check id."""
        since = self._now - _TRACK_RECORD
        days = self._history.select(self._by_day(filled(self._sql.sightings, since=since)))
        counts = self._history.select(filled(self._sql.recoveries, since=since))
        recoveries = {row["check_id"]: row["recoveries"] for row in counts}
        return {
            id_: TrackRecord(trail, recoveries.get(id_, 0))
            for (id_, _), trail in self._trails(days).items()
        }

    def _newest(self, candidates: Sequence[Candidate]) -> Mapping[int, dict[Column, Newest]]:
        shortlists = [columns.shortlist(candidate) for candidate in candidates]
        selects = [
            (
                n,
                self._on(
                    candidates[n],
                    self._sql.newest[column.kind or "text"],
                    subject=n,
                    place=place,
                    column=self._inventory.quoted(column.name),
                ),
            )
            for n, shortlist in enumerate(shortlists)
            for place, column in enumerate(shortlist)
        ]
        readings = {(row.pop("subject"), row.pop("place")): row for row in self._rows(selects)}
        trials = {key: Trial(self._now, **readings[key]) for key in sorted(readings)}
        newest: defaultdict[int, dict[Column, Newest]] = defaultdict(dict)
        for (n, place), finding in self._judge.findings(trials).items():
            if finding.aged_from:
                is_future = finding.reason == "future_timestamp"
                newest[n][shortlists[n][place]] = Newest(finding.aged_from, is_future)
        return newest

    def _slow_trails(self, chosen: Mapping[int, Evidence], trails: _Trails) -> _Trails:
        """A list of stores changes once in months, which only years of its values can show."""
        quiet = {
            n: each
            for n, each in chosen.items()
            if not (each.candidate.is_derived or each.candidate.loads)
            if (values := trails.get((n, "values"))) and values.updates < ENOUGH_UPDATES
        }
        longer = self._trails(self._days(quiet, _LONG_LOOK_BACK))
        return {key: trail for key, trail in longer.items() if trail.is_slow}

    def _days(self, chosen: Mapping[int, Evidence], look_back: timedelta) -> list[Row]:
        updates = [(n, UNION.join(self._updates(n, each, look_back))) for n, each in chosen.items()]
        return self._rows(updates, self._by_day)

    def _updates(self, subject: int, evidence: Evidence, look_back: timedelta) -> Iterator[str]:
        sql, candidate, column = self._sql, evidence.candidate, evidence.column
        blanks: dict[str, object] = {"subject": subject}
        if column:
            name = self._inventory.quoted(column.name)
            blanks["value"] = filled(sql.in_utc[column.kind or "text"], column=name)
            blanks["since"] = evidence.newest[column].at - look_back
        selects = [sql.values] if column else []
        if candidate.names_its_loads:
            selects += [sql.loads, sql.pipeline_runs, *([sql.deliveries] if column else [])]
        elif candidate.loads:
            selects += [sql.dataset_runs]
        return (self._on(candidate, select, **blanks) for select in selects)

    def _on(self, candidate: Candidate, select: str, **blanks: object) -> str:
        loads = candidate.loads and candidate.loads.relation(self._inventory)
        return filled(
            select, table=candidate.table.relation(self._inventory), loads=loads, **blanks
        )

    def _by_day(self, updates: str) -> str:
        return filled(self._sql.by_day, updates=updates)

    def _rows(self, selects: list[tuple[int, str]], wrap: Callable[[str], str] = str) -> list[Row]:
        """The rows of each subject's selects. A select that fails is its subject's failure."""

        def query(some: Sequence[tuple[int, str]]) -> list[Row]:
            return self._connection.query(wrap(UNION.join(sql for _, sql in some)))

        def failed(select: tuple[int, str], error: str) -> list[Row]:
            self._failures.setdefault(select[0], error)
            return []

        abilities = self._inventory.abilities
        require_warehouse = partial(self._connection.query, abilities.needs_warehouse)
        batches = batched_by_size(
            selects, lambda it: len(it[1]), abilities.row_batch_bytes, _SELECTS_PER_STATEMENT
        )
        return [
            row
            for some in batches
            for row in query_in_halves(some, query, failed, require_warehouse)
        ]

    def _trails(self, rows: Sequence[Row]) -> _Trails:
        """From the rows of `updates_by_day`."""
        days = grouped(rows, lambda row: (row["subject"], row["trail"]))
        ages = self._judge.ages(
            (row["waited_since"], row["waited_until"]) for row in rows if row["waited_since"]
        )

        def wait(day: Row) -> Wait:
            since, until = day["waited_since"], day["waited_until"]
            return Wait(since, until, day["moved_to"], ages[since, until])

        return {
            (subject, trail): Trail(
                _NOUNS[trail],
                updates=sum(day["updates"] for day in some),
                first=min(day["first_at"] for day in some),
                last=max(day["last_at"] for day in some),
                interval=median([float(day["apart"]) for day in some if day["apart"]] or [0]),
                waits=tuple(wait(day) for day in some if day["waited_since"]),
            )
            for (subject, trail), some in days.items()
        }

    def _with_lags(self, evidence: list[Evidence]) -> list[Evidence]:
        stretches = {
            n: (each.newest[each.column].at, each.arrivals.last if each.arrivals else self._now)
            for n, each in enumerate(evidence)
            if each.column
        }
        ages = self._judge.ages(stretches.values())
        return [
            replace(each, lag=ages[stretches[n]]) if n in stretches else each
            for n, each in enumerate(evidence)
        ]
