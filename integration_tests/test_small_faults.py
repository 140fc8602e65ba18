"""A fault in one part of the runner stays there, and whoever must know of it is told once."""

import sys
from contextlib import contextmanager
from datetime import timedelta

import pytest
import yaml

from integration_tests.harness import fresh
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from integration_tests.test_faults import held, summary
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.tick import Ticker

STALE = ["[shop] raw.orders is stale"]
DOWN, BACK = ["Shelflife cannot watch shop (test)"], ["Shelflife is watching shop (test) again"]
RELOAD = {"when": "stale", "watch": "orders", "command": ["true"]}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.source("raw", orders=[fresh("orders", "10m", column_name="ts")])
    project.table("raw.orders", "ts timestamp")
    project.env["no_proxy"] = "127.0.0.1"
    project.now = Ticks(project).now
    return project


class Bench:
    """All is fresh and has been ticked. Each tick is a new runner's, as under cron."""

    def __init__(self, project, listener):
        self.project, self.listener = project, listener
        self.team = {"url": f"json://{listener.address}/team"}
        project.now += timedelta(days=1)
        self.land()
        self.declare(alerts={})
        self.tick()
        for table in ("notices", "alarms", "cursors"):
            project.sql(f"delete from shelflife__shop__{table}")
        self.declare()
        assert (self.tick(), self.run.code) == ([], 0)

    def declare(self, text="", **settings):
        settings = {"alerts": {"team": self.team}} | settings
        self.project.write("shelflife.yml", yaml.safe_dump(settings) + text)

    def land(self):
        self.project.table("raw.orders", "ts timestamp", [self.project.now])

    def tick(self, **time):
        """The titles that the team got."""
        ticks = Ticks(self.project)
        ticks.now = self.project.now
        self.run = ticks.after(**time)
        self.project.now = ticks.now
        return self.titles()

    def titles(self, channel="team"):
        messages = self.listener.received.pop(f"/{channel}", [])
        self.bodies = [message["message"] for message in messages]
        return [message["title"] for message in messages]

    def fired(self):
        return {e["trigger"]: e["outcome"] for e in self.run.events("freshness_trigger")}

    @contextmanager
    def slip(self, name, text):
        sound = (self.project.path / name).read_text()
        self.project.write(name, sound + text)
        try:
            yield
        finally:
            self.project.write(name, sound)


