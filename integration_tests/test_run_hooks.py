"""The hooks that keep runs apart, in each dbt's Jinja.

On DuckDB they are off. So this project's copy of the package is told
that DuckDB admits several processes, and the other run is a row that the test writes.
"""

import json

import pytest

from integration_tests.harness import NOW

pytestmark = [pytest.mark.core, pytest.mark.wider]

SHARED_DUCKDB = """
{% macro duckdb__shelflife_signs_of_life() %}
    {{ return("select 'other' as invocation_id, " ~ env_var("IS_ALIVE", "true") ~ " as is_alive") }}
{% endmacro %}
"""


def test_a_run_gives_way_waits_or_takes_over(new_project):
    project, package = new_project(), "dbt_packages/shelflife/macros/warehouses/duckdb"
    abilities = (project.path / package / "abilities.sql").read_text()
    project.write(
        f"{package}/abilities.sql", abilities.replace('process": true', 'process": false')
    )
    project.write(f"{package}/sessions.sql", SHARED_DUCKDB)
    project.model("mart", "select 1 as id", config={"materialized": "incremental"})

    def build(*options, **env):
        """dbt's words, the rows of the model, and the states of the runs that are left."""
        run = project.run("dbt", "run", "--select", "mart", *options, env=env)
        runs = project.sql("select state from shelflife__shop__dbt_runs order by state")
        assert "could not" not in run.output
        left = run.code == 0, len(project.sql("from mart")), [row["state"] for row in runs]
        return " ".join(run.output.split()), left

    assert build()[1] == (True, 1, [])
    assets = json.dumps({"model.shop.mart": "warehouse.analytics.mart"})
    project.sql(
        "insert into shelflife__shop__dbt_runs"
        " (invocation_id, assets, is_rebuild, state, started_at, seen_at)"
        f" values ('other', '{assets}', true, 'building', '2026-03-11 09:14', '{NOW}')"
    )
    words, left = build("--vars", "{shelflife_rebuild_wait: 1s}")
    assert "a rebuild, started at 09:14 UTC, is building mart, and has not ended in 1s." in words
    assert left == (False, 1, ["building"])

    words, left = build(SHELFLIFE_SELECT="mart", IS_ALIVE="false")
    assert "another dbt run, started at 09:14 UTC, is building mart." in words
    assert left == (False, 1, ["building", "held"])

    project.sql("update shelflife__shop__dbt_runs set seen_at = seen_at - interval 4 minutes")
    assert build(SHELFLIFE_SELECT="mart", IS_ALIVE="false")[1] == (True, 2, ["held"])
