"""A runner with a trigger that has `when: due`, on the clock of a `Days` or a `Shop`."""

import sys

from integration_tests.harness.ticks import Ticks

# The team's own script, which runs dbt at the test's time.
JOB = """
import os, pathlib, subprocess, sys
files = {name: pathlib.Path(f"{name.lower()}.txt").read_text() for name in ("NOW", "BROKEN")}
command = ["dbt", "build", "--select", os.environ["SHELFLIFE_SELECT"]]
sys.exit(subprocess.run(command, env=os.environ | files).returncode)
"""


class Runner:
    def __init__(self, shop):
        self.shop, self.ticks = shop, Ticks(shop.project)
        shop.project.write("job.py", JOB)

    def declare(self, name, alerts=None, **trigger):
        action = (
            {} if {"dbt", "webhook"} & trigger.keys() else {"command": [sys.executable, "job.py"]}
        )
        settings = {"triggers": {name: {"when": "due"} | action | trigger}}
        self.shop.project.write("shelflife.yml", settings | ({"alerts": alerts} if alerts else {}))
        self.shop.project.write("broken.txt", "")

    def tick(self, **time):
        """The models that the tick asked for. The next is due in a minute."""
        self.shop.wait(**time)
        self.ticks.now = self.shop.now
        self.run = self.ticks.after(interval=60)
        return [line["model"] for line in self.run.events("freshness_rebuild")]

    @property
    def said(self):
        return [(e["outcome"], e.get("detail")) for e in self.run.events("freshness_trigger")]
