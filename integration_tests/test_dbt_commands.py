"""Installing the package breaks no dbt command, and no dbt setting turns a failure into a pass."""

import sys

import pytest

from integration_tests.harness import NOW, engine, fresh
from integration_tests.harness.verdicts import HOUR

RECENT, OLD = "2026-03-11 11:30", "2026-03-11 09:00"
CHECKS = ["recent", "late", "stale", "tolerated", "copy_built", "copy_recent"]


def shop(project):
    project.table("raw.orders", "kind text, t timestamp", [("live", RECENT), ("batch", OLD)])
    batch = {"where": "kind = 'batch'"}
    project.source(
        "raw",
        orders=[fresh("recent", "1h", column_name="t")],
        batches={
            "identifier": "orders",
            "data_tests": [
                fresh("late", "4h", warn_after="1h", column_name="t", config=batch),
                fresh("stale", "1h", column_name="t", config=batch),
                fresh("tolerated", "1h", column_name="t", config=batch | {"severity": "WARN"}),
                fresh("disabled", "1s", column_name="t", config={"enabled": False}),
            ],
        },
    )
    tests = [fresh("copy_built", "1h", clock="build"), fresh("copy_recent", "1h", column_name="t")]
    project.model("copy", "select * from {{ source('raw', 'orders') }}", *tests)
    return project


def outcomes(run):
    return " ".join(run.statuses[name] for name in CHECKS)


def in_view(project, column="status"):
    rows = {row["check_id"]: row[column] for row in project.sql("select * from freshness_status")}
    assert sorted(rows) == sorted(CHECKS)
    return [rows[name] for name in CHECKS]


def relations(project):
    rows = project.sql("select table_name from information_schema.tables")
    return {row["table_name"].lower() for row in rows}


@pytest.mark.core
def test_before_the_packages_models_exist(new_project, warehouse):
    project = shop(new_project(warehouse))
    before = relations(project)
    project.dbt("compile", "--warn-error")
    project.dbt("docs", "generate")
    project.dbt("test", "--select", "recent")
    assert relations(project) == before, "commands that only read write nothing"

    run = project.dbt("build", "--empty", "--exclude", "package:shelflife", "--warn-error")
    assert outcomes(run) == "pass pass pass pass pass pass"
    run = project.dbt("test", "--select", "copy", check=False)
    assert (run.statuses["copy_built"], run.statuses["copy_recent"]) == ("fail", "fail")

    project.dbt("run", "--select", "copy", "--target-path", "elsewhere")
    run = project.dbt("retry")
    assert (run.statuses["copy_built"], run.statuses["copy_recent"]) == ("pass", "pass")
    assert "freshness_status" not in relations(project)


