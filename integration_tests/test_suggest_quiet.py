"""A healthy project of every kind of model has no failure and no warning after `suggest --write`.

It is then spoilt, to see what `explain` and the report say. Each stage changes the one project, so
its fixture keeps what was seen then, and the tests read only that.
"""

import html
import re
from datetime import datetime, timedelta
from types import SimpleNamespace

import click
import pytest
import yaml

from integration_tests.harness import NOW
from integration_tests.harness.drafts import draft, on_lineage, written
from integration_tests.harness.lineage import MOVING_CLOCK, reading, relation
from integration_tests.harness.ticks import Ticks
from shelflife.commands.explain.explanation import explain
from shelflife.commands.report.writing import write_report

pytestmark = [pytest.mark.wider]

START, HOUR, DAY = datetime.fromisoformat(NOW), timedelta(hours=1), timedelta(days=1)
ROWS = "select id, loaded_at from "
HIGH_WATER = (
    "{% if is_incremental() %} and loaded_at > (select max(loaded_at) from {{ this }}) {% endif %}"
)
WINDOW = (
    "{% if is_incremental() %} where loaded_at > "
    "timestamp '{{ env_var(\"NOW\") }}' - interval '3 days' {% endif %}"
)
BATCHES = "event_time='loaded_at', batch_size='month', begin='2026-01-01'"
INCREMENTAL = "materialized='incremental'"
MODELS = {  # by name: its config and its SQL
    "stg_orders": ("materialized='view', event_time='loaded_at'", ROWS + relation("raw.orders")),
    "stg_rates": ("materialized='view'", "select id from raw.rates"),
    "high_water": (INCREMENTAL, f"{ROWS}{relation('stg_orders')} where true {HIGH_WATER}"),
    "windowed": (f"{INCREMENTAL}, unique_key='id'", f"{ROWS}{relation('stg_orders')} {WINDOW}"),
    "batched": (
        f"{INCREMENTAL}, incremental_strategy='microbatch', {BATCHES}",
        ROWS + relation("stg_orders"),
    ),
    "rare": (INCREMENTAL, f"{ROWS}{relation('stg_orders')} where id % 96 = 0 {HIGH_WATER}"),
    "dim_weekly": ("", reading("raw.orders", "raw.stores", "sizes")),
    "by_hand": ("", "select id from raw.rates"),
    "mart": (
        "",
        reading(
            *("high_water", "windowed", "batched", "rare", "dim_weekly", "by_hand", "stg_rates"),
            *("history", "raw.stores", "raw.codes", "raw.ledger"),
        ),
    ),
    "over_stores": ("", reading("raw.stores")),
}
SOURCES = """\
sources:
  - name: raw
    tables:
      - name: orders
      - name: ledger
      - name: stores
      - name: codes
        config:
          meta:
            owner: Finance
"""
SNAPSHOT = """\
snapshots:
  - name: history
    relation: source('raw', 'orders')
    config: {strategy: check, unique_key: id, check_cols: all}
"""
BOARD = {"name": "board", "type": "dashboard", "owner": {"name": "Ana"}}


