"""The build clock through a project's life."""

from functools import partial

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.verdicts import DAY, Verdicts, errors, fails, passes

by_build = partial(fresh, max_staleness="1h", clock="build")

NEXT_DAY = "2026-03-12 12:00:00"
FRAGILE = "select 1 as id {{ 'from no_such_table' if env_var('BROKEN', '') }}"
SNAPSHOT = {
    "name": "history",
    "relation": "ref('steady')",
    "config": {"strategy": "check", "unique_key": "id", "check_cols": "all"},
    "data_tests": [by_build("history_built")],
}
BUILT = ["steady", "growing", "a_view", "rates", "history", "fragile", "downstream", "dropped"]


def clocks(project):
    rows = project.sql("select check_id, reason, last_updated_at from freshness_status")
    return {row["check_id"]: row["reason"] or str(row["last_updated_at"]) for row in rows}


def outcomes(run):
    return {name: status for name, status in run.statuses.items() if name.endswith("_built")}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)

    def model(name, sql="select 1 as id", **config):
        project.model(name, sql, by_build(f"{name}_built"), config=config)

    model("steady")
    model("growing", materialized="incremental")
    model("a_view", materialized="view")
    model("fragile", FRAGILE)
    model("downstream", "select * from {{ ref('fragile') }}")
    model("dropped")
    project.write("seeds/rates.csv", "id\n1\n")
    seed = {"name": "rates", "data_tests": [fresh("rates_built", "1h")]}
    project.write("seeds/rates.yml", {"seeds": [seed]})
    project.write("snapshots/history.yml", {"snapshots": [SNAPSHOT]})
    return project


@pytest.mark.core
def test_a_life(project):
    # A build vouches for what it built and for nothing else.
    run = project.dbt("build", check=False, env={"BROKEN": "yes"})
    unbuilt = {"fragile_built", "downstream_built"}
    assert outcomes(run) == {
        f"{name}_built": "skipped" if f"{name}_built" in unbuilt else "pass" for name in BUILT
    }
    assert clocks(project) == {
        check: "never_built" if check in unbuilt else NOW for check in outcomes(run)
    }

    # A retry vouches for its builds too.
    run = project.dbt("retry")
    assert outcomes(run) == {"fragile_built": "pass", "downstream_built": "pass"}
    assert clocks(project) == {f"{name}_built": NOW for name in BUILT}

    # A failed or skipped build leaves the old record.
    project.set_vars(shelflife_now=NEXT_DAY)
    run = project.dbt("run", "--full-refresh", check=False, env={"BROKEN": "yes"})
    assert (run.statuses["fragile"], run.statuses["downstream"]) == ("error", "skipped")
    project.sql("drop table dropped")

    verdicts = Verdicts.of(project, build=False)
    for name in ("fragile", "downstream", "rates", "history"):
        verdicts.assert_check(f"{name}_built", fails("too_old", DAY, last_updated_at=NOW))
    for name in ("steady", "growing"):
        verdicts.assert_check(f"{name}_built", passes(0, message="Last updated 0s ago."))
    caveat = "Last updated 0s ago (it is a view, so this tells nothing of its data)."
    verdicts.assert_check("a_view_built", passes(0, message=caveat))
    gone = errors("missing_relation", "no longer exists") | {"staleness_seconds": 0}
    verdicts.assert_check("dropped_built", gone)

    # Seed and snapshot count and an empty run undoes a build.
    project.dbt("seed")
    project.dbt("snapshot")
    project.dbt("run", "--empty", "--select", "fragile")
    found = clocks(project)
    assert (found["rates_built"], found["history_built"]) == (NEXT_DAY, NEXT_DAY)
    assert found["fragile_built"] == "never_built"


def test_on_error_continue_never_vouches_for_a_failed_build(new_project):
    project = new_project()
    project.model("fragile", FRAGILE, fresh("fragile_built", "1h"), config={"on_error": "continue"})
    run = project.dbt("build", "--select", "fragile", check=False, env={"BROKEN": "yes"})
    assert (run.statuses["fragile"], run.statuses["fragile_built"]) == ("error", "warn")


@pytest.mark.snowflake
def test_a_clock_that_cannot_be_read_is_refused_with_what_to_use(new_project):
    project = new_project("snowflake")
    dynamic = {"materialized": "dynamic_table", "target_lag": "1 hour", "snowflake_warehouse": "w"}
    ephemeral = {"materialized": "ephemeral"}
    project.model("refreshing", "select 1 as t", by_build("dynamic"), config=dynamic)
    tests = [by_build("ephemeral_build"), fresh("ephemeral_column", "1h", column_name="t")]
    project.model("inlined", "select 1 as t", *tests, config=ephemeral)
    project.model("grouped", "select 1 as t", fresh("grouped_build", "1h", group_by="t"))
    project.source("raw", orders=[fresh("source_build", "1h")])
    remedies = {
        "dynamic": "use shelflife.dynamic_table_fresh or give a column_name",
        "ephemeral_build": "check a table upstream or downstream of it",
        "ephemeral_column": "check a table upstream or downstream of it",
        "grouped_build": "group_by needs a column_name",
        "source_build": "give the test a column_name or the source a loaded_at_field",
    }

    run = project.dbt("build", "--exclude-resource-type", "model", check=False)
    project.dbt("run", "--select", "freshness_status")
    rows = {row["check_id"]: row for row in project.sql("select * from freshness_status")}
    for name, remedy in remedies.items():
        assert run.statuses[name] == rows[name]["status"] == "error"
        assert remedy in run.results[name]["message"]
        assert remedy in rows[name]["message"]


@pytest.mark.core
def test_what_leaves_out_the_newest_rows_is_no_build(new_project):
    project = new_project()
    project.table("raw.orders", "t timestamp", ["2026-01-01", NOW])
    project.source("raw", orders={"config": {"event_time": "t"}})
    rows = "select * from {{ source('raw', 'orders') }}"
    project.model("sampled", rows, by_build("sampled"))
    project.model("growing", rows, by_build("growing"), config={"materialized": "incremental"})
    project.dbt("run", "--select", "package:shop", "freshness_status")
    project.dbt("run", "-s", "sampled", "--sample", '{"start": "2026-01-01", "end": "2026-02-01"}')
    project.sql("drop table growing")
    project.dbt("run", "--select", "growing", "--empty")
    assert clocks(project) == {"sampled": "never_built", "growing": "never_built"}


def test_a_failing_test_upstream_is_to_be_mended_and_no_token_is_stored(new_project):
    project = new_project()
    project.table("raw.orders", "id int", [None])
    project.source("raw", orders={"columns": [{"name": "id", "data_tests": ["not_null"]}]})
    project.model("held", "select * from {{ source('raw', 'orders') }}", by_build("held"))
    project.model("leaky", "select '{{ env_var('CRM_TOKEN') }}'::int as id", by_build("leaky"))
    selected = ["package:shop", "freshness_status"]
    project.dbt("build", "--select", *selected, check=False, env={"CRM_TOKEN": "tok-12345"})
    steps = project.sql("select distinct next_step from freshness_status")
    held, leaky = project.sql(
        "select message from shelflife__shop__builds where outcome = 'error' order by asset_id"
    )
    assert steps == [{"next_step": "mend_build"}]
    assert held == {"message": "the test source_not_null_raw_orders_id failed"}
    assert "Could not convert string '*****' to INT32" in leaky["message"]
