"""One dead region or tenant never hides behind the others."""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import (
    HOUR,
    MINUTE,
    Verdicts,
    by_check,
    errors,
    fails,
    passes,
    warns,
)

pytestmark = pytest.mark.catches("judge a batch of tests together")

MOST_GROUPS = 10_000
RECENT, OLD = "2026-03-11 11:50", "2026-03-08 12:00"
FRESH, STALE = passes(10 * MINUTE), fails("too_old", 72 * HOUR)
AWKWARD = ["it's", "a\\b", 'say "hi"', "two\nlines", "100% %s", "<b>é</b>", "$$;--", " ", ""]

# name: (rows of region and t, arguments, verdict by group)
CASES = {
    "regions": (
        [("EU", RECENT), ("EU", OLD), ("US", OLD), (None, OLD)],
        {"expected_groups": ["EU", "APAC"]},
        {"EU": FRESH, "US": STALE, "(null)": STALE, "APAC": fails("missing_group")},
    ),
    "all_fresh": (
        [("EU", RECENT), ("US", "2026-03-11 11:00")],
        {"expected_groups": ["EU", "US"]},
        {"EU": FRESH, "US": passes(HOUR)},
    ),
    "one_warning": (
        [("EU", RECENT), ("US", "2026-03-11 11:49:59")],
        {"warn_after": "10 min"},
        {"EU": FRESH, "US": warns("too_old", 10 * MINUTE + 1)},
    ),
    "only_nulls_or_the_future": (
        [("EU", None), ("US", "2099-01-01"), ("APAC", RECENT)],
        {},
        {"EU": fails("no_data"), "US": fails("future_timestamp", 0), "APAC": FRESH},
    ),
    "empty": ([], {}, {None: fails("no_data")}),
    "empty_allowed": ([], {"allow_empty": True}, {None: passes(None)}),
    "empty_but_expected": (
        [],
        {"allow_empty": True, "expected_groups": ["EU"]},
        {"EU": fails("missing_group")},
    ),
    "by_expression": (
        [("eu", OLD), ("EU", RECENT), ("us", OLD)],
        {"group_by": "upper(region)"},
        {"EU": FRESH, "US": STALE},
    ),
    "by_number": (
        [("EU", RECENT)],
        {"group_by": "length(region)", "expected_groups": [2, 3]},
        {"2": FRESH, "3": fails("missing_group")},
    ),
    "by_two_keys": (
        [("EU", RECENT), ("EU", OLD)],
        {"group_by": ["region", "extract(day from t)"]},
        {"EU, 11": FRESH, "EU, 8": STALE},
    ),
    "filtered": (
        [("EU", RECENT), ("US", OLD)],
        {"config": {"where": "region = 'EU'"}},
        {"EU": FRESH},
    ),
    "retired": (
        [("EU", RECENT), ("US", OLD), (None, OLD)],
        {"expected_groups": ["APAC"], "retired_groups": ["US", "APAC", None]},
        {"EU": FRESH},
    ),
    "a_timezone_that_one_group_needs": (
        [("EU", RECENT), ("JP", "2026-03-11 20:50")],
        {
            "column_name": "t::text || case region when 'EU' then 'Z' else '' end",
            "timezone": "Asia/Tokyo",
        },
        {"EU": FRESH, "JP": FRESH},
    ),
    "all_retired": ([("US", RECENT)], {"retired_groups": ["US"]}, {None: fails("no_data")}),
    "keys_stay_text": (
        [(key, OLD) for key in [*AWKWARD, "{{ 1 }}"]],
        {"expected_groups": AWKWARD},
        dict.fromkeys([*AWKWARD, "{{ 1 }}"], STALE),
    ),
    "misspelt_key": (
        [("EU", RECENT)],
        {"group_by": "regoin"},
        {None: errors("query_failed", "regoin")},
    ),
    "most_groups": (
        [],
        {},
        {str(n): passes(0) for n in range(MOST_GROUPS)},
    ),
    "too_many_groups": (
        [("one more", NOW)],
        {},
        {None: errors("query_failed", f"{MOST_GROUPS} groups")},
    ),
}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    tests = {}
    for name, (rows, arguments, _) in CASES.items():
        project.table(f"raw.{name}", "region text, t timestamp", rows)
        tests[name] = [fresh(name, "1h", **{"column_name": "t", "group_by": "region"} | arguments)]
    project.table("raw.hundred", "n int", range(100))
    for name in ("most_groups", "too_many_groups"):
        project.sql(
            f"insert into raw.{name} select (a.n * 100 + b.n)::text, '{NOW}'::timestamp"
            " from raw.hundred as a cross join raw.hundred as b"
        )
    project.source("raw", **tests)
    return project


