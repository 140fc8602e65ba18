"""The project's assets and exposures, in the order in which data flows through them."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from math import inf

from msgspec import Struct

from .inventory import Asset


class Graph(Struct, frozen=True):
    assets: Mapping[str, Asset]  # by id
    parents: Mapping[str, Sequence[str]]  # each node comes after its parents

    @classmethod
    def of(cls, assets: Sequence[Asset]) -> "Graph":
        edges = {asset.id: asset.parents for asset in assets}
        order = TopologicalSorter(edges).static_order()
        return cls({a.id: a for a in assets}, {id_: edges.get(id_, ()) for id_ in order})

    def upstream_of(self, ids: Iterable[str]) -> set[str]:
        """All that these nodes read, at any depth."""
        least = self.least_downstream(dict.fromkeys(ids, 0))
        return {id_ for id_, value in least.items() if value < inf}

    def downstream_of(self, ids: Iterable[str]) -> set[str]:
        """These nodes, and all that read them at any depth."""
        found = set(ids)
        for id_, parents in self.parents.items():
            found |= set() if found.isdisjoint(parents) else {id_}
        return found

    def least_downstream(self, values: Mapping[str, float]) -> dict[str, float]:
        """For each node, the least value of all that read it, at any depth. Infinite for none."""
        least = dict.fromkeys(self.parents, inf)
        for id_ in reversed(list(self.parents)):
            for parent in self.parents[id_]:
                least[parent] = min(least[parent], least[id_], values.get(id_, inf))
        return least
