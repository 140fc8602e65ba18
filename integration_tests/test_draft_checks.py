"""A check with `draft: true` stops no dbt command, even where it cannot be measured."""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import ago, reading

pytestmark = [pytest.mark.core, pytest.mark.wider]

DRAFT = {"column_name": "ts", "max_staleness": "1h", "draft": True}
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
    project.source("shared", {"config": meta(**DRAFT)}, late={"config": meta(draft=False)})
    run = project.dbt("test", "--select", "shelflife_folder_checks", check=False)
    file.write_text(before)
    assert run.statuses["shelflife_folder_checks"] == "fail"
    assert "Shelflife: FAIL shared.late.ts: Last updated 2h ago" in run.output
