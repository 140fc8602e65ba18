"""What only a real server has: dependencies, locks, jobs that overlap, and roles."""

import re
import shutil
from contextlib import closing, suppress

import dlt
import psycopg2
import pytest
import yaml

from integration_tests.harness import ROOT, dlt_fresh, fresh
from integration_tests.harness.lineage import MOVING_CLOCK, ago, assert_view, reading, run_at
from integration_tests.harness.loads import PostgresDataset, loader_clock
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import DAY, HOUR, errors, fails, passes
from integration_tests.harness.warehouses import SETUP_LOCK
from shelflife.pipeline.history import recording
from shelflife.pipeline.warehouse.connection import QueryError

pytestmark = [pytest.mark.postgres, pytest.mark.catches("judge a batch of tests together")]

RECENT, OLD = "2026-03-11 11:00:00", "2026-03-10 12:00:00"
A_ROW = f"select timestamp '{RECENT}' as t"
STATUSES = "select check_id, coalesce(reason, status) from {}"
KEPT = {"where": "kept()"}
LONG = "a_name_that_fills_all_sixty_three_bytes_that_postgresql_will_keep"[:63]


def on_t(name):
    return fresh(name, "6h", column_name="t")


def statuses(session, view="freshness_status"):
    with session.cursor() as cursor:
        cursor.execute(STATUSES.format(view))
        return dict(cursor.fetchall())


def load(dataset, time, **options):
    rows = dlt.resource([{"t": f"{time}+00:00"}], name="events", write_disposition="replace")
    with loader_clock(time):
        dataset.pipeline().run(rows, **options)


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project("postgres")
    project.configure({"name": "a_project_whose_name_leaves_no_room_for_the_names_of_our_tables"})
    project.set_target(threads=8)
    project.dataset = PostgresDataset(project, "app")
    load(project.dataset, RECENT)
    project.source("app", events=[dlt_fresh("loaded", "6h", column_name="t")])

    for table in ("busy", "plain", '"MixedCase"', LONG):
        project.table(f"raw.{table}", "t timestamp", [RECENT])
    project.table("raw.mixedcase", "t timestamp", [OLD])
    project.sql(f"create materialized view raw.refreshed as select timestamp '{OLD}' as t")
    project.sql(f"create materialized view raw.unfilled as {A_ROW} with no data")
    project.sql("create table raw.parted (t timestamp) partition by range (t)")
    project.sql("create table raw.part partition of raw.parted default")
    project.insert("raw.parted", [RECENT])
    names = ["busy", "plain", "MixedCase", "refreshed", "unfilled", "parted"]
    project.source(
        "raw",
        **{name: [on_t(name)] for name in names},
        lower={"identifier": "mixedcase", "data_tests": [on_t("lower_case")]},
        long={"identifier": LONG, "data_tests": [on_t("long")]},
        longer={"identifier": f"{LONG}_and_more", "data_tests": [on_t("longer")]},
    )
    for kind in ("table", "view", "materialized_view"):
        project.model(f"a_{kind}", A_ROW, on_t(f"a_{kind}"), config={"materialized": kind})
    project.model("Built", A_ROW, fresh("built", "6h", clock="build"))
    return project


EXPECTED = {
    **dict.fromkeys(["loaded", "busy", "plain", "MixedCase", "parted"], passes(HOUR)),
    **dict.fromkeys(["long", "longer", "a_table", "a_view", "a_materialized_view"], passes(HOUR)),
    "built": passes(0),
    "lower_case": fails("too_old", DAY),
    "refreshed": fails("too_old", DAY),
    "unfilled": errors("query_failed", "has not been populated"),
}
USUAL = {name: verdict["reason"] or "pass" for name, verdict in EXPECTED.items()}


@pytest.fixture
def reader(project, verdicts):  # noqa: ARG001
    with closing(project.warehouse.connect()) as session:
        yield session


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_relation_and_name(verdicts, name):
    verdicts.assert_check(name, EXPECTED[name])


@pytest.mark.parametrize(
    ("strategy", "refresh"),
    [
        ("staging-optimized", None),
        ("truncate-and-insert", None),
        ("truncate-and-insert", "drop_resources"),
    ],
)
def test_an_open_reader_blocks_no_load(project, reader, monkeypatch, strategy, refresh):
    monkeypatch.setenv("DESTINATION__REPLACE_STRATEGY", strategy)
    monkeypatch.setenv("PGOPTIONS", "-c lock_timeout=10s")  # a blocked load fails, and ends
    with project.warehouse.holding() as open_reader:
        assert statuses(open_reader) == USUAL
        load(project.dataset, "2026-03-11 11:00:01", refresh=refresh)
        project.sql("delete from app.events")
        assert statuses(reader) == USUAL | {"loaded": "no_data"}
        load(project.dataset, RECENT, refresh=refresh)
        assert statuses(open_reader) == USUAL


