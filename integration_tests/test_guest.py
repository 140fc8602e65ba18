"""Projects that have their own macros, contracts, packages and habits."""

import signal

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import ago, assert_view, exposure, on_ts, stale
from integration_tests.harness.shop import Days, select_from
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    Containing,
    Verdicts,
    errors,
    fails,
    passes,
)

pytestmark = pytest.mark.wider

NAMESAKES = "".join(
    f"{{% macro {prefix}__{name}(a, b) %}} not sql {{% endmacro %}}"
    for prefix in ("default", "duckdb", "postgres", "snowflake")
    for name in ("least", "greatest", "max_by", "contains", "utc_now", "abilities")
)
OTHER_SCHEMA = """{% macro source(source_name, table_name) %}
    {% set declared = builtins.source(source_name, table_name) %}
    {{ return(api.Relation.create(declared.database, "lake", declared.identifier)) }}
{% endmacro %}"""
TIMES = """
{% macro started() %}{{ run_started_at }}{% endmacro %}
{% macro hour_ago() %}
    {{- (modules.datetime.datetime.now() - modules.datetime.timedelta(hours=1)).isoformat() -}}
{% endmacro %}
{% macro midnight() %}{{ run_started_at.strftime("%Y-%m-%d 00:00:00") }}{% endmacro %}
"""
STOPS_ITS_DBT = """import os, signal, time
def model(dbt, session):
    later = dbt.ref("later")
    os.kill(os.getpid(), signal.{})
    time.sleep(1)
    return later
"""


def shop(project):
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", orders=on_ts("orders"))
    project.model("mart", select_from("raw.orders"), fresh("mart", "26h"))
    return project


@pytest.mark.core
def test_a_projects_own_macros_and_its_own_source(new_project, warehouse):
    project = shop(new_project(warehouse))
    project.write("macros/own.sql", NAMESAKES + OTHER_SCHEMA)
    project.table("lake.orders", "ts timestamp", [ago(hours=2)])
    Verdicts.of(project).assert_checks({"orders": passes(2 * HOUR), "mart": passes(2 * HOUR)})


@pytest.mark.core
def test_without_hooks_what_needs_their_record_is_an_error(new_project):
    project = shop(new_project())
    project.set_vars(shelflife_hooks=False)
    expected = errors("query_failed", "the var shelflife_hooks is false")
    Verdicts.of(project).assert_checks({"orders": passes(HOUR), "mart": expected})
    assert project.sql("select * from shelflife__shop__builds") == []
    refused = project.shelflife("rebuild")
    assert (refused.code, "Nothing is rebuilt without the hooks" in refused.stderr) == (2, True)


def test_disabling_the_package_is_named_as_the_cause(new_project):
    project = shop(new_project())
    project.configure({"models": {"shelflife": {"+enabled": False}}})
    run = project.dbt("build", check=False)
    assert (run.statuses["orders"], run.statuses["mart"]) == ("pass", "error")
    assert "has disabled its hooks too; put it under `shelflife: freshness:`" in run.output

    project.configure({"models": {"shelflife": {"freshness": {"+enabled": False}}}})
    assert project.dbt("build").statuses["mart"] == "pass"


def test_a_contract_on_all_models_is_met_with_the_remedy(new_project):
    project = new_project()
    project.configure({"models": {"+contract": {"enforced": True}}})
    run = project.dbt("run", check=False)
    assert "+contract: {enforced: false}" in run.results["freshness_status"]["message"]

    spared = {"shelflife": {"+contract": {"enforced": False}}}
    project.configure({"models": {"+contract": {"enforced": True}} | spared})
    assert project.dbt("run").statuses["freshness_status"] == "success"


@pytest.mark.core
def test_a_package_that_another_job_builds_is_an_input_like_a_source(new_project, real_warehouse):
    project = shop(new_project(real_warehouse))
    project.write("dbt_packages/theirs/dbt_project.yml", {"name": "theirs"})
    packages = [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "theirs")]
    project.write("packages.yml", {"packages": packages})
    tests = {
        "plain": [fresh("their_plain", "6h"), fresh("their_build", "6h", clock="build")],
        "dated": on_ts("their_dated"),
        "unread": [],
    }
    entries = [{"name": name, "data_tests": some} for name, some in tests.items()]
    project.write("dbt_packages/theirs/models/m.yml", {"models": entries})
    for name in tests:
        sql = "{{ config(materialized='table') }} select current_date as ts from raw.orders"
        project.write(f"dbt_packages/theirs/models/{name}.sql", sql)
        project.table(f"analytics.{name}", "ts timestamp", [ago(hours=2)])
    for kind in ("table", "view"):
        for name in ("plain", "dated"):
            check = fresh(f"{kind}_of_{name}", "6h")
            project.model(
                f"a_{kind}_{name}", select_from(name), check, config={"materialized": kind}
            )
    project.dbt("run", "--exclude", "package:theirs")

    unknown = {"status": "warn", "reason": "unmeasured_inputs"}
    Verdicts.of(project, build=False).assert_checks(
        dict.fromkeys(["their_plain", "their_build", "table_of_plain", "view_of_plain"], unknown)
        | dict.fromkeys(["their_dated", "table_of_dated", "view_of_dated"], passes(2 * HOUR))
    )
    behind = project.shelflife("rebuild", "--dry-run", "--behind")
    assert (behind.code, tests.keys() & behind.stdout.split()) == (0, set())
    covered = {row["asset_name"] for row in project.sql("select * from freshness_coverage")}
    assert covered & tests.keys() == {"plain", "dated"}
    assert "Checked: 8 of 8 assets" in project.shelflife("coverage").stdout

    days = Days(project)
    project.dbt("run", "--select", "plain", "a_view_plain")
    days.wait(days=2, loading=[])
    project.dbt("run", "--select", "a_table_plain", "freshness_status")
    assert_view(project, table_of_plain=fails("stale_input", 2 * DAY))


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_run_that_never_ended_is_named(new_project, stop):
    if signal.getsignal(signal.Signals[stop]) == signal.SIG_IGN:
        pytest.skip("a suite that a shell starts with & ignores SIGINT, and so does its dbt")
    days = Days(project := shop(new_project()))
    project.dbt("run")
    project.model("later", select_from("mart"), fresh("later", "26h"))
    project.write("models/dies.py", STOPS_ITS_DBT.format(stop))
    days.wait(days=2, loading=["orders"])
    project.dbt("run", "--select", "mart+", check=False)

    run = "the dbt run that started at 2026-03-13 12:00 UTC may have built it, but has not ended."
    rows = project.shelflife("status", "--format", "json").json()
    assert {row["check_id"]: row["message"] for row in rows} == {
        "orders": "Last updated 0s ago.",
        "mart": Containing(f"over the limit of 26h; {run}"),
        "later": f"It exists, but no build of it is recorded: {run}",
    }
    project.dbt("run", "--exclude", "dies")
    assert_view(project, mart=passes(0, message="Last updated 0s ago."), later=passes(0))


