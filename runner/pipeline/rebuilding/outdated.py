"""Which inputs of each table have newer data than its last build read, late or not."""

from functools import cached_property
from math import inf
from typing import NamedTuple

from .facts import UNKNOWN, Deadlines, Facts, Holding, Node


class OldData(NamedTuple):
    """Data in a table that a rebuild would replace."""

    as_of: float
    deadlines: Deadlines
    origin: str
    replaceable_from: float = UNKNOWN  # later than now if the input must be rebuilt first


class _Sources(NamedTuple):
    """The newest data in the sources behind a node, as (time, the check that measured it)."""

    newest: tuple[float, str] = (UNKNOWN, "")
    newest_arriving: tuple[float, str] = (UNKNOWN, "")  # of the sources that have not stalled
    first_read_at: float = UNKNOWN  # a build before this has not read all of it


class Outdated:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        checks = [goal for goal in facts.goals if goal.prevents == "failure"]
        self._by_origin = {goal.asset_id: goal for goal in checks if goal.clock != "lineage"}
        self._by_origin |= {goal.check_id: goal for goal in checks}
        self._old_data: dict[str, list[OldData]] = {}
        self._sources: dict[str, _Sources] = {}
        for node in facts.nodes.values():
            behind = [self._sources[parent] for parent in node.parents]
            found = self._of_source(node) if node.kind == "source" else behind
            latest_of_each_field = map(max, zip(_Sources(), *found, strict=True))
            self._sources[node.id] = _Sources(*latest_of_each_field)

    def newest_behind(self, node_id: str) -> float:
        return self._sources[node_id].newest[0]

    def has_a_source(self, node_id: str) -> bool:
        return self._sources[node_id].first_read_at > UNKNOWN

    def data_in(self, table: Node, newest_row: float = inf) -> list[OldData]:
        """`newest_row` is what a check on a column has found in this table, or downstream of it."""
        if table.holdings is not None:
            if table.id not in self._old_data:
                found = (self._if_outdated(holding, table) for holding in table.holdings)
                self._old_data[table.id] = list(filter(None, found))
            return self._old_data[table.id]
        # With no record of what it read, it lacks whatever is newer than its build or its rows.
        sources = self._sources[table.id]
        for time, origin in (sources.newest_arriving, sources.newest):
            if time > min(table.built_at, newest_row):
                return [OldData(table.built_at, table.build_deadlines, origin)]
        return []

    @cached_property
    def certainly(self) -> set[str]:
        """The missing models, the tables with old data, and the tables that read any of those."""
        return self._find_tables(if_in_doubt=False)

    @cached_property
    def possibly(self) -> set[str]:
        """Those, and any that cannot be shown to have read the newest data of every source."""
        return self._find_tables(if_in_doubt=True)

    def _find_tables(self, *, if_in_doubt: bool) -> set[str]:
        found, changed_at = set[str](), dict[str, float]()
        for node in self._facts.nodes.values():
            inputs_changed_at = max((changed_at[id_] for id_ in node.parents), default=UNKNOWN)
            first_read_at = self._sources[node.id].first_read_at if if_in_doubt else UNKNOWN
            if node.is_missing or self._is_behind(node, max(inputs_changed_at, first_read_at)):
                found.add(node.id)
            built_at = inf if node.id in found else node.built_at  # its next build is yet to come
            changed_at[node.id] = built_at if node.is_stored else inputs_changed_at
        return found

    def _is_behind(self, node: Node, inputs_changed_at: float) -> bool:
        if node.kind != "table":
            return False
        rows = (check.as_of for check in self._facts.checks_on[node.id] if check.clock == "rows")
        return inputs_changed_at > node.built_at or bool(self.data_in(node, min(rows, default=inf)))

    def _if_outdated(self, holding: Holding, table: Node) -> OldData | None:
        input_ = self._facts.nodes.get(holding.input_id)
        as_held = OldData(holding.as_of, holding.deadlines, holding.origin)
        if holding.kind == "no_new_rows" or (input_ and input_.opts_out):
            return None
        if holding.kind == "build" and input_:
            return as_held if input_.built_at > holding.as_of else None

        check = self._by_origin.get(holding.origin)
        if check is None and not holding.origin.startswith("named "):  # a table named without `ref`
            check = self._by_origin.get(holding.input_id)
        if check is None:  # nothing measures it, so it may always have newer data
            return as_held
        if check.as_of > holding.as_of:
            return OldData(holding.as_of, holding.deadlines, check.check_id)
        # The oldest group has not moved. If it has stalled, build for the others once each limit.
        newest_held = table.built_at if holding.newest is None else holding.newest
        if check.newest > max(check.as_of, newest_held):
            has_stalled = check.deadline <= self._facts.now
            deadlines = table.build_deadlines if has_stalled else holding.deadlines
            return OldData(table.built_at, deadlines, check.check_id)
        return None

    def _of_source(self, source: Node) -> list[_Sources]:
        now, found = self._facts.now, []
        if source.opts_out:
            return [_Sources(first_read_at=inf)]
        for check in self._facts.checks_on[source.id]:
            newest = check.newest, check.check_id
            is_arriving = max(check.deadline, check.newest + check.limit) > now  # in any group
            arriving = newest if is_arriving else (UNKNOWN, "")
            found.append(_Sources(newest, arriving, check.first_read_at))
        return found or [_Sources((now, ""), (now, ""), inf)]  # with no check, it is always new
