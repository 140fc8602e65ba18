"""What the tables hold as builds come and go, by the rule of docs/lineage.md.

It stands in for dbt and the SQL verdict. `real_day` holds it to the real ones.
"""

import heapq
import random
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from math import inf

from msgspec.structs import replace

from shelflife.pipeline.planning.rebuilds import BatchSettings, Loading
from shelflife.pipeline.rebuilding.batches import resume_from
from shelflife.pipeline.rebuilding.facts import Deadline, Facts, Goal, Holding, Node

from .estate import HOUR, MINUTE, STARTUP, THREADS, WINDOW, Estate, Model, Source

_HOURLY_BATCHES = BatchSettings("hour", lookback=1, begin=0, newest_event="")
_SNAPSHOT_SLACK = 15 * MINUTE  # a run that is under way when its hour is up


class _Deadlines(Mapping[str, Deadline]):
    """Those of some data under any limit, whose key here is its seconds.

    Its source moves on at `moves_at`, which the verdict cannot know until it has.
    """

    def __init__(self, world: "World", as_of: float, own_limit: float, moves_at: float) -> None:
        self._world, self._as_of, self._moves_at = world, as_of, moves_at
        self._excused_until = as_of + own_limit

    def late_at(self, limit: float, moved_at: float) -> float:
        return min(max(self._as_of + limit, self._excused_until), moved_at + limit)

    def known(self, limit: float) -> float:
        return self.late_at(limit, self._moves_at if self._moves_at <= self._world.now else inf)

    def true(self, limit: float) -> float:
        return self.late_at(limit, self._moves_at)

    def __getitem__(self, key: str) -> Deadline:
        limit = float(key)
        return Deadline(
            self._as_of + limit, self.late_at(limit, min(self._moves_at, self._world.now))
        )

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 1


class World:
    """It starts with everything just built. With no `seed`, a run takes no time."""

    def __init__(self, estate: Estate, start: float, seed: int | None) -> None:
        self.estate, self.now, self.start = estate, start, start
        self._chance = None if seed is None else random.Random(seed)
        self._holds: dict[str, dict[str, float]] = {}  # by table and source: when it was read
        self._took = {name: deque[float](maxlen=5) for name in estate.models}
        self._nodes = {name: Node(name, name, "source", (), name) for name in estate.sources}
        self._deadlines: dict[str, list[_Deadlines]] = {}  # by mart
        self._fails_at: dict[str, float] = {}
        self._first_reads: dict[tuple[str, float], float] = {}
        self.builds = self.runs = self.losses = 0
        self.late_seconds = 0.0
        self.build(estate.models)
        self.builds = self.runs = 0

    @property
    def attainment(self) -> float:
        return 1 - self.late_seconds / ((self.now - self.start) * len(self.estate.marts))

    def wait_until(self, time: float) -> None:
        late_from = (max(fails_at, self.now) for fails_at in self._fails_at.values())
        self.late_seconds += sum(max(time - since, 0) for since in late_from)
        self.now = max(time, self.now)

    def build(self, names: Collection[str], *, sets_batches: bool = False) -> None:
        """One dbt run. It reads the sources as it starts, and its builds count at its end."""
        models = [model for model in self.estate.models.values() if model.name in names]
        started, ends = self.now, self._schedule(models)
        self.wait_until(max(ends.values(), default=started))
        for model in models:
            self.losses += self._loses_rows(model, started, sets_batches=sets_batches)
            self._record(model, started, ends[model.name])
        self.builds += len(models)
        self.runs += bool(models)

    def facts(self, tick_seconds: float) -> Facts:
        goals, present = [], {}
        for name, source in self.estate.sources.items():
            newest = source.newest(self.now)
            deadline, first_read_at = (
                newest + source.limit,
                self._first_reads.get((name, newest), inf),
            )
            goal = Goal(name, name, name, "rows", source.limit, deadline, newest, newest)
            goals.append(replace(goal, first_read_at=first_read_at))
            present[name] = _Deadlines(self, newest, source.limit, inf)
        for mart in self.estate.marts:
            name, limit = mart.name, mart.limit or 0
            deadline = min(each.known(limit) for each in self._deadlines[name])
            as_of = deadline - limit
            goals.append(
                Goal(name, name, name, "lineage", limit, deadline, as_of, as_of, str(limit))
            )
        return Facts(
            self.now,
            self._nodes,
            goals,
            present,
            threads=THREADS,
            startup=STARTUP if self._chance else 0,
            tick_seconds=tick_seconds,
        )

    def _loses_rows(self, model: Model, started: float, *, sets_batches: bool) -> bool:
        """Whether this build misses a row or a version for good, which an hourly one would keep."""
        if not model.loading or model.name not in self._holds:
            return False
        last = self._nodes[model.name].started_at
        sources = [self.estate.sources[name] for name in self._holds[model.name]]
        reads = [pair for parent in model.parents for pair in self._offer(parent, started).items()]
        if any(self.estate.sources[name].next_load(at) <= started for name, at in reads):
            return True
        first_load = min(source.next_load(last) for source in sources)
        if model.loading == "batches":
            return not sets_batches and first_load < (started // HOUR - 1) * HOUR
        if model.loading == "window":
            return first_load < started - WINDOW
        return model.loading == "snapshot" and started - last > HOUR + _SNAPSHOT_SLACK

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
        name, reads = model.name, dict[str, float]()
        for parent in model.parents:
            for origin, read_at in self._offer(parent, started).items():
                reads[origin] = min(read_at, reads.get(origin, inf))
        self._holds[name] = reads
        held = [self._hold(self.estate.sources[origin], at) for origin, at in reads.items()]
        own = _Deadlines(self, ended, 0, inf)
        batches = _HOURLY_BATCHES if model.loading == "batches" else None
        self._nodes[name] = Node(
            *(name, name, "view" if model.is_view else "table", model.parents, name),
            built_at=ended,
            started_at=started,
            holdings=None if model.is_view else [hold for hold, _ in held],
            build_deadlines=own,
            attempted_at=ended,
            slowest=max(self._took[name]),
            quickest=min(self._took[name]),
            loading=Loading(model.loading, batches=batches),
            batches_from=batches and resume_from(batches, started),
        )
        if model.limit:
            self._deadlines[name] = [own, *(deadlines for _, deadlines in held)]
            self._fails_at[name] = min(each.true(model.limit) for each in self._deadlines[name])

    def _hold(self, source: Source, read_at: float) -> tuple[Holding, _Deadlines]:
        as_of = source.newest(read_at)
        self._first_reads.setdefault((source.name, as_of), read_at)
        deadlines = _Deadlines(self, as_of, source.limit, source.next_load(read_at))
        return Holding("source", source.name, source.name, as_of, deadlines, as_of), deadlines

    def _offer(self, name: str, time: float) -> dict[str, float]:
        """By source, when the data that a reader gets was read from it."""
        if name in self.estate.sources:
            return {name: time}
        model = self.estate.models[name]
        return self._offer(*model.parents, time=time) if model.is_view else self._holds[name]
