"""dbt's own commands ask about many tests at once, and no test's outcome changes for it."""

import re

import pytest

from integration_tests.harness import engine, fresh
from integration_tests.harness.lineage import on_ts, reading

pytestmark = pytest.mark.core

RECENT, OLD = "2026-03-11 11:30", "2026-03-11 09:00"
NO_DOCS = pytest.mark.v1("v2 does not compile for its docs")
PASSING = [f"recent_{n}" for n in range(20)]
OUTCOMES = dict.fromkeys([*PASSING, "copy", "built", "mart"], "pass") | {
    "stale": "fail",
    "late": "warn",
    "one_old_group": "fail",
    "filtered": "fail",
}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.orders", "kind text, ts timestamp", [("live", RECENT), ("batch", OLD)])
    project.table("raw.old", "ts timestamp", [OLD])
    project.source(
        "raw",
        orders=[fresh(name, "1h", column_name="ts") for name in PASSING],
        parts={
            "identifier": "orders",
            "data_tests": on_ts("one_old_group", "1h", group_by="kind")
            + on_ts("filtered", "1h", config={"where": "kind = 'batch'"}),
        },
        old=on_ts("stale", "1h") + on_ts("late", "4h", warn_after="1h"),
    )
    project.model("copy", "select * from {{ source('raw', 'orders') }}", *on_ts("copy", "1h"))
    project.model(
        "mart", reading("raw.orders"), fresh("mart", "1h"), fresh("built", "1h", clock="build")
    )
    project.dbt("run", "--select", "package:shop")
    return project


def outcomes(run):
    return {name: run.statuses[name] for name in OUTCOMES}


def reads_of_orders(project, *arguments):
    """The run, and how many of its statements named the table."""
    log = project.path / "logs" / ("query_log.sql" if engine.is_v2 else "dbt.log")
    log.unlink()
    run = project.dbt(*arguments, check=False)
    statements = re.split(r"-- created_at|/\* \{", log.read_text())
    return run, sum(bool(re.search(r"(?i)raw\W+orders", sql)) for sql in statements)


def test_only_the_tests_that_do_not_pass_read_their_table_again(project):
    run, reads = reads_of_orders(project, "test")
    assert outcomes(run) == OUTCOMES
    assert reads < 16  # of 24 tests on it, each of which would send two or more


@pytest.mark.parametrize(
    "command", ["compile", pytest.param("docs generate", marks=[pytest.mark.wider, NO_DOCS])]
)
def test_a_compiled_test_can_be_run_by_hand(project, command):
    project.dbt(*command.split(), "--select", "recent_7")
    compiled = next(project.path.glob("target/compiled/**/recent_7.sql")).read_text()
    assert [row["check_id"] for row in project.sql(compiled.replace("!= 'pass'", "= 'pass'"))] == [
        "recent_7"
    ]


@pytest.mark.wider
@pytest.mark.catches("judge a batch of tests together")
def test_a_table_that_raises_spoils_no_other_test(project):
    project.sql("alter table raw.old rename column ts to other")
    run = project.dbt("test", "--threads", "4", check=False)
    project.sql("alter table raw.old rename column other to ts")
    assert outcomes(run) == OUTCOMES | {"stale": "error", "late": "error"}


@pytest.mark.wider
def test_a_build_judges_the_table_as_just_built(project):
    project.model("copy", "select * from {{ source('raw', 'old') }}", *on_ts("copy", "1h"))
    run = project.dbt("build", "--select", "copy", *PASSING, check=False)
    project.model("copy", "select * from {{ source('raw', 'orders') }}", *on_ts("copy", "1h"))
    project.dbt("run", "--select", "copy")
    assert run.statuses["copy"] == "fail"


@pytest.mark.wider
def test_they_are_judged_after_the_projects_own_hooks(project):
    project.configure({"on-run-start": "delete from raw.orders where kind = 'live'"})
    run = project.dbt("test", "--select", *PASSING, check=False)
    project.configure({"on-run-start": []})
    project.insert("raw.orders", [("live", RECENT)])
    assert {run.statuses[name] for name in PASSING} == {"fail"}
