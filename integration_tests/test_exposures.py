"""Whether each dashboard can be trusted, and what nobody checks. One project holds every case."""

import html
import json
import re

import click
import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import (
    MOVING_CLOCK,
    ago,
    exposure,
    on_ts,
    reading,
    run_at,
    stale,
)
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, errors, passes, plain, warns
from shelflife.commands.explain.explanation import explain
from shelflife.commands.report.writing import write_report
from shelflife.pipeline.exposures import exposure_statuses
from shelflife.shared.errors import ShelflifeError

pytestmark = pytest.mark.core

LABEL = 'Ann\'s "KPIs" $$ 100%'
OWNED = {"owner": "Cy"}
FOLDER_TEST = "shelflife_folder_checks"
UNMEASURED = (
    "Nothing measures raw.unchecked, so its data may be of any age;"
    " check that input, or give it shelflife: false in its meta."
)
OWN_CHECKS = {
    "kpis": stale(3 * DAY, "mend_source", "raw.stalled", owner="Ann", clock="lineage"),
    "today": warns("unmeasured_inputs", HOUR),
    "tight": stale(10 * HOUR, "rebuild"),
    "tolerant": passes(3 * DAY, root_causes="raw.stalled"),
    "blind": warns("unmeasured_inputs", 0),
    "mart": stale(10 * HOUR, "rebuild", asset_name="exposure:mart"),
    "on_a_build": errors("query_failed", "an exposure has no rows and no build of its own"),
    "on_nothing": errors("query_failed", "list them in its depends_on"),
}
STATUSES = {
    "kpis": ("fail", "Its data from raw.stalled is 3d old, over the limit of 4h.", "raw.stalled"),
    "today": ("warn", UNMEASURED, None),
    "healthy": ("pass", "Every input passes. The oldest data, in mart, is 10h old.", None),
    "broken": (
        "fail",
        "raw.stalled: Last updated 3d ago, over the limit of 6h. 1 more is in trouble.",
        "raw.regions,raw.stalled",
    ),
    "regional": (
        "fail",
        "raw.regions [south]: Last updated 48h ago, over the limit of 6h.",
        "raw.regions",
    ),
    "unwatched": ("unchecked", "Nothing that it reads is checked.", None),
    "empty": ("unchecked", "Nothing that it reads is checked.", None),
    "half": ("unchecked", "Partly checked. raw.unchecked has no check.", None),
    "forgotten": (
        "warn",
        "copy has no check, and was last built 9h ago, over the limit of what it reads.",
        "copy",
    ),
}


def shop(project):
    """The tables were built nine hours ago, when raw.orders was an hour old. It is so again."""
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "ts timestamp", [ago(hours=10)])
    project.table("raw.stalled", "ts timestamp", [ago(days=3)])
    project.table(
        "raw.regions", "ts timestamp, region varchar", [(NOW, "north"), (ago(days=2), "south")]
    )
    project.source(
        "raw",
        orders=on_ts("orders"),
        stalled=on_ts("stalled"),
        regions=on_ts("regions", group_by="region"),
        unchecked=[],
        unread=[],
        static={"config": {"meta": {"shelflife": False}}},
    )
    project.model("mart", reading("raw.orders"), fresh("mart", "26h"))
    project.model("copy", reading("raw.orders"))
    project.model("live", reading("raw.orders"), config={"materialized": "view"})
    project.model("guess", reading("raw.unread"), fresh("guess", "26h", config={"meta": OWNED}))
    dated = reading("raw.unchecked", "raw.static", "live") + f", '{ago(days=2)}'::timestamp as ts"
    project.model("dated", dated, *on_ts("dated"))
    exposures = [
        exposure("kpis", "raw.stalled", "live", limit="4h", label=LABEL, owner={"name": "Ann"}),
        exposure("today", "live", "raw.unchecked", limit="4h"),
        exposure("tight", "copy", limit="4h"),
        exposure("tolerant", "raw.stalled", limit="7d"),
        exposure("blind", "raw.unchecked", limit="4h"),
        exposure("mart", "copy", limit="4h"),
        exposure("on_a_build", "mart", limit={"max_staleness": "4h", "clock": "build"}),
        exposure("on_nothing", limit="4h"),
        exposure("healthy", "mart", "live"),
        exposure("broken", "mart", "raw.stalled", "raw.regions"),
        exposure("regional", "raw.regions"),
        exposure("unwatched", "raw.unchecked"),
        exposure("empty"),
        exposure("half", "mart", "raw.unchecked"),
        exposure("forgotten", "copy"),
        exposure("guessed", "guess"),
        exposure("history", "dated", label="Dated", url="https://bi.example.com/1"),
    ]
    project.write("models/exposures.yml", {"exposures": exposures})
    run_at(project, ago(hours=9), "run")
    project.insert("raw.orders", [ago(hours=1)])
    run_at(project, NOW, "run", "--select", "freshness_exposure_status")
    project.exposures = exposures
    return project


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    return shop(new_project(warehouse))


@pytest.fixture(scope="module")
def view(project):
    rows = project.sql("select * from freshness_exposure_status")
    assert len(rows) == len(project.exposures)
    return {row["exposure_name"]: row for row in rows}


