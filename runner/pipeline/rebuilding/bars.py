"""The tables that must not be built now, whatever a limit needs."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from ...shared.durations import in_words
from ..planning.plan import Plan
from .facts import UNKNOWN, Facts, Node

_MOST_EARLY = 300.0  # a tick that comes a little before the pace stands for the one after it

ONLY_APPENDS = (
    "it only appends, and does not read its own table, so an extra run would double rows."
    " Give it `rebuild_every` in its meta.shelflife"
)
_ANOTHERS = (
    "it is a package's, and this project has never built it, so another may."
    " If it is this project's to build, do so once with dbt"
)


class Bar(NamedTuple):
    until: float
    why: str


def find_bars(facts: Facts) -> dict[str, Bar]:
    """By id. A table that is not there has no row to double."""
    bars = {}
    for node in (node for node in facts.special_tables if not node.is_missing):
        loading, every = node.loading, node.loading.every
        if node.is_anothers:
            bars[node.id] = Bar(inf, _ANOTHERS)
        elif isinstance(every, int) and (at := next_build(node, every, facts)) > facts.now:
            bars[node.id] = Bar(at, f"it is built every {in_words(every)}")
        elif loading.kind == "append" and every is None:
            bars[node.id] = Bar(inf, ONLY_APPENDS)
        elif loading.batches and node.batches_from is None:
            why = "no build of it is recorded, and its event_time cannot be read. Build it with dbt"
            bars[node.id] = Bar(inf, why)
    return bars


def only_appending(plan: Plan) -> Iterator[str]:
    """The names of the models that are barred for that, though a source feeds them."""
    for id_, loading in plan.rebuilds.loadings.items() if plan.rebuilds else ():
        if loading.kind == "append" and loading.every is None:
            kinds = {plan.assets[other].kind for other in plan.ancestors([id_])}
            yield from [plan.assets[id_].placed_name] if "source" in kinds else []


def next_build(node: Node, every: float, facts: Facts) -> float:
    """One that only appends gets no second try before its time, since the first may have worked."""
    tried_at = node.maybe_built_at if node.loading.kind == "append" else UNKNOWN
    last = UNKNOWN if node.is_missing else max(node.started_at, tried_at)
    return last + every - min(facts.tick_seconds / 2, every / 12, _MOST_EARLY)
