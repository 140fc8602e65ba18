"""One bad table never hides the others, and a view behind the warehouse shows no wrong pass."""

import duckdb
import pytest
from snowflake.connector.errors import ProgrammingError

from integration_tests.harness import dlt_fresh, engine, fresh
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    Verdicts,
    by_check,
    errors,
    fails,
    passes,
)

RECENT, OLD = "2026-03-11 11:00", "2026-03-10 12:00"
FRESH, STALE = passes(HOUR), fails("too_old", DAY)
RAISED = (duckdb.Error, ProgrammingError)

AMONG_BAD_TABLES = {
    "fresh": FRESH,
    "missing": errors("missing_relation", "missing"),
    "stale": STALE,
    "misspelt": errors("query_failed", "no column `t`; its timestamp columns are `loaded_at`"),
    "orphaned_view": errors("query_failed", "dropped"),
    "in_a_missing_schema": errors("missing_relation", "nowhere"),
    "in_a_missing_database": errors("missing_relation", "no_such_database"),
    "not_from_dlt": errors("missing_relation", "_dlt_loads"),
}


def check(name):
    return [fresh(name, "6h", column_name="t")]


def columns_of(rows, expected):
    return {name: {c: rows[name][None][c] for c in expected[name]} for name in rows}


@pytest.fixture(scope="module")
def bad_tables(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.fresh", "t timestamp", [RECENT])
    project.table("raw.stale", "t timestamp", [OLD])
    project.table("raw.misspelt", "loaded_at timestamp", [RECENT])
    project.table("raw.dropped", "t timestamp", [RECENT])
    project.sql("create view raw.orphaned_view as select t from raw.dropped")
    # PostgreSQL lets no view outlive its table.
    project.sql("drop table raw.dropped" + " cascade" * (warehouse == "postgres"))
    project.table("raw.texts", "t text", ["not a time"])
    project.sql("create view raw.raising as select t::timestamp as t from raw.texts")
    names = ["fresh", "missing", "stale", "misspelt", "orphaned_view"]
    from_dlt = {"identifier": "fresh", "data_tests": [dlt_fresh("not_from_dlt", "6h")]}
    project.source("raw", **{name: check(name) for name in names}, from_dlt=from_dlt)
    project.source("nowhere", t=check("in_a_missing_schema"))
    project.source("far", {"database": "no_such_database"}, t=check("in_a_missing_database"))
    return project


@pytest.fixture(scope="module")
def among_bad_tables(warehouse):
    dropped_too = {"orphaned_view": errors("missing_relation", "orphaned_view")}
    return AMONG_BAD_TABLES | (dropped_too if warehouse == "postgres" else {})


@pytest.fixture(scope="module")
def verdicts(bad_tables):
    return Verdicts.of(bad_tables)


@pytest.mark.core
@pytest.mark.parametrize("name", AMONG_BAD_TABLES)
def test_among_bad_tables(verdicts, among_bad_tables, name):
    verdicts.assert_check(name, among_bad_tables[name])


@pytest.mark.core
@pytest.mark.catches("measure failed checks again")
@pytest.mark.usefixtures("verdicts")
def test_a_view_that_raises_on_its_rows_takes_no_other_check_down(bad_tables, among_bad_tables):
    """A dynamic table before its first refresh fails the same way: only once it is read."""
    bad_tables.source("views", {"schema": "raw"}, raising=check("raising"))
    expected = among_bad_tables | {"raising": errors("query_failed", "not a time")}
    run = bad_tables.shelflife("status", "--format", "json")
    assert columns_of(by_check(run.json()), expected) == expected
    statuses = bad_tables.dbt("test", "--select", "raising", "fresh", "stale", check=False).statuses
    raised = "fail" if engine.is_v2 else "error"  # in the words of each dbt
    assert [statuses[name] for name in ("raising", "fresh", "stale")] == [raised, "pass", "fail"]


# name: (type and value when the views were built, type and value since, verdict after the next run)
CHANGES = {
    "new_rows": (("timestamp", OLD), ("timestamp", RECENT), FRESH),
    "appeared": (None, ("timestamp", RECENT), FRESH),
    "naive_to_zoned": (("timestamp", RECENT), ("timestamptz", f"{OLD}:00+00:00"), STALE),
    "zoned_to_naive": (("timestamptz", f"{RECENT}:00+00:00"), ("timestamp", OLD), STALE),
    "date_to_timestamp": (
        ("date", "2026-03-11"),
        ("timestamp", "2026-03-11 01:00"),
        fails("too_old", 11 * HOUR),
    ),
    "timestamp_to_text": (
        ("timestamp", RECENT),
        ("text", "2026-03-11T11:00:00+09:00"),
        fails("too_old", 10 * HOUR),
    ),
    "text_to_timestamp": (("text", RECENT), ("timestamp", OLD), STALE),
}


def test_views_and_runner_follow_the_warehouse(new_project, warehouse):
    project = new_project(warehouse)

    def lay(step):
        for name, change in CHANGES.items():
            if table := change[step]:
                project.table(f"raw.{name}", f"t {table[0]}", [table[1]])

    def in_the_view():
        return by_check(project.sql("select * from freshness_status"))

    def in_the_runner():
        return by_check(project.shelflife("status", "--format", "json").json())

    lay(0)
    project.source("raw", **{name: check(name) for name in CHANGES})
    project.dbt("run")
    assert in_the_runner() == in_the_view()
    expected = {name: verdict for name, (*_, verdict) in CHANGES.items()}

    lay(1)
    meanwhile = {name: rows[None]["status"] for name, rows in in_the_view().items()}
    assert meanwhile == dict.fromkeys(CHANGES, "error") | {"new_rows": "pass"}
    assert columns_of(in_the_runner(), expected) == expected
    project.dbt("run", "--select", "package:shelflife")
    assert columns_of(in_the_view(), expected) == expected

    project.sql("drop table raw.appeared")
    expected["appeared"] = errors("missing_relation", "appeared")
    if warehouse == "postgres":
        assert columns_of(in_the_view(), expected) == expected
    else:
        with pytest.raises(RAISED, match=r"(?i)appeared"):
            in_the_view()
    assert columns_of(in_the_runner(), expected) == expected
    project.dbt("run", "--select", "package:shelflife")
    assert columns_of(in_the_view(), expected) == expected
