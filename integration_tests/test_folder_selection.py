"""A stale folder check stays red under `dbt retry`, and under `dbt test` of its model."""

import json
import re

import pytest

from integration_tests.harness import engine

AT_END = "shelflife_folder_checks_at_end"
HOURLY = {"max_staleness": "1h", "column_name": "t"}
OLD, RECENT = "2026-03-11 09:00", "2026-03-11 11:30"
ORDERS = "select t from {{ source('raw', 'orders') }}"
TESTED = [{"name": "t", "data_tests": ["not_null"]}]


def failed(run):
    """The exit code, and the assets that Shelflife says have failed."""
    return run.code, sorted(re.findall(r"Shelflife: (?:FAIL|ERROR) (?:raw\.)?(\w+)", run.output))


def load(project, time):
    project.table("raw.orders", "t timestamp", [time])


@pytest.fixture(scope="module")
def shop(new_project):
    """orders -> mart -> report -> board, and `bare`, `dated`, `live` and `sound` beside them."""
    project = new_project()
    project.configure({"models": {"shop": {"marts": {"+meta": {"shelflife": HOURLY}}}}})
    project.source("raw", orders={"config": {"meta": {"shelflife": HOURLY}}, "columns": TESTED})
    project.model("marts/mart", ORDERS, columns=TESTED, config={"tags": ["finance"]})
    project.model("marts/deep/report", "select t from {{ ref('mart') }}", columns=TESTED)
    project.model("marts/bare", ORDERS)
    project.model("marts/live", ORDERS, config={"materialized": "view"})
    project.model("marts/sound", f"select '{RECENT}'::timestamp as t", columns=TESTED)
    project.model("plain", "select t from {{ ref('mart') }} where {{ env_var('KEEP', 'true') }}")
    project.model("marts/dated", ORDERS, columns=TESTED, versions=[{"v": 1}])
    board = {
        "name": "board",
        "type": "dashboard",
        "owner": {"name": "Ann"},
        "depends_on": ["ref('report')"],
        "config": {"meta": {"shelflife": {"max_staleness": "2h"}}},
    }
    project.write("models/board.yml", {"exposures": [board]})
    by_tag = {"name": "money", "definition": {"method": "tag", "value": "finance"}}
    by_name = {"name": "alone", "definition": {"method": "fqn", "value": "bare"}}
    project.write("selectors.yml", {"selectors": [by_tag, by_name]})
    load(project, OLD)
    project.dbt("run", "--select", "package:shop")
    return project


@pytest.fixture
def project(shop):
    load(shop, OLD)
    return shop


def wider(*values):
    return pytest.param(*values, marks=pytest.mark.wider)


@pytest.mark.core
@pytest.mark.parametrize(
    ("options", "stale"),
    [
        ("--select mart", ["mart"]),
        wider("--select sound", []),
        wider("--select dated", ["dated"]),
        wider("--select sound bare", ["bare"]),
        wider("--select fqn:shop.marts.deep source:raw.orders", ["orders", "report"]),
        wider("--select 1+report", ["mart", "report"]),
        wider("--select tag:finance+ --exclude report", ["board", "mart"]),
        wider("--select +exposure:board", ["board", "mart", "orders", "report"]),
        wider("--select models/marts,+report.sql", ["mart", "report"]),
        wider("--select mart,test_type:data", ["mart"]),
        wider("--select mart --indirect-selection empty", []),
        wider("--select shop.marts.m*t", ["mart"]),
        wider("--selector money", ["mart"]),
        wider("--select not_null_mart_t", []),
        wider("--select mart --exclude tag:shelflife", []),
        wider("--select mart --vars {shelflife_enforce:\toff}", []),
    ],
)
def test_dbt_test_judges_the_folder_checks_of_what_it_names(project, options, stale):
    run = project.dbt("test", *options.split(" "), check=False)
    assert failed(run) == (int(bool(stale)), stale), run.output


@pytest.mark.core
@pytest.mark.wider
def test_a_deferred_model_is_judged_where_dbt_finds_it(project):
    project.dbt("parse", "--target-path", "prod")
    project.set_target(schema="dev")
    try:
        options = ("--defer", "--state", "prod")
        run = project.dbt("test", "--select", "mart", "sound", *options, check=False)
    finally:
        project.set_target(schema="analytics")
    assert (failed(run), "mart.t: Last updated 3h ago" in run.output) == ((1, ["mart"]), True)


@pytest.mark.core
def test_a_retry_is_red_until_the_data_is_fresh(project):
    assert failed(project.dbt("build", "--select", "live", check=False)) == (1, ["live"])
    assert failed(project.dbt("retry", check=False)) == (1, ["live"])
    load(project, RECENT)
    run = project.dbt("retry", check=False)
    assert failed(run) == (0, []), run.output


@pytest.mark.core
@pytest.mark.wider
@pytest.mark.parametrize(
    ("command", "stale"),
    [
        ("test --select mart", ["mart"]),
        ("build --selector alone", ["bare"]),
        ("build --select report exposure:board", ["board", "report"]),
        ("build --select source:raw.orders", ["orders"]),
        ("build", ["bare", "board", "dated", "live", "mart", "orders", "report"]),
    ],
)
def test_each_retry_fails_for_what_the_first_run_did(project, command, stale):
    for words in (command.split(), ["retry"], ["retry"]):
        run = project.dbt(*words, check=False)
        assert (run.code, sorted(set(failed(run)[1]))) == (1, stale), run.output


@pytest.mark.core
@pytest.mark.wider
def test_a_retry_that_mends_another_model_is_still_red(project):
    run = project.dbt("build", "--select", "mart", "plain", check=False, env={"KEEP": "nonsense"})
    assert failed(run) == (1, ["mart"])
    lost_its_selectors = ["board"] if engine.is_v2 else []
    assert failed(project.dbt("retry", check=False)) == (1, [*lost_its_selectors, "mart"])
    assert project.sql("select count(*) as n from plain") == [{"n": 1}]


@pytest.mark.core
@pytest.mark.wider
@pytest.mark.v1("v2 lists no hook among its results")
def test_the_artifacts_stay_whole(project):
    run = project.dbt("test", "--select", "mart", check=False)
    assert run.statuses[AT_END] == "error"
    nodes = json.loads((project.path / "target/manifest.json").read_text())["nodes"]
    assert [id_ for id_, node in nodes.items() if node["unique_id"] != id_] == []
    assert nodes[run.results[AT_END]["unique_id"]]["resource_type"] == "test"
    run = project.shelflife("violations", "target/run_results.json")
    said = [line["check"] for line in run.events("freshness_violation")]
    assert (run.code, said) == (1, ["shelflife_folder_checks"])
    assert AT_END not in project.dbt("test", check=False).statuses


@pytest.mark.core
@pytest.mark.wider
def test_the_manuals_flag_keeps_an_empty_selection_from_passing(project):
    options = ("--warn-error-options", "{error: [NothingToDo]}")
    assert project.dbt("test", "--select", "bare", *options, check=False).code == (
        1 if engine.is_v2 else 2
    )


@pytest.mark.core
@pytest.mark.wider
@pytest.mark.parametrize("enabled", [True, False])
def test_a_project_may_switch_all_tests_on_or_off(new_project, enabled):
    project = new_project()
    project.configure({"data_tests": {"+enabled": enabled}})
    project.model(
        "mart", f"select '{RECENT}'::timestamp as t", config={"meta": {"shelflife": HOURLY}}
    )
    run = project.dbt("build", check=False)
    assert (run.code, run.statuses["mart"]) == (0, "success"), run.output
