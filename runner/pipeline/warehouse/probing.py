"""Run probes in unions, where one bad table must not hide the rest."""

import time
from collections.abc import Sequence
from functools import partial

from ...shared.background import in_parallel
from ...shared.grouping import batched_by_size
from ..planning.plan import Plan, Probe
from .connection import Connection, Row
from .halving import query_in_halves

_PROBES_PER_UNION = 250
_UNIONS_IN_MEMORY = 32


class Prober:
    """Takes the readings of one batch. `QueryError` means that the warehouse can run nothing."""

    def __init__(self, connection: Connection, plan: Plan, known_failing: frozenset[str]) -> None:
        self._connection, self._plan, self._known_failing = connection, plan, known_failing
        self._failed: set[str] = set()
        self._unread: set[str] = set()

    @property
    def failing(self) -> frozenset[str]:
        """The checks whose probes raised. One that was not read in time counts as it did before."""
        return frozenset(self._failed - (self._unread - self._known_failing))

    def read(self, probes: Sequence[Probe]) -> list[Row]:
        """At least one reading for each check, without the columns that are null."""
        threads = self._connection.target.threads
        sound = [probe for probe in probes if probe.checks[0] not in self._known_failing]
        alone = [[probe] for probe in probes if probe.checks[0] in self._known_failing]
        most_bytes = self._plan.abilities.probe_batch_bytes
        unions = batched_by_size(sound, lambda probe: len(probe.sql), most_bytes, _PROBES_PER_UNION)
        # Those that failed before share one thread, so that if they hang the rest still run.
        work, parts = [*([union] for union in unions), alone], list[list[Row]]()
        for start in range(0, len(work), _UNIONS_IN_MEMORY):
            parts += in_parallel(self._read, work[start : start + _UNIONS_IN_MEMORY], threads)
            if len(work) > _UNIONS_IN_MEMORY:
                self._connection.free_memory()
        readings = [
            {name: value for name, value in row.items() if value is not None}
            for part in parts
            for row in part
        ]
        read = {reading["check_id"] for reading in readings}
        for probe in probes:
            if not read.issuperset(probe.checks):
                readings += self._failure(probe, "its probe returned no row")
        return readings

    def _read(self, unions: list[list[Probe]]) -> list[Row]:
        """Run the unions one after another, within one time limit for them all."""
        query = partial(self._query, time.monotonic() + 4 * self._connection.timeout)
        require_warehouse = partial(self._connection.query, self._plan.abilities.needs_warehouse)
        return [
            row
            for union in unions
            for row in query_in_halves(union, query, self._failure, require_warehouse)
        ]

    def _query(self, deadline: float, probes: Sequence[Probe]) -> list[Row]:
        if time.monotonic() > deadline:
            self._unread.update(id_ for probe in probes for id_ in probe.checks)
            return [row for probe in probes for row in self._failure(probe, "time ran out")]
        return self._connection.query(self._plan.union(probes))

    def _failure(self, probe: Probe, detail: str) -> list[Row]:
        self._failed.update(probe.checks)
        return [
            {"check_id": id_, "problem": "query_failed", "detail": detail} for id_ in probe.checks
        ]
