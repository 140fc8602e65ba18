"""Whatever dbt-duckdb can read is a source: files, external models, plugins, attached databases."""

import duckdb
import pytest

from integration_tests.harness import dlt_fresh, fresh
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    Containing,
    by_check,
    errors,
    fails,
    passes,
)
from integration_tests.harness.warehouses import as_dicts

pytestmark = pytest.mark.catches("judge a batch of tests together")

RECENT, OLD = (
    "select '2026-03-11 11:00'::timestamp as t",
    "select '2026-03-10 12:00'::timestamp as t",
)
PLUGIN = """
import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin

class Plugin(BasePlugin):
    def load(self, source_config):
        return duckdb.connect().sql("from 'sheet.csv'").to_arrow_table()
"""

EXPECTED = {
    "local": passes(HOUR),
    "parquet": passes(HOUR),
    "by_template": passes(HOUR),
    "by_function": fails("too_old", DAY),
    "by_query": passes(HOUR),
    "missing_file": errors("query_failed", "nowhere.parquet"),
    "dlt_on_a_file": errors("query_failed", "use shelflife.fresh"),
    "external_model": passes(HOUR),
    "attached": passes(HOUR),
    "view_on_attached": passes(HOUR),
    "plugged_in": fails("too_old", DAY, message=Containing("a plugin copies it")),
}


def check(name):
    return [fresh(name, "6h", column_name="t")]


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    folder = project.path

    def file(name, location, **config):
        meta = {"external_location": location.replace("~", str(folder))}
        return {"config": {"meta": meta, **config}, "data_tests": check(name)}

    for name, rows in {"orders.parquet": RECENT, "old.csv": OLD, "sheet.csv": OLD}.items():
        duckdb.connect().sql(f"copy ({rows}) to '{folder / name}'")
    project.sql(f"create table local as {RECENT}")
    project.sql(f"create table {project.add_database('far')}.main.events as {RECENT}")
    project.write("plugins/sheets.py", PLUGIN)
    project.set_target(module_paths=[str(folder / "plugins")], plugins=[{"module": "sheets"}])

    project.source("here", {"schema": "analytics"}, local=check("local"))
    project.source("far", {"database": "far", "schema": "main"}, events=check("attached"))
    project.source(
        "files",
        parquet=file("parquet", "~/orders.parquet"),
        by_function=file("by_function", "read_csv('~/old.csv', header = true)\n"),
        by_query=file(
            "by_query", "~/orders.parquet", loaded_at_query="select max(t) from {{ this }}"
        )
        | {"data_tests": [fresh("by_query", "6h")]},
        missing_file=file("missing_file", "~/nowhere.parquet"),
        from_dlt=file("", "~/orders.parquet") | {"data_tests": [dlt_fresh("dlt_on_a_file", "6h")]},
        unchecked=file("", "~/orders.parquet") | {"data_tests": []},
    )
    lake = {"config": {"meta": {"external_location": f"{folder}/{{name}}.parquet"}}}
    project.source("lake", lake, orders=check("by_template"))
    project.source("sheets", {"config": {"meta": {"plugin": "sheets"}}}, sheet=check("plugged_in"))
    external = {"materialized": "external", "location": str(folder / "exported.parquet")}
    project.model("exported", RECENT, *check("external_model"), config=external)
    over_far = "select * from {{ source('far', 'events') }}"
    project.model("near", over_far, *check("view_on_attached"), config={"materialized": "view"})
    project.model("copied", "select * from {{ source('sheets', 'sheet') }}")
    return project


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict(verdicts, name):
    verdicts.assert_check(name, EXPECTED[name])


def test_a_plain_connection_still_sees_the_local_checks(project, verdicts):
    with duckdb.connect(project.warehouse.path, read_only=True) as connection:
        rows = by_check(as_dicts(connection.execute("select * from analytics.freshness_status")))
    expected = errors("query_failed", "this connection cannot read it as dbt did")
    for name in ("attached", "view_on_attached"):
        row = rows.pop(name)[None]
        assert {column: row[column] for column in expected} == expected
    del rows["plugged_in"]  # another test refreshes dbt's copy of it
    assert rows == {name: verdicts.view[name] for name in rows}
    assert len(rows) == len(EXPECTED) - 3


@pytest.mark.usefixtures("verdicts")
def test_a_plugins_source_says_how_to_see_its_origin(project):
    duckdb.connect().sql(f"copy ({RECENT}) to '{project.path / 'sheet.csv'}'")

    def in_the_view():
        [row] = project.sql("select * from freshness_status where check_id = 'plugged_in'")
        return row["status"], row["message"]

    assert in_the_view() == ("fail", Containing("dbt test with --select source:sheets.sheet"))
    run = project.dbt("test", "--select", "source:sheets.sheet")
    assert (run.statuses["plugged_in"], in_the_view()[0]) == ("pass", "pass")
