"""Verdicts go by what was built, not by today's code.

Every check is on the lineage clock, with a limit of 26 hours, over sources with a limit of 6.
"""

import os
import sys
from pathlib import Path

import pytest

from integration_tests.harness import NOW, fresh
from integration_tests.harness.lineage import (
    BREAKS,
    MOVING_CLOCK,
    ago,
    as_failures,
    assert_rows,
    assert_view,
    dashboards,
    exposure,
    on_ts,
    reading,
    relation,
    run_at,
    runner_view_of,
    stale,
    stored_failures,
    view_of,
)
from integration_tests.harness.verdicts import (
    DAY,
    HOUR,
    Containing,
    Verdicts,
    fails,
    passes,
    warns,
)

pytestmark = [pytest.mark.wider, pytest.mark.core]

VIEW = {"materialized": "view"}
WARN_ONLY = ("--store-failures", "--vars", "shelflife_enforce: warn")
SOURCES = {name: on_ts(name) for name in ("orders", "stalled", "lands")} | {"unchecked": []}
BY_NAME = f"select o.ts from {relation('raw.orders')} as o cross join raw.unchecked"
DEMOTED = ("demoted", "demoted_long_ago")


def model(project, name, sql, **config):
    project.model(name, sql, fresh(name, "26h"), config=config)


def unmeasured(age, what):
    return warns("unmeasured_inputs", age, message=Containing(f"Nothing measures {what}, so"))


# Built today, by one `dbt build`. name: (its SQL, its config, its verdict)
NEW = {
    "over_demoted": (reading("demoted"), {}, stale(3 * DAY + HOUR, "mend_build", "demoted")),
    "over_repointed": (reading("repointed"), {}, stale(3 * DAY, "mend_source", "raw.stalled")),
    "in_a_stall": (reading("raw.recovers"), {}, stale(3 * DAY, "rebuild")),
    "named": ("select * from raw.orders", {}, unmeasured(0, "raw.orders in the SQL of named")),
    "named_view": (BY_NAME, VIEW, unmeasured(HOUR, "raw.unchecked in the SQL of named_view")),
    "over_named": (reading("named_view"), {}, warns("unmeasured_inputs", HOUR)),
    "accepted": (BY_NAME, {"meta": {"shelflife": False}}, passes(HOUR)),
    "only_words": (
        f"""with named as (select ts, 'from raw.orders' as x from {relation("raw.orders")})
        select extract(year from ts) as y from named -- join raw.unchecked""",
        {},
        passes(HOUR),
    ),
    "catalog": ("select count(*) as n from information_schema.tables", {}, passes(0)),
    "spine": ("select * from ({{ 'select 1 as id' }}) as days", {}, passes(0)),
    "beside": (reading("raw.orders", "raw.unchecked"), {}, unmeasured(HOUR, "raw.unchecked")),
    "over_joined": (reading("joined"), {}, stale(3 * DAY, "rebuild")),
    "over_emptied": (
        reading("emptied"),
        {},
        stale(None, "rebuild", "emptied", message=Containing("from emptied is of unknown age")),
    ),
}
VERDICTS = {name: verdict for name, (*_, verdict) in NEW.items()} | {
    "repointed": stale(3 * DAY, "mend_source", "raw.stalled"),
    "sampled": fails("too_old", 3 * DAY, next_step="rebuild"),
    "emptied": fails("never_built", next_step="rebuild", message=Containing("--empty")),
}


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    """Three days ago some tables and views were built. The code of most has changed since."""
    project = new_project(warehouse)
    project.set_vars(shelflife_now=MOVING_CLOCK)
    project.table("raw.orders", "ts timestamp", [ago(days=3, hours=1)])
    for name in ("stalled", "recovers", "lands", "unchecked"):
        project.table(f"raw.{name}", "ts timestamp", [ago(days=3)])
    project.source("raw", **SOURCES, recovers=on_ts("recovers"))
    for name in DEMOTED:
        model(project, name, reading("raw.orders"))
    model(project, "repointed", reading("raw.stalled"), **VIEW)
    model(project, "emptied", f"select * from {relation('raw.orders')}", **VIEW)
    run_at(project, ago(days=3), "run", "--exclude", "package:shelflife")
    model(project, "sampled", reading("raw.orders"), **VIEW)
    project.dbt("run", "--select", "sampled", "--sample", "3 days")
    project.sql(  # as an earlier release recorded it
        "update shelflife__shop__builds set built_as = null, built_from = null"
        " where asset_id like '%long_ago'"
    )

    project.insert("raw.orders", [ago(hours=1)])
    for name in DEMOTED:
        model(project, name, reading("raw.orders") + BREAKS, **VIEW)
    model(project, "repointed", reading("raw.orders"), **VIEW)
    for name, (sql, config, _) in NEW.items():
        model(project, name, sql, **config)
    project.model("dimension", reading("raw.orders"))
    joined = f"select ts from {relation('raw.lands')} cross join {relation('dimension')}"
    project.model("joined", joined, *on_ts("joined", "26h"), config=VIEW)
    recovery = {"post_hook": f"insert into raw.lands values ('{NOW}')"}
    project.model("last", reading("over_joined"), config=recovery)
    project.model("copied", "select * from raw.unchecked")
    boards = [exposure("board", "copied", "raw.orders")]
    project.write("models/exposures.yml", {"exposures": boards})

    run_at(project, NOW, "run", "--select", "emptied", "--empty")
    broken = ("--select", *DEMOTED, "package:shelflife")
    assert project.dbt("run", *broken, check=False, env={"BROKEN": "yes"}).code == 1
    return project


