"""Triggers, each with tables of its own in one project."""

import json
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from integration_tests.harness import NOW, dynamic_table_fresh, engine, fresh
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline import sensor
from shelflife.pipeline.history.store import History
from shelflife.pipeline.triggers.firing import Launcher
from shelflife.shared.errors import ShelflifeError

TABLES = ("left_", "right_", "empty_", "brittle", "lenient")
# Notes the run key, and exits with the code that the test left for it.
JOB = """
import os, pathlib, sys
print("the job's own words")
with open("runs.txt", "a") as runs:
    print(os.environ["SHELFLIFE_RUN_KEY"], *sys.argv[1:], file=runs)
sys.exit(int(pathlib.Path("exit_code.txt").read_text()))
"""
LISTING = """database_name varchar, schema_name varchar, name varchar, scheduling_state varchar,
    latest_data_timestamp timestamptz, last_completed_refresh_state varchar,
    last_completed_refresh_state_message varchar, target_lag_type varchar, target_lag_sec int"""


@pytest.fixture(scope="module")
def project(request, new_project, warehouse):
    project = new_project(warehouse)
    for table in TABLES:
        project.table(f"raw.{table}", "ts timestamp")
    project.source(
        "raw",
        left_=[fresh("left", "365d", column_name="ts")],
        right_=[fresh("right", "365d", column_name="ts")],
        empty_=[fresh("empty", "365d", column_name="ts", allow_empty=True)],
        brittle=[fresh("brittle", "1h", column_name="ts")],
        lenient=[fresh("lenient", "365d", column_name="ts", config={"severity": "warn"})],
        rollup_=[dynamic_table_fresh("rollup", "365d")],
    )
    project.model("dashboard", 'select \'{{ env_var("SHELFLIFE_RUN_KEY", "") }}\' as run_key')
    if warehouse == "duckdb":
        project.listing = "warehouse.raw.listing"
        project.table("raw.listing", LISTING)
        project.set_vars(shelflife_dynamic_tables=project.listing)
    elif warehouse == "snowflake":
        request.getfixturevalue("standin")
        project.listing = "standin.public.dynamic_tables"
    project.write("job.py", JOB)
    project.dbt("run", "--select", "package:shelflife")
    return project


@pytest.fixture(scope="module")
def ticks(project):
    return Ticks(project)


class Bench:
    """One trigger, named for the test."""

    def __init__(self, project, ticks, name):
        self.project, self.ticks, self.name = project, ticks, name
        project.write("runs.txt", "")
        self.exit_with(0)
        self.land("left_", "right_", "brittle")

    def declare(self, when, *watch, **more):
        action = {} if {"dbt", "webhook"} & more.keys() else {"command": [sys.executable, "job.py"]}
        trigger = {"when": when, "watch": list(watch)} | action | more
        self.project.write("shelflife.yml", {"triggers": {self.name: trigger}})

    def exit_with(self, code):
        self.project.write("exit_code.txt", str(code))

    def land(self, *tables, ahead=timedelta()):
        self.ticks.now += timedelta(seconds=1)
        for table in tables:
            self.project.sql(f"delete from raw.{table}")
            self.project.insert(f"raw.{table}", [self.ticks.now + ahead])

    def tick(self, **time):
        """The trigger's lines, as (outcome, detail)."""
        self.run = self.ticks.after(**time or {"seconds": 1})
        return [(e["outcome"], e.get("detail")) for e in self.run.events("freshness_trigger")]

    @property
    def keys(self):
        return (self.project.path / "runs.txt").read_text().splitlines()


@pytest.fixture
def bench(project, ticks, request):
    return Bench(project, ticks, request.node.originalname)


duckdb_only = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
FIRED = [("succeeded", "exit code 0")]
FAILED = [("failed", "exit code 1")]


@pytest.mark.core
def test_fires_once_for_each_advance(bench, capfd):
    bench.declare("refreshed", "left_", "RAW.right_")
    assert [bench.tick(), bench.tick()] == [FIRED, []]
    bench.land("right_")
    assert [bench.tick(), bench.tick()] == [FIRED, []]
    bench.land("left_", "right_")
    assert [bench.tick(), bench.tick()] == [FIRED, []]
    assert len(set(bench.keys)) == len(bench.keys) == 3
    assert "the job's own words" not in capfd.readouterr().out


