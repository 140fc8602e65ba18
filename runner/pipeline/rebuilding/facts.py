"""What a rebuild is decided from. Times are seconds since 1970, and spans are seconds."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...shared.grouping import grouped
from ..planning.rebuilds import Comparison, Loading
from ..verdicts import NextStep

UNKNOWN = -inf
"""As a time, it is older than any that is known."""
UNTIMED_SECONDS = 30.0
"""Taken for a build, or for dbt's start, until one has been timed."""


class Deadline(NamedTuple):
    """What the verdict makes of some data under one limit."""

    ages_at: float = UNKNOWN  # when it is older than the limit
    late_at: float = UNKNOWN  # when a check with that limit fails for it


Deadlines = Mapping[str, Deadline]
"""By the limit's key. Data of unknown age has none."""


class Hold(Struct, frozen=True):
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
    ages: bool = True  # a source may opt out
    drops_views: bool = False  # building it drops the views over it
    is_dropped_too: bool = False  # it is such a view
    is_missing: bool = False  # or emptied by --empty
    is_clock_driven: bool = False  # no source feeds it, and it changes with time, like a calendar
    is_anothers: bool = False  # a package's table that no run of this project has tried to build
    built_at: float = UNKNOWN
    started_at: float = UNKNOWN  # of the dbt run that built it
    maybe_built_at: float = UNKNOWN  # the start of its last run that failed or never ended
    holds: Sequence[Hold] | None = None  # none unless its last build recorded them
    build_deadlines: Deadlines = {}
    retry_deadlines: Deadlines = {}  # those of its last build by a rebuild
    attempted_at: float = UNKNOWN  # only to be compared with others: it is by a clock of its own
    failures: int = 0  # in a row
    failed_at: float = UNKNOWN
    failed_a_test: bool = False  # so dbt kept what it holds from its readers
    slowest: float = UNTIMED_SECONDS  # of its last few builds
    quickest: float = 0
    loading: Loading = Loading()
    batches_from: float | None = None  # where its next build must start. None if that is unknown
    gaps: Sequence[tuple[float, float]] = ()  # earlier batches that were skipped

    @property
    def is_stored(self) -> bool:
        """Whether its readers get what its last build made, rather than what it reads now."""
        return self.kind in {"table", "seed"}


class Promise(Struct, frozen=True):
    """One deadline of a check, or a model's pace. With groups, it is that of the first due."""

    check_id: str
    name: str
    asset_id: str
    goes_by: Literal["lineage", "rows", "build", "refresh", "pace"]
    limit: float  # never more than it lets data age, though a calendar or a schedule may add to it
    deadline: float  # when it is broken, or began to be
    as_of: float  # what a table that read the asset now would hold
    newest: float  # the same, of its newest group
    limit_key: str | None = None  # in `Deadlines`. A schedule or a pace has none
    against: Literal["failure", "warning", "overdue", "no_new_rows"] = "failure"
    is_reference: bool = False
    read_since: float = inf  # when a dbt run first read its newest value
    next_step: NextStep | None = None
    opens_at: float = UNKNOWN  # a build before this does not count for its schedule
    is_wanted: bool = True  # one that is not tells only of an input

    @property
    def id(self) -> str:
        return self.check_id if self.against == "failure" else f"{self.check_id} {self.against}"

    @property
    def span(self) -> float:
        """How long its data may age."""
        is_dated = self.as_of > UNKNOWN and not (self.goes_by == "lineage" and self.limit_key)
        return max(self.limit, self.deadline - self.as_of if is_dated else 0)


class Facts(Struct, frozen=True, dict=True):
    now: float
    nodes: Mapping[str, Node]  # by id, with parents before their children
    promises: Sequence[Promise]
    present: Mapping[str, Deadlines] = {}  # by origin, those of the newest data that it has
    tested_together: Sequence[Comparison] = ()
    busy: Mapping[str, str] = {}  # by id, the words for what another dbt run is building
    threads: int = 1
    startup: float = UNTIMED_SECONDS  # from starting dbt to its first model
    tick_seconds: float = 0  # until the runner looks again
    lead: float = 0  # how much earlier than need be a run starts
    sets_batches: bool = True  # whether the action can tell dbt which batches to load
    paced: Container[str] | None = None  # the models whose pace is kept. None is all

    def only_for(self, check_ids: Container[str]) -> "Facts":
        """The other checks then tell only of their assets."""
        promises = [
            p if p.check_id in check_ids else replace(p, is_wanted=False) for p in self.promises
        ]
        return replace(self, promises=promises)

    def after_loads(self) -> "Facts":
        """As if every source had just been loaded."""
        promises = [
            replace(p, as_of=self.now, newest=self.now, read_since=inf)
            if self.nodes[p.asset_id].kind == "source"
            else replace(p, deadline=UNKNOWN)  # new data may bring it forward
            if p.goes_by == "lineage" and p.limit_key and p.against != "no_new_rows"
            else p
            for p in self.promises
        ]
        return replace(self, promises=promises, present={})

    def checks_on(self, node: Node) -> Sequence[Promise]:
        """For each check on it, the promise not to fail."""
        return self._by_asset.get(node.id, ())

    def downstream(self, ids: set[str]) -> dict[str, str]:
        """These nodes and all that depend on them, each with one of these that it depends on."""
        found: dict[str, str] = {}
        for node in self.nodes.values() if ids else ():
            behind = (found[parent] for parent in node.parents if parent in found)
            if first := next(behind, node.id if node.id in ids else None):
                found[node.id] = first
        return found

    @cached_property
    def special_tables(self) -> Sequence[Node]:
        """Those that keep their rows, have a pace of their own, or are not ours to build."""
        tables = (node for node in self.nodes.values() if node.is_stored)
        return [it for it in tables if it.loading.kind or it.loading.every or it.is_anothers]

    @cached_property
    def _by_asset(self) -> Mapping[str, Sequence[Promise]]:
        checks = (promise for promise in self.promises if promise.against == "failure")
        return grouped(checks, lambda promise: promise.asset_id)
