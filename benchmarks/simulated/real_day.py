"""One simulated day again, with real dbt and the real verdicts, to see that the two agree."""

from collections.abc import Iterator

from benchmarks.timing import run
from shelflife.pipeline.rebuilding.facts import as_time

from . import schedulers
from .estate import DAY, MINUTE, generate
from .fortnight import START
from .stage import Stage
from .world import World

_TICK = 5 * MINUTE
_BUILD = 'NOW="$(cat now.txt)" dbt --quiet run --select "${SHELFLIFE_SELECT:-package:bench}"'


def real_day() -> Iterator[tuple[str, str, str]]:
    """Its clock stands still during a run, so the simulation's runs take no time either."""
    estate = generate(0, has_views=True)
    world = World(estate, START, seed=None)
    schedulers.when_due(world, START + DAY, _TICK)

    stage = Stage("real-day", estate, _TICK)
    stage.write(
        "shelflife.yml", {"triggers": {"keep": {"when": "due", "command": ["sh", "-c", _BUILD]}}}
    )
    events = []
    for time in range(START, START + DAY, _TICK):
        stage.load(estate.sources.values(), time)
        stage.write("now.txt", str(as_time(time)))
        if time == START:
            run(["sh", "-c", _BUILD], stage.folder, codes=(0,))
        events += [line["event"] for line in stage.events_of(stage.ticker.tick, as_time(time))]

    ((builds, runs),) = stage.sql(
        "select count(*), count(distinct invocation_id)"
        " from (from shelflife__bench__builds union all from shelflife__bench__earlier_builds)"
        f" where built_at > '{as_time(START)}'"
    )
    ticks, violations = events.count("freshness_tick"), events.count("freshness_violation")
    yield (
        "One simulated day with real dbt",
        f"{builds:,} builds in {runs} runs, {violations} violations in {ticks} ticks",
        f"the simulation has {world.builds:,} in {world.runs}",
    )
