"""`shelflife uninstall`, and the manual's steps after it."""

import shutil

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import ago, on_ts
from integration_tests.harness.shop import select_from

pytestmark = pytest.mark.wider

OWN = ["freshness_incidents", "mart", "orders", "shelflife__shop__2__ledger"]


def installed(project):
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.table("analytics.shelflife__shop__2__ledger", "another_projects int")
    project.source("raw", orders=on_ts("orders"))
    project.model("mart", select_from("raw.orders"), fresh("fresh_mart", "26h"))
    project.dbt("build", "--store-failures")
    project.shelflife("check")
    project.sql("drop view freshness_incidents")
    project.table("analytics.freshness_incidents", "the_users_own int")
    return project


def relations(project):
    rows = project.sql(
        "select lower(table_name) as name from information_schema.tables"
        " where lower(table_schema) not in ('information_schema', 'pg_catalog')"
        " and lower(table_name) not like '%trial%'"  # the stand-in keeps temporary views
        f" and lower(table_catalog) = '{project.warehouse.database}' order by 1"
    )
    return [row["name"] for row in rows]


@pytest.mark.core
def test_it_lists_then_drops_all_that_is_ours_and_dbt_runs_without_it(new_project, warehouse):
    project = installed(new_project(warehouse))
    before = relations(project)
    listed = project.shelflife("uninstall")
    assert (listed.code, relations(project)) == (0, before), listed.output
    names = [line for line in listed.stdout.splitlines() if not line.startswith("function")]
    assert len(names) == len(before) - len(OWN)

    dropped = project.shelflife("uninstall", "--yes")
    assert (dropped.code, dropped.stdout, relations(project)) == (0, listed.stdout, OWN)
    if warehouse == "postgres":
        assert project.sql("select proname from pg_proc where proname ~ '^shelflife'") == []

    project.source("raw", orders=[])
    project.model("mart", select_from("raw.orders"))
    (project.path / "packages.yml").unlink()
    shutil.rmtree(project.path / "dbt_packages")
    assert project.dbt("build").statuses == {"mart": "success"}


@pytest.mark.postgres
def test_a_view_of_the_users_stops_it(new_project):
    project = installed(new_project("postgres"))
    project.sql("create view badge as select status from freshness_status")
    before = relations(project)
    run = project.shelflife("uninstall", "--yes")
    assert (run.code, relations(project)) == (2, before)
    assert "These views of yours read them: analytics.badge." in run.stderr


@pytest.mark.core
def test_its_own_schema_goes_too_unless_something_else_is_in_it(new_project, warehouse):
    project = new_project(warehouse)
    project.configure({"models": {"shelflife": {"+schema": "shelflife"}}})
    listing = "select 1 from information_schema.schemata where lower(schema_name) like '%shelflife'"
    project.dbt("run")
    project.table("analytics_shelflife.notes", "id int", [1])
    run = project.shelflife("uninstall", "--yes")
    assert (run.code, " stays" in run.stderr, relations(project)) == (0, True, ["notes"])

    project.sql("drop table analytics_shelflife.notes")
    project.dbt("run")
    assert project.shelflife("uninstall", "--yes").code == 0
    assert len(project.sql(listing)) == (warehouse == "snowflake")
