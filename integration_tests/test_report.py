"""The report page, written from real ticks and read in headless Chromium."""

import errno
import os
import shutil
import subprocess
from contextlib import chdir
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from integration_tests.harness import NOW, dynamic_table_fresh, fresh
from integration_tests.harness.browser import CHROMIUM, chromium
from integration_tests.harness.ticks import Ticks
from shelflife.commands.report.entries import Attainment
from shelflife.commands.report.page import compile_templates, render
from shelflife.commands.report.past import Axis, Past, Slot
from shelflife.commands.report.paths import Paths
from shelflife.commands.report.schedules import schedule_in_words
from shelflife.commands.report.writing import read_report, write_report
from shelflife.shared.errors import ShelflifeError

HOSTILE = """</script><img src=x onerror="document.title='hit'"> '&amp;' %s é\\"""
BOARDS = [f"Region {letter} sales" for letter in "ABCDEFGHIJKLM"]
ORDERS, SALES = "#check-orders", "#check-sales"
on_one_warehouse = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    with chromium() as tab:
        yield tab


def declare_shop(project):
    """Orders feed two models and 15 dashboards. Other assets are broken in ways of their own."""

    def by_column(name, limit, **more):
        return fresh(name, limit, column_name="loaded_at", **more)

    project.table("raw.orders", "loaded_at timestamp")
    project.table("raw.sales", "region text, loaded_at timestamp", [(HOSTILE, "2026-03-01 00:00")])
    project.insert("raw.sales", [(f"zone_{n:02}", "2026-03-01 01:00") for n in range(20)])
    project.table("raw.stock", "loaded_at timestamp")
    is_postgres = project.warehouse.name == "postgres"
    json_type = "variant" if project.warehouse.name == "snowflake" else "json"
    project.table(
        "raw.listing",
        f"database_name text, schema_name text, name text, scheduling_state {json_type},"
        " latest_data_timestamp timestamptz, last_completed_refresh_state text,"
        " last_completed_refresh_state_message text, target_lag_type text, target_lag_sec int",
    )
    database = project.warehouse.database
    project.set_vars(shelflife_dynamic_tables=f"{database}.raw.listing")
    names = [name if is_postgres else name.upper() for name in (database, "raw", "rollup")]
    project.insert(
        "raw.listing", [(*names, None, "2026-03-02 00:00:00+00:00", "FAILED", HOSTILE, None, 60)]
    )

    orders = {"meta": {"owner": "Platform", "runbook": "https://example.com/a?b=1&c=2"}}
    billing = {"meta": {"owner": "Billing", "runbook": "https://example.com/billing"}}
    weekdays = {"schedule": "0 6 * * mon-fri", "grace": "1h", "timezone": "Europe/Berlin"}
    sales = {"meta": {"owner": HOSTILE, "runbook": "javascript:alert(1)"}}
    project.source(
        "raw",
        orders=[
            by_column("orders", "12h", config=orders),
            by_column("invoiced", "2d", config=billing),
            by_column("daily", None, **weekdays),
        ],
        stock=[by_column("stock", "2h")],
        survey=[],
        sales=[by_column("sales", "10d", group_by="region", description=HOSTILE, config=sales)],
        rollup=[dynamic_table_fresh("rollup", "30d")],
        gone=[by_column("gone", "1h")],
    )
    for name, parent, limit in [
        ("mart", "source('raw', 'orders')", "36h"),
        ("summary", "ref('mart')", "30d"),
    ]:
        check = by_column(name, limit, config={"tags": ["finance"]})
        project.model(
            name, f"select * from {{{{ {parent} }}}}", check, config={"materialized": "view"}
        )
        project.sql(f"create view analytics.{name} as select * from raw.orders")

    def dashboard(name, label, reads, **more):
        owned = {"type": "dashboard", "owner": {"name": "Ada"}}
        return {"name": name, "label": label, "depends_on": [reads], **owned, **more}

    exposures = [
        dashboard(f"board_{n}", label, "ref('mart')", url="HTTPS://example.com/board")
        for n, label in enumerate(BOARDS)
    ]
    limit = {"meta": {"shelflife": {"max_staleness": "1d"}}}
    exposures += [
        dashboard("trap", HOSTILE, "ref('mart')", url="javascript:alert(1)", config=limit),
        dashboard("yearly", "Yearly review", "ref('summary')"),
        dashboard("levels", "Stock levels", "source('raw', 'stock')"),
        dashboard("staff", "Staff survey", "source('raw', 'survey')"),
    ]
    project.write("models/exposures.yml", {"exposures": exposures})


