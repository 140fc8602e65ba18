"""What each table lacks: the inputs that have moved on since its last build read them."""

from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import NamedTuple

from .facts import UNKNOWN, Deadlines, Facts, Hold, Node


class Lag(NamedTuple):
    """Data in a table that a rebuild would replace."""

    as_of: float
    deadlines: Deadlines
    origin: str


class _Feed(NamedTuple):
    """The newest data in the sources behind a node, as (time, origin)."""

    newest: tuple[float, str] = (UNKNOWN, "")
    on_time: tuple[float, str] = (UNKNOWN, "")  # of the sources that keep their limit
    read_since: float = UNKNOWN  # a build before this has not read it all


class Lags:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        checks = [promise for promise in facts.promises if promise.against == "failure"]
        self._origins = {p.asset_id: p for p in checks if p.goes_by != "lineage"}
        self._origins |= {promise.check_id: promise for promise in checks}
        self._of_holds: dict[str, list[Lag]] = {}
        self._feeds: dict[str, _Feed] = {}
        for node in facts.nodes.values():
            feeds = self._of_source(node) or [self._feeds[parent] for parent in node.parents]
            self._feeds[node.id] = _Feed(*map(max, zip(_Feed(), *feeds, strict=True)))

    def newest_behind(self, node_id: str) -> float:
        return self._feeds[node_id].newest[0]

    def has_a_source(self, node_id: str) -> bool:
        return self._feeds[node_id].read_since > UNKNOWN

    def of(self, table: Node, newest_row: float = inf) -> list[Lag]:
        """`newest_row` is what a check on a column has found in this table, or beyond it."""
        if table.holds is not None:
            if table.id not in self._of_holds:
                lags = (lag for hold in table.holds for lag in self._of_hold(hold, table))
                self._of_holds[table.id] = list(lags)
            return self._of_holds[table.id]
        # With no record of what it read, it lacks whatever is newer than its build or its rows.
        feed, has = self._feeds[table.id], min(table.built_at, newest_row)
        newer = [origin for time, origin in (feed.on_time, feed.newest) if time > has]
        return [Lag(table.built_at, table.build_deadlines, origin) for origin in newer[:1]]

    @cached_property
    def behind(self) -> frozenset[str]:
        """The tables whose inputs have moved since they were built, or are about to."""
        return self._find_behind(is_wary=False)

    @cached_property
    def maybe_behind(self) -> frozenset[str]:
        """Those, and any that cannot be shown to have read the newest data of every source."""
        return self._find_behind(is_wary=True)

    def _find_behind(self, *, is_wary: bool) -> frozenset[str]:
        behind, changed_at = set[str](), dict[str, float]()
        for node in self._facts.nodes.values():
            inputs_at = max((changed_at[parent] for parent in node.parents), default=UNKNOWN)
            read_since = self._feeds[node.id].read_since if is_wary else UNKNOWN
            rows = (p.as_of for p in self._facts.checks_on(node) if p.goes_by == "rows")
            if node.is_missing or (
                node.kind == "table"
                and (
                    max(inputs_at, read_since) > node.built_at
                    or self.of(node, min(rows, default=inf))
                )
            ):
                behind.add(node.id)
                changed_at[node.id] = inf if node.is_stored else inputs_at
            else:
                changed_at[node.id] = node.built_at if node.is_stored else inputs_at
        return frozenset(behind)

    def _of_hold(self, hold: Hold, table: Node) -> Iterator[Lag]:
        source = self._facts.nodes.get(hold.input_id)
        if hold.kind == "no_new_rows" or (source and not source.ages):
            return
        origin = self._origins.get(hold.origin)
        if origin is None and not hold.origin.startswith("named "):
            origin = self._origins.get(hold.input_id)
        had = table.built_at if hold.newest is None else hold.newest
        if hold.kind == "build" and source:
            if source.built_at > hold.as_of:
                yield Lag(hold.as_of, hold.deadlines, hold.origin)
        elif origin is None:  # nothing measures it, so it may always have moved
            yield Lag(hold.as_of, hold.deadlines, hold.origin)
        elif origin.as_of > hold.as_of:
            yield Lag(hold.as_of, hold.deadlines, origin.check_id)
        elif origin.newest > max(origin.as_of, had):
            # A hold is of the oldest group, and one that has stalled must not starve the others.
            has_stalled = origin.deadline <= self._facts.now
            deadlines = table.build_deadlines if has_stalled else hold.deadlines
            yield Lag(table.built_at, deadlines, origin.check_id)

    def _of_source(self, node: Node) -> list[_Feed]:
        if node.kind != "source":
            return []
        if not node.ages:
            return [_Feed(read_since=inf)]
        now = self._facts.now
        return [
            _Feed(newest, newest if is_on_time else (UNKNOWN, ""), p.read_since)
            for p in self._facts.checks_on(node)
            for newest in [(p.newest, p.check_id)]
            for is_on_time in [max(p.deadline, p.newest + p.limit) > now]
        ] or [_Feed((now, ""), (now, ""), inf)]
