"""The history of a runner that ticks each minute, sleeps for half an hour, and twice dies."""

from datetime import date, datetime

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.ticks import Ticks

pytestmark = pytest.mark.wider

TICKS = [
    *(f"08:0{minute}" for minute in range(7)),
    "08:36",
    "09:06",  # `tight` went stale at 08:40 and came back, and nobody looked
    "09:36",
    "09:44",
    "09:45",
    "09:46",  # it fails
    "10:16",
    "10:46",  # it has recovered
    "11:59:30",  # after an outage of the runner
]
ARRIVALS = {"08:00": "08:00", "09:06": "09:05", "10:46": "10:40", "11:59:30": "11:59"}


def at(time):
    return datetime.fromisoformat(f"2026-03-11 {time}")


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.orders", "ts timestamp")
    checks = [
        fresh("calm", "30d", column_name="ts"),
        fresh("soft", "1s", column_name="ts", config={"severity": "warn"}),
        fresh("tight", "40m", column_name="ts"),
    ]
    project.source("raw", orders=checks)
    project.write("macros/own.sql", "{% macro datediff(a, b) %}0{% endmacro %}")  # must not matter
    project.dbt("run", "--select", "freshness_attainment freshness_incidents freshness_latest")
    ticks = Ticks(project)
    for time in TICKS:
        project.insert("raw.orders", [at(ARRIVALS[time])] if time in ARRIVALS else [])
        ticks.now = at(time)
        ticks.after()
    return project


def test_a_pause_is_observed_while_no_check_could_fail_and_the_future_never_is(project):
    rows = project.sql(
        "select check_id, day, met_seconds, missed_seconds, unknown_seconds"
        " from freshness_attainment order by check_id"
    )
    minutes = [(id_, day, *(n / 60 for n in rest)) for id_, day, *rest in map(dict.values, rows)]
    assert minutes == [
        ("calm", date(2026, 3, 11), 198.5, 0, 41.5),
        ("soft", date(2026, 3, 11), 198.5, 0, 41.5),
        ("tight", date(2026, 3, 11), 114.5, 60, 65.5),
    ]


def test_the_incident_is_as_long_as_the_missed_time(project):
    assert project.sql("select started_at, duration_seconds from freshness_incidents") == [
        {"started_at": at("09:46"), "duration_seconds": 3600}
    ]


def test_the_latest_verdicts_are_those_of_the_last_tick(project):
    rows = project.sql("select check_id, status, observation_age_seconds from freshness_latest")
    assert {tuple(row.values()) for row in rows} == {
        ("calm", "pass", 30),
        ("soft", "warn", 30),
        ("tight", "pass", 30),
    }
