"""Observations, incidents and attainment, over one day of ticks."""

import json
from datetime import date, datetime, timedelta

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.ticks import Ticks

MIDNIGHT = datetime(2026, 3, 12)
HOUR = 3600
STALE_HOURS = {5, 6, 7}
LAST_TICK = MIDNIGHT + timedelta(hours=23)
TEXT = 'it\'s \\ "50%"\n{x} $$ <b>é'


def declare(project, orders_limit="90m", *, with_legacy=True):
    config = {"tags": ["finance"], "meta": {"owner": "ana"}}
    tables = {
        "orders": [fresh("orders", orders_limit, column_name="ts", config=config)],
        "regions": [fresh("regions", "30h", column_name="ts", group_by="region")],
        "rejects": [fresh("rejects", "1h", column_name="ts", allow_empty=True)],
    }
    legacy = {"legacy": [fresh("legacy", "1h", column_name="ts")]} if with_legacy else {}
    project.source("raw", **tables, **legacy)


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.set_vars(shelflife_now=str(LAST_TICK + timedelta(hours=2)))  # the runner has died
    project.table("raw.orders", "ts timestamp")
    project.table("raw.rejects", "ts timestamp")
    project.table("raw.legacy", "ts timestamp", ["2026-01-01"])
    project.table(
        "raw.regions", "region varchar, ts timestamp", [("EU", MIDNIGHT), (TEXT, "2026-01-01")]
    )
    declare(project)
    project.dbt("run")
    return project


@pytest.fixture(scope="module")
def day(project):
    """24 hourly ticks. Orders stall for three, during which their limit is tuned."""
    ticks, runs = Ticks(project), []
    ticks.now = MIDNIGHT - timedelta(hours=1)
    for hour in range(24):
        if hour == 6:
            declare(project, orders_limit="100m", with_legacy=False)
        if hour not in STALE_HOURS | {4}:
            project.insert("raw.orders", [MIDNIGHT + timedelta(hours=hour)])
        runs.append(ticks.after(hours=1))
    return runs


@pytest.fixture
def day_restored(project, day):  # noqa: ARG001
    """For a test that changes the history: it is put back afterwards."""
    tables = ("ledger", "checks", "observations", "latest", "incidents")
    for table in tables:
        project.sql(f"create table raw.saved_{table} as select * from shelflife__shop__{table}")
    yield
    for table in tables:
        project.sql(f"delete from shelflife__shop__{table}")
        project.sql(f"insert into shelflife__shop__{table} select * from raw.saved_{table}")
        project.sql(f"drop table raw.saved_{table}")
    for note in project.path.glob("target/shelflife/history-*.json"):  # or it would look lost
        note.unlink()


def test_each_stale_tick_has_its_line(day):
    lines = [[e["check"] for e in run.events("freshness_violation")] for run in day]
    assert {hour for hour, checks in enumerate(lines) if "orders" in checks} == STALE_HOURS
    assert [run.code for run in day] == [1] * 24


def test_recovery_is_printed_once_with_its_duration(project, day):
    assert [event for run in day for event in run.events("freshness_recovered")] == [
        {
            "event": "freshness_recovered",
            "asset": [project.warehouse.database, "raw", "orders"],
            "check": "orders",
            "timestamp": "2026-03-12T08:00:00Z",
            "duration_seconds": 3 * HOUR,
        }
    ]


@pytest.mark.usefixtures("day")
def test_a_tuned_limit_keeps_its_incident_and_a_removed_check_ends_its_own(project):
    columns = "check_id, group_key, reason, outcome, started_at, duration_seconds"
    rows = project.sql(f"select {columns} from freshness_incidents order by check_id")
    assert [tuple(row.values()) for row in rows] == [
        ("legacy", None, "too_old", "removed", MIDNIGHT, 6 * HOUR),
        ("orders", None, "too_old", "recovered", MIDNIGHT.replace(hour=5), 3 * HOUR),
        ("regions", TEXT, "too_old", "open", MIDNIGHT, 25 * HOUR),
    ]


