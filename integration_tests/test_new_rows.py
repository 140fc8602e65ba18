"""A build of an incremental model is no evidence that it took rows.

Each model was first built three days ago. raw.orders then had a row with a huge id, and has had
one more since, an hour ago.
"""

from types import SimpleNamespace

import pytest

from integration_tests.harness import NOW, engine, fresh
from integration_tests.harness.lineage import (
    MOVING_CLOCK,
    ago,
    as_failures,
    assert_rows,
    dashboards,
    exposure,
    on_ts,
    reading,
    relation,
    run_at,
    stale,
    stored_failures,
    view_of,
)
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, errors, fails, passes, warns

pytestmark = [pytest.mark.wider, pytest.mark.core]

INCREMENTAL = {"materialized": "incremental"}
ALLOWED = {"meta": {"shelflife": {"allow_no_new_rows": True}}}
REPLACING = {"unique_key": "k", "incremental_strategy": "delete+insert"}
LANDING = "{{ env_var('LANDING', 'select 1') }}"
FROZEN = f"cast('{ago(days=10, hours=1)}' as timestamp)"
NEWER = "ts > (select max(ts) from {{ this }})"
HIGHER = "id > (select max(id) from {{ this }})"
UNSEEN = "id > 0 and id not in (select id from {{ this }})"
IN_WINDOW = (
    "{% if var('start', '') %} ts between '{{ var('start') }}' and '{{ var('end') }}'"
    "{% else %}" + UNSEEN + "{% endif %}"
)


def loads(columns, where="true", source="raw.orders"):
    increment = f"{{% if is_incremental() %}} where {where} {{% endif %}}"
    return f"select {columns} from {relation(source)} {increment}"


# name: (its SQL, its config, its limit on the lineage clock)
MODELS = {
    "spoiled": (loads("id, ts", HIGHER), {}, "26h"),
    "spoiled_before": (loads("id, ts", HIGHER), {}, "26h"),
    "healthy_before": (loads("id, ts", NEWER), {}, "26h"),
    "unchecked": (loads("id, ts", HIGHER), {}, None),
    "allowed": (loads("id, ts", HIGHER), ALLOWED, "26h"),
    "healthy": (loads("id, ts", NEWER), {}, "26h"),
    "unmoved": (loads("id", HIGHER, "raw.countries"), {}, "26h"),
    "behind_a_build_clock": (loads("id", HIGHER, "by_build"), {}, "26h"),
    "by_event_time": (loads(f"id, ts, {FROZEN} as made", UNSEEN), {"event_time": "made"}, "26h"),
    "by_inputs_column": (loads(f"id, {FROZEN} as ts", UNSEEN), {}, "26h"),
    "by_rows_written": (loads("1 as k, max(id) as id"), REPLACING, "26h"),
    "by_count": (loads("id", UNSEEN), {}, "26h"),
    "by_count_spoiled": (loads("id", HIGHER), {}, "26h"),
    "monthly": (
        loads("1 as k, date_trunc('month', max(ts)) as begun"),
        REPLACING | {"event_time": "begun"},
        "26h",
    ),
}
# These are also built six hours ago.
OFTEN = {
    "local_days": (
        loads("1 as k, cast(max(ts) as date) as ts", source="raw.tokyo"),
        REPLACING,
        "4h",
    ),
    "overtaken": (loads("id", HIGHER, "raw.lands"), {"pre_hook": LANDING}, "4h"),
}
# These are left out of today's build.
BACKFILLED = {
    "window_by_column": (loads("id, ts", IN_WINDOW), {}, "26h"),
    "window_by_count": (loads("id", IN_WINDOW), {}, "26h"),
    "one_day": (
        loads(
            "id", UNSEEN.replace("id > 0", "cast(ts as date) = '{{ var('day', '2026-03-11') }}'")
        ),
        {},
        "26h",
    ),
}

