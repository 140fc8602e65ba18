"""What a tick costs, as checks, history and tables grow."""

import io
import json
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path

import duckdb

from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.tick import Ticker

from . import projects
from .measures import (
    BUILD_VIEWS,
    Rows,
    check_time,
    duckdb_seconds,
    project_of,
    secs,
    sensor_of,
    tick_seconds,
    times,
)
from .timing import median, median_seconds, run


def tick() -> Rows:
    folder = project_of(1000)
    run(BUILD_VIEWS, folder, codes=(0,))
    probes = [f"select '{t}', max(loaded_at) from raw.{t}" for t in projects.table_names(1000)]
    batches = [" union all ".join(probes[n : n + 100]) for n in range(0, 1000, 100)]
    bare, empty = duckdb_seconds(folder, *batches), tick_seconds(folder)
    yield "the probes alone, 1000 tables", secs(bare), ""
    yield "a watch tick, 1000 checks", secs(empty), times(empty, bare, "the probes")
    for count in (1000, 10):
        yield (
            f"a tick holds the DuckDB file, {count} checks",
            secs(_held_seconds(project_of(count))),
            "",
        )

    history = projects.new_folder("history")
    shutil.copytree(folder, history, dirs_exist_ok=True)
    projects.load(
        history / "warehouse.duckdb",
        """insert into shelflife__bench__observations
        select seen.* replace (
            -range as tick,
            observed_at - to_minutes(range) as observed_at,
            observed_at - to_minutes(range + 1) as previous_at,
            status = 'fail' as was_missed
        )
        from range(100, 10100), (from shelflife__bench__observations where tick = 1) as seen
        order by range desc""",
    )
    full, latest = tick_seconds(history), duckdb_seconds(history, "from freshness_latest")
    yield "  over 10 million observations", secs(full), times(full, empty, "a tick over none")
    yield "  freshness_latest over them", secs(latest), times(latest, full, "a tick")
    attainment = duckdb_seconds(history, "from freshness_attainment", runs=1)
    yield "  freshness_attainment over them", secs(attainment), ""
    report = median(partial(run, ["shelflife", "report"], history), 1)
    yield "  shelflife report over them", secs(report.seconds), f"{report.megabytes:.0f} MB"


def scale() -> Rows:
    large, small = check_time(10000), check_time(1000)
    comparison = f"{times(large.seconds, small.seconds, '1000 checks')}, {large.megabytes:.0f} MB"
    yield "shelflife check, 10000 checks", secs(large.seconds), comparison


def holidays() -> Rows:
    """What a calendar and its past holidays add to a schedule, in CPU time."""
    variants = {"a schedule": None, "  with a calendar": 0, "  with 100 past holidays": 100}
    for size, checks, groups in (("200 checks", 200, 0), ("10000 groups", 1, 10000)):
        ticks = []
        for name, count in variants.items():
            folder = projects.scheduled(checks, groups, count)
            ticks.append(tick_seconds(folder, runs=1, clock=time.process_time))
            comparison = times(ticks[-1], ticks[-2], "the row above") if ticks[1:] else ""
            yield f"{name}, a tick on {size}", secs(ticks[-1]), comparison


def dlt() -> Rows:
    folder = projects.dbt_project("dlt", 1, lambda _: projects.declared("dlt_fresh"))
    projects.load(
        projects.install_package(folder) / "warehouse.duckdb",
        f"""create or replace table raw.t00000 as
        select (1700000000.5 + range // 10000)::varchar as _dlt_load_id,
            timestamptz '{projects.NOW}+00' - to_seconds(20000000 - range) as loaded_at
        from range(20000000);
        create table raw._dlt_loads as
        select _dlt_load_id as load_id, 'raw' as schema_name, 0 as status,
            max(loaded_at) as inserted_at
        from raw.t00000 group by 1""",
    )
    seconds = tick_seconds(folder)
    with chdir(folder):
        compiled = sensor_of(folder).compiled().plan
        probe = compiled.union(compiled.probes)
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        ((_, plan),) = connection.execute(f"explain (format json) {probe}").fetchall()
    scans = json.dumps(json.loads(plan)).count('t00000"')
    yield "a tick on one dlt check, 20 million rows", secs(seconds), f"scans of the table: {scans}"


def mixed() -> Rows:
    folder = projects.mixed()
    run(["dbt", "run"], folder, codes=(0,))
    for command in ("check", "status", "explain m150", "report", "suggest"):
        timing = median(partial(run, ["shelflife", *command.split()], folder), 3)
        yield (
            f"mixed project: shelflife {command}",
            secs(timing.seconds),
            f"{timing.megabytes:.0f} MB",
        )
    yield "mixed project: dbt test", secs(run(["dbt", "test"], folder).seconds), ""
    yield (
        "mixed project: shelflife violations",
        secs(run(["shelflife", "violations"], folder).seconds),
        "",
    )


def _held_seconds(folder: Path) -> float:
    """From a tick's opening of the file to its closing."""
    sensor, spans = sensor_of(folder), []
    connect = sensor.connect

    @contextmanager
    def timed(*arguments: object, **options: object) -> Iterator[object]:
        started = time.perf_counter()
        with connect(*arguments, **options) as connection:
            yield connection
        spans.append(time.perf_counter() - started)

    sensor.connect = timed
    with chdir(folder), redirect_stdout(io.StringIO()):
        median_seconds(Ticker(sensor, EventLog()).tick)
    return statistics.median(spans)
