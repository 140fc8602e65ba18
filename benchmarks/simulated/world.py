"""What the tables hold as builds come and go, by the rule of docs/lineage.md.

It stands in for dbt and the SQL verdict. `real_day` holds it to the real ones.
"""

import heapq
import random
from collections import deque
from collections.abc import Collection
from math import inf

from shelflife.pipeline.rebuilding.facts import Facts, Hold, Node, Promise

from .estate import STARTUP, THREADS, Estate, Model

Holds = dict[tuple[str, int], float]
"""How old the data is, by its origin and the loosest limit that it came from or through."""


class World:
    """It starts with everything just built. With no `seed`, a run takes no time."""

    def __init__(self, estate: Estate, start: float, seed: int | None) -> None:
        self.estate, self.now, self.start = estate, start, start
        self._chance = None if seed is None else random.Random(seed)
        self._holds: dict[str, Holds] = {}
        self._took = {name: deque[float](maxlen=5) for name in estate.models}
        self._nodes = {name: Node(name, name, "source", (), name) for name in estate.sources}
        self._promises: dict[str, Promise] = {}
        self.builds = self.runs = 0
        self.late_seconds = 0.0
        self.build(estate.models)
        self.builds = self.runs = 0

    @property
    def attainment(self) -> float:
        return 1 - self.late_seconds / ((self.now - self.start) * len(self.estate.marts))

    def wait_until(self, time: float) -> None:
        late_from = (max(promise.deadline, self.now) for promise in self._promises.values())
        self.late_seconds += sum(max(time - since, 0) for since in late_from)
        self.now = max(time, self.now)

    def build(self, names: Collection[str]) -> None:
        """One dbt run. It reads the sources as it starts, and its builds count at its end."""
        models = [model for model in self.estate.models.values() if model.name in names]
        started, ends = self.now, self._schedule(models)
        self.wait_until(max(ends.values(), default=started))
        for model in models:
            self._record(model, started, ends[model.name])
        self.builds += len(models)
        self.runs += bool(models)

    def facts(self, tick_seconds: float) -> Facts:
        sources = [
            Promise(s.name, s.name, s.name, "rows", s.limit, newest + s.limit, newest, newest)
            for s in self.estate.sources.values()
            for newest in [s.newest(self.now)]
        ]
        startup = STARTUP if self._chance else 0
        promises = [*sources, *self._promises.values()]
        return Facts(self.now, self._nodes, promises, THREADS, startup, tick_seconds)

    def _schedule(self, models: list[Model]) -> dict[str, float]:
        """When each ends. A build takes up to a quarter more or less than its usual time."""
        ends: dict[str, float] = {}
        threads = [self.now + (STARTUP if self._chance else 0)] * THREADS
        ready = dict.fromkeys(self.estate.sources, 0.0)
        chosen = {model.name for model in models}
        for model in self.estate.models.values():
            ready[model.name] = max(ready[parent] for parent in model.parents)
            if model.name in chosen:
                took = model.seconds * self._chance.uniform(0.75, 1.25) if self._chance else 0
                end = max(heapq.heappop(threads), ready[model.name]) + took
                ready[model.name] = ends[model.name] = end
                heapq.heappush(threads, end)
                self._took[model.name].append(took)
        return ends

    def _record(self, model: Model, started: float, ended: float) -> None:
        name, holds = model.name, Holds()
        for parent in model.parents:
            for key, as_of in self._offer(parent, started).items():
                holds[key] = min(as_of, holds.get(key, inf))
        self._holds[name] = holds
        held = [
            Hold(
                "source" if origin in self.estate.sources else "build",
                origin,
                origin,
                at,
                at + excuse,
            )
            for (origin, excuse), at in holds.items()
        ]
        self._nodes[name] = Node(
            *(name, name, "view" if model.is_view else "table", model.parents, name),
            built_at=ended,
            holds=None if model.is_view else held,
            attempted_at=ended,
            slowest=max(self._took[name]),
            quickest=min(self._took[name]),
        )
        if limit := model.limit:
            deadlines = (max(hold.excused_until, hold.as_of + limit) for hold in held)
            deadline = min(ended + limit, *deadlines)
            as_of = deadline - limit
            self._promises[name] = Promise(
                name, name, name, "lineage", limit, deadline, as_of, as_of
            )

    def _offer(self, name: str, time: float) -> Holds:
        if source := self.estate.sources.get(name):
            return {(name, source.limit): source.newest(time)}
        model, offer = self.estate.models[name], Holds()
        if model.is_view:
            return self._offer(*model.parents, time=time)
        limit = model.limit
        for (origin, excuse), as_of in self._holds[name].items():
            key = origin, max(excuse, limit or 0)
            offer[key] = min(as_of, offer.get(key, inf))
        return offer | ({(name, limit): self._nodes[name].built_at} if limit else {})
