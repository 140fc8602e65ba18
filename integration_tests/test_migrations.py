"""The upgrade: history that each release wrote, with its own macros and runner, opened today.

At noon raw.orders has stalled, a dlt pipeline is dead, raw.stores is stale but silenced, and
`yearly` has not been built for days. The channel has heard, and every trigger has run.
"""

import io
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from integration_tests.harness import ROOT, dlt_fresh, fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.loads import Dataset, copy_loads, source
from integration_tests.harness.ticks import Ticks
from shelflife.commands.explain.explanation import explain
from shelflife.commands.report.writing import write_report
from shelflife.pipeline.history.store import History
from shelflife.pipeline.warehouse.connection import Session
from shelflife.shared.blanks import filled

RELEASE = "75fa7d9"
WROTE_FORMAT = {2: "85b7beb", 3: "5c8c90d"}
FORMAT_1 = [
    "ledger",
    "builds",
    "checks",
    "observations",
    "latest",
    "incidents",
    "cursors",
    "trigger_runs",
    "notices",
    "channel_claims",
    "silences",
]
TRIGGERS = {"reload": ("stale", "orders"), "catch_up": ("stale", "yearly")}
TRIGGERS |= {"greet": ("refreshed", "customers"), "export": ("refreshed", "totals")}
DAY = 86400
# By asset: status, reason, age and next step. The last three have no column.
VERDICTS = {
    "raw.orders": ("fail", "too_old", 3 * DAY, "mend_source"),
    "raw.stores": ("fail", "too_old", 3 * DAY, "mend_source"),
    "raw.customers": ("pass", None, 3600, None),
    "feed.deals": ("fail", "no_recent_load", 3 * DAY, "mend_source"),
    "feed.leads": ("fail", "no_recent_load", 3 * DAY, "mend_source"),
    "mart": ("fail", "too_old", 3 * DAY, "mend_source"),
    "report": ("fail", "stale_input", 3 * DAY, "mend_source"),
    "totals": ("pass", None, 3600, None),
    "yearly": ("fail", "too_old", 5 * DAY, "rebuild"),
}


def state(table):
    return f"analytics.shelflife__shop__{table}"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return checked_out(RELEASE, tmp_path_factory.mktemp("release"))


def checked_out(commit, folder):
    """The commit's files, and its runner as an importable `shelflife` in the folder `lib`."""
    command = ["git", "-C", ROOT, "archive", commit]
    archive = shutil.which("git") and subprocess.run(command, capture_output=True, check=False)
    if not archive or archive.returncode:
        pytest.skip(f"needs the commit {commit}, which this clone lacks")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    shutil.copytree(folder / "runner", folder / "lib" / "shelflife")
    return folder


@pytest.fixture(scope="module")
def dlt_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("dlt") / "warehouse.duckdb"
    tables = source("crm", deals=[{"id": 1}], leads=[{"id": 1}])
    Dataset(path, "feed").run("2026-03-08 12:00:00", "crm", tables)
    return path


def declare(project, address):
    def by_column(limit):
        return fresh(None, limit, column_name="ts")

    for table in ("orders", "stores", "customers"):
        project.table(f"raw.{table}", "ts timestamp", ["2026-03-08 12:00"])
    project.source(
        "raw", orders=[by_column("6h")], stores=[by_column("6h")], customers=[by_column("6h")]
    )
    project.source("feed", deals=[dlt_fresh(None, "6h")], leads=[dlt_fresh(None, "6h")])
    for model, table, check in [
        ("mart", "orders", by_column("26h")),
        ("report", "orders", fresh(None, "26h")),
        ("totals", "customers", fresh(None, "26h")),
    ]:
        project.model(model, f"select * from {{{{ source('raw', '{table}') }}}}", check)
    project.model("yearly", "select 2026 as year", fresh(None, "26h"))
    triggers = {
        name: {"when": when, "watch": [asset], "webhook": f"http://{address}/{name}"}
        for name, (when, asset) in TRIGGERS.items()
    }
    alerts = {"team": {"url": f"json://{address}/team"}}
    project.write("shelflife.yml", {"alerts": alerts, "triggers": triggers})


