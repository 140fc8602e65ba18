"""The lineage clock. One project holds every case.

Each `stage` moves it on from the one before, and returns what it saw for a test to judge.
Most marts are tables with a limit of 26 hours, over a source with a limit of 6.
"""

import pytest

from integration_tests.harness import NOW, engine, fresh
from integration_tests.harness.lineage import (
    BREAKS,
    MOVING_CLOCK,
    ago,
    as_failures,
    assert_rows,
    on_ts,
    reading,
    run_at,
    runner_view_of,
    stale,
    stored_failures,
    view_of,
)
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    Containing,
    Verdicts,
    by_check,
    fails,
    passes,
    warns,
)

VIEW, EPHEMERAL = {"materialized": "view"}, {"materialized": "ephemeral"}
MISWRITTEN = "{{ exceptions.raise_compiler_error('no') if execute and env_var('BROKEN', '') }}"
WARN_ONLY = ("--vars", "shelflife_enforce: warn")


# Each source's newest row three days ago, 20 hours ago, and now. None is no row.
SOURCES = {
    "orders": (ago(days=3, hours=1), ago(hours=21), ago(hours=1)),
    "stalled": (ago(days=3),) * 3,
    "stalled_too": (ago(days=4),) * 3,
    "recovers": (ago(days=3),) * 3,
    "countries": (ago(days=365),) * 3,
    "unchecked": (ago(days=365),) * 3,
    "static": (ago(days=365),) * 3,
    "empty": (None,) * 3,
    "ahead": (ago(days=-2),) * 3,
    "lands": (ago(days=2),) * 3,
    "weekly": (ago(days=9), ago(days=2, hours=5), ago(days=2, hours=5)),  # Monday at 07:00
    "office": (ago(days=5),) * 3,  # Friday at noon
    "tolerated": (ago(days=3),) * 3,
    "yearly": (ago(days=365), ago(days=365), ago(hours=1)),
}
CHECKS = {
    "countries": on_ts("countries", "400d"),
    "yearly": on_ts("yearly", "400d"),
    "unchecked": [],
    "static": {"config": {"meta": {"shelflife": False}}},
    "weekly": on_ts("weekly", None, schedule="0 6 * * mon", grace="2h"),
    "office": on_ts("office", "4d", calendar="weekdays"),
    "tolerated": on_ts("tolerated", "6h", config={"severity": "warn"}),
    "missing": on_ts("missing", "6h"),
    "raises": on_ts("raises", "6h"),
}
REFERENCE = {"max_staleness": "8d", "reference_data": True}
LANDING = {"post_hook": f"insert into raw.lands values ('{NOW}')"}

