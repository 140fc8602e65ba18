"""What a rebuild is decided from. Times are seconds since 1970, and durations are seconds."""

from collections.abc import Container, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...shared.grouping import grouped
from ..planning.rebuilds import Comparison, Loading
from ..verdicts import NextStep

UNKNOWN = -inf  # a time before all others, so a deadline that is unknown has passed
UNTIMED_SECONDS = 30.0  # assumed for a build, or for dbt's start, until one has been timed

Clock = Literal["lineage", "rows", "build", "refresh", "interval"]


def as_seconds(time: datetime | None, otherwise: float = UNKNOWN) -> float:
    return time.replace(tzinfo=UTC).timestamp() if time else otherwise


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None, microsecond=0)


class Deadline(NamedTuple):
    """For some data under one limit, as macros/surfaces/runner/rebuild_deadlines.sql gives it."""

    ages_at: float = UNKNOWN  # when the data is older than the limit
    late_at: float = UNKNOWN  # when a check with that limit fails for it


Deadlines = Mapping[str, Deadline]  # by the limit's key. Data of unknown age has none


class Holding(Struct, frozen=True):
    """Data from one input, as a table's last build read it."""

    kind: str  # source, model, refresh, unchecked, build or no_new_rows, as in macros/lineage/
    input_id: str
    origin: str  # the check that measured it, if one did
    as_of: float
    deadlines: Deadlines
    newest: float | None = None  # the newest value that the origin had then


class Node(Struct, frozen=True):
    """A source, model or exposure, with the record of its builds."""

    id: str
    name: str
    kind: str
    parents: tuple[str, ...]
    selector: str
    opts_out: bool = False  # a source with `shelflife: false`
    drops_views: bool = False  # building it drops the views over it, as on PostgreSQL
    is_dropped_with_parent: bool = False  # it is such a view
    is_missing: bool = False  # or emptied by --empty
    is_clock_driven: bool = False  # no source feeds it, and it changes with time, like a calendar
    may_be_built_elsewhere: bool = False  # a package's table that this project has never built
    built_at: float = UNKNOWN
    started_at: float = UNKNOWN  # the start of the dbt run that built it
    maybe_built_at: float = UNKNOWN  # the start of its last run that failed or never ended
    holdings: Sequence[Holding] | None = None  # none unless its last build recorded them
    build_deadlines: Deadlines = {}  # for the age of its last build
    retry_deadlines: Deadlines = {}  # for the age of its last build by a rebuild
    attempted_at: float = UNKNOWN  # changes with each attempt. Do not compare it with `now`
    failures: int = 0  # in a row
    failed_at: float = UNKNOWN
    failed_a_test: bool = False  # so dbt skipped its readers
    slowest: float = UNTIMED_SECONDS  # the longest of its last five builds
    quickest: float = 0
    loading: Loading = Loading()
    batches_from: float | None = None  # where a microbatch model's next build starts, if known
    gaps: Sequence[tuple[float, float]] = ()  # earlier batches that were skipped

    @property
    def is_stored(self) -> bool:
        """Whether its readers get what its last build made, rather than what it reads now."""
        return self.kind in {"table", "seed"}


class Goal(Struct, frozen=True):
    """A deadline to meet: a check's failure or warning, or the end of a model's interval."""

    check_id: str
    name: str
    asset_id: str
    clock: Clock  # what the check goes by. `rows` is any that reads the data itself
    limit: float  # in plain seconds. A calendar or a schedule may let data get older
    deadline: float  # with groups, that of the first to fall due
    as_of: float  # the time of the data that a table would hold if it read the asset now
    newest: float  # the same for its newest group
    limit_key: str | None = None  # in `Deadlines`. A schedule or an interval has none
    prevents: Literal["failure", "warning", "overdue", "no_new_rows"] = "failure"
    is_reference: bool = False  # `reference_data: true`
    first_read_at: float = inf  # when a dbt run first read the asset's newest value
    next_step: NextStep | None = None
    not_before: float = UNKNOWN  # an earlier build does not count for its schedule
    is_watched: bool = True  # if not, nothing is built for it, and it only describes its asset

    @property
    def id(self) -> str:
        """Stored in the trigger's cursor."""
        return self.check_id if self.prevents == "failure" else f"{self.check_id} {self.prevents}"

    @property
    def max_age(self) -> float:
        """The limit, or longer where a calendar or a schedule has put the deadline off."""
        if self.as_of == UNKNOWN or (self.clock == "lineage" and self.limit_key):
            return self.limit
        return max(self.limit, self.deadline - self.as_of)


class Facts(Struct, frozen=True, dict=True):
    now: float
    nodes: Mapping[str, Node]  # by id, with parents before their children
    goals: Sequence[Goal]
    current_deadlines: Mapping[str, Deadlines] = {}  # by check, for the newest data in its asset
    tested_together: Sequence[Comparison] = ()
    busy: Mapping[str, str] = {}  # by id, the models that another dbt run is building, in words
    threads: int = 1
    startup: float = UNTIMED_SECONDS  # from starting dbt to its first model
    tick_seconds: float = 0  # until the runner looks again
    lead: float = 0  # the trigger's `lead`
    can_set_batches: bool = True  # a webhook cannot tell dbt which batches to load
    watched_nodes: Container[str] | None = None  # those behind the watched checks. None is all

    def watching(self, check_ids: Container[str], nodes: Container[str] | None) -> "Facts":
        goals = [g if g.check_id in check_ids else replace(g, is_watched=False) for g in self.goals]
        return replace(self, goals=goals, watched_nodes=nodes)

    def is_watched(self, node_id: str) -> bool:
        return self.watched_nodes is None or node_id in self.watched_nodes

    def after_loads(self) -> "Facts":
        """As if every source had just been loaded, which may bring a lineage deadline forward."""

        def after_load(goal: Goal) -> Goal:
            if self.nodes[goal.asset_id].kind == "source":
                return replace(goal, as_of=self.now, newest=self.now, first_read_at=inf)
            if goal.clock == "lineage" and goal.limit_key and goal.prevents != "no_new_rows":
                return replace(goal, deadline=UNKNOWN)
            return goal

        return replace(self, goals=list(map(after_load, self.goals)), current_deadlines={})

    def downstream(self, ids: set[str]) -> dict[str, str]:
        """These nodes and all that depend on them, each with one of these that it depends on."""
        found: dict[str, str] = {}
        for node in self.nodes.values() if ids else ():
            behind = (found[parent] for parent in node.parents if parent in found)
            if first := next(behind, node.id if node.id in ids else None):
                found[node.id] = first
        return found

    @cached_property
    def children_first(self) -> Sequence[Node]:
        return list(self.nodes.values())[::-1]

    @cached_property
    def special_tables(self) -> Sequence[Node]:
        """Those that keep their rows, have `rebuild_every`, or may be another project's."""
        tables = (node for node in self.nodes.values() if node.is_stored)
        return [t for t in tables if t.loading.kind or t.loading.every or t.may_be_built_elsewhere]

    @cached_property
    def checks_on(self) -> Mapping[str, Sequence[Goal]]:
        """For any node's id, the goal of each check on it not to fail."""
        return grouped((g for g in self.goals if g.prevents == "failure"), lambda g: g.asset_id)