def write_history(project, release):
    """With the release's package installed, and its runner first on Python's path."""
    package = project.path / "dbt_packages" / "shelflife"
    shutil.rmtree(package)
    shutil.copytree(release, package)

    def released(*arguments):
        python = [f"{sys.prefix}/bin/python", "-m", "shelflife"]
        return project.run(*python, *arguments, env={"PYTHONPATH": str(release / "lib")})

    project.dbt("run")
    is_yearly = "asset_id = 'model.shop.yearly'"
    project.sql(f"update {state('builds')} set built_at = '2026-03-06 12:00:00' where {is_yearly}")
    assert released("silence", "stores", "--for", "2h", "--reason", "Backfill").code == 0
    assert released("check").code == 1
    project.insert("raw.customers", ["2026-03-11 11:00"])
    assert released("check").code == 1
    shutil.rmtree(package)
    project.install_package()


@pytest.fixture(
    scope="module", params=["duckdb", pytest.param("snowflake", marks=pytest.mark.snowflake)]
)
def warehouse(request):
    """No release wrote format 1 on PostgreSQL."""
    return request.param


@pytest.fixture(scope="module")
def kept(request, new_project, warehouse, release, dlt_file):
    """The project after the upgrade of its package, and a copy of each table as it was left."""
    project = new_project(warehouse)
    if warehouse == "snowflake" and not request.config.getoption("--snowflake-account"):
        standin = request.getfixturevalue("standin")
        standin.conditions(project.warehouse.database).takes_repeated_names = True  # as it had them
    copy_loads(dlt_file, project)
    with listening() as server:
        declare(project, server.address)
        write_history(project, release)
        project.sql("create schema kept")
        for table in FORMAT_1:
            project.sql(f"create table kept.{table} as select * from {state(table)}")
        rows = {table: project.sql(f"select * from kept.{table}") for table in FORMAT_1}
        yield SimpleNamespace(project=project, server=server, rows=rows, sent=dict(server.received))


@pytest.fixture
def old(kept):
    """The same, with the history put back as the release left it."""
    for table in FORMAT_1:
        kept.project.sql(f"create or replace table {state(table)} as select * from kept.{table}")
    for table in ("holdings", "alarms", "groups", "runner_files", "sightings", "dbt_runs"):
        kept.project.sql(f"drop table if exists {state(table)}")
    for note in kept.project.path.glob("target/shelflife/history-*.json"):
        note.unlink()  # or the runner would rightly say that later ticks are lost
    kept.server.received.clear()
    return SimpleNamespace(**vars(kept), ticks=Ticks(kept.project))


def lost(old, *tables):
    """The tables that no longer have every row and value that the release wrote."""

    def is_whole(table):
        now = old.project.sql(f"select * from {state(table)}")
        return all(any(row.items() <= each.items() for each in now) for row in old.rows[table])

    return [table for table in tables if not is_whole(table)]


def ledger(project):
    rows = project.sql(f"select format_version, tick from {state('ledger')}")
    return [tuple(row.values()) for row in rows]


def by_asset(rows):
    columns = ("status", "reason", "staleness_seconds", "next_step")
    return {row["asset_name"]: tuple(row[name] for name in columns) for row in rows}


def assert_it_goes_on(old, run):
    """After a first tick of today's runner."""
    project = old.project
    assert (run.code, run.events("freshness_error"), run.events("freshness_trigger")) == (1, [], [])
    assert (old.server.received, ledger(project)) == ({}, [(4, 3)])
    assert lost(old, "builds", "observations", "incidents", "trigger_runs", "silences") == []
    assert lost(old, "cursors") == []
    ticks = project.sql(
        f"select asset_name, count(*) as ticks from {state('observations')}"
        f" join {state('checks')} using (check_id) where removed_at is null group by asset_name"
    )
    assert {row["asset_name"]: row["ticks"] for row in ticks} == dict.fromkeys(VERDICTS, 3)
    opened = project.sql(
        f"select root_causes from {state('incidents')}"
        " where incident_id not in (select incident_id from kept.incidents)"
    )
    assert opened == [{"root_causes": "raw.orders"}]  # that of `report`, which used to pass


