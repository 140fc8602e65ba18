"""dbt State reuses a test's result while its SQL and tables stand still, as in a stall."""

import json
import re

import pytest

from integration_tests.harness import engine, fresh

pytestmark = [pytest.mark.core, pytest.mark.wider]

FOLDER = "shelflife_folder_checks"


@pytest.fixture
def project(new_project, warehouse):
    project = new_project(warehouse)
    project.table("raw.orders", "ts timestamp", ["2026-03-11 11:30"])
    project.table("raw.users", "ts timestamp", ["2026-03-11 11:30"])
    by_meta = {"config": {"meta": {"shelflife": {"max_staleness": "1h", "column_name": "ts"}}}}
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")], users=by_meta)
    return project


def test_no_two_runs_send_the_same_sql_and_dbt_accepts_the_config(project):
    def statements():
        run = project.dbt("test", "--warn-error", "--show-all-deprecations")
        assert (run.statuses["orders"], run.statuses[FOLDER]) == ("pass", "pass")
        assert "warning" not in run.output.lower()
        files = sorted((project.path / "target/compiled").rglob("*.sql"))
        texts = [re.sub("--.*", "", file.read_text()) for file in files]
        return {text for text in texts if "as outcome" in text}

    first, second = statements(), statements()
    assert (len(first), len(second), first & second) == (2, 2, set())

    nodes = json.loads((project.path / "target/manifest.json").read_text())["nodes"].values()
    states = [it["config"].get("state") for it in nodes if it["name"] in {"orders", FOLDER}]
    on_v1 = {"evaluate_volatile_sql": True, "compare_unrendered_code": False}
    assert states == [None if engine.is_v2 else on_v1] * 2


@pytest.mark.v1("the v2 under test has no `state` on tests")
def test_a_setting_that_would_allow_reuse_is_refused(project):
    project.configure({"data_tests": {"+state": {"compare_unrendered_code": True}}})
    run = project.dbt("test", check=False)
    assert (run.statuses["orders"], run.statuses[FOLDER]) == ("pass", "error")
    assert "compare_unrendered_code lets dbt State reuse a pass" in run.output
