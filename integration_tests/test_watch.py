"""`shelflife watch` as a service, on the real clock."""

import os
import random
import signal
from datetime import UTC, datetime

import dlt
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from integration_tests.harness import fresh
from integration_tests.harness.watching import HANG, stale_project, watching
from shelflife.commands.watch import next_start


def test_ticks_stay_on_their_grid_however_long_each_takes():
    chance, now = random.Random(4), 1000.0
    for _ in range(5000):
        finished = now + chance.choice([0, chance.uniform(0, 60), chance.uniform(60, 500)])
        now = next_start(1000.0, finished, 60)
        assert (now - 1000) % 60 == 0
        assert finished < now <= finished + 60


@pytest.fixture
def ctrl_c_works():
    """A suite that a shell starts with `&` ignores SIGINT, and so would what it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
def test_it_follows_edits_outlives_mistakes_and_stops_cleanly(new_project):
    project = stale_project(new_project)
    with watching(project) as watch:
        watch.until("freshness_tick", fail="1")

        project.write("models/sources/raw.yml", "sources: [")
        assert "raw.yml" in watch.until("freshness_error")[-1]["message"]
        project.source("raw", orders=[fresh("orders", "520w", column_name="ts")])
        watch.until("freshness_recovered", check="orders")

        project.write("shelflife.yml", "trigers: {}")
        assert "Did you mean `triggers`?" in watch.until("freshness_error")[-1]["message"]
        watch.until("freshness_tick")
        trigger = {"when": "refreshed", "watch": "orders", "command": ["true"]}
        project.write("shelflife.yml", {"triggers": {"publish": trigger}})
        watch.until("freshness_trigger", outcome="succeeded")

        watch.until("freshness_tick")
        watch.until("freshness_tick")
        away = project.warehouse.path.rename(project.path / "away")
        watch.until("freshness_error")
        away.rename(project.warehouse.path)
        watch.until("freshness_tick", checks="1")
        code, said = watch.stop(signal.SIGINT)
    assert (code, said.splitlines()[-1], "Traceback" in said) == (0, "Stopped.", False)


def test_a_job_that_hangs_stops_no_tick_and_no_other_trigger(new_project, warehouse):
    project = stale_project(new_project, warehouse)
    stale = {"when": "stale", "watch": "orders"}
    triggers = {
        "hangs": stale | {"command": HANG},
        "next": stale | {"command": ["true"]},
    }
    project.write("shelflife.yml", {"triggers": triggers})
    with watching(project) as watch:
        watch.until("freshness_trigger", trigger="next", outcome="succeeded")
        for _ in range(3):
            watch.until("freshness_violation", check="orders")
        assert watch.stop()[0] == 0

    with pytest.raises(ProcessLookupError):
        os.kill(int((project.path / "pid").read_text()), 0)
    runs = project.sql("select trigger_name, outcome from shelflife__shop__trigger_runs order by 1")
    assert [tuple(run.values()) for run in runs] == [
        ("hangs", "interrupted"),
        ("next", "succeeded"),
    ]


@pytest.mark.wider
def test_dlt_and_dbt_write_the_file_between_ticks(new_project):
    """With the retry settings of docs/runner.md."""
    project = stale_project(new_project)
    project.set_target(retries={"connect_attempts": 6})
    project.model(
        "mart", "select * from {{ source('raw', 'orders') }}", fresh("mart", "1h", column_name="ts")
    )
    project.dbt("run")
    destination = dlt.destinations.duckdb(str(project.warehouse.path))
    pipeline = dlt.pipeline(
        "shop", str(project.path / "dlt"), destination=destination, dataset_name="raw"
    )
    project.sql("drop table raw.orders")

    with watching(project) as watch:
        seen = watch.until("freshness_tick", error="1")
        for attempt in Retrying(
            retry=retry_if_exception_type(PipelineStepFailed),
            stop=stop_after_attempt(20),
            wait=wait_fixed(0.3),
        ):
            with attempt:
                pipeline.run([{"ts": datetime.now(UTC)}], table_name="orders")
        seen += watch.until("freshness_recovered", check="orders")
        project.dbt("run", "--select", "mart")
        seen += watch.until("freshness_recovered", check="mart")
    assert [event for event in seen if event["event"] == "freshness_error"] == []
