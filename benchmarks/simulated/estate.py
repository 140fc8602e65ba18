"""A generated project: 200 models in three layers over 20 sources, with a limit on every mart."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shelflife.pipeline.planning.rebuilds import LoadingKind

MINUTE, HOUR, DAY = 60, 3600, 86400
SOURCE_LIMITS = {15 * MINUTE: HOUR, HOUR: 2 * HOUR, DAY: 26 * HOUR}  # by how often it loads
MART_LIMITS = (2 * HOUR, 4 * HOUR, 12 * HOUR, 26 * HOUR, 3 * DAY, 8 * DAY)
THREADS, STARTUP = 8, 20
WINDOW = 3 * HOUR  # what a model that loads only recent rows takes
LOADINGS: dict[int, LoadingKind] = {  # by the last digit of a model of the middle layer
    0: "snapshot",
    3: "window",
    5: "batches",
    7: "increments",
}


@dataclass(frozen=True)
class Source:
    name: str
    every: int
    offset: int
    limit: int

    def newest(self, time: float) -> float:
        """A load brings rows up to two minutes before it."""
        return self.next_load(time) - self.every - 2 * MINUTE

    def next_load(self, time: float) -> float:
        return time - (time - self.offset) % self.every + self.every


@dataclass(frozen=True)
class Model:
    name: str
    parents: tuple[str, ...]
    seconds: float
    limit: int | None = None
    is_view: bool = False
    loading: LoadingKind | None = None


@dataclass(frozen=True)
class Estate:
    sources: dict[str, Source]
    models: dict[str, Model]  # parents first

    @property
    def marts(self) -> list[Model]:
        return [model for model in self.models.values() if model.limit]

    def upstream(self, names: set[str]) -> set[str]:
        found = set(names)
        for model in reversed(self.models.values()):
            found.update(model.parents if model.name in found else ())
        return found & self.models.keys()

    def downstream(self, names: set[str]) -> set[str]:
        found = set(names)
        for model in self.models.values():
            found.update(() if found.isdisjoint(model.parents) else [model.name])
        return found & self.models.keys()


def generate(seed: int, *, has_views: bool, keeps_rows: bool = False) -> Estate:
    """With `has_views`, the 60 staging models are views, as dbt's own guide has them.

    With `keeps_rows`, seven models are of each kind in `LOADINGS`.
    """
    chance = random.Random(seed)
    periods = (list(SOURCE_LIMITS) * 7)[:20]
    sources = [
        Source(f"s{n:02}", every, chance.randrange(0, every, 5 * MINUTE), SOURCE_LIMITS[every])
        for n, every in enumerate(periods)
    ]
    models = [
        replace(model, is_view=True, seconds=1) if has_views and "stg" in model.name else model
        for model in _models([source.name for source in sources], chance)
    ]
    models = [
        replace(model, loading=LOADINGS.get(int(model.name[-1])))
        if keeps_rows and "int" in model.name
        else model
        for model in models
    ]
    return Estate({s.name: s for s in sources}, {model.name: model for model in models})


def _models(sources: list[str], chance: random.Random) -> Iterator[Model]:
    """Every model is read by a mart, so that no way of scheduling gains by leaving one out."""

    def model(name: str, parents: set[str], limit: int | None = None) -> Model:
        return Model(name, tuple(sorted(parents)), chance.lognormvariate(2.7, 0.8), limit)

    staged = [f"stg_{n:02}" for n in range(60)]
    joined = [f"int_{n:02}" for n in range(70)]
    marts = [f"mart_{n:02}" for n in range(70)]
    for n, name in enumerate(staged):
        yield model(name, {sources[n % 20]})
    for n, name in enumerate(joined):
        yield model(name, {staged[n % 60], *chance.sample(staged, chance.randint(0, 2))})
    for n, name in enumerate(marts):
        others = chance.sample(joined + marts[:n], chance.randint(0, 2))
        yield model(name, {joined[n], *others}, MART_LIMITS[n % len(MART_LIMITS)])
