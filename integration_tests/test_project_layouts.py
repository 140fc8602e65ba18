"""Shelflife among the other things that dbt projects do."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from integration_tests.harness import NOW, engine, fresh
from integration_tests.harness.project import SCHEMA_AS_GIVEN
from integration_tests.harness.verdicts import HOUR, Verdicts, fails, passes

RECENT = "select '2026-03-11 11:30'::timestamp as t"
STATUS = ["--select", "package:shop", "freshness_status"]

REF_WITHOUT_DATABASE = """{% macro ref() %}
    {{ return(builtins.ref(*varargs, **kwargs).include(database=false)) }}
{% endmacro %}"""

# A byte-order mark and Windows line ends are added on saving.
AS_PEOPLE_WRITE = """\
version: 2
models:
  - name: typed  # é
    tests:
      - shelflife.fresh: {name: old_style, column_name: T, max_staleness: 1 Hour}
      - test_name: shelflife.fresh
        name: long_form
        description: "The customer's words: {{ 'rendered' }}"
        config: {meta: {owner: Zoë}, tags: finance}
        arguments: &hourly
          column_name: >
            t
          max_staleness: {count: 60, period: minute}
      - shelflife.fresh:
          name: merged
          arguments:
            <<: *hourly
            max_staleness: "{{ var('limit') }}"
    columns:
      - name: t
        data_tests:
          - shelflife.fresh:
              name: on_holiday
              arguments: {max_staleness: PT1M, calendar: Office}
"""
VARS = """
  limit: 10 min
  shelflife:
    shelflife_calendars:
      office:
        hours: 09:00-17:00
        holidays: [2026-03-11, "2026-12-25"]