def test_require_all_waits_for_every_one(bench):
    bench.declare("refreshed", "left", "right", require="all")
    assert bench.tick() == FIRED
    bench.land("left_")
    assert bench.tick() == []
    bench.land("right_")
    assert bench.tick() == FIRED


def test_waits_for_data_in_every_watched_table(bench):
    bench.declare("refreshed", "left", "empty")
    assert bench.tick() == [("held", "empty has no data yet")]
    bench.land("empty_")
    assert bench.tick() == FIRED


def test_holds_while_a_watched_table_is_in_violation(bench):
    bench.declare("refreshed", "left", "brittle")
    assert bench.tick(hours=2) == [("held", "brittle is in violation (too_old)")]
    bench.land("brittle")
    assert bench.tick() == FIRED


def test_a_time_just_ahead_or_gone_back_fires_no_second_run(bench):
    bench.declare("refreshed", "left", "right")
    bench.land("left_", ahead=timedelta(minutes=4))
    assert [bench.tick(), bench.tick(minutes=1), bench.tick(minutes=5)] == [FIRED, [], []]
    bench.land("left_", ahead=timedelta(days=-1))
    assert bench.tick() == []


def test_a_success_waits_out_a_busy_warehouse_and_is_not_run_again(bench, monkeypatch):
    finish, busy = Launcher._finish, iter([True, False])  # noqa: SLF001

    def when_free(*arguments):
        if next(busy):
            raise ShelflifeError("Another process held the DuckDB file.")
        finish(*arguments)

    monkeypatch.setattr(Launcher, "_finish", when_free)
    bench.declare("refreshed", "left")
    assert [bench.tick(), bench.tick(hours=2)] == [FIRED, []]


def test_a_far_future_row_cannot_move_the_cursor_out_of_reach(bench):
    bench.declare("refreshed", "lenient")
    bench.land("lenient", ahead=timedelta(days=9999))
    assert [outcome for outcome, _ in bench.tick()] == ["held"]
    bench.land("lenient")
    assert bench.tick() == FIRED


def test_a_dynamic_table_fires_on_its_refresh_and_not_on_its_source(project, bench):
    if project.warehouse.name == "postgres":
        pytest.skip("PostgreSQL has no dynamic tables")

    def refresh():
        database = project.warehouse.database.upper()
        project.sql(f"delete from {project.listing} where database_name = '{database}'")
        project.sql(
            f"insert into {project.listing} (database_name, schema_name, name, scheduling_state,"
            " latest_data_timestamp, last_completed_refresh_state) values"
            f""" ('{database}', 'RAW', 'ROLLUP_', '{{"state": "ACTIVE"}}',"""
            f" '{bench.ticks.now}+00:00', 'SUCCEEDED')"
        )

    bench.declare("refreshed", "rollup")
    assert bench.tick() == [("held", "rollup is in violation (not_visible)")]
    refresh()
    assert bench.tick() == FIRED
    bench.land("left_")
    assert bench.tick() == []
    refresh()
    assert bench.tick(seconds=30) == FIRED
    observed = project.sql(
        "select scheduling_state, seconds_since_refresh, last_completed_refresh"
        " from freshness_observations where check_id = 'rollup' order by tick desc limit 1"
    )
    assert [tuple(row.values()) for row in observed] == [
        ("ACTIVE", 30, bench.ticks.now - timedelta(seconds=30))
    ]


def test_a_failure_is_retried_under_its_key_with_a_growing_back_off(project, bench):
    bench.declare("refreshed", "left")
    bench.exit_with(1)
    assert (bench.tick(), bench.run.code) == (FAILED, 3)
    bench.land("left_")
    assert bench.tick(seconds=58)[0][0] == "held"
    assert bench.tick(seconds=1) == FAILED
    assert bench.tick(seconds=119)[0][0] == "held"
    bench.exit_with(0)
    assert [bench.tick(), bench.tick(), bench.tick()] == [FIRED, FIRED, []]

    first, *retries, for_newer_data = bench.keys
    assert retries == [first, first]
    rows = project.sql(
        "select run_key, attempt, outcome from freshness_trigger_runs"
        f" where trigger_name = '{bench.name}' order by started_at"
    )
    assert [tuple(row.values()) for row in rows] == [
        (first, 1, "failed"),
        (first, 2, "failed"),
        (first, 3, "succeeded"),
        (for_newer_data, 1, "succeeded"),
    ]


