"""`shelflife suggest`, first on a project with no check, then on one with a history."""

import random
import re
import shutil
from datetime import datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import dlt
import duckdb
import pytest
import yaml
from msgspec.structs import replace

from integration_tests.harness import NOW, fresh
from integration_tests.harness.drafts import declarations, draft, on_lineage
from integration_tests.harness.lineage import reading
from integration_tests.harness.loads import (
    Dataset,
    PostgresDataset,
    copy_loads,
    loader_clock,
)
from integration_tests.harness.ticks import Ticks
from shelflife.commands.suggest.cadence import (
    DAY,
    HOUR,
    MINUTE,
    Limit,
    Trail,
    Wait,
    estimate,
    with_margin,
)
from shelflife.commands.suggest.candidates import Candidate, Omission, find_candidates
from shelflife.commands.suggest.catalog import Catalog, Table
from shelflife.commands.suggest.draft import draft_checks
from shelflife.commands.suggest.entries import Suggestions
from shelflife.commands.suggest.graph import Graph
from shelflife.commands.suggest.inventory import Asset, Database, Inventory
from shelflife.commands.suggest.lineage import follow_lineage
from shelflife.commands.suggest.proposals import Proposal
from shelflife.commands.suggest.review import review
from shelflife.commands.suggest.schema_yml import schema_yml
from shelflife.commands.suggest.trials import Age
from shelflife.pipeline.dbt.executable import Dbt
from shelflife.pipeline.planning.checks import Check

PRESENT = datetime.fromisoformat(NOW)
UTC = ZoneInfo("UTC")


def every(hours, days, *, until=PRESENT, weekends=True):
    """Times `hours` apart over the last `days`, oldest first."""
    times = [until - timedelta(hours=hours * n) for n in range(int(days * 24 / hours) + 1)]
    return sorted(time for time in times if weekends or time.weekday() < 5)


def drafted(text):
    """Each drafted check, by the name of its asset."""
    return {name: value for name, value in declarations(text).items() if value}


def prose(text):
    """The comments, unwrapped."""
    lines = (line.strip() for line in text.splitlines())
    return " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))


def load_shop(dataset):
    """A daily pipeline's five loads, the last at 06:00 today."""
    pipeline = dataset.pipeline()
    for n, at in enumerate(every(24, 4, until=PRESENT - timedelta(hours=6))):
        order = {"id": n, "updated_at": at - timedelta(hours=10), "due_at": at, "lines": [{"n": 1}]}
        country = {"code": "NO", "updated_at": datetime(2019, 1, 1)}
        resources = [
            dlt.resource([order], name="orders"),
            dlt.resource([country], name="countries", write_disposition="replace"),
        ]
        if n == 4:
            merged = {"write_disposition": "merge", "primary_key": "id"}
            resources.append(dlt.resource([{"id": 1}], name="users", **merged))
        with loader_clock(at):
            pipeline.run(resources)


@pytest.fixture(scope="module")
def dlt_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("dlt") / "warehouse.duckdb"
    load_shop(Dataset(path, "shop_raw"))
    return path


@pytest.fixture(scope="module")
def project(request, new_project, warehouse, dlt_file):
    project = new_project(warehouse)
    if warehouse == "duckdb":
        shutil.copy(dlt_file, project.warehouse.path)
    elif warehouse == "postgres":
        load_shop(PostgresDataset(project, "shop_raw"))
    else:
        copy_loads(dlt_file, project)
        request.getfixturevalue("standin")
        place = project.warehouse.database.upper(), "LIVE", "Order"
        project.insert(
            "standin.public.dynamic_tables (database_name, schema_name, name,"
            " scheduling_state, latest_data_timestamp, target_lag_type, target_lag_sec)",
            [(*place, '{"state": "ACTIVE"}', f"{NOW}+00:00", "USER_DEFINED", 900)],
        )

    project.table("staged.hits", '"Seen At" timestamp', every(1, 10))
    models = {
        "hits": "select * from staged.hits",
        "totals": "select 1 as total",
        "a_view": "{{ config(materialized='view') }} select 1 as id",
    }
    for name, sql in models.items():
        project.write(f"models/{name}.sql", sql)
    project.configure({"models": {"shop": {"+materialized": "table"}}})
    project.dbt("run", "--select", *models)
    earlier = every(6, 9, until=PRESENT - timedelta(hours=6))
    project.insert(
        "analytics.shelflife__shop__builds (asset_id, built_at)",
        [("model.shop.hits", at) for at in earlier],
    )
    return project


