"""Four ways to decide what to build. Each runs a world until a time, one dbt run at a time."""

from collections.abc import Callable
from itertools import count
from math import ceil

from shelflife.pipeline.rebuilding.deciding import schedule
from shelflife.pipeline.rebuilding.postponing import LastTry, tries_of

from .estate import HOUR, MART_LIMITS, MINUTE
from .world import World

Scheduler = Callable[[World, float], None]


def when_due(world: World, until: float, tick_seconds: int = MINUTE) -> None:
    """It leaves out the ticks that would find nothing new."""
    tried: dict[str, LastTry] = {}
    while world.now < until:
        facts = world.facts(tick_seconds)
        ahead = schedule(facts, tried)
        if ahead.run and ahead.run.starts_at <= world.now:
            tried |= tries_of(ahead.run, world.now)
            world.build(set(ahead.run.selection.selectors), sets_batches=True)
            news = world.now + 1
        else:
            loads = (source.next_load(world.now) for source in world.estate.sources.values())
            at_best = schedule(facts.after_loads(), tried).changes_at
            news = min(ahead.changes_at, max(min(loads), at_best))
        world.wait_until(min(ceil(news / tick_seconds) * tick_seconds, until))


def everything_hourly(world: World, until: float) -> None:
    _hourly(world, until, lambda _: set(world.estate.models))


def fresher_hourly(world: World, until: float) -> None:
    def select(hour: int) -> set[str]:
        sources, then = world.estate.sources.values(), world.start + hour * HOUR
        return world.estate.downstream(
            {s.name for s in sources if s.newest(then) > s.newest(then - HOUR)}
        )

    _hourly(world, until, select)


def a_job_for_each_limit(world: World, until: float) -> None:
    """Each builds its marts and all behind them twice within their limit. Jobs that meet merge."""

    def select(hour: int) -> set[str]:
        due = {limit for limit in MART_LIMITS if hour % (limit // 2 // HOUR) == 0}
        return world.estate.upstream(
            {mart.name for mart in world.estate.marts if mart.limit in due}
        )

    _hourly(world, until, select)


def _hourly(world: World, until: float, select: Callable[[int], set[str]]) -> None:
    for hour in count(1):
        world.wait_until(min(world.start + hour * HOUR, until))
        if world.now >= until:
            return
        world.build(select(hour))
