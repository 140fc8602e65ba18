"""A rebuild beside another dbt run, or after one that was killed.

raw.events (1h) > ledger (only appends, 30m) > summary (30m)
raw.visits (1h) > traffic (30m)

`ledger` takes the events that it lacks, so two builds at once write each new row twice. A run with
GATE set stops in the middle of it, for as long as the test keeps that gate shut.
"""

import json
import os
import signal
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from tenacity import Retrying, stop_after_delay, wait_fixed

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import MOVING_CLOCK, on_ts
from integration_tests.harness.listener import listening
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.triggers.firing import Launcher

pytestmark = pytest.mark.postgres

LEDGER = """
select ts from {{ source('raw', 'events') }}
{% if is_incremental() %} where ts > (select max(ts) from {{ this }}) {% endif %}
"""
GATE = "select pg_advisory_xact_lock_shared({{ env_var('GATE', '0') }})"
LEAVES_A_TRANSACTION_OPEN = "{% call statement('own') %} select 1 {% endcall %}"
BUILD_LEDGER = ("dbt", "run", "--select", "ledger")
BUILT = [("succeeded", "exit code 0")]


def soon(condition):
    for attempt in Retrying(stop=stop_after_delay(120), wait=wait_fixed(0.1), reraise=True):
        with attempt:
            assert condition()


class Scene:
    def __init__(self, project):
        self.project, self.ticks, self.now = project, Ticks(project), datetime.fromisoformat(NOW)
        project.set_vars(shelflife_now=MOVING_CLOCK)
        for table in ("events", "visits"):
            project.table(f"raw.{table}", "ts timestamp", [NOW])
        project.source("raw", events=on_ts("events", "1h"), visits=on_ts("visits", "1h"))
        appends = {"materialized": "incremental", "post_hook": GATE}
        project.model("ledger", LEDGER, fresh("ledger", "30m"), config=appends)
        project.model("summary", "select * from {{ ref('ledger') }}", fresh("summary", "30m"))
        visits = "select * from {{ source('raw', 'visits') }}"
        project.model("traffic", visits, fresh("traffic", "30m"))
        project.configure({"on-run-start": LEAVES_A_TRANSACTION_OPEN})
        project.dbt("run")

    def start_afresh(self, name):
        """Every model was built a while ago, and `ledger` has one new event to take."""
        self.name = name
        self.declare(dbt="build")
        for table in ("dbt_runs", "cursors"):
            self.project.sql(f"delete from shelflife__shop__{table}")
        self.load(days=1)
        self.project.dbt("run", "--exclude", "package:shelflife")
        self.load(hours=2)
        self.started = f"started at {self.now:%R} UTC"

    def declare(self, **action):
        trigger = {"when": "due", "watch": ["ledger", "summary"]} | action
        self.project.write("shelflife.yml", {"triggers": {self.name: trigger}})

    def load(self, **time):
        self.wait(**time)
        for table in ("events", "visits"):
            self.project.insert(f"raw.{table}", [self.now])

    def wait(self, **time):
        self.now += timedelta(**time)
        self.project.env["NOW"] = str(self.now)

    def tick(self, *, dry_run=False, **time):
        """The trigger's lines, as (outcome, detail)."""
        self.wait(**time)
        self.ticks.now = self.now
        perform = Launcher._act  # noqa: SLF001

        def at_this_time(*arguments):
            """Only the action gets NOW, or the runner would compile again at each tick."""
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("NOW", str(self.now))
                return perform(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Launcher, "_act", at_this_time)
            self.run = self.ticks.after(interval=60, dry_run=dry_run)
        assert self.run.events("freshness_error") == []
        return sorted((e["outcome"], e.get("detail")) for e in self.run.events("freshness_trigger"))

    @property
    def held(self):
        why = f"waits for ledger: another dbt run, {self.started}, is building it"
        return [("held", f"ledger {why}"), ("held", f"summary {why}")]

    @contextmanager
    def midway(self, *command, env=None):
        """The command has written its rows to `ledger`, and commits them after the block."""
        with ExitStack() as ending:
            with self.project.warehouse.holding("select pg_advisory_xact_lock(7)"):
                process = self.project.start(*command, env={"GATE": "7"} | (env or {}))
                ending.enter_context(process)
                ending.callback(process.kill)
                soon(lambda: self.sessions("wait_event = 'advisory'"))
                yield process
            process.communicate(timeout=120)

    def kill(self, *command):
        """The command and its children die in the middle of `ledger`."""
        notices_soon = {"PGOPTIONS": "-c client_connection_check_interval=100ms"}
        with self.midway(*command, env=notices_soon) as process:
            threads = Path(f"/proc/{process.pid}/task").glob("*/children")
            children = [int(pid) for thread in threads for pid in thread.read_text().split()]
            for pid in (process.pid, *children):
                os.kill(pid, signal.SIGKILL)
            soon(lambda: not self.sessions("application_name = 'dbt'"))

    def sessions(self, condition):
        sql = f"select * from pg_stat_activity where datname = current_database() and {condition}"
        return self.project.sql(sql)

    def runs(self):
        rows = self.project.sql("select * from shelflife__shop__dbt_runs order by recorded_at")
        return [(row["state"], row["is_rebuild"], json.loads(row["assets"])) for row in rows]

    def states(self):
        return [state for state, _, _ in self.runs()]

    def attempts(self):
        sql = f"select * from freshness_trigger_runs where trigger_name = '{self.name}'"
        return [row["outcome"] for row in self.project.sql(f"{sql} order by started_at")]

    def rows(self, table):
        return [row["ts"] for row in self.project.sql(f"select ts from {table} order by ts")]

    def assert_each_event_once(self):
        assert self.rows("ledger") == self.rows("raw.events")


