"""Every type, spelling and zone that a time comes in, on both sides of every limit.

Each case is a table with one column, `t`. Now is 2026-03-11 12:00 UTC, and no session is in UTC:
DuckDB's and the machine's are in Sydney, and the others' are in Los Angeles.
"""

import re

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    MINUTE,
    by_check,
    errors,
    fails,
    passes,
    warns,
)

pytestmark = [
    pytest.mark.core,
    pytest.mark.everyday,
    pytest.mark.catches("judge a batch of tests together"),
]

HALF_PAST_ELEVEN = 1773228600
HALF_AN_HOUR_OLD = passes(30 * MINUTE, last_updated_at="2026-03-11 11:30:00")
YESTERDAY = passes(12 * HOUR, last_updated_at="2026-03-11 00:00:00")
END_OF_TIME = fails("future_timestamp", 0, last_updated_at="9999-12-31 00:00:00")
NO_EFFECT = errors("query_failed", "timezone: Asia/Tokyo has no effect on values that carry a zone")
AWKWARD = 'it\'s "a\\b" 100% $$ {x} <b>é</b>;\n-- /* %s'


def column(kind, *values, limit="1h", **arguments):
    """`kind` is the column's type, or three of them: DuckDB's, PostgreSQL's and Snowflake's."""
    return kind, values, {"max_staleness": limit, "column_name": "t"} | arguments


LIMITS = {
    "as_old_as_the_limit": (
        column("timestamp", "2026-03-11 11:00:00"),
        passes(HOUR, max_staleness_seconds=HOUR, stale_at=NOW, checked_at=NOW, clock="column"),
    ),
    "a_second_over_the_limit": (
        column("timestamp", "2026-03-11 10:59:59"),
        fails("too_old", HOUR + 1, stale_at="2026-03-11 11:59:59"),
    ),
    "as_old_as_the_warning": (
        column("timestamp", "2026-03-11 11:30:00", warn_after="30 min"),
        passes(30 * MINUTE),
    ),
    "a_second_over_the_warning": (
        column("timestamp", "2026-03-11 11:29:59", warn_after="30 min"),
        warns("too_old", 30 * MINUTE + 1),
    ),
    "over_both_limits": (
        column("timestamp", "2026-03-11 10:59:59", warn_after="30 min"),
        fails("too_old", HOUR + 1),
    ),
    "five_seconds_ahead": (column("timestamp", "2026-03-11 12:00:05"), passes(0)),
    "five_minutes_ahead": (column("timestamp", "2026-03-11 12:05:00"), passes(0)),
    "over_five_minutes_ahead": (
        column("timestamp", "2026-03-11 12:05:01"),
        fails("future_timestamp", 0),
    ),
    "a_row_in_2099_hides_no_stall": (
        column("timestamp", "2026-03-01", "2099-01-01", limit="1d"),
        fails("future_timestamp", 0, last_updated_at="2099-01-01 00:00:00"),
    ),
    "an_end_of_time_marker": (
        column("timestamp", "2026-03-01", "9999-12-31 23:59:59", timezone="America/New_York"),
        fails("future_timestamp", 0),
    ),
    "a_start_of_time_marker": (
        column("timestamp", "0001-01-01", timezone="Asia/Tokyo"),
        fails("too_old", 739685 * DAY + 12 * HOUR, last_updated_at="0001-01-01 00:00:00"),
    ),
    "a_century_old": (column("timestamp", "1926-03-11 12:00"), fails("too_old", 36525 * DAY)),
}

