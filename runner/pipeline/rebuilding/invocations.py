"""A selection as the dbt commands that build it, one after another. Most need only one.

dbt takes one window of time for all the microbatch models of a command, so a model with another
window starts a new command. A wider one for all would reload rows that a source may have deleted.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from .facts import Facts, Node
from .outdated import Outdated
from .selection import Selection

_MOST_SELECTOR_BYTES = 100_000  # Linux allows a variable or an argument 128 KiB


class Invocation(Struct, frozen=True):
    nodes: list[Node]
    batches: tuple[float, float] | None = None  # the window that its microbatch models load
    is_up_to_now: bool = True  # so the window's end moves on while earlier commands run
    is_cautious: bool = False  # it leaves out tests that also read a model which it does not build


class Rebuild(Struct, frozen=True):
    facts: Facts
    selection: Selection

    def invocations(self, failed: Sequence[Invocation] = ()) -> Iterator[Invocation]:
        """The caller adds to `failed` as it goes, and what reads those models is then left out."""
        facts = self.facts
        outdated = Outdated(facts).possibly if facts.tested_together else set[str]()
        for invocation in self._split():
            maybe_failed = {node.id for earlier in failed for node in earlier.nodes}
            skipped = facts.downstream(maybe_failed).keys() - maybe_failed
            if nodes := [node for node in invocation.nodes if node.id not in skipped]:
                ids = {node.id for node in nodes}
                outdated -= ids
                is_cautious = _is_tested_against(facts, ids, outdated | (maybe_failed - ids))
                yield replace(invocation, nodes=nodes, is_cautious=is_cautious)

    def _split(self) -> Iterator[Invocation]:
        current, size = Invocation([]), 0
        for node in (build.node for build in self.selection.builds):
            # dbt leaves out the end of a window, where a row of this very second may be.
            window = None if node.batches_from is None else (node.batches_from, self.facts.now + 1)
            gaps = node.gaps if self.facts.can_set_batches else ()
            length = len(node.selector.encode()) + 1
            needs_another_window = gaps or (window and current.batches not in {None, window})
            if current.nodes and (needs_another_window or size + length > _MOST_SELECTOR_BYTES):
                yield current
                current, size = Invocation([]), 0
            yield from (Invocation([node], gap, is_up_to_now=False) for gap in gaps)
            current.nodes.append(node)
            current, size = replace(current, batches=current.batches or window), size + length
        if current.nodes:
            yield current


def _is_tested_against(facts: Facts, ids: set[str], tables: set[str]) -> bool:
    """Whether a test compares one of these models with one of the tables, or a view over one."""
    shown = set(tables)
    for node in facts.nodes.values() if tables else ():
        if not node.is_stored and not shown.isdisjoint(node.parents):
            shown.add(node.id)
    return any(ids & set(it.nodes) and shown & set(it.nodes) for it in facts.tested_together)
