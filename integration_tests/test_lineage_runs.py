"""The lineage clock where a run has no record of its own to go by."""

import shutil

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import (
    MOVING_CLOCK,
    ago,
    assert_view,
    on_ts,
    reading,
    relation,
    run_at,
    stale,
)
from integration_tests.harness.verdicts import DAY, HOUR, passes

DEFERRED = ["--target", "ci", "--defer", "--state", "prod-artifacts"]
BY_FOLDER = {"meta": {"shelflife": {"max_staleness": "26h"}}}


def production(project):
    """Production built `forgotten` and `by_folder` three days ago, and `recent` just now."""
    project.set_vars(shelflife_now=MOVING_CLOCK)
    prod = project.warehouse.target
    outputs = {"prod": prod, "ci": prod | {"schema": "pr_1"}}
    project.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    project.table("raw.orders", "ts timestamp", [ago(days=3, hours=1)])
    project.source("raw", orders=on_ts("orders"))
    for name in ("forgotten", "recent"):
        project.model(name, reading("raw.orders"))
        project.model(f"over_{name}", reading(name), fresh(f"over_{name}", "26h"))
    project.model("by_folder", reading("raw.orders"), config=BY_FOLDER)
    project.model("shown", reading("by_folder"), config=BY_FOLDER | {"materialized": "view"})

    run_at(project, ago(days=3), "run", "--select", "forgotten", "by_folder", "shown")
    project.insert("raw.orders", [ago(hours=1)])
    run_at(project, NOW, "run", "--select", "recent+", "over_forgotten", "freshness_status")
    (project.path / "prod-artifacts").mkdir()
    shutil.copy(project.path / "target/manifest.json", project.path / "prod-artifacts")
    return project


@pytest.fixture(scope="module")
def project(new_project, real_warehouse):
    return production(new_project(real_warehouse))


@pytest.mark.core
def test_a_deferred_build_holds_what_productions_tables_hold(project):
    selected = ("--select", "over_forgotten", "over_recent", *DEFERRED)
    for command in ("build", "test"):
        run = project.dbt(command, *selected, "--store-failures", check=False)
        assert (run.statuses["over_forgotten"], run.statuses["over_recent"]) == ("fail", "pass")
        assert project.sql(
            "select reason, staleness_seconds from pr_1_dbt_test__audit.over_forgotten"
        ) == [{"reason": "stale_input", "staleness_seconds": 3 * DAY + HOUR}]


def test_a_build_judges_its_folder_checks_by_what_it_built(project):
    """The folder test runs first, and reads `by_folder` through `shown` while it is still old."""
    run = project.dbt("build", "--select", "by_folder", "shelflife_folder_checks", check=False)
    assert "Shelflife: FAIL" not in run.output
    assert_view(project, **{"model.shop.by_folder:build": passes(HOUR)})


@pytest.mark.wider
def test_a_build_from_before_the_upgrade_is_no_fresher_than_its_inputs_are_now(
    new_project, real_warehouse
):
    project = production(new_project(real_warehouse))
    project.sql("delete from shelflife__shop__holdings")
    project.sql("update shelflife__shop__builds set attempted_at = null, outcome = null")
    project.table("raw.orders", "ts timestamp", [ago(days=2)])
    project.dbt("run", "--select", "freshness_status")
    expected = {
        "over_recent": stale(2 * DAY, "mend_source", "raw.orders"),
        "over_forgotten": stale(3 * DAY, "mend_source", "raw.orders"),
    }
    assert_view(project, **expected)

    project.insert("raw.orders", [NOW])
    assert_view(project, over_recent=stale(2 * DAY, "rebuild"))


@pytest.mark.core
@pytest.mark.wider
def test_a_checked_view_is_measured_after_the_table_under_it_is_built(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", [ago(days=3)])
    project.source("raw", orders=on_ts("orders"))
    project.model("base", f"select ts from {relation('raw.orders')}")
    project.model(
        "shown",
        f"select ts from {relation('base')}",
        *on_ts("shown"),
        config={"materialized": "view"},
    )
    project.model("mart", reading("shown"), fresh("mart", "6h"))
    project.dbt("run")
    project.sql(f"insert into raw.orders values ('{ago(hours=1)}')")
    project.dbt("run")
    assert_view(project, mart=passes(HOUR))