TIMESTAMPS = {
    "naive_is_utc": (column("timestamp", "2026-03-11 11:30", "2026-03-01", None), HALF_AN_HOUR_OLD),
    "naive_in_tokyo": (
        column("timestamp", "2026-03-11 10:00", limit="6h", timezone="Asia/Tokyo"),
        fails("too_old", 11 * HOUR, last_updated_at="2026-03-11 01:00:00"),
    ),
    "naive_in_summer_time": (
        column("timestamp", "2026-03-11 07:30", timezone="America/New_York"),
        HALF_AN_HOUR_OLD,
    ),
    "naive_before_summer_time": (
        column("timestamp", "2026-03-07 07:00", limit="4d", timezone="America/New_York"),
        passes(4 * DAY),
    ),
    "naive_in_an_unstated_eastern_zone": (
        column("timestamp", "2026-03-11 20:30"),
        fails("future_timestamp", 0),
    ),
    "zoned": (
        column("timestamptz", "2026-03-11 13:00:00+02:00", "2026-03-11 06:30:00-05:00"),
        HALF_AN_HOUR_OLD,
    ),
    "zoned_has_no_use_for_a_timezone": (
        column(
            ("timestamptz", "timestamptz", "timestamp_ltz"),
            "2026-03-11 11:30:00+00:00",
            timezone="Asia/Tokyo",
        ),
        NO_EFFECT,
    ),
    "zoned_and_said_to_be_utc": (
        column("timestamptz", "2026-03-11 11:30:00+00:00", timezone="UTC"),
        HALF_AN_HOUR_OLD,
    ),
    "zoned_with_a_timezone_for_its_schedule": (
        column(
            "timestamptz",
            "2026-03-11 11:30:00+00:00",
            timezone="Asia/Tokyo",
            schedule="0 20 * * *",
            grace="1h",
        ),
        HALF_AN_HOUR_OLD | {"next_due_at": "2026-03-12 12:00:00"},
    ),
    "second_precision": (
        column(("timestamp_s", "timestamp(0)", "timestamp_ntz(0)"), "2026-03-11 11:30:00"),
        HALF_AN_HOUR_OLD,
    ),
    "millisecond_precision": (
        column(("timestamp_ms", "timestamp(3)", "timestamp_ntz(3)"), "2026-03-11 11:00:00.250"),
        passes(HOUR - 1),
    ),
    "nanosecond_precision": (
        column(
            ("timestamp_ns", "timestamp(6)", "timestamp_ntz(9)"), "2026-03-11 10:59:58.999999001"
        ),
        fails("too_old", HOUR + 1),
    ),
}

DATES = {
    "yesterday": (column("date", "2026-03-10", limit="1d"), YESTERDAY),
    "yesterday_over_the_limit": (
        column("date", "2026-03-10", limit="11h 59m 59s"),
        fails("too_old", 12 * HOUR),
    ),
    "today": (column("date", "2026-03-11", limit="1d"), passes(0, last_updated_at=NOW)),
    "tomorrow": (column("date", "2026-03-12", limit="1d"), fails("future_timestamp", 0)),
    "yesterday_in_tokyo": (
        column("date", "2026-03-10", limit="1d", timezone="Asia/Tokyo"),
        passes(21 * HOUR, last_updated_at="2026-03-10 15:00:00"),
    ),
    "already_today_in_auckland": (
        column("date", "2026-03-12", limit="1d", timezone="Pacific/Auckland"),
        passes(0, last_updated_at=NOW),
    ),
    "a_day_of_23_hours": (
        column("date", "2026-03-08", limit="3d", timezone="America/New_York"),
        passes(2 * DAY + 8 * HOUR, last_updated_at="2026-03-09 04:00:00"),
    ),
    "the_last_date": (column("date", "2026-03-01", "9999-12-31"), fails("future_timestamp", 0)),
}

TEXT = {
    "text_is_parsed_before_it_is_compared": (
        column("text", "2026-03-11T13:00:00+02:00", "2026-03-11T11:30:00Z"),
        HALF_AN_HOUR_OLD,
    ),
    "text_without_a_zone": (column("text", "2026-03-11 11:30:00"), HALF_AN_HOUR_OLD),
    "text_without_seconds": (column("text", "2026-03-11T11:30"), HALF_AN_HOUR_OLD),
    "text_with_a_zone_and_no_seconds": (column("text", "2026-03-11T11:30Z"), HALF_AN_HOUR_OLD),
    "text_with_a_space_before_its_offset": (
        column("text", "2026-03-11 04:30:00.000 -0700"),
        HALF_AN_HOUR_OLD,
    ),
    "text_with_an_offset_in_hours": (column("text", "2026-03-11 13:30:00+02"), HALF_AN_HOUR_OLD),
    "text_with_an_odd_offset": (column("text", "2026-03-11T17:15:00+05:45"), HALF_AN_HOUR_OLD),
    "text_in_lower_case_and_padded": (column("text", " 2026-03-11t11:30:00z "), HALF_AN_HOUR_OLD),
    "text_ending_in_utc": (column("text", "2026-03-11 11:30:00 UTC"), HALF_AN_HOUR_OLD),
    "text_zoned_and_naive_mixed": (
        column("text", "2026-03-11 20:00:00", "2026-03-11T11:30:00Z", timezone="Asia/Tokyo"),
        HALF_AN_HOUR_OLD,
    ),
    "zoned_text_has_no_use_for_a_timezone": (
        column("text", "2026-03-11T11:30:00Z", timezone="Asia/Tokyo"),
        NO_EFFECT,
    ),
    "text_date": (column("text", "2026-03-10", limit="1d"), YESTERDAY),
    "text_epoch": (column("text", str(HALF_PAST_ELEVEN)), HALF_AN_HOUR_OLD),
    "text_partly_unreadable": (
        column("text", "n/a", "", "2026-13-45 00:00:00", "infinity", "2026-03-11 11:30:00"),
        HALF_AN_HOUR_OLD,
    ),
    "text_unreadable": (column("text", "last Tuesday"), errors("query_failed", "last Tuesday")),
    "text_unreadable_is_not_empty": (
        column("text", "11/03/2026", allow_empty=True),
        errors("query_failed", "11/03/2026"),
    ),
    "text_before_the_year_one": (column("text", "0000-01-01"), errors("query_failed", "0000")),
    "text_past_the_year_9999": (column("text", "9999-12-31T23:59:59-05:00"), END_OF_TIME),
}

