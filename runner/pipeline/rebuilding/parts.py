"""A selection as the dbt runs that build it, one after another. Most need only one."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from .facts import Facts, Node
from .lags import Lags
from .selection import Selection

_LONGEST_PART = 100_000  # Linux allows a variable or an argument 128 KiB


class Part(Struct, frozen=True):
    nodes: list[Node]
    batches: tuple[float, float] | None = None  # the time that its microbatch models load
    is_up_to_now: bool = True  # so the end of that moves on while the parts before it run
    is_cautious: bool = False  # it leaves out tests that also read a model which it does not build

    @property
    def selectors(self) -> list[str]:
        return [node.selector for node in self.nodes]


class Parts(Struct, frozen=True):
    """dbt takes one window for all the microbatch models of a run, so another starts a new run.

    A wider one for them all would load batches again from sources that may have let them go.
    """

    facts: Facts
    selection: Selection

    def in_turn(self, failed: Sequence[Part] = ()) -> Iterator[Part]:
        """The caller adds to `failed` as it goes, and what reads such a part is then left out."""
        facts = self.facts
        stale = set(Lags(facts).maybe_behind) if facts.tested_together else set[str]()
        for part in self._split():
            doubtful = {node.id for earlier in failed for node in earlier.nodes}
            behind = facts.downstream(doubtful).keys() - doubtful
            ids = {node.id for node in part.nodes} - behind
            stale -= ids
            shown = _shown_by_views(facts, stale | (doubtful - ids))
            is_cautious = any(
                not ids.isdisjoint(test.nodes) and not shown.isdisjoint(test.nodes)
                for test in facts.tested_together
            )
            if nodes := [node for node in part.nodes if node.id in ids]:
                yield replace(part, nodes=nodes, is_cautious=is_cautious)

    def _split(self) -> Iterator[Part]:
        part, size = Part([]), 0
        for node in (build.node for build in self.selection.builds):
            # dbt leaves out the end, where a row of this very second may be.
            own = None if node.batches_from is None else (node.batches_from, self.facts.now + 1)
            gaps = node.gaps if self.facts.sets_batches else ()
            length = len(node.selector.encode()) + 1
            needs_another_window = gaps or (own and part.batches and own != part.batches)
            if part.nodes and (needs_another_window or size + length > _LONGEST_PART):
                yield part
                part, size = Part([]), 0
            yield from (Part([node], gap, is_up_to_now=False) for gap in gaps)
            part.nodes.append(node)
            part, size = replace(part, batches=part.batches or own), size + length
        if part.nodes:
            yield part


def _shown_by_views(facts: Facts, tables: set[str]) -> set[str]:
    """These, and the views over them."""
    found = set(tables)
    for node in facts.nodes.values() if tables else ():
        if not node.is_stored and not found.isdisjoint(node.parents):
            found.add(node.id)
    return found
