"""A selection as the dbt runs that build it, one after another. Most need only one."""

from collections.abc import Iterator

from msgspec import Struct

from .facts import Facts, Node
from .lags import Lags
from .selection import Selection

_LONGEST_PART = 100_000  # Linux allows a variable or an argument 128 KiB


class Part(Struct, frozen=True):
    selectors: list[str]
    batches: tuple[float, float] | None = None  # the time that its microbatch models load
    is_up_to_now: bool = True  # so the end of that moves on while the parts before it run
    is_cautious: bool = (
        False  # it leaves out the tests that also read a model which it does not build
    )


def in_parts(facts: Facts, selection: Selection) -> list[Part]:
    """dbt takes one window for all the microbatch models of a run, so another starts a new run.

    A wider one for them all would load batches again from sources that may have let them go.
    """
    parts, stale = [], set(Lags(facts).maybe_behind) if facts.tested_together else set[str]()
    for nodes, batches, is_up_to_now in _runs(facts, selection):
        ids = {node.id for node in nodes}
        stale -= ids
        shown = _shown_by_views(facts, stale)
        is_cautious = any(
            not ids.isdisjoint(test.nodes) and not shown.isdisjoint(test.nodes)
            for test in facts.tested_together
        )
        parts.append(Part([node.selector for node in nodes], batches, is_up_to_now, is_cautious))
    return parts


def _runs(
    facts: Facts, selection: Selection
) -> Iterator[tuple[list[Node], tuple[float, float] | None, bool]]:
    nodes, size = list[Node](), 0
    window: tuple[float, float] | None = None
    for node in (build.node for build in selection.builds):
        # dbt leaves out the end, where a row of this very second may be.
        own = None if node.batches_from is None else (node.batches_from, facts.now + 1)
        gaps = node.gaps if facts.sets_batches else ()
        size += len(node.selector.encode()) + 1
        if nodes and (size > _LONGEST_PART or gaps or (own and window and own != window)):
            yield nodes, window, True
            nodes, window, size = [], None, len(node.selector.encode()) + 1
        yield from (([node], gap, False) for gap in gaps)
        nodes.append(node)
        window = window or own
    if nodes:
        yield nodes, window, True


def _shown_by_views(facts: Facts, tables: set[str]) -> set[str]:
    """These, and the views over them."""
    found = set(tables)
    for node in facts.nodes.values() if tables else ():
        if not node.is_stored and not found.isdisjoint(node.parents):
            found.add(node.id)
    return found