NUMBERS = {
    "epoch_seconds": (column("integer", HALF_PAST_ELEVEN, 0), HALF_AN_HOUR_OLD),
    "epoch_milliseconds": (column("bigint", HALF_PAST_ELEVEN * 10**3), HALF_AN_HOUR_OLD),
    "epoch_microseconds": (column("bigint", HALF_PAST_ELEVEN * 10**6), HALF_AN_HOUR_OLD),
    "epoch_nanoseconds": (column("bigint", HALF_PAST_ELEVEN * 10**9), HALF_AN_HOUR_OLD),
    "epoch_float": (column("double precision", float(HALF_PAST_ELEVEN)), HALF_AN_HOUR_OLD),
    "epoch_decimal": (column("decimal(18, 3)", HALF_PAST_ELEVEN), HALF_AN_HOUR_OLD),
    "epoch_units_mixed": (
        column("bigint", HALF_PAST_ELEVEN, (HALF_PAST_ELEVEN - DAY) * 10**3),
        HALF_AN_HOUR_OLD,
    ),
    "an_epoch_has_no_use_for_a_timezone": (
        column("bigint", HALF_PAST_ELEVEN, timezone="Asia/Tokyo"),
        NO_EFFECT,
    ),
    "epoch_beside_sentinels": (
        column("bigint", HALF_PAST_ELEVEN, -1, -(2**63) + 1),
        HALF_AN_HOUR_OLD,
    ),
    "integer_date": (column("integer", 20260310, 20260301, limit="1d"), YESTERDAY),
    "digits_to_the_second": (column("bigint", 20260311113000, 20260301000000), HALF_AN_HOUR_OLD),
    "digits_to_the_minute": (column("bigint", 202603111130), HALF_AN_HOUR_OLD),
    "digits_to_the_millisecond": (column("bigint", 20260311113000250), HALF_AN_HOUR_OLD),
    "digits_as_text_in_tokyo": (
        column("text", "20260311203000", timezone="Asia/Tokyo"),
        HALF_AN_HOUR_OLD,
    ),
    "digits_that_are_no_time": (
        column("bigint", 20261345113000),
        errors("query_failed", "20261345113000"),
    ),
    "integer_that_is_no_date": (
        column("integer", 20261345, allow_empty=True),
        errors("query_failed", "20261345"),
    ),
}

EMPTINESS = {
    "no_rows": (column("timestamp"), fails("no_data", last_updated_at=None)),
    "only_nulls": (column("timestamptz", None, None), fails("no_data")),
    "only_null_text": (column("text", None), fails("no_data")),
    "no_rows_allowed": (column("date", allow_empty=True), passes(None)),
    "only_nulls_allowed": (column("bigint", None, allow_empty=True), passes(None)),
    "allow_empty_excuses_no_old_rows": (
        column("timestamp", "2026-03-10 12:00", allow_empty=True),
        fails("too_old", DAY),
    ),
}

SETTINGS = {
    "an_expression": (
        column("text", "at 2026-03-11 11:30:00", column_name="substr(t, 4)::timestamp"),
        HALF_AN_HOUR_OLD,
    ),
    "a_misspelt_column": (
        column("timestamp", NOW, column_name="laoded_at"),
        errors("query_failed", "laoded_at"),
    ),
    "where_hides_the_fresh_row": (
        column(
            "timestamp",
            NOW,
            "2026-03-10 12:00",
            config={"where": "extract(day from t) = 10 or t is null"},
        ),
        fails("too_old", DAY),
    ),
    "where_hides_every_row": (
        column("timestamp", NOW, config={"where": "t is null"}),
        fails("no_data"),
    ),
    "severity_warn": (
        column("timestamp", "2026-03-10 12:00", config={"severity": "warn"}),
        warns("too_old", DAY),
    ),
    "severity_warn_leaves_an_error": (
        column("timestamp", NOW, column_name="laoded_at", config={"severity": "warn"}),
        errors("query_failed", "laoded_at"),
    ),
    "labels_stay_text": (
        column(
            "timestamp",
            NOW,
            description=AWKWARD,
            config={"tags": ["finance"], "meta": {"owner": "O'Neil"}},
        ),
        passes(0, description=AWKWARD, owner="O'Neil", tags="finance"),
    ),
}

