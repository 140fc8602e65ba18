"""What each table lacks: the inputs that have moved on since its last build read them."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from .facts import UNKNOWN, Facts, Hold, Node, Promise


class Lag(NamedTuple):
    """Data in a table that a rebuild would replace."""

    as_of: float
    excused_until: float = UNKNOWN
    overdue_age: float = 0  # how old the replacement is, if that is itself past its limit


class _Feed(NamedTuple):
    """The newest data in the sources behind a node."""

    newest: float = UNKNOWN
    on_time: float = UNKNOWN  # of the sources that keep their limit


class Lags:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._origins = {p.asset_id: p for p in facts.promises if p.goes_by != "lineage"}
        self._origins |= {promise.check_id: promise for promise in facts.promises}
        self._feeds: dict[str, _Feed] = {}
        for node in facts.nodes.values():
            feeds = self._of_source(node) or [self._feeds[parent] for parent in node.parents]
            self._feeds[node.id] = _Feed(*map(max, zip(_Feed(), *feeds, strict=True)))

    def newest_behind(self, node_id: str) -> float:
        return self._feeds[node_id].newest

    def of(self, table: Node, newest_row: float = inf) -> Iterator[Lag]:
        """`newest_row` is what a check on a column has found in this table, or beyond it."""
        if table.holds is not None:
            for hold in table.holds:
                yield from self._of_hold(hold, table)
            return
        # With no record of what it read, it lacks whatever is newer than its build or its rows.
        feed, has = self._feeds[table.id], min(table.built_at, newest_row)
        if feed.on_time > has:
            yield Lag(table.built_at)
        elif feed.newest > has:
            yield Lag(table.built_at, overdue_age=self._facts.now - feed.newest)

    def _of_hold(self, hold: Hold, table: Node) -> Iterator[Lag]:
        source = self._facts.nodes.get(hold.input_id)
        if source is None or not source.ages:
            return
        origin = self._origins.get(hold.origin) or self._origins.get(hold.input_id)
        if hold.kind == "build":
            if source.built_at > hold.as_of:
                yield Lag(hold.as_of, hold.excused_until)
        elif origin is None:  # nothing measures it, so it may always have moved
            yield Lag(hold.as_of, hold.excused_until)
        else:
            if origin.as_of > hold.as_of:
                yield Lag(hold.as_of, hold.excused_until, self._overdue_age(origin, origin.as_of))
            # A hold is of the oldest group, and one that has stalled must not starve the others.
            if origin.newest > max(origin.as_of, table.built_at):
                age = self._overdue_age(origin, origin.newest)
                yield Lag(table.built_at, table.built_at + origin.limit, age)

    def _of_source(self, node: Node) -> list[_Feed]:
        if node.kind != "source" or not node.ages:
            return []
        return [
            _Feed(p.newest, UNKNOWN if self._overdue_age(p, p.newest) else p.newest)
            for p in self._facts.promises_on(node)
        ] or [_Feed(self._facts.now, self._facts.now)]

    def _overdue_age(self, origin: Promise, as_of: float) -> float:
        now = self._facts.now
        return 0 if max(origin.deadline, as_of + origin.limit) > now else now - as_of
