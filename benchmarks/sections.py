"""The measurements. Each yields rows of (what, figure, how it compares)."""

import io
import json
import logging
import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

import duckdb
import yaml

from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.planning.project import Project
from shelflife.pipeline.sensor import Sensor
from shelflife.pipeline.tick import Ticker

from . import projects, tools
from .timing import Clock, Timing, median, median_seconds, run

Rows = Iterator[tuple[str, str, str]]
BUILD_VIEWS = ["dbt", "run", "--select", "package:shelflife"]

project_of = cache(projects.with_shelflife)


@cache
def check_time(count: int) -> Timing:
    return tools.shelflife(project_of(count)).timed(count, runs=7)


@cache
def source_freshness_time(count: int) -> Timing:
    return tools.source_freshness(count).timed(count, runs=3)


def peers() -> Rows:
    for count in (1000, 10):
        ours = check_time(count)
        yield f"shelflife check, {count} checks", _s(ours.seconds), f"{ours.megabytes:.0f} MB"
        others = {"dbt source freshness": source_freshness_time(count)}
        others |= {t.name: t.timed(count) for t in (tools.soda(count), tools.freshcal(count))}
        for name, theirs in others.items():
            yield (
                f"  {name}",
                _s(theirs.seconds),
                _x(theirs.seconds, ours.seconds, "shelflife check"),
            )


def cold() -> Rows:
    def from_nothing(tool: tools.Tool) -> Timing:
        shutil.rmtree(tool.folder / "target", ignore_errors=True)
        return tool.once()

    for count in (1000, 10):
        adopted = projects.install_package(projects.with_source_freshness(count, "adopted"))
        theirs = median(partial(from_nothing, tools.source_freshness(count)), 3).seconds
        yield f"dbt source freshness, {count} tables, no target/", _s(theirs), ""
        for kind, folder in {"as tests": project_of(count), "adopted": adopted}.items():
            ours = median(partial(from_nothing, tools.shelflife(folder)), 3).seconds
            yield f"  shelflife check, {kind}", _s(ours), _x(ours, theirs, "dbt's")


def tick() -> Rows:
    folder = project_of(1000)
    run(BUILD_VIEWS, folder, codes=(0,))
    probes = [f"select '{t}', max(loaded_at) from raw.{t}" for t in projects.table_names(1000)]
    batches = [" union all ".join(probes[n : n + 100]) for n in range(0, 1000, 100)]
    bare, empty = _query_seconds(folder, *batches), _tick_seconds(folder)
    yield "the probes alone, 1000 tables", _s(bare), ""
    yield "a watch tick, 1000 checks", _s(empty), _x(empty, bare, "the probes")
    for count in (1000, 10):
        yield (
            f"a tick holds the DuckDB file, {count} checks",
            _s(_held_seconds(project_of(count))),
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
    full, latest = _tick_seconds(history), _query_seconds(history, "from freshness_latest")
    yield "  over 10 million observations", _s(full), _x(full, empty, "a tick over none")
    yield "  freshness_latest over them", _s(latest), _x(latest, full, "a tick")
    attainment = _query_seconds(history, "from freshness_attainment", runs=1)
    yield "  freshness_attainment over them", _s(attainment), ""
    report = median(partial(run, ["shelflife", "report"], history), 1)
    yield "  shelflife report over them", _s(report.seconds), f"{report.megabytes:.0f} MB"


def scale() -> Rows:
    large, small = check_time(10000), check_time(1000)
    comparison = f"{_x(large.seconds, small.seconds, '1000 checks')}, {large.megabytes:.0f} MB"
    yield "shelflife check, 10000 checks", _s(large.seconds), comparison


def holidays() -> Rows:
    """What a calendar and its past holidays add to a schedule, in CPU time."""
    variants = {"a schedule": None, "  with a calendar": 0, "  with 100 past holidays": 100}
    for size, checks, groups in (("200 checks", 200, 0), ("10000 groups", 1, 10000)):
        ticks = []
        for name, count in variants.items():
            folder = projects.scheduled(checks, groups, count)
            ticks.append(_tick_seconds(folder, runs=1, clock=time.process_time))
            comparison = _x(ticks[-1], ticks[-2], "the row above") if ticks[1:] else ""
            yield f"{name}, a tick on {size}", _s(ticks[-1]), comparison


def views() -> Rows:
    run(BUILD_VIEWS, project_of(1000), codes=(0,))
    ours, theirs = (
        _query_seconds(project_of(1000), "from freshness_status"),
        source_freshness_time(1000),
    )
    yield (
        "freshness_status, 1000 checks",
        _s(ours),
        f"{theirs.seconds / ours:.0f} times as fast as dbt's",
    )
    run(BUILD_VIEWS, project_of(5000), codes=(0,))
    yield (
        "freshness_status, 5000 checks",
        _s(_query_seconds(project_of(5000), "from freshness_status", runs=3)),
        "",
    )


def lineage(count: int = 5000) -> Rows:
    """The lineage clock, beside the same project with a column in each model's check."""
    folder, middle = projects.deep(count), f"m{count // 2}"
    run(["dbt", "parse"], folder, codes=(0,))
    yield f"the first dbt run of {count} models, {count // 10} deep", *_hooks(folder)
    yield "  a later one", *_hooks(folder)
    yield "  of one model", *_hooks(folder, "--select", middle, runs=3)

    by_column = projects.new_folder(f"columns-{count}")
    shutil.copytree(folder, by_column, dirs_exist_ok=True)
    projects.check_layers(by_column, column_name="loaded_at")
    run(BUILD_VIEWS, by_column, codes=(0,))
    yield "  of one model, with no lineage check", *_hooks(by_column, "--select", middle, runs=3)

    for state, days in {"every check passes": 0, "every check fails": 2}.items():
        now = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=days)
        ours, theirs = (
            _tick_seconds(at, now, runs=3, clock=time.process_time) for at in (folder, by_column)
        )
        yield f"a tick's CPU time, {state}", _s(ours), _x(ours, theirs, "column checks")
    ours, theirs = (
        _query_seconds(at, "from freshness_status", runs=1, clock=time.process_time)
        for at in (folder, by_column)
    )
    yield "freshness_status's CPU time", _s(ours), _x(ours, theirs, "column checks")

    projects.check_layers(folder, max_staleness="25h")
    run(["dbt", "parse"], folder, codes=(0,))
    yield "the first dbt run of one model after an edit", *_hooks(folder, "--select", middle)