@pytest.fixture(scope="module")
def demoted(warehouse):
    """dbt-snowflake drops the table before it tries to make the view."""
    gone = {"status": "error", "reason": "missing_relation"}
    verdict = gone if warehouse == "snowflake" else fails("too_old", 3 * DAY + HOUR)
    return dict.fromkeys(DEMOTED, verdict | {"next_step": "mend_build"})


# Each stage moves the project on from the one before, and returns what it saw.
stage = pytest.fixture(scope="module")
REBUILT = (("demoted_long_ago",), ("demoted", "repointed", "emptied", "sampled"))


@stage
def failed(project):
    return view_of(project)


@stage
def built(project, failed):  # noqa: ARG001
    others = ("dimension", "joined", "last", "copied")
    run = project.dbt("build", "--select", *NEW, *others, *WARN_ONLY)
    return stored_failures(project, run, NEW)


@stage
def renamed(project, built):  # noqa: ARG001
    project.insert("raw.recovers", [NOW])
    table = {"identifier": "recovers", "data_tests": on_ts("recovered")}
    project.source("raw", **SOURCES, recovered=table)
    model(project, "in_a_stall", reading("raw.recovered"))
    project.dbt("run", "--select", "freshness_status")
    return Verdicts.of(project, build=False)


@stage
def boards(project, renamed):  # noqa: ARG001
    return dashboards(project, "status", "message", "may_be_older")


@stage
def rebuilt(project, boards):  # noqa: ARG001
    seen = {}
    for names in REBUILT:
        project.dbt("run", "--select", *names)
        seen[names] = view_of(project), runner_view_of(project)
    return seen


def test_a_table_stays_one_when_its_view_fails_to_build(failed, demoted):
    assert_rows(failed, **demoted)


def test_a_build_goes_by_what_it_reads(built):
    assert built == as_failures({name: VERDICTS[name] for name in NEW})


def test_a_rename_forgets_nothing_and_all_three_agree(renamed, demoted):
    renamed.assert_checks(VERDICTS | demoted)


def test_a_dashboard_over_a_named_table_is_partly_checked(boards):
    assert boards["board"] == (
        "unchecked",
        "Partly checked. raw.unchecked in the SQL of copied has no check.",
        True,
    )


@pytest.mark.parametrize("names", REBUILT)
def test_once_built_they_are_what_the_code_says(rebuilt, names):
    """No file changes, so the views and the runner's plan must learn of it from the record."""
    view, runner_view = rebuilt[names]
    assert runner_view == view
    assert_rows(view, **dict.fromkeys(names, passes(HOUR)))


PLUGIN = """
from dbt.plugins.manager import dbt_hook, dbtPlugin
from dbt.plugins.manifest import ModelNodeArgs, PluginNodes

class Mesh(dbtPlugin):
    @dbt_hook
    def get_nodes(self):
        nodes = PluginNodes()
        for name in ("ledger", "rates"):
            relation = f'"warehouse"."finance"."{name}"'
            nodes.add_model(ModelNodeArgs(name, "finance", name, "finance", "warehouse", relation))
        return nodes

plugins = [Mesh]
"""


@pytest.mark.v1("only dbt v1 takes the plugin that adds another project's models")
def test_another_projects_model_is_unmeasured_until_a_source_stands_for_it(new_project):
    project = new_project()
    project.write("plugins/dbt_mesh.py", PLUGIN)
    # The tests' quick dbt has already looked for its plugins.
    project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    project.env["PYTHONPATH"] = str(project.path / "plugins")
    for name in ("ledger", "rates"):
        project.table(f"finance.{name}", "ts timestamp", [ago(days=3)])
        model(project, f"over_{name}", f"select * from {{{{ ref('finance', '{name}') }}}}")
    project.source("finance", rates=on_ts("rates"))
    project.dbt("run")
    assert_view(
        project,
        over_ledger=unmeasured(0, "ledger"),
        over_rates=stale(3 * DAY, "mend_source", "finance.rates"),
    )

    project.source("finance", rates=on_ts("rates"), ledger=on_ts("ledger", "5d"))
    project.dbt("run", "--select", "freshness_status")
    assert_view(project, over_ledger=passes(0))
