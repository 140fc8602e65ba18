"""One `+meta` gives every model under a folder a check."""

import re

import pytest

from integration_tests.harness import engine, fresh
from integration_tests.harness.verdicts import HOUR, Verdicts, errors, fails, passes, warns

FOLDER = "shelflife_folder_checks"
RECENT, OLD = (
    "select '2026-03-11 11:30'::timestamp as t",
    "select '2026-03-11 09:00'::timestamp as t",
)
HOURLY = {"max_staleness": "1h", "column_name": "t"}

# model: (its rows, its own meta.shelflife)
OVERRIDES = {
    "patient": (OLD, HOURLY | {"max_staleness": "3h", "description": "It's slow."}),
    "tolerated": (OLD, HOURLY | {"severity": "warn"}),
    "filtered": (f"{OLD} union all {RECENT}", HOURLY | {"where": "extract(hour from t) = 11"}),
    "by_build": (OLD, {"max_staleness": "1h", "clock": "build"}),
    "only_a_limit": (OLD, {"max_staleness": "2h"}),
    "only_a_severity": (OLD, {"severity": "warn"}),
    "loose/inside": (OLD, {"description": "Two folders up."}),
    "opted_out": (OLD, False),
    "switched_off": (OLD, {"enabled": False}),
}
VERDICTS = {
    "model.shop.recent:column:t": passes(HOUR // 2, check_name="recent.t"),
    "model.shop.old:column:t": fails("too_old", 3 * HOUR, path="models/marts/deeper/old.sql"),
    "model.shop.patient:column:t": passes(3 * HOUR, description="It's slow."),
    "model.shop.tolerated:column:t": warns("too_old", 3 * HOUR),
    "model.shop.filtered:column:t": passes(HOUR // 2),
    "model.shop.by_build:build": passes(0, check_name="by_build.fresh"),
    "model.shop.only_a_limit:column:t": fails("too_old", 3 * HOUR, max_staleness_seconds=2 * HOUR),
    "model.shop.only_a_severity:column:t": warns("too_old", 3 * HOUR, max_staleness_seconds=HOUR),
    "model.shop.inside:column:t": passes(3 * HOUR, max_staleness_seconds=4 * HOUR),
    "its_own_test": passes(3 * HOUR),
}
if engine.is_v2:  # which hides the folders' settings, so an override must say what it measures
    for name in ("only_a_limit", "only_a_severity", "inside"):
        del VERDICTS[f"model.shop.{name}:column:t"]
        VERDICTS[f"model.shop.{name}:build"] = errors("query_failed", "give it a column_name")


def cover(project, arguments, **more):
    loose = {"+meta": {"shelflife": {"max_staleness": "4h"}}}
    marts = {"+meta": {"shelflife": arguments}, "loose": loose}
    project.configure({"models": {"shop": {"marts": marts}}, **more})


@pytest.fixture(scope="module")
def marts(new_project, warehouse):
    project = new_project(warehouse)
    cover(project, HOURLY)
    project.model("marts/recent", RECENT)
    project.model("marts/deeper/old", OLD)
    project.model("marts/tested", OLD, fresh("its_own_test", "3h", column_name="t"))
    project.model("marts/inlined", OLD, config={"materialized": "ephemeral"})
    project.model("outside", OLD)
    for name, (sql, meta) in OVERRIDES.items():
        project.model(f"marts/{name}", sql, config={"meta": {"shelflife": meta}})
    return project


@pytest.mark.core
def test_a_stale_model_fails_the_build_and_all_three_agree(marts):
    run = marts.dbt("build", "--select", "package:shop", "freshness_status", check=False)
    assert run.code == 1
    said = re.findall(r"Shelflife: (FAIL|WARN|ERROR) (\w+)", run.output)
    assert {name: status.lower() for status, name in said} == {
        re.split(r"\W", check_id)[2]: expected["status"]
        for check_id, expected in VERDICTS.items()
        if expected["status"] != "pass"
    }
    count = sum(status != "WARN" for status, _ in said)
    assert f"Shelflife: {count} of the folder checks failed, as listed above" in run.output
    assert not re.search("convert|invalid input|not recognized", run.output)
    run = marts.shelflife("violations", "target/run_results.json")
    said = [line["check"] for line in run.events("freshness_violation")]
    assert (run.code, said) == ((2, []) if engine.is_v2 else (1, [FOLDER]))  # v2 names no hook

    verdicts = Verdicts.of(marts, build=False)
    assert verdicts.view.keys() == VERDICTS.keys()
    for check_id, expected in VERDICTS.items():
        verdicts.assert_check(check_id, expected, has_test=False)
    assert verdicts.dbt[FOLDER] == ("error" if engine.is_v2 else "fail")


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.model("marts/old", OLD)
    project.model("marts/never_built", OLD)
    cover(project, HOURLY)
    project.dbt("run", "--select", "old")
    return project


def test_a_build_judges_the_tables_that_it_does_not_touch(project):
    cover(project, HOURLY)
    run = project.dbt("build", "--select", FOLDER, check=False)
    assert (run.statuses[FOLDER], run.results[FOLDER]["failures"]) == ("fail", 1)
    assert project.dbt("retry", check=False).statuses[FOLDER] == "fail"


def test_dbt_test_names_a_table_that_is_missing(project):
    cover(project, HOURLY)
    run = project.dbt("test", check=False)
    assert run.statuses[FOLDER] == "error"
    assert 'never_built: "warehouse"."analytics"."never_built" does not exist' in run.output


@pytest.mark.core
def test_a_project_wide_threshold_cannot_hide_a_failure(project):
    cover(project, HOURLY, data_tests={"+error_if": ">5", "+warn_if": ">5"})
    run = project.dbt("build", "--select", FOLDER, check=False)
    project.configure({"data_tests": {}})
    assert run.statuses[FOLDER] == "error"
    assert "+warn_if in dbt_project.yml could turn a failure into a pass" in run.output


def test_the_views_follow_a_limit_in_a_build_of_that_model_alone(project):
    cover(project, HOURLY | {"max_staleness": "5h"})
    project.dbt("run", "--select", "freshness_status")
    cover(project, HOURLY)
    assert project.dbt("build", "--select", "old", check=False).code == 1
    old = "select status, max_staleness_seconds from freshness_status where asset_name = 'old'"
    assert project.sql(old) == [{"status": "fail", "max_staleness_seconds": HOUR}]


@pytest.mark.parametrize(
    ("severity", "options", "code"),
    [
        ("error", ["--exclude", "never_built", "--exclude-resource-type", "unit_test"], 1),
        ("error", ["--exclude", "tag:shelflife"], 0),
        ("warn", ["--warn-error-options", "{error: [LogTestResult]}"], 1),
    ],
)
def test_a_build_spares_them_only_when_asked(project, severity, options, code):
    cover(project, HOURLY | {"severity": severity})
    run = project.dbt("build", "--select", "old", *options, check=False)
    assert (run.code, "old.t: Last updated 3h ago" in run.output) == (code, bool(code))
