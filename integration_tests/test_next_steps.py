"""What `status`, `explain`, an alert and the report say of one project with every kind of cause.

All was built three days ago. Today's run left out `lazy`, and failed on `broken` and `slipped`.
"""

import html
import re
from types import SimpleNamespace

import click
import pytest

from integration_tests.harness import NOW, dlt_fresh, fresh
from integration_tests.harness.lineage import reading
from integration_tests.harness.listener import listening
from integration_tests.harness.loads import Dataset, source
from integration_tests.harness.ticks import Ticks
from shelflife.commands.explain.explanation import explain
from shelflife.commands.report.writing import write_report
from shelflife.pipeline.output.status_table import status_table

MODELS = {  # with their parents, and the limit of a check with no column
    "staged": (["raw.orders"], None),
    "mart": (["staged", "raw.stores"], "26h"),
    "summary": (["mart"], "26h"),
    "lazy": (["raw.well"], None),
    "over_lazy": (["lazy"], "26h"),
    "broken": (["raw.well"], None),
    "over_broken": (["broken"], "26h"),
    "slipped": (["raw.well"], "30d"),
    "loose": (["raw.unchecked"], "26h"),
    "sales": (["feed.deals", "feed.leads"], "26h"),
}
ERROR = "Runtime Error in model {0} (models/{0}.sql) Invalid Input Error: no luck"
MEND = f"Mend the build of broken: {ERROR.format('broken')}."
REBUILD = "Rebuild it, with dbt build --select +over_lazy."


def declare(project):
    tables = source("crm", deals=[{"id": 1}], leads=[{"id": 1}])
    Dataset(project.warehouse.path, "feed").run("2026-03-08 09:00:00", "crm", tables)
    project.source("feed", deals=[dlt_fresh(None, "6h")], leads=[dlt_fresh(None, "6h")])

    hours = {"orders": 11, "stores": 10, "well": 12, "zero": 12}
    for table, hour in hours.items():
        project.table(f"raw.{table}", "ts timestamp", [f"2026-03-08 {hour}:00"])
    checks = {table: [fresh(None, "6h", column_name="ts")] for table in hours}
    at_once = {"loaded_at_field": "ts", "freshness": {"error_after": {"count": 0, "period": "day"}}}
    project.source("raw", **checks | {"zero": {"config": at_once}, "unchecked": []})

    for name, (parents, limit) in MODELS.items():
        config = {"materialized": "view"} if name == "staged" else {}
        project.model(name, reading(*parents), *[fresh(None, limit)] * bool(limit), config=config)
    board = {"name": "board", "type": "dashboard", "owner": {"name": "Ada"}}
    project.write(
        "models/uses.yml", {"exposures": [board | {"depends_on": ["ref('over_broken')"]}]}
    )


@pytest.fixture(scope="module")
def shop(new_project):
    """What each of them says while the sources are stalled, and then once two are back."""
    project = new_project()
    declare(project)
    project.set_vars(shelflife_now="2026-03-08 12:00:00")
    project.dbt("run", "--select", *MODELS)
    project.set_vars(shelflife_now=NOW)
    project.insert("raw.well", ["2026-03-11 11:30"])
    for name in ("broken", "slipped"):
        project.write(f"models/{name}.sql", f"{reading('raw.well')}, error('no luck')")
    project.dbt("run", "--select", *MODELS.keys() - {"lazy"}, check=False)

    ticks, page = Ticks(project), project.path / "report.html"

    def said(*explained):
        ticks.after(hours=1)
        with ticks.sensor.measure(read_only=True) as measurement:
            table = status_table(measurement.verdicts)
        write_report(ticks.sensor, page)
        (alert,) = server.received.pop("/team")
        return SimpleNamespace(
            status=click.unstyle(table),
            why={name: click.unstyle(explain(ticks.sensor, name)[0]) for name in explained},
            alert=alert,
            page=page.read_text(encoding="utf-8"),
        )

    with listening() as server:
        project.write("shelflife.yml", {"alerts": {"t": {"url": f"json://{server.address}/team"}}})
        stalled = said("summary", "over_lazy", "over_broken", "slipped", "loose", "sales", "zero")
        for table in ("orders", "stores"):
            project.insert(f"raw.{table}", ["2026-03-11 13:30"])
        return SimpleNamespace(stalled=stalled, back=said("summary"))


def flat(text):
    return " ".join(text.split())


def steps_in(status):
    """The line under each check of the table."""
    rows = re.findall(r"(?m)^\S \w+ +(\S+).*\n((?: .*\n)*)", status)
    return {name: flat(rest.partition("↳")[2]) for name, rest in rows if "↳" in rest}


def test_status_gives_each_violation_one_line_of_advice(shop):
    chase_both = "Root causes: raw.stores, raw.orders. Chase the data of raw.stores."
    chase_crm = "Root cause: dlt:crm. Chase the dlt pipeline crm."
    assert steps_in(shop.stalled.status) == {
        "raw.orders.ts": "Chase the data of raw.orders.",
        "raw.stores.ts": "Chase the data of raw.stores.",
        "raw.zero.fresh": "Chase the data of raw.zero.",
        "mart.fresh": chase_both,
        "summary.fresh": chase_both,
        "over_lazy.fresh": REBUILD,
        "over_broken.fresh": f"Root cause: broken. {MEND}",
        "feed.deals.dlt": chase_crm,
        "feed.leads.dlt": chase_crm,
        "sales.fresh": chase_crm,
    }
    assert steps_in(shop.back.status)["summary.fresh"] == (
        "Root cause: mart. Rebuild it, with dbt build --select +summary."
    )


