"""A clean-up macro that drops whatever is no dbt node."""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import ago, on_ts
from integration_tests.harness.shop import select_from
from integration_tests.harness.verdicts import Containing

pytestmark = pytest.mark.wider

CLEAN_UP = """{% macro clean_up() %}
    {% set kept = graph.nodes.values() | map(attribute="alias") | map("lower") | list %}
    {% for name, type in run_query(
        "select table_name, table_type from information_schema.tables"
        " where lower(table_schema) = 'analytics' order by 2 desc"
    ) if name | lower not in kept %}
        {% set kind = "view" if type == "VIEW" else "table" %}
        {% do run_query("drop " ~ kind ~ " if exists analytics." ~ name ~ " cascade") %}
    {% endfor %}
    {% do run_query("commit") if target.type == "postgres" %}
{% endmacro %}"""
LOST = (
    f"until {NOW} UTC is lost: something has dropped or replaced it. Earlier builds, incidents and"
    " silences are no longer on record. Have any clean-up or swap spare the tables named"
    " shelflife__*, then run `dbt build`."
)


def watched(project):
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", orders=on_ts("orders"))
    project.model("mart", select_from("raw.orders"), fresh("mart", "26h"))
    project.write("macros/clean_up.sql", CLEAN_UP)
    project.dbt("run")
    assert tick(project) == (0, [])
    return project


def tick(project):
    run = project.shelflife("check", "--log-format", "json")
    return run.code, [(line["stage"], line["message"]) for line in run.events("freshness_error")]


def status_says_so(project):
    return LOST in " ".join(project.shelflife("status").stderr.split())


def test_the_history_survives_in_a_schema_of_its_own(new_project, real_warehouse):
    project = new_project(real_warehouse)
    project.configure({"models": {"shelflife": {"+schema": "shelflife"}}})
    watched(project).dbt("run-operation", "clean_up")
    assert tick(project) == (0, [])
    assert len(project.sql("select * from analytics_shelflife.freshness_observations")) == 4


def test_a_loss_is_named_once_by_status_and_once_in_the_log(new_project, real_warehouse):
    project = watched(new_project(real_warehouse))
    project.dbt("run-operation", "clean_up")
    assert [status_says_so(project), status_says_so(project)] == [True, False]
    assert [tick(project), tick(project)] == [(1, [("history", Containing(LOST))]), (1, [])]

    project.dbt("run-operation", "clean_up")
    project.dbt("build")
    assert [tick(project), tick(project)] == [(0, [("history", Containing(LOST))]), (0, [])]


def test_another_warehouse_or_an_uninstall_is_no_loss(new_project):
    project = watched(new_project())
    usual = project.warehouse.path
    (project.path / "other").mkdir()
    project.set_target(path=str(project.path / "other" / usual.name))
    project.dbt("run", "--select", "package:shelflife")
    assert tick(project) == (1, [])

    project.set_target(path=str(usual))
    project.shelflife("uninstall", "--yes")
    assert tick(project) == (1, [])