@pytest.fixture(scope="module")
def shop(new_project, warehouse):
    """Pages at three stages. Ticks run at noon from 2 March; no orders came on 3, 10 and 11."""
    project = new_project(warehouse)
    declare_shop(project)
    ticks = Ticks(project)

    def page(name):
        write_report(ticks.sensor, project.path / name)
        return project.path / name

    with chdir(project.path):  # the command below then finds the plan that the ticks compiled
        new = page("new.html")
        tables_after_new = project.sql(
            "select table_name from information_schema.tables where table_name ilike 'shelflife%'"
        )
        ticks.now = datetime(2026, 3, 1, 12)
        for day in range(2, 12):
            if day not in {3, 10, 11}:
                project.insert("raw.orders", [f"2026-03-{day:02} 09:00"])
            assert ticks.after(days=1).code == 1
        viewless = page("viewless.html")
    project.insert("raw.stock", ["2026-03-11 11:00"])
    project.dbt("run", "--select", "freshness_attainment")
    return SimpleNamespace(
        project=project,
        sensor=ticks.sensor,
        new=new,
        tables_after_new=tables_after_new,
        viewless=viewless,
        run=project.shelflife("report", "--profiles-dir", project.path),
        page=project.path / "shelflife-report.html",
    )


@pytest.fixture
def page(tab, shop):
    tab.open(shop.page)
    return tab


def shown_checks(tab):
    return [id_.removeprefix("check-") for id_ in tab.each(".check", "it.id")]


def test_the_command_exits_as_status_does_and_records_nothing(shop):
    assert (shop.run.code, shop.run.stdout) == (1, "")
    assert shop.run.stderr == "Wrote shelflife-report.html.\n"
    assert shop.project.sql("select tick from shelflife__shop__ledger") == [{"tick": 10}]
    assert shop.tables_after_new == []


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 664), (320, 568)])
@on_one_warehouse
def test_the_first_screen_says_what_is_wrong_and_nothing_runs_over(tab, shop, width, height):
    tab.open(shop.page, width, height)
    assert tab.texts("h1") == ["14 of 17 dashboards are out of date"]
    assert tab.texts(".lead")[0] == (
        "There are 4 causes. 8 of 10 checks are failing or unmeasured."
        " 1 dashboard is not fully checked."
    )
    assert tab.each("h1, [name=q]", "it.getBoundingClientRect().bottom < innerHeight") == [True] * 2
    tab.each("details", "it.open = true")
    tab.settle()
    assert tab.each("html", "it.scrollWidth - it.clientWidth") == [0]
    assert not any(tab.each(".row", "it.scrollWidth - it.clientWidth"))


def test_each_dashboard_has_a_verdict_an_age_and_the_owner_of_its_cause(page):
    assert page.texts("#dashboards .rest") == ["Show 5 more"]
    page.click("#dashboards .rest")
    blame = "raw.orders Owned by Platform, Billing"
    assert page.texts(".dashboard summary") == [
        f"Out of date {HOSTILE} Ada 52h old {blame}",  # `daily` reads the time as Berlin's
        *(f"Out of date {label} Ada 51h old {blame}" for label in BOARDS),
        f"Warning Yearly review Ada At least 51h old At risk from {blame}",
        "Not checked Staff survey Ada Age unknown Nothing that it reads is checked.",
        "Up to date Stock levels Ada 1h old",
    ]


def test_a_cause_has_each_owner_its_next_step_and_its_path(page):
    assert page.texts(".cause h3") == [
        "raw.orders Failing",
        "raw.gone Unmeasured",
        "raw.sales Failing",
        "raw.rollup Failing",
    ]
    card = ".cause:first-of-type"
    assert page.texts(f"{card} :is(h4, dd, .advice)") == [
        *("orders", "9 Mar 2026, 21:00 UTC", "Platform", "https://example.com/a?b=1&c=2"),
        *("invoiced", "11 Mar 2026, 09:00 UTC", "Billing", "https://example.com/billing"),
        *("daily", "10 Mar 2026, 06:00 UTC"),
        "Next step Chase the data of raw.orders.",
    ]
    assert page.texts(f"{card} .step") == [
        "raw.orders 51h old",
        "mart 51h old",
        f"{HOSTILE} 52h old",
        *(f"{label} 51h old" for label in BOARDS[:4]),
    ]
    assert page.texts(f"{card} .path p") == [
        f"It reaches 10 more dashboards: {', '.join(BOARDS[4:])}, Yearly review.",
        "It reaches 1 more check: summary.",
    ]


