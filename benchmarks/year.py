"""What a year of hourly builds and five-minute ticks adds to what shows the present."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import postgres, projects
from .measures import Rows, duckdb_seconds, hooks_seconds, secs, tick_seconds, times
from .timing import run

_MODELS = 100
_VIEWS = ("freshness_status", "freshness_latest", "freshness_exposure_status")
_PAST = """
insert into {schema}.shelflife__bench__builds
    (asset_id, relation_key, invocation_id, outcome, built_at, ended_at, attempted_at, is_rebuild)
select asset_id, relation_key, 'run ' || hour, 'success', time, time, time, false
from (select distinct asset_id, relation_key from {schema}.shelflife__bench__builds) as assets,
    generate_series({first} * 24 + 1, {last} * 24) as hours(hour),
    lateral (select timestamp '{now}' - hour * interval '1 hour' as time) as times;
insert into {schema}.shelflife__bench__observations (check_id, tick, observed_at, status, message)
select check_id, -number, timestamp '{now}' - number * interval '5 minutes', status, message
from generate_series({first} * 288 + 1, {last} * 288) as numbers(number),
    {schema}.shelflife__bench__latest;
"""


def year() -> Rows:
    folder = projects.deep(_MODELS)
    load = partial(projects.load, folder / "warehouse.duckdb")
    yield from _compared("DuckDB", folder, "main", load, partial(duckdb_seconds, folder))
    with postgres.server(_MODELS // 5) as login:
        folder = postgres.point_at(login, projects.deep(_MODELS))
        load, query = partial(postgres.execute, login), partial(postgres.query_seconds, login)
        yield from _compared("PostgreSQL", folder, "analytics", load, query)


def _compared(
    title: str,
    folder: Path,
    schema: str,
    load: Callable[[str], None],
    query: Callable[[str], float],
) -> Rows:
    run(["dbt", "run"], folder, codes=(0,))
    run(["shelflife", "check"], folder)
    figures = []
    for first, last in ((0, 1), (1, 365)):
        load(_PAST.format(schema=schema, first=first, last=last, now=projects.NOW))
        run(["dbt", "run", "--select", "m50"], folder, codes=(0,))
        if title == "PostgreSQL":  # a real year moves a few rows at a time, and leaves no such gap
            load(f"vacuum full analyze {schema}.shelflife__bench__builds")
        figures.append(
            {
                "the hooks of one model": hooks_seconds(folder, "--select", "m50", runs=3)[0],
                "a tick": tick_seconds(folder),
            }
            | {view: query(f"select * from {schema}.{view}") for view in _VIEWS}
        )
    for name, seconds in figures[1].items():
        yield (
            f"{title} after a year, {name}",
            secs(seconds),
            times(seconds, figures[0][name], "day one"),
        )
