"""A limit looks through every model to the sources, and counts how long newer data has waited.

Every table was built 20 hours ago. Each dashboard has a view as its twin, so that it has a test.
"""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import (
    MOVING_CLOCK,
    ago,
    dashboards,
    exposure,
    on_ts,
    reading,
    run_at,
    stale,
)
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, errors, passes

pytestmark = [pytest.mark.wider, pytest.mark.core]


def waits(until):
    """A pass on a feed's data, 21 hours old, that ends in so many hours."""
    return passes(0, stale_at=ago(hours=-until))


def waited(since):
    return stale(21 * HOUR, "rebuild", stale_at=ago(hours=since))


# Daily feeds, with a limit of 30 hours. The runner ticks 6 and 2 hours ago, and dbt reads them
# 3 hours ago. name: ({the look that a row arrives before: its age now}, the verdict under 4 hours)
FEEDS = {
    "idle": ({}, waits(until=9)),
    "loaded_lately": ({2: 2.5}, waits(until=1.5)),
    "loaded_long_ago": ({3: 5}, waited(since=1)),
    "old_rows_after_a_tick": ({0: 10}, waits(until=2)),
    "old_rows_after_a_run": ({2: 10}, waits(until=1)),
    "moving_since_a_tick": ({6: 6, 3: 3, 0: 1}, waited(since=2)),
    "moving_since_a_run": ({3: 5, 2: 2, 0: 1}, waited(since=1)),
}
# name: (what it reads, its limit, its verdict)
BOARDS = {
    "refunded": (["net_sales"], "30h", stale(5 * DAY, "mend_source", "raw.refunds")),
    "tight": (["latest", "fct_orders"], "4h", stale(20 * HOUR, "rebuild")),
    "lenient": (
        ["latest", "reference"],
        "4h",
        passes(
            HOUR,
            message="Last updated 1h ago, but its data from raw.orders through reference is"
            " 20h old, within the limit of 30h of the reference data that it came through.",
        ),
    ),
    "current": (["latest"], "4h", passes(HOUR, message="Last updated 1h ago.")),
} | {name: ([f"from_{name}"], "4h", verdict) for name, (_, verdict) in FEEDS.items()}


def arrive(project, look):
    for name, (rows, _) in FEEDS.items():
        project.insert(f"raw.{name}", [ago(hours=rows[look])] if look in rows else [])


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "ts timestamp", [ago(hours=20)])
    project.table("raw.refunds", "ts timestamp", [ago(days=5)])
    for name in FEEDS:
        project.table(f"raw.{name}", "ts timestamp", [ago(hours=21)])
        project.model(f"from_{name}", reading(f"raw.{name}"))
    project.source(
        "raw",
        orders=on_ts("orders"),
        refunds=on_ts("refunds"),
        misplaced=on_ts("misplaced", reference_data=True),
        **{name: on_ts(f"feed_{name}", "30h") for name in FEEDS},
    )
    project.model("every_feed", reading(*(f"raw.{name}" for name in FEEDS)))
    project.model("latest", reading("raw.orders"))
    project.model("fct_orders", reading("raw.orders"), fresh("fct_orders", "30h"))
    project.model(
        "reference", reading("raw.orders"), fresh("reference", "30h", reference_data=True)
    )
    joined = "-- {{ source('raw', 'refunds') }}\nselect ts from {{ source('raw', 'orders') }}"
    project.model("net_sales", joined, *on_ts("net_sales", "26h"))
    boards = [exposure("unlimited", "net_sales"), exposure("over_lenient", "lenient_view")]
    for name, (parents, limit, _) in BOARDS.items():
        boards.append(exposure(name, *parents, limit=limit))
        view = {"materialized": "view"}
        project.model(f"{name}_view", reading(*parents), fresh(name, limit), config=view)
    project.write("models/exposures.yml", {"exposures": boards})

    run_at(project, ago(hours=20), "run")
    ticks = Ticks(project)
    arrive(project, 6)
    ticks.after(hours=-6)
    arrive(project, 3)
    run_at(project, ago(hours=3), "run", "--select", "every_feed")
    arrive(project, 2)
    ticks.after(hours=4)
    arrive(project, 0)
    project.insert("raw.orders", [ago(hours=10), ago(hours=1)])
    run_at(project, NOW, "run", "--select", "latest", "freshness_status")
    return project


def test_dbt_test_the_view_and_the_runner_agree(project):
    verdicts = Verdicts.of(project, build=False)
    expected = {name: verdict for name, (*_, verdict) in BOARDS.items()}
    verdicts.assert_checks(
        expected
        | {
            "net_sales": passes(20 * HOUR),
            "fct_orders": passes(20 * HOUR),
            "misplaced": errors("query_failed", "nothing is behind a source"),
        }
    )
    for name, verdict in expected.items():
        verdicts.assert_check(f"exposure.shop.{name}:build", verdict, has_test=False)


def test_a_dashboard_says_when_its_data_may_be_older(project):
    found = dashboards(project, "status", "may_be_older", "root_causes", "message")
    assert found["unlimited"] == (
        "warn",
        True,
        "raw.refunds",
        "raw.refunds is in violation behind it: Last updated 5d ago, over the limit of 6h.",
    )
    assert found["idle"] == (
        "pass",
        True,
        None,
        "Its data from raw.idle through from_idle is 21h old, within its own limit of 30h.",
    )
    assert {name: found[name][:2] for name in ("refunded", "tight", "current", "lenient")} == {
        "refunded": ("fail", False),
        "tight": ("fail", False),
        "current": ("pass", False),
        "lenient": ("pass", True),
    }
    assert found["over_lenient"][:2] == ("pass", True)
