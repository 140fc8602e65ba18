"""The recipes of docs/orchestrators.md, each run by the real thing from its own environment."""

import re

import pytest

from integration_tests.harness import ROOT, fresh
from shelflife.pipeline.warehouse.duckdb_file import when_free

pytestmark = pytest.mark.orchestrator

DAGSTER, AIRFLOW = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/orchestrators.md").read_text("utf-8"), re.DOTALL
)

# Follows the recipe: adds the project's dbt assets, runs the checks and the sensor, and prints.
DAGSTER_PROJECT = """
from dagster_dbt import dbt_assets

@dbt_assets(manifest=manifest, exclude="package:shelflife")
def models():
    raise NotImplementedError

def shown(result):
    metadata = {name: it.value for name, it in result.metadata.items()}
    return [result.passed, result.severity.value, result.description, metadata]

whole = dg.Definitions.merge(defs, dg.Definitions(assets=[models]))
dg.Definitions.validate_loadable(whole)
assert {spec.asset_key for spec in specs.values()} == {*models.keys, *models.dependency_keys}

with dg.DagsterInstance.get() as instance:
    job = whole.resolve_job_def("check_freshness")
    assert job.execute_in_process(instance=instance).success
    state = {}
    for spec in specs.values():
        records = instance.event_log_storage.get_asset_check_execution_history(spec.key, limit=9)
        state[spec.key.to_user_string()] = [shown(it.evaluation) for it in reversed(records)]
    context = dg.build_sensor_context(instance=instance, definitions=whole)
    tick = orders_landed.evaluate_tick(context)
    state["sensor"] = [request.run_key for request in tick.run_requests] or tick.skip_message
    print(json.dumps(state))
"""


def program(orchestrator, name):
    path = ROOT / f".venv-{orchestrator}/bin/{name}"
    if not path.exists():
        pytest.skip(f"needs {orchestrator}, which `make test-orchestrators` installs")
    return path


@pytest.fixture
def project(new_project):
    """`raw.orders` is three hours old in one region, and `revenue` is a view of it."""
    project = new_project()
    rows = [("eu", "2026-03-11 09:00"), ("us", "2026-03-11 11:00")]
    project.table("raw.orders", "region varchar, ts timestamp", rows)
    limit_orders(project, "90m")
    sql = "select * from {{ source('raw', 'orders') }}"
    project.model("revenue", sql, fresh("revenue", "2h"), config={"materialized": "view"})
    project.dbt("run", "--select", "revenue")
    return project


def limit_orders(project, limit, **more):
    check = fresh(None, limit, column_name="ts", group_by="region", **more)
    project.source("raw", orders=[check])


def facts(age, limit, reason, root_cause=None, group=None):
    names = ("age_seconds", "limit_seconds", "reason", "root_cause", "group")
    return dict(zip(names, (age, limit, reason, root_cause, group), strict=True))


def test_dagster(project):
    python = program("dagster", "python")
    recipe = project.write(
        "recipe.py", DAGSTER.replace("/srv/shop", str(project.path)) + DAGSTER_PROJECT
    )
    home = project.write("dagster_home/dagster.yaml", {"telemetry": {"enabled": False}}).parent
    project.env |= {"DAGSTER_HOME": str(home), "DAGSTER_DISABLE_TELEMETRY": "1"}

    first = project.run(python, recipe).json()
    stale = [False, "ERROR", "Last updated 3h ago, over the limit of 1h 30m."]
    stale += [facts(10800, 5400, "too_old", group="eu")]
    message = "Its data from raw.orders is 3h old, over the limit of 2h."
    assert first == {
        "raw/orders:shelflife_column_ts": [stale],
        "revenue:shelflife_revenue": [
            [False, "ERROR", message, facts(10800, 7200, "stale_input", "raw.orders")]
        ],
        "sensor": "raw.orders is not fresh.",
    }

    limit_orders(project, "4h", warn_after="2h")
    project.dbt("parse")
    second = project.run(python, recipe).json()
    before, now = second["raw/orders:shelflife_column_ts"]
    assert (before, now[:2]) == (stale, [False, "WARN"])
    assert now[3] == facts(10800, 14400, "too_old", group="eu")
    trigger = {"when": "refreshed", "watch": "raw.orders", "command": ["true"]}
    project.write("shelflife.yml", {"triggers": {"orders_landed": trigger}})
    (line,) = project.shelflife("check", "--dry-run").events("freshness_trigger")
    assert second["sensor"] == [line["run_key"]]


def test_airflow(project):
    airflow = program("airflow", "airflow")
    recipe = AIRFLOW.replace("/srv/shop", str(project.path)).replace("interval=300", "interval=1")
    recipe = recipe.replace("timeout=7200", "timeout=300")
    home = project.write("airflow_home/dags/recipe.py", recipe).parents[1]
    project.env |= {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__HOSTNAME_CALLABLE": "socket.gethostname",  # the default asks DNS
        "PYTHONUNBUFFERED": "1",
    }
    migration = project.run(airflow, "db", "migrate")
    assert migration.code == 0, migration.output

    def steps(text):
        return re.findall(r"(?:pass|fail) revenue|Exporting", text)

    with project.start("sh", "-c", 'exec "$0" dags test export_revenue 2>&1', airflow) as process:
        try:
            assert next(filter(None, map(steps, process.stdout))) == ["fail revenue"]
            when_free(lambda: project.insert("raw.orders", [("eu", "2026-03-11 11:30")]), 60)
            rest = process.stdout.read()
            process.wait(60)
        finally:
            process.kill()
    assert (process.returncode, steps(rest)[-2:]) == (0, ["pass revenue", "Exporting"]), rest
