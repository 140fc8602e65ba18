"""From the nodes that are needed to the models that one rebuild must build."""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .bars import find_bars
from .facts import Facts, Node
from .lags import Lags
from .needs import Need

Why = Literal[
    "needed",
    "behind",
    "missing",
    "failed_a_test",
    "clock_driven",
    "dropped",
    "read",
    "compared",
    "shares",
]


class Build(Struct, frozen=True):
    node: Node
    why: Why
    need: Need | None = None
    reader: Node | None = None  # the model that it is built with, if `read`, `compared` or `shares`


class Selection(Struct, frozen=True):
    builds: list[Build]  # parents first
    seconds: float  # that the run should take at most

    @property
    def selectors(self) -> list[str]:
        return [build.node.selector for build in self.builds]


def select(
    facts: Facts, lags: Lags, needs: Mapping[str, Need], behind: Collection[str] = ()
) -> Selection:
    """The tables among these, and whatever else their builds would miss or break.

    A model that keeps its rows never goes back for what it missed, so all that it reads is brought
    up to date first. So is what one of its tests compares a model with, and each model that shares
    a bookmark with it.
    """
    compared: dict[str, Build] = {}
    while True:
        chosen = _choose(facts, lags, needs, behind, compared)
        more = {
            other: Build(facts.nodes[other], "compared", chosen[id_].need, chosen[id_].node)
            for test in facts.tested_together
            for id_ in ([test.tested] if test.tested else test.nodes)
            if id_ in chosen
            for other in test.nodes
            if other != id_ and other in facts.nodes and other not in compared
        }
        more |= {
            node.id: Build(node, "shares", chosen[parent].need, facts.nodes[parent])
            for node in facts.special_tables
            for parent in node.parents
            if node.loading.kind and node.id not in compared
            if parent in chosen and _is_bookmark(facts.nodes[parent], facts)
        }
        if not more:
            return _in_order(facts, needs, chosen)
        compared |= more


def _is_bookmark(table: Node, facts: Facts) -> bool:
    """Whether it works out a run's window from stored progress, as Snowplow's packages do.

    Such a window starts where its slowest reader left off, so one that is left out holds up all.
    """
    reads_progress = any(facts.nodes[parent].loading.kind for parent in table.parents)
    return table.is_clock_driven and reads_progress and not table.loading.kind


def _choose(
    facts: Facts,
    lags: Lags,
    needs: Mapping[str, Need],
    behind: Collection[str],
    compared: Mapping[str, Build],
) -> dict[str, Build]:
    chosen, bars = dict[str, Build](), find_bars(facts)
    read_for: dict[str, Need | None] = {}  # what a chosen model reads, directly or through views
    to_update = dict(compared)  # what must be up to date, each as it would be built for that
    under_snapshots = set[str]()  # these may change with no sign in any checked column
    for node in reversed(list(facts.nodes.values())):
        if node.id in bars:
            continue
        need, update = needs.get(node.id) or read_for.get(node.id), to_update.get(node.id)
        if why := _why(node, node.id in needs, node.id in behind, node.id in read_for):
            chosen[node.id] = Build(node, why, need)
        elif update and _is_out_of_date(node, lags, under_snapshots):
            chosen[node.id] = update
        build = chosen.get(node.id)

        if build or (not node.is_stored and (node.id in needs or node.id in read_for)):
            for parent in node.parents:
                read_for.setdefault(parent, build.need if build else need)
        if build and node.loading.kind:
            update = Build(node, "read", build.need, node)
        if node.id in under_snapshots or (build and node.loading.kind == "snapshot"):
            under_snapshots.update(node.parents)
        if update:
            to_update |= {p: replace(update, node=facts.nodes[p]) for p in node.parents}
    return chosen


def _why(node: Node, is_needed: bool, is_behind: bool, is_read: bool) -> Why | None:
    if node.is_missing and (is_needed or is_behind or is_read):
        return "missing"
    if not node.is_stored:
        return None
    if is_needed or is_behind:
        return "needed" if is_needed else "behind"
    if not is_read or node.loading.kind == "append":
        return None
    if node.failed_a_test:
        return "failed_a_test"
    return "clock_driven" if node.is_clock_driven else None


def _is_out_of_date(node: Node, lags: Lags, under_snapshots: Collection[str]) -> bool:
    """A model that only appends is built for its own sake alone."""
    if node.is_missing:
        return True
    may_have_changed = node.id in under_snapshots and lags.has_a_source(node.id)
    is_table = node.kind == "table" and node.loading.kind != "append"
    return is_table and (may_have_changed or node.is_clock_driven or node.id in lags.maybe_behind)


def _in_order(facts: Facts, needs: Mapping[str, Need], chosen: Mapping[str, Build]) -> Selection:
    """With the views that these builds drop, and the time that they take."""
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