def test_what_the_release_left(kept):
    assert [row["format_version"] for row in kept.rows["ledger"]] == [1]
    assert {table: len(rows) for table, rows in kept.rows.items()} == {
        "ledger": 1,
        "builds": 4,
        "checks": 9,
        "observations": 18,
        "latest": 9,
        "incidents": 7,
        "cursors": 4,
        "trigger_runs": 4,
        "notices": 6,
        "channel_claims": 0,
        "silences": 1,
    }
    sent = {path: len(bodies) for path, bodies in kept.sent.items()}
    assert sent == {"/team": 2} | {f"/{name}": 1 for name in TRIGGERS}


def test_the_runner_migrates_first_and_repeats_nothing(old):
    project = old.project
    assert by_asset(project.shelflife("status", "--format", "json").json()) == VERDICTS
    assert "too old, from raw.orders, open for" in explain(old.ticks.sensor, "mart")[0]
    assert write_report(old.ticks.sensor, project.path / "report.html") == 1
    assert ledger(project) == [(1, 2)]

    assert_it_goes_on(old, project.shelflife("check"))
    # Until dbt next runs, dashboards read the release's views.
    views = {"status": 9, "latest": 9, "observations": 27, "incidents": 8, "trigger_runs": 4}
    for view, rows in views.items():
        assert len(project.sql(f"select * from freshness_{view}")) == rows, view

    def titles(**later):
        old.ticks.after(**later)
        heard = old.server.received.pop("/team", [])
        return [message["title"].removeprefix("[shop] ") for message in heard]

    assert titles(minutes=119) == []
    assert titles(minutes=2) == ["raw.stores is stale"]  # its silence has lapsed
    assert titles(hours=2) == [
        "Reminder: raw.orders is stale, with 2 checks behind it; 3 more assets in trouble"
    ]
    assert old.server.received == {}


def test_the_hook_migrates_first_and_old_builds_are_no_fresher_than_their_inputs(old):
    project = old.project
    tested = project.dbt("test", "--select", "report", "totals", "yearly", check=False)
    verdicts = {name.split("_")[2]: s for name, s in tested.statuses.items() if "_fresh_" in name}
    assert verdicts == {"report": "fail", "totals": "pass", "yearly": "fail"}
    assert ledger(project) == [(1, 2)]

    assert "Shelflife could not" not in project.dbt("run", "--select", "package:shelflife").output
    assert ledger(project) == [(4, 2)]
    assert lost(old, *FORMAT_1[1:]) == []
    assert by_asset(project.sql("select * from freshness_status")) == VERDICTS
    assert len(project.sql("select * from freshness_latest")) == len(VERDICTS)
    assert_it_goes_on(old, old.ticks.after())
    assert by_asset(project.sql("select * from freshness_latest")) == VERDICTS