@pytest.mark.wider
def test_a_limit_on_an_exposure_is_a_check_on_the_lineage_clock(project):
    verdicts = Verdicts.of(project, build=False)
    for name, expected in OWN_CHECKS.items():
        verdicts.assert_check(f"exposure.shop.{name}:build", expected, has_test=False)
    assert verdicts.dbt[FOLDER_TEST] == "error"


def test_every_exposure_has_a_status(view):
    found = {
        name: tuple(view[name][c] for c in ("status", "message", "root_causes"))
        for name in STATUSES
    }
    assert found == STATUSES
    assert {name: view[name]["status"] for name in OWN_CHECKS} == {
        name: expected["status"] for name, expected in OWN_CHECKS.items()
    }
    assert [(view[name]["label"], view[name]["owner"]) for name in ("kpis", "half")] == [
        (LABEL, "Ann"),
        ("half", "Bo"),
    ]


def test_the_runner_gives_the_same_statuses(project, view):
    with Ticks(project).sensor.measure(read_only=True) as measurement:
        statuses = exposure_statuses(measurement)
    columns = ("status", "message", "root_causes", "last_updated_at", "staleness_seconds", "owner")
    assert {
        s.exposure.exposure_name: plain({c: getattr(s, c) for c in columns}) for s in statuses
    } == {name: plain({c: row[c] for c in columns}) for name, row in view.items()}


def test_an_age_that_nothing_measures_is_unknown_or_a_lower_bound(view):
    names = ("healthy", "half", "today", "guessed", "blind")
    assert [(view[n]["staleness_seconds"], view[n]["may_be_older"]) for n in names] == [
        (10 * HOUR, False),
        (None, True),
        (None, True),
        (None, False),
        (None, True),
    ]


