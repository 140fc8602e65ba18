"""`shelflife wait`, while the data changes under it."""

import os
import pty
import subprocess
from contextlib import contextmanager

import duckdb
import pytest

from integration_tests.harness import fresh
from integration_tests.harness.listener import listening
from shelflife.pipeline.warehouse.duckdb_file import when_free

WAIT = ("shelflife", "wait", "--interval", "1s")


@pytest.fixture(scope="module")
def shop(new_project):
    project = new_project()
    checks = {name: [fresh(name, "1h", column_name="ts")] for name in ("orders", "users")}
    slow = fresh("slow", "1d", warn_after="1h", column_name="ts")
    project.source("raw", slow=[slow], **checks)
    return project


@pytest.fixture
def project(shop):
    for name in ("orders", "users", "slow"):
        shop.table(f"raw.{name}", "ts timestamp", ["2026-03-11 09:00"])
    return shop


@contextmanager
def waiting(project, *options):
    with project.start(*WAIT, "--up-to", "2m", *options) as process:
        try:
            yield process
        finally:
            process.kill()


def load(project, name):
    when_free(lambda: project.insert(f"raw.{name}", ["2026-03-11 11:30"]), lock_timeout=60)


def test_it_ends_when_the_last_violation_does_and_a_warning_holds_nothing_back(project):
    with waiting(project) as process:
        assert process.stderr.readline() == "Waiting for orders, users.\n"
        load(project, "orders")
        assert process.stderr.readline() == "Waiting for users.\n"
        load(project, "users")
        table, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    assert table.endswith("\n1 warn, 2 pass at 2026-03-11 12:00:00 UTC\n")


def test_at_the_deadline_it_says_why_and_has_recorded_and_sent_nothing(project, request):
    with listening() as listener:
        settings = {"alerts": {"team": {"url": f"json://{listener.address}/team"}}}
        request.addfinalizer(project.write("shelflife.yml", settings).unlink)
        run = project.run(*WAIT, "--up-to", "1s", env={"no_proxy": "127.0.0.1"})
    assert (run.code, run.stderr.splitlines()[-1]) == (1, "Gave up after 1s.")
    assert "Last updated 3h ago, over the limit of 1h." in run.stdout
    assert listener.received == {}
    assert project.sql("select 1 from information_schema.tables where table_schema != 'raw'") == []


@pytest.mark.wider
def test_only_the_selected_checks_count(project):
    load(project, "users")
    run = project.run(*WAIT, "--up-to", "2m", "--select", "source:raw.users")
    assert (run.code, run.stdout.splitlines()[-1]) == (0, "1 pass at 2026-03-11 12:00:00 UTC")


@pytest.mark.wider
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-s", "source:raw.slow", "ordres"], "The selector `ordres` matches nothing."),
        (["-s", ""], "A selector is blank."),
        (["--target", "prd"], "does not have a target named 'prd'"),
    ],
)
def test_a_mistake_is_not_waited_for(project, options, complaint):
    run = project.run(*WAIT, "--up-to", "1d", *options)
    assert (run.code, run.stdout, complaint in run.stderr) == (2, "", True), run.stderr


@pytest.mark.wider
def test_it_outlasts_a_load_that_holds_the_file_and_a_later_fault(project):
    project.shelflife("validate")
    profile = project.path / "profiles.yml"
    held = duckdb.connect(project.warehouse.target["path"])
    with held, waiting(project, "--timeout", "3s") as process:
        again = "Cannot check, and will try again: "
        assert process.stderr.readline().startswith(f"{again}Another process held the DuckDB")
        held.close()
        assert process.stderr.readline() == "Waiting for orders, users.\n"
        profile.write_text("shop: [")
        assert process.stderr.readline().startswith(again)
        load(project, "orders")
        load(project, "users")
        project.set_target()
        assert process.wait(60) == 0


@pytest.mark.wider
def test_a_fault_at_the_deadline_or_a_stop_is_no_verdict(project):
    project.shelflife("validate")
    with duckdb.connect(project.warehouse.target["path"]):
        run = project.run(*WAIT, "--up-to", "1s", "--timeout", "1s")
    assert (run.code, run.stdout) == (2, "")
    assert run.stderr.startswith("Error: Another process held the DuckDB file")
    with waiting(project) as process:
        process.stderr.readline()
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (2, "Stopped before the end.\n")


@pytest.mark.wider
def test_a_terminal_shows_the_time_that_is_left(project):
    screen, terminal = pty.openpty()
    command, env = [*WAIT, "--up-to", "2h"], project.env | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=project.path, env=env, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b" left" not in shown:
                shown += os.read(screen, 4096)
        finally:
            process.kill()
            os.close(screen)
    assert b"Waiting for orders, users." in shown
