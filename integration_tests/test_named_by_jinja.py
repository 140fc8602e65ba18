"""Tables that only a macro or a var names, so that dbt knows of no edge to them."""

import pytest

from integration_tests.harness import fresh
from integration_tests.harness.lineage import (
    ago,
    as_failures,
    on_ts,
    relation,
    stale,
    stored_failures,
)
from integration_tests.harness.verdicts import DAY, HOUR, Verdicts, passes, warns

pytestmark = [pytest.mark.wider, pytest.mark.v1("dbt v2 does not give a model's compiled SQL")]

MACROS = """
{% macro rows_of(table) %} select ts from {{ table }} {% endmacro %}
{% macro events() %}
    {{ rows_of(api.Relation.create(target.database, "raw", "events")) }}
{% endmacro %}
"""
EVENTS, ORDERS = "{{ events() }}", "{{ rows_of(source('raw', 'orders')) }}"
VIEW = {"materialized": "view"}
HOOK = {"pre_hook": f"select 1 /* {relation('raw.events')} */"}


def unmeasured(age, model):
    message = (
        f"Nothing measures raw.events in the SQL of {model}, so its data may be of any age;"
        " have that model name a checked source(), if only in a hook,"
        " or give it shelflife: false in its meta."
    )
    return warns("unmeasured_inputs", age, message=message)


MODELS = {  # name: (its SQL, its config, its verdict)
    "events": (EVENTS, {}, unmeasured(0, "events")),
    "reader": (f"select * from {relation('events')}", {}, unmeasured(0, "events")),
    "shown": (EVENTS, VIEW, unmeasured(0, "shown")),
    "by_var": (
        f"{ORDERS} union all select ts from {{{{ var('table', 'raw.events') }}}}",
        {},
        unmeasured(HOUR, "by_var"),
    ),
    "accepted": (EVENTS, {"meta": {"shelflife": False}}, passes(0)),
    "hooked": (EVENTS, HOOK, stale(3 * DAY, "mend_source", "raw.events")),
    "declared": (ORDERS + " union all {{ rows_of(ref('inlined')) }}", {}, passes(HOUR)),
    "over_inlined": ("{{ rows_of(ref('inlined')) }}", {}, passes(HOUR)),
    "itself": (
        ORDERS + "{% if is_incremental() %} except {{ rows_of(this) }} {% endif %}",
        {"materialized": "incremental"},
        passes(HOUR),
    ),
}
VERDICTS = {name: verdict for name, (*_, verdict) in MODELS.items()}


def test_a_table_that_a_macro_names_is_an_input(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.events", "ts timestamp", [ago(days=3)])
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", events=on_ts("raw_events"), orders=on_ts("orders"))
    project.write("macros/own.sql", MACROS)
    project.model("inlined", ORDERS, config={"materialized": "ephemeral"})
    for name, (sql, config, _) in MODELS.items():
        project.model(name, sql, fresh(name, "26h"), config=config)

    run = project.dbt("build", "--store-failures", "--vars", "shelflife_enforce: warn")
    assert stored_failures(project, run, VERDICTS) == as_failures(VERDICTS)
    Verdicts.of(project, build=False).assert_checks(VERDICTS)
    Verdicts.of(project).assert_checks(VERDICTS)


def test_a_deferred_model_is_no_such_table(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", [ago(hours=1)])
    project.source("raw", orders=on_ts("orders"))
    project.write("macros/own.sql", MACROS)
    project.model("base", ORDERS)
    project.model("mart", "{{ rows_of(ref('base')) }}", fresh("mart", "26h"))
    project.dbt("run", "--target-path", "prod")
    project.set_target(schema="dev")
    run = project.dbt("build", "--select", "mart", "--defer", "--state", "prod")
    assert run.statuses["mart"] == "pass"
