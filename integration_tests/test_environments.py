"""Targets that all send the views to one schema."""

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.project import SCHEMA_AS_GIVEN

RUN = ["run", "--select", "orders", "freshness_status", "--target"]
ROWS = "select '2026-03-11 {{ '11:30' if target.schema == 'mine' else '09:00' }}'::timestamp as t"
ALIASES = """{% macro generate_alias_name(custom_alias_name, node) -%}
    {{ 'my_' if target.name == 'mine' }}{{ node.name }}
{%- endmacro %}"""
STORED = ["builds", "observations", "incidents", "latest", "ledger"]


def shop(project, **schemas):
    """`orders` is fresh in the schema `mine`, and stale in any other."""
    project.write("macros/schemas.sql", SCHEMA_AS_GIVEN)
    project.configure({"models": {"shelflife": {"+schema": "sla"}}})
    project.model("orders", ROWS, fresh("rows", "1h", column_name="t"), fresh("built", "1h"))
    outputs = {name: project.warehouse.target | {"schema": s} for name, s in schemas.items()}
    project.write("profiles.yml", {"shop": {"target": next(iter(outputs)), "outputs": outputs}})
    return project


def shown(project):
    return project.sql("select status from sla.freshness_status where check_id = 'rows'")[0][
        "status"
    ]


def stored(project, schema="sla"):
    return {name: project.sql(f"select * from {schema}.shelflife__shop__{name}") for name in STORED}


def test_after_production(new_project, warehouse):
    schemas = {"live": "analytics", "monitor": "analytics", "prod_copy": "mine"}
    project = shop(new_project(warehouse), **schemas)
    project.dbt(*RUN, "live")

    # A runner with a target of its own shares the history.
    run = project.shelflife("check", "--target", "monitor")
    assert [line["check"] for line in run.events("freshness_violation")] == ["rows"]
    assert [row["ended_at"] for row in stored(project)["incidents"]] == [None]

    # Another environment leaves the views and the history alone.
    before = stored(project)
    built = project.dbt(*RUN, "prod_copy")
    checked = project.shelflife("check", "--target", "prod_copy")
    assert (checked.code, shown(project), stored(project)) == (0, "fail", before)
    assert len(stored(project, "mine")["observations"]) == 2
    for run in (built, checked):
        assert run.output.count("are another environment's") == 1


@pytest.mark.wider
def test_after_a_developer(new_project):
    project = shop(new_project(), dev="mine", default="analytics")

    # Production takes over and the developers runner moves out.
    project.dbt(*RUN, "dev")
    assert (project.shelflife("check").code, shown(project)) == (0, "pass")
    assert "over from dev." in project.dbt(*RUN, "default").output
    before = stored(project)
    project.shelflife("check")
    assert (shown(project), stored(project)) == ("fail", before)

    # An unclaimed history belongs to whoever built most.
    project.dbt(*RUN, "default")
    project.sql("update sla.shelflife__shop__ledger set environment = null")
    project.dbt(*RUN, "dev")
    assert shown(project) == "fail"

    # The var hands it over.
    project.dbt(*RUN, "dev", "--vars", "shelflife_take_over: true")
    assert shown(project) == "pass"


def test_environments_that_differ_only_by_alias_keep_apart(new_project):
    project = new_project()
    project.write("macros/aliases.sql", ALIASES)
    project.model("orders", ROWS.replace("schema", "name"), fresh("rows", "1h", column_name="t"))
    outputs = dict.fromkeys(["live", "mine"], project.warehouse.target)
    project.write("profiles.yml", {"shop": {"target": "live", "outputs": outputs}})
    project.dbt(*RUN, "live")
    before = stored(project, "analytics")
    project.dbt(*RUN, "mine")
    assert project.shelflife("check", "--target", "mine").code == 0
    assert stored(project, "analytics") == before
    both = "select status from freshness_status union all select status from my_freshness_status"
    assert project.sql(both) == [{"status": "fail"}, {"status": "pass"}]
