"""The lineage clock on the stand-in, with what DuckDB lacks: dynamic tables and runs at once."""

import time

import pytest

from integration_tests.harness import NOW, dynamic_table_fresh, fresh
from integration_tests.harness.lineage import (
    BREAKS,
    MOVING_CLOCK,
    ago,
    assert_view,
    on_ts,
    reading,
    run_at,
    stale,
)
from integration_tests.harness.verdicts import DAY, HOUR, Containing, Verdicts, passes

pytestmark = pytest.mark.snowflake

DYNAMIC = {"materialized": "dynamic_table", "target_lag": "1 hour", "snowflake_warehouse": "w"}
REFRESHED = {"refreshing": ago(hours=2), "stuck": ago(days=2), "checked_refresh": ago(days=5)}
GATE = ["insert into raw.arrivals values (1)", "update raw.gate set n = n + 1"]

# name: (what it reads, its config, its verdict)
MARTS = {
    "over_refreshing": (["refreshing", "raw.weekly"], {}, passes(2 * HOUR)),
    "over_stuck": (
        ["stuck"],
        {"materialized": "view"},
        stale(2 * DAY, "mend_source", message=Containing("from stuck is 48h old")),
    ),
    "over_checked_refresh": (
        ["checked_refresh"],
        {},
        stale(5 * DAY, "mend_source", "checked_refresh"),
    ),
    "fragile": (["raw.stalled"], {}, stale(3 * DAY, "mend_build", "fragile,raw.stalled")),
    "overlapped": (["staged"], {"post_hook": GATE}, stale(3 * DAY + HOUR, "rebuild")),
}


@pytest.fixture(scope="module")
def project(new_project, standin):  # noqa: ARG001 - the refreshes are set by hand
    project = new_project("snowflake")
    project.set_vars(shelflife_now=MOVING_CLOCK)
    for name, time_ in {"orders": ago(days=3, hours=1), "stalled": ago(days=3)}.items():
        project.table(f"raw.{name}", "ts timestamp", [time_])
    project.table("raw.weekly", "ts timestamp", [ago(days=2, hours=5)])  # Monday at 07:00
    project.table("raw.arrivals", "n int")
    project.table("raw.gate", "n int", [0])
    weekly = on_ts("weekly", None, schedule="0 6 * * mon", grace="2h")
    project.source("raw", orders=on_ts("orders"), stalled=on_ts("stalled"), weekly=weekly)

    project.model("staged", reading("raw.orders"))
    for name in REFRESHED:
        tests = [dynamic_table_fresh(name, "1h")] * (name == "checked_refresh")
        project.model(name, reading("raw.orders"), *tests, config=DYNAMIC)
    for name, (parents, config, _) in MARTS.items():
        sql = reading(*parents) + BREAKS * (name == "fragile")
        project.model(name, sql, fresh(name, "26h"), config=config)

    run_at(project, ago(days=3), "run", "--select", "staged", *REFRESHED)
    project.insert("raw.orders", [ago(hours=1)])
    for name, moment in REFRESHED.items():
        project.sql(
            f"update standin.public.dynamic_tables set latest_data_timestamp = '{moment}+00:00'"
            f" where name = '{name.upper()}' and database_name = current_database()"
        )
    return project


@pytest.fixture(scope="module", autouse=True)
def overlapping_runs(project):
    """One run stops at a locked table once it has read `staged`, while another rebuilds that."""
    project.env["NOW"] = NOW
    with project.warehouse.connect() as gatekeeper:
        gatekeeper.cursor().execute("begin").execute("update raw.gate set n = 1")
        with project.start("dbt", "run", "--select", *MARTS, "freshness_status") as first:
            try:
                while first.poll() is None and not project.sql("select * from raw.arrivals"):
                    time.sleep(0.2)
                project.dbt("run", "--select", "staged", "--target-path", "second")
                was_waiting = first.poll() is None
            finally:
                gatekeeper.cursor().execute("commit")
            output, _ = first.communicate()
    assert (was_waiting, first.returncode) == (True, 0), output


def test_a_table_does_not_claim_what_another_run_built_meanwhile(project):
    assert_view(project, overlapped=MARTS["overlapped"][2])


def test_dbt_test_the_view_and_the_runner_agree(project):
    project.dbt("run", "--select", "fragile", check=False, env={"BROKEN": "yes"})
    verdicts = Verdicts.of(project, build=False)
    for name, (_, _, expected) in MARTS.items():
        verdicts.assert_check(name, expected)