@pytest.fixture(scope="module")
def first_draft(project):
    run = project.shelflife("suggest")
    assert (run.code, run.stderr) == (0, "")
    return run.stdout


def test_a_project_with_no_check_gets_one_for_each_table(project, first_draft):
    expected = {
        "shop_raw.orders": draft("42h", "updated_at", test="dlt_fresh"),
        "shop_raw.countries": draft("30h", test="dlt_fresh"),
        "shop_raw.users": draft("30h", test="dlt_fresh"),
        "hits": draft("8h", '"Seen At"'),
        "totals": on_lineage("30h"),
    }
    if project.warehouse.name == "snowflake":
        expected["live.order"] = draft("30m", test="dynamic_table_fresh")
    assert drafted(first_draft) == expected


def test_the_evidence_is_in_comments(first_draft):
    comments = prose(first_draft)
    assert "Its age normally peaks at 34h." in comments
    assert "Evidence: 5 loads of its pipeline in 4d, usually 24h apart." in comments
    assert "a_view. Nothing behind it is measured." in comments
    assert comments.count("Placeholder") == 1


AT_SIX = PRESENT - timedelta(hours=6)
YEARS_AGO = PRESENT - timedelta(days=800)
SOURCES = {
    "hourly": (
        "_loaded_at timestamptz",
        [f"{at}+00:00" for at in every(1, 20) if at.day != 3],
        draft("2h", "_loaded_at"),
    ),
    "weekdays": (
        "synced_at timestamp",
        every(24, 30, until=AT_SIX, weekends=False),
        draft("30h", "synced_at", calendar="weekdays"),
    ),
    "as_text": (
        "ingested_at text",
        [f"{at:%Y-%m-%dT%H:%M:%S}Z" for at in every(6, 9)],
        draft("8h", "ingested_at"),
    ),
    "as_epoch": (
        "load_ts bigint",
        [int(at.replace(tzinfo=UTC).timestamp()) for at in every(6, 9)],
        draft("8h", "load_ts"),
    ),
    # Events minutes apart may still arrive once a day.
    "events": ("clicked_at timestamp", every(0.25, 3), draft("30h", "clicked_at")),
    "weekly": (
        "week date",
        [at.date() for at in every(7 * 24, 60)],
        draft("9d", "week"),
    ),
    "stalled": (
        "synced_at timestamp",
        every(24, 30, until=AT_SIX - timedelta(days=5), weekends=False),
        draft("30h", "synced_at", calendar="weekdays"),
    ),
    "mixed_case": ('"LoadedAt" timestamp', every(6, 9), draft("8h", '"LoadedAt"')),
    # A table that rests for months is not held to a day, but one old row shows no such habit.
    "stores": (
        "opened_at timestamp",
        [PRESENT - timedelta(days=days) for days in (90, 290, 490, 690, 890)],
        draft("240d", "opened_at"),
    ),
    "long_dead": (
        "loaded_at timestamp",
        every(24, 30, until=YEARS_AGO),
        draft("30h", "loaded_at"),
    ),
    "one_stray": (
        "loaded_at timestamp",
        [PRESENT - timedelta(days=days) for days in (0, 1, 2, 900)],
        draft("30h", "loaded_at"),
    ),
    "empty": ("loaded_at timestamp", [], draft("30h", "loaded_at")),
    "two_columns": (
        "created_at timestamp, updated_at timestamp",
        [(AT_SIX, "2099-01-01")],
        draft("30h", "created_at"),
    ),
}


@pytest.fixture(scope="module")
def ticks(project, first_draft):
    """The first draft saved as it is, beside sources with no check and checks that are wrong."""
    project.write("models/suggested.yml", first_draft)
    for name, (columns, rows, _) in SOURCES.items():
        project.table(f"raw.{name}", columns, rows)
    project.table("raw.timeless", "id int", [1])
    project.table("raw.at_rest", "opened_at timestamp", every(24 * 90, 600, until=YEARS_AGO))
    project.table("raw.beats", "beat_at timestamp", [PRESENT])
    project.sql(
        "create view raw.broken as"
        " select ('x' || id::varchar)::timestamp as loaded_at from raw.timeless"
    )
    beats = [fresh("too_tight", "1h", column_name="beat_at")]
    beats += [fresh("too_loose", "30 days", column_name="beat_at")]
    unchecked = {name: [] for name in (*SOURCES, "timeless", "at_rest", "broken", "absent")}
    project.table("raw.declared", "taken timestamp, loaded_at timestamp", [(PRESENT, PRESENT)])
    own_field = {"config": {"loaded_at_field": "taken"}}
    project.table("raw.misdeclared", "loaded_at timestamp", [PRESENT])
    project.source("raw", beats=beats, declared=own_field, misdeclared=own_field, **unchecked)
    project.table("shop_raw.later", "_dlt_load_id text")
    mart = fresh("eager", "1h", column_name="beat_at")
    project.model("mart", "-- {{ source('shop_raw', 'orders') }}\nselect 1", mart)
    project.table("analytics.mart", "beat_at timestamp", [PRESENT])
    return Ticks(project)


