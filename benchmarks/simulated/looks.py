"""How often `watch` wakes a warehouse that bills for time awake, on a simulated day."""

from collections.abc import Iterator
from dataclasses import replace

from shelflife.pipeline.monitoring.pace import PacedTicker
from shelflife.pipeline.rebuilding.facts import as_time

from .estate import DAY, HOUR, MINUTE, Estate, generate
from .fortnight import START
from .stage import Stage

_BILLED = """{% macro duckdb__shelflife_abilities() %}
    {{ return(dict(shelflife.duckdb__shelflife_abilities(), bills_time_awake=true)) }}
{% endmacro %}"""


def looks() -> Iterator[tuple[str, str, str]]:
    """A healthy day of 20 sources, then one on which they stall in turn. DuckDB plays Snowflake."""
    sources = [
        replace(source, limit=max(source.limit, 2 * HOUR))
        for source in generate(0, has_views=False).sources.values()
    ]
    stalls_at = {source.name: START + DAY + n * 47 * MINUTE for n, source in enumerate(sources)}
    order = [{"macro_namespace": "shelflife", "search_order": ["bench", "shelflife"]}]
    stage = Stage("looks", Estate({s.name: s for s in sources}, {}), MINUTE, dispatch=order)
    stage.write("macros/billed.sql", _BILLED)
    paced, healthy_looks, delays = PacedTicker(stage.ticker), 0, dict[str, float]()

    for time in range(START + 17, START + 2 * DAY, MINUTE):
        loaded = (
            s for s in sources if s.newest(time) > s.newest(time - MINUTE) or time < START + MINUTE
        )
        stage.load((source for source in loaded if time < stalls_at[source.name]), time)
        for line in stage.events_of(paced.tick, as_time(time)):
            healthy_looks += line["event"] == "freshness_tick" and time < START + DAY
            if line["event"] == "freshness_violation":
                delays.setdefault(
                    line["check"], line["staleness_seconds"] - line["max_staleness_seconds"]
                )
    yield "Looks on a simulated healthy day", str(healthy_looks), "1,440 with --interval 60s"
    yield (
        f"From its limit to its log line, for {len(delays)} stalls",
        f"{max(delays.values()):.0f} s at most",
        "",
    )