def test_the_report_says_so_and_names_the_owner_of_a_warning(project, tmp_path):
    write_report(Ticks(project).sensor, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    rows = {
        id_: " ".join(html.unescape(re.sub("<[^>]*>", " ", summary)).split())
        for id_, summary in re.findall(
            r'(?s)<details class="row \w+" id="(.*?)".*?>(.*?)</summary>', page
        )
    }
    assert [rows[f"dashboard-shop.{name}"] for name in ("today", "guessed")] == [
        f"Warning today Bo Age unknown {UNMEASURED}",
        "Warning guessed Bo Age unknown guess Unmeasured inputs · Owned by Cy",
    ]
    assert rows["check-guess"].startswith(
        "Warning guess guess · Cy Nothing measures raw.unread Age unknown limit 26h"
    )


def why(project, name, *format_):
    text, code = explain(Ticks(project).sensor, name, *format_)
    return " ".join(click.unstyle(text).split()), code


def test_explain_takes_a_label_and_says_what_is_unchecked_behind_the_cause(project):
    assert why(project, "Dated") == (
        (
            "✗ fail Dated dated: Last updated 48h ago, over the limit of 6h."
            " ↳ Root cause: dated. Rebuild it, with dbt build --select +dated."
            " ↳ dated is only the furthest cause that is known:"
            " behind it, raw.unchecked has no check."
            " How the data got here ✗ fail dated data 48h old; built 9h ago"
            " → history exposure, as old as what it reads"
            " Sources behind it, with no check raw.unchecked"
            " Exposure Name history Type dashboard Owner Bo Address https://bi.example.com/1"
            " Limit none of its own, so it has the worst status of its inputs"
            " Upstream, furthest first ✓ pass raw.orders: orders Last updated 1h ago."
            " ✗ fail dated Last updated 48h ago, over the limit of 6h."
        ),
        1,
    )


@pytest.mark.wider
@pytest.mark.parametrize(
    ("name", "start", "code"),
    [
        ("dated", "✗ fail dated (too old) Last updated 48h ago", 1),
        ("mart", "✓ pass mart Last updated 10h ago.", 0),
        ("exposure:mart", "✗ fail mart (stale input)", 1),
        (f" {LABEL.upper()} ", f"✗ fail {LABEL} (stale input) Its data from raw.stalled", 1),
        ("kpis.fresh", f"✗ fail {LABEL} (stale input)", 1),
        ("Healthy", "✓ pass healthy Every input passes.", 0),
        ("forgotten", "▲ warn forgotten copy has no check", 0),
        (
            "unwatched",
            (
                "? unchecked unwatched Nothing that it reads is checked."
                " Sources behind it, with no check raw.unchecked Exposure"
            ),
            0,
        ),
    ],
)
def test_what_explain_takes_a_name_for(project, name, start, code):
    text, returned = why(project, name)
    assert (text[: len(start)], returned) == (start, code)


def test_explain_tells_an_unchecked_model_from_a_misspelt_name(project):
    with pytest.raises(ShelflifeError, match="`copy` has no check"):
        why(project, "copy")
    with pytest.raises(ShelflifeError, match="Did you mean `healthy`"):
        why(project, "helthy")


def test_explain_as_json(project, view):
    (found,) = json.loads(why(project, "tight", "json")[0])
    row = plain(view["tight"])
    del row["checked_at"]
    assert plain(found["exposure"]) == row
    assert (found["check"]["check_name"], found["advice"]) == (
        "tight.fresh",
        "Rebuild what it reads, with dbt build --select +exposure:tight.",
    )
    assert [(step["asset_name"], step["held_seconds"]) for step in found["paths"][0]] == [
        ("raw.orders", None),
        ("copy", 10 * HOUR),
        ("tight", None),
    ]


def test_coverage_counts_what_depends_on_each_asset(project):
    columns = "asset_name, is_checked, dependent_checks, dependent_exposures, is_opted_out"
    rows = project.sql(f"select {columns} from freshness_coverage")
    assert sorted(tuple(row.values()) for row in rows) == [
        ("copy", False, 2, 3, False),
        ("dated", True, 0, 1, False),
        ("guess", True, 0, 1, False),
        ("live", False, 3, 4, False),
        ("mart", True, 1, 4, False),
        ("raw.orders", True, 7, 10, False),
        ("raw.regions", True, 0, 2, False),
        ("raw.stalled", True, 2, 3, False),
        ("raw.static", False, 1, 1, True),
        ("raw.unchecked", False, 3, 5, False),
        ("raw.unread", False, 1, 1, False),
    ]


@pytest.mark.wider
def test_the_coverage_command(project):
    run = project.shelflife("coverage", "--exclude", "guess", "--fail-under", "55.6%")
    assert (run.code, run.stderr) == (
        1,
        "That is under 55.6%. `shelflife suggest --select NAME` drafts a check.\n",
    )
    assert run.stdout.splitlines() == [
        "UNCHECKED      TYPE    DEPENDENT EXPOSURES  DEPENDENT CHECKS",
        "raw.unchecked  source  5                    3",
        "live           model   4                    3",
        "copy           model   3                    2",
        "raw.unread     source  1                    1",
        "",
        "Checked: 5 of 9 assets, or 55.5%. That leaves aside 1 with `shelflife: false`.",
    ]

    selection = "-s", "+models/mart.sql"
    run = project.shelflife("coverage", *selection, "--fail-under", "100", "--format", "json")
    rows = project.sql(
        "select * from freshness_coverage where asset_name in ('raw.orders', 'mart')"
        " order by asset_name desc"
    )
    assert (run.code, run.json()) == (0, {"checked": 2, "total": 2, "percent": 100, "assets": rows})
    assert project.shelflife("coverage", "-s", "nothing", "--fail-under", "1").code == 2
    for figure in ("nan", "0.8"):
        assert "is not a percentage" in project.shelflife("coverage", "--fail-under", figure).stderr


def test_it_is_logged_alerted_to_its_owner_and_kept(project, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with listening() as server:
        channel = {"url": f"json://{server.address}/ann", "owners": ["Ann"]}
        project.write("shelflife.yml", {"alerts": {"ann": channel}})
        run = Ticks(project).after()
    (project.path / "shelflife.yml").unlink()
    (line,) = (line for line in run.events("freshness_violation") if line["check"] == "kpis.fresh")
    assert (line["asset"], line["owner"]) == ([None, None, "kpis"], "Ann")
    (alert,) = server.received["/ann"]
    assert alert["title"] == "[shop] kpis is stale because of raw.stalled"
    assert project.sql(
        "select reason, root_cause from freshness_incidents where asset_name = 'kpis'"
    ) == [{"reason": "stale_input", "root_cause": "raw.stalled"}]


@pytest.mark.wider
def test_status_says_what_is_silenced(new_project, warehouse):
    project = shop(new_project(warehouse))
    project.shelflife("silence", "raw.stalled", "--for", "2h", "--reason", "vendor is down")
    *rows, own, effects, _ = project.shelflife("status", "--all").stdout.splitlines()
    assert [row.split()[2] for row in rows if row.endswith(", silenced")] == [
        "raw.stalled:",
        "kpis.fresh",
    ]
    assert own == "Silenced until 2026-03-11 14:00 UTC (vendor is down): stalled."
    assert effects == "Silenced with the cause: kpis.fresh."


@pytest.mark.wider
def test_dbt_judges_it_and_a_build_does_so_after_the_models(new_project, warehouse):
    project = shop(new_project(warehouse))
    kept = [e for e in project.exposures if e["name"] in {"tight", "today"}]
    project.write(
        "models/exposures.yml",
        {"exposures": [*kept, exposure("new", "live", "absent", limit="1h")]},
    )
    project.model("absent", reading("raw.stalled"))
    run = project.dbt("test", "--select", FOLDER_TEST, check=False)
    assert (run.statuses[FOLDER_TEST], run.results[FOLDER_TEST]["failures"]) == ("fail", 3)

    run = project.dbt("build", "--select", "live", "exposure:tight", "exposure:new", check=False)
    assert run.code == 1
    assert "FAIL tight.fresh: Its data from raw.orders through copy is 10h old" in run.output
    assert "new.fresh" not in run.output  # this schema lacks a model that it reads

    project.dbt("build", "--select", "+exposure:tight", FOLDER_TEST)
