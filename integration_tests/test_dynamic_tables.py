"""Every state that Snowflake's dynamic_tables() reports.

On the stand-in the function answers from a fixture. DuckDB reads the same rows through the var
shelflife_dynamic_tables. Each check has a limit of an hour.
"""

import json
from datetime import datetime

import pytest

from integration_tests.harness import dynamic_table_fresh, fresh
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    MINUTE,
    Containing,
    Verdicts,
    errors,
    fails,
    passes,
    plain,
    warns,
)

RECENT, OLD = "2026-03-11 04:50:00-07:00", "2026-03-10 05:00:00-07:00"
FRESH, STALE = passes(10 * MINUTE), fails("too_old", DAY)
UNDECLARED = 150  # listed first, and more than the function's default of 100 rows
COLUMNS = {
    "database_name": "text",
    "schema_name": "text",
    "name": "text",
    "scheduling_state": "json",
    "latest_data_timestamp": "timestamptz",
    "last_completed_refresh_state": "text",
    "last_completed_refresh_state_message": "text",
    "target_lag_type": "text",
    "target_lag_sec": "bigint",
}


def listed(at=RECENT, state="ACTIVE", why=None, outcome="SUCCEEDED", error=None, lag=600):
    """A row of the listing, from scheduling_state on."""
    scheduling = state and json.dumps({"state": state} | ({"reason_code": why} if why else {}))
    return scheduling, at, outcome, error, "USER_DEFINED" if lag else "DOWNSTREAM", lag


def suspended(why, at=RECENT):
    return listed(at, "SUSPENDED", why)


SOURCES = {
    "active": (
        listed(),
        FRESH | {"clock": "dynamic_table", "last_updated_at": "2026-03-11 11:50:00"},
    ),
    "running": (listed(state="RUNNING"), FRESH),
    "at_the_warning": (listed("2026-03-11 11:30:00+00:00"), passes(30 * MINUTE)),
    "at_the_limit": (listed("2026-03-11 11:00:00+00:00"), warns("too_old", HOUR)),
    "over_the_limit": (listed("2026-03-11 10:59:59+00:00"), fails("too_old", HOUR + 1)),
    "behind_its_target_lag": (listed(lag=60), FRESH),
    "within_its_target_lag": (listed(OLD, lag=7 * DAY), STALE),
    "lag_is_downstream": (listed(lag=None), FRESH),
    "scheduler_disabled": (listed(state=None, lag=None), FRESH),
    "scheduler_disabled_and_old": (listed(OLD, state=None, lag=None), STALE),
    "failed": (
        listed(outcome="FAILED", error="Division by zero"),
        fails("refresh_failed", 10 * MINUTE, message=Containing("Division by zero")),
    ),
    "upstream_failed": (listed(outcome="UPSTREAM_FAILED"), fails("refresh_failed", 10 * MINUTE)),
    "first_refresh_failed": (listed(None, outcome="FAILED"), fails("refresh_failed")),
    "skipped": (listed(outcome="SKIPPED"), FRESH),
    "cancelled": (listed(outcome="CANCELLED"), FRESH),
    "canceled_and_old": (listed(OLD, outcome="CANCELED"), STALE),
    "by_errors": (suspended("SUSPENDED_DUE_TO_ERRORS"), fails("suspended_by_errors", 10 * MINUTE)),
    "by_upstream_errors": (
        suspended("UPSTREAM_SUSPENDED_DUE_TO_ERRORS"),
        fails("suspended_by_errors", 10 * MINUTE),
    ),
    "by_a_user": (suspended("USER_SUSPENDED"), FRESH | {"message": Containing("suspended")}),
    "by_a_user_long_ago": (suspended("USER_SUSPENDED", OLD), STALE),
    "by_a_user_upstream": (suspended("UPSTREAM_USER_SUSPENDED"), FRESH),
    "by_cloning": (suspended("CLONED_AUTO_SUSPENDED"), FRESH),
    "by_cloning_upstream": (suspended("UPSTREAM_CLONED_AUTO_SUSPENDED", OLD), STALE),
    "for_an_unknown_reason": (
        suspended("OUT_OF_CREDIT"),
        errors("query_failed", "OUT_OF_CREDIT") | {"staleness_seconds": 10 * MINUTE},
    ),
    "in_an_unknown_state": (
        listed(state="HIBERNATING"),
        errors("query_failed", "HIBERNATING") | {"staleness_seconds": 10 * MINUTE},
    ),
    "never_refreshed": (listed(None, outcome=None), fails("never_refreshed")),
    "nulls_without_monitor": (
        listed(None, state=None, outcome=None, lag=None),
        errors("not_visible", "monitor on all dynamic tables and on future dynamic tables"),
    ),
    "not_listed": (None, errors("not_visible", "grant monitor")),
}
# Four tables, all called ACTIVE, and one whose name is in mixed case.
PLACES = {
    "a_model": passes(20 * MINUTE),
    "another_schema": STALE,
    "another_database": fails("refresh_failed", 10 * MINUTE),
    "a_quoted_name": FRESH,
}


def declare(name):
    return dynamic_table_fresh(name, "1h", warn_after="30 min")


@pytest.fixture(
    scope="module", params=["duckdb", pytest.param("snowflake", marks=pytest.mark.snowflake)]
)
def warehouse(request):
    """PostgreSQL has no dynamic tables."""
    return request.param


