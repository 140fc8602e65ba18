"""`shelflife explain`, two hours after a first tick."""

import click
import pytest
from click.testing import CliRunner

from integration_tests.harness import dlt_fresh, fresh
from integration_tests.harness.loads import dataset_in
from integration_tests.harness.ticks import Ticks
from shelflife.commands.explain.explanation import explain
from shelflife.main import cli

PROBE = "-- The probe, ready to paste\n"
AWKWARD = "it's {a} \x1b[2J\nb"


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    with dataset_in(project, "feed") as feed:
        feed.load("2026-03-11 11:30:00", [{"sent_at": "2026-03-11T05:00:00Z"}])
    project.source("feed", events=[dlt_fresh("sent", "6h", column_name="sent_at")])

    project.table("raw.orders", "loaded_at timestamp", ["2026-03-11 18:00"])
    project.table("raw.ledger", "day date", ["2026-03-06"])
    stores = [(f"store {n}", f"2026-03-11 13:{n:02}") for n in range(12)]
    project.table("raw.sales", "store text, sold_at timestamp", [*stores, (AWKWARD, "2026-03-10")])
    on_orders = {"column_name": "loaded_at", "timezone": "Asia/Tokyo", "warn_after": "1h"}
    labels = {"description": "Finance reads it.", "config": {"meta": {"owner": "payments"}}}
    project.source(
        "raw",
        orders=[fresh("orders_arrive", "2h", **on_orders, **labels)],
        ledger=[fresh("booked", "3 days", column_name="day", calendar="weekdays")],
        sales=[fresh("by_store", "55 min", column_name="sold_at", group_by="store")],
        absent=[fresh("gone", "1h", column_name="loaded_at")],
    )
    rebuilt = fresh("rebuilt", "1d", clock="build")
    project.model("staged", "select * from {{ source('raw', 'orders') }}", rebuilt)
    project.model(
        "revenue",
        "select '2026-03-11 09:00'::timestamp as paid_at from {{ ref('staged') }}",
        fresh("paid", "4h", column_name="paid_at"),
        fresh("built", "1d"),
    )
    board = {"name": "board", "type": "dashboard", "owner": {"name": "Finance"}}
    project.write("models/uses.yml", {"exposures": [board | {"depends_on": ["ref('revenue')"]}]})
    project.dbt("run", "--select", "staged", "revenue")
    return project


@pytest.fixture(scope="module")
def why(project):
    ticks = Ticks(project)
    ticks.after()
    ticks.after(hours=2, dry_run=True)

    def ask(name):
        text, code = explain(ticks.sensor, name)
        return click.unstyle(text), code

    return ask


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def section(text, heading):
    blocks = (lines(block) for block in text.split("\n\n"))
    return next(block[1:] for block in blocks if block[0] == heading)


def test_a_stale_source_from_its_declaration_to_its_incident(why):
    text, code = why("ORDERS")
    assert code == 1
    assert [line for line in lines(text.partition(PROBE)[0]) if not line.startswith("Rel")] == [
        "✗ fail raw.orders: orders_arrive (too old)",
        "Last updated 5h ago, over the limit of 2h.",
        "↳ Chase the data of raw.orders.",
        "",
        "Check",
        "Declared in models/sources/raw.yml",
        "Description Finance reads it.",
        "Owner payments",
        "Clock the newest value of loaded_at",
        "",
        "Measured",
        "Newest value 2026-03-11 18:00:00 with no zone, read as Asia/Tokyo",
        "Last updated 2026-03-11 09:00:00 UTC",
        "Now 2026-03-11 14:00:00 UTC",
        "",
        "Against the limits",
        "Age 5h, from the last update to now",
        "warn_after 1h: 4h over",
        "max_staleness 2h: 3h over",
        "Stale since 2026-03-11 11:00:00 UTC",
        "",
        "Exposures downstream",
        "board (dashboard, Finance)",
        "",
        "Incidents in the last 30 days",
        "2026-03-11 12:00:00 UTC too old, open for 2h",
        "",
    ]


def test_an_asset_shows_each_check_worst_first_with_its_chain(why):
    text, code = why("revenue")
    headlines = [line for line in lines(text) if " revenue: " in line]
    assert (code, headlines) == (1, ["✗ fail revenue: paid (too old)", "✓ pass revenue: built"])
    assert [line for line in lines(text) if line.startswith("↳")] == [
        "↳ Root cause: raw.orders. Chase the data of raw.orders.",
        "↳ In violation upstream: raw.orders.",
    ]
    assert section(text, "Upstream, furthest first") == [
        "✗ fail raw.orders: orders_arrive Last updated 5h ago, over the limit of 2h.",
        "✓ pass staged: rebuilt Last updated 2h ago.",
    ]


def test_a_calendar_sets_working_time_against_the_limit(why):
    text, code = why("booked")
    assert code == 0
    assert "Newest date 2026-03-06, which covers its whole day in UTC" in lines(text)
    assert section(text, "Against the limits") == [
        "Age 4d 14h, from the last update to now",
        "Working time 62h of that, on the calendar weekdays",
        "max_staleness 3d: 10h to spare",
        "Stale after 2026-03-12 00:00:00 UTC",
    ]


def test_dlt_keeps_the_pipeline_and_its_data_apart(why):
    assert section(why("sent")[0], "Against the limits") == [
        "Age 9h, from the last update to now",
        "max_staleness 6h: 3h over",
        "Load age 2h 30m, from the pipeline's last load to now",
        "Source lag 6h 30m, from the last load's newest row to its arrival",
        "Pipeline alone pass",
        "Data alone fail",
        "Stale since 2026-03-11 11:00:00 UTC",
    ]


def test_groups_are_capped_worst_first_and_stay_text(why):
    text, _ = why("by_store")
    *shown, rest = section(text, "Groups")
    names = [line[7:].partition(" Last updated")[0] for line in shown]
    assert names == [r"it's {a} \x1b[2J\nb", *(f"store {n}" for n in range(9))]
    assert rest == "and 3 more: 3 pass"
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("name", "rows"), [("orders_arrive", 1), ("rebuilt", 1), ("sent", 1), ("by_store", 13)]
)
def test_the_probe_runs_as_pasted(project, why, name, rows):
    sql = why(name)[0].partition(PROBE)[2]
    assert [row["check_id"] for row in project.sql(PROBE + sql)] == [name] * rows


def test_a_missing_table_has_a_cause_and_no_probe(why):
    text, code = why("gone")
    assert (code, lines(text)[0]) == (1, "! error raw.absent: gone (missing relation)")
    assert PROBE not in text


def command(project, name, **options):
    folders = ["--project-dir", str(project.path), "--profiles-dir", str(project.path)]
    return CliRunner().invoke(cli, ["explain", name, *folders], **options)


def test_an_unknown_name_offers_the_nearest(project):
    run = command(project, "revenu")
    assert (run.exit_code, run.stdout) == (2, "")
    assert "Did you mean `revenue`?" in run.stderr


@pytest.mark.parametrize("is_terminal", [True, False])
def test_colour_is_for_terminals(project, is_terminal):
    run = command(project, "staged", color=is_terminal)
    assert (run.exit_code, "\x1b[" in run.stdout) == (0, is_terminal)