@pytest.mark.v1("dbt v2 lets a loaded_at_query call no macro")
def test_a_loaded_at_query_may_take_the_time_from_jinja(new_project, real_warehouse):
    project = new_project(real_warehouse)
    project.set_vars(shelflife_now=None)
    project.write("macros/times.sql", TIMES)
    project.table("raw.events", "ts timestamp", ["2020-01-01"])

    def until(time):
        query = "select max(ts) from {{ this }} where ts > '2019-01-01 00:00:00' and ts <= " + time
        return {"identifier": "events", "config": {"loaded_at_query": query}}

    times = {"started": "'{{ started() }}'", "hour_ago": "timestamp '{{ hour_ago() }}'"}
    times |= {"midnight": "'{{ midnight() }}'", "year": "'{{ run_started_at.year }}-12-31'"}
    tables = {name: until(it) | {"data_tests": [fresh(name, "30m")]} for name, it in times.items()}
    project.source("raw", **tables)
    project.dbt("run")
    project.shelflife("status")
    project.sql("insert into raw.events select now()")

    expected = {"started": None, "hour_ago": "too_old"} | dict.fromkeys(
        ["midnight", "year"], "query_failed"
    )
    runner = project.shelflife("status", "--format", "json").json()
    for rows in (runner, project.sql("select * from freshness_status")):
        assert {row["check_id"]: row["reason"] for row in rows} == expected
    statuses = project.dbt("test", check=False).statuses
    assert [statuses[name] for name in expected] == ["pass", "fail", "error", "error"]


@pytest.mark.parametrize("days", [0, 9_999_999])
def test_every_command_takes_any_count_of_error_after(new_project, real_warehouse, days):
    project = new_project(real_warehouse)
    project.table("raw.orders", "ts timestamp", [ago(days=1)])
    limit = {"freshness": {"error_after": {"count": days, "period": "day"}}}
    project.source("raw", orders={"config": limit | {"loaded_at_field": "ts"}})
    project.model("mart", select_from("raw.orders"), fresh("mart", "2h"))
    project.write("models/board.yml", {"exposures": [exposure("board", "mart")]})
    project.dbt("run")
    assert_view(project, mart={"status": "pass"} if days else fails("stale_input", DAY))
    for command in (
        ["check", "--write-sources", "sources.json"],
        *(["status"], ["report"], ["suggest"], ["coverage"], ["rebuild", "--dry-run"]),
        *(["explain", name] for name in ("raw.orders", "mart", "board")),
    ):
        run = project.shelflife(*command)
        assert (run.code in {0, 1}, "Traceback" in run.output) == (True, False), run.output


def test_dbts_errors_reach_the_log_without_colour(new_project):
    project = shop(new_project())
    project.write("models/broken.sql", "select * from {{ ref('nothing') }}")
    run = project.shelflife("check", "--log-format", "json", env={"DBT_USE_COLORS": "true"})
    (line,) = run.events("freshness_error")
    assert ("nothing" in line["message"], "[0m" in line["message"]) == (True, False)


@pytest.mark.core
def test_a_check_that_cannot_be_measured_is_not_blamed_on_the_data(new_project, warehouse):
    project = shop(new_project(warehouse))
    project.source("raw", orders=[fresh("orders", "6h", column_name="no_such_column")])
    project.dbt("run")
    mend = "Mend the check of raw.orders, or what keeps it from being measured."
    for run in (project.shelflife("status"), project.dbt("test", "-s", "mart", check=False)):
        assert (mend in " ".join(run.stdout.split()), "Chase" in run.stdout) == (True, False)


def test_a_mart_over_one_group_goes_by_it_only_through_a_source_of_its_own(new_project):
    project = new_project()
    rows = [("EU", ago(hours=1)), ("US", ago(days=3))]
    project.table("raw.orders", "region text, ts timestamp", rows)
    only_eu = on_ts("eu_orders", config={"where": "region = 'EU'"})
    project.source(
        "raw",
        orders=on_ts("orders", group_by="region"),
        eu_orders={"identifier": "orders", "data_tests": only_eu},
    )
    for name, source in {"by_all": "raw.orders", "by_eu": "raw.eu_orders"}.items():
        project.model(name, f"{select_from(source)} where region = 'EU'", fresh(name, "26h"))
    Verdicts.of(project).assert_checks(
        {"by_all": stale(3 * DAY, "mend_source", "raw.orders"), "by_eu": passes(HOUR)}
    )