@pytest.fixture(scope="module")
def the_scene(new_project):
    return Scene(new_project("postgres"))


@pytest.fixture
def scene(the_scene, request):
    the_scene.start_afresh(request.node.originalname)
    return the_scene


@pytest.mark.everyday
def test_the_trigger_holds_for_as_long_as_the_teams_job_builds(scene):
    with scene.midway(*BUILD_LEDGER):
        key = f"{scene.project.warehouse.database}.analytics.ledger"
        assert scene.runs() == [("building", False, {"model.shop.ledger": key})]
        assert scene.tick() == scene.held
        assert scene.tick(minutes=10) == scene.held
    assert scene.runs() == []
    assert scene.tick(minutes=1) == BUILT
    assert [line["model"] for line in scene.run.events("freshness_rebuild")] == ["summary"]
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_rebuild_by_hand_builds_the_rest_and_says_what_it_held(scene):
    with scene.midway(*BUILD_LEDGER):
        run = scene.project.shelflife("rebuild")
    why = f"another dbt run, {scene.started}, is building it."
    assert (run.code, run.stderr.splitlines()[-2:]) == (
        3,
        [f"Held: ledger: {why}", f"Held: summary waits for ledger: {why}"],
    )
    assert scene.rows("traffic") == scene.rows("raw.visits")
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_rebuild_gives_way_to_a_job_that_started_after_the_tick(scene, monkeypatch):
    unfinished = "select count(*) from shelflife__shop__builds where outcome != 'success'"
    before = scene.project.sql(unfinished)
    with scene.midway(*BUILD_LEDGER):
        with monkeypatch.context() as unseeing:
            unseeing.setattr("shelflife.pipeline.rebuilding.reading.read_busy", lambda *_: {})
            said = scene.tick()
        assert said == [("held", f"another dbt run, {scene.started}, is building ledger")]
        assert (scene.run.code, scene.attempts()) == (1, ["interrupted"])
        assert scene.tick(seconds=1) == scene.held
    assert scene.project.sql(unfinished) == before
    assert (scene.tick(seconds=1), scene.runs()) == (BUILT, [])
    scene.assert_each_event_once()


