"""By when each model must be rebuilt, and for which check.

Each check's demand travels up the lineage. A table where it meets a lag is due when that lag runs
out, and so is every model on the way back down to the check. The verdict says when a check fails,
so nothing is due before that: this only finds out which tables are to blame.
"""

from collections.abc import Iterable, Iterator, Mapping
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from .facts import UNKNOWN, Facts, Node, Promise
from .lags import Lag, Lags


class Need(Struct, frozen=True):
    due: float
    promise: Promise
    window: float  # how long the data that runs out may age in all
    route: float  # the least time that the builds from there to the check take


class _Demand(Struct, frozen=True, eq=False):
    """What a check asks of one node."""

    promise: Promise
    clock: Promise  # the check itself, or that of a measured model on the way
    deadline: float
    limit: float
    newest_row: float = inf
    lasts: float | None = None  # how long the nearest table's build lasted; none until it is met
    route: float = 0
    onward: "_Demand | None" = None  # the same demand, one step nearer to the check


def find_needs(facts: Facts, lags: Lags, promises: Iterable[Promise]) -> dict[str, Need]:
    """By node id. Views and exposures are among them, though they need no build of their own."""
    demands = _spread(facts, promises)
    needs: dict[str, Need] = {}
    passed_down: dict[_Demand | None, list[Need]] = {}
    for node in facts.nodes.values():
        to_come = list(_lags_to_come(node, facts, needs))
        for demand in demands.get(node.id, ()):
            found = [*passed_down.pop(demand, ()), *_own_needs(node, demand, lags, to_come)]
            if first := min(found, key=_order, default=None):
                passed_down.setdefault(demand.onward, []).append(first)
                needs[node.id] = min(first, needs.get(node.id, first), key=_order)
    return needs


def _order(need: Need) -> tuple[float, float, str]:
    return need.due, need.window, need.promise.check_id


def _spread(facts: Facts, promises: Iterable[Promise]) -> dict[str, list[_Demand]]:
    """The demands on each node. Of those that are alike, the earliest serves them all."""
    arriving: dict[str, list[_Demand]] = {}
    for promise in promises:
        own = _Demand(promise, promise, promise.deadline, promise.limit)
        arriving.setdefault(promise.asset_id, []).append(own)

    demands: dict[str, list[_Demand]] = {}
    for node in reversed(list(facts.nodes.values())):
        if node.id not in arriving or node.kind == "source":
            continue
        entered = (d for each in arriving.pop(node.id) for d in _entering(each, node, facts))
        kept: dict[tuple[str, float, bool], _Demand] = {}
        for demand in sorted(entered, key=lambda d: (d.deadline, d.route, d.promise.check_id)):
            kept.setdefault((demand.clock.goes_by, demand.limit, demand.lasts is None), demand)
        demands[node.id] = list(kept.values())
        leaving = [_leaving(d, node) for d in kept.values() if d.clock.goes_by in _INHERITED]
        for parent in node.parents:
            arriving.setdefault(parent, []).extend(leaving)
    return demands


_INHERITED = ("lineage", "rows")  # the clocks that an ancestor's build can move


def _entering(demand: _Demand, node: Node, facts: Facts) -> Iterator[_Demand]:
    on_node = facts.promises_on(node)
    if demand.clock.goes_by == "rows":
        # A column does not say which input it comes from, so no limit on the way excuses one.
        own_rows = [promise.as_of for promise in on_node if promise.goes_by == "rows"]
        yield replace(demand, newest_row=min(own_rows)) if own_rows else demand
    elif demand.onward is None or not on_node:
        yield demand
    else:
        if limits := [promise.limit for promise in on_node if promise.goes_by == "lineage"]:
            yield replace(demand, limit=max(demand.limit, min(limits)))
        for measured in (promise for promise in on_node if promise.goes_by != "lineage"):
            yield replace(
                demand,
                clock=measured,
                deadline=max(demand.deadline, measured.deadline, measured.as_of + demand.limit),
                limit=measured.limit,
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


def _lags_to_come(node: Node, facts: Facts, needs: Mapping[str, Need]) -> Iterator[Lag]:
    """On the lineage clock, a table's own build ages, and an input moves when it is rebuilt."""
    for hold in node.holds or ():
        if hold.kind in {"build", "model"} and hold.input_id in needs:
            yield Lag(hold.as_of, max(hold.excused_until, needs[hold.input_id].due))
    for promise in facts.promises_on(node) if node.kind == "table" else ():
        fails_by_it = node.built_at + promise.limit <= promise.deadline + 1
        if promise.goes_by == "lineage" and fails_by_it and promise.next_step != "mend_source":
            yield Lag(node.built_at, promise.deadline)


def _own_needs(node: Node, demand: _Demand, lags: Lags, to_come: list[Lag]) -> Iterator[Need]:
    clock, is_nearest = demand.clock, demand.lasts is None

    def need(due: float, window: float = 0) -> Need:
        window = max(window, demand.limit, clock.span)
        return Need(max(due, demand.deadline), demand.promise, window, demand.route + node.quickest)

    if is_nearest and (node.is_missing or (node.is_stored and _goes_by_builds(clock, node, lags))):
        yield need(UNKNOWN)
    if node.kind != "table" or clock.goes_by not in _INHERITED:
        return
    # The age of rows that wait for a stalled source says nothing of the table's other inputs.
    by_rows = clock.goes_by == "rows" and clock.next_step != "mend_source"
    found = lags.of(node, demand.newest_row if by_rows else inf)
    for lag in (*found, *(to_come if clock.goes_by == "lineage" else ())):
        if lag.overdue_age >= demand.limit:  # what a rebuild would bring is too old as well
            continue
        runs_out = lag.as_of + demand.limit
        if by_rows:
            yield need(min(runs_out, node.built_at + _lasts(demand, node)))
        else:
            excuse = lag.excused_until - lag.as_of if lag.as_of > UNKNOWN else 0
            yield need(max(runs_out, lag.excused_until), excuse)


def _goes_by_builds(clock: Promise, table: Node, lags: Lags) -> bool:
    """A column that is newer than every source, such as `current_timestamp`, does too."""
    if clock.goes_by != "rows":
        return clock.goes_by == "build"
    if clock.next_step == "rebuild" and clock.asset_id == table.id:
        return True
    return clock.next_step != "mend_source" and clock.as_of > lags.newest_behind(clock.asset_id)
