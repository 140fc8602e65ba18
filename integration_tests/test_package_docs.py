"""What the package says of itself is true."""

import json
import re

import pytest
import yaml

from integration_tests.harness import ROOT
from integration_tests.harness.macros import load_macros

MANUAL = (ROOT / "docs/checks.md").read_text(encoding="utf-8")


@pytest.mark.core
def test_the_views_build_quietly_and_empty_with_the_documented_columns(new_project, warehouse):
    project = new_project(warehouse)
    project.configure({"flags": {"validate_macro_args": True}})
    run = project.dbt("build", "--warn-error", "--show-all-deprecations")
    assert "warning" not in run.output.lower()

    nodes = json.loads((project.path / "target/manifest.json").read_text())["nodes"].values()
    views = {node["name"]: node for node in nodes if node["resource_type"] == "model"}
    assert views.keys() == {path.stem for path in ROOT.glob("models/freshness/*.sql")}
    for name, view in views.items():
        (real,) = project.sql(f"select {name}.* from (select 1) as one left join {name} on true")
        assert real == dict.fromkeys(view["columns"]), name
        assert all(entry["description"] for entry in [view, *view["columns"].values()]), name


def test_every_argument_is_documented():
    refusals = [
        load_macros().declaration(test, {"?": 1})["refusal"] for test in ("fresh", "dlt_fresh")
    ]
    arguments = {
        a for text in refusals for a in re.findall(r"\w+", text.partition("Choose from")[2])
    }
    assert len(arguments) == 16
    for page in (MANUAL, (ROOT / "macros/macros.yml").read_text()):
        assert [argument for argument in arguments if f"`{argument}`" not in page] == []


def test_the_manuals_examples_are_accepted():
    test, folder, settings, schedule, calendars, groups = map(
        yaml.safe_load, re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    )
    examples = [
        test["models"][0]["data_tests"][0]["shelflife.fresh"]["arguments"],
        folder["models"]["shop"]["marts"]["+meta"]["shelflife"],
        schedule["arguments"] | {"calendar": "office"},
        groups["arguments"],
    ]
    macros = load_macros(**calendars["vars"])
    declared = [macros.declaration("fresh", example) for example in examples]
    assert [check.get("max_staleness_seconds") for check in declared] == [108000, 93600, None, 3600]
    assert set(settings["models"][0]["config"]["meta"]["shelflife"]) == set(macros.setting_keys())
    assert declared[2]["calendar_holidays"] == "20261225,20270101"
    assert declared[3]["expected_groups"] == ["EU", "US", "NO"]