def test_a_table_can_be_dropped_under_an_open_reader(project, reader):
    with project.warehouse.holding() as open_reader:
        assert statuses(open_reader) == USUAL
        project.sql("set lock_timeout = '10s'; alter table raw.plain rename t to other")
        assert statuses(reader) == USUAL | {"plain": "query_failed"}
        project.sql("set lock_timeout = '10s'; drop table raw.plain")
        assert statuses(reader) == USUAL | {"plain": "missing_relation"}
    project.table("raw.plain", "t timestamp", [RECENT])
    assert statuses(reader) == USUAL


def test_the_views_outlive_each_rebuild(project, reader):
    """The package's models are left out, so nothing would put a fallen view back."""
    oids = "select relname, oid from pg_class where relname ~ '^(freshness|shelflife)_' order by 1"
    before = project.sql(oids)
    rebuild = project.start("dbt", "run", "--full-refresh", "--exclude", "package:shelflife")
    while rebuild.poll() is None:
        assert statuses(reader).keys() == USUAL.keys()
    output, _ = rebuild.communicate()
    assert (rebuild.returncode, "Shelflife could not" in output) == (0, False), output
    assert (project.sql(oids), statuses(reader)) == (before, USUAL)


def test_a_locked_table_is_one_error_everywhere(project, reader):
    ticks, locked = Ticks(project), errors("query_failed", "it is locked")
    ticks.after()
    with project.warehouse.holding("truncate raw.busy"):
        assert statuses(reader) == USUAL | {"busy": "query_failed"}
        run = ticks.after()
        assert statuses(reader, "freshness_latest") == USUAL | {"busy": "query_failed"}
        [line] = [line for line in run.events() if line.get("check") == "busy"]
        assert line["message"] == locked["message"]

        build = project.dbt("build", "--select", "package:shelflife", "busy", "plain", check=False)
        assert [build.statuses[name] for name in ("busy", "plain", "freshness_status")] == [
            *("error", "pass", "success")
        ]
        assert "Shelflife could not" not in build.output
        assert statuses(reader) == USUAL | {"busy": "query_failed"}
    ticks.after()
    assert (statuses(reader, "freshness_latest"), statuses(reader)) == (USUAL, USUAL)


@pytest.mark.usefixtures("verdicts")
def test_a_tick_holds_no_table_while_it_records_and_no_session_after(project, monkeypatch):
    follow, held = recording.follow, []
    ours = (
        "from pg_stat_activity"
        " where application_name = 'shelflife' and datname = current_database()"
    )

    def spy(*arguments):
        locks = "select distinct relnamespace::regnamespace::text as schema from pg_locks"
        held.extend(
            project.sql(f"{locks} join pg_class on oid = relation where pid in (select pid {ours})")
        )
        return follow(*arguments)

    monkeypatch.setattr(recording, "follow", spy)
    assert Ticks(project).after().code == 1
    assert {row["schema"] for row in held} - {"pg_catalog", "pg_toast"} == {"analytics"}
    assert project.sql(f"select pid {ours} and xact_start is not null") == []


@pytest.mark.usefixtures("verdicts")
def test_the_history_takes_any_text_and_reports_a_lost_transaction(project):
    sensor = Ticks(project).sensor
    with sensor.history(sensor.compiled()) as history:
        with history.transaction():
            history.insert("groups", [{"check_id": "odd", "group_key": "\0\0 \\u0000 %s"}])
        with (
            pytest.raises(QueryError, match="an earlier error"),
            history.transaction(),
            suppress(QueryError),
        ):
            history.select("select 1 / 0")
        groups = history.plan.state.tables["groups"].relation
        stored = history.select(f"select group_key from {groups} where check_id = 'odd'")
    assert stored == [{"group_key": "\ufffd\ufffd \\u0000 %s"}]


@pytest.mark.wider
def test_a_materialized_view_holds_its_inputs_until_dbt_refreshes_it(new_project):
    project = new_project("postgres")
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "t timestamp", [ago(days=2)])
    project.source("raw", orders=[on_t("orders")])

    def run(at, **config):
        for name in ("apply", "continue"):
            settings = {"materialized": "materialized_view", "on_configuration_change": name}
            project.model(
                name + "_mart", reading("raw.orders"), fresh(name, "6h"), config=settings | config
            )
        run_at(project, at, "run")

    run(ago(days=2), indexes=[{"columns": ["id"]}])
    project.insert("raw.orders", [RECENT])

    # With an index to change or to ignore, dbt reports success and refreshes nothing.
    run(ago(), indexes=[{"columns": ["id"], "unique": True}])
    stale = {"status": "fail", "staleness_seconds": 2 * DAY}
    assert_view(project, **{"apply": stale, "continue": stale})

    project.dbt("run", "--select", "apply_mart")
    assert_view(project, **{"apply": passes(HOUR), "continue": stale})


