"""When the warehouse or the disk fails: a clear line, the right exit code, and never a pass."""

import re
import subprocess
import sys
from contextlib import contextmanager
from threading import Event

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.ticks import Ticks
from integration_tests.standin.dialect import SnowflakeError
from integration_tests.standin.session import Session
from shelflife.pipeline.warehouse import measuring

HOLD = """
import duckdb, sys
held = duckdb.connect(sys.argv[1], read_only=len(sys.argv) > 2)
print(flush=True)
input()
"""


def two_tables(new_project, warehouse="duckdb"):
    """One is stale and one is fresh, and one tick is already recorded."""
    project = new_project(warehouse)
    project.table("raw.old", "ts timestamp", ["2026-03-01"])
    project.table("raw.recent", "ts timestamp", ["2026-03-11 12:00"])
    project.source("raw", **{t: [fresh(t, "1d", column_name="ts")] for t in ("old", "recent")})
    assert project.shelflife("check").code == 1
    return project


def summary(run):
    """The exit code, the checks in violation, and each error's stage."""
    errors = [event.get("stage", "tick") for event in run.events("freshness_error")]
    return run.code, [event["check"] for event in run.events("freshness_violation")], errors


def ticks_recorded(project):
    query = "select count(*) as n from shelflife__shop__observations group by tick"
    return [row["n"] for row in project.sql(query)]


@pytest.fixture(scope="module")
def local(new_project):
    return two_tables(new_project)


@contextmanager
def held(project, *mode):
    command = [sys.executable, "-c", HOLD, project.warehouse.path, *mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield holder
        holder.kill()


def test_a_file_that_stays_locked_is_given_up_on(local):
    with held(local):
        run = local.shelflife("check", "--timeout", "1s")
    assert summary(run) == (2, [], ["tick"])
    assert "Another process held the DuckDB file for 1s" in run.stderr


def test_a_file_that_cannot_be_written_is_still_measured(local):
    with held(local, "read-only"):
        assert summary(local.shelflife("check", "--timeout", "1s")) == (3, ["old"], ["recording"])
        assert local.shelflife("status").code == 1


def test_a_full_disk_loses_no_violation_and_records_no_half(local):
    before = ticks_recorded(local)
    run = local.run("sh", "-c", "ulimit -f 0; exec shelflife check")
    assert summary(run) == (3, ["old"], ["recording"])
    assert ticks_recorded(local) == before


def test_a_file_that_is_no_database(local):
    sound = local.warehouse.path.read_bytes()
    local.warehouse.path.write_text("not a database")
    run = local.shelflife("check")
    local.warehouse.path.write_bytes(sound)
    assert (summary(run), "Traceback" in run.stderr) == ((2, [], ["tick"]), False)


def test_a_probe_that_hangs_ends_at_the_limit_and_hides_no_other(new_project):
    local = two_tables(new_project)
    local.sql("drop table raw.recent")
    local.sql(
        "create view raw.recent as select hash(a.range, b.range) % 9 as ts"
        " from range(9999999) as a, range(9999999) as b"
    )
    run = local.shelflife("check", "--timeout", "2s")
    assert summary(run) == (1, ["old", "recent"], [])
    assert run.events()[1]["message"] == "Cannot be measured: no answer in 2s."


@pytest.fixture(scope="module")
def remote(new_project, standin):  # noqa: ARG001
    project = two_tables(new_project, "snowflake")
    project.set_target(threads=1)
    project.ticks = Ticks(project, timeout=5)
    assert project.ticks.after().code == 1
    return project


@pytest.fixture
def sabotage(monkeypatch):
    """From the first statement that matches, the stand-in refuses everything, or hangs."""
    execute, broken, over = Session.execute, Event(), Event()

    def start(pattern, *, hangs=False, only_those=False):
        def faulty(session, sql):
            matches = re.search(pattern, sql)
            if matches and not only_those:
                broken.set()
            if not over.is_set() and (matches or broken.is_set()):
                over.wait(60 if hangs else 0)
                raise SnowflakeError("The service is unavailable.")
            return execute(session, sql)

        monkeypatch.setattr(Session, "execute", faulty)
        return over.set

    yield start
    over.set()


def test_batches_share_one_login_across_the_profiles_threads(remote, monkeypatch):
    monkeypatch.setattr(measuring, "_PROBES_PER_BATCH", 1)
    remote.set_target(threads=4)
    run = remote.ticks.after(minutes=1)
    remote.set_target(threads=1)
    assert summary(run) == summary(remote.ticks.after(minutes=1)) == (1, ["old"], [])


def test_a_warehouse_that_goes_away_in_mid_tick(remote, sabotage, monkeypatch):
    monkeypatch.setattr(measuring, "_PROBES_PER_BATCH", 1)
    before, mend = ticks_recorded(remote), sabotage(r"raw\.recent")
    run = remote.ticks.after(minutes=1)
    mend()
    assert summary(run) == (2, ["old"], ["tick"])
    assert (run.events("freshness_tick"), ticks_recorded(remote)) == ([], before)


@pytest.mark.parametrize(
    ("pattern", "how"),
    [
        (r"^(insert|update|delete|create)", {"only_those": True}),
        (r"^insert into \S+observations", {}),
        (r"^commit", {"hangs": True}),
    ],
    ids=["refuses writes", "goes away while recording", "hangs at the commit"],
)
def test_what_was_measured_is_printed_when_it_cannot_be_recorded(remote, sabotage, pattern, how):
    before, mend = ticks_recorded(remote), sabotage(pattern, **how)
    run = remote.ticks.after(minutes=1)
    mend()
    assert summary(run) == (3, ["old"], ["recording"])
    assert summary(remote.ticks.after(minutes=1)) == (1, ["old"], [])
    assert ticks_recorded(remote) == [*before, 2]


def test_a_fault_of_the_runners_own_is_a_line_that_quotes_nothing(remote, monkeypatch):
    monkeypatch.setattr(measuring, "_batches", lambda *_: {}["s3cret"])
    run = remote.ticks.after(minutes=1)
    assert summary(run) == (2, [], ["tick"])
    assert ("a fault: KeyError at" in run.stderr, "s3cret" in run.output) == (True, False)