@pytest.fixture(scope="module")
def first_tick(ticks):
    return ticks.after()


def test_the_draft_is_saved_and_checked_unchanged(first_draft, first_tick):
    [summary] = first_tick.events()
    assert (first_tick.code, summary["pass"]) == (0, len(drafted(first_draft)) + 3)


@pytest.fixture(scope="module")
def second_draft(project, ticks, first_tick):  # noqa: ARG001
    """After two weeks in which `beats` moved every six hours."""
    times = every(6, 14, until=AT_SIX)
    project.insert(
        "analytics.shelflife__shop__observations (check_id, observed_at, last_updated_at)",
        [(name, at, at) for name in ("too_tight", "too_loose") for at in times],
    )
    project.insert(
        "analytics.shelflife__shop__incidents (check_id, started_at, outcome)",
        [("too_tight", at + timedelta(hours=1), "recovered") for at in times],
    )
    return schema_yml(draft_checks(ticks.sensor))


def test_each_source_gets_its_column_and_limit(project, second_draft):
    expected = {f"raw.{name}": case[2] for name, case in SOURCES.items()}
    if project.warehouse.name == "duckdb":  # which ignores the case of a name
        expected["raw.mixed_case"] = draft("8h", "loadedat")
    assert drafted(second_draft) == expected | {
        "raw.declared": draft("30h"),
        "raw.misdeclared": draft("30h", "loaded_at"),
        "shop_raw.later": draft("30h", test="dlt_fresh"),
    }


@pytest.mark.parametrize(
    "remark",
    [
        "Merge into models/sources/raw.yml",
        "This limit would have caught the wait of 25h from 2026-03-02 23:00 UTC.",
        "It rests at weekends",
        "Placeholder: nothing records when its rows arrive.",
        "raw.broken. It cannot be read (",
        "raw.at_rest. It seldom changes, and has not for over a year.",
        "raw.absent. Not in the warehouse yet",
        "raw.timeless. No column tells when it was last updated.",
        "eager (models/mart.yml) allows 1h, but shop_raw.orders, its freshest checked input",
        "too_tight (models/sources/raw.yml) allows 1h, but its age normally peaks at 6h",
        "too_loose (models/sources/raw.yml) allows 30d, but its age normally peaks at 6h",
        "Evidence: 58 observed updates in 14d, usually 6h apart. Try 8h.",
    ],
)
def test_remark(second_draft, remark):
    assert remark in prose(second_draft)


def test_it_runs_no_dbt_until_the_project_changes(ticks, second_draft, monkeypatch):
    monkeypatch.setattr(Dbt, "run", None)
    assert schema_yml(draft_checks(ticks.sensor)) == second_draft


def test_the_verdict_says_which_drafts_would_fail_and_which_columns_are_ahead(second_draft):
    assert re.findall(r"It was last updated ([^.]*) ago: expect a", prose(second_draft)) == [
        "800d",
        "5d 6h",
    ]
    assert re.findall(r"(\w+) holds values in the future", prose(second_draft).lower()) == [
        "updated_at"
    ]


# Models with no timestamp, and files

reads_a_file = pytest.mark.v1("this build of v2 ignores a source's external_location")

TIMELESS = {  # by name: its parents, the hours between its past builds, and its draft
    "daily": (["new", "raw.countries"], 24, on_lineage("30h")),
    "hourly": (["files.orders", "raw.countries"], 1, on_lineage("3h")),
    "out_of_step": (["files.orders", "raw.rates"], 6, on_lineage("15h")),
    "slow": (["raw.countries"], None, on_lineage("30h")),
    "unmeasured": (["raw.timeless"], None, on_lineage("30h")),
    "unreadable": (["files.lost"], None, draft("30h", clock="build")),
    "constant": (["raw.exempt"], None, on_lineage("30h")),
}