# name: (what it reads, its config, its check's arguments or none for no check)
MONTH_OLD = {
    "view_of_fresh": (["raw.orders"], VIEW, {}),
    "view_of_stale": (["raw.stalled"], VIEW, {}),
    "spine": ([], {}, None),
}
THREE_DAYS_OLD = {
    "forgotten": (["raw.orders"], {}, None),
    "slow_table": (["raw.orders"], {}, {"max_staleness": "8d"}),
    "slow_column": (["raw.orders"], {}, {"max_staleness": "8d", "column_name": "ts"}),
    "not_rebuilt": (["raw.orders"], {}, {}),
    "reference": (["raw.orders"], {}, REFERENCE),
    "reference_column": (["raw.orders"], {}, REFERENCE | {"column_name": "ts"}),
    "slow_on_stalled": (["raw.stalled"], {}, REFERENCE),
    "excused": (["slow_on_stalled"], {}, {}),
    "old_countries": (["raw.countries"], {}, None),
}
A_DAY_OLD = {
    "yesterdays": (["raw.orders"], {}, {}),
    "last_years": (["raw.yearly"], {}, {}),
    "warned": (["raw.orders"], {}, {"warn_after": "20.5h"}),
    "fragile": (["raw.stalled"], {}, {}),
    "fragile_between": (["raw.orders"], {}, None),
    "skipped_inline": (["fragile_between"], EPHEMERAL, None),
    "behind_fragile": (["skipped_inline"], {}, {"max_staleness": "20h"}),
    "miswritten": (["raw.orders"], EPHEMERAL, None),
    "behind_miswritten": (["miswritten"], {}, {"max_staleness": "20h"}),
    "growing": (["raw.stalled"], {"materialized": "incremental"}, {}),
    "scheduled": (
        ["raw.orders"],
        {},
        {"max_staleness": None, "schedule": "0 15 * * *", "grace": "2h", "reference_data": True},
    ),
}
NEW = {
    "mart": (["raw.stalled"], {}, {}),
    "recovering": (["staged"], {}, {}),
    "staged": (["raw.recovers"], VIEW, None),
    "over_forgotten": (["over_forgotten_too"], {}, {}),
    "over_forgotten_too": (["forgotten"], {}, None),
    "view_of_forgotten": (["forgotten"], VIEW, {}),
    "over_slow": (["slow_table", "raw.orders"], {}, {}),
    "over_slow_column": (["slow_column"], {}, {}),
    "over_reference": (["reference", "reference_column", "raw.orders"], {}, {}),
    "partly_measured": (["raw.orders", "raw.unchecked"], {}, {}),
    "over_timeless": (
        ["raw.orders", "raw.countries", "raw.static", "rates", "spine", "old_countries"],
        {},
        {},
    ),
    "only_slow": (["raw.countries"], {}, {}),
    "unmeasured": (["raw.unchecked"], {}, {}),
    "by_build": (["raw.unchecked"], {}, {"clock": "build"}),
    "over_by_build": (["by_build"], {}, {}),
    "sourceless": (["spine"], {}, {}),
    "over_empty": (["raw.empty"], {}, {}),
    "over_missing": (["raw.missing"], {}, {}),
    "over_ahead": (["raw.ahead"], {}, {}),
    "over_raises": (["raw.raises"], {}, {}),
    "overtaken": (["raw.lands"], LANDING, {}),
    "two_causes": (["raw.stalled", "raw.stalled_too", "raw.orders"], {}, {}),
    "inlined": (["raw.stalled"], EPHEMERAL, {}),
    "over_inlined": (["inlined"], {}, {}),
    "over_schedules": (["raw.weekly", "raw.office", "raw.orders"], {}, {}),
    "view_of_schedules": (
        ["over_schedules", "raw.weekly", "scheduled"],
        VIEW,
        {"max_staleness": "2h"},
    ),
    "on_weekdays": (["raw.stalled_too"], {}, {"max_staleness": "3d", "calendar": "weekdays"}),
    "scheduled_on_stalled": (
        ["raw.stalled"],
        {},
        {"max_staleness": None, "schedule": "@daily", "grace": "1h"},
    ),
    "over_tolerated": (["raw.tolerated"], {}, {}),
    "measured": (["raw.orders"], {}, {"max_staleness": "2h", "column_name": "ts"}),
    "over_measured": (["measured"], {}, {}),
}

