"""The trigger `when: due`, with real dbt."""

from datetime import timedelta

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.due import JOB, Runner
from integration_tests.harness.listener import listening
from integration_tests.harness.shop import ORDERS_PATH, Shop, select_from

duckdb_only = pytest.mark.parametrize("warehouse", ["duckdb"], indirect=True)


@pytest.fixture(scope="module")
def the_runner(new_project, warehouse):
    return Runner(Shop(new_project(warehouse)))


@pytest.fixture
def runner(the_runner, request):
    the_runner.shop.start_afresh()
    the_runner.declare(request.node.originalname)
    return the_runner


@pytest.mark.core
def test_builds_before_the_limit_and_once(runner):
    assert runner.tick(hours=3, minutes=40) == []
    assert runner.tick(minutes=15) == ORDERS_PATH
    assert (runner.run.code, runner.said) == (0, [("succeeded", "exit code 0")])
    assert runner.shop.built() == sorted(ORDERS_PATH)
    first = runner.run.events("freshness_rebuild")[0]
    due = runner.shop.now + timedelta(minutes=5)
    assert (first["check"], first["due_at"]) == ("fct_orders", f"{due:%FT%T}Z")
    assert runner.tick(minutes=10) == []
    assert (runner.run.code, runner.said) == (0, [])


@pytest.mark.wider
def test_notices_a_build_by_the_teams_own_job(runner):
    runner.shop.wait(hours=3)
    runner.shop.project.dbt("run", "--select", "int_orders+")
    assert runner.tick(hours=2) == []
    assert runner.run.code == 0


@pytest.mark.wider
def test_waits_behind_a_stall_and_builds_when_the_data_is_back(runner):
    assert runner.tick(hours=5, minutes=58, loading=["visits"]) == ["traffic"]
    assert runner.tick(minutes=30, loading=["visits"]) == []
    assert runner.run.code == 1
    assert runner.tick(minutes=1) == ORDERS_PATH
    assert (runner.tick(minutes=1), runner.run.code) == ([], 0)


@pytest.mark.wider
@duckdb_only
def test_a_failing_model_backs_off_and_holds_back_only_what_is_behind_it(runner):
    assert runner.tick(loading=[]) == []  # ends any incident that another test left open
    with listening() as listener:
        runner.declare("mending", alerts={"team": {"url": f"json://{listener.address}/"}})
        runner.shop.project.write("broken.txt", "int_orders")
        assert sorted(runner.tick(hours=5, minutes=50)) == sorted([*ORDERS_PATH, "traffic"])
        assert runner.shop.built() == ["traffic"]
        assert runner.tick(seconds=30) == []
        until = runner.shop.now + timedelta(seconds=30)
        why = f"waits for int_orders, whose build failed and is retried from {until}"
        assert sorted(runner.said) == [("held", f"{name} {why}") for name in ORDERS_PATH[1:]]
        steps = {line["next_step"] for line in runner.run.events("freshness_violation")}
        assert steps == {"mend_build"}
        assert runner.tick(seconds=30) == ORDERS_PATH
        assert runner.tick(minutes=1) == []
        assert runner.tick(minutes=1) == ORDERS_PATH
        assert runner.tick(minutes=3) == []
        assert ["int_orders" in it["message"] for it in listener.received["/"]] == [False, True]

        runner.shop.project.write("broken.txt", "")
        assert runner.tick(minutes=1) == ORDERS_PATH
        assert (runner.tick(minutes=1), runner.run.code) == ([], 0)


@pytest.mark.wider
@duckdb_only
def test_watch_narrows_the_checks_that_it_keeps(runner):
    runner.declare("narrow", watch=["traffic"])
    assert runner.tick(hours=7) == ["traffic"]


@pytest.mark.wider
@duckdb_only
def test_a_webhook_is_called_once_until_dbt_has_recorded_the_builds(runner):
    with listening() as listener:
        runner.declare("hook", webhook=f"http://{listener.address}/", timeout="20m")
        assert runner.tick(hours=4) == ORDERS_PATH
        assert runner.tick(minutes=19) == []
        by_hand = runner.shop.project.shelflife("rebuild")
        assert (by_hand.code, "Another rebuild is under way" in by_hand.stderr) == (2, True)
        assert runner.tick(minutes=2) == []
        assert runner.tick(minutes=1) == ORDERS_PATH
        first, second = listener.received["/"]
        assert first["select"] == ORDERS_PATH
        assert second == first

        runner.shop.project.dbt("run", "--select", *ORDERS_PATH)
        assert (runner.tick(minutes=30), runner.said, runner.run.code) == ([], [], 0)


@pytest.mark.wider
@pytest.mark.core
@duckdb_only
def test_a_dbt_action_gets_the_selection(runner):
    runner.declare("own", dbt="build")
    runner.shop.wait(hours=5)
    dry = runner.shop.project.shelflife("check", "--dry-run", "--log-format", "json")
    assert [line["model"] for line in dry.events("freshness_rebuild")][:3] == ORDERS_PATH
    assert runner.shop.built() == []
    runner.shop.project.shelflife("check")
    assert set(runner.shop.built()) - {"traffic"} == set(ORDERS_PATH)


@pytest.mark.wider
def test_a_limit_that_no_schedule_could_keep_starts_no_loop(new_project):
    runner = Runner(Shop(project := new_project()))
    project.model("hasty", select_from("raw.visits"), fresh("hasty", "2m", clock="build"))
    runner.shop.start_afresh()
    project.sql("update shelflife__shop__builds set build_seconds = 300, startup_seconds = 0")
    runner.declare("hasty")
    assert runner.tick(minutes=10) == []
    until = runner.shop.now.replace(hour=runner.shop.now.hour + 1, minute=0)
    why = (
        "no schedule can keep hasty: its data may age 2m, and the builds on the way take 5m."
        f" Give it at least twice that, or make them quicker. It is next built from {until}"
    )
    assert runner.said == [("held", why)]
    assert runner.tick(minutes=50) == ["hasty"]


@pytest.mark.wider
def test_a_run_that_builds_and_then_fails_backs_off_and_one_that_cannot_help_rests(new_project):
    runner = Runner(Shop(project := new_project()))
    warns = {"freshness": {"warn_after": {"count": 4, "period": "hour"}}, "loaded_at_field": "ts"}
    project.model("stuck", select_from("unchecked.rows"), config=warns)
    project.table("unchecked.rows", "ts timestamp", [runner.shop.now])
    project.source("unchecked", rows=[])
    runner.shop.start_afresh()
    runner.declare("stuck", watch=["stuck"])
    assert runner.tick(minutes=1) == ["stuck"]
    assert [runner.tick(minutes=20, milliseconds=333) for _ in range(3)] == [[], [], ["stuck"]]

    project.write("job.py", JOB.replace(".returncode", ".returncode + 1"))
    runs = [bool(runner.tick(minutes=minutes)) for minutes in (61, 1, 1, 1, 2, 2)]
    assert runs == [True, True, False, True, False, True]