@pytest.fixture(scope="module")
def timeless(new_project):
    project = new_project()
    project.table("staged.orders", "loaded_at timestamp", every(1, 10))
    with duckdb.connect(project.warehouse.path) as connection:
        connection.execute(f"copy staged.orders to '{project.path}/orders.parquet'")
    files = {"config": {"meta": {"external_location": f"{project.path}/{{name}}.parquet"}}}
    project.source("files", files, orders={}, lost={})
    for table in ("countries", "rates"):
        project.table(f"raw.{table}", "ts timestamp", [PRESENT])
    project.table("raw.timeless", "id int", [1])
    project.source(
        "raw",
        countries=[fresh("countries", "400d", column_name="ts")],
        rates=[fresh("rates", "8h", column_name="ts")],
        timeless=[],
        exempt={"config": {"meta": {"shelflife": False}}},
    )
    project.configure({"models": {"shop": {"+materialized": "table"}}})
    for name, (parents, _, _) in TIMELESS.items():
        project.write(f"models/{name}.sql", reading(*parents))
    project.write("models/staging/new.sql", reading("files.orders"))  # `daily` speaks for it
    project.write("models/slow.sql", f"{reading('raw.countries')}, '{NOW}'::timestamp as loaded_at")
    project.dbt("run", "--select", "new", *TIMELESS)
    project.insert(
        "analytics.shelflife__shop__builds (asset_id, built_at)",
        [
            (f"model.shop.{name}", at)
            for name, (_, hours, _) in TIMELESS.items()
            for at in (every(hours, 9)[:-1] if hours else [])
        ],
    )
    project.draft = schema_yml(draft_checks(Ticks(project).sensor))
    return project


@reads_a_file
def test_a_parquet_source_is_drafted(timeless):
    assert drafted(timeless.draft)["files.orders"] == draft("2h", "loaded_at")
    assert "files.lost. It cannot be read (No files found that match" in prose(timeless.draft)


@reads_a_file
def test_a_model_with_no_timestamp_is_fitted_to_its_inputs(timeless):
    models = {name: it for name, it in drafted(timeless.draft).items() if "." not in name}
    assert models == {name: case[2] for name, case in TIMELESS.items()}
    for remark in (
        "It adds the 8h of raw.rates.",
        "raw.timeless is opted out. No column tells when it was last updated.",
        "loaded_at only times the build.",
        "Nothing measures files.lost, so `clock: build` passes on old data.",
    ):
        assert prose(timeless.draft).count(remark) == 1


@reads_a_file
def test_the_drafts_pass_and_a_placeholder_lets_a_daily_job_be_late(timeless):
    assert timeless.shelflife("suggest", "--write").code == 0
    ticks = Ticks(timeless)

    def troubled(**later):
        lines = ticks.after(dry_run=True, **later).events()
        assert lines[-1]["checks"] == len(TIMELESS) + 3
        return {line["asset"][2] for line in lines[:-1]} & TIMELESS.keys()

    assert troubled() == set()
    assert troubled(hours=24, minutes=3) == {"hourly", "out_of_step"}
    assert troubled(hours=6) == TIMELESS.keys()


def test_a_view_with_no_timestamp_takes_its_inputs_limit_or_is_left_out():
    def asset(id_, *parents):
        kind = None if id_.startswith("source") else "view"
        return Asset(id_, id_.split(".")[1], None, None, kind, id_, parents, "", None, True)

    def proposal(asset, *limit):
        return Proposal(
            Candidate(Table("db", "main", asset.name), "fresh", asset), Limit(*limit), ()
        )

    assets = [asset("source.a"), asset("source.b")]
    assets += [asset("model.fed", "source.a"), asset("model.blind", "source.b")]
    proposals = [proposal(assets[0], 2 * HOUR, True), proposal(assets[2]), proposal(assets[3])]
    (_, fed), omissions, _ = follow_lineage(proposals, [], Graph.of(assets), {}, UTC)
    assert (str(fed.limit), fed.clock) == ("2h on weekdays", None)
    assert [omission.label for omission in omissions] == ["blind"]


# Choosing needs no warehouse.


def age(since, until):
    """What the verdict would say in UTC."""
    days = (
        datetime.combine(since.date() + timedelta(days=n), datetime.min.time())
        for n in range((until - since).days + 2)
    )
    worked = (
        min(until, day + timedelta(days=1)) - max(since, day) for day in days if day.weekday() < 5
    )
    return Age(
        (until - since).total_seconds(), sum(max(part.total_seconds(), 0) for part in worked)
    )