@pytest.mark.wider
class TestOnTheRunningClock:
    @pytest.fixture(scope="class")
    @classmethod
    def project(cls, new_project):
        """Its search_path is one that the server takes at login, but `set` would not."""
        project = new_project("postgres")
        project.set_vars(shelflife_now=None)
        project.set_target(search_path="$user,our-functions")
        project.sql('create schema "our-functions"')
        project.sql('create function "our-functions".kept() returns boolean return true')
        project.sql("create schema raw; create table raw.orders as select now() as t")
        project.source("raw", orders=[fresh("orders", "1h", column_name="t", config=KEPT)])
        project.dbt("run")
        return project

    def test_the_profiles_search_path_reaches_views_and_runner(self, project):
        project.sql("update raw.orders set t = now()")
        [row] = project.shelflife("status", "--format", "json").json()
        assert row["status"] == "pass"
        assert project.sql("select status from freshness_status") == [{"status": "pass"}]

    def test_time_passes_for_a_reader_whose_transaction_stays_open(self, project):
        with project.warehouse.holding("select pg_sleep(2)") as open_reader:
            project.sql("update raw.orders set t = now() - interval '3601 seconds'")
            assert statuses(open_reader) == {"orders": "too_old"}


def test_first_jobs_that_start_together_share_one_history(new_project, tmp_path):
    project = new_project("postgres")
    project.table("raw.events", "t timestamp", [RECENT])
    project.source("raw", events=[on_t("events")])
    for name in "ab":
        project.model(name, A_ROW, fresh(name, "6h", clock="build"))
    folders = [shutil.copytree(project.path, tmp_path / name) for name in "abcd"]
    commands = [("dbt", "run", "--select", name) for name in "ab"]
    commands += [("shelflife", "check", "--select", "events")] * 2

    with project.warehouse.holding(SETUP_LOCK, until_waiting=len(commands)):
        jobs = [
            project.start(*command, "--project-dir", folder)
            for command, folder in zip(commands, folders, strict=True)
        ]
    output = "".join("".join(job.communicate()) for job in jobs)

    assert ([job.returncode for job in jobs], "could not" in output) == ([0] * 4, False), output
    assert project.sql("select tick from shelflife__shop__ledger") == [{"tick": 2}]
    built = project.sql("select asset_id from shelflife__shop__builds order by 1")
    assert built == [{"asset_id": "model.shop.a"}, {"asset_id": "model.shop.b"}]


class TestTheDocumentedGrants:
    @pytest.fixture(scope="class")
    @classmethod
    def project(cls, new_project):
        project, page = new_project("postgres"), (ROOT / "docs/postgres.md").read_text()
        settings, grants = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
        for role in ("dbt", "loader", "shelflife_runner", "bi"):
            project.sql(f"create role {role} login")
        project.sql(f"grant create on database {project.warehouse.database} to dbt, loader")
        project.sql("alter schema analytics owner to dbt")
        dataset = PostgresDataset(project, "raw", user="loader")
        load(dataset, OLD)
        project.sql("set role loader; create table raw.people (t timestamp, salary int)")
        project.insert("raw.people", [(RECENT, 987654)])
        project.source("raw", events=[dlt_fresh("loaded", "6h")], people=[on_t("people")])
        project.model("mart", A_ROW, on_t("mart"))
        project.configure(yaml.safe_load(settings))

        project.set_target(user="dbt")
        project.dbt("run")
        project.sql(grants)
        project.dbt("run")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DESTINATION__REPLACE_STRATEGY", "staging-optimized")
            load(dataset, RECENT)
        project.set_target(user="shelflife_runner")
        return project

    def test_the_runner_records_and_bi_reads(self, project):
        run = project.shelflife("check")
        assert run.code == 0, run.output
        with closing(project.warehouse.connect(user="bi")) as bi:
            for view in ("freshness_status", "freshness_latest", "freshness_observations"):
                found = statuses(bi, f"analytics_shelflife.{view}")
                assert found == dict.fromkeys(["loaded", "people", "mart"], "pass")

    @pytest.mark.parametrize(
        ("role", "statement"),
        [
            ("bi", "select * from raw.people"),
            ("bi", "select * from analytics_shelflife.shelflife__shop__notices"),
            ("bi", "select * from analytics_shelflife.shelflife__shop__view_key"),
            ("shelflife_runner", "delete from raw.people"),
            ("shelflife_runner", "delete from analytics.mart"),
            ("shelflife_runner", "create table analytics_shelflife.own (id int)"),
        ],
    )
    def test_what_a_role_cannot_do(self, project, role, statement):
        with (
            closing(project.warehouse.connect(user=role)) as session,
            pytest.raises(psycopg2.errors.InsufficientPrivilege),
        ):
            session.cursor().execute(statement)

    def test_the_functions_answer_only_the_views(self, project):
        functions = project.sql(
            "select oid::regproc as name, proconfig from pg_proc where prosecdef"
        )
        assert {it["proconfig"][0] for it in functions} == {'search_path="$user", pg_temp'}
        with closing(project.warehouse.connect(user="bi")) as bi, bi.cursor() as cursor:
            for key in ("null", "gen_random_uuid()"):
                with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                    cursor.execute(f"select {functions[0]['name']}({key})")
            # Neither the reader's own objects nor its search_path reach into the functions.
            cursor.execute("create type pg_temp.json as (id int); set search_path = pg_temp")
            assert set(statuses(bi, "analytics_shelflife.freshness_status").values()) == {"pass"}
