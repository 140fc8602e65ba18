"""The runner inside the test's process, on a clock that moves with no dbt compile."""

import io
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import datetime, timedelta

from integration_tests.harness.project import NOW
from integration_tests.harness.runs import Run
from shelflife.pipeline.dbt.project import Project as DbtOptions
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.sensor import Sensor
from shelflife.pipeline.tick import Ticker


class Ticks:
    """`ticks.after(hours=1)` moves the clock on and runs one `check`, logging JSON."""

    def __init__(self, project, timeout=60, **options):
        self.project, folder = project, str(project.path)
        self.sensor = Sensor(DbtOptions(folder, f"{folder}/target", folder, **options), timeout)
        self.now = datetime.fromisoformat(NOW)

    def after(self, *, dry_run=False, interval=None, **time):
        self.now += timedelta(**time)
        self.sensor.set_clock = self.now
        ticker = Ticker(self.sensor, EventLog("json"), dry_run=dry_run, interval=interval)
        stdout, stderr = io.StringIO(), io.StringIO()
        with redirect_stdout(stdout), redirect_stderr(stderr), closing(ticker):
            code = ticker.tick()
        return Run(code, stdout.getvalue(), stderr.getvalue())