STUCK = warns("no_new_rows", 3 * DAY)
VERDICTS = {
    "spoiled": STUCK
    | {
        "message": "No build has brought spoiled newer rows for 3d, though its inputs have moved;"
        " look at its incremental filter, or give it allow_no_new_rows: true.",
        "last_updated_at": ago(days=3),
        "next_step": None,
    },
    "spoiled_before": warns("no_new_rows", 3 * DAY + HOUR),
    "healthy_before": passes(HOUR),
    "mart": STUCK,
    "shown": STUCK,
    "patient": passes(HOUR),
    "allowed": passes(HOUR),
    "healthy": passes(HOUR),
    "unmoved": passes(0),
    "behind_a_build_clock": passes(0),
    "checked": fails("too_old", 3 * DAY + HOUR, next_step="rebuild"),
    "over_checked": stale(3 * DAY + HOUR, "rebuild", "checked"),
    "over_own_column": passes(HOUR),
    "by_event_time": STUCK,
    "by_inputs_column": STUCK,
    "by_count": passes(HOUR),
    "by_count_spoiled": STUCK,
    "monthly": passes(HOUR),
    "local_days": passes(HOUR),
    "overtaken": passes(0),
}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "id int, ts timestamp", [(10**9, ago(days=3, hours=1))])
    project.table("raw.tokyo", "ts timestamp", [ago(days=3, hours=-8)])
    for name in ("countries", "lands"):
        project.table(f"raw.{name}", "id int, ts timestamp", [(1, ago(days=365))])
    project.source(
        "raw",
        orders=on_ts("orders"),
        tokyo=on_ts("tokyo", timezone="Asia/Tokyo"),
        countries=on_ts("countries", "400d"),
        lands=on_ts("lands", "400d"),
    )
    for name, (sql, config, limit) in (MODELS | OFTEN | BACKFILLED).items():
        tests = [fresh(name, limit)] if limit else []
        project.model(name, sql, *tests, config=INCREMENTAL | config)
    project.model("mart", reading("spoiled"), fresh("mart", "26h"))
    project.model("shown", reading("mart"), fresh("shown", "26h"), config={"materialized": "view"})
    project.model("patient", reading("spoiled"), fresh("patient", "4d"))
    project.model("by_build", reading("raw.countries"), fresh("by_build", "26h", clock="build"))
    project.model("checked", loads("id, ts", HIGHER), *on_ts("checked", "26h"), config=INCREMENTAL)
    project.model(
        "own_column",
        loads(f"id, ts as loaded, {FROZEN} as made", UNSEEN),
        fresh("own_column", "26h", column_name="loaded"),
        config=INCREMENTAL | {"event_time": "made"},
    )
    for name in ("checked", "own_column"):
        project.model(f"over_{name}", reading(name), fresh(f"over_{name}", "26h"))
    boards = [exposure("board", "unchecked"), exposure("limited", "unchecked", limit="26h")]
    project.write("models/exposures.yml", {"exposures": boards})

    run_at(
        project,
        ago(days=3),
        "run",
        "--exclude",
        "package:shelflife",
        "--vars",
        "{day: '2026-03-08'}",
    )
    project.sql(  # as an earlier release recorded them
        "update shelflife__shop__builds set progress = null where asset_id like '%before'"
    )
    project.insert("raw.tokyo", [ago(hours=-2)])
    landing = {"LANDING": f"insert into raw.lands values (2, '{ago(hours=6)}')"}
    run_at(project, ago(hours=6), "run", "--select", *OFTEN, env=landing)
    project.insert("raw.tokyo", [ago(hours=-8)])
    project.insert("raw.orders", [(2, ago(hours=1)), (-1, ago(days=30))])
    return project


@pytest.fixture(scope="module")
def expected(warehouse):
    """Where dbt does not say how many rows it wrote, one that is replaced goes unseen."""
    return VERDICTS | {
        "by_rows_written": STUCK if warehouse == "duckdb" or engine.is_v2 else passes(HOUR)
    }


# Each stage moves the project on from the one before, and returns what it saw.
stage = pytest.fixture(scope="module")


@stage
def built(project, expected):
    options = ("--store-failures", "--vars", "shelflife_enforce: warn")
    run = run_at(project, NOW, "build", "--exclude", *BACKFILLED, *options)
    return stored_failures(project, run, expected), view_of(project)


@stage
def backfilled(project, built):  # noqa: ARG001
    given = "{start: '2026-02-01', end: '2026-02-28', day: '2026-02-09'}"
    project.dbt("run", "--select", *BACKFILLED, "--vars", given)
    for name in BACKFILLED:
        assert project.sql(f"select count(*) as n from {name}") == [{"n": 2}]
    return SimpleNamespace(
        verdicts=Verdicts.of(project, build=False),
        boards=dashboards(project, "status", "staleness_seconds", "message"),
        dry_run=project.shelflife("rebuild", "--dry-run", "--select", *BACKFILLED),
    )


@stage
def edited(project, backfilled):  # noqa: ARG001
    sql = MODELS["spoiled"][0]
    project.model("spoiled", sql, fresh("spoiled", "26h"), config=INCREMENTAL | ALLOWED)
    project.model(
        "by_event_time",
        MODELS["by_event_time"][0],
        fresh("by_event_time", "26h"),
        config=INCREMENTAL | {"event_time": "no_such_column"},
    )
    project.model("slipped", reading(), config={"meta": {"shelflife": {"rebuild_every": "often"}}})
    project.dbt("run", "--select", *BACKFILLED, "by_event_time")
    return view_of(project)


def test_the_build_that_takes_no_rows_says_so(built, expected):
    failures, view = built
    assert failures == as_failures(expected)
    assert_rows(view, **dict.fromkeys(BACKFILLED, fails("too_old", 3 * DAY + HOUR)))


def test_a_backfill_is_no_evidence_and_all_three_agree(backfilled, expected):
    backfilled.verdicts.assert_checks(expected | dict.fromkeys(BACKFILLED, STUCK))


def test_a_dashboard_warns_with_a_limit_or_none(backfilled):
    found = backfilled.boards
    assert found["limited"][:2] == found["board"][:2] == ("warn", 3 * DAY)
    assert found["board"][2] == (
        "unchecked has no check, and no build has brought unchecked newer rows,"
        " though its inputs have moved."
    )


def test_a_rebuild_is_still_offered_after_a_backfill(backfilled):
    run = backfilled.dry_run
    assert sorted(run.stdout.split()) == sorted(BACKFILLED), run.output


def test_what_ends_the_warning_and_what_does_not(edited):
    """Newer rows do, and `allow_no_new_rows` at once. A change in what is measured does not."""
    assert_rows(
        edited,
        **dict.fromkeys(["spoiled", "mart", "window_by_column", "window_by_count"], passes(HOUR)),
        one_day=passes(HOUR),
        by_event_time=STUCK,
        **{"slipped.settings": errors("query_failed", "or `rebuild_every: due`")},
    )