@pytest.fixture(scope="module")
def project(request, new_project, warehouse):
    project = new_project(warehouse)
    if warehouse == "duckdb":
        listing = "warehouse.fixtures.dynamic_tables"
        project.table(listing, ", ".join(map(" ".join, COLUMNS.items())))
        project.set_vars(shelflife_dynamic_tables=listing)
    else:
        request.getfixturevalue("standin")
        listing = "standin.public.dynamic_tables"

    main, archive = project.warehouse.database.upper(), project.add_database("archive").upper()
    project.source("raw", **{name: [declare(name)] for name in SOURCES})
    project.table("marts.active", "t timestamp", ["2026-03-10 12:00"])
    by_dbt = {"loaded_at_field": "t", "freshness": {"error_after": {"count": 1, "period": "hour"}}}
    project.source("marts", active={"config": by_dbt, "data_tests": [declare("another_schema")]})
    project.source(
        "old", {"database": archive, "schema": "raw"}, active=[declare("another_database")]
    )
    project.source("odd", {"quoting": {"identifier": True}}, Mixed=[declare("a_quoted_name")])
    project.model("active", "select 1 as id", declare("a_model"))
    rows = [
        *((main, "BULK", f"T{n}", *listed()) for n in range(UNDECLARED)),
        *((main, "RAW", name.upper(), *row) for name, (row, _) in SOURCES.items() if row),
        (main, "ANALYTICS", "ACTIVE", *listed("2026-03-11 11:40:00+00:00")),
        (main, "MARTS", "ACTIVE", *listed(OLD)),
        (archive, "RAW", "ACTIVE", *listed(outcome="FAILED")),
        (main, "ODD", "Mixed", *listed()),
        ("ANOTHER_TEAM", "RAW", "NOT_LISTED", *listed()),
    ]
    project.insert(f"{listing} ({', '.join(COLUMNS)})", rows)
    return project


@pytest.mark.core
@pytest.mark.parametrize("name", SOURCES)
def test_state(verdicts, name):
    verdicts.assert_check(name, SOURCES[name][1])


@pytest.mark.core
@pytest.mark.parametrize("name", PLACES)
def test_place(verdicts, name):
    verdicts.assert_check(name, PLACES[name])


def test_a_test_of_refreshes_leaves_dbts_limit_on_the_rows(verdicts):
    verdicts.assert_check("source.shop.marts.active:column:t", STALE, has_test=False)


@pytest.mark.usefixtures("verdicts")
def test_the_view_lists_each_table_in_the_projects_databases_once(project):
    rows = project.sql("select * from dynamic_table_freshness")
    assert len(rows) == UNDECLARED + len(SOURCES) - 1 + len(PLACES)
    [failed] = [plain(row) for row in rows if row["name"] == "FAILED"]
    assert failed == {
        "database_name": project.warehouse.database.upper(),
        "schema_name": "RAW",
        "name": "FAILED",
        "scheduling_state": "ACTIVE",
        "suspension_reason": None,
        "last_completed_refresh": datetime(2026, 3, 11, 11, 50),
        "seconds_since_refresh": 10 * MINUTE,
        "target_lag_type": "USER_DEFINED",
        "target_lag_seconds": 600,
        "last_refresh_state": "FAILED",
        "last_refresh_message": "Division by zero",
        "listing_is_cut": False,
        "checked_at": "2026-03-11 12:00:00",
    }


def test_a_full_listing_is_said_to_be_cut(new_project):
    project = new_project()
    project.table("listing", ", ".join(map(" ".join, COLUMNS.items())))
    project.sql("insert into listing by name select 'OTHER' as database_name from range(10000)")
    project.set_vars(shelflife_dynamic_tables="analytics.listing")
    project.source("raw", beyond=[declare("beyond")])
    Verdicts.of(project).assert_check("beyond", errors("not_visible", "limit of 10000"))


@pytest.mark.snowflake
def test_a_dynamic_table_that_dbt_makes_over_a_dead_source(new_project):
    """On the real clock, and with no fixture, so that an account can confirm it."""
    project = new_project("snowflake")
    project.set_vars(shelflife_now=None)
    project.model(
        "orders",
        "select '2026-01-01'::timestamp as loaded_at",
        fresh("orders", "1h", column_name="loaded_at"),
    )
    dynamic = {
        "materialized": "dynamic_table",
        "target_lag": "30 minutes",
        "snowflake_warehouse": project.warehouse.target.get("warehouse", "standin"),
    }
    project.model(
        "rollup_of_orders",
        "select loaded_at from {{ ref('orders') }}",
        dynamic_table_fresh("refreshes", "1h"),
        fresh("has_new_rows", "1h", column_name="loaded_at"),
        fresh("holds_new_data", "1h"),
        config=dynamic,
    )
    by_folder = dynamic | {"meta": {"shelflife": {"max_staleness": "1h"}}}
    project.model("in_a_folder", "select loaded_at from {{ ref('orders') }}", config=by_folder)
    verdicts = Verdicts.of(project)
    for checks in (verdicts.view, verdicts.runner):
        assert checks.pop("model.shop.in_a_folder:dynamic_table")[None]["reason"] == "stale_input"
    expected = {
        "refreshes": "pass",
        "orders": "fail",
        "has_new_rows": "fail",
        "holds_new_data": "fail",
    }
    assert {check: verdicts.dbt[check] for check in expected} == expected
    for checks in (verdicts.view, verdicts.runner):
        assert {check: rows[None]["status"] for check, rows in checks.items()} == expected
        assert checks["holds_new_data"][None]["reason"] == "stale_input"