OUT_OF_RANGE = {
    "infinity": (column("timestamp", "2026-03-01", "infinity"), END_OF_TIME),
    "infinite_date": (column("date", "infinity"), END_OF_TIME),
    "past_the_year_9999": (column("timestamptz", "12026-03-11 00:00:00+00"), END_OF_TIME),
    "a_date_past_every_timestamp": (column("date", "5000000-01-01"), END_OF_TIME),
    "minus_infinity": (column("date", "-infinity"), errors("query_failed", "-infinity")),
    "minus_infinity_is_not_empty": (
        column("timestamptz", "-infinity", allow_empty=True),
        errors("query_failed", "-infinity"),
    ),
    "minus_infinity_beside_a_time": (
        column("timestamp", "-infinity", "2026-03-11 11:30"),
        HALF_AN_HOUR_OLD,
    ),
    "only_not_a_number": (column("double precision", "nan", "-inf"), errors("query_failed", "nan")),
    "not_a_number": (column("double precision", "nan", "inf", HALF_PAST_ELEVEN), HALF_AN_HOUR_OLD),
}

NO_TIME = {"a_column_that_is_no_time": (column("boolean", "true"), errors("query_failed", "true"))}

ONLY_ON = {
    "duckdb": {
        **NO_TIME,
        **OUT_OF_RANGE,
        "before_the_year_one": (
            column("timestamp", "0044-03-15 (BC) 12:00:00"),
            errors("query_failed", "a year BC"),
        ),
        "unsigned_epoch": (column("ubigint", HALF_PAST_ELEVEN), HALF_AN_HOUR_OLD),
    },
    "postgres": {
        **OUT_OF_RANGE,
        "before_the_year_one": (
            column("timestamp", "0044-03-15 12:00:00 BC"),
            errors("query_failed", "a year BC"),
        ),
        "a_path_in_json": (
            column("jsonb", '{"at": "2026-03-11T11:30:00Z"}', column_name="t ->> 'at'"),
            HALF_AN_HOUR_OLD,
        ),
        "padded_text": (column("char(30)", "2026-03-11 11:30:00"), HALF_AN_HOUR_OLD),
        "collated_text": (column('varchar(30) collate "C"', "2026-03-11 11:30"), HALF_AN_HOUR_OLD),
        "a_day_that_does_not_exist": (
            column("text", "2026-02-29 11:30", "2026-03-11 11:61", "2026-03-11 11:30"),
            HALF_AN_HOUR_OLD,
        ),
        "a_column_that_is_no_time": (column("boolean", "true"), errors("query_failed", "boolean")),
    },
    "snowflake": {
        **NO_TIME,
        "a_path_in_a_variant": (
            column("text", '{"at": "2026-03-11T11:30:00Z"}', column_name="parse_json(t):at"),
            HALF_AN_HOUR_OLD,
        ),
    },
}

CASES = LIMITS | TIMESTAMPS | DATES | TEXT | NUMBERS | EMPTINESS | SETTINGS


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.env["TZ"] = "Australia/Sydney"
    if warehouse == "duckdb":
        project.set_target(settings={"TimeZone": "Australia/Sydney"})
    tests = {}
    for name, ((kind, values, arguments), _) in (CASES | ONLY_ON[warehouse]).items():
        own = kind[list(ONLY_ON).index(warehouse)] if isinstance(kind, tuple) else kind
        project.table(f"raw.{name}", f"t {own}", values)
        tests[name] = [fresh(name, **arguments)]
    project.source("raw", **tests)
    return project


@pytest.mark.parametrize("name", CASES)
def test_verdict(verdicts, name):
    verdicts.assert_check(name, CASES[name][1] | {"check_name": name})


def test_values_that_only_this_warehouse_has(verdicts, warehouse):
    for name, (_, expected) in ONLY_ON[warehouse].items():
        verdicts.assert_check(name, expected)


def test_no_check_is_added_or_left_out(verdicts, warehouse):
    assert set(verdicts.view) == set(verdicts.runner) == {*CASES, *ONLY_ON[warehouse]}


@pytest.mark.usefixtures("verdicts")
@pytest.mark.parametrize("name", ["naive_in_tokyo", "zoned", "yesterday"])
def test_a_time_column_is_read_only_through_a_bare_max(project, name):
    """Warehouses answer that from metadata, without a scan."""
    [compiled] = project.path.glob(f"target/compiled/shop/**/{name}.sql")
    uses = re.findall(r"(\w*\(?)\bt\b(\)?)", compiled.read_text())
    assert set(uses) == {("max(", ")")}


@pytest.mark.usefixtures("verdicts")
def test_a_tick_records_every_value(project):
    run = project.shelflife("check")
    assert run.code == 1, run.output
    latest = by_check(project.sql("select check_id, group_key, status from freshness_latest"))
    assert latest == by_check(
        project.sql("select check_id, group_key, status from freshness_status")
    )
