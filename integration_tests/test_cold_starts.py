"""Runners that start with no target/: each is a fresh checkout, in a folder of its own."""

import shutil
from contextlib import chdir
from datetime import datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import msgspec
import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.dbt.executable import running_dbt
from shelflife.pipeline.history.gaps import Gaps
from shelflife.pipeline.history.runner_files import RunnerFiles
from shelflife.pipeline.planning import compiler
from shelflife.pipeline.planning.cache import Notes
from shelflife.pipeline.planning.origin import read_origin
from shelflife.pipeline.planning.sharing import can_share, sign_plan

FILES = "analytics.shelflife__shop__runner_files"
DOWN, BACK = "Shelflife cannot watch shop (test)", "Shelflife is watching shop (test) again"
duckdb_only = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)


class Containers:
    def __init__(self, project, folders):
        self.project, self._folders = project, folders
        self.now = datetime.fromisoformat(NOW)

    def new(self, files=None):
        """A checkout whose files are new, and differ from the project's by `files`."""
        path = self._folders.mktemp("checkout")
        ignore = shutil.ignore_patterns("target", "logs", "*.duckdb*")
        shutil.copytree(
            self.project.path, path, ignore=ignore, copy_function=shutil.copy, dirs_exist_ok=True
        )
        for name, (old, new) in (files or {}).items():
            (path / name).write_text((path / name).read_text().replace(old, new))
        ticks = Ticks(SimpleNamespace(path=path))
        self.now = ticks.now = self.now + timedelta(minutes=5)
        return ticks

    def check(self, files=None):
        """The exit code of a tick in a new checkout, and how often it ran dbt."""
        ticks = self.new(files)
        with (
            patch.object(compiler, "run_macro", side_effect=compiler.run_macro) as run_macro,
            chdir(ticks.project.path),
        ):
            self.run = ticks.after()
        return self.run.code, run_macro.call_count


@pytest.fixture(scope="module")
def containers(new_project, warehouse, tmp_path_factory):
    """The first of them has run."""
    project = new_project(warehouse)
    project.table("raw.orders", "ts timestamp", ["2026-03-11 11:00"])
    limit = "{{ env_var('SHOP_LIMIT', '30d') }}"
    project.source("raw", orders=[fresh("orders", limit, column_name="ts")])
    containers = Containers(project, tmp_path_factory)
    assert containers.check() == (0, 1)
    return containers


def stored_plan(containers):
    """A new checkout's origin, and the table's file of that name as its notes and the rest."""
    sensor = containers.new().sensor
    with running_dbt() as dbt, sensor.history(sensor.compiled()) as history:
        origin = read_origin(sensor.project, dbt)
        notes, _, plan = RunnerFiles(history.session, FILES).read(origin.name).partition(b"\n")
    return sensor, origin, notes, plan


def overwrite(sensor, name, content):
    with sensor.history(sensor.compiled()) as history:
        RunnerFiles(history.session, FILES).write(name, content)


def test_a_second_checkout_does_not_compile(containers, monkeypatch):
    monkeypatch.setenv("GITHUB_RUN_ID", "2")
    monkeypatch.setenv("DBT_ENV_SECRET_GIT_TOKEN", "new-at-each-run")
    assert containers.check() == (0, 0)
    assert containers.run.events("freshness_tick")[0]["pass"] == 1


@duckdb_only
def test_an_edit_is_compiled_once_and_the_old_plan_still_serves(containers):
    tighter = {"models/sources/raw.yml": ("30d", "30m")}
    assert [containers.check(tighter) for _ in range(2)] == [(1, 1), (1, 0)]
    assert containers.check() == (0, 0)


@duckdb_only
def test_the_name_follows_what_the_plan_is_made_from(containers, monkeypatch):
    def origin(files=None):
        with running_dbt() as dbt:
            return read_origin(containers.new(files).sensor.project, dbt)

    def login(**settings):
        (containers.project.path / "key.p8").write_text(settings.pop("key", ""))
        text = "".join(f"\n      {name}: {value}" for name, value in settings.items())
        return origin({"profiles.yml": ("type: duckdb", f"type: postgres{text}")})

    key_file = containers.project.path / "key.p8"
    logins = [login(), login(password="one-word"), login(password="another")]
    logins += [login(sslkey=key_file, key=key) for key in "ab"]
    key_file.unlink()
    assert [can_share(each) for each in logins] == [False, True, True, True, True]

    macro = "dbt_packages/shelflife/macros/engine/text.sql"
    origins = [origin(), origin({macro: ("{% macro", "{%- macro")}), *logins]
    monkeypatch.setenv("SHOP_LIMIT", "30m")
    origins.append(origin())
    assert len({each.name for each in origins}) == len(origins)


