"""After an edit, what tables hold is worked out again only where the edit can have changed it."""

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import MOVING_CLOCK, ago, on_ts, reading, run_at, stale
from integration_tests.harness.verdicts import DAY, HOUR, Containing, Verdicts, passes

pytestmark = [pytest.mark.wider, pytest.mark.core]

HOLDINGS = "select relation_key, digest, recorded_at from shelflife__shop__holdings"


def model(project, name, *parents, limit="26h", **arguments):
    project.model(name, reading(*parents), fresh(name, limit, **arguments))


def declare_sources(project, stalled="6h"):
    project.source("raw", orders=on_ts("orders"), stalled=on_ts("stalled", stalled))


@pytest.fixture
def project(new_project, warehouse):
    """`moved` and `left` were built on other inputs than their code now names."""
    project = new_project(warehouse)
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "ts timestamp", [ago(days=5)])
    project.table("raw.stalled", "ts timestamp", [ago(days=2)])
    declare_sources(project)
    model(project, "weekly", "raw.orders", limit="9d", reference_data=True)
    run_at(project, ago(days=5), "run", "--select", "weekly")

    project.insert("raw.orders", [ago(hours=1)])
    project.model("other", reading("raw.orders"))
    model(project, "sound", "raw.orders")
    model(project, "held_up", "raw.stalled")
    model(project, "behind", "held_up")
    model(project, "moved", "raw.stalled")
    model(project, "left", "weekly")
    run_at(project, NOW, "run", "--exclude", "weekly")
    model(project, "moved", "raw.orders")
    model(project, "left", "raw.orders")
    return project


def worked_out_again(project):
    """Runs `other`, and names the tables besides it whose holdings were stored anew."""
    before = {(row["relation_key"], row["recorded_at"]) for row in project.sql(HOLDINGS)}
    run = project.dbt("run", "--select", "other")
    assert "Shelflife could not" not in run.output
    rows = project.sql(HOLDINGS)
    assert len({row["digest"] for row in rows}) == 1
    new = {(row["relation_key"], row["recorded_at"]) for row in rows} - before
    return {key.rpartition(".")[2].lower() for key, _ in new} - {"other"}


def excused(source):
    return passes(0, message=Containing(source))


def assert_verdicts(project, **expected):
    Verdicts.of(project, build=False).assert_checks(expected)


def test_only_a_declaration_behind_a_table_touches_it(project):
    project.model("other", reading("raw.orders", "sound"))
    model(project, "sound", "raw.orders", limit="30h")
    assert worked_out_again(project) == set()

    declare_sources(project, stalled="3d")
    assert worked_out_again(project) == {"held_up", "behind", "moved"}
    assert_verdicts(
        project,
        sound=passes(HOUR),
        behind=excused("raw.stalled"),
        moved=excused("raw.stalled"),
        left=excused("raw.orders"),
    )

    model(project, "weekly", "raw.orders", limit="9d")
    assert worked_out_again(project) == {"weekly", "left"}
    assert_verdicts(project, left=stale(5 * DAY, "rebuild"), moved=excused("raw.stalled"))
