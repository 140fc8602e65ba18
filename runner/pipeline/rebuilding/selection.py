"""From the nodes that are needed to the models that one dbt run must build."""

from collections.abc import Mapping
from itertools import accumulate
from math import inf
from typing import Literal

from msgspec import Struct

from ...shared.grouping import grouped
from .facts import UNKNOWN, Facts, Node
from .lags import Lags
from .needs import Need

_LONGEST_PART = 100_000  # Linux allows a variable or an argument 128 KiB

Why = Literal["needed", "behind", "missing", "failed_a_test", "dropped"]


class Build(Struct, frozen=True):
    node: Node
    why: Why
    need: Need | None = None


class Selection(Struct, frozen=True):
    builds: list[Build]  # parents first
    seconds: float  # that the run should take at most

    @property
    def selectors(self) -> list[str]:
        return [build.node.selector for build in self.builds]


def select(
    facts: Facts, needs: Mapping[str, Need], behind: frozenset[str] = frozenset()
) -> Selection:
    """The tables among these, and whatever else their builds would miss or break."""
    chosen: dict[str, Build] = {}
    read_for: dict[str, Need | None] = {}  # what a chosen model reads, directly or through views
    for node in reversed(list(facts.nodes.values())):
        need = needs.get(node.id) or read_for.get(node.id)
        if why := _why(node, node.id in needs, node.id in behind, node.id in read_for):
            chosen[node.id] = Build(node, why, need)
        if why or (not node.is_stored and (node.id in needs or node.id in read_for)):
            for parent in node.parents:
                read_for.setdefault(parent, need)

    builds, dropping, ends = [], set[str](), dict[str, float]()
    for node in facts.nodes.values():
        build = chosen.get(node.id)
        loses_a_parent = not dropping.isdisjoint(node.parents)
        if loses_a_parent and node.is_dropped_too and not node.is_missing:
            build = build or Build(node, "dropped", needs.get(node.id))
        passes_it_on = loses_a_parent and (node.is_dropped_too or not node.is_stored)
        if passes_it_on or (build and node.drops_views):
            dropping.add(node.id)
        builds += [build] if build else []
        starts = max((ends[parent] for parent in node.parents), default=0)
        ends[node.id] = starts + (node.slowest if build else 0)
    shared = sum(build.node.slowest for build in builds) / facts.threads
    return Selection(builds, facts.startup + max([shared, *ends.values()]) if builds else 0)


def _why(node: Node, is_needed: bool, is_behind: bool, is_read: bool) -> Why | None:
    if node.is_missing and (is_needed or is_behind or is_read):
        return "missing"
    if not node.is_stored:
        return None
    if is_needed or is_behind:
        return "needed" if is_needed else "behind"
    return "failed_a_test" if is_read and node.failed_a_test else None


def find_behind(facts: Facts) -> frozenset[str]:
    """The tables whose inputs have moved since they were built, or are about to."""
    lags, behind, changed_at = Lags(facts), set[str](), dict[str, float]()
    for node in facts.nodes.values():
        inputs_at = max((changed_at[parent] for parent in node.parents), default=UNKNOWN)
        rows = (promise.as_of for promise in facts.promises_on(node) if promise.goes_by == "rows")
        if node.is_missing or (
            node.kind == "table"
            and (inputs_at > node.built_at or any(lags.of(node, min(rows, default=inf))))
        ):
            behind.add(node.id)
            changed_at[node.id] = inf if node.is_stored else inputs_at
        else:
            changed_at[node.id] = node.built_at if node.is_stored else inputs_at
    return frozenset(behind)


def in_parts(selectors: list[str]) -> list[str]:
    """Selections that each fit a command line, in order, so that each can follow the last."""
    sizes = accumulate(len(selector.encode()) + 1 for selector in selectors)
    parts = grouped(zip(selectors, sizes, strict=True), lambda pair: pair[1] // _LONGEST_PART)
    return [" ".join(selector for selector, _ in part) for part in parts.values()]
