"""Declarations that could pass without being judged, or stop a whole run."""

import pytest

from integration_tests.harness import dlt_fresh, engine, fresh
from integration_tests.harness.verdicts import Verdicts, errors, fails, passes

HOUR = 3600
RECENT, OLD = "2026-03-11 11:00:00", "2026-03-11 02:00:00"
EXPECTED = {
    "in_dbts_words": passes(HOUR),
    "filtered_query": errors("query_failed", "cannot filter a loaded_at_query"),
    "frozen_query": errors("query_failed", "use current_timestamp")
    if engine.is_v2
    else passes(HOUR),
    "commented": passes(HOUR),
    "line_end": passes(HOUR),
    "lag_unknown": errors("query_failed", "nothing says when its rows arrived"),
    "arrival_unknown": errors("query_failed", "nothing says when its rows arrived"),
    "by_column": fails("source_stalled", 10 * HOUR),
}


def queried(query, test):
    return {"identifier": "events", "config": {"loaded_at_query": query}, "data_tests": [test]}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    loads = "load_id varchar, schema_name varchar, status int, inserted_at timestamptz"
    project.table("raw._dlt_loads", loads, [("1", "other", 0, f"{RECENT}+00:00")])
    project.table("raw.events", "ts timestamp, text varchar", [(RECENT, f"{RECENT}\r")])
    project.table("raw.frame", "ts timestamp", [OLD])
    keys = [("a, b", "c", RECENT), ("a", "b, c", OLD), ("(null)", "x", RECENT), (None, "x", OLD)]
    project.table("raw.keys", "one varchar, two varchar, ts timestamp", keys)
    project.source(
        "raw",
        parts=queried(
            "select max(ts) from {{ this.database }}.{{ source_node.schema }}"
            ".{{ this.identifier }}; -- all",
            fresh("in_dbts_words", "2h"),
        ),
        filtered=queried(
            "select max(ts) from {{ this }}",
            fresh("filtered_query", "2h", config={"where": "false"}),
        ),
        frozen=queried(
            "select max(ts) from {{ this }} where ts < '{{ run_started_at }}'",
            fresh("frozen_query", "2h"),
        ),
        events=[
            fresh("commented", "2h", column_name="ts -- UTC"),
            fresh("line_end", "2h", column_name="text"),
        ],
        frame=[
            dlt_fresh("lag_unknown", "1d", column_name="ts", max_source_lag="1h"),
            dlt_fresh("arrival_unknown", column_name="ts", schedule="0 6 * * *", grace="1h"),
            dlt_fresh("by_column", "2h", column_name="ts"),
        ],
        keys=[
            fresh(
                "keys",
                "2h",
                column_name="ts",
                group_by=["one", "two"],
                expected_groups=[["a, b", "c"]],
            )
        ],
    )
    return project


@pytest.mark.core
@pytest.mark.parametrize("name", EXPECTED)
def test_verdict(verdicts, name):
    verdicts.assert_check(name, EXPECTED[name])


@pytest.mark.usefixtures("verdicts")
def test_no_two_groups_share_a_key(project):
    rows = project.sql("select group_key, status from freshness_status where check_id = 'keys'")
    assert {row["group_key"]: row["status"] for row in rows} == {
        "a,, b, c": "pass",
        "a, b,, c": "fail",
        "((null)), x": "pass",
        "(null), x": "fail",
    }


def test_a_probe_that_the_warehouse_rejects_stops_no_run(new_project):
    project = new_project()
    project.table("raw._dlt_loads", "load_id varchar")
    project.table("raw.odd", "ts timestamp, _dlt_load_id varchar")
    project.table("raw.sound", "ts varchar", [RECENT])
    project.source(
        "raw",
        odd=[dlt_fresh("odd", "2h", column_name="ts")],
        sound=[fresh("sound", "2h", column_name="ts")],
    )
    verdicts = Verdicts.of(project)
    verdicts.assert_check("odd", errors("query_failed", "status"))
    verdicts.assert_check("sound", passes(HOUR))
