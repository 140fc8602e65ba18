"""A claim is a short lease, which lasts for as long as its runner does."""

import os
import signal
import sys
from datetime import datetime, timedelta

import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from integration_tests.harness import NOW, fresh
from integration_tests.harness.ticks import Ticks

# Notes its process id, and runs until the test lets it end.
JOB = """
import os, pathlib, time
with open("runs.txt", "a") as runs:
    print(os.getpid(), file=runs)
while not pathlib.Path("end.txt").exists():
    time.sleep(0.05)
"""
QUICK_TO_RENEW = """
from shelflife.main import cli
from shelflife.pipeline.triggers import renewing
renewing.RENEW_EVERY_SECONDS = 0.1
cli(["check"])
"""
START = datetime.fromisoformat(NOW)
LEASE = timedelta(seconds=210)


def soon(condition):
    for attempt in Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.05), reraise=True):
        with attempt:
            assert condition()


def jobs(project):
    return [int(pid) for pid in (project.path / "runs.txt").read_text().split()]


def said(run):
    return [line["outcome"] for line in run.events("freshness_trigger")]


@pytest.fixture
def running(new_project, warehouse):
    """A project, and a runner in the middle of its job."""
    project = new_project(warehouse)
    project.table("raw.orders", "ts timestamp", [NOW])
    project.source("raw", orders=[fresh("orders", "365d", column_name="ts")])
    trigger = {"when": "refreshed", "watch": ["orders"], "command": [sys.executable, "-c", JOB]}
    project.write("shelflife.yml", {"triggers": {"export": trigger}})
    project.write("runs.txt", "")
    with project.start(sys.executable, "-c", QUICK_TO_RENEW) as runner:
        try:
            soon(lambda: jobs(project))
            yield project, runner
        finally:
            project.write("end.txt", "")
            runner.kill()


@pytest.mark.wider
def test_a_dead_runners_claim_is_taken_over_in_minutes(running):
    project, runner = running
    runner.kill()
    runner.wait()
    os.kill(jobs(project)[0], signal.SIGKILL)
    project.write("end.txt", "")
    ticks = Ticks(project)
    assert [said(ticks.after(minutes=3)), said(ticks.after(minutes=1))] == [[], ["succeeded"]]
    rows = project.sql("select * from shelflife__shop__trigger_runs order by attempt")
    assert [row["outcome"] for row in rows] == ["abandoned", "succeeded"]
    assert (len({row["run_key"] for row in rows}), list(project.path.glob("*.lock"))) == (1, [])


@pytest.mark.wider
@pytest.mark.postgres
@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
def test_the_holder_renews_its_claim_and_says_when_it_has_lost_it(running):
    project, runner = running

    def change_cursor(change):
        lock = "update shelflife__shop__ledger set tick = tick"
        project.sql(f"{lock}; update shelflife__shop__cursors set {change}")

    change_cursor(f"not_before = '{START - LEASE}'")
    renewed = [{"not_before": START + LEASE}]
    soon(lambda: project.sql("select not_before from shelflife__shop__cursors") == renewed)
    change_cursor("claimed_by = 'another'")
    assert any("lost its claim, and may run twice" in line for line in runner.stdout)


@pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
def test_a_live_runner_keeps_its_claim_and_never_opens_the_duckdb_file(running):
    project, runner = running
    ticks = Ticks(project)
    assert said(ticks.after(minutes=30)) == []
    renewed = [{"not_before": ticks.now + LEASE}]
    assert project.sql("select not_before from shelflife__shop__cursors") == renewed
    project.write("end.txt", "")
    output, _ = runner.communicate(timeout=120)
    assert (runner.returncode, "freshness_error" in output) == (0, False)
    assert (said(ticks.after(minutes=30)), len(jobs(project))) == ([], 1)
    assert list(project.path.glob("*.lock")) == []
