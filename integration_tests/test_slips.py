"""A slip in one declaration makes that check an error. Models build, and the rest is checked."""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.verdicts import HOUR, Containing, Verdicts, errors, fails, passes

OLD = "select '2026-03-11 09:00'::timestamp as t"
FOLDER = "shelflife_folder_checks"
BY_META = {
    "bare_number": ({"max_staleness": 26}, "Write it like `max_staleness: 30 hours`"),
    "bare_limit": ("26h", "write it like `shelflife: {max_staleness: 26h}`"),
    "misindented": (None, "write it like `shelflife: {max_staleness: 26h}`"),
    "severity": ({"max_staleness": "1h", "severity": "fatal"}, "unknown severity `fatal`"),
}
BY_TEST = {
    "bad_cron": ({"schedule": "0 25 * * *", "grace": "1h"}, "`25` is not a value"),
    "threshold": ({"config": {"error_if": ">5"}}, "error_if could turn a failure into a pass"),
    "frozen_where": (
        {"config": {"where": "t <= '{{ run_started_at }}'"}},
        "Jinja's time would freeze, so use current_timestamp in its filter",
    ),
}
NO_MODEL = "models/{0}.yml declares this check on `{0}`, which is no model"


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    for name, (meta, _) in BY_META.items():
        project.model(name, OLD, config={"meta": {"shelflife": meta}})
    tests = [fresh(name, "4h", column_name="t", **given) for name, (given, _) in BY_TEST.items()]
    filtered = fresh("sound", "4h", column_name="t", config={"where": "t <= '2026-03-12'"})
    project.model("orders", OLD, *tests, filtered, fresh("stale", "1h", column_name="t"))
    project.model("twins", OLD, *(fresh(None, "4h", column_name=name) for name in "tT"))
    for name in ("left", "right"):
        project.model(f"{name}_twin", OLD, fresh("one_name", "4h", column_name="t"))
    project.model("renamed", OLD, fresh("left_behind", "4h"), config={"meta": {"owner": "Ada"}})
    project.model("moved", OLD, config={"meta": {"shelflife": {"max_staleness": "4h"}}})
    own = {"meta": {"shelflife": {"max_staleness": "1h", "column_name": "t"}}}
    project.model("both", OLD, fresh("by_build", "1h", clock="build"), config=own)
    own = {"materialized": "ephemeral", "meta": {"shelflife": {"max_staleness": "1h"}}}
    project.model("inlined", OLD, config=own)
    project.table("raw.events", "t timestamp, synced_at timestamp", [("2026-03-11 09:00", NOW)])
    hourly = {"freshness": {"error_after": {"count": 1, "period": "hour"}}, "loaded_at_field": "t"}
    synced = fresh("synced", "1h", column_name="synced_at")
    project.source("raw", events={"config": hourly, "data_tests": [synced]})
    project.model("disabled", OLD, fresh("off", "4h"), config={"enabled": False})
    project.dbt("run", "--select", "renamed", "moved")
    for name in ("renamed", "moved"):
        (project.path / f"models/{name}.sql").rename(project.path / f"models/{name}_anew.sql")
    return project


@pytest.fixture(scope="module")
def verdicts(project):
    run = project.dbt("run", "--select", "package:shop", "freshness_status")
    assert set(run.statuses.values()) == {"success"}
    return Verdicts.of(project, build=False)


def test_the_other_checks_are_judged(verdicts):
    verdicts.assert_check("sound", passes(3 * HOUR))
    verdicts.assert_check("stale", fails("too_old", 3 * HOUR))
    assert len(verdicts.view) == 20


@pytest.mark.usefixtures("verdicts")
@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("status --all", 1),
        ("report", 1),
        (f"explain {next(iter(BY_META))}", 1),
        ("explain left_behind", 1),
        ("rebuild --dry-run --behind", 0),
    ],
)
def test_every_command_shows_a_check_that_has_no_limit(project, command, code):
    run = project.shelflife(*command.split())
    assert (run.code, "Error" in run.stderr) == (code, False), run.stderr


def test_a_test_replaces_no_limit_on_another_value(verdicts):
    for check_id in ("model.shop.both:column:t", "source.shop.raw.events:column:t"):
        verdicts.assert_check(check_id, fails("too_old", 3 * HOUR), has_test=False)
    verdicts.assert_check("model.shop.inlined:build", passes(0), has_test=False)


@pytest.mark.parametrize("name", BY_META)
def test_in_meta(verdicts, name):
    expected = errors("query_failed", BY_META[name][1])
    verdicts.assert_check(f"model.shop.{name}:build", expected, has_test=False)
    assert verdicts.dbt[FOLDER] == "error"


@pytest.mark.parametrize("name", BY_TEST)
def test_in_a_test(verdicts, name):
    verdicts.assert_check(name, errors("query_failed", BY_TEST[name][1]))


def test_two_checks_with_one_id(verdicts):
    messages = {
        (row["asset_name"], row["message"])
        for check_id, rows in verdicts.view.items()
        if check_id.startswith("test.") and (row := rows[None]) == verdicts.runner[check_id][None]
    }
    says = "Cannot be measured: two checks have the id `{}`. Give each its own `name:`."
    assert messages == {
        ("twins", says.format("model.shop.twins:column:t")),
        ("left_twin", says.format("one_name")),
        ("right_twin", says.format("one_name")),
    }


def test_an_entry_whose_model_was_renamed(verdicts):
    expected = errors("query_failed", NO_MODEL.format("renamed")) | {"owner": "Ada"}
    verdicts.assert_check("left_behind", expected, has_test=False)
    expected = errors("query_failed", NO_MODEL.format("moved"))
    verdicts.assert_check("model.shop.moved:build", expected, has_test=False)


@pytest.mark.usefixtures("verdicts")
def test_it_is_logged_alerted_and_caught_in_ci(project):
    with listening() as channel:
        project.write("shelflife.yml", {"alerts": {"team": {"url": f"json://{channel.address}/"}}})
        run = project.shelflife("check")
    lines = {line["check"]: line["status"] for line in run.events("freshness_violation")}
    assert (run.code, lines["left_behind"], lines["stale"]) == (1, "error", "fail")
    assert str(channel.received) == Containing(NO_MODEL.format("renamed"))

    run = project.shelflife("validate")
    assert run.code == 2
    assert f"Error: left_behind: {NO_MODEL.format('renamed')}" in run.output


def test_a_check_hidden_by_another_test_called_fresh(new_project):
    project = new_project()
    project.write("macros/fresh.sql", "{% test fresh(model) %} select 1 {% endtest %}")
    project.model("orders", OLD, fresh("hidden", "1h"))
    project.dbt("run", "--select", "orders", "freshness_status")
    says = Containing("dbt parsed another generic test called `fresh`")
    assert project.sql("select status, message from freshness_status") == [
        {"status": "error", "message": says}
    ]


@pytest.mark.catches("record ")
def test_a_slip_in_the_frozen_clock_stops_no_model(new_project):
    project = new_project()
    project.set_vars(shelflife_now="junk")
    project.model("orders", OLD, fresh("built", "1h"))
    assert project.dbt("run", "--select", "orders").statuses["orders"] == "success"
