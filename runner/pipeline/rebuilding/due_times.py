"""By when each model must be rebuilt, and for which goal.

Take `source > staging > mart`, with a check on `mart`. The first pass sends that check's request
upstream, to `mart` and `staging`. The second comes back down. `staging` has old data from `source`,
so it is due when the SQL says that this data is late. `mart` is due then too, or sooner.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from .blocked import find_blocked
from .facts import UNKNOWN, Deadline, Deadlines, Facts, Goal, Node
from .outdated import OldData, Outdated

_UPSTREAM_CLOCKS = ("lineage", "rows")  # those that a build of an ancestor can move
_UNDATED = Deadline()


class Due(Struct, frozen=True):
    at: float
    goal: Goal
    max_age: float  # how old the data that falls due may get
    build_seconds: float  # the least that the builds from that data to the check take


class _Request(Struct, frozen=True, eq=False):
    """A goal as it applies to one node: its own asset, or one upstream of that."""

    goal: Goal
    check: Goal  # whose clock counts here: the goal's, or that of a measured model on the path
    earliest: float  # nothing is due before this
    path_limits: frozenset[str]  # the keys of the check's limit, and of reference data on the path
    newest_row: float = inf  # what the nearest check on a column has found
    lifetime: float | None = None  # from the nearest table's build to the check's deadline
    build_seconds: float = 0  # of the tables on the path
    downstream: "_Request | None" = None  # the same request, one node nearer to the check

    @property
    def goes_by_rows(self) -> bool:
        """Not behind a stalled source, where the rows' age says nothing of the other inputs."""
        return self.check.clock == "rows" and self.check.next_step != "mend_source"

    def deadline(self, deadlines: Deadlines) -> Deadline:
        """Under the loosest limit on the path."""
        return max((deadlines.get(key, _UNDATED) for key in self.path_limits), default=_UNDATED)

    def due(self, node: Node, at: float, max_age: float = 0) -> Due:
        max_age = max(max_age, self.check.max_age)
        return Due(max(at, self.earliest), self.goal, max_age, self.build_seconds + node.quickest)


def find_due(facts: Facts, outdated: Outdated, goals: Iterable[Goal]) -> dict[str, Due]:
    """By node id. Views and exposures are among them, though they need no build of their own."""
    blocked = find_blocked(facts)
    requests, blocked_data = _send_upstream(facts, goals, blocked), _blocked_data(facts, blocked)
    due: dict[str, Due] = {}
    from_parents: dict[_Request | None, list[Due]] = defaultdict(list)
    for node in (node for node in facts.nodes.values() if node.id in requests):
        upcoming, unrenewable = list(_upcoming_deadlines(node, due)), blocked_data[node.id]
        for request in requests[node.id]:
            found = from_parents.pop(request, [])
            found += _due_here(node, request, facts, outdated, upcoming, unrenewable)
            if first := min(found, key=_urgency, default=None):
                from_parents[request.downstream].append(first)
                due[node.id] = min(first, due.get(node.id, first), key=_urgency)
    return due


def _urgency(due: Due) -> tuple[float, float, str]:
    return due.at, due.max_age, due.goal.id


def _send_upstream(
    facts: Facts, goals: Iterable[Goal], blocked: Container[str]
) -> dict[str, list[_Request]]:
    """The requests on each node. They stop at a source and at a blocked table."""
    arriving: dict[str, list[_Request]] = defaultdict(list)
    for goal in goals:
        arriving[goal.asset_id].append(_Request(goal, goal, goal.deadline, _limit_of(goal)))

    requests: dict[str, list[_Request]] = {}
    for node in facts.children_first:
        if node.id in arriving and node.kind != "source" and node.id not in blocked:
            here = (it for each in arriving.pop(node.id) for it in _at_node(each, node, facts))
            kept = requests[node.id] = _most_urgent(here)
            sent = [_for_parents(it, node) for it in kept if it.check.clock in _UPSTREAM_CLOCKS]
            for parent in node.parents:
                arriving[parent] += sent
    return requests


def _limit_of(goal: Goal) -> frozenset[str]:
    return frozenset([goal.limit_key] if goal.limit_key else [])


def _at_node(request: _Request, node: Node, facts: Facts) -> Iterator[_Request]:
    """What the node's own checks make of a request.

    Reference data adds its limit to the path, as in `through_limits` of macros/lineage/limits.sql.
    That covers the path from a source to a table, and this the rest, from the table to the check.
    """
    checks = facts.checks_on[node.id]
    if request.check.clock == "rows":
        # A column does not say which input it comes from, so no limit on the path loosens its own.
        rows = [check.as_of for check in checks if check.clock == "rows"]
        yield replace(request, newest_row=min(rows)) if rows else request
    elif request.downstream is None:
        yield request
    else:
        references = (check for check in checks if check.is_reference)
        tightest = min(references, key=lambda check: check.limit, default=None)
        path_limits = request.path_limits | _limit_of(tightest) if tightest else request.path_limits
        yield replace(request, path_limits=path_limits)
        if request.goal.prevents != "no_new_rows":
            yield from (_for_measured(request, it, facts) for it in checks if it.clock != "lineage")


