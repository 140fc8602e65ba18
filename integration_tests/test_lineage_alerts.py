"""Who hears what of marts on the lineage clock.

`mart` reads raw.orders and raw.stores. The channel `finance` follows it alone, and `team` all.
"""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from integration_tests.harness import NOW, dlt_fresh, fresh
from integration_tests.harness.lineage import BREAKS, ago, assert_view, on_ts, reading, stale
from integration_tests.harness.listener import listening
from integration_tests.harness.loads import Dataset, PostgresDataset, source
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import DAY, fails

LOADED = ["carts", "items", "refunds", "reviews", "users", "visits"]
MART = "mart: Its data from raw.stores is 4d old, over the limit of 26h."
ADVICE = {
    "duckdb": "Mend the build of mart: Runtime Error in model mart (models/mart.sql)"
    " Catalog Error: Table with name no_such_table does not exist!",
    "postgres": "Mend the build of mart: Database Error in model mart (models/mart.sql)"
    ' relation "no_such_table" does not exist',
}


@contextmanager
def after_first_tick(new_project, real_warehouse):
    project = new_project(real_warehouse)
    rows = {table: [{"id": 1}] for table in LOADED}
    on_postgres = real_warehouse == "postgres"
    dataset = (
        PostgresDataset(project, "app") if on_postgres else Dataset(project.warehouse.path, "app")
    )
    dataset.run(ago(days=2), "nightly", source("app", **rows))
    project.source("app", **{table: [dlt_fresh(table, "6h")] for table in LOADED})
    project.model("usage", reading(*(f"app.{table}" for table in LOADED)), fresh("usage", "26h"))
    project.table("raw.orders", "ts timestamp", [ago(days=3)])
    project.table("raw.stores", "ts timestamp", [ago(days=4)])
    project.source("raw", orders=on_ts("orders"), stores=on_ts("stores"))
    sql = reading("raw.orders", "raw.stores") + BREAKS
    project.model("mart", sql, fresh("mart", "26h"), config={"tags": ["finance"]})
    project.dbt("run", "--select", "package:shop", "freshness_status")

    with listening() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        channels = {
            "team": {"url": f"json://{server.address}/team"},
            "finance": {"url": f"json://{server.address}/finance", "tags": ["finance"]},
        }
        export = {"when": "refreshed", "watch": ["mart"], "webhook": f"http://{server.address}/go"}
        project.write("shelflife.yml", {"alerts": channels, "triggers": {"export": export}})
        ticks = Ticks(project)

        def tick(**time):
            run = ticks.after(**time)
            received = {path[1:]: server.received.pop(path) for path in list(server.received)}
            exports = len(received.pop("go", []))
            heard = {to: (body["title"], body["message"]) for to, (body,) in received.items()}
            return SimpleNamespace(run=run, heard=heard, exports=exports)

        yield SimpleNamespace(project=project, tick=tick, first=tick())


@pytest.fixture(scope="module")
def shop(new_project, real_warehouse):
    """Shared, so for the tests that change nothing."""
    with after_first_tick(new_project, real_warehouse) as shop:
        yield shop


@pytest.fixture
def own_shop(new_project, real_warehouse):
    with after_first_tick(new_project, real_warehouse) as shop:
        yield shop


def paragraphs(alert):
    return [paragraph.splitlines() for paragraph in alert[1].split("\n\n")]


def test_a_marts_channel_hears_and_its_trigger_is_held(shop):
    assert shop.first.heard["finance"][0].startswith("[shop] mart is stale because of raw.orders")
    (line,) = shop.first.run.events("freshness_trigger")
    assert (line["outcome"], line["detail"]) == ("held", "mart is in violation (stale_input)")
    assert shop.first.exports == 0


def test_two_stale_sources_are_both_causes_and_both_list_the_mart(shop):
    both = stale(4 * DAY, "mend_source", "raw.orders,raw.stores", root_cause="raw.stores")
    assert_view(shop.project, mart=both)
    _, orders, stores = paragraphs(shop.first.heard["team"])
    assert [orders[0].split()[0], stores[0].split()[0]] == ["raw.orders", "raw.stores"]
    assert orders[-1] == stores[-1] == f"- {MART}"


def test_a_dead_pipeline_that_fills_six_tables_is_one_cause(shop):
    dead = fails("no_recent_load", 2 * DAY, next_step="mend_source", root_causes="dlt:nightly")
    usage = stale(2 * DAY, "mend_source", "dlt:nightly")
    assert_view(shop.project, usage=usage, **dict.fromkeys(LOADED, dead))
    lines = paragraphs(shop.first.heard["team"])[0]
    assert [line.split()[0] for line in lines[:6]] == [f"app.{table}" for table in LOADED]
    assert lines[6] == "Chase the dlt pipeline nightly."
    assert lines[-1] == "- usage: Its data from app.carts is 48h old, over the limit of 26h."


@pytest.mark.wider
def test_the_mart_is_followed_through_a_silence_a_recovery_a_broken_build_and_a_rebuild(own_shop):
    shop = own_shop
    # Silencing one source does not mute the mart.
    assert shop.project.shelflife("silence", "raw.orders", "--for", "1d").code == 0
    reminder = shop.tick(hours=4, minutes=1).heard["finance"][1]
    assert "mart: Its data from raw.stores is 4d 4h old" in reminder

    # A source that recovers does not say that the mart is well.
    shop.project.insert("raw.stores", [NOW])
    titles = {to: title for to, (title, _) in shop.tick(minutes=1).heard.items()}
    assert titles == {"team": "[shop] raw.stores recovered after 4h 2m; mart is still in trouble"}

    # A mart that breaks behind a silenced source is an alert, with dbt's error.
    shop.project.dbt("run", "--select", "mart", check=False, env={"BROKEN": "yes"})
    assert_view(shop.project, mart=stale(4 * DAY, "mend_build", "mart,raw.orders"))
    title, message = shop.tick(minutes=1).heard["finance"]
    assert title == "[shop] mart failed to build"
    assert ADVICE[shop.project.warehouse.name] in message
    assert ADVICE[shop.project.warehouse.name] in " ".join(
        shop.project.shelflife("explain", "mart").stdout.split()
    )

    # A rebuild from fresh data ends it, and fires the trigger.
    shop.project.insert("raw.orders", [NOW])
    shop.project.dbt("run", "--select", "mart")
    tick = shop.tick(minutes=1)
    assert tick.heard["finance"][0] == "[shop] mart recovered after 4h 4m"
    assert tick.exports == 1