STALLED = "raw.stalled"
VERDICTS = {
    "mart": stale(
        3 * DAY,
        "mend_source",
        STALLED,
        clock="lineage",
        root_cause=STALLED,
        last_updated_at=ago(days=3),
        stale_at=ago(hours=46),
        message="Its data from raw.stalled is 3d old, over the limit of 26h.",
    ),
    "recovering": stale(
        3 * DAY,
        "mend_source",
        "raw.recovers",
        message=Containing("from raw.recovers through staged"),
    ),
    "yesterdays": passes(21 * HOUR, stale_at=ago(hours=-5), next_step=None),
    "warned": warns("stale_input", 21 * HOUR, next_step=None),
    "over_forgotten": stale(
        3 * DAY + HOUR,
        "rebuild",
        message=Containing("from raw.orders through forgotten is 3d 1h old"),
    ),
    "view_of_forgotten": stale(3 * DAY + HOUR, "rebuild", message=Containing("through forgotten")),
    "not_rebuilt": fails("too_old", 3 * DAY + HOUR, next_step="rebuild"),
    "excused": fails("too_old", 3 * DAY, next_step="rebuild", root_causes=STALLED),
    "slow_table": passes(3 * DAY + HOUR),
    "over_slow": stale(3 * DAY + HOUR, "rebuild", message=Containing("through slow_table")),
    "over_slow_column": stale(3 * DAY + HOUR, "rebuild"),
    "over_reference": passes(
        HOUR,
        stale_at=ago(hours=-25),
        message="Last updated 1h ago, but its data from raw.orders through reference is 3d 1h old,"
        " within the limit of 8d of the reference data that it came through.",
    ),
    "over_timeless": passes(HOUR),
    "only_slow": passes(
        0, message="Its data from raw.countries is 365d old, within its own limit of 400d."
    ),
    "last_years": passes(20 * HOUR),
    "partly_measured": warns("unmeasured_inputs", HOUR),
    "view_of_fresh": passes(HOUR),
    "view_of_stale": stale(3 * DAY, "mend_source", STALLED),
    "growing": stale(3 * DAY, "mend_source", STALLED),
    "history": stale(3 * DAY, "mend_source", STALLED),
    "unmeasured": warns("unmeasured_inputs", 0, message=Containing("measures raw.unchecked")),
    "by_build": passes(0, clock="build"),
    "over_by_build": warns("unmeasured_inputs", 0),
    "sourceless": passes(0),
    "over_empty": stale(None, "mend_source", "raw.empty", message=Containing("it had no data")),
    "over_missing": stale(None, "mend_source", "raw.missing", message=Containing("did not exist")),
    "over_ahead": stale(None, "mend_source", "raw.ahead", message=Containing("in the future")),
    "over_raises": stale(
        None, "mend_source", "raw.raises", message=Containing("could not be measured")
    ),
    "overtaken": stale(2 * DAY, "rebuild"),
    "two_causes": stale(
        4 * DAY, "mend_source", "raw.stalled,raw.stalled_too", root_cause="raw.stalled_too"
    ),
    "inlined": stale(3 * DAY, "mend_source", STALLED),
    "over_inlined": stale(3 * DAY, "mend_source", STALLED, message=Containing("through inlined")),
    "over_schedules": passes(HOUR, stale_at=ago(hours=-24)),
    "scheduled": passes(21 * HOUR, next_due_at=ago(hours=-5), stale_at=ago(hours=-5)),
    "view_of_schedules": passes(HOUR, stale_at=ago(hours=-5)),
    "on_weekdays": passes(4 * DAY, working_seconds=60 * HOUR, root_cause="raw.stalled_too"),
    "scheduled_on_stalled": stale(3 * DAY, "mend_source", STALLED),
    "over_tolerated": stale(3 * DAY, "mend_source"),
    "over_measured": passes(HOUR),
}


def load(project, moment):
    for name, rows in SOURCES.items():
        if not moment or rows[moment] != rows[moment - 1]:
            project.table(f"raw.{name}", "ts timestamp", filter(None, [rows[moment]]))


@pytest.fixture(
    scope="module",
    params=[
        "duckdb",
        pytest.param("postgres", marks=pytest.mark.postgres),
        pytest.param("snowflake", marks=[pytest.mark.snowflake, pytest.mark.soak]),
    ],
)
def project(request, new_project):
    """`make test` has the stand-in's cases in test_lineage_on_snowflake.py."""
    project = new_project(request.param)
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.source("raw", **{name: on_ts(name, "6h") for name in SOURCES} | CHECKS)
    for name, (parents, config, check) in (MONTH_OLD | THREE_DAYS_OLD | A_DAY_OLD | NEW).items():
        sql = reading(*parents) + BREAKS * name.startswith("fragile")
        sql += MISWRITTEN * (name == "miswritten")
        if check and "column_name" in check:
            sql = "select * from {{ source('raw', 'orders') }}"
        tests = [] if check is None else [fresh(name, **{"max_staleness": "26h"} | check)]
        project.model(name, sql, *tests, config=config)
    project.write("seeds/rates.csv", "id\n1\n")
    strategy = {"strategy": "check", "unique_key": "ts", "check_cols": "all"}
    snapshot = {"name": "history", "relation": "source('raw', 'stalled')", "config": strategy}
    project.write(
        "snapshots/history.yml",
        {"snapshots": [snapshot | {"data_tests": [fresh("history", "26h")]}]},
    )

    load(project, 0)
    project.sql("create view raw.raises as select (ts || 'x')::timestamp as ts from raw.stalled")
    run_at(
        project,
        ago(days=30),
        "build",
        "--select",
        *MONTH_OLD,
        "rates",
        "--exclude",
        "test_type:generic",
    )
    run_at(project, ago(days=3), "run", "--select", *THREE_DAYS_OLD)
    load(project, 1)
    run_at(project, ago(hours=20), "run", "--select", *A_DAY_OLD)
    load(project, 2)
    return project


BUILT_TODAY = [*NEW, "growing", "history", "package:shelflife"]
stage = pytest.fixture(scope="module")


