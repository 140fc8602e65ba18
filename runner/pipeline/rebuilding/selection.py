"""From the nodes that are due to all the models that one run must build."""

from collections.abc import Collection, Iterator, Mapping
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from .blocked import find_blocked
from .due_times import Due
from .facts import Facts, Node, as_time
from .outdated import Outdated


class Reason(Enum):
    DUE = ""
    BEHIND = "its inputs have moved"
    MISSING = "it does not exist, or was left empty"
    FAILED_A_TEST = "its last build failed a test"
    CLOCK_DRIVEN = "it changes with the clock"
    DROPPED = "dbt drops it with a table that it reads"
    READ_BY_INCREMENTAL = "{other} keeps what it reads from it"
    COMPARED_BY_TEST = "a test of {other} reads it"
    SHARES_BOOKMARK = "all that load by {other} must keep in step"


class Build(Struct, frozen=True):
    node: Node
    reason: Reason
    due: Due | None = None  # its own, or that of the model that it is built for
    other: str = ""  # the name of that model

    def why(self, now: float) -> str:
        clauses = [self.reason.value.format(other=self.other)]
        if (due := self.due) and (due.goal.clock != "interval" or self.reason is Reason.DUE):
            when = "now" if due.at <= now else f"by {as_time(due.at):%F %R} UTC"
            clauses.append(f"{due.goal.name} needs it {when}")
        return ", and ".join(filter(None, clauses))


class Selection(Struct, frozen=True):
    builds: list[Build]  # parents first
    seconds: float  # that the run should take at most

    @property
    def selectors(self) -> list[str]:
        return [build.node.selector for build in self.builds]


def select(
    facts: Facts, outdated: Outdated, due: Mapping[str, Due], behind: Collection[str] = ()
) -> Selection:
    """The tables that are due or `behind`, and whatever else their builds would miss or break."""
    related: dict[str, Build] = {}  # built if they are out of date, and may bring more with them
    while True:
        builds = _with_inputs(facts, outdated, due, behind, related)
        found = (*_compared_by_tests(facts, builds), *_sharing_a_bookmark(facts, builds))
        if not (more := {it.node.id: it for it in found if it.node.id not in related}):
            break
        related |= more
    builds |= {it.node.id: it for it in _dropped_views(facts, due, builds)}
    in_order = [builds[id_] for id_ in facts.nodes if id_ in builds]
    return Selection(in_order, _run_seconds(facts, builds))


def _with_inputs(
    facts: Facts,
    outdated: Outdated,
    due: Mapping[str, Due],
    behind: Collection[str],
    related: Mapping[str, Build],
) -> dict[str, Build]:
    """Decide each node after its readers, since what they ask of it counts."""
    builds, blocked, asked = dict[str, Build](), find_blocked(facts), _AskedByReaders(related)
    for node in (node for node in facts.children_first if node.id not in blocked):
        if reason := _reason(node, node.id in due, node.id in behind, node.id in asked.read):
            builds[node.id] = Build(node, reason, due.get(node.id) or asked.read.get(node.id))
        elif node.id in asked.up_to_date and _is_out_of_date(node, outdated, asked.by_snapshots):
            builds[node.id] = replace(asked.up_to_date[node.id], node=node)
        asked.pass_to_parents(node, builds.get(node.id), due.get(node.id))
    return builds


class _AskedByReaders:
    def __init__(self, related: Mapping[str, Build]) -> None:
        self.read: dict[str, Due | None] = {}  # by a model of the run, directly or through views
        self.up_to_date = dict(related)  # the models to bring up to date, and for which build
        self.by_snapshots = set[str]()  # all that is upstream of a snapshot of the run

    def pass_to_parents(self, node: Node, build: Build | None, due: Due | None) -> None:
        if build or (not node.is_stored and (due or node.id in self.read)):
            for parent in node.parents:
                self.read.setdefault(parent, build.due if build else due or self.read[node.id])
        if build and node.loading.kind:  # it keeps its rows, and never goes back for any it missed
            why = Build(node, Reason.READ_BY_INCREMENTAL, build.due, node.name)
            self.up_to_date |= dict.fromkeys(node.parents, why)
        elif node.id in self.up_to_date:
            self.up_to_date |= dict.fromkeys(node.parents, self.up_to_date[node.id])
        if node.id in self.by_snapshots or (build and node.loading.kind == "snapshot"):
            self.by_snapshots.update(node.parents)


def _reason(node: Node, is_due: bool, is_behind: bool, is_read: bool) -> Reason | None:
    if node.is_missing and (is_due or is_behind or is_read):
        return Reason.MISSING
    if not node.is_stored:
        return None
    if is_due or is_behind:
        return Reason.DUE if is_due else Reason.BEHIND
    if not is_read or node.loading.kind == "append":
        return None
    if node.failed_a_test:
        return Reason.FAILED_A_TEST
    return Reason.CLOCK_DRIVEN if node.is_clock_driven else None


def _is_out_of_date(node: Node, outdated: Outdated, by_snapshots: Collection[str]) -> bool:
    if node.is_missing:
        return True
    if node.kind != "table" or node.loading.kind == "append":  # an extra run would double rows
        return False
    # A snapshot's source may change in place, with no sign in any checked column.
    may_have_changed = node.id in by_snapshots and outdated.has_a_source(node.id)
    return may_have_changed or node.is_clock_driven or node.id in outdated.possibly


def _compared_by_tests(facts: Facts, builds: Mapping[str, Build]) -> Iterator[Build]:
    """A test such as `relationships` would fail against a table that is out of date."""
    for test in facts.tested_together:
        for build in filter(None, map(builds.get, [test.tested] if test.tested else test.nodes)):
            for id_ in test.nodes:
                if id_ != build.node.id and (other := facts.nodes.get(id_)):
                    yield Build(other, Reason.COMPARED_BY_TEST, build.due, build.node.name)


def _sharing_a_bookmark(facts: Facts, builds: Mapping[str, Build]) -> Iterator[Build]:
    """A bookmark works out a run's window from stored progress, as in Snowplow's packages.

    The window starts where its slowest reader left off, so one that is left out holds up all.
    """
    for node in (node for node in facts.special_tables if node.loading.kind):
        for build in filter(None, map(builds.get, node.parents)):
            table = build.node
            reads_progress = any(facts.nodes[parent].loading.kind for parent in table.parents)
            if table.is_clock_driven and reads_progress and not table.loading.kind:
                yield Build(node, Reason.SHARES_BOOKMARK, build.due, table.name)


def _dropped_views(
    facts: Facts, due: Mapping[str, Due], builds: Mapping[str, Build]
) -> Iterator[Build]:
    """The views that these builds drop, as they do on PostgreSQL, and which must be made again."""
    dropped = {id_ for id_, build in builds.items() if build.node.drops_views}
    for node in facts.nodes.values() if dropped else ():
        if dropped.isdisjoint(node.parents):
            continue
        if node.is_dropped_with_parent or not node.is_stored:
            dropped.add(node.id)
        if node.is_dropped_with_parent and not node.is_missing and node.id not in builds:
            yield Build(node, Reason.DROPPED, due.get(node.id))


def _run_seconds(facts: Facts, builds: Mapping[str, Build]) -> float:
    """dbt's start, and the longer of the slowest chain of builds and each thread's share."""
    ends_at, total = dict[str, float](), 0.0
    for node in facts.nodes.values():
        seconds = node.slowest if node.id in builds else 0
        ends_at[node.id] = max((ends_at[parent] for parent in node.parents), default=0) + seconds
        total += seconds
    return facts.startup + max(total / facts.threads, *ends_at.values()) if builds else 0
