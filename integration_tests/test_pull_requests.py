"""Slim CI against a production whose data is a day old, and the recipe of docs/ci.md as written."""

import re
import shutil

import pytest

from integration_tests.harness import NOW, ROOT, engine, fresh

RECIPE = re.search(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
DEFERRED = ["--target", "ci", "--defer", "--state", "prod-artifacts"]
LOADED = f"select '{NOW}'::timestamp as t"
FOLDER = "shelflife_folder_checks"


def write_report(project, column):
    tests = [fresh("report_built", "1h"), fresh("report_rows", "1h", column_name=column)]
    project.model("report", f"select t from {{{{ ref('orders') }}}} -- reads {column}", *tests)


def production(project):
    tests = [fresh("orders_built", "1h"), fresh("orders_rows", "1h", column_name="t")]
    filtered = fresh("orders_filtered", "1h", column_name="t", config={"where": "t is not null"})
    project.model("orders", LOADED, *tests, filtered)
    by_lineage = {"shelflife": {"max_staleness": "1h", "clock": "lineage"}}
    project.model("by_folder", LOADED, config={"meta": by_lineage})
    by_column = {"shelflife": {"max_staleness": "2h", "column_name": "t"}}
    project.model("by_folder_column", LOADED, config={"meta": by_column})
    write_report(project, "t")

    prod = project.warehouse.target
    outputs = {"prod": prod, "ci": prod | {"schema": "pr_1"}}
    project.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    project.dbt("run", "--select", "package:shop", "freshness_status")
    (project.path / "prod-artifacts").mkdir()
    shutil.copy(project.path / "target/manifest.json", project.path / "prod-artifacts")
    return project


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    return production(new_project(warehouse))


@pytest.mark.core
def test_a_slim_build_raises_no_false_alarm(project):
    project.set_vars(shelflife_now=NOW)
    write_report(project, "(t)")
    run = project.dbt("build", "--select", "state:modified+", "tag:shelflife", *DEFERRED)
    tests = [
        "report_built",
        "report_rows",
        "orders_built",
        "orders_rows",
        "orders_filtered",
        FOLDER,
    ]
    assert [run.statuses[test] for test in tests] == ["pass"] * 6
    assert "orders" not in run.statuses


@pytest.mark.core
def test_deferred_checks_are_judged_in_production(project):
    project.set_vars(shelflife_now="2026-03-12 12:00:00")
    run = project.dbt("test", *DEFERRED, check=False)
    assert {run.statuses[f"orders_{clock}"] for clock in ("built", "rows", "filtered")} == {"fail"}
    assert run.statuses[FOLDER] == "fail"
    assert engine.is_v2 or run.results[FOLDER]["failures"] == 2  # v2 does not count them there


@pytest.mark.wider
def test_a_record_that_cannot_be_read_only_warns(new_project, warehouse):
    project = production(new_project(warehouse))
    project.sql("drop table shelflife__shop__builds cascade")
    project.sql("drop table shelflife__shop__ledger cascade")
    run = project.dbt("test", "--select", "orders_built", FOLDER, *DEFERRED)
    assert (run.statuses["orders_built"], run.statuses[FOLDER]) == ("warn", "warn")
    assert "orders is deferred to an environment whose builds cannot be read" in run.output


@pytest.mark.wider
def test_the_recipe_passes_old_data_and_catches_a_misspelt_column(new_project):
    project = production(new_project())
    project.set_vars(shelflife_now="2026-03-12 12:00:00")
    before = project.sql("select * from freshness_status order by check_id")

    write_report(project, "(t)")
    run = project.run("sh", "-ec", RECIPE)
    assert run.code == 0, run.output
    assert "PASS report_rows" in run.output
    assert "orders_rows" not in run.output
    assert project.sql("select * from freshness_status order by check_id") == before

    misspelt = {"shelflife": {"max_staleness": "2h", "column_name": "tt"}}
    project.model("by_folder_column", LOADED, config={"meta": misspelt})
    run = project.run("sh", "-ec", RECIPE)
    assert run.code == 1
    assert "by_folder_column has no column `tt`; its timestamp columns are `t`" in run.output
