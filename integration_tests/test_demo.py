"""`shelflife demo`, run once as a new user would, and the care that it takes of folders."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from integration_tests.harness import ROOT, Run
from integration_tests.harness.runs import parse_line
from shelflife.commands.demo.folder import lay_out
from shelflife.shared.errors import ShelflifeError

pytestmark = pytest.mark.core

SHELFLIFE = Path(sys.executable).with_name("shelflife")


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """With no environment activated, and dbt settings around that are meant for another project."""
    here, home = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("home")
    (here / ".env").write_text("DBT_PROFILE=production\n")
    env = os.environ | {"PATH": os.defpath, "HOME": str(home), "DBT_TARGET": "production"}

    def run(*command):
        done = subprocess.run(
            command, cwd=here, env=env, capture_output=True, encoding="utf-8", check=False
        )
        return Run(done.returncode, done.stdout, done.stderr)

    originals = files_in(ROOT / "examples")
    first = run(SHELFLIFE, "demo", "my demo")
    assert (first.code, first.stderr) == (0, ""), first.output
    assert files_in(ROOT / "examples") == originals
    assert files_in(home) == set()

    as_left = shutil.copy(here / "my demo" / "warehouse.duckdb", tmp_path_factory.mktemp("left"))

    def sql(query):
        with duckdb.connect(as_left, read_only=True) as warehouse:
            return warehouse.execute(f"use analytics; {query}").fetchall()

    return SimpleNamespace(output=first.stdout, folder=here / "my demo", run=run, sql=sql)


def events(output, name):
    return [parse_line(line) for line in output.splitlines() if line.startswith(f"{name} ")]


def test_a_stale_mart_is_traced_to_a_source_whose_pipeline_runs_green(demo):
    violations = events(demo.output, "freshness_violation")
    assert [(line["asset"], line["reason"], line.get("root_cause")) for line in violations] == [
        (["warehouse", "analytics", "delivery_rates"], "stale_input", "carrier.scans"),
        (["warehouse", "analytics", "fct_deliveries"], "too_old", "carrier.scans"),
        (["warehouse", "carrier", "scans"], "source_stalled", None),
    ]
    assert {line["next_step"] for line in violations} == {"mend_source"}


def test_a_mart_with_no_timestamp_goes_red_then_asks_for_a_rebuild_and_goes_green(demo):
    rows = re.findall(r"(?m)^\S (\w+) +delivery_rates.*\n(?: .*\n +↳ (.*))?", demo.output)
    assert rows == [
        ("fail", "Root cause: carrier.scans. Chase the data of carrier.scans."),
        ("fail", "Rebuild it, with dbt build --select +delivery_rates."),
        ("pass", ""),
    ]
    counts = re.findall(r"(?m)^(\d.* pass) at ", demo.output)
    assert counts == ["3 fail, 1 warn, 8 pass", "2 fail, 1 pass", "3 pass"]


def test_it_heals_itself_once_the_carrier_is_mended(demo):
    models = [line["model"] for line in events(demo.output, "freshness_rebuild")]
    runs = [(it["trigger"], it["outcome"]) for it in events(demo.output, "freshness_trigger")]
    assert models == ["delivery_rates", "fct_deliveries"]
    assert runs[2:] == [("keep_promises", "succeeded")]


def test_the_live_view_agrees(demo):
    assert demo.sql(
        "select asset_name, status from freshness_status where status != 'pass' order by 1"
    ) == [("fct_payouts", "warn")]


def test_the_dashboard_is_rebuilt_once_after_its_dynamic_tables_refresh(demo):
    outcomes = [line["outcome"] for line in events(demo.output, "freshness_trigger")]
    assert outcomes[:2] == ["held", "succeeded"]
    assert demo.sql("""
        select count(*) from shelflife__simulated_shop__builds
        where asset_id = 'model.simulated_shop.executive_dashboard_report'
    """) == [(2,)]


def test_the_history_tells_its_story(demo):
    assert demo.sql("select count(distinct tick) from freshness_observations") == [(84 + 6,)]
    assert demo.sql("""
        select asset_name, reason, root_cause, outcome
        from freshness_incidents
        order by started_at, asset_name
    """) == [
        ("fct_orders", "too_old", "dlt:webshop", "recovered"),
        ("webshop.orders", "no_recent_load", "dlt:webshop", "recovered"),
        *[
            ("carrier.scans", "source_stalled", None, "recovered"),
            ("delivery_rates", "stale_input", "carrier.scans", "recovered"),
            ("fct_deliveries", "too_old", "carrier.scans", "recovered"),
            ("daily_revenue_rollup", "refresh_failed", None, "recovered"),
        ]
        * 2,
    ]


def test_the_report_is_labelled_and_shows_both_dlt_clocks(demo):
    page = (demo.folder / "shelflife-report.html").read_text(encoding="utf-8")
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())
    assert "with simulated dynamic tables. The history is simulated" in text
    assert re.search(r"carrier.scans Fresh \d+\w ago Failing 48h[ \w]* ago 48h", text)
    assert re.search(r"daily_revenue_rollup Fresh \d+\w ago Active Succeeded", text)


def test_what_to_try_next_works_as_pasted(demo):
    run = demo.run("sh", "-c", demo.output.rpartition("then try:\n")[2])
    assert (run.code, run.stderr) == (0, "")
    assert "→ delivery_rates  holds data 1h" in run.stdout.partition("Refreshed ")[0]
    assert [line["outcome"] for line in events(run.stdout, "freshness_trigger")] == ["succeeded"]


def test_a_folder_of_the_users_is_left_alone(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: mine")
    with pytest.raises(ShelflifeError, match="the demo did not make it"):
        lay_out(tmp_path)
    assert files_in(tmp_path) == {"dbt_project.yml"}
    assert (tmp_path / "dbt_project.yml").read_text() == "name: mine"


def test_a_second_run_starts_afresh_and_keeps_what_the_user_added(tmp_path):
    lay_out(tmp_path)
    fresh_copy = files_in(tmp_path)
    for name in ("warehouse.duckdb", "models/mine.sql", "load.py"):
        (tmp_path / name).write_text("changed")
    (tmp_path / "shelflife.yml").unlink()

    lay_out(tmp_path)
    assert files_in(tmp_path) == fresh_copy | {"models/mine.sql"}
    assert (tmp_path / "load.py").read_text() == (ROOT / "examples" / "load.py").read_text()