def test_stale_since_is_when_the_limit_ran_out_though_no_tick_saw_it(tab, shop):
    tab.open(shop.new)
    assert tab.texts("[id='cause-raw.sales'] :is(dt, dd)")[:2] == [
        "Stale since",
        "11 Mar 2026, 00:00 UTC",
    ]


def test_attainment_is_that_of_the_view_and_counts_no_future_time(page, shop):
    assert page.texts(f"{ORDERS} .week, {ORDERS} .month") == ["84.6%", "77.7%"]  # 5.5/6.5, 7/9
    (total,) = shop.project.sql(
        "select sum(met_seconds) as met, sum(missed_seconds) as missed, max(day) as last"
        " from freshness_attainment"
    )
    assert (total["met"] / 86400, total["missed"] / 86400) == (57, 33)
    assert str(total["last"]) == "2026-03-11"
    assert page.texts("#month") == ["63.3%"]


def test_a_check_has_a_timeline_a_plot_and_its_incidents(page):
    strokes = page.each(f"{ORDERS} .timeline path", "[it.classList[0], it.getAttribute('d')]")
    assert dict(strokes) == {"pass": "M0 0h1M2 0h6", "fail": "M1 0h1M8 0h2"}
    hours = page.each(f"{ORDERS} .plot", "series(it.dataset.ages).map(age => age / 3600)")
    assert hours == [[3, 27, 3, 3, 3, 3, 3, 3, 27, 51]]
    assert page.texts(f"{ORDERS} .incidents li") == [
        "10 Mar 2026, 12:00 UTC, still open: too old",
        "3 Mar 2026, 12:00 to 4 Mar 2026, 12:00 UTC (24h): too old",
    ]
    page.click(f"{ORDERS} summary")
    assert page.each(f"{ORDERS} .over", "it.getAttribute('d').match(/M/g).length") == [4]


def test_a_recovery_since_the_last_tick_ends_the_timeline_and_the_incident(page):
    assert page.each("#check-stock .timeline > :last-child", "it.className") == ["pass"]
    assert page.texts("#check-stock .incidents li") == [
        "2 Mar 2026, 12:00 UTC, over by 11 Mar 2026, 12:00 UTC: no data"
    ]


@on_one_warehouse
def test_timelines_have_dates_on_a_phone(tab, shop):
    tab.open(shop.page, 320)
    ends = "['::before', '::after'].map(end => getComputedStyle(it, end).content)"
    assert tab.each(f"{ORDERS} .timeline", ends) == [['"2 Mar"', '"Now"']]


def test_a_schedule_is_in_words_with_its_zone(page):
    due = "due at 06:00 on Monday to Friday (Europe/Berlin)"
    assert page.texts("#check-daily .age small") == [due]
    assert page.texts("#check-daily .body p") == [f"An update {due} is 30h past its grace."]


def test_users_text_stays_text_and_nothing_is_fetched(page, shop):
    assert page.texts(f"{SALES} .groups b")[0] == HOSTILE
    assert HOSTILE in page.texts(f"{SALES} dd")
    assert page.texts("#dynamic-tables td:last-child small") == [HOSTILE]
    assert page.js("[document.images.length, document.scripts.length]") == [0, 1]
    assert set(page.each("a:not([href^='#'])", "it.href")) == {
        "https://example.com/a?b=1&c=2",
        "https://example.com/billing",
        "https://example.com/board",
    }
    requests = {sent["request"]["url"] for sent in page.seen("Network.requestWillBeSent")}
    assert requests == {shop.page.as_uri()}
    assert page.seen("Log.entryAdded") + page.seen("Runtime.exceptionThrown") == []