def _for_measured(request: _Request, check: Goal, facts: Facts) -> _Request:
    """What a model's own check measures counts as one more source, which a build can move.

    It is due once it is past both the reader's limit and its own, as in `shelflife.late_under`.
    """
    ages_at = request.deadline(facts.current_deadlines.get(check.check_id, {})).ages_at
    return replace(
        request,
        check=check,
        earliest=max(request.earliest, check.deadline, ages_at),
        path_limits=_limit_of(check),
        newest_row=check.as_of,
        lifetime=None,
    )


def _most_urgent(requests: Iterable[_Request]) -> list[_Request]:
    """Of the requests that the same rules apply to, the earliest serves for all."""
    kept: dict[object, _Request] = {}
    for it in sorted(requests, key=lambda it: (it.earliest, it.build_seconds, it.goal.id)):
        is_retry = it.goal.prevents == "no_new_rows"
        kept.setdefault((it.check.clock, it.path_limits, it.lifetime is None, is_retry), it)
    # Requests compare by identity, and a node's parents are sent the same one, so each is copied.
    return [replace(request) for request in kept.values()]


def _for_parents(request: _Request, node: Node) -> _Request:
    if not node.is_stored:
        return replace(request, downstream=request)
    lifetime, seconds = _lifetime(request, node), request.build_seconds + node.quickest
    return replace(request, downstream=request, lifetime=lifetime, build_seconds=seconds)


def _lifetime(request: _Request, table: Node) -> float:
    if request.lifetime is not None:
        return request.lifetime
    return max(request.check.deadline - table.built_at, 0) if table.built_at > UNKNOWN else 0


def _due_here(
    node: Node,
    request: _Request,
    facts: Facts,
    outdated: Outdated,
    upcoming: list[OldData],
    unrenewable: Container[tuple[str, float]],
) -> Iterator[Due]:
    """Each reason for which the node itself is due."""
    if request.goal.prevents == "no_new_rows":
        yield from (request.due(node, at) for at in _no_new_rows_deadlines(node, request, facts))
        return
    check, is_nearest = request.check, request.lifetime is None  # no table is nearer to the check
    if is_nearest and (node.is_missing or _does_any_build_help(check, node, outdated)):
        yield request.due(node, request.earliest)
    if node.kind != "table" or check.clock not in _UPSTREAM_CLOCKS:
        return
    # On the lineage clock, a table also fails when its own last build is older than its limit.
    if check.clock == "lineage" and request.downstream is None and check.next_step != "mend_source":
        yield request.due(node, request.deadline(node.build_deadlines).late_at)

    old_data = outdated.data_in(node, request.newest_row if request.goes_by_rows else inf)
    for data in old_data + upcoming if check.clock == "lineage" else old_data:
        newest = request.deadline(facts.current_deadlines.get(data.origin, {}))
        is_newest_late_too = UNKNOWN < newest.late_at <= facts.now  # so a build would not help
        if not is_newest_late_too and (data.origin, data.as_of) not in unrenewable:
            yield _due_for_data(node, request, data)


def _due_for_data(table: Node, request: _Request, data: OldData) -> Due:
    ages_at, late_at = request.deadline(data.deadlines)
    if request.goes_by_rows:  # each table is taken to last as long as the one nearest the check
        return request.due(table, min(ages_at, table.built_at + _lifetime(request, table)))
    max_age = late_at - data.as_of if late_at > UNKNOWN else 0
    return request.due(table, max(late_at, data.replaceable_from), max_age)


def _does_any_build_help(check: Goal, node: Node, outdated: Outdated) -> bool:
    if not node.is_stored:
        return False
    if check.clock != "rows":
        return check.clock in {"build", "interval"}
    if check.next_step == "rebuild" and check.asset_id == node.id:
        return True
    # A column that is newer than every source is set by the build, as `current_timestamp` is.
    return check.next_step != "mend_source" and check.as_of > outdated.newest_behind(check.asset_id)


def _no_new_rows_deadlines(node: Node, request: _Request, facts: Facts) -> Iterator[float]:
    """A model that takes no new rows is tried once each limit, and its readers once it has some."""
    for holding in (holding for holding in node.holdings or () if holding.kind == "no_new_rows"):
        late_at = request.deadline(holding.deadlines).late_at
        model = facts.nodes.get(holding.input_id)
        in_model = ((it.origin, it.as_of) for it in (model.holdings if model else None) or ())
        if model is node:
            yield max(late_at, request.deadline(node.retry_deadlines).late_at)
        elif (holding.origin, holding.as_of) not in in_model:
            yield late_at


def _upcoming_deadlines(node: Node, due: Mapping[str, Due]) -> Iterator[OldData]:
    """Its data from measured models that are due, which will be old once they are rebuilt."""
    for holding in node.holdings or ():
        if holding.kind in {"build", "model"} and holding.input_id in due:
            yield OldData(holding.as_of, holding.deadlines, "", due[holding.input_id].at)


def _blocked_data(facts: Facts, blocked: Mapping[str, object]) -> dict[str, set[tuple[str, float]]]:
    """By node, the (origin, as_of) that comes through a blocked table, which no rebuild renews."""
    found: dict[str, set[tuple[str, float]]] = defaultdict(set)
    for node in facts.nodes.values() if blocked else ():
        own = [(it.origin, it.as_of) for it in node.holdings or () if node.id in blocked]
        found[node.id] = set(own).union(*(found[parent] for parent in node.parents))
    return found
