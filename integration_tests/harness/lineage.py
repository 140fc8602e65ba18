"""Models that exist for their edges, and a clock that moves from run to run."""

from datetime import datetime, timedelta

from integration_tests.harness.checks import fresh
from integration_tests.harness.project import NOW
from integration_tests.harness.ticks import Ticks
from integration_tests.harness.verdicts import by_check, fails
from shelflife.pipeline.exposures import exposure_statuses

BREAKS = "\n{{ 'from no_such_table' if execute and env_var('BROKEN', '') }}"
MOVING_CLOCK = (
    f"{{{{ env_var('NOW', '{NOW}') }}}}"  # unlike a var, it makes dbt parse nothing again
)


def relation(name):
    """Jinja for a model, or for a source such as `raw.orders`."""
    call = "source('{}', '{}')".format(*name.split(".")) if "." in name else f"ref('{name}')"
    return f"{{{{ {call} }}}}"


def reading(*parents):
    """SQL that depends on these models and sources, and reads none of them."""
    return "".join(f"-- {relation(parent)}\n" for parent in parents) + "select 1 as id"


def exposure(name, *parents, limit=None, **more):
    """A dashboard's entry in YAML. `limit` is a duration, or all of its `meta.shelflife`."""
    calls = [relation(parent).strip("{ }") for parent in parents]
    limit = {"max_staleness": limit} if isinstance(limit, str) else limit
    config = {"config": {"meta": {"shelflife": limit}}} if limit else {}
    entry = {"name": name, "type": "dashboard", "owner": {"name": "Bo"}, "depends_on": calls}
    return entry | config | more


def ago(**time):
    return str(datetime.fromisoformat(NOW) - timedelta(**time))


def on_ts(name, limit="6h", **more):
    return [fresh(name, limit, column_name="ts", **more)]


def stale(age, step, causes=None, **columns):
    return fails("stale_input", age, next_step=step, root_causes=causes, **columns)


def run_at(project, time, *arguments, **options):
    project.env["NOW"] = time
    return project.dbt(*arguments, **options)


def view_of(project):
    """The rows of `freshness_status`, by check."""
    return by_check(project.sql("select * from freshness_status"))


def runner_view_of(project):
    """The same from `shelflife status`."""
    return by_check(project.shelflife("status", "--format", "json").json())


def assert_rows(rows, **expected):
    """Holds some columns of some checks among these rows to their values."""
    found = {name: {c: rows[name][None][c] for c in columns} for name, columns in expected.items()}
    assert found == expected


def assert_view(project, **expected):
    assert_rows(view_of(project), **expected)


def stored_failures(project, run, names):
    """What the tests of a `dbt build --store-failures` stored, by check."""
    assert "Shelflife could not" not in run.output
    found = {}
    for name in names:
        columns = "status, reason, staleness_seconds"
        rows = project.sql(f"select {columns} from analytics_dbt_test__audit.{name}")
        found[name] = [tuple(row.values()) for row in rows]
    return found


def as_failures(verdicts):
    """The `stored_failures` of tests that give these verdicts."""
    return {
        name: [tuple(verdict.values())[:3]] * (verdict["status"] != "pass")
        for name, verdict in verdicts.items()
    }


def dashboards(project, *columns):
    """These columns of each exposure's status, by name. The view and the runner must agree."""
    rows = project.sql("select * from freshness_exposure_status")
    view = {row["exposure_name"]: tuple(row[column] for column in columns) for row in rows}
    with Ticks(project).sensor.measure(read_only=True) as measurement:
        statuses = exposure_statuses(measurement)
    assert view == {
        status.exposure.exposure_name: tuple(getattr(status, column) for column in columns)
        for status in statuses
    }
    return view