def dbt() -> Rows:
    folder, plain = project_of(1000), projects.with_one_line_test(1000)
    theirs = tools.dbt_test("the one-line test", plain).timed(1000, runs=3).seconds
    ours = tools.dbt_test("shelflife.fresh", folder).timed(1000, runs=3).seconds
    yield "dbt test, 1000 checks", _s(ours), _x(ours, theirs, f"a one-line test's {_s(theirs)}")

    parse = ["dbt", "parse", "--no-partial-parse"]
    ours, theirs = (median(partial(run, parse, at), 3).seconds for at in (folder, plain))
    yield (
        "dbt parse, 1000 checks, in full",
        _s(ours),
        _x(ours, theirs, f"a one-line test's {_s(theirs)}"),
    )

    unhooked = projects.new_folder("unhooked")
    shutil.copytree(folder, unhooked, dirs_exist_ok=True)
    settings = unhooked / "dbt_packages/shelflife/dbt_project.yml"
    kept = {
        k: v for k, v in yaml.safe_load(settings.read_text()).items() if not k.startswith("on-run")
    }
    projects.write(settings, kept)
    one = ["dbt", "run", "--select", "one_model"]
    ours, theirs = (median(partial(run, one, at, (0,))).seconds for at in (folder, unhooked))
    yield "dbt run of one model, 1000 checks", _s(ours), _x(ours, theirs, "the same with no hooks")


def postgres(count: int = 1000) -> Rows:
    from .postgres import point_at, query_seconds, server

    with server(count) as login:
        dbts = tools.source_freshness(count, "postgres-freshness")
        folder = projects.with_shelflife(count, "postgres")
        point_at(login, dbts.folder)
        run(BUILD_VIEWS, point_at(login, folder), codes=(0,))
        ours, theirs = tools.shelflife(folder).timed(count, runs=7), dbts.timed(count, runs=3)
        yield (
            f"PostgreSQL: shelflife check, {count} checks",
            _s(ours.seconds),
            f"{ours.megabytes:.0f} MB",
        )
        yield (
            f"  {dbts.name}",
            _s(theirs.seconds),
            _x(theirs.seconds, ours.seconds, "shelflife check"),
        )
        for view in ("freshness_status", "freshness_latest"):
            yield f"  {view}", _s(query_seconds(login, f"select * from analytics.{view}")), ""


