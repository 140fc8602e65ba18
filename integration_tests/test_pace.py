"""`watch` with no --interval, on a clock that moves a minute at a time."""

import io
import json
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import timedelta

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import on_ts, reading
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.monitoring.pace import PacedTicker
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.tick import Ticker

on_snowflake = pytest.mark.snowflake


class Watch:
    def __init__(self, project):
        self.project, self.ticks, self.minute, self.lines = project, Ticks(project), 0, []
        self.ticker = Ticker(self.ticks.sensor, EventLog("json"), interval=60)
        self.paced = PacedTicker(self.ticker)

    def until(self, minute):
        """The minutes in which it looked, from where it was."""
        start = len(self.lines)
        while self.minute <= minute:
            self.ticks.sensor.set_clock = self.at(self.minute) + timedelta(seconds=10)
            with redirect_stdout(io.StringIO()) as log, redirect_stderr(io.StringIO()):
                self.paced.tick()
            self.lines += [(self.minute, json.loads(line)) for line in log.getvalue().splitlines()]
            self.minute += 1
        return [minute for minute, line in self.lines[start:] if line["event"] == "freshness_tick"]

    def at(self, minute):
        return self.ticks.now + timedelta(minutes=minute)

    def first(self, event):
        return next(minute for minute, line in self.lines if line["event"] == event)


def with_orders(project):
    project.table("raw.orders", "ts timestamp", [NOW])
    project.source("raw", orders=on_ts("orders", "2h"))
    return project


def test_a_warehouse_that_does_not_bill_for_time_awake_is_asked_every_minute(new_project):
    assert Watch(with_orders(new_project())).until(2) == [0, 1, 2]


@on_snowflake
def test_it_looks_when_a_verdict_could_change_and_backs_off_in_a_violation(new_project):
    project = with_orders(new_project("snowflake"))
    with listening() as server:
        project.write("shelflife.yml", {"heartbeat_url": f"http://{server.address}/beat"})
        watch = Watch(project)
        assert watch.until(119) == [0, 30, 60, 90, 118, 119]
        assert len(server.received["/beat"]) == 120
        assert watch.until(260) == [120, 121, 122, 123, 125, 128, 132, 138, 147, 161, 182, 212, 242]
        assert watch.first("freshness_violation") == 120

        project.insert("raw.orders", [watch.at(260)])
        assert watch.until(274) == [272, 273, 274]
        assert watch.first("freshness_recovered") == 272


@on_snowflake
def test_an_edit_is_looked_at_within_the_minute_and_a_refreshed_trigger_keeps_it(new_project):
    project = with_orders(new_project("snowflake"))
    watch = Watch(project)
    assert watch.until(4) == [0]
    project.source("raw", orders=on_ts("orders", "3h", warn_after="20m"))
    assert watch.until(22) == [5, 18, 19, 20]
    assert watch.first("freshness_warning") == 20

    trigger = {"when": "refreshed", "watch": ["orders"], "command": [sys.executable, "-c", ""]}
    project.write("shelflife.yml", {"triggers": {"export": trigger}})
    with closing(watch.ticker):
        assert watch.until(26) == [23, 24, 25, 26]


@on_snowflake
def test_it_wakes_in_time_for_a_rebuild_whose_data_came_while_it_rested(new_project):
    project = with_orders(new_project("snowflake"))
    project.source("raw", orders=on_ts("orders", "24m"))
    project.model("mart", reading("raw.orders"), fresh("mart", "25m"))
    project.dbt("run")
    project.sql("update shelflife__shop__builds set build_seconds = 200, startup_seconds = 0")
    with listening() as server:
        trigger = {"when": "due", "webhook": f"http://{server.address}/"}
        project.write("shelflife.yml", {"triggers": {"keep": trigger}})
        watch = Watch(project)
        assert watch.until(5) == [0]
        project.insert("raw.orders", [watch.at(5)])
        assert watch.until(14) == [14]
        assert watch.first("freshness_rebuild") == 14
        assert [request["select"] for request in server.received["/"]] == [["mart"]]
