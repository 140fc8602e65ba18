"""The models that are built at an interval, which messages call their pace.

A limit says how old data may be. It does not say how often a snapshot must look, or how soon a
model that loads only recent rows would miss some.
"""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from ...shared.durations import in_words
from .batches import LONGEST_BATCH
from .facts import UNKNOWN, Facts, Goal, Node
from .outdated import Outdated

_HOUR = 3600.0
_MOST_SECONDS_EARLY = 300.0


def interval_goals(facts: Facts, outdated: Outdated) -> Iterator[Goal]:
    before_incrementals = _upstream_of_incrementals(facts)
    for node in facts.special_tables:
        if node.may_be_built_elsewhere or not facts.is_watched(node.id):
            continue
        if node.gaps and facts.can_set_batches and not isinstance(node.loading.every, int):
            yield _goal(node, "a gap in its batches", _HOUR, node.gaps[0][0])
        elif every := _interval(node, facts, outdated, before_incrementals):
            at = next_build_at(node, every, facts)
            goal = _goal(node, f"its pace of {in_words(every)}", every, at)
            # An extra snapshot does no harm, so it may join a run that starts a little earlier.
            may_be_early = node.loading.kind == "snapshot" and node.loading.every is None
            yield replace(goal, not_before=at - every / 3) if may_be_early else goal


def next_build_at(node: Node, every: float, facts: Facts) -> float:
    """A little early, so that a tick just before the end of the interval does not miss it."""
    # A run that failed or never ended may have appended its rows, so it counts as a build.
    tried_at = node.maybe_built_at if node.loading.kind == "append" else UNKNOWN
    last = UNKNOWN if node.is_missing else max(node.started_at, tried_at)
    return last + every - min(facts.tick_seconds / 2, every / 12, _MOST_SECONDS_EARLY)


def _interval(
    node: Node, facts: Facts, outdated: Outdated, before_incrementals: set[str]
) -> float | None:
    loading = node.loading
    if loading.every is not None:
        return None if loading.every == "due" else loading.every
    if loading.kind == "snapshot":
        return _HOUR
    if loading.kind is None or (node.is_missing and not outdated.has_a_source(node.id)):
        return None

    has_new_data = node.id in outdated.possibly
    loads_recent_rows = loading.kind == "window" or loading.is_fed_a_window
    intervals = [_HOUR] if has_new_data and loads_recent_rows else []
    if loading.batches:
        # Unless it is told otherwise, dbt loads this far back, and skips the batches before.
        lookback = max(loading.batches.lookback, 1) * LONGEST_BATCH[loading.batches.size]
        if not facts.can_set_batches:  # hourly runs leave the lookback for rows that come late
            intervals += [lookback * 0.75, _HOUR if has_new_data else inf]
        elif has_new_data and node.id in before_incrementals:
            intervals += [lookback]
    return min(intervals, default=None)


def _goal(node: Node, name: str, every: float, at: float) -> Goal:
    id_ = f"pace {node.id}"
    return Goal(id_, name, node.id, "interval", every, at, UNKNOWN, UNKNOWN, not_before=at)


def _upstream_of_incrementals(facts: Facts) -> set[str]:
    """An incremental model would never go back for a batch that one of these loaded late."""
    found = set[str]()
    for node in facts.children_first:
        if node.id in found or node.loading.kind in {"increments", "window", "append"}:
            found.update(node.parents)
    return found
