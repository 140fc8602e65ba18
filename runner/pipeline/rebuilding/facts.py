"""What a rebuild is decided from. Times are seconds since 1970, and spans are seconds."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...shared.grouping import grouped
from ..verdicts import NextStep

UNKNOWN = -inf
"""As a time, it is older than any that is known."""
UNTIMED_SECONDS = 30.0
"""Taken for a build, or for dbt's start, until one has been timed."""


class Hold(Struct, frozen=True):
    """Data from one input, as a table's last build read it."""

    kind: str  # source, model, build, refresh or unchecked, as in macros/lineage/steps.sql
    input_id: str
    origin: str  # the check that measured it, if one did
    as_of: float
    excused_until: float  # by its own limit, and by those of the models that it came through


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
    built_at: float = UNKNOWN
    holds: Sequence[Hold] | None = None  # none unless its last build recorded them
    attempted_at: float = UNKNOWN  # only to be compared with others: it is by a clock of its own
    failures: int = 0  # in a row
    failed_at: float = UNKNOWN
    failed_a_test: bool = False  # so dbt kept what it holds from its readers
    slowest: float = UNTIMED_SECONDS  # of its last few builds
    quickest: float = 0

    @property
    def is_stored(self) -> bool:
        """Whether its readers get what its last build made, rather than what it reads now."""
        return self.kind in {"table", "seed"}


class Promise(Struct, frozen=True):
    """A check's verdict. One with groups is that of the group that is due first."""

    check_id: str
    name: str
    asset_id: str
    goes_by: Literal["lineage", "rows", "build", "refresh"]
    limit: float  # never more than it lets data age, though a calendar or a schedule may add to it
    deadline: float  # when it fails, or began to
    as_of: float  # what a table that read the asset now would hold
    newest: float  # the same, of its newest group
    next_step: NextStep | None = None
    opens_at: float = UNKNOWN  # a build before this does not count for its schedule
    is_wanted: bool = True  # one that is not tells only of an input

    @property
    def span(self) -> float:
        """How long its data may age."""
        return max(self.limit, self.deadline - self.as_of if self.as_of > UNKNOWN else 0)


class Facts(Struct, frozen=True, dict=True):
    now: float
    nodes: Mapping[str, Node]  # by id, with parents before their children
    promises: Sequence[Promise]
    threads: int = 1
    startup: float = UNTIMED_SECONDS  # from starting dbt to its first model
    tick_seconds: float = 0  # until the runner looks again
    busy: Mapping[
        str, str
    ] = {}  # by id, the models that another dbt run is building, and the words

    def only_for(self, check_ids: Container[str]) -> "Facts":
        """The other checks then tell only of their assets."""
        promises = [
            p if p.check_id in check_ids else replace(p, is_wanted=False) for p in self.promises
        ]
        return replace(self, promises=promises)

    def after_loads(self) -> "Facts":
        """As if every source had just been loaded."""
        promises = [
            replace(p, as_of=self.now, newest=self.now, deadline=self.now + p.limit)
            if self.nodes[p.asset_id].kind == "source"
            else p
            for p in self.promises
        ]
        return replace(self, promises=promises)

    def promises_on(self, node: Node) -> Sequence[Promise]:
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
    def _by_asset(self) -> Mapping[str, Sequence[Promise]]:
        return grouped(self.promises, lambda promise: promise.asset_id)
