"""The metrics file and the manual's alert rules, as Prometheus's own promtool reads them."""

import re
import shutil
import subprocess

import pytest

from integration_tests.harness import ROOT, fresh

pytestmark = [
    pytest.mark.wider,
    pytest.mark.skipif(
        not shutil.which("promtool"), reason="needs promtool, from Debian's package prometheus"
    ),
]

AWKWARD = 'e"u\\\nü'


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    rows = [(AWKWARD, "2026-03-11 09:00"), ("us", "2026-03-11 11:00")]
    project.table("raw.orders", "region varchar, ts timestamp", rows)
    orders = fresh("orders", "2h", warn_after="10m", column_name="ts", group_by="region")
    project.source("raw", orders=[orders])
    return project


def promtool(*words, text=None):
    run = subprocess.run(
        ["promtool", *words], input=text, capture_output=True, encoding="utf-8", check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr


def metrics(project, *options):
    project.shelflife("check", "--metrics-file", "shelflife.prom", *options)
    text = (project.path / "shelflife.prom").read_text("utf-8")
    promtool("check", "metrics", text=text)
    return re.findall(r"^([^#].*) (\S+)$", text, re.MULTILINE)


def case(samples, violations, not_watching):
    """A test of the rules: these samples stand for half an hour, and these alerts then fire."""
    expected = {"FreshnessViolation": violations, "ShelflifeIsNotWatching": not_watching}
    return {
        "interval": "1m",
        "input_series": [
            {"series": series, "values": f"{float(value):.0f}+0x30"} for series, value in samples
        ],
        "alert_rule_test": [
            {"alertname": name, "eval_time": "30m", "exp_alerts": alerts}
            for name, alerts in expected.items()
        ],
    }


def test_the_rules_fire_on_a_violation_and_on_a_runner_that_does_not_check(project):
    page = (ROOT / "docs/alerts.md").read_text("utf-8")
    rules = project.write("rules.yml", re.search(r"```yaml\n(groups:.*?)```", page, re.DOTALL)[1])
    promtool("check", "rules", rules)

    labels = {"asset": "raw.orders", "check": "orders", "check_id": "orders", "group": AWKWARD}
    violation = {"exp_labels": labels, "exp_annotations": {"summary": "orders is in violation"}}
    stopped = [("shelflife_tick_timestamp_seconds", 0), ("shelflife_tick_exit_code", 0)]
    cases = [
        case(metrics(project), [violation], []),
        case(metrics(project, "--target", "absent"), [], [{}]),
        case(stopped, [], [{}]),
        case([], [], [{}]),
    ]
    promtool(
        "test", "rules", project.write("cases.yml", {"rule_files": [str(rules)], "tests": cases})
    )