class TestAfterTheFirstBuild:
    @pytest.fixture(scope="class")
    @classmethod
    def project(cls, new_project):
        return shop(new_project())

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def first_build(cls, project):
        project.set_target(threads=4)
        return project.dbt("build", check=False)

    @pytest.mark.core
    def test_the_tests_and_the_view_agree(self, project, first_build):
        assert (
            outcomes(first_build) == " ".join(in_view(project)) == "pass warn fail warn pass pass"
        )

    def test_the_view_follows_new_data(self, project):
        project.insert("raw.orders", [("batch", NOW)])
        assert in_view(project, "staleness_seconds") == [0, 0, 0, 0, 0, HOUR // 2]
        project.sql(f"delete from raw.orders where t = '{NOW}'")

    def test_a_plain_test_has_no_sql_for_schedules_or_calendars(self, first_build):
        sql = first_build.results["recent"]["compiled_code"]
        assert "max(t)" in sql
        assert not [word for word in ("cron", "shift", "calendar", "load_id") if word in sql]

    @pytest.mark.parametrize(
        ("mode", "expected"),
        [("warn", "pass warn warn warn pass pass"), ("off", "pass pass pass pass pass pass")],
    )
    def test_enforcement_softens_the_tests_alone(self, project, mode, expected):
        run = project.dbt("build", "--vars", f"shelflife_enforce: {mode}")
        assert outcomes(run) == expected
        assert " ".join(in_view(project)) == "pass warn fail warn pass pass"

    @pytest.mark.core
    def test_a_what_if_reaches_the_tests_but_no_view_or_table(self, project):
        project.set_vars(shelflife_now=None)
        run = project.dbt(
            "build", "--vars", "{shelflife_now: 2999-01-01}", "--exclude", "recent", check=False
        )
        project.set_vars(shelflife_now=NOW)
        assert run.statuses["copy_recent"] == "fail"
        assert in_view(project)[CHECKS.index("copy_built")] == "pass"  # by the running clock
        assert project.sql("select view_name from duckdb_views() where sql like '%2999-%'") == []
        assert (
            project.sql("select * from shelflife__shop__builds where year(built_at) > 2998") == []
        )
        project.sql(f"delete from shelflife__shop__builds where built_at != '{NOW}'")

    def test_an_empty_run_leaves_the_views_whole(self, project):
        project.dbt("run", "--empty", "--select", "package:shelflife")
        assert in_view(project, "check_id") == CHECKS

    @pytest.mark.core
    def test_stored_failures_say_why_and_warn_error_is_obeyed(self, project):
        run = project.dbt(
            "test", "--store-failures", "--warn-error", "-s", "tag:shelflife", check=False
        )
        warning = "warn" if engine.is_v2 else "fail"  # v2 changes only its exit code
        assert (run.code, outcomes(run)) == (1, f"pass {warning} fail {warning} pass pass")
        stored = project.sql("select reason, message from analytics_dbt_test__audit.stale")
        message = "Last updated 3h ago, over the limit of 1h."
        assert stored == [{"reason": "too_old", "message": message}]

    def test_a_project_wide_threshold_cannot_hide_a_failure(self, project):
        project.configure({"data_tests": {"+error_if": ">5", "+warn_if": ">5"}})
        assert outcomes(project.dbt("test", check=False)) == "pass warn fail warn pass pass"
        project.configure({"data_tests": {"+limit": 0}})
        run = project.dbt("test", "--select", "stale", check=False)
        assert "+limit in dbt_project.yml could turn" in run.results["stale"]["message"]
        project.configure({"data_tests": {}})

    @pytest.mark.core
    def test_a_project_wide_materialization_spares_the_views_and_the_record(self, project):
        project.configure({"models": {"+materialized": "table"}})
        run = project.dbt("run", "--full-refresh", "--select", "freshness_status", check=False)
        project.configure({"models": {}})
        assert "+materialized: view" in run.results["freshness_status"]["message"]
        assert project.sql("select * from duckdb_views() where view_name = 'freshness_status'")
        assert in_view(project, "status")[CHECKS.index("copy_built")] == "pass"


@pytest.mark.parametrize(
    "arguments", [["--empty"], ["--vars", "shelflife_enforce: off"]], ids=" ".join
)
@pytest.mark.wider
def test_a_misspelt_column_errors_even_where_nothing_is_enforced(new_project, arguments):
    project = new_project()
    project.model("orders", "select now() as t", fresh("misspelt", "1h", column_name="tt"))
    run = project.dbt("build", "--select", "orders", *arguments, check=False)
    assert run.statuses["misspelt"] == "error"
    assert '"tt"' in run.results["misspelt"]["message"]


@pytest.mark.core
@pytest.mark.parametrize(
    "ahead",
    [
        pytest.param([], marks=pytest.mark.v1("v2 runs no package's hook before the project's")),
        pytest.param(["{{ shelflife.after_run(results) }}"], marks=pytest.mark.wider),
    ],
    ids=["alone", "behind ours"],
)
def test_a_failing_hook_of_the_users_loses_no_build(new_project, ahead):
    project = new_project()
    project.model("orders", "select 1 as id", fresh("built", "1h"))
    project.configure({"on-run-end": [*ahead, "select * from nowhere"]})
    run = project.dbt("run", "--select", "orders", "freshness_status", check=False)
    assert (run.code > 0, "nowhere" in run.output) == (True, True)
    assert project.sql("select count(*) as n from shelflife__shop__builds") == [{"n": 1}]
    row = {"status": "pass", "staleness_seconds": 0}
    assert project.sql("select status, staleness_seconds from freshness_status") == [row]


@pytest.mark.core
@pytest.mark.wider
def test_a_retry_makes_the_views_that_a_failing_hook_of_the_users_held_up(new_project):
    project = new_project()
    sql = f"select '{RECENT}'::timestamp as t from raw.orders"
    project.model("orders", sql, fresh("recent", "1h", column_name="t"))
    project.configure(dict.fromkeys(["on-run-start", "on-run-end"], "select * from raw.orders"))
    assert project.dbt("run", check=False).statuses["orders"] in {"error", "skipped"}

    project.table("raw.orders", "id int", [1])
    project.dbt("retry")
    assert project.sql("select status from freshness_status") == [{"status": "pass"}]


OTHER_ADAPTER = """
from dataclasses import dataclass
from dbt.adapters import duckdb
from dbt.adapters.base import AdapterPlugin

@dataclass
class Credentials(duckdb.DuckDBCredentials):
    type = property(lambda self: "other")

class Connections(duckdb.DuckDBConnectionManager):
    TYPE = "other"

class Adapter(duckdb.DuckDBAdapter):
    ConnectionManager = Connections

Plugin = AdapterPlugin(Adapter, Credentials, __path__[0])
"""


def test_another_adapter_gets_a_clear_message(new_project):
    project = new_project()
    project.write("plugins/dbt/adapters/other/__init__.py", OTHER_ADAPTER)
    project.write("plugins/dbt/adapters/other/__version__.py", "version = '1.0.0'")
    project.write("plugins/dbt/adapters/other/dbt_project.yml", {"name": "dbt_other"})
    project.set_target(type="other")
    dbt = [sys.executable, "-c", "from dbt.cli.main import cli; cli()"]
    run = project.run(*dbt, "parse", env={"PYTHONPATH": "plugins"})
    assert run.code == 2
    assert "Shelflife runs on DuckDB, PostgreSQL and Snowflake, not on other." in run.output
