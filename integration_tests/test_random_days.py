"""Random projects live through random days under `when: due`, and are judged by their rows.

No row or version may be lost or doubled that an hourly `dbt build` would have kept, and nothing
may pass that the rows show to be stale. random_days/ has the parts.
"""

import sys
from collections import Counter

import pytest

from integration_tests.harness.ticks import Ticks
from integration_tests.random_days.life import MINUTE, Life
from integration_tests.random_days.oracle import Oracle

# It takes the time from a file, since the runner compiles again when its own variables change.
JOB = """
import json, os, pathlib, subprocess, sys
variables = json.loads(pathlib.Path("variables.json").read_text())
command = ["dbt", "build", "--select", os.environ["SHELFLIFE_SELECT"]]
sys.exit(subprocess.run(command, env=os.environ | variables).returncode)
"""
ACTIONS = {"command": [sys.executable, "job.py"], "dbt": "build"}


class Runner:
    """Ticks once an hour, and has its verdicts and its rebuilds held to the rows."""

    def __init__(self, life, action):
        self.life, self.ticks = life, Ticks(life.project)
        self.statuses, self.builds = Counter(), Counter()
        trigger = {"when": "due", action: ACTIONS[action]}
        life.project.write("job.py", JOB)
        life.project.write("shelflife.yml", {"triggers": {"keep_promises": trigger}})

    def tick(self):
        life = self.life
        self.ticks.now = life.now
        before = self.judge()
        run = self.ticks.after(interval=3600)
        self.builds.update({line["model"] for line in run.events("freshness_rebuild")})
        if run.code not in (0, 1) and not life.broken:
            said = run.events("freshness_trigger") + run.events("freshness_error")
            life.note("the tick", f"exits {run.code} with no model broken", said)
        life.hold_to(Oracle.unasked_appends, before, self.judge())

    def judge(self):
        """Returns the tables that it judged by."""
        self.ticks.sensor.set_clock = self.life.now
        with self.ticks.sensor.measure(read_only=True) as measurement:
            verdicts = {it.check.asset_id.split(".")[-1]: it for it in measurement.verdicts}
        self.statuses.update(verdict.status for verdict in verdicts.values())
        tables = self.life.tables()
        self.life.hold_to(Oracle.wrong_verdicts, verdicts, tables)
        self.life.hold_to(Oracle.losses, tables)
        return tables

    def catch_up(self):
        """After this, a row that is missing is lost, and not just late."""
        life = self.life
        life.set_clock(life.now + MINUTE)
        run = life.project.shelflife("rebuild", "--behind")
        if run.code:
            life.note("`rebuild --behind`", f"exits {run.code}", run.output[-1000:])
        life.hold_to(Oracle.losses, life.tables(), is_caught_up=True)


def live_through(project, monkeypatch, *, seed, graphs, hours, action):
    life = Life(project, seed, graphs, hours)
    runner = Runner(life, action)
    for _ in life.hours():
        life.run_teams_job()
        if action == "dbt":
            for name, value in life.variables.items():
                monkeypatch.setenv(name, value)
        runner.tick()
    runner.catch_up()
    life.assert_no_fault()

    # A runner that passed nothing, or built everything every hour, would have no fault either.
    assert runner.statuses["pass"] > runner.statuses.total() / 2, runner.statuses
    tables = [n for graph in life.graphs for n in graph.relations if graph.nodes[n].kind != "view"]
    assert sum(runner.builds[name] for name in tables) < 0.8 * len(tables) * hours, runner.builds


@pytest.mark.wider
def test_a_rebuild_loses_no_row_and_nothing_stale_passes(new_project, monkeypatch):
    live_through(new_project(), monkeypatch, seed=1, graphs=2, hours=30, action="command")


@pytest.mark.soak
@pytest.mark.parametrize(("seed", "action"), list(enumerate([*ACTIONS] * 3, start=2)))
def test_more_projects_over_more_days(new_project, monkeypatch, seed, action):
    live_through(new_project(), monkeypatch, seed=seed, graphs=4, hours=72, action=action)


@pytest.mark.soak
def test_the_oracle_finds_no_fault_in_an_hourly_build(new_project):
    """The team's job is left out: beside an hourly one, it would double appended rows."""
    life = Life(new_project(), seed=1, graphs=2, hours=30)
    runner = Runner(life, "command")
    for _ in life.hours():
        life.build_everything()
        tables = runner.judge()
        life.hold_to(Oracle.losses, tables, is_caught_up=True)
        life.hold_to(Oracle.differences_from_hourly, tables)
    life.assert_no_fault()