def section(text, heading):
    body = re.search(rf"(?m)^{heading}\n((?:(?: .*)?\n)+)", f"{text}\n")[1]
    return [flat(line) for line in body.rstrip().splitlines()]


PATHS = {
    "summary": [
        "✗ fail raw.stores data 3d 3h old",
        "✗ fail → mart holds data 3d 3h old; built 1h ago",
        "✗ fail → summary holds data 3d 3h old; built 1h ago",
        "",
        "✗ fail raw.orders data 3d 2h old",
        "→ staged view, as old as what it reads",
        "✗ fail → mart holds data 3d 2h old; built 1h ago",
        "✗ fail → summary holds data 3d 2h old; built 1h ago",
    ],
    "over_lazy": [
        "✓ pass raw.well data 1h 30m old",
        "→ lazy holds data 3d 1h old; built 3d 1h ago",
        "✗ fail → over_lazy holds data 3d 1h old; built 1h ago",
    ],
    "over_broken": [
        "broken built 3d 1h ago; its last build failed",
        "✗ fail → over_broken data 3d 1h old; built 3d 1h ago",
    ],
    "sales": [
        "✗ fail feed.deals data 3d 4h old",
        "✗ fail → sales holds data 3d 4h old; built 1h ago",
    ],
}


@pytest.mark.parametrize("name", PATHS)
def test_explain_draws_a_path_from_each_cause(shop, name):
    assert section(shop.stalled.why[name], "How the data got here") == PATHS[name]


def test_explain_shows_a_source_that_is_back_above_tables_that_still_hold_old_data(shop):
    assert section(shop.back.why["summary"], "How the data got here") == [
        "✓ pass raw.stores data 30m old",
        "✗ fail → mart holds data 3d 4h old; built 2h ago",
        "✗ fail → summary holds data 3d 4h old; built 2h ago",
    ]
    assert section(shop.back.why["summary"], "Incidents in the last 30 days") == [
        "2026-03-11 13:00:00 UTC stale input, from raw.stores, raw.orders, open for 1h"
    ]


def test_explain_quotes_dbts_error_once_even_while_the_check_passes(shop):
    why = shop.stalled.why
    assert flat(why["over_broken"]).count(ERROR.format("broken")) == 1
    assert why["slipped"].startswith("✓ pass")
    failed = " ".join(section(why["slipped"], "Failed builds"))
    assert failed == f"slipped: {ERROR.format('slipped')}"


def test_explain_names_the_sources_to_check_and_takes_a_limit_of_nothing(shop):
    why = shop.stalled.why
    assert section(why["loose"], "Sources behind it, with no check") == ["raw.unchecked"]
    assert "max_staleness 0s: 3d 1h over" in flat(why["zero"])


def test_an_alert_has_one_step_for_each_cause_and_one_command_for_all_that_wait(shop):
    paragraphs = [text.splitlines() for text in shop.stalled.alert["message"].split("\n\n")]
    steps = [line for text in paragraphs for line in text if re.match("Chase|Mend|Rebuild", line)]
    assert steps == [
        "Chase the data of raw.orders.",
        "Chase the data of raw.stores.",
        MEND,
        "Chase the dlt pipeline crm.",
        REBUILD,
        "Chase the data of raw.zero.",
    ]
    assert shop.back.alert["title"] == "[shop] 2 incidents are over; 2 assets need only a rebuild"
    assert "\nRebuild them, with dbt build --select +summary.\n" in shop.back.alert["message"]


def text(markup):
    return flat(html.unescape(re.sub("<[^>]*>", "", markup)))


def cards(page):
    """Each cause's next step, and the steps of its path."""
    return {
        text(re.search("(?s)<h3>(.*?)<span", card)[1]): (
            text(re.search("Next step</b>([^<]*)", card)[1]),
            list(map(text, re.findall('class="step[^>]*>(.*)', card))),
        )
        for card in re.findall("(?s)<article.*?</article>", page)
    }


def test_the_report_has_a_card_for_every_kind_of_cause(shop):
    marts = ["mart 3d 3h old", "summary 3d 3h old"]
    assert cards(shop.stalled.page) == {
        "raw.orders": (
            "Chase the data of raw.orders.",
            ["raw.orders 3d 2h old", "staged No check", *marts],
        ),
        "raw.stores": ("Chase the data of raw.stores.", ["raw.stores 3d 3h old", *marts]),
        "raw.zero": ("Chase the data of raw.zero.", []),
        "broken": (MEND, ["broken Its build failed", "over_broken 3d 1h old", "board 3d 1h old"]),
        "over_lazy": (REBUILD, []),
        "dlt:crm": (
            "Chase the dlt pipeline crm.",
            ["dlt:crm Not loading", "feed.deals Loaded 3d 4h ago", "sales 3d 4h old"],
        ),
    }
    assert cards(shop.back.page)["mart"] == (
        "Rebuild them, with dbt build --select +summary.",
        ["mart 3d 4h old", "summary 3d 4h old"],
    )
    assert shop.stalled.page.count("Causes: raw.stores, raw.orders<") == 2
    assert "limit 0s" in shop.stalled.page


def test_the_report_does_not_give_a_loads_time_as_the_age_of_its_data(shop):
    table = text(shop.stalled.page.partition('id="dlt"')[2])
    assert "feed.deals Failing 3d 4h ago Not measured Not measured" in table
    assert "Loaded 3d 4h ago limit 6h" in text(shop.stalled.page)
