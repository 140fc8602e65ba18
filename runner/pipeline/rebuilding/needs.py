"""By when each model must be rebuilt, and for which check.

Each check's demand travels up the lineage. A table where it meets a lag is due when the verdict
says that the lag is late, and so is every model on the way back down to the check. No deadline is
worked out here: this only finds out which tables each one falls on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from .bars import find_bars
from .facts import UNKNOWN, Deadline, Deadlines, Facts, Node, Promise
from .lags import Lag, Lags

_INHERITED = ("lineage", "rows")  # the clocks that an ancestor's build can move
_UNDATED = Deadline()


class Need(Struct, frozen=True):
    due: float
    promise: Promise
    window: float  # how long the data that runs out may age in all
    route: float  # the least time that the builds from there to the check take


class _Demand(Struct, frozen=True, eq=False):
    """What a check asks of one node."""

    promise: Promise
    clock: Promise  # the check itself, or that of a measured model on the way
    deadline: float  # nothing is due before it
    limit_keys: frozenset[str]  # the clock's, and those of the reference data on the way
    newest_row: float = inf
    lasts: float | None = None  # how long the nearest table's build lasted; none until it is met
    route: float = 0
    onward: "_Demand | None" = None  # the same demand, one step nearer to the check

    def weigh(self, deadlines: Deadlines) -> Deadline:
        """Data is late once it is so under every limit on the way."""
        found = (deadlines.get(key, _UNDATED) for key in self.limit_keys)
        return max(found, default=_UNDATED)


def find_needs(facts: Facts, lags: Lags, promises: Iterable[Promise]) -> dict[str, Need]:
    """By node id. Views and exposures are among them, though they need no build of their own."""
    bars = find_bars(facts)
    demands, barred_data = _spread(facts, promises, bars), _data_behind(facts, bars)
    needs: dict[str, Need] = {}
    passed_down: dict[_Demand | None, list[Need]] = {}
    for node in (node for node in facts.nodes.values() if node.id in demands):
        to_come = list(_lags_to_come(node, needs))
        for demand in demands[node.id]:
            found = passed_down.pop(demand, [])
            found += _own_needs(node, demand, facts, lags, to_come, barred_data[node.id])
            if first := min(found, key=_order, default=None):
                passed_down.setdefault(demand.onward, []).append(first)
                needs[node.id] = min(first, needs.get(node.id, first), key=_order)
    return needs


def _order(need: Need) -> tuple[float, float, str]:
    return need.due, need.window, need.promise.id


def _spread(
    facts: Facts, promises: Iterable[Promise], bars: Mapping[str, object]
) -> dict[str, list[_Demand]]:
    """The demands on each node. Of those that are alike, the earliest serves them all."""
    arriving: dict[str, list[_Demand]] = {}
    for promise in promises:
        first = _Demand(promise, promise, promise.deadline, _keys_of(promise))
        arriving.setdefault(promise.asset_id, []).append(first)

    demands: dict[str, list[_Demand]] = {}
    for node in reversed(list(facts.nodes.values())):
        if node.id not in arriving or node.kind == "source" or node.id in bars:
            continue
        entered = (d for each in arriving.pop(node.id) for d in _entering(each, node, facts))
        kept: dict[object, _Demand] = {}
        for demand in sorted(entered, key=lambda d: (d.deadline, d.route, d.promise.id)):
            is_for_rows = demand.promise.against == "no_new_rows"
            alike = demand.clock.goes_by, demand.limit_keys, demand.lasts is None, is_for_rows
            kept.setdefault(alike, demand)
        # Copies, since a need finds its way back by identity, and siblings get the same demand.
        own = demands[node.id] = [replace(demand) for demand in kept.values()]
        leaving = [_leaving(d, node) for d in own if d.clock.goes_by in _INHERITED]
        for parent in node.parents:
            arriving.setdefault(parent, []).extend(leaving)
    return demands


def _keys_of(promise: Promise) -> frozenset[str]:
    return frozenset([promise.limit_key] if promise.limit_key else [])


def _entering(demand: _Demand, node: Node, facts: Facts) -> Iterator[_Demand]:
    checks = facts.checks_on(node)
    if demand.clock.goes_by == "rows":
        # A column does not say which input it comes from, so no limit on the way excuses one.
        own_rows = [check.as_of for check in checks if check.goes_by == "rows"]
        yield replace(demand, newest_row=min(own_rows)) if own_rows else demand
        return
    if demand.onward is None:
        yield demand
        return

    references = [check for check in checks if check.is_reference]
    lent = _keys_of(min(references, key=lambda check: check.limit)) if references else frozenset()
    yield replace(demand, limit_keys=demand.limit_keys | lent) if lent else demand
    if demand.promise.against == "no_new_rows":
        return
    # What a measured model's own check reads counts as one more source, which a build can move.
    for measured in (check for check in checks if check.goes_by != "lineage"):
        ages_at = demand.weigh(facts.present.get(measured.check_id, {})).ages_at
        yield replace(
            demand,
            clock=measured,
            deadline=max(demand.deadline, measured.deadline, ages_at),
            limit_keys=_keys_of(measured),
            newest_row=measured.as_of,
            lasts=None,
        )


def _leaving(demand: _Demand, node: Node) -> _Demand:
    if not node.is_stored:
        return replace(demand, onward=demand)
    route = demand.route + node.quickest
    return replace(demand, onward=demand, lasts=_lasts(demand, node), route=route)


def _lasts(demand: _Demand, table: Node) -> float:
    if demand.lasts is not None:
        return demand.lasts
    return max(demand.clock.deadline - table.built_at, 0) if table.built_at > UNKNOWN else 0


def _data_behind(facts: Facts, bars: Mapping[str, object]) -> dict[str, set[tuple[str, float]]]:
    """By node, the (origin, as_of) that comes through a barred table, which no rebuild renews."""
    found: dict[str, set[tuple[str, float]]] = defaultdict(set)
    for node in facts.nodes.values() if bars else ():
        own = [(hold.origin, hold.as_of) for hold in node.holds or () if node.id in bars]
        found[node.id] = set(own).union(*(found[parent] for parent in node.parents))
    return found


def _lags_to_come(node: Node, needs: Mapping[str, Need]) -> Iterator[tuple[Lag, float]]:
    """A measured model moves on when it is rebuilt. Each such lag comes with the time of that."""
    for hold in node.holds or ():
        if hold.kind in {"build", "model"} and hold.input_id in needs:
            yield Lag(hold.as_of, hold.deadlines, ""), needs[hold.input_id].due


def _own_needs(
    node: Node,
    demand: _Demand,
    facts: Facts,
    lags: Lags,
    to_come: list[tuple[Lag, float]],
    barred_data: set[tuple[str, float]],
) -> Iterator[Need]:
    clock, is_nearest = demand.clock, demand.lasts is None

    def need(due: float, window: float = 0) -> Need:
        window = max(window, clock.span)
        return Need(max(due, demand.deadline), demand.promise, window, demand.route + node.quickest)

    if demand.promise.against == "no_new_rows":
        yield from map(need, _retries(node, demand, facts))
        return
    if is_nearest and (node.is_missing or (node.is_stored and _goes_by_builds(clock, node, lags))):
        yield need(UNKNOWN)
    if node.kind != "table" or clock.goes_by not in _INHERITED:
        return
    if clock.goes_by == "lineage" and demand.onward is None and clock.next_step != "mend_source":
        yield need(demand.weigh(node.build_deadlines).late_at)

    # The age of rows that wait for a stalled source says nothing of the table's other inputs.
    by_rows = clock.goes_by == "rows" and clock.next_step != "mend_source"
    found = [(lag, UNKNOWN) for lag in lags.of(node, demand.newest_row if by_rows else inf)]
    for lag, not_before in found + (to_come if clock.goes_by == "lineage" else []):
        if (lag.origin, lag.as_of) in barred_data or _is_late_too(lag, demand, facts):
            continue
        ages_at, late_at = demand.weigh(lag.deadlines)
        if by_rows:
            yield need(min(ages_at, node.built_at + _lasts(demand, node)))
        else:
            yield need(max(late_at, not_before), late_at - lag.as_of if late_at > UNKNOWN else 0)


def _is_late_too(lag: Lag, demand: _Demand, facts: Facts) -> bool:
    """Whether what a rebuild would bring is no better."""
    return UNKNOWN < demand.weigh(facts.present.get(lag.origin, {})).late_at <= facts.now


def _retries(node: Node, demand: _Demand, facts: Facts) -> Iterator[float]:
    """A model that takes no new rows is tried once a limit. Its readers follow once it has."""
    for hold in (hold for hold in node.holds or () if hold.kind == "no_new_rows"):
        late_at, model = demand.weigh(hold.deadlines).late_at, facts.nodes.get(hold.input_id)
        if model is node:
            yield max(late_at, demand.weigh(node.retry_deadlines).late_at)
        elif not any(
            (other.origin, other.as_of) == (hold.origin, hold.as_of)
            for other in (model.holds if model else None) or ()
        ):
            yield late_at


def _goes_by_builds(clock: Promise, table: Node, lags: Lags) -> bool:
    """A column that is newer than every source, such as `current_timestamp`, does too."""
    if clock.goes_by != "rows":
        return clock.goes_by in {"build", "pace"}
    if clock.next_step == "rebuild" and clock.asset_id == table.id:
        return True
    return clock.next_step != "mend_source" and clock.as_of > lags.newest_behind(clock.asset_id)
