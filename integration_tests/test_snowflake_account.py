"""A Snowflake account that is not as new. One project meets all of its conditions at once."""

import pytest

from integration_tests.harness import dlt_fresh, fresh
from integration_tests.harness.lineage import exposure
from integration_tests.harness.loads import Dataset, copy_loads
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    by_check,
    errors,
    fails,
    passes,
)

pytestmark = [pytest.mark.snowflake, pytest.mark.catches("make a view of some checks")]

RECENT, OLD = "2026-03-11 11:00:00", "2026-03-10 12:00:00"
MOST_LISTED = 60  # the columns of the checked tables are fewer, and the schema's tables are more
REGIONS = {"eu": passes(HOUR), "EU": fails("too_old", DAY)}
BY_LAST_ALTERED = {"config": {"freshness": {"error_after": {"count": 6, "period": "hour"}}}}
EVENTS, A_VIEW = "source.shop.raw.events:last_altered", "source.shop.raw.depth_1:last_altered"
IN_NO_VIEW = {
    "depth_17": errors("query_failed", "nested more than 20"),
    "by_secondary_role": errors("query_failed", "RAW.LENT' does not exist or not authorized"),
    "refused_by_the_compiler": errors("query_failed", "will not make a view that reads"),
}


def check(name, **arguments):
    return [fresh(name, "6h", column_name="t", **arguments)]


@pytest.fixture(scope="module")
def project(new_project, standin, tmp_path_factory):
    project = new_project("snowflake")
    project.warehouse.ignore_case_by_default()
    loaded = tmp_path_factory.mktemp("dlt") / "warehouse.duckdb"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DLT_DATA_DIR", str(loaded.parent))
        Dataset(loaded, "webshop").load(RECENT, [{"t": f"{RECENT}+00:00"}])
    copy_loads(loaded, project)

    project.table("raw.regions", "region text, t timestamp", [("eu", RECENT), ("EU", OLD)])
    project.table("raw.texts", "t text", [f"{RECENT}Z"])
    for name in ("events", "lent", "cursed"):
        project.table(f"raw.{name}", "t timestamp", [RECENT])
    altered = (project.warehouse.database.upper(), "RAW", "EVENTS", f"{RECENT}+00:00")
    project.insert("standin.public.last_altered", [altered])
    for number in range(MOST_LISTED):
        project.sql(f"create table raw.crowd_{number} (id int)")
    project.sql("create view raw.depth_1 as select t from raw.events")
    for depth in range(1, 17):
        project.sql(f"create view raw.depth_{depth + 1} as select t from raw.depth_{depth}")

    project.source("webshop", events=[dlt_fresh("collated_dlt", "6h", column_name="t")])
    quoted = {"identifier": "events", "quoting": {"identifier": True}}
    project.source(
        "raw",
        regions=check("regions", group_by="region"),
        texts=check("collated_text"),
        quoted=quoted | {"data_tests": check("quoted_in_lower_case")},
        absent=check("absent"),
        events=BY_LAST_ALTERED,
        depth_1=BY_LAST_ALTERED,
        depth_16=check("depth_16"),
        depth_17=check("depth_17"),
        lent=check("by_secondary_role"),
        cursed=check("refused_by_the_compiler"),
    )
    project.model("orders", "select 1 as id")
    project.write(
        "models/board.yml", {"exposures": [exposure("board", "raw.depth_16", limit="6h")]}
    )

    project.conditions = conditions = standin.conditions(project.warehouse.database)
    conditions.most_listed, conditions.ignores_quoted_case = MOST_LISTED, True
    conditions.secondary_only = {"RAW.LENT"}
    conditions.refused = r"create or replace view .*from \S*raw\.cursed"
    return project


def test_a_crowded_schema_is_listed_by_name(verdicts):
    verdicts.assert_check("absent", errors("missing_relation", "absent"))
    verdicts.assert_check(EVENTS, passes(HOUR), has_test=False)


def test_a_view_has_no_last_altered(verdicts):
    expected = errors("query_failed", "give the source a loaded_at_field")
    verdicts.assert_check(A_VIEW, expected, has_test=False)