def test_stale_fires_once_for_each_incident(bench):
    bench.declare("stale", "brittle")
    assert [bench.tick(), bench.tick(hours=2), bench.tick(hours=1)] == [[], FIRED, []]
    bench.land("brittle")
    assert [bench.tick(), bench.tick(hours=2)] == [[], FIRED]
    assert len(set(bench.keys)) == 2


def test_a_failed_reload_is_dropped_once_its_incident_is_over(bench):
    bench.declare("stale", "brittle")
    bench.exit_with(1)
    assert bench.tick(hours=2) == FAILED
    bench.land("brittle")
    assert bench.tick(minutes=5) == []


@pytest.fixture
def tick_with(bench, monkeypatch):
    """A tick a minute later, in which each verdict has the given next step."""
    measure = sensor.measure

    def tick(step):
        def with_step(*arguments):
            found = measure(*arguments)
            return replace(found, verdicts=[replace(v, next_step=step) for v in found.verdicts])

        monkeypatch.setattr(sensor, "measure", with_step)
        return bench.tick(minutes=1)

    bench.declare("stale", "brittle")
    bench.tick()
    bench.ticks.now += timedelta(hours=2)
    return tick


@duckdb_only
def test_stale_fires_again_each_time_that_a_stall_ends(bench, tick_with):
    stall = ["mend_source", "mend_source", "rebuild", "rebuild"]
    assert [tick_with(step) for step in stall] == [FIRED, [], FIRED, []]
    assert [tick_with(step) for step in stall[:2]] == [[], []]
    bench.exit_with(1)
    assert tick_with("rebuild") == FAILED
    bench.exit_with(0)
    assert tick_with("mend_build") == FIRED
    assert (len(set(bench.keys)), bench.keys[2] == bench.keys[3]) == (3, True)


@duckdb_only
def test_a_cursor_of_format_1_runs_nothing_twice(project, bench, tick_with):
    assert tick_with(None) == FIRED
    (incident,) = project.sql(
        "select incident_id from shelflife__shop__incidents"
        " where check_id = 'brittle' and ended_at is null"
    )
    project.sql("delete from shelflife__shop__cursors")
    handled = json.dumps({"e7be2a604254": incident["incident_id"]})
    project.sql(
        "insert into shelflife__shop__cursors (trigger_name, handled, attempt)"
        f" values ('{bench.name}', '{handled}', 0)"
    )
    assert [tick_with("rebuild"), tick_with("mend_source"), tick_with("rebuild")] == [[], [], FIRED]


def test_a_session_that_misses_anothers_commit_starts_nothing_twice(bench, monkeypatch):
    answers, lag = {"cursors": [], "ledger": []}, {}

    def lagging(name, read):
        """While `lag` counts reads of this table, they get an old answer."""

        def maybe_old(history, *arguments):
            if arguments[:1] not in {(), ("cursors",)}:
                return read(history, *arguments)
            if lag.get(name):
                lag[name] -= 1
                return answers[name][1]
            answers[name].append(read(history, *arguments))
            return answers[name][-1]

        return maybe_old

    monkeypatch.setattr(History, "read", lagging("cursors", History.read))
    monkeypatch.setattr(History, "_ledger", lagging("ledger", vars(History)["_ledger"]))
    bench.declare("refreshed", "left")
    assert bench.tick() == FIRED
    lag.update(cursors=2)
    assert (bench.tick(), lag, len(bench.keys)) == ([], {"cursors": 0}, 1)

    last_tick = answers["ledger"][-1].tick
    lag.update(ledger=1)
    assert (bench.tick(), answers["ledger"][-1].tick) == ([], last_tick)
    assert bench.project.sql("select tick from shelflife__shop__ledger") == [
        {"tick": last_tick + 1}
    ]


def test_a_dry_run_tells_and_changes_nothing(bench):
    bench.declare("refreshed", "left")
    (told,) = bench.ticks.after(dry_run=True).events("freshness_trigger")
    assert (told["outcome"], bench.keys) == ("would_fire", [])
    assert (bench.tick(), bench.keys) == (FIRED, [told["run_key"]])
    assert bench.tick(dry_run=True) == [("idle", "no new data in left")]


