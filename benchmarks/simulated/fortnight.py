"""`when: due` beside the schedules that teams run today, over a simulated fortnight."""

from collections.abc import Iterator, Sequence

from . import schedulers
from .estate import DAY, Estate, generate
from .world import World

START = 20_000 * DAY
OTHERS: dict[str, schedulers.Scheduler] = {
    "hourly dbt build": schedulers.everything_hourly,
    "hourly source_status:fresher+": schedulers.fresher_hourly,
    "a job for each limit": schedulers.a_job_for_each_limit,
}
PROJECTS = {
    "60 views and 140 tables, 28 of which keep their rows": {"has_views": True, "keeps_rows": True},
    "60 views and 140 plain tables": {"has_views": True},
    "200 plain tables": {"has_views": False},
}


def simulate(scheduler: schedulers.Scheduler, estate: Estate, seed: int, days: float = 14) -> World:
    world = World(estate, START, seed)
    scheduler(world, START + days * DAY)
    return world


def rebuilding(seeds: int = 5) -> Iterator[tuple[str, str, str]]:
    for kinds, options in PROJECTS.items():
        title = f"Simulated fortnight, {kinds}"
        estates = {seed: generate(seed, **options) for seed in range(seeds)}
        ours = [simulate(schedulers.when_due, estate, seed) for seed, estate in estates.items()]
        yield f"{title}, when: due", _outcome(ours), ""
        for name, scheduler in OTHERS.items():
            theirs = [simulate(scheduler, estate, seed) for seed, estate in estates.items()]
            shares = [
                100 * one.builds / other.builds for one, other in zip(ours, theirs, strict=True)
            ]
            yield f"{title}, {name}", _outcome(theirs), f"ours are {_span(shares)} % of these"


def _outcome(worlds: Sequence[World]) -> str:
    attainment = min(world.attainment for world in worlds)
    kept = "100" if attainment == 1 else f"{int(attainment * 10_000) / 100} or more"
    builds, runs = [w.builds for w in worlds], [w.runs for w in worlds]
    losses = _span([world.losses for world in worlds])
    return f"{_span(builds)} builds in {_span(runs)} runs, {losses} lose rows, attainment {kept} %"


def _span(numbers: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{n:,.0f}" for n in (min(numbers), max(numbers))))
