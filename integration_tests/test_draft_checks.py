"""A check with `draft: true` stops no dbt command, even where it cannot be measured."""

import pytest

from integration_tests.harness import NOW, engine, fresh
from integration_tests.harness.lineage import ago, reading, relation

pytestmark = [
    pytest.mark.core,
    pytest.mark.wider,
    pytest.mark.catches("measure some inputs", "measure failed checks again"),
]

DRAFT = {"column_name": "ts", "max_staleness": "1h", "draft": True}
VIEW = {"materialized": "view"}
TABLES = {"sound": "pass", "late": "warn", "no_column": "error", "raises": "error"}


def meta(**arguments):
    return {"meta": {"shelflife": arguments}}


@pytest.fixture(scope="module")
def project(new_project, real_warehouse):
    """Each table has a draft in a test, and one from its source's default."""
    project = new_project(real_warehouse)
    for schema in ("tested", "shared"):
        project.table(f"{schema}.sound", "ts timestamp", [NOW])
        project.table(f"{schema}.late", "ts timestamp", [ago(hours=2)])
        project.table(f"{schema}.no_column", "id int", [1])
        project.sql(
            f"create view {schema}.raises as"
            f" select ('x' || id::varchar)::timestamp as ts from {schema}.no_column"
        )
    project.source("tested", **{name: [fresh(name, **DRAFT)] for name in (*TABLES, "absent")})
    project.table("shared.own", "ts timestamp, other timestamp", [(ago(hours=2), NOW)])
    own = [fresh("own", "1h", column_name="other")]
    project.source("shared", {"config": meta(**DRAFT)}, own=own, **{name: {} for name in TABLES})
    project.model("after_tests", reading(*(f"tested.{name}" for name in TABLES)))
    project.model("built", "select 1 as id", config=meta(**DRAFT))
    project.model("on_lineage", reading("tested.late"), fresh("on_lineage", "1h", draft=True))
    return project


@pytest.fixture(scope="module")
def build(project):
    return project.dbt("build")


def test_dbt_build_warns_and_skips_nothing(build):
    expected = {"sound": "pass", "after_tests": "success", "built": "success"} | dict.fromkeys(
        ["late", "no_column", "raises", "absent", "on_lineage", "shelflife_folder_checks"], "warn"
    )
    assert {name: build.statuses[name] for name in expected} == expected
    assert "Shelflife: ERROR built.ts:" in build.output
    assert "ERROR no_column: Cannot be measured: tested.no_column has no column" in build.output


@pytest.mark.usefixtures("build")
def test_dbt_test_passes_and_the_runner_shows_each(project):
    assert project.dbt("test").statuses["shelflife_folder_checks"] == "warn"
    rows = project.shelflife("status", "--format", "json").json()
    assert sorted((row["asset_name"], row["status"]) for row in rows) == sorted(
        [(f"{schema}.{name}", it) for schema in ("tested", "shared") for name, it in TABLES.items()]
        + [("tested.absent", "error"), ("built", "error"), ("on_lineage", "warn")]
        + [("shared.own", "pass")]
    )


@pytest.mark.usefixtures("build")
def test_one_table_is_confirmed_under_a_default_that_is_not(project):
    file = project.path / "models/sources/shared.yml"
    before = file.read_text()
    own = (DRAFT if engine.is_v2 else {}) | {"draft": False}  # v2 shows no default behind it
    project.source("shared", {"config": meta(**DRAFT)}, late={"config": meta(**own)})
    run = project.dbt("test", "--select", "shelflife_folder_checks", check=False)
    file.write_text(before)
    assert run.statuses["shelflife_folder_checks"] == "fail"
    assert "Shelflife: FAIL shared.late.ts: Last updated 2h ago" in run.output


def test_a_draft_neither_hides_nor_fails_a_confirmed_check(new_project, real_warehouse):
    project, old = new_project(real_warehouse), ago(hours=50)
    loose = DRAFT | {"max_staleness": "100h"}
    project.table("raw.blocked", "ts timestamp", [old])
    project.table("raw.renamed", "loaded_at timestamp", [NOW])
    project.table("raw.sound", "ts timestamp", [NOW])
    block = {"loaded_at_field": "ts", "freshness": {"error_after": {"count": 6, "period": "hour"}}}
    project.source(
        "raw", {"config": meta(**loose)}, blocked={"config": block}, renamed={}, sound={}
    )
    folder = {"+meta": {"shelflife": {"column_name": "ts", "max_staleness": "6h"}}}
    project.configure({"models": {"shop": {"marts": folder}}})
    project.model("marts/old", f"select timestamp '{old}' as ts", fresh("old_draft", **loose))
    project.model("behind_renamed", reading("raw.renamed"), fresh("behind_renamed", "6h"))
    lagging = f"select timestamp '{old}' as ts from {relation('raw.sound')}"
    project.model("lagging", lagging, config=meta(**DRAFT))
    project.model("behind_lagging", reading("lagging"), fresh("behind_lagging", "6h"))
    project.model("shown", reading("raw.renamed"), fresh("shown", "6h"), config=VIEW)

    project.dbt("run", "--select", "old")  # v2 marks every node of a run whose last hook fails
    statuses = project.dbt("build", "--exclude", "old", check=False).statuses
    expected = {"behind_renamed": "warn", "behind_lagging": "pass", "shown": "warn"}
    assert {name: statuses[name] for name in expected} == expected
    rows = project.sql("select check_name, status, reason from freshness_status")
    assert {row["check_name"]: (row["status"], row["reason"]) for row in rows} == {
        "raw.blocked.fresh": ("fail", "too_old"),
        "raw.renamed.ts": ("error", "query_failed"),
        "raw.sound.ts": ("pass", None),
        "old.ts": ("fail", "too_old"),
        "old_draft": ("pass", None),
        "lagging.ts": ("warn", "too_old"),
        "behind_renamed": ("warn", "unmeasured_inputs"),
        "behind_lagging": ("pass", None),
        "shown": ("warn", "unmeasured_inputs"),
    }


def test_drafts_stop_no_build_that_overrides_thresholds(new_project):
    project = new_project()
    project.configure({"data_tests": {"+warn_if": ">10"}})
    project.table("raw.sound", "ts timestamp", [NOW])
    project.source("raw", {"config": meta(**DRAFT)}, sound={})
    assert (
        "Shelflife did not judge the drafts of shelflife_folder_checks"
        in project.dbt("build").output
    )


def test_suggest_opts_nothing_out_behind_a_confirmed_check(new_project):
    project = new_project()
    project.table("raw.codes", "id int", [1])
    project.source("raw", codes={})
    project.model("mart", reading("raw.codes"), fresh("mart", "6h"))
    project.dbt("run")
    assert project.shelflife("suggest", "--write").code == 0
    rows = project.shelflife("status", "--format", "json").json()
    assert [(row["check_name"], row["reason"]) for row in rows] == [("mart", "unmeasured_inputs")]