def test_arguments_stay_text_and_secrets_stay_out(project, bench, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    words = ["$(id); `id`", "{{.ID}}", "010", "{{ env_var('TOKEN') }}"]
    bench.declare("refreshed", "left", command=[sys.executable, "job.py", *words])
    assert bench.tick() == FIRED
    assert bench.keys[0].partition(" ")[2] == "$(id); `id` {{.ID}} 010 s3cret"
    assert "s3cret" not in bench.run.output + str(
        project.sql("select * from freshness_trigger_runs")
    )


def test_an_action_that_hangs_or_cannot_start_fails(bench):
    bench.declare("refreshed", "left", command=["sleep", "600"], timeout="1s")
    assert bench.tick() == [("failed", "timed out after 1s")]
    bench.declare("refreshed", "left", command=["no-such-program"])
    assert bench.tick(minutes=1) == [
        ("failed", "cannot start the command: No such file or directory")
    ]


def test_a_webhook_gets_the_run_key_twice_over(bench):
    received, answers = [], iter([302, 204])

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.append((self.headers["Idempotency-Key"], body["run_key"], body["watch"]))
            self.send_response(next(answers))
            self.send_header("Location", "/login")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bench.declare("refreshed", "left", webhook=f"http://127.0.0.1:{server.server_port}/s3cret")
        assert bench.tick() == [("failed", "HTTP 302")]
        assert bench.tick(minutes=1) == [("succeeded", "HTTP 204")]
        server.shutdown()
    key = bench.run.events("freshness_trigger")[0]["run_key"]
    assert received == [(key, key, ["left"])] * 2

    bench.land("left_")
    assert bench.tick() == [("failed", "ConnectionError")]


@pytest.mark.core
def test_dbt_runs_on_the_same_target_and_leaves_the_users_artifacts(project, bench):
    results = project.path / "target" / "run_results.json"
    before = results.read_bytes()
    bench.declare("refreshed", "left", dbt="build --select dashboard")
    assert bench.tick() == FIRED
    key = bench.run.events("freshness_trigger")[0]["run_key"]
    assert project.sql("select * from dashboard") == [{"run_key": key}]
    assert results.read_bytes() == before


@duckdb_only
def test_a_dbt_action_that_selects_nothing_fails(bench):
    bench.declare("refreshed", "left", dbt="build --select dashbord")
    assert bench.tick() == [("failed", "the selector `dashbord` matches nothing")]
    bench.declare("refreshed", "left", dbt="run --quiet --select source:raw.left_")
    on_v2 = "the selector `source:raw.left_` matches nothing"
    why = on_v2 if engine.is_v2 else "the selection holds nothing to run"
    assert bench.tick(minutes=1) == [("failed", why)]


@duckdb_only
@pytest.mark.v1("v2 does not note the vars of a run for its retry")
def test_dbt_retry_takes_up_the_users_last_run(project, bench):
    project.model("retried", "select * from raw.{{ var('table', 'left_') }}")
    assert project.dbt("run", "-s", "retried", "--vars", "{table: late}", check=False).code == 1
    project.table("raw.late", "id int", [7])
    bench.declare("refreshed", "left", dbt="retry")
    assert (bench.tick(), project.sql("from retried")) == (FIRED, [{"id": 7}])
    results = json.loads((project.path / "target/run_results.json").read_text())["results"]
    assert {result["status"] for result in results} == {"success"}


def test_a_fresh_clone_repeats_nothing_and_a_laptop_starts_nothing(project, bench, tmp_path):
    bench.declare("refreshed", "left")
    assert bench.tick() == FIRED
    outputs = dict.fromkeys(["dev", "prod"], project.warehouse.target)
    profile = {"shop": {"target": "dev", "outputs": outputs}}
    (tmp_path / "profiles.yml").write_text(json.dumps(profile))
    project.set_vars(shelflife_now=str(bench.ticks.now))

    def check(target):
        options = ("--profiles-dir", tmp_path, "--target", target)
        return project.shelflife("check", *options, env={"DBT_TARGET_PATH": str(tmp_path)})

    unsaid = check("dev")
    assert (unsaid.code, "like `targets: [prod]`" in unsaid.stderr) == (3, True)
    with (project.path / "shelflife.yml").open("a") as settings:
        settings.write("targets: [prod]\n")
    assert check("prod").events("freshness_trigger") == []
    bench.land("left_")
    assert check("dev").events("freshness_trigger") == []
    assert [event["outcome"] for event in check("prod").events("freshness_trigger")] == [
        "succeeded"
    ]
    project.set_vars(shelflife_now=NOW)