@on_one_warehouse
def test_a_script_that_got_into_the_page_would_not_run(tab, shop, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_bytes(shop.page.read_bytes() + b"<script>document.title = 'hit'</script>")
    tab.open(tampered)
    assert tab.js("document.title") == "Data freshness: shop"


@pytest.mark.parametrize(
    ("choices", "checks"),
    [
        ({"q": " FINANCE "}, "mart summary"),
        ({"q": "board_11"}, "orders daily invoiced mart"),
        ({"q": "board_11 yearly"}, ""),
        ({"q": "yearly fresh"}, "summary"),
        ({"q": "finance failing"}, "mart"),
        ({"q": "zone_19"}, "sales"),
        ({"status": "error"}, "gone"),
        ({"owner": HOSTILE}, "sales"),
        ({"owner": "Platform", "status": "pass"}, ""),
    ],
)
@on_one_warehouse
def test_filters_find_checks_and_clear_at_once(page, choices, checks):
    for field, value in choices.items():
        page.choose(field, value)
    assert set(shown_checks(page)) == set(checks.split())
    assert page.texts("#checks .nothing") == ["No check matches"] * (not checks)
    assert page.texts("#dynamic-tables .name") == []
    page.click("[type=reset]")
    assert (len(shown_checks(page)), page.js("location.hash")) == (10, "")


@on_one_warehouse
def test_a_search_finds_a_dashboard_by_its_label_checked_or_not(page):
    page.choose("q", "Region L sales")
    assert page.texts(".dashboard .what b") == ["Region L sales"]
    assert page.texts(".cause h3 .name") == ["raw.orders"]
    page.choose("q", "staff survey")
    assert page.texts(".dashboard :is(.badge, .name)") == ["Not checked", "Staff survey"]


def test_a_shortened_list_says_how_many_more_there_are(page):
    rest = ", ".join(f"zone_{n:02}" for n in range(9, 20))
    assert page.texts(f"{SALES} .groups li")[10:] == [f"and 11 more groups {rest}"]
    assert page.texts(f"{ORDERS} .feeds")[0].endswith(" and 11 more")


@on_one_warehouse
def test_checks_sort_by_attainment(page):
    before = shown_checks(page)
    page.choose("sort", "month")
    shares = [float(text.removesuffix("%")) for text in page.texts(".check .month")]
    assert shares == sorted(shares)
    assert shown_checks(page) != before
    page.choose("sort", "")
    assert shown_checks(page) == before


@on_one_warehouse
def test_a_link_opens_and_marks_the_same_check_on_a_later_page(tab, shop):
    tab.open(shop.new)
    (address,) = tab.each("#check-stock .permalink", "it.hash")
    tab.open(shop.page, address=address)
    assert tab.each(".marked[open]", "it.id") == ["check-stock"]
    assert tab.each(".marked", "it.getBoundingClientRect().top < innerHeight") == [True]


@on_one_warehouse
def test_the_address_holds_the_filters_and_the_open_row(page, shop):
    def state():
        fields = page.each("[name=q], [name=status]", "it.value")
        return fields, shown_checks(page), page.each(".marked[open]", "it.id")

    page.choose("q", "finance")
    page.choose("status", "fail")
    page.click("#check-mart summary")
    chosen = (["finance", "fail"], ["mart"], ["check-mart"])
    assert (page.js("location.hash"), state()) == ("#check-mart?q=finance&status=fail", chosen)
    page.visit(shop.new.as_uri())  # as a runbook's link would
    page.back()
    assert state() == chosen

    page.js(f"location.hash = '{ORDERS}'")  # a link to a check that the filters hide
    page.settle()
    assert page.each(".marked[open]", "it.id") == ["check-orders"]


@on_one_warehouse
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext, from poppler-utils")
def test_it_prints_whole_plots_and_whole_names_on_a4(page, tmp_path):
    (tmp_path / "page.pdf").write_bytes(page.pdf())
    command = ["pdftotext", tmp_path / "page.pdf", "-"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert {*BOARDS, "Yearly review", "raw.rollup", "2 Mar"} <= set(lines)
    assert lines.count("Now") == 3 + 1  # the right ends of the causes' plots, and a heading


@on_one_warehouse
def test_it_follows_the_colour_scheme(tab, shop):
    for scheme, ground in [("light", "rgb(246, 246, 243)"), ("dark", "rgb(17, 21, 24)")]:
        tab.open(shop.page, scheme=scheme)
        assert tab.each("body", "getComputedStyle(it).backgroundColor") == [ground]


@pytest.mark.wider
def test_a_page_of_some_checks_has_only_their_dashboards(tab, shop):
    run = shop.project.shelflife("report", "--select", "source:raw.stock", "-o", "stock.html")
    assert run.code == 0
    tab.open(shop.project.path / "stock.html")
    assert tab.texts("h1") == ["The one dashboard is up to date"]
    assert tab.texts(".dashboard .what b") == ["Stock levels"]


def test_it_says_how_old_it_is_and_that_its_history_is_simulated(page):
    assert page.texts(".masthead > :last-child")[0].startswith("As of 11 Mar 2026, 12:00 UTC")
    assert page.texts(".notice")[0] == (
        "The history is simulated: it was recorded on a set clock."
        f" shelflife_now freezes the clock at {NOW} UTC, for everything."
    )
    page.js("const now = Date.now(); Date.now = () => now + 3 * 86400e3; showAge()")
    assert page.texts("#page-age") == ["· written 3d ago"]
    assert page.texts("#outdated")[0].startswith("This page is over a day old")


def test_with_no_history_it_says_how_to_get_some(tab, shop):
    tab.open(shop.new)
    assert tab.texts("#no-history code") == ["shelflife check", "shelflife watch"]
    assert tab.texts(".check .timeline") == ["No history"] * 10


def test_with_no_views_it_has_timelines_and_says_how_to_get_attainment(tab, shop):
    tab.open(shop.viewless)
    assert "dbt run --select package:shelflife" in tab.texts("#no-attainment code")
    assert tab.texts(".check .month") == ["n/a"] * 10
    assert len(tab.texts(".check .timeline svg")) == 10


def test_a_full_disk_leaves_the_old_page_whole(shop, tmp_path, monkeypatch):
    def sync(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    old = tmp_path / "report.html"
    old.write_text("yesterday")
    monkeypatch.chdir(shop.project.path)
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(ShelflifeError, match=r"report\.html: No space left on device"):
        write_report(shop.sensor, old)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {old.name: "yesterday"}


def test_a_missing_folder_is_named_before_anything_is_measured(new_project):
    run = new_project().shelflife("report", "--output", "nowhere/page.html")
    assert run.code == 2
    assert run.stderr == "Error: There is no folder nowhere. Make it, or change --output.\n"


@pytest.mark.wider
@on_one_warehouse
def test_a_thousand_flapping_checks_and_200_dashboards_stay_under_5_mb(shop, tab, monkeypatch):
    """Copies of real verdicts, since dbt would take long. Every check feeds every dashboard."""
    monkeypatch.chdir(shop.project.path)
    with shop.sensor.measure(read_only=True) as measurement:
        small = read_report(measurement)
    (orders,) = [verdict for verdict in small.verdicts if verdict.check.check_id == "orders"]
    names = [f"raw.events_of_region_{n:04}" for n in range(1000)]
    check = replace(orders.check, clock="dlt", description="Why this limit. " * 10)
    checks = [
        replace(check, check_id=f"source.shop.{n}:dlt:loaded_at", asset_name=n) for n in names
    ]
    ids = [check.check_id for check in checks]

    board, assets = small.statuses[1], small.plan.assets
    boards = [
        replace(board.exposure, exposure_id=f"exposure.shop.b{n}", label=f"Weekly figures {n:03}")
        for n in range(200)
    ]
    assets = assets | {b.exposure_id: assets[board.exposure.exposure_id] for b in boards}
    slots = [Slot(n, severity=n % 4, age=1_000_000 + n, max_age=86400) for n in range(120)]
    axis = Axis(small.now - timedelta(days=30), timedelta(hours=6), 120)
    incidents = dict.fromkeys(ids, small.past.incidents["orders"])
    large = replace(
        small,
        plan=replace(small.plan, exposures=boards, assets=assets),
        verdicts=[replace(orders, check=check) for check in checks],
        statuses=[replace(board, exposure=b, root_causes=",".join(names[:9])) for b in boards],
        past=Past(axis, dict.fromkeys(ids, slots), incidents, days={}),
    )
    file = shop.project.path / "large.html"
    file.write_text(render(large, compile_templates()), encoding="utf-8")

    assert file.stat().st_size < 5_000_000
    tab.open(file)
    assert len(tab.texts(".cause h3")) == 5
    assert tab.texts(".rest") == [f"Show {n} more" for n in (188, 95, 950, 988)]
    assert tab.texts("#causes .aside")[0].endswith("has 900 more causes.")
    tab.choose("q", "region_0099")
    assert tab.texts(".cause h3 .name") == ["raw.events_of_region_0099"]
    tab.choose("q", "region_0777 figures 199")
    assert tab.texts(".check .name") == ["raw.events_of_region_0777"]


@pytest.mark.parametrize(
    ("first", "ticks", "start", "minutes", "slots"),
    [
        (NOW, 1, NOW, 1, 1),
        ("2026-03-11 11:10:30", 50, "2026-03-11 11:10", 1, 51),
        ("2026-03-10 12:20", 24, "2026-03-10 12:00", 60, 25),
        ("2026-02-10 00:00", 42_480, "2026-02-10 00:00", 360, 119),
        ("2026-02-10 06:00", 4, "2026-02-10 00:00", 1440, 30),
    ],
)
def test_the_axis_fits_the_history(first, ticks, start, minutes, slots):
    first, now, start = map(datetime.fromisoformat, (first, NOW, start))
    assert Axis.fitting(first, now, ticks) == Axis(start, timedelta(minutes=minutes), slots)


def test_one_missed_second_is_not_rounded_away():
    assert Attainment(met_seconds=30 * 86400, missed_seconds=1).per_mille == 999


def test_a_path_avoids_passing_checks_and_shortens_a_long_chain():
    def entry(name, *, is_violation):
        check = SimpleNamespace(asset_id=name, asset_kind="table")
        verdict = SimpleNamespace(is_violation=is_violation)
        return SimpleNamespace(check=check, verdict=verdict, exposures=[])

    parents = {f"m{n}": [f"m{n - 1}"] * bool(n) for n in range(2000)}
    parents |= {"shortcut": ["m0"], "end": ["shortcut", "m1999"]}
    assets = {
        name: SimpleNamespace(placed_name=name, kind="table", parents=above)
        for name, above in parents.items()
    }
    start, end = entry("m0", is_violation=True), entry("end", is_violation=True)
    entries = [start, end, entry("shortcut", is_violation=False)]
    paths = Paths(SimpleNamespace(assets=assets, checks=[]), entries, dashboards=[], builds={})
    steps = [
        paths.of(SimpleNamespace(name="m0", entries=[start], effects=[end], dashboards=[])).start
    ]
    while steps[-1].following:
        steps += steps[-1].following
    assert [step.skipped or step.name for step in steps] == ["m0", "m1", 1998, "end"]


def test_the_axis_is_no_finer_than_the_runners_pauses():
    now = datetime.fromisoformat(NOW)
    axis = Axis.fitting(now - timedelta(hours=2), now, ticks=90, pause_seconds=1803)
    assert axis.width == timedelta(minutes=30)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"minutes": [0], "hours": [6, 18]}, "daily at 06:00 and 18:00"),
        ({}, "every minute"),
        ({"minutes": range(0, 60, 15)}, "every 15 minutes"),
        ({"minutes": [0], "hours": range(0, 24, 2)}, "every 2 hours"),
        ({"minutes": [30]}, "every hour from 00:30 to 23:30"),
        ({"minutes": [5, 10]}, "at minute 5 and 10 of every hour"),
        (
            {"minutes": [0], "hours": range(9, 18), "weekdays": [1, 2, 3, 6, 7]},
            "every hour from 09:00 to 17:00 on Monday to Wednesday, Saturday and Sunday",
        ),
        (
            {"minutes": [0], "hours": [0], "days": [1], "months": [1, 7]},
            "at 00:00 on day 1 of the month in Jan and Jul",
        ),
        (
            {"minutes": [0], "hours": [0], "days": [13], "weekdays": [5], "either": True},
            "at 00:00 on day 13 of the month and on Friday",
        ),
        (
            {"minutes": [0], "hours": [0], "days": [1, 31], "weekdays": [5]},
            "at 00:00 on day 1 and 31 of the month if that falls on Friday",
        ),
        ({"minutes": [0], "hours": [0], "weekdays": [5], "either": True}, "daily at 00:00"),
    ],
)
def test_schedules_in_words(fields, words):
    every = {"minutes": range(60), "hours": range(24), "days": range(1, 32)}
    every |= {"months": range(1, 13), "weekdays": range(1, 8)}
    rules = {f"cron_{n}": ",".join(map(str, fields.get(n, every[n]))) for n in every}
    rules |= {"cron_either_day": "either" in fields, "timezone": "UTC"}
    assert schedule_in_words(rules) == f"{words} (UTC)"
