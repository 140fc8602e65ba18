"""A few drafts catch what a draft on every table does, and stop no build."""

import shutil
from datetime import datetime, timedelta

import pytest

from integration_tests.harness import NOW
from integration_tests.harness.drafts import declarations, draft, on_lineage, written
from integration_tests.harness.lineage import MOVING_CLOCK, exposure, reading, relation

pytestmark = [pytest.mark.wider]

START, DAY = datetime.fromisoformat(NOW), timedelta(days=1)
LATER = START + 3 * DAY
FEEDS = ("orders", "payments", "users")
ROWS = "select id, loaded_at from "
VIEW = "{{ config(materialized='view') }}\n"
MODELS = {
    "staging/stg_orders": VIEW + ROWS + relation("raw.orders"),
    "middle/cleaned": ROWS + relation("stg_orders"),
    "middle/enriched": ROWS + relation("cleaned"),
    "middle/joined": reading("enriched", "raw.payments"),
    "middle/people": reading("history"),
    "middle/sizes": "select 1 as id",
    "middle/events": (
        f"{{{{ config(materialized='incremental') }}}}\n{ROWS}{relation('raw.payments')}"
        " {% if is_incremental() %} where id > (select max(id) from {{ this }})"
        " and {{ env_var('TAKES_ROWS', 'true') }} {% endif %}"
    ),
    "marts/base": reading("joined"),
    "marts/revenue": reading("base", "sizes"),
    "marts/churn": reading("people", "events"),
    "marts/unused": "{{ config(materialized='ephemeral') }}" + reading("churn"),
    "odd/report": VIEW + reading("joined"),
}
NEVER_BUILT = {"board", "unused"}  # an exposure and an ephemeral model
LOOK = "Look them over, and run `shelflife status`."
SNAPSHOT = """\
snapshots:
  - name: history
    relation: source('raw', 'users')
    config:
      strategy: check
      unique_key: id
      check_cols: all
"""


def load(project, now, stalled=None):
    for name in FEEDS:
        last = START if name == stalled else now
        days = [START + n * DAY for n in range(-20, (last - START).days + 1)]
        project.table(f"raw.{name}", "id int, loaded_at timestamp", enumerate(days))
    project.env["NOW"] = str(now)


def drafted(project, *selection):
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.configure({"models": {"shop": {"+materialized": "table"}}})
    project.table("raw.codes", "id int", [1])
    project.source("raw", **{name: {} for name in (*FEEDS, "codes")})
    project.write("snapshots/history.yml", SNAPSHOT)
    project.write("models/uses.yml", {"exposures": [exposure("board", "revenue")]})
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    load(project, START)
    project.dbt("build")
    project.printed = project.shelflife("suggest", *selection).stdout
    project.first = project.shelflife("suggest", "--write", *selection)
    assert project.first.code == 0, project.first.output
    project.dbt("build")
    shutil.copy(project.warehouse.path, project.path / "healthy.copy")
    return project


@pytest.fixture(scope="module")
def few(new_project):
    return drafted(new_project())


@pytest.fixture(scope="module")
def every(new_project):
    return drafted(new_project(), "--select", "package:shop")


def days_later(project, stalled=None, skipped=None, **env):
    shutil.copy(project.path / "healthy.copy", project.warehouse.path)
    load(project, LATER, stalled)
    run = project.dbt("build", "--exclude", "package:shelflife", *filter(None, [skipped]), env=env)
    assert {name for name, status in run.statuses.items() if status != "success"} <= NEVER_BUILT


def statuses(project):
    rows = project.shelflife("status", "--format", "json").json()
    return {row["asset_name"]: row["status"] for row in rows}


def flagged(project):
    return {name for name, status in statuses(project).items() if status != "pass"}


@pytest.mark.core
def test_the_drafts_are_of_what_people_read_and_of_what_only_its_own_check_catches(few):
    assert written(few) == {
        "raw": draft("30h", "loaded_at"),
        "raw.codes": False,
        "shop/marts/": on_lineage("60h"),
        "report": on_lineage("60h"),
        "board": draft("60h"),
        "enriched": draft("30h", "loaded_at"),
        "events": draft("30h", "loaded_at"),
        "history": on_lineage("60h"),
        "sizes": on_lineage("30h"),
    }
    assert declarations(few.printed) == written(few)
    assert few.first.stderr.splitlines() == [
        "dbt_project.yml: added marts (3 models).",
        "models/middle/_shelflife.yml: added enriched, events, sizes.",
        "models/odd/_shelflife.yml: added report.",
        "models/sources/raw.yml: added raw (3 tables), raw.codes.",
        "models/uses.yml: added board.",
        "snapshots/history.yml: added history.",
        f"Added 9 drafts for 12 checks, with 7 placeholders. {LOOK}",
        "A Shelflife check with `draft: true` only warns. Delete that to confirm it.",
    ]


@pytest.mark.core
def test_they_pass_and_a_second_run_changes_nothing(few):
    days_later(few)
    assert list(statuses(few).values()) == ["pass"] * 12
    assert few.shelflife("suggest", "--write").stderr.startswith("Nothing was changed")


def test_select_drafts_all_that_it_selects(every):
    days_later(every)
    models = {name.partition("/")[2] for name in MODELS} - {"unused"}
    feeds = {f"raw.{name}" for name in FEEDS}
    assert statuses(every) == dict.fromkeys(models | feeds | {"history", "board"}, "pass")


AFTER_JOINED = {"base", "revenue", "report", "board"}
FAULTS = {  # the fault, what the few drafts flag, and what else a draft on everything does
    "orders stall": (
        {"stalled": "orders"},
        {"raw.orders", "enriched", *AFTER_JOINED},
        {"stg_orders", "cleaned", "joined"},
    ),
    "users stall": ({"stalled": "users"}, {"raw.users", "history", "churn"}, {"people"}),
    "a table with a column is not built": (
        {"skipped": "cleaned"},
        {"enriched", *AFTER_JOINED},
        {"cleaned", "joined"},
    ),
    "a table with none is not built": ({"skipped": "people"}, {"churn"}, {"people"}),
    "a table with no source is not built": ({"skipped": "sizes"}, {"sizes"}, set()),
    "an incremental model takes no rows": ({"TAKES_ROWS": "false"}, {"events", "churn"}, set()),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_flagged_on_all_that_people_read_as_with_a_draft_on_everything(few, every, name):
    fault, expected, in_the_middle = FAULTS[name]
    days_later(few, **fault)
    days_later(every, **fault)
    assert (flagged(few), flagged(every)) == (expected, expected | in_the_middle)


@pytest.mark.core
def test_a_late_feed_stops_no_build_and_rebuild_heals_the_drafts(few):
    days_later(few, stalled="payments")
    run = few.dbt("build")
    assert {name for name, status in run.statuses.items() if status == "skipped"} <= NEVER_BUILT
    assert "Shelflife: WARN raw.payments.loaded_at: Last updated 3d ago" in run.output
    assert flagged(few) == {"raw.payments", "events", "churn", *AFTER_JOINED}
    assert few.shelflife("rebuild", "--dry-run").stdout == ""
    load(few, LATER)
    assert few.shelflife("rebuild").code == 0
    assert flagged(few) == set()
