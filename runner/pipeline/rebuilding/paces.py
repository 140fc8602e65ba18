"""The models that are built by the clock.

A limit says how old data may be. It does not say how often a snapshot must look, or how soon a
model that loads only recent rows would miss some. So these keep a pace of their own.
"""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from ...shared.durations import in_words
from .bars import find_bars, next_build
from .batches import LONGEST_BATCH
from .facts import UNKNOWN, Facts, Node, Promise
from .lags import Lags

HOURLY = 3600.0


def never_rebuilt(facts: Facts) -> Iterator[tuple[str, str]]:
    """The name of each table that is barred for good though a source feeds it, and why."""
    barred = {id_: bar for id_, bar in find_bars(facts).items() if bar.until == inf}
    lags = Lags(facts) if barred else None
    for id_, bar in barred.items():
        if lags and lags.has_a_source(id_) and (facts.paced is None or id_ in facts.paced):
            yield facts.nodes[id_].name, bar.why


def find_paces(facts: Facts, lags: Lags) -> Iterator[Promise]:
    """A promise to build each such table, from the time at which it is next due.

    One more look does a snapshot no harm, so it may join a run that starts a little before that.
    """
    feeding = _feeding_increments(facts)
    for node in facts.special_tables:
        if node.is_anothers or (facts.paced is not None and node.id not in facts.paced):
            continue
        if node.gaps and facts.sets_batches and not isinstance(node.loading.every, int):
            yield _promise(node, "a gap in its batches", HOURLY, node.gaps[0][0])
        elif every := _pace(node, facts, lags, feeds_increments=node.id in feeding):
            name = f"its pace of {in_words(every)}"
            pace = _promise(node, name, every, next_build(node, every, facts))
            may_be_early = node.loading.kind == "snapshot" and node.loading.every is None
            yield replace(pace, opens_at=pace.deadline - every / 3) if may_be_early else pace


def _pace(node: Node, facts: Facts, lags: Lags, *, feeds_increments: bool) -> float | None:
    loading = node.loading
    if loading.every is not None:
        return None if loading.every == "due" else loading.every
    if loading.kind == "snapshot":
        return HOURLY
    if loading.kind is None or (node.is_missing and not lags.has_a_source(node.id)):
        return None

    has_moved = node.id in lags.maybe_behind
    paces = [HOURLY] if has_moved and (loading.kind == "window" or loading.is_fed_a_window) else []
    if loading.batches:
        # A plain dbt run reaches back this far, and skips the batches before.
        reach = max(loading.batches.lookback, 1) * LONGEST_BATCH[loading.batches.size]
        if not facts.sets_batches:  # every run is a plain one, and a late row needs its lookback
            paces += [reach * 0.75, HOURLY if has_moved else inf]
        elif has_moved and feeds_increments:
            paces += [reach]
    return min(paces, default=None)


def _promise(node: Node, name: str, every: float, due: float) -> Promise:
    id_ = f"pace {node.id}"
    return Promise(id_, name, node.id, "pace", every, due, UNKNOWN, UNKNOWN, opens_at=due)


def _feeding_increments(facts: Facts) -> set[str]:
    """What an incremental model reads. It would never go back for a batch that came late."""
    found = set[str]()
    for node in reversed(list(facts.nodes.values())):
        if node.id in found or node.loading.kind in {"increments", "window", "append"}:
            found.update(node.parents)
    return found
