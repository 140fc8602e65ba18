"""Drafts for models that hide a stall behind a calendar, or a table that only a macro names."""

from datetime import datetime, timedelta

import pytest

from integration_tests.harness import NOW
from integration_tests.harness.drafts import draft, on_lineage, written
from integration_tests.harness.lineage import MOVING_CLOCK, relation, run_at

pytestmark = [pytest.mark.wider]

START, DAY = datetime.fromisoformat(NOW), timedelta(days=1)
ORDERS, CODES, CALENDAR = map(relation, ("raw.orders", "raw.codes", "calendar"))
DAYS = "generate_series(date '2025-01-01', timestamp '{{ env_var(\"NOW\") }}', interval 1 day) t(d)"
MODELS = {
    "calendar": f"{{{{ config(materialized='view') }}}} select d::date as day from {DAYS}",
    "joined": f"select day from {CALENDAR} left join {ORDERS} on day = loaded_at::date",
    "spine": f"select d as date_day from {DAYS} left join {ORDERS} on d = loaded_at::date",
    "cohorts": (
        "{{ config(materialized='incremental', unique_key='month') }}"
        f" select distinct date_trunc('month', day) as month from {CALENDAR}, {ORDERS}"
    ),
    "coded": f"select day from {CALENDAR}, {CODES}, {ORDERS} where day = loaded_at::date",
    "summed": f"select distinct loaded_at::date as day from {ORDERS}",
    "timed": f"select loaded_at from {ORDERS} join {CALENDAR} on day = loaded_at::date",
}


def load(project, table, last, days=20):
    project.table(f"raw.{table}", "loaded_at timestamp", [last - n * DAY for n in range(days)])


def drafted(project, models, *tables):
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.configure({"models": {"shop": {"+materialized": "table"}}})
    project.source("raw", **{table: {} for table in tables})
    for name, sql in models.items():
        project.write(f"models/{name}/{name}.sql", sql)
    run_at(project, NOW, "run")
    assert project.shelflife("suggest", "--write").code == 0
    return written(project)


def flagged_at(project, time):
    run_at(project, str(time), "run")
    rows = project.shelflife("status", "--format", "json").json()
    return {row["asset_name"] for row in rows if row["status"] != "pass"}


def test_a_column_that_follows_a_calendar_is_no_clock(new_project):
    project = new_project()
    load(project, "orders", START)
    load(project, "young", START, days=3)  # a placeholder, which still agrees with `orders`
    project.table("raw.codes", "id int", [1])
    assert drafted(project, MODELS, "orders", "young", "codes") == {
        "raw": draft("30h", "loaded_at"),
        "raw.codes": False,
        "coded": draft("30h", "day"),
        "joined": on_lineage("60h"),
        "spine": on_lineage("60h"),
        "cohorts": on_lineage("60h", allow_no_new_rows=True),
        "summed": draft("30h", "day"),
        "timed": draft("30h", "loaded_at"),
    }
    assert (
        "# As for raw.young. Placeholder" in (project.path / "models/sources/raw.yml").read_text()
    )

    for table in ("orders", "young"):
        load(project, table, START + 3 * DAY)
    assert flagged_at(project, START + 3 * DAY) == set()
    load(project, "young", START + 6 * DAY)
    assert flagged_at(project, START + 6 * DAY) == {"raw.orders", *MODELS} - {"calendar"}


@pytest.mark.v1("dbt v2 does not give a model's compiled SQL")
def test_a_table_that_a_macro_names_is_treated_as_one_that_sql_names(new_project):
    project = new_project()
    load(project, "orders", START)
    load(project, "events", START)
    project.write("macros/own.sql", "{% macro events() %} raw.events {% endmacro %}")
    models = {
        "base": f"select 1 as id from {ORDERS}, {{{{ events() }}}}",
        "mart": f"select id from {relation('base')}",
    }
    assert drafted(project, models, "orders") == {
        "raw.orders": draft("30h", "loaded_at"),
        "base": False,
        "mart": on_lineage("60h"),
    }
    assert flagged_at(project, START) == set()