@stage
def built(project):
    run = run_at(project, NOW, "build", "--select", *BUILT_TODAY, "--store-failures", *WARN_ONLY)
    failures = stored_failures(project, run, VERDICTS.keys() & BUILT_TODAY)
    project.sql("create or replace view raw.raises as select * from raw.empty")
    return failures


@stage
def judged(project, built):  # noqa: ARG001
    project.dbt("run", "--select", "freshness_status")
    verdicts = Verdicts.of(project, build=False)
    project.shelflife("check")
    return verdicts, by_check(project.sql("select * from freshness_latest"))


@stage
def recovered(project, judged):  # noqa: ARG001
    project.insert("raw.recovers", [NOW])
    selected = ("--select", "recovering", "mart")
    return view_of(project), project.shelflife("status", "--format", "json", *selected).json()


@stage
def broken(project, recovered):  # noqa: ARG001
    selected = ("--select", "fragile", "fragile_between+", "miswritten+", *WARN_ONLY)
    project.dbt("build", *selected, check=False, env={"BROKEN": "yes"})
    return view_of(project), project.shelflife("explain", "fragile").stdout


@stage
def retried(project, broken):  # noqa: ARG001
    return project.dbt("retry", check=False).statuses, view_of(project)


@stage
def edited(project, retried):  # noqa: ARG001
    project.model("forgotten", reading("raw.orders"), fresh("forgotten", **REFERENCE))
    changed = {"unchecked": on_ts("unchecked", "6h"), "stalled_too": on_ts("stalled_too", "5d")}
    project.source("raw", **{name: on_ts(name, "6h") for name in SOURCES} | CHECKS | changed)
    before_any_run = runner_view_of(project)
    project.dbt("run", "--select", "freshness_status")
    return before_any_run, view_of(project)


@pytest.mark.core
@pytest.mark.catches(  # all from raw.raises
    "measure some inputs", "judge a batch of tests together", "find the causes of its failed tests"
)
class TestALife:
    def test_the_build_that_makes_a_model_gives_its_verdict(self, built):
        assert built == as_failures({n: VERDICTS[n] for n in VERDICTS.keys() & BUILT_TODAY})

    def test_dbt_test_the_view_and_the_runner_agree(self, judged):
        verdicts, latest = judged
        for name, expected in VERDICTS.items():
            verdicts.assert_check(name, expected)
            assert latest[name][None].items() >= verdicts.view[name][None].items()

    def test_a_source_that_recovers_leaves_a_rebuild_to_do(self, recovered):
        view, selected = recovered
        assert_rows(view, recovering=stale(3 * DAY, "rebuild"))
        assert {row["check_id"]: row["next_step"] for row in selected} == {
            "recovering": "rebuild",
            "mart": "mend_source",
        }

    def test_a_failed_build_is_blamed_with_its_error(self, broken):
        view, explanation = broken
        assert_rows(
            view,
            fragile=stale(3 * DAY, "mend_build", "fragile,raw.stalled", root_cause=STALLED),
            behind_fragile=stale(21 * HOUR, "mend_build", "fragile_between"),
            # dbt v2 does not tell a hook why it skipped a model.
            behind_miswritten=stale(21 * HOUR, "rebuild")
            if engine.is_v2
            else stale(21 * HOUR, "mend_build", "behind_miswritten"),
        )

        explained = " ".join(explanation.lower().split())
        assert "root causes: raw.stalled, fragile. mend the build of fragile: " in explained
        assert "no_such_table" in explained

    def test_a_retry_judges_what_it_builds(self, retried):
        statuses, view = retried
        softened = "fail" if engine.is_v2 else "warn"  # v2 retries without the run's --vars
        assert (statuses["fragile"], statuses["behind_fragile"]) == (softened, "pass")
        assert_rows(
            view, fragile=stale(3 * DAY, "mend_source", STALLED), behind_fragile=passes(HOUR)
        )

    def test_an_edit_counts_at_once_and_forgets_nothing(self, edited):
        before_any_run, view = edited
        assert view == before_any_run
        assert_rows(
            view,
            over_forgotten=passes(0),
            unmeasured=stale(365 * DAY, "mend_source", "raw.unchecked"),
            two_causes=stale(3 * DAY, "mend_source", STALLED),
            recovering=stale(3 * DAY, "rebuild"),
            over_reference=passes(HOUR),
            last_years=VERDICTS["last_years"],
        )
