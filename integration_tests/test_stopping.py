"""SIGTERM drops a measurement, and lets what is being recorded or sent finish."""

import os
import sys
from concurrent.futures import wait

import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from integration_tests.harness import fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.watching import HANG, stale_project
from shelflife.pipeline.warehouse.connection import QueryError
from shelflife.shared.background import in_background

# `shelflife`, which signals itself in each statement with these words, once this file exists.
STOPPED_IN = """
import faulthandler, os, signal, sys, threading
from shelflife.main import cli
from shelflife.pipeline.warehouse.connection import Session
words, file, *arguments = sys.argv[1:]
faulthandler.dump_traceback_later(180, exit=True)  # if the stop fails
query = Session.query
def signalled(session, sql):
    if words not in sql or not os.path.exists(file):
        return query(session, sql)
    signalling = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGTERM])
    signalling.start()
    rows = query(session, sql)
    signalling.join()
    return rows
Session.query = signalled
cli(arguments)
"""
TAKING_THE_LOCK = "tick = tick + 1"
ENDLESS = "from " + ", ".join(f"generate_series(1, 99999) as {name}" for name in "abc")


def stopped_in(project, words, *arguments, once="dbt_project.yml"):
    return project.run(sys.executable, "-c", STOPPED_IN, words, once, *arguments)


def job(**action):
    return {"triggers": {"job": {"when": "stale", "watch": "orders", **action}}}


def outcomes(project):
    runs = project.sql("select outcome from shelflife__shop__trigger_runs order by attempt")
    return [run["outcome"] for run in runs]


def test_a_tick_that_is_being_recorded_alerts_once_and_starts_nothing(new_project, real_warehouse):
    with listening() as server:
        url, received = f"http://{server.address}/run", server.received
        project = stale_project(new_project, real_warehouse)
        alerts = {"team": {"url": f"json://{server.address}/alert"}}
        project.write("shelflife.yml", job(webhook=url) | {"alerts": alerts})

        run = stopped_in(project, TAKING_THE_LOCK, "check")
        assert (run.code, run.stderr.splitlines()[-1]) == (2, "Stopped before the end.")
        assert len(run.events("freshness_tick")) == 1
        assert (len(received["/alert"]), outcomes(project)) == (1, [])

        assert project.shelflife("check").code == 1
        assert (len(received["/alert"]), outcomes(project)) == (1, ["succeeded"])


def test_a_stop_inside_a_transaction_still_frees_the_jobs_claim(new_project, real_warehouse):
    project = stale_project(new_project, real_warehouse)
    project.write("shelflife.yml", job(command=HANG))
    run = stopped_in(project, TAKING_THE_LOCK, "watch", "--interval", "1s", once="pid")
    assert (run.code, run.events("freshness_error"), outcomes(project)) == (0, [], ["interrupted"])
    assert len(run.events("freshness_tick")) == len(run.events("freshness_violation"))
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.path / "pid").read_text()), 0)


@pytest.mark.wider
def test_a_tick_that_is_stuck_holds_up_neither_the_stop_nor_the_end_of_a_job(new_project):
    project = stale_project(new_project)
    project.write("shelflife.yml", job(command=HANG))
    stuck = """
import os, signal, threading
from shelflife.main import cli
from shelflife.pipeline.tick import Ticker
def stuck(*_):
    if os.path.exists("pid"):
        os.kill(os.getpid(), signal.SIGTERM)
        threading.Event().wait(180)
        print("never stopped")
    return True
Ticker._send_heartbeat = stuck
cli(["watch", "--interval", "1s"])
"""
    run = project.run(sys.executable, "-c", stuck)
    assert (run.code, outcomes(project)) == (0, ["interrupted"])
    assert run.stdout.splitlines()[-1].startswith("freshness_trigger")


@pytest.mark.wider
def test_a_select_that_would_never_end_is_not_waited_for(new_project, real_warehouse):
    project = stale_project(new_project, real_warehouse)
    project.write("shelflife.yml", job(command=["true"]))
    project.sql(f"create view raw.endless as select max(ts) as ts {ENDLESS}, raw.orders")
    project.source("raw", endless=[fresh("orders", "1h", column_name="ts")])
    run = stopped_in(project, "max(", "watch", "--timeout", "1h")
    assert (run.code, run.stdout, run.stderr.splitlines()[-1]) == (0, "", "Stopped.")
    if real_warehouse == "postgres":
        ours = "select 1 from pg_stat_activity where application_name = 'shelflife'"
        for attempt in Retrying(stop=stop_after_delay(60), wait=wait_fixed(0.1), reraise=True):
            with attempt:
                assert project.sql(f"{ours} and datname = current_database()") == []


@pytest.mark.wider
def test_a_rebuild_that_is_stopped_as_it_claims_bars_no_other(new_project):
    project = new_project()
    project.model("mart", "select 1 as id", fresh("mart", "1h", clock="build"))
    project.dbt("run", "--select", "mart")
    project.set_vars(shelflife_now="2026-04-01 12:00:00")
    assert stopped_in(project, "commit", "rebuild").code == 2
    assert project.shelflife("rebuild").code == 0
    assert outcomes(project) == ["interrupted", "succeeded"]


def test_the_duckdb_file_is_let_go_though_a_statement_still_runs(new_project):
    """As one does for a moment after its time limit."""
    project = stale_project(new_project)
    project.write("shelflife.yml", job(command=["true"]))
    sensor = Ticks(project).sensor
    with sensor.connect(sensor.compiled()) as connection:
        running = in_background(lambda: connection.query(f"select sum(hash(a, b, c)) {ENDLESS}"))
        assert not wait([running], timeout=0.3).done
    assert project.shelflife("check", "--timeout", "5s").code == 1
    assert isinstance(running.exception(), QueryError)


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        (
            "with uninterrupted(): send(SIGTERM); send(SIGTERM); print('finished')",
            "finished\nstopped\n",
        ),
        (
            "with uninterrupted(): send(SIGINT); print('one'); send(SIGINT); print('two')",
            "one\nstopped\n",
        ),
        ("with interruptible(), suppress(BaseException): send(SIGTERM)", "stopped\n"),
    ],
)
def test_a_stop_is_never_lost_and_only_a_second_ctrl_c_insists(new_project, program, printed):
    lines = [
        "from contextlib import suppress",
        "from signal import SIGINT, SIGTERM, SIG_DFL, raise_signal as send, signal",
        "from shelflife.shared.stopping import interruptible, stop_on_signals, uninterrupted",
        "signal(SIGINT, SIG_DFL); stop_on_signals()",
        f"try:\n    {program}",
        "except KeyboardInterrupt: print('stopped')",
    ]
    assert new_project().run(sys.executable, "-c", "\n".join(lines)).stdout == printed