@pytest.mark.usefixtures("day")
def test_observations_keep_the_limits_then_in_force(project):
    rows = project.sql(
        "select status, staleness_seconds, max_staleness_seconds from freshness_observations"
        " where check_id = 'orders' and tick between 5 and 9 order by tick"
    )
    assert [tuple(row.values()) for row in rows] == [
        ("pass", HOUR, 5400),
        ("fail", 2 * HOUR, 5400),
        ("fail", 3 * HOUR, 6000),
        ("fail", 4 * HOUR, 6000),
        ("pass", 0, 6000),
    ]


@pytest.mark.core
@pytest.mark.usefixtures("day")
def test_three_stale_ticks_of_24_attain_87_and_a_half_percent(project):
    assert project.sql("select * from freshness_attainment where check_id = 'orders'") == [
        {
            "day": date(2026, 3, 12),
            "check_id": "orders",
            "check_name": "orders",
            "asset_name": "raw.orders",
            "asset_id": "source.shop.raw.orders",
            "owner": "ana",
            "tags": "finance",
            "met_seconds": 21 * HOUR,
            "missed_seconds": 3 * HOUR,
            "unknown_seconds": 0,
            "attainment": 0.875,
        }
    ]


@pytest.mark.usefixtures("day")
def test_one_stale_group_misses_for_its_check_and_counts_once(project):
    query = (
        "select met_seconds, missed_seconds from freshness_attainment where check_id = 'regions'"
    )
    assert project.sql(query) == [{"met_seconds": 0, "missed_seconds": 24 * HOUR}]


@pytest.mark.usefixtures("day")
def test_a_dead_runner_leaves_nothing_green_past_its_limit(project):
    rows = project.sql(
        "select check_id, group_key, status, observation_age_seconds from freshness_latest"
    )
    assert {tuple(row.values()) for row in rows} == {
        ("orders", None, "fail", 2 * HOUR),
        ("regions", "EU", "pass", 2 * HOUR),
        ("regions", TEXT, "fail", 2 * HOUR),
        ("rejects", None, "fail", 2 * HOUR),
    }


def count(project, view):
    return project.sql(f"select count(*) as n from {view}")[0]["n"]


@pytest.mark.usefixtures("day")
def test_what_only_looks_changes_nothing(project):
    before = count(project, "freshness_observations")
    assert project.shelflife("status").code == 1
    assert project.shelflife("check", "--dry-run").events("freshness_tick")[0]["dry_run"] == "true"
    what_if = project.shelflife("check", "--vars", json.dumps({"shelflife_now": "2026-04-01"}))
    assert what_if.events("freshness_tick")[0]["timestamp"] == "2026-04-01T00:00:00Z"
    assert count(project, "freshness_observations") == before == 24 * 4 + 6


@pytest.mark.usefixtures("day_restored")
def test_a_tick_on_a_selection_removes_nothing_and_the_future_is_not_counted(project):
    ticks = Ticks(project, select=("source:raw.orders",))
    ticks.now = LAST_TICK
    assert [event["checks"] for event in ticks.after(hours=10).events("freshness_tick")] == [1]
    assert count(project, "freshness_latest") == 4
    assert count(project, "freshness_incidents where outcome = 'open'") == 2
    rows = project.sql(
        "select met_seconds, missed_seconds, unknown_seconds from freshness_attainment"
        " where check_id = 'orders' and day = '2026-03-13'"
    )
    assert rows == []  # that tick is ahead of the view's clock


@pytest.mark.usefixtures("day_restored")
def test_history_outlives_a_full_refresh_and_goes_when_pruned(project):
    before = count(project, "freshness_observations")
    project.dbt("run", "--full-refresh")
    assert count(project, "freshness_observations") == before

    run = project.shelflife("prune", "--older-than", "18 hours")
    assert (run.code, run.stdout) == (0, "")
    assert "Deleted 34 observations, 1 incidents," in run.stderr
    assert count(project, "freshness_observations") == before - 34
    assert count(project, "freshness_incidents where check_id = 'regions'") == 1


@pytest.mark.usefixtures("day_restored")
def test_a_later_format_is_left_alone(project):
    project.sql("update shelflife__shop__ledger set format_version = 5")
    before = count(project, "freshness_observations")
    run = Ticks(project).after(days=3)
    assert run.code == 3
    assert len(run.events("freshness_violation")) == 3
    assert "in format 5. Upgrade" in run.events("freshness_error")[0]["message"]
    assert count(project, "freshness_observations") == before