def snowflake() -> Rows:
    """Counted at the test suite's stand-in. Its times say nothing of Snowflake's."""
    from integration_tests.standin import StandIn

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    with StandIn() as standin:
        check = tools.shelflife(_on_standin(standin.login, 1000))
        check.timed(1000, runs=1)
        standin.statements.clear()
        check.once()
        yield "statements in a tick, 1000 checks", str(len(standin.statements)), ""
    with StandIn() as standin:
        run(BUILD_VIEWS, _on_standin(standin.login, 5000), codes=(0,))
        largest = max(statement.size for statement in standin.statements)
        yield "largest statement for the views of 5000 checks", f"{largest / 1e6:.2f} MB", ""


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
    seconds = _tick_seconds(folder)
    with chdir(folder):
        compiled = _sensor(folder).compiled().plan
        probe = compiled.union(compiled.probes)
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        ((_, plan),) = connection.execute(f"explain (format json) {probe}").fetchall()
    scans = json.dumps(json.loads(plan)).count('t00000"')
    yield "a tick on one dlt check, 20 million rows", _s(seconds), f"scans of the table: {scans}"


def mixed() -> Rows:
    folder = projects.mixed()
    run(["dbt", "run"], folder, codes=(0,))
    for command in ("check", "status", "explain m150", "report", "suggest"):
        timing = median(partial(run, ["shelflife", *command.split()], folder), 3)
        yield (
            f"mixed project: shelflife {command}",
            _s(timing.seconds),
            f"{timing.megabytes:.0f} MB",
        )
    yield "mixed project: dbt test", _s(run(["dbt", "test"], folder).seconds), ""
    yield (
        "mixed project: shelflife violations",
        _s(run(["shelflife", "violations"], folder).seconds),
        "",
    )


SECTIONS: dict[str, Callable[..., Rows]] = {
    section.__name__: section
    for section in (
        peers,
        cold,
        tick,
        scale,
        holidays,
        views,
        lineage,
        dbt,
        postgres,
        snowflake,
        dlt,
        mixed,
    )
}


def _sensor(folder: Path) -> Sensor:
    return Sensor(Project(str(folder), str(folder / "target")), timeout=300)


def _hooks(folder: Path, *selection: str, runs: int = 1) -> tuple[str, str]:
    """The time that dbt reports for the hooks, and what that adds to the rest of the process."""
    samples = []
    for _ in range(runs):
        whole = run(["dbt", "run", *selection], folder, codes=(0,))
        if "Shelflife could not" in whole.output:
            raise SystemExit(whole.output[-3000:])
        results = json.loads((folder / "target/run_results.json").read_text())["results"]
        hooks = sum(r["execution_time"] for r in results if r["unique_id"].startswith("operation."))
        samples.append((hooks / (whole.seconds - hooks), hooks, whole.seconds - hooks))
    share, hooks, rest = sorted(samples)[runs // 2]
    return f"{_s(hooks)} in hooks", f"adds {share:.1%} to {_s(rest)}"


def _tick_seconds(
    folder: Path, now: datetime | None = None, runs: int = 7, clock: Clock = time.perf_counter
) -> float:
    os.sync()  # or a tick's commit waits for what the set-up wrote
    sensor = _sensor(folder)
    sensor.set_clock = now
    with chdir(folder), redirect_stdout(io.StringIO()) as log:
        seconds = median_seconds(Ticker(sensor, EventLog()).tick, runs, clock)
    if "freshness_error" in log.getvalue():
        raise SystemExit(log.getvalue()[-3000:])
    return seconds


def _held_seconds(folder: Path) -> float:
    """From a tick's opening of the file to its closing."""
    sensor, spans = _sensor(folder), []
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


def _query_seconds(
    folder: Path, *statements: str, runs: int = 7, clock: Clock = time.perf_counter
) -> float:
    """From opening the file to the last row."""

    def query() -> None:
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
            for statement in statements:
                connection.execute(statement).fetchall()

    return median_seconds(query, runs, clock)


def _on_standin(login: dict[str, object], count: int) -> Path:
    import snowflake.connector

    folder = projects.new_folder(f"snowflake-{count}")
    shutil.copytree(project_of(count), folder, dirs_exist_ok=True)
    target = {"type": "snowflake", "database": "bench", "schema": "raw", "threads": 4} | login
    projects.write(
        folder / "profiles.yml", {"bench": {"target": "dev", "outputs": {"dev": target}}}
    )
    stale = projects.stale_tables(count)
    with snowflake.connector.connect(**login) as connection, connection.cursor() as cursor:
        cursor.execute("create database bench")
        cursor.execute("create schema bench.raw")
        for table in projects.table_names(count):
            newest = projects.newest_row(table in stale)
            cursor.execute(
                f"create table bench.raw.{table} as select '{newest}'::datetime as loaded_at"
            )
    return folder


def _s(seconds: float) -> str:
    return f"{seconds:.2f} s"


def _x(one: float, other: float, others_name: str) -> str:
    return f"{one / other:.2f} times {others_name}"
