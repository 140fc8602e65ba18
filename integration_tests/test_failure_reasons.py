"""dbt's own output says why a Shelflife test failed."""

import re

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import on_ts, reading

pytestmark = pytest.mark.core

RECENT, OLD = "2026-03-11 11:30", "2026-03-11 09:00"
ORDERS = "FAIL orders: Last updated 3h ago, over the limit of 1h."
MART = "FAIL mart: Its data from raw.orders is 3h old, over the limit of 2h."
CHASE = "Chase the data of raw.orders."


def said(run):
    return re.findall(r"Shelflife: (.*)", run.output)


@pytest.fixture
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.orders", "ts timestamp", [OLD])
    project.table("raw.shops", "city text, ts timestamp", [("Oslo", RECENT), ("{{ 1 }}'s", OLD)])
    project.source(
        "raw",
        orders=on_ts("orders", "1h") + on_ts("patient", "4h"),
        shops=on_ts("shops", "4h", warn_after="2h", group_by="city"),
    )
    project.model("mart", reading("raw.orders"), fresh("mart", "2h"))
    project.model("copy", "select * from {{ source('raw', 'orders') }}", *on_ts("copy", "2h"))
    return project


def test_before_anything_is_stored(project):
    run = project.dbt("test", "--select", "orders", "patient", check=False)
    assert (run.code, said(run)) == (1, [ORDERS])


def test_each_line_has_the_age_the_limit_and_the_cause(project):
    project.dbt("run")
    assert said(project.dbt("test", check=False)) == [
        f"FAIL copy: Last updated 3h ago, over the limit of 2h. {CHASE}",
        f"{MART} {CHASE}",
        ORDERS,
        "WARN shops [{{ 1 }}'s]: Last updated 3h ago, over the warning limit of 2h.",
    ]


@pytest.mark.wider
def test_a_build_says_it_of_the_table_as_just_built(project):
    project.dbt("run")
    project.insert("raw.orders", ["2026-03-11 09:30"])
    assert said(project.dbt("build", "--select", "copy", check=False)) == [
        f"FAIL copy: Last updated 2h 30m ago, over the limit of 2h. {CHASE}"
    ]


@pytest.mark.wider
def test_a_table_that_is_behind_its_source_is_to_be_rebuilt(project):
    project.dbt("run")
    project.insert("raw.orders", [RECENT])
    assert said(project.dbt("test", "--select", "mart", check=False)) == [
        f"{MART} Rebuild it, with dbt build --select +mart."
    ]
