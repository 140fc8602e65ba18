"""A selector that selects no check is never taken for a pass."""

import pytest

from integration_tests.harness import fresh

pytestmark = [pytest.mark.core, pytest.mark.wider]

ORDERS = "select * from {{ source('raw', 'orders') }}"
NO_CHECK = "The selector `{}` selects no check. Declare one, or leave the selector out."


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-11 11:30"])
    project.source("raw", orders=[fresh("orders", "1h", column_name="ts")])
    by_meta = {"shelflife": {"max_staleness": "1h", "column_name": "ts"}}
    project.model("mart", ORDERS, config={"tags": ["finance", "bare"]})
    project.model("checked", ORDERS, config={"tags": ["finance"], "meta": by_meta})
    project.dbt("run", "--select", "package:shop")
    return project


@pytest.mark.parametrize(
    "command", ["wait --up-to 1d", "status", "check", "rebuild --dry-run", "silence --for 1h"]
)
def test_each_command_names_it(project, command):
    run = project.shelflife(*command.split(), "--select", "source:raw.orders", "mart")
    assert (run.code, run.stderr.splitlines()[-1]) == (2, f"Error: {NO_CHECK.format('mart')}")


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        ("mart", ["mart"]),
        ("checked tag:bare mart+", ["tag:bare", "mart+"]),
        ("source:raw.orders mart --exclude checked", ["mart"]),
    ],
)
def test_every_such_selector_is_named(project, options, idle):
    run = project.shelflife("status", "--select", *options.split())
    assert (run.code, run.stderr) == (2, f"Error: {' '.join(map(NO_CHECK.format, idle))}\n")


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("+mart tag:finance", ["checked.ts", "orders"]),
        ("orders shelflife_folder_checks", ["checked.ts", "orders"]),
        ("source:raw checked --exclude checked", ["orders"]),
    ],
)
def test_one_check_is_enough_for_a_selector_even_if_it_is_then_excluded(project, options, names):
    run = project.shelflife("status", "--format", "json", "--select", *options.split())
    assert (run.code, sorted(row["check_name"] for row in run.json())) == (0, names)