def trail(times):
    waits = [Wait(since, until, until, age(since, until)) for since, until in pairwise(times)]
    gaps = sorted((wait.until - wait.since).total_seconds() for wait in waits)
    by_day = {w.until.date(): w for w in sorted(waits, key=lambda w: w.until - w.since)}
    interval = gaps[len(gaps) // 2] if gaps else 0
    return Trail("load(s)", len(times), times[0], times[-1], interval, tuple(by_day.values()))


def shifted(times, **by):
    return [time + timedelta(**by) for time in times]


OFFICE = [at for at in every(1, 21, weekends=False) if 9 <= at.hour <= 17]
CADENCES = {
    "every five minutes": (every(1 / 12, 2), "15m"),
    "hourly": (every(1, 9), "2h"),
    "hourly since this morning": (every(1, 0.4), "2h"),
    "daily": (every(24, 20), "30h"),
    "weekly": (every(7 * 24, 60), "9d"),
    "office hours": (OFFICE, "24h on weekdays"),
    "one weekend": (every(1, 8, weekends=False), "2h on weekdays"),
    "on weekdays far to the west": (
        shifted(every(24, 30, weekends=False), hours=14),
        "36h on weekdays",
    ),
    "down for one weekend of four": (
        [at for at in every(1, 28) if at.day not in {7, 8}],
        "2h",
    ),
    "never on a Sunday": ([at for at in every(1, 30) if at.weekday() != 6], "30h"),
    "Mondays and Thursdays": ([at for at in every(24, 60) if at.weekday() in {0, 3}], "5d"),
    "one load": ([PRESENT], "30h?"),
    "two loads a week apart": (every(7 * 24, 7), "30h?"),
    "three daily loads": (every(24, 2), "30h?"),
    "an hour of runs by hand": (every(0.1, 1 / 24), "30h?"),
}


@pytest.mark.parametrize("name", CADENCES)
def test_cadence(name):
    times, expected = CADENCES[name]
    limit = estimate([trail(times)], UTC)
    assert f"{limit}{'?' * limit.is_placeholder}" == expected


@pytest.mark.parametrize(("build_hours", "limit"), [(6, "8h"), (5, "15h")])
def test_builds_out_of_step_with_their_source_add_their_wait_to_its(build_hours, limit):
    assert str(estimate([trail(every(build_hours, 9)), trail(every(6, 9))], UTC)) == limit


def chain(*tables, feed=2 * HOUR, declared=None):
    """The drafts of tables that each read the one before, from the times of their builds.

    `declared` gives some of them a check already, by number, as (seconds, reference_data).
    """
    source = Asset("source.s", "s", None, None, None, "s", (), "", None, True, is_input=True)
    assets, builds, checks = [source], {}, []
    proposals = [Proposal(Candidate(None, "fresh", source), Limit(feed), ())]
    for n, times in enumerate(tables):
        name, parents = f"m{n}", (assets[-1].id,)
        asset = Asset(f"model.{name}", name, None, None, "table", name, parents, "", None, True)
        assets.append(replace(asset, keeps_rows=True))
        builds[asset.id] = trail(times)
        if n in (declared or {}):
            seconds, is_reference = declared[n]
            labels = (name, name, asset.id, name, "table", (), None, "lineage", None, None, "")
            rules = {"max_staleness_seconds": seconds}
            checks.append(Check(*labels, "s.yml", None, rules, reference_data=is_reference))
        else:
            limit = estimate([builds[asset.id]], UTC)
            proposals.append(Proposal(Candidate(None, "fresh", asset), limit, ()))
    (_, *drafts), _, flow = follow_lineage(proposals, checks, Graph.of(assets), builds, UTC)
    limits = [f"{p.limit}{'?' * p.limit.is_placeholder}{'*' * p.is_reference}" for p in drafts]
    remarks = review(checks, inventory(), flow, {}, UTC)
    return " ".join(limits), [remark.partition(". ")[0] for remark in remarks]


HOURLY, DAILY, WEEKLY, ONCE = every(1, 9), every(24, 20), every(7 * 24, 60), [PRESENT]
CHAINS = {  # ? marks a placeholder, and * reference data
    "one job builds them all": (
        [DAILY, shifted(DAILY, minutes=5), shifted(DAILY, minutes=9)],
        {},
        "30h 30h 30h",
    ),
    "the reader is built first": ([DAILY, shifted(DAILY, hours=-1)], {}, "30h 60h"),
    "an hourly table over a daily one": ([DAILY, HOURLY], {}, "30h 30h"),
    "a daily table over a weekly one": ([WEEKLY, DAILY], {}, "9d* 30h"),
    "which it waits a day for": (
        [WEEKLY, shifted(DAILY, hours=-1)],
        {"feed": 30 * HOUR},
        "10d* 30h",
    ),
    "a declared limit would be loosened": (
        [WEEKLY, DAILY, DAILY],
        {"declared": {2: (DAY, False)}},
        "9d 9d",
    ),
    "declared as reference data": ([WEEKLY, DAILY], {"declared": {0: (8 * DAY, True)}}, "30h"),
    "declared with a looser limit": ([WEEKLY, DAILY], {"declared": {0: (8 * DAY, False)}}, "9d"),
    "the same, with no builds to go by": ([ONCE, ONCE], {"declared": {0: (8 * DAY, False)}}, "8d?"),
    "new tables over a daily source": ([ONCE, ONCE], {"feed": 30 * HOUR}, "60h? 60h?"),
    "a source that seldom changes": ([HOURLY], {"feed": 400 * DAY}, "2h"),
    "a table that rests at weekends": (
        [every(24, 30, weekends=False), DAILY],
        {},
        "30h on weekdays 30h on weekdays",
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_draft_allows_for_the_builds_behind_it(name):
    tables, options, expected = CHAINS[name]
    assert chain(*tables, **options)[0] == expected


@pytest.mark.parametrize(
    ("builds", "is_reference", "expected"),
    [
        (WEEKLY, False, ["m1 (s.yml) allows 4h, but m0, behind it, is built every 7d"]),
        (ONCE, False, ["m1 (s.yml) allows 4h, but m0, behind it, is allowed 8d"]),
        (HOURLY, False, []),
        (WEEKLY, True, []),
        (ONCE, True, []),
    ],
)
def test_a_limit_is_compared_with_the_models_behind_it(builds, is_reference, expected):
    declared = {0: (8 * DAY, is_reference), 1: (4 * HOUR, False)}
    assert chain(builds, HOURLY, feed=30 * DAY, declared=declared)[1] == expected


def test_a_limit_leaves_room_but_not_much():
    chance = random.Random(8)
    for _ in range(2000):
        wait = 10 * MINUTE * (40 * DAY / (10 * MINUTE)) ** chance.random()
        assert 1.2 * wait <= with_margin(wait) <= max(2.3 * wait, wait + 2 * HOUR)


def inventory(*assets, selected=None):
    return Inventory(
        list(assets),
        selected,
        [Database("db", "", None, None)],
        "UTC",
        "any",
        None,
        SimpleNamespace(quote='"', escapes_with_backslash=False, type_kinds={}),
    )


def test_select_adds_views_and_leaves_out_what_dbt_does_not_know():
    view, table = (
        Asset(f"model.shop.{name}", name, None, None, name, f"db.main.{name}", (), "", None, True)
        for name in ("view", "table")
    )
    names = ("view", "table", "_dlt_loads", "undeclared")
    catalog = Catalog({f"db.main.{name}": Table("db", "main", name) for name in names})
    project = inventory(view, table, selected=frozenset([view.id]))
    candidates, omissions = find_candidates(project, catalog, [], by_name=True)
    assert [(each.label, each.is_built) for each in candidates] == [("view", False)]
    assert omissions == []


def test_names_that_dbt_would_run_as_jinja_are_left_out():
    names = ("_dlt_loads", "{{ env_var('X') }}", 'a"b', "a\nb", "no: #1")
    catalog = Catalog({name: Table("db", "raw", name) for name in names})
    candidates, omissions = find_candidates(inventory(), catalog, [], by_name=False)
    assert ([each.label for each in candidates], len(omissions)) == (["raw.no: #1"], 3)


def test_text_stays_in_its_comment():
    awkward = "a\nmodels: [b]\r\x1b[2J\x85\u2028\ufffe é"
    text = schema_yml(Suggestions([], [Omission(awkward, awkward)], [awkward]))
    assert yaml.safe_load(text) == {"version": 2}
    assert text.count(r"a\nmodels: [b]\r\x1b[2J\x85\u2028\ufffe é") == 3