@pytest.mark.parametrize(
    "name", ["collated_text", "collated_dlt", "quoted_in_lower_case", "depth_16"]
)
def test_what_the_account_makes_no_difference_to(verdicts, name):
    verdicts.assert_check(name, passes(HOUR))


@pytest.mark.parametrize(("name", "expected"), IN_NO_VIEW.items())
def test_what_no_view_can_read_is_an_error_in_the_views_alone(verdicts, name, expected):
    assert {column: verdicts.view[name][None][column] for column in expected} == expected
    assert (verdicts.dbt[name], verdicts.runner[name][None]["status"]) == ("pass", "pass")


def test_groups_that_differ_in_case_stay_apart(project, verdicts):
    verdicts.assert_groups("regions", REGIONS)
    assert Ticks(project).after().code == 1
    latest = "select * from freshness_latest where group_key = 'EU'"
    assert by_check(project.sql(latest))["regions"].keys() == {"EU"}


@pytest.mark.usefixtures("verdicts")
def test_a_warehouse_out_of_credit_is_one_outage(project, standin, monkeypatch):
    ticks = Ticks(project)
    ticks.after()
    monkeypatch.setattr(project.conditions, "is_out_of_credit", True)
    start = len(standin.statements)
    run = ticks.after()
    [line] = run.events()
    assert (run.code, line["event"]) == (2, "freshness_error")
    assert "The warehouse stopped answering" in line["message"]
    assert "has exceeded its quota" in line["message"]
    probes = [each for each in standin.statements[start:] if " as check_id" in each.sql]
    assert len(probes) == 1


@pytest.mark.catches("list the ", "read the catalog")
def test_tables_that_cannot_be_listed_are_asked_one_by_one(project, verdicts, monkeypatch):
    for name, value in {"most_listed": 0, "refused": None, "secondary_only": set()}.items():
        monkeypatch.setattr(project.conditions, name, value)
    run = project.dbt("run", "--select", "orders", "freshness_status")
    assert run.statuses["orders"] == run.statuses["freshness_status"] == "success"
    assert "could not list the tables" in run.stdout

    rows = by_check(project.shelflife("status", "--format", "json").json())
    for name in (EVENTS, A_VIEW):
        expected, row = errors("query_failed", "too much data"), rows.pop(name)[None]
        assert {column: row[column] for column in expected} == expected
    assert rows == {
        name: verdicts.runner[name] for name in verdicts.runner.keys() - {EVENTS, A_VIEW}
    }


@pytest.mark.usefixtures("verdicts")
@pytest.mark.parametrize(
    "refused",
    [
        r"shelflife__|execute immediate|sysdate|information_schema",
        r"^\s*(insert|update|delete|create or replace view) .*shelflife__",
    ],
    ids=["every statement", "every write"],
)
@pytest.mark.catches("record ", "read the inputs", "look for its", "make a view", "write its views")
def test_no_statement_that_is_refused_stops_a_model(project, monkeypatch, refused):
    project.model("mart", "select * from {{ source('raw', 'texts') }}", fresh("mart", "1d"))
    monkeypatch.setattr(project.conditions, "refused", refused)
    run = project.dbt("run", "--select", "orders", "mart", "freshness_status", check=False)
    for file in project.path.glob("models/mart.*"):
        file.unlink()
    assert run.statuses["orders"] == run.statuses["mart"] == "success"
    assert "Shelflife could not record this run's builds" in run.stdout
    assert "Shelflife could not write its views" in run.stdout


def test_suggest_lists_a_large_database_schema_by_schema(new_project, standin):
    project = new_project("snowflake")
    for schema in ("crm", "shop"):
        project.table(f"{schema}.events", "id int, loaded_at timestamp", [(1, RECENT)])
        project.source(schema, events=[])
    standin.conditions(project.warehouse.database).most_listed = 3
    run = project.shelflife("suggest")
    assert (run.code, run.stdout.lower().count("column_name: loaded_at")) == (0, 2), run.output
