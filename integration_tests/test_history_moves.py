"""The record of builds when schemas are swapped, changed or cleaned, and when it grows long."""

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import ago, assert_view, on_ts
from integration_tests.harness.shop import Days, select_from
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import HOUR, Containing, Verdicts, fails, passes

pytestmark = pytest.mark.wider

OWN_SCHEMA = {"models": {"shelflife": {"+schema": "shelflife"}}}
SWAP = ["run-operation", "shelflife.record_swap", "--args"]
FRESH = {"mart": passes(HOUR), "shown": passes(HOUR)}


def shop(project):
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", orders=on_ts("orders"))
    project.model("mart", select_from("raw.orders"), fresh("mart", "26h"))
    project.model(
        "shown", select_from("mart"), fresh("shown", "26h"), config={"materialized": "view"}
    )
    return project


def in_runner(project):
    rows = project.shelflife("status", "--format", "json").json()
    return {row["check_id"]: (row["reason"], row["staleness_seconds"]) for row in rows}


def count(project, table):
    return project.sql(f"select count(*) as n from {table}")[0]["n"]


@pytest.mark.postgres
@pytest.mark.parametrize("home", ["analytics", "analytics_shelflife"])
def test_a_schema_that_is_renamed_into_place(new_project, home):
    days = Days(project := shop(new_project("postgres")))
    project.configure(OWN_SCHEMA if home != "analytics" else {})
    project.set_target(schema="{{ env_var('SCHEMA', 'analytics') }}")

    def build_and_swap():
        project.dbt("run", env={"SCHEMA": "next"})
        project.sql("drop schema analytics cascade; alter schema next rename to analytics")

    build_and_swap()
    rows = project.shelflife("status", "--format", "json", "--select", "mart").json()
    assert [row["message"] for row in rows] == [
        Containing("after a swap call shelflife.record_swap")
    ]

    project.dbt(*SWAP, "{built_in: next, published_in: analytics}")
    project.dbt("run", "--select", "package:shelflife")
    assert in_runner(project) == dict.fromkeys(["orders", "mart", "shown"], (None, HOUR))

    days.wait(days=2, loading=["orders"])
    build_and_swap()
    project.dbt(*SWAP, "{built_in: next, published_in: analytics}")
    assert in_runner(project) == dict.fromkeys(["orders", "mart", "shown"], (None, 0))
    assert project.sql(f"select distinct status from {home}.freshness_status") == [
        {"status": "pass"}
    ]


@pytest.mark.core
def test_a_database_that_is_swapped(new_project):
    project = shop(new_project())
    project.sql("drop table raw.orders")
    project.add_database("lake")
    project.table("lake.raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", {"database": "lake"}, orders=on_ts("orders"))
    live = project.warehouse.path
    project.set_target(path=str(live.with_stem("next")))
    project.dbt("run", "--select", "mart", "package:shelflife")
    live.with_stem("next").replace(live)
    project.set_target(path=str(live))

    for arguments, words in {
        "{built_in: next}": "needs two schemas or two databases",
        "{built_in: warehouse, published_in: next}": "has no model in next",
        "{built_in: nxet, published_in: warehouse}": "no build in nxet is recorded",
    }.items():
        assert words in " ".join(project.dbt(*SWAP, arguments, check=False).output.split())
    project.dbt(*SWAP, "{built_in: next, published_in: warehouse}")
    assert in_runner(project)["mart"] == (None, HOUR)

    Days(project).wait(days=2, loading=[])
    project.insert("lake.raw.orders", [project.env["NOW"]])
    project.dbt("run", "--select", "mart")
    again = project.dbt(*SWAP, "{built_in: next, published_in: warehouse}")
    assert ("0 build(s)" in again.output, in_runner(project)["mart"]) == (True, (None, 0))


@pytest.mark.core
def test_a_history_follows_the_package_to_a_schema_of_its_own(new_project, warehouse):
    project = shop(new_project(warehouse))
    project.dbt("run")
    project.shelflife("check")
    project.configure(OWN_SCHEMA)
    assert project.shelflife("check").code == 0

    output = project.dbt("run", "--select", "package:shelflife").output
    assert ("the history is now in" in output, "new history" in output) == (True, False)
    assert project.shelflife("check").code == 0
    assert count(project, "analytics_shelflife.freshness_observations") == 9
    assert count(project, "analytics_shelflife.freshness_status where status = 'pass'") == 3

    project.configure({"models": {}})
    if warehouse == "duckdb":
        for _ in range(2):
            assert "stays there" in project.shelflife("uninstall", "--yes").stderr
    project.dbt("run", "--select", "package:shelflife")
    assert count(project, "analytics.freshness_observations") == 9
    assert (
        "analytics_shelflife has the views and tables"
        in project.shelflife("uninstall").stderr.lower()
    )


def test_another_environments_history_is_not_followed_and_a_lost_one_is_named(new_project):
    project = shop(new_project())
    project.configure(OWN_SCHEMA)
    project.dbt("run")
    project.set_target(schema="other")
    assert "a new history starts" in project.dbt("run", "--select", "mart").output
    assert count(project, "other_shelflife.shelflife__shop__builds") == 1

    project.sql("drop schema other_shelflife cascade")
    assert "something has dropped it" in project.dbt("run", "--select", "freshness_status").output
    (row,) = project.sql("from other_shelflife.freshness_status where check_id = 'mart'")
    assert "no build of it is recorded: it is older than the history" in row["message"]


@pytest.mark.core
def test_earlier_builds_are_put_aside_and_change_no_verdict(new_project, warehouse):
    project = shop(new_project(warehouse))
    project.model("idle", "select 1 as id", fresh("idle", "1h", clock="build"))
    project.model("other", "select 1 as id")
    project.dbt("run")
    project.sql("delete from shelflife__shop__builds where asset_id = 'model.shop.idle'")
    key = project.sql(
        "select relation_key from shelflife__shop__builds where asset_id like '%mart'"
    )
    idle = key[0]["relation_key"].replace("mart", "idle").replace("MART", "IDLE")
    columns = "asset_id, relation_key, invocation_id, outcome, built_at, attempted_at, message"
    attempts = [("success", ago(hours=n), ago(hours=n), None) for n in range(50, 80)]
    attempts += [("error", None, ago(hours=n), f"fault {n}") for n in range(1, 31)]
    rows = [("model.shop.idle", idle, f"run {n}", *it) for n, it in enumerate(attempts)]
    project.insert(f"shelflife__shop__builds ({columns})", rows)

    assert "could not" not in project.dbt("run", "--select", "other").output
    tables = [f"shelflife__shop__{name}" for name in ("builds", "earlier_builds")]
    assert [count(project, f"{it} where asset_id = 'model.shop.idle'") for it in tables] == [20, 40]
    expected = fails("too_old", 50 * HOUR, next_step="mend_build")
    Verdicts.of(project, build=False).assert_checks(FRESH | {"idle": expected})

    Ticks(project).after()
    pruned = project.shelflife("prune", "--older-than", "70h").stderr
    assert "0 builds, 9 earlier builds" in pruned
    assert_view(project, idle=expected)