@pytest.fixture
def bench(project, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with listening() as listener:
        yield Bench(project, listener)


def test_a_trigger_on_a_renamed_model_errors_alone_and_ci_catches_it(bench):
    bench.declare(triggers={"lost": RELOAD | {"watch": "order_lines"}, "reload": RELOAD})
    mistake = (
        "shelflife.yml: triggers.lost.watch: `order_lines` is no check, nor an asset with one."
        " Choose from orders, raw.orders."
    )
    assert bench.tick(hours=1) == [*STALE, "[shop] shelflife.yml (triggers.lost) has a mistake"]
    assert (summary(bench.run), bench.bodies[1]) == ((3, ["orders"], ["settings"]), mistake)
    assert bench.fired() == {"reload": "succeeded"}
    assert (bench.tick(minutes=1), bench.run.code) == ([], 3)

    ci = bench.project.shelflife("validate")
    assert (ci.code, ci.output) == (2, f"Error: {mistake}\n")
    bench.declare(triggers={"reload": RELOAD})
    assert bench.tick(minutes=1) == ["[shop] shelflife.yml (triggers.lost) is mended"]


@pytest.mark.parametrize(
    "slip", [{"url": "slak://x"}, {"url": "{{ env_var('UNSET_') }}"}, {"min_status": "bad"}]
)
def test_a_bad_channel_stops_no_other_and_forgets_nothing(bench, slip):
    other = {"url": f"json://{bench.listener.address}/other"}
    sound = {
        "triggers": {"reload": RELOAD},
        "heartbeat_url": f"http://{bench.listener.address}/beat",
    }
    bench.declare(alerts={"team": bench.team, "other": other}, **sound)
    assert bench.tick(hours=1) == bench.titles("other") == STALE
    assert len(bench.listener.received.pop("/beat")) == 1

    bench.declare(alerts={"team": bench.team, "other": other | slip}, **sound)
    told = ["[shop] shelflife.yml (alerts.other) has a mistake"]
    assert (bench.tick(minutes=1), summary(bench.run)) == (told, (3, ["orders"], ["settings"]))
    assert bench.titles("other") == ([] if "url" in slip else told)
    assert "/beat" not in bench.listener.received

    bench.declare(alerts={"team": bench.team, "other": other}, **sound)
    mended = ["[shop] shelflife.yml (alerts.other) is mended"]
    assert (bench.tick(minutes=1), bench.run.code) == (mended, 1)
    assert bench.titles("other") == ([] if "url" in slip else mended)


@pytest.mark.parametrize(
    ("slip", "place"),
    [
        ("trigers: {}\n", "shelflife.yml"),
        ("targets: [tset]\n", "shelflife.yml (targets)"),
    ],
)
def test_a_slip_in_the_file_stops_neither_lines_nor_alerts(bench, slip, place):
    bench.declare(slip)
    assert bench.tick(hours=1) == [*STALE, f"[shop] {place} has a mistake"]
    assert summary(bench.run) == (3, ["orders"], ["settings"])
    assert (bench.bodies[1].startswith("shelflife.yml"), bench.tick(minutes=1)) == (True, [])
    bench.declare()
    assert bench.tick(minutes=1) == [f"[shop] {place} is mended"]


def test_a_file_that_is_not_yaml_stops_no_line_and_alerts_follow_once_it_is_mended(bench):
    bench.declare("triggers:\n  reload:\n    watch: [orders\n")
    assert (bench.tick(hours=1), summary(bench.run)) == ([], (3, ["orders"], ["settings"]))
    bench.declare()
    assert bench.tick(minutes=1) == STALE


def test_a_note_under_target_that_cannot_be_used_is_a_warning(bench):
    (note,) = bench.project.path.glob("target/shelflife/history-*.json")
    note.unlink()
    note.mkdir()
    bench.tick()
    note.rmdir()
    warnings = [line for line in bench.run.stderr.splitlines() if line.startswith("Warning")]
    assert (bench.run.code, warnings) == (
        0,
        [f"Warning: Cannot {verb} {note}: Is a directory." for verb in ("read", "write")],
    )


def test_watch_tells_a_channel_that_it_can_no_longer_read(bench):
    ticks = Ticks(bench.project)
    ticks.sensor.set_clock = bench.project.now
    ticker = Ticker(ticks.sensor, EventLog())
    ticker.tick()
    bench.project.write("shelflife.yml", "[")
    assert (ticker.tick(), bench.titles()) == (3, ["[shop] shelflife.yml has a mistake"])


def test_a_trigger_that_keeps_failing_is_told_once_and_again_when_mended(bench):
    script = [sys.executable, "-Sc", "raise SystemExit(int(open('code').read()))"]
    bench.project.write("code", "7")
    bench.declare(triggers={"publish": {"when": "refreshed", "watch": "orders", "command": script}})
    assert [bench.tick(), bench.tick(minutes=1), bench.tick(minutes=2)] == [[], [], []]
    bench.listener.down = {"/team"}
    assert (bench.tick(minutes=1), summary(bench.run)) == ([], (3, [], ["alert"]))
    bench.listener.down = set()
    assert bench.tick(minutes=1) == ["[shop] The trigger publish keeps failing"]
    assert bench.bodies[0].startswith("It has failed 3 times, last with: exit code 7.")
    assert (bench.tick(minutes=2), bench.fired()) == ([], {"publish": "failed"})

    bench.project.write("code", "0")
    bench.project.now += timedelta(hours=1)
    bench.land()
    assert (bench.tick(), bench.fired()) == ([], {"publish": "succeeded"})
    assert [bench.tick(), bench.tick()] == [["[shop] The trigger publish is no longer failing"], []]


@pytest.mark.parametrize("mode", [[], ["read-only"]], ids=["by a build", "by a reader"])
def test_a_held_file_alerts_only_once_it_outlasts_the_tightest_limit(bench, mode, monkeypatch):
    monkeypatch.setattr("shelflife.pipeline.warehouse.connection.lock_timeout_for", lambda _: 0)
    with held(bench.project, *mode):
        assert [bench.tick(), bench.tick(minutes=2)] == [[], []]
    assert (bench.tick(minutes=1), bench.run.code) == ([], 0)
    with held(bench.project, *mode):
        assert [bench.tick(), bench.tick(minutes=9), bench.tick(minutes=1)] == [[], [], DOWN]
    bench.land()
    assert bench.tick() == BACK


def test_a_full_log_stops_no_alert_no_action_and_no_watch(bench):
    bench.project.table("raw.orders", "ts timestamp", ["2026-01-01"])
    chatty = RELOAD | {"command": ["sh", "-ec", "echo chatter; echo > done"]}
    bench.declare(
        triggers={"reload": chatty}, heartbeat_url=f"http://{bench.listener.address}/beat"
    )
    run = bench.project.run("sh", "-c", "exec shelflife check >> /dev/full 2>&1")
    assert (run.code, bench.titles()) == (3, STALE)
    assert (bench.project.path / "done").exists()

    two_ticks = (
        "from shelflife import main\n"
        "from shelflife.commands import watch\n"
        "watch.tick_until_stopped = lambda tick, _: [tick(), tick()]\n"
        "main.cli(['watch'])"
    )
    run = bench.project.run("sh", "-c", 'exec "$0" -c "$1" >> /dev/full', sys.executable, two_ticks)
    assert (run.code, len(bench.listener.received["/beat"])) == (0, 3)
    assert run.stderr.count("Error: Cannot write the log: No space left on device.") == 2


def test_a_slip_in_dbts_own_files_is_told_by_a_new_runner_and_names_the_file(bench):
    for name in ("dbt_project.yml", "profiles.yml"):
        with bench.slip(name, "password: hunter2\n  name: [x\n"):
            assert (bench.tick(hours=5), bench.run.code) == (DOWN, 2)
        assert f"{bench.project.path}/{name}. Syntax error near line" in bench.bodies[0]
        assert "hunter2" not in bench.bodies[0] + bench.run.output
    bench.land()
    assert bench.tick() == BACK
