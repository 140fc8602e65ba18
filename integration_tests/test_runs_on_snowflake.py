"""The signs of a dbt run's life in the stand-in's query history."""

from datetime import UTC, datetime, timedelta

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.ticks import Ticks
from shelflife.pipeline.dbt_runs import read_busy

pytestmark = [
    pytest.mark.snowflake,
    pytest.mark.catches("record that this run has ended", "see whether other runs are alive"),
]

BUSY = "another dbt run, started at 12:00 UTC, is building it"
UNSEEN = (
    f"{BUSY}. This role cannot see that run's queries,"
    " so it is taken for dead only at 2026-03-11 18:00 UTC"
)


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project("snowflake")
    appends = {"materialized": "incremental"}
    project.model("mart", "select 1 as id", fresh("mart", "1h", clock="build"), config=appends)
    project.dbt("run", "--select", "mart")
    assert project.sql("select * from shelflife__shop__dbt_runs") == []
    return project


class DeadRun:
    """A run that recorded its start and not its end, whose queries are all a minute old."""

    def __init__(self, project, standin, user, env=None):
        self.project, self.user = project, user.upper()
        self.history = standin.account.histories[project.warehouse.database.upper()]
        project.sql("delete from shelflife__shop__dbt_runs")
        project.set_target(user=user)
        conditions = standin.conditions(project.warehouse.database)
        conditions.refused = r"delete from \S*dbt_runs"
        died = project.dbt("run", "--select", "mart", env=env)
        conditions.refused = None
        assert "could not record that this run has ended" in died.output
        rows = project.sql("select user_name from shelflife__shop__dbt_runs")
        assert rows == [{"user_name": self.user}]
        project.set_target(user="standin")
        for query in self.history:
            query["END_TIME"] -= timedelta(minutes=1)
        self.sensor = Ticks(project).sensor

    def running(self, text):
        """Adds a query of the run's user that is under way."""
        query = {"QUERY_TEXT": text, "USER_NAME": self.user, "SESSION_ID": 0}
        query |= {"EXECUTION_STATUS": "RUNNING", "START_TIME": datetime.now(UTC)}
        self.history.append(query | {"END_TIME": datetime.fromtimestamp(0, UTC)})
        return self.history[-1]

    def busy_after(self, **time):
        self.sensor.set_clock = datetime.fromisoformat(NOW) + timedelta(**time)
        compiled = self.sensor.compiled()
        with self.sensor.connect(compiled) as connection:
            return read_busy(connection, compiled.plan).get("model.shop.mart")


def for_model(name):
    return f'select 1 /* {{"app": "dbt", "node_id": "model.shop.{name}"}} */'


def test_a_run_lives_by_its_own_queries_and_no_others(project, standin):
    run = DeadRun(project, standin, "standin")
    own = run.running(for_model("mart"))
    assert run.busy_after(hours=1) == BUSY
    own.update(EXECUTION_STATUS="SUCCESS")
    run.running(for_model("another"))
    run.running("select 'a loader under the same user'")
    assert [run.busy_after(hours=1, minutes=3), run.busy_after(hours=1, minutes=4)] == [BUSY, None]
    assert project.sql("select * from shelflife__shop__dbt_runs") == []


def test_another_users_run_is_held_for_hours_unless_the_role_may_monitor(project, standin):
    run = DeadRun(project, standin, "transformer")
    assert run.busy_after(hours=5) == UNSEEN
    conditions = standin.conditions(project.warehouse.database)
    conditions.monitors_warehouse = True
    assert run.busy_after(minutes=4) is None
    conditions.monitors_warehouse = False


def test_a_refused_history_holds_a_rebuild_and_only_delays_a_job(project, standin):
    run = DeadRun(project, standin, "standin", env={"SHELFLIFE_SELECT": "mart"})
    conditions = standin.conditions(project.warehouse.database)
    conditions.refused = "query_history"
    assert run.busy_after(hours=5) == UNSEEN

    project.sql("delete from mart")
    rebuild = project.run("dbt", "run", "--select", "mart", env={"SHELFLIFE_SELECT": "mart"})
    assert "another dbt run, started at 12:00 UTC, is building mart." in rebuild.output
    job = project.dbt("run", "--select", "mart", "--vars", "{shelflife_rebuild_wait: 3s}")
    assert "cannot see whether that rebuild still runs, so this run goes on" in job.output
    assert project.sql("select * from mart") == [{"id": 1}]
    assert run.busy_after(hours=6) is None
    conditions.refused = None
