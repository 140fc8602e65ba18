"""What the sections share. Each section yields rows of (what, figure, how it compares)."""

import io
import json
import os
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from datetime import datetime
from functools import cache
from pathlib import Path

import duckdb

from shelflife.pipeline.dbt.project import Project
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.sensor import Sensor
from shelflife.pipeline.tick import Ticker

from . import projects, tools
from .timing import Clock, Timing, median_seconds, run

Rows = Iterator[tuple[str, str, str]]
BUILD_VIEWS = ["dbt", "run", "--select", "package:shelflife"]

project_of = cache(projects.with_shelflife)


@cache
def check_time(count: int) -> Timing:
    return tools.shelflife(project_of(count)).timed(count, runs=7)


@cache
def source_freshness_time(count: int) -> Timing:
    return tools.source_freshness(count).timed(count, runs=3)


def sensor_of(folder: Path) -> Sensor:
    return Sensor(Project(str(folder), str(folder / "target")), timeout=300)


def tick_seconds(
    folder: Path, now: datetime | None = None, runs: int = 7, clock: Clock = time.perf_counter
) -> float:
    os.sync()  # or a tick's commit waits for what the set-up wrote
    sensor = sensor_of(folder)
    sensor.set_clock = now
    with chdir(folder), redirect_stdout(io.StringIO()) as log:
        seconds = median_seconds(Ticker(sensor, EventLog()).tick, runs, clock)
    if "freshness_error" in log.getvalue():
        raise SystemExit(log.getvalue()[-3000:])
    return seconds


def duckdb_seconds(
    folder: Path, *statements: str, runs: int = 7, clock: Clock = time.perf_counter
) -> float:
    """From opening the file to the last row."""

    def query() -> None:
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
            for statement in statements:
                connection.execute(statement).fetchall()

    return median_seconds(query, runs, clock)


def hooks_seconds(folder: Path, *selection: str, runs: int = 1) -> tuple[float, float]:
    """The time that dbt reports for the hooks of a `dbt run`, and the rest of the process."""
    samples = []
    for _ in range(runs):
        whole = run(["dbt", "run", *selection], folder, codes=(0,))
        if "Shelflife could not" in whole.output:
            raise SystemExit(whole.output[-3000:])
        results = json.loads((folder / "target/run_results.json").read_text())["results"]
        hooks = sum(r["execution_time"] for r in results if r["unique_id"].startswith("operation."))
        samples.append((hooks, whole.seconds - hooks))
    return sorted(samples, key=lambda sample: sample[0] / sample[1])[runs // 2]


def secs(seconds: float) -> str:
    return f"{seconds:.2f} s"


def times(one: float, other: float, others_name: str) -> str:
    return f"{one / other:.2f} times {others_name}"