@pytest.mark.wider
def test_the_teams_job_waits_for_a_rebuild_but_not_for_ever(scene):
    words = f"a rebuild, {scene.started}, is building ledger"
    with scene.midway("shelflife", "rebuild") as rebuild:
        assert "waits" not in scene.project.dbt("run", "--select", "traffic").output
        hasty = scene.project.run(*BUILD_LEDGER, "--vars", "{shelflife_rebuild_wait: 1s}")
        assert (hasty.code, f"{words}, and has not ended in 1s." in hasty.output) == (2, True)
        assert scene.states() == ["building"]
        patient = scene.project.start(*BUILD_LEDGER)
        soon(lambda: scene.states() == ["building", "waiting"])
    output, _ = patient.communicate(timeout=120)
    assert f"Shelflife: {words}. This run waits for it, for up to 1h." in output
    assert (rebuild.returncode, patient.returncode, scene.runs()) == (0, 0, [])
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_killed_runner_and_its_dbt_are_taken_over_within_five_minutes(scene):
    scene.kill("shelflife", "check")
    (cursor,) = scene.project.sql("select run_key from shelflife__shop__cursors")
    why = (
        f"another runner has claimed a rebuild: run {cursor['run_key']} is under way."
        f" Unless it is renewed, its claim lapses at {scene.now + timedelta(seconds=210)}"
    )
    assert [scene.tick(minutes=1), scene.tick(minutes=2)] == [[("held", why)]] * 2
    assert scene.tick(minutes=1) == BUILT
    assert scene.run.events("freshness_trigger")[0]["run_key"] == cursor["run_key"]
    assert (scene.attempts(), scene.runs()) == (["abandoned", "succeeded"], [])
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_dbt_that_outlives_its_runner_is_not_run_over(scene):
    with scene.midway("shelflife", "check") as runner:
        runner.kill()
        assert scene.tick(minutes=10) == scene.held
    soon(lambda: scene.runs() == [])
    assert scene.tick(minutes=1) == []
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_later_run_of_other_models_keeps_no_dead_run_alive(scene):
    scene.kill(*BUILD_LEDGER)
    other = scene.project.warehouse.connect(application_name="dbt")
    other.cursor().execute('/* {"app": "dbt", "node_id": "model.shop.traffic"} */ begin')
    assert scene.tick(minutes=3) == scene.held
    assert (scene.tick(minutes=1, dry_run=True)[0][0], scene.states()) == (
        "would_fire",
        ["building"],
    )
    assert (scene.tick(), scene.runs()) == (BUILT, [])
    other.close()
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_job_that_waits_keeps_no_dead_rebuild_alive(scene):
    scene.kill("shelflife", "rebuild")
    job = scene.project.start(*BUILD_LEDGER)
    soon(lambda: scene.states() == ["building", "waiting"])
    assert scene.tick(minutes=4) == scene.held
    job.communicate(timeout=120)
    assert (job.returncode, scene.runs()) == (0, [])
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_webhooks_job_is_not_started_again_while_it_builds(scene):
    with listening() as listener:
        scene.declare(webhook=f"http://{listener.address}/", timeout="10m")
        assert scene.tick() == [("succeeded", "HTTP 200")]
        assert scene.tick(minutes=9) == []
        with scene.midway("dbt", "run", "--select", "ledger+"):
            assert [scene.tick(minutes=2), scene.tick(minutes=5)] == [[], []]
        assert (scene.tick(minutes=1), len(listener.received["/"])) == ([], 1)
    assert scene.project.sql("select failures from shelflife__shop__cursors") == [
        {"failures": None}
    ]


@pytest.mark.wider
def test_a_webhooks_job_that_gave_way_is_not_awaited(scene):
    with listening() as listener:
        scene.declare(webhook=f"http://{listener.address}/")
        assert scene.tick() == [("succeeded", "HTTP 200")]
        with scene.midway(*BUILD_LEDGER):
            job = scene.project.run(*BUILD_LEDGER, env={"SHELFLIFE_SELECT": "ledger summary"})
            assert (job.code, scene.tick(minutes=1)) == (2, scene.held)
        assert scene.tick(minutes=1) == [("succeeded", "HTTP 200")]
        assert [it["select"] for it in listener.received["/"]] == [
            ["ledger", "summary"],
            ["summary"],
        ]
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_runner_under_another_role_sees_the_job_but_not_itself(scene):
    project, target = scene.project, dict(scene.project.warehouse.target)
    role = f"runner_{project.warehouse.database}"
    project.sql(f"create role {role} login in role pg_read_all_data, pg_write_all_data")
    try:
        with scene.midway(*BUILD_LEDGER):
            project.set_target(user=role)
            assert scene.tick(minutes=10) == scene.held
        project.set_target(user="tester", application_name="dbt")
        scene.load(hours=2)
        scene.kill(*BUILD_LEDGER)
        project.set_target(threads=4)
        assert scene.tick(minutes=4) == BUILT
    finally:
        project.warehouse.target = target
        project.set_target()
        project.sql(f"drop role {role}")
    scene.assert_each_event_once()


@pytest.mark.wider
@pytest.mark.catches("record that this run has started")
def test_a_run_that_cannot_be_recorded_still_builds(scene):
    refusal = "alter table shelflife__shop__dbt_runs {} constraint refused"
    scene.project.sql(refusal.format("add") + " check (false)")
    run = scene.project.run(*BUILD_LEDGER)
    scene.project.sql(refusal.format("drop"))
    assert (run.code, "could not record that this run has started" in run.output) == (0, True)
    scene.assert_each_event_once()


@pytest.mark.wider
def test_a_run_that_records_no_build_still_ends(scene):
    before = scene.project.sql("select count(*) from shelflife__shop__builds")
    scene.project.dbt("run", "--select", "ledger", "--empty")
    assert scene.project.sql("select count(*) from shelflife__shop__builds") == before
    assert scene.runs() == []