@pytest.mark.parametrize("name", CASES)
def test_verdicts(verdicts, name):
    verdicts.assert_groups(name, CASES[name][2])


def test_each_failing_group_has_its_own_log_line(project):
    run = project.shelflife("check", "--select", "regions", "keys_stay_text")
    logged = [(line["check"], line["group"]) for line in run.events("freshness_violation")]
    assert sorted(logged) == sorted(
        (name, group)
        for name in ("regions", "keys_stay_text")
        for group, verdict in CASES[name][2].items()
        if verdict["status"] == "fail"
    )


LOST = fails(
    "missing_group",
    30 * MINUTE,
    next_step="mend_source",
    message="The group has lost all its rows, and was last updated 30m ago;"
    " look at its feed, or list it in the retired_groups of the check.",
)
# name: (arguments while US had rows, arguments added since, verdict by group)
AFTER_US_WENT = {
    "lost": ({}, {"max_staleness": "2h"}, {"EU": FRESH, "US": LOST}),
    "lost_and_expected": (
        {"expected_groups": ["US", "APAC"]},
        {"expected_groups": ["US"]},
        {"EU": FRESH, "US": LOST},
    ),
    "all_lost": ({"config": {"where": "region = 'US'"}}, {}, {"US": LOST}),
    "lost_then_retired": ({}, {"retired_groups": ["US"]}, {"EU": FRESH}),
    "lost_then_filtered": ({}, {"config": {"where": "region != 'US'"}}, {"EU": FRESH}),
    "lost_then_regrouped": ({}, {"group_by": "lower(region)"}, {"eu": FRESH}),
    "allowed_to_go": ({"allow_empty": True}, {}, {"EU": FRESH}),
}


def test_a_group_that_loses_its_rows_keeps_ageing_until_it_is_retired(new_project, warehouse):
    project = new_project(warehouse)

    def declare(*, is_edited):
        base = {"max_staleness": "1h", "column_name": "t", "group_by": "region"}
        tests = [
            fresh(name, **base | first | (edit if is_edited else {}))
            for name, (first, edit, _) in AFTER_US_WENT.items()
        ]
        project.source("raw", sales=tests)

    def of_lost(run):
        lines = [line for line in run.events("freshness_violation") if line["check"] == "lost"]
        return [(e.get("group"), e["reason"], e.get("staleness_seconds")) for e in lines]

    project.table(
        "raw.sales", "region text, t timestamp", [("EU", RECENT), ("US", "2026-03-11 11:30")]
    )
    declare(is_edited=False)
    ticks = Ticks(project)
    assert of_lost(ticks.after(minutes=-3)) == []
    project.sql("delete from raw.sales where region = 'US'")
    assert of_lost(ticks.after(minutes=1)) == [("US", "missing_group", 28 * MINUTE)]
    project.sql("drop table raw.sales")
    assert of_lost(ticks.after(minutes=1)) == [(None, "missing_relation", None)]
    project.table("raw.sales", "region text, t timestamp", [("EU", RECENT)])

    declare(is_edited=True)
    assert of_lost(ticks.after(minutes=1)) == [("US", "missing_group", 30 * MINUTE)]
    verdicts = Verdicts.of(project)
    latest = by_check(project.sql("select * from freshness_latest"))
    for name, (*_, expected) in AFTER_US_WENT.items():
        verdicts.assert_groups(name, expected)
        assert {key: row["message"] for key, row in latest[name].items()} == {
            key: row["message"] for key, row in verdicts.view[name].items()
        }

    project.insert("raw.sales", [("US", NOW)])
    run = ticks.after(minutes=1)
    recovered = [(line["check"], line["group"]) for line in run.events("freshness_recovered")]
    assert (run.code, sorted(recovered)) == (
        0,
        [("all_lost", "US"), ("lost", "US"), ("lost_and_expected", "US")],
    )