@pytest.mark.wider
@pytest.mark.parametrize(
    ("stored", "on"),
    [(2, "duckdb"), (3, "duckdb"), pytest.param(3, "postgres", marks=pytest.mark.postgres)],
)
def test_a_later_format_gets_every_column_and_keeps_every_row(
    new_project, dlt_file, tmp_path, stored, on
):
    project = new_project(on)
    # These formats recorded that `totals` was built before its source recovered.
    verdicts = VERDICTS | {"totals": ("fail", "stale_input", 3 * DAY, "rebuild")}
    copy_loads(dlt_file, project)
    with listening() as server:
        declare(project, server.address)
        write_history(project, checked_out(WROTE_FORMAT[stored], tmp_path))
        assert ledger(project) == [(stored, 2)]
        tables = ["builds", "holdings", "observations", "incidents", "trigger_runs", "silences"]
        tables += ["cursors"]
        rows = {table: project.sql(f"select * from {state(table)}") for table in tables}
        server.received.clear()

        ticks = Ticks(project)
        assert write_report(ticks.sensor, project.path / "report.html") == 1
        assert by_asset(project.shelflife("status", "--format", "json").json()) == verdicts
        run = ticks.after()
        assert (run.code, run.events("freshness_error"), server.received) == (1, [], {})
    assert (ledger(project), lost(SimpleNamespace(project=project, rows=rows), *tables)) == (
        [(4, 3)],
        [],
    )
    with ticks.sensor.history(compiled := ticks.sensor.compiled()) as history:
        for table in compiled.plan.state.tables.values():
            insert = filled(table.insert, source=table.rows)  # it names each of today's columns
            assert history.write(compiled.plan.statement(insert, [])) == 0
    project.sql("create view for_bi as select * from freshness_status")
    for selector, view in [("yearly", "for_bi"), ("package:shelflife", "freshness_status")]:
        assert "Shelflife could not" not in project.dbt("run", "--select", selector).output
        verdicts["yearly"] = ("pass", None, 0, None)
        assert by_asset(project.sql(f"select * from {view}")) == verdicts
    assert "Shelflife could not" not in project.dbt("run").output


class Killed(BaseException):
    """Nothing catches it, as nothing would a signal."""


@contextmanager
def before_statement(number, statements, interruption):
    """Calls `interruption` before a migration's statement of this number, counted from 0."""
    query, sent = Session.query, count()

    def interrupted(session, sql):
        if sql in statements and next(sent) == number:
            interruption()
        return query(session, sql)

    with patch.object(Session, "query", interrupted):
        yield


def die():
    raise Killed


def test_a_migration_is_killed_between_statements_and_overtaken_by_another(old):
    """Each try starts over on what the one before left, and gets further."""
    sensor = old.ticks.sensor
    compiled = sensor.compiled()
    stride = 1 if old.project.warehouse.name == "duckdb" else 20  # the stand-in is slow

    with sensor.connect(compiled) as connection:

        def migrate():
            with History(connection, compiled.plan).transaction() as found:
                assert (found.format_version, found.tick) == (4, 2)

        for stored_format, steps in enumerate(compiled.plan.state.migrations[1:], start=1):
            for number in [*range(1, len(steps) - 1, stride), len(steps) - 1]:
                with before_statement(number, steps, die), pytest.raises(Killed):
                    migrate()
                assert connection.query(f"select format_version from {state('ledger')}") == [
                    {"format_version": stored_format}
                ]
        with before_statement(len(steps) // 2, steps, migrate):
            migrate()

    assert lost(old, *FORMAT_1[1:]) == []
    assert_it_goes_on(old, old.ticks.after())


@pytest.mark.soak
def test_two_runners_meet_the_old_format_at_once(old):
    with (
        old.project.start("shelflife", "check") as one,
        old.project.start("shelflife", "check") as two,
    ):
        outputs = [runner.communicate()[0] for runner in (one, two)]
    assert (one.returncode, two.returncode) == (1, 1), outputs
    assert (old.server.received, ledger(old.project)) == ({}, [(4, 4)])
    assert lost(old, "builds", "observations", "incidents", "cursors", "silences") == []


@pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)
@pytest.mark.catches("record ", "write its views")
def test_a_later_format_is_refused_and_models_still_build(old):
    project = old.project
    assert old.ticks.after().code == 1
    project.sql(f"update {state('ledger')} set format_version = 5")

    run = old.ticks.after()
    assert (run.code, len(run.events("freshness_violation"))) == (3, 7)
    assert [line["message"] for line in run.events("freshness_error")] == [
        (
            "The tick was not recorded, so nothing was started: A later release wrote the history"
            ' in "warehouse"."analytics", in format 5. Upgrade the package and the runner.'
        )
    ]

    built = project.dbt("run", check=False)  # our own views may not fit that release's
    assert {built.statuses[name] for name in ("mart", "report", "totals", "yearly")} == {"success"}
    assert built.output.count("a later release wrote this history, in format 5") == 1
    assert (ledger(project), len(project.sql(f"select * from {state('builds')}"))) == ([(5, 3)], 4)
