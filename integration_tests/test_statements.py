"""What a steady tick asks of the warehouse. On Snowflake each statement is a billed round trip."""

import re
from unittest.mock import patch

import pytest

from integration_tests.harness import dlt_fresh, fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.loads import dataset_in
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.warehouse.connection import Session

RECENT = "2026-03-11 11:00"


@pytest.fixture(scope="module")
def ticks(new_project, warehouse):
    """Every kind of check, a channel and a trigger."""
    project = new_project(warehouse)
    with dataset_in(project, "feed") as feed:
        feed.load(f"{RECENT}:00", [{"id": 1}], table="deals")
    project.table("raw.orders", "ts timestamp", [RECENT])
    project.table("raw.visits", "ts timestamp, region varchar", [(RECENT, "eu"), (RECENT, "us")])
    by_column = {"column_name": "ts"}
    project.source(
        "raw",
        orders=[fresh("orders", "2h", **by_column)],
        visits=[
            fresh("regions", "6h", group_by="region", **by_column),
            fresh("weekdays", "6h", calendar="weekdays", **by_column),
            fresh("daily", schedule="0 6 * * *", grace="1h", **by_column),
        ],
    )
    project.source("feed", deals=[dlt_fresh("deals", "6h")])
    project.model("mart", "select * from {{ source('raw', 'orders') }}", fresh("held", "2h"))
    project.model("years", "select 2026 as year", fresh("built", "6h", clock="build"))
    project.dbt("run", "--select", "mart", "years")
    with listening() as server:
        trigger = {"when": "stale", "watch": ["regions"], "webhook": f"http://{server.address}/run"}
        team = {"url": f"json://{server.address}/team"}
        project.write("shelflife.yml", {"alerts": {"team": team}, "triggers": {"load": trigger}})
        ticks = Ticks(project)
        ticks.after()
        yield ticks


def next_tick(ticks):
    """Its violations, its statements, and how many of those read the catalog."""
    with patch.object(Session, "query", autospec=True, side_effect=Session.query) as query:
        run = ticks.after(minutes=1)
    assert (run.events("freshness_error"), run.events("freshness_tick")[0]["checks"]) == ([], 8)
    # A running clock is not marked as simulated.
    sent = [sql for (_, sql), _ in query.call_args_list if "set simulated_until" not in sql]
    violations = [line["check"] for line in run.events("freshness_violation")]
    return (
        violations,
        len(sent),
        sum(bool(re.search("information_schema|pg_class", sql)) for sql in sent),
    )


@pytest.mark.wider
def test_a_steady_tick_and_one_with_new_rows_or_violations(ticks):
    assert next_tick(ticks) == ([], 15, 2)  # three of them judge side by side
    ticks.project.insert("raw.visits", [("2026-03-11 12:00", "eu")])
    assert next_tick(ticks) == ([], 17, 2)  # the groups are stored again
    ticks.after(hours=2)
    assert next_tick(ticks) == (["held", "orders"], 18, 2)  # three find the causes