@pytest.mark.wider
def test_a_plan_that_was_changed_in_the_table_is_not_run(containers):
    sensor, origin, notes, plan = stored_plan(containers)
    assert containers.project.warehouse.target.get("password", "password").encode() not in plan
    assert str(sensor.project.directory).encode() not in plan
    overwrite(sensor, origin.name, notes + b"\n" + plan.replace(b"2592000", b"1"))
    assert [containers.check() for _ in range(2)] == [(0, 1), (0, 0)]
    containers.project.sql(f"update {FILES} set content = 'torn'")
    assert [containers.check() for _ in range(2)] == [(0, 1), (0, 0)]


@pytest.mark.wider
@duckdb_only
def test_on_duckdb_even_a_well_signed_plan_touches_no_other_file(containers, tmp_path):
    sensor, origin, _, plan = stored_plan(containers)
    printed, remarks = msgspec.json.decode(plan)
    printed["tripwires"] = [f"copy (select 1) to '{tmp_path}/written.csv'"]
    reply = {"target": origin.target, "inputs": origin.inputs, "holds_credential": False}
    body = msgspec.json.encode(reply | {"printed": printed, "remarks": remarks})
    with running_dbt() as dbt:
        notes = msgspec.json.encode(Notes(signature=sign_plan(origin, body, dbt)))
    overwrite(sensor, origin.name, notes + b"\n" + msgspec.json.encode([printed, remarks]))
    assert containers.new().sensor.compiled().plan.tripwires == printed["tripwires"]
    assert (containers.check(), list(tmp_path.iterdir())) == ((0, 1), [])


@pytest.mark.wider
def test_a_source_that_is_a_file_is_measured_by_a_plan_compiled_here(new_project, tmp_path_factory):
    project, file = new_project(), tmp_path_factory.mktemp("lake") / "orders.parquet"
    location = {"meta": {"external_location": str(file)}}
    project.source("raw", location, orders=[fresh("orders", "30d", column_name="ts")])
    project.sql("select 1")
    containers = Containers(project, tmp_path_factory)
    assert containers.check() == (1, 1)
    project.sql(f"copy (select timestamp '{NOW}' as ts) to '{file}'")
    assert [containers.check() for _ in range(2)] == [(0, 1), (0, 1)]


@pytest.mark.wider
def test_a_plan_from_before_a_change_in_the_warehouse_gives_no_pass(containers):
    containers.project.table("raw.orders", "ts varchar", ["2025-01-01 00:00:00"])
    assert [containers.check() for _ in range(2)] == [(1, 1), (1, 0)]
    assert containers.run.events("freshness_violation")[0]["reason"] == "too_old"
    containers.project.table("raw.orders", "ts timestamp", ["2026-03-11 11:00"])
    assert containers.check() == (0, 1)


@pytest.fixture
def heard(containers):
    """Runs a container's tick, and gives the titles of what the channel then heard."""
    with listening() as server:
        team = {"url": f"json://{server.address}/team"}
        settings = containers.project.write("shelflife.yml", {"alerts": {"team": team}})

        def tick(files=None):
            containers.check(files)
            return [message["title"] for message in server.received.pop("/team", [])]

        tick()
        yield tick
        settings.unlink()


def test_containers_tell_of_a_broken_project_once_and_of_its_mending(heard):
    broken = {"models/sources/raw.yml": ("sources:", "sources: [")}
    assert [heard(broken), heard(broken), heard(), heard()] == [[DOWN], [], [BACK], []]


@pytest.mark.wider
@duckdb_only
def test_with_the_warehouse_down_each_container_alerts_and_one_says_when_it_is_back(
    containers, heard
):
    containers.project.sql("update shelflife__shop__ledger set long_gap_seconds = 300")
    file = containers.project.warehouse.path
    away = file.rename(file.with_suffix(".duckdb-away"))
    file.write_text("no database")
    assert [heard(), heard()] == [[DOWN], [DOWN]]
    away.replace(file)
    assert [heard(), heard()] == [[BACK], []]


@pytest.mark.parametrize(
    ("minutes", "unusual"),
    [
        ([5, 5, 7, 5], []),
        ([5, 5, 10, 5, 60], [10, 60]),
        ([30, 2880, *[60] * 120, 2880], [2880]),  # it rests at weekends
        ([30, 2880, *[60] * 200, 180], [2880, 180]),
        ([0, 0, 1], []),
    ],
)
def test_a_gap_is_unusual_beside_those_of_the_last_eight_days(minutes, unusual):
    now, found = datetime.fromisoformat(NOW), []
    gaps = Gaps().after_tick(now)
    for gap in minutes:
        now += timedelta(minutes=gap)
        found += [gap] if gaps.unusual(now) else []
        gaps = gaps.after_tick(now)
    assert found == unusual