def load(project, now):
    """Orders come hourly, and the ledger daily, eight hours before the builds."""
    first = START - 50 * DAY
    hours = [first + n * HOUR for n in range((now - first) // HOUR + 1)]
    project.table("raw.orders", "id int, loaded_at timestamp", enumerate(hours))
    project.table("raw.ledger", "loaded_at timestamp", [at for at in hours if at.hour == 4])
    project.env["NOW"] = str(now)


def build(project, now, *arguments):
    load(project, now)
    batches = ["--event-time-start", "2026-03-01", "--event-time-end", "2026-04-01"]
    return project.dbt("build", *batches, *arguments)


def troubles(project):
    """By `shelflife status`, `dbt test` and the view of dashboards."""
    rows = yaml.safe_load(project.shelflife("status", "--format", "json").stdout)
    assert len(rows) == 13
    tests = project.dbt("test", check=False).results
    boards = project.sql("select * from freshness_exposure_status")
    return [
        *(row["message"] for row in (*rows, *boards) if row["status"] != "pass"),
        *(name for name, test in tests.items() if test["status"] not in {"pass", "success"}),
    ]


def words(text):
    return " ".join(text.replace("#", " ").split())


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.configure({"models": {"shop": {"+materialized": "table"}}})
    project.table(
        "raw.stores", "opened_at timestamp", [START - n * DAY for n in range(90, 999, 200)]
    )
    for name in ("codes", "rates"):
        project.table(f"raw.{name}", "id int", [1])
    project.write("models/sources.yml", SOURCES)
    project.write("snapshots/history.yml", SNAPSHOT)
    project.write("seeds/sizes.csv", "id\n1\n")
    project.write("models/uses.yml", {"exposures": [BOARD | {"depends_on": ["ref('mart')"]}]})
    for name, (config, sql) in MODELS.items():
        project.write(f"models/{name}.sql", f"{{{{ config({config}) }}}}\n{sql}" if config else sql)
    build(project, START)

    paces = {f"model.shop.{name}": DAY for name in MODELS} | {"snapshot.shop.history": DAY}
    paces["model.shop.dim_weekly"] = 7 * DAY
    project.insert(
        "analytics.shelflife__shop__builds (asset_id, built_at)",
        [(id_, START - n * pace) for id_, pace in paces.items() for n in range(1, 9)],
    )
    return project


@pytest.fixture(scope="module")
def first_day(project):
    run = project.shelflife("suggest", "--write")
    assert run.code == 0, run.output
    build(project, START)
    return SimpleNamespace(
        printed=words(run.stdout),
        drafts=written(project),
        sources=words((project.path / "models/sources.yml").read_text()),
        troubles=troubles(project),
        second_run=project.shelflife("suggest", "--write"),
    )


def test_the_drafts(first_day):
    assert first_day.drafts == {
        "raw.orders": draft("2h", "loaded_at"),
        "raw.ledger": draft("30h", "loaded_at"),
        "raw.stores": draft("240d", "opened_at"),
        "raw.codes": False,
        "stg_rates": False,
        "by_hand": draft("30h", test="fresh", meta=False),
        "high_water": draft("30h", "loaded_at"),
        "windowed": draft("30h", "loaded_at"),
        "batched": draft("30h", "loaded_at"),
        "rare": draft("8d", "loaded_at", allow_no_new_rows=True),
        "history": draft("30h", test="fresh"),  # its config is in flow style
        "dim_weekly": on_lineage("9d", reference_data=True),
        "over_stores": on_lineage("30h"),
        "mart": on_lineage("60h"),
        "board": draft("60h"),
    }


def test_the_output_and_a_comment_say_where_old_data_can_pass(first_day):
    listed = first_day.printed.partition(" Left out:")[0].split(" - ")
    assert sorted(listed) == [
        "Where old data can pass:",
        "dim_weekly is reference data, so its readers accept data up to 9d old.",
        "rare may go 8d with no new rows, unseen by its readers.",
        "raw.codes is opted out. No column tells when it was last updated.",
        "raw.rates, which by_hand reads with no source() or ref(), is opted out.",
        "raw.rates, which stg_rates reads with no source() or ref(), is opted out.",
    ]
    assert "So what reads it passes however old it is." in first_day.sources


def test_nothing_fails_or_warns_and_a_second_run_has_nothing_to_say(first_day):
    assert first_day.troubles == []
    assert first_day.second_run.stderr.startswith("Nothing was changed")
    assert first_day.second_run.stdout == ""


@pytest.fixture(scope="module")
def week_later(project, first_day):  # noqa: ARG001
    """The hour before the weekly build. The days between are left out, but for the last two."""
    for day in (5, 6):
        build(
            project, START + day * DAY, "--exclude", "dim_weekly", "--indirect-selection=cautious"
        )
    load(project, START + 7 * DAY - HOUR)
    project.dbt("run", "--select", "package:shelflife")
    return SimpleNamespace(troubles=troubles(project), told=told(project, "mart"))


def test_it_is_still_quiet_when_the_data_is_at_its_oldest(week_later):
    assert week_later.troubles == []


def section(text, heading, following):
    return text.partition(f" {heading} ")[2].partition(f" {following} ")[0]


def told(project, *names):
    """What `explain` says of each name, and the report's text."""
    sensor = Ticks(project).sensor
    sensor.set_clock = datetime.fromisoformat(project.env["NOW"])
    texts = [click.unstyle(explain(sensor, name)[0]) for name in names]
    write_report(sensor, project.path / "report.html")
    page = (project.path / "report.html").read_text().replace("<wbr>", "")
    page = words(html.unescape(re.sub("(?s)<(script|style).*?</\\1>|<[^>]*>", " ", page)))
    return *map(words, texts), page


def test_older_data_is_shown_with_the_limit_that_allows_it(week_later):
    mart, page = week_later.told
    assert section(mart, "How the data got here", "Check") == (
        "✓ pass raw.stores data 96d 23h old"
        " ✓ pass → dim_weekly holds data 96d 23h old; built 6d 23h ago; reference data"
        " ✓ pass → mart holds data 96d 23h old; built 23h ago"
    )
    assert "Older data within its own limit of 240d, so it does not count toward that age" in mart
    assert "Up to date board Ana At least 31h old Has older data from raw.stores, which is" in page
    assert (
        "Older data 11 Dec 2025, 12:00 UTC, from raw.stores through dim_weekly,"
        " within its own limit of 240d"
    ) in page


@pytest.fixture(scope="module")
def said(project, week_later):  # noqa: ARG001
    """What is said once the waivers are taken out again, and the dashboard gets a limit."""
    file = project.path / "models/_shelflife.yml"
    document = yaml.safe_load(file.read_text())
    for entry in document["models"]:
        meta = entry["config"]["meta"]
        if entry["name"] == "by_hand":
            meta.clear()
        for key in ("reference_data", "allow_no_new_rows"):
            (meta.get("shelflife") or {}).pop(key, None)
        if entry["name"] == "mart":
            meta["shelflife"]["max_staleness"] = "8d"
    document["models"].append(
        {
            "name": "over_rare",
            "data_tests": [{"shelflife.fresh": {"arguments": {"max_staleness": "6h"}}}],
        }
    )
    project.write("models/over_rare.sql", reading("rare"))
    project.write("models/_shelflife.yml", document)
    limit = {"meta": {"shelflife": {"max_staleness": "30h"}}}
    board = BOARD | {"depends_on": ["ref('dim_weekly')"], "config": limit}
    project.write("models/uses.yml", {"exposures": [board]})
    project.dbt("run", "--select", "rare", "over_rare", "by_hand", "mart")
    names = ("over_rare", "mart", "board")
    texts = dict(zip((*names, "report"), told(project, *names), strict=True))
    return texts | {"suggest": words(project.shelflife("suggest").stdout)}


def test_no_new_rows_is_traced_to_the_incremental_model(said):
    assert section(said["over_rare"], "How the data got here", "Check") == (
        "✓ pass rare data 23h old; built 0s ago; its builds bring no newer rows"
        " ▲ warn → over_rare data 23h old; built 0s ago"
    )
    assert "Age 23h, from the last build that brought rare newer rows" in said["over_rare"]
    assert "Warning over_rare what it was built from No new rows in rare 23h old" in said["report"]


def test_a_table_named_in_sql_is_traced_to_its_model(said):
    assert section(said["mart"], "How the data got here", "Check") == (
        "▲ warn by_hand holds data of unknown age; built 0s ago"
        " ▲ warn → mart holds data of unknown age; built 0s ago"
        " Sources behind it, with no check raw.rates in the SQL of by_hand"
    )
    assert "Nothing measures raw.rates in the SQL of by_hand Age unknown" in said["report"]


def test_a_limit_that_is_tighter_than_a_model_behind_it_gets_the_choice(said):
    assert section(said["board"], "(stale input)", "How the data") == (
        "Its data from raw.orders through dim_weekly is 6d 23h old, over the limit of 30h."
        " ↳ Rebuild what it reads, with dbt build --select +exposure:board."
        " ↳ dim_weekly passes its own limit of 9d, but that does not loosen this one."
        " If it is built seldom on purpose, give its check `reference_data: true`."
    )
    assert (
        "board.fresh (models/uses.yml) allows 30h, but dim_weekly, behind it, is built every 7d."
        " Build that more often, or loosen this limit."
        " If it is slow on purpose, give its check `reference_data: true`."
    ) in said["suggest"]