"""


def reasons(project, schema="analytics"):
    rows = project.sql(f"select check_id, reason from {schema}.freshness_status")
    return {row["check_id"]: row["reason"] for row in rows}


@pytest.fixture(scope="module")
def project(new_project):
    return new_project()


@pytest.fixture(scope="module")
def verdicts(project):
    """One project with an installed package, overridden macros, a microbatch and a unit test."""
    project.write("macros/overrides.sql", SCHEMA_AS_GIVEN + REF_WITHOUT_DATABASE)
    project.model("orders", RECENT, fresh("orders_built", "1h"), config={"event_time": "t"})
    batched = {
        "materialized": "incremental",
        "incremental_strategy": "microbatch",
        "event_time": "t",
        "batch_size": "day",
        "begin": "2026-03-10",
        "schema": "marts",
    }
    tests = [fresh("batches_built", "1h"), fresh("batches_rows", "1h", column_name="t")]
    project.model("batches", "select * from {{ ref('orders') }}", *tests, config=batched)
    project.model("counted", "select count(*) as n from {{ ref('orders') }}")
    unit_test = {
        "name": "counts",
        "model": "counted",
        "given": [{"input": "ref('orders')", "rows": [{"t": NOW}]}],
        "expect": {"rows": [{"n": 1}]},
    }
    project.write("models/unit_tests.yml", {"unit_tests": [unit_test]})

    packages = [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "billing")]
    project.write("packages.yml", {"packages": packages})
    project.write("dbt_packages/billing/dbt_project.yml", {"name": "billing"})
    project.write("dbt_packages/billing/models/invoices.sql", RECENT)
    invoices = {"name": "invoices", "data_tests": [fresh("packaged", "10 min", column_name="t")]}
    project.write("dbt_packages/billing/models/invoices.yml", {"models": [invoices]})

    file = project.write("feed.csv", "t\n2026-03-11 11:30:00\n")
    external = {"config": {"meta": {"external_location": str(file)}}}
    project.source("files", external, feed=[fresh("a_file", "1h", column_name="t")])

    project.write("models/typed.sql", RECENT)
    old_style = "column_name: T, max_staleness: 1 Hour"  # v2 insists on `arguments:`
    typed = AS_PEOPLE_WRITE.replace(
        old_style, f"arguments: {{{old_style}}}" if engine.is_v2 else old_style
    )
    (project.path / "models/typed.yml").write_text(typed, "utf-8-sig", newline="\r\n")
    settings = project.path / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("\nvars:\n", f"\nvars:{VARS}"))

    window = ["--event-time-start", "2026-03-10", "--event-time-end", "2026-03-12"]
    run = project.dbt("build", *window, "--exclude", "packaged", "merged")
    assert run.statuses["counted.counts"] == "pass"
    return Verdicts.of(project, build=False)


EXPECTED = {
    "orders_built": passes(0),
    "batches_built": passes(0),
    "batches_rows": passes(HOUR // 2),
    "packaged": fails("too_old", HOUR // 2, asset_id="model.billing.invoices"),
    "a_file": passes(HOUR // 2),
    "old_style": passes(HOUR // 2, max_staleness_seconds=HOUR),
    "long_form": passes(
        HOUR // 2, owner="Zoë", tags="finance", description="The customer's words: rendered"
    ),
    "merged": fails("too_old", HOUR // 2, max_staleness_seconds=600),
    "on_holiday": passes(HOUR // 2, working_seconds=0, stale_at="2026-03-12 09:01:00"),
}


@pytest.mark.core
@pytest.mark.parametrize("check", EXPECTED)
def test_verdict(verdicts, check):
    verdicts.assert_check(check, EXPECTED[check])


def test_a_backfill_is_no_build(project, verdicts):  # noqa: ARG001
    builds = "select count(built_at) n from shelflife__shop__builds where asset_id like '%batches'"
    window = ["--event-time-start", "2026-03-09", "--event-time-end", "2026-03-10"]
    project.dbt("run", "--select", "batches", *window)
    assert project.sql(builds) == [{"n": 1}]


@pytest.mark.wider
def test_targets_keep_their_builds_apart_and_a_clone_is_no_build(new_project):
    project = new_project()
    tests = [fresh("built", "1h"), fresh("rows", "1h", column_name="t")]
    project.model("orders", RECENT, *tests)
    project.configure({"models": {"shelflife": {"+schema": "sla"}}})
    prod = project.warehouse.target
    outputs = {"prod": prod, "dev": prod | {"schema": "dev"}}
    project.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    project.dbt("run", *STATUS)
    shutil.copytree(project.path / "target", project.path / "prod")

    project.dbt("clone", "--state", "prod", "--target", "dev", *STATUS)
    project.dbt("run", "--target", "dev", "--select", "freshness_status")
    assert reasons(project, "dev_sla") == {"built": "never_built", "rows": None}
    assert reasons(project, "analytics_sla") == {"built": None, "rows": None}


@pytest.mark.wider
def test_two_projects_in_one_schema_keep_their_builds_apart(new_project):
    project = new_project()
    project.model("orders", RECENT, fresh("built", "1h"))
    project.dbt("run", *STATUS)

    renamed = {"shelflife": {"freshness": {"freshness_status": {"+alias": "depot_status"}}}}
    project.configure({"name": "depot", "models": renamed})
    project.dbt("run", "--select", "freshness_status")
    assert project.sql("select reason from depot_status") == [{"reason": "never_built"}]
    assert reasons(project) == {"built": None}


@pytest.mark.snowflake
@pytest.mark.wider
def test_concurrent_first_jobs_lose_no_build(new_project):
    project, names = new_project("snowflake"), ["first", "second", "third"]
    for name in names:
        project.model(f"{name}_job", RECENT, fresh(name, "1h"))

    def job(name):
        selected = [f"{name}_job", "freshness_status"]
        return project.run("dbt", "run", "--target-path", name, "--select", *selected)

    with ThreadPoolExecutor() as pool:
        for run in pool.map(job, names):
            assert run.code == 0, run.output
    assert reasons(project) == dict.fromkeys(names)


@pytest.mark.parametrize("config", [{}, {"where": "t is not null"}])
@pytest.mark.wider
def test_a_packages_check_stays_on_its_model_when_the_project_has_one_of_that_name(
    new_project, config
):
    """dbt itself points the package's test at the project's model."""
    project = new_project()
    project.model("orders", RECENT)
    packages = [{"local": f"dbt_packages/{name}"} for name in ("shelflife", "billing")]
    project.write("packages.yml", {"packages": packages})
    project.write("dbt_packages/billing/dbt_project.yml", {"name": "billing"})
    stale = "{{ config(alias='billed') }} select '2026-03-11 09:00'::timestamp as t"
    project.write("dbt_packages/billing/models/orders.sql", stale)
    orders = {
        "name": "orders",
        "data_tests": [fresh("billed", "1h", column_name="t", config=config)],
    }
    project.write("dbt_packages/billing/models/orders.yml", {"models": [orders]})

    expected = fails("too_old", 3 * HOUR, asset_id="model.billing.orders")
    Verdicts.of(project).assert_check("billed", expected)
