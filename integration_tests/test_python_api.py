"""`import shelflife`, from a program that stands outside the project's folder."""

import re
import sys
from dataclasses import asdict, fields
from datetime import UTC, datetime

import pytest

import shelflife
from integration_tests.harness import ROOT, fresh

HOST = """
import logging, os, signal, sys
from concurrent.futures import ThreadPoolExecutor

import shelflife

heavy = {"click", "dbt", "duckdb", "msgspec", "rich", "yaml", "shelflife.pipeline"}
assert heavy.isdisjoint(sys.modules), heavy.intersection(sys.modules)

def state():
    signals = [signal.getsignal(number) for number in signal.valid_signals()]
    loggers = dict(logging.root.manager.loggerDict), list(logging.root.handlers)
    return os.getcwd(), dict(os.environ), signals, loggers, list(sys.path), sys.stdout, sys.stderr

os.chdir("..")
before = state()
with ThreadPoolExecutor() as threads:
    first, second = threads.map(shelflife.status, sys.argv[1:] * 2)
assert first == second and len(first) == 3
assert state() == before
"""


@pytest.fixture(scope="module")
def project(new_project, warehouse):
    project = new_project(warehouse)
    if warehouse == "duckdb":
        project.set_target(path="./" + project.warehouse.target["path"].rpartition("/")[2])
    project.write("msgspec.py", "raise SystemExit('imported from the project')")
    project.table("raw.orders", "loaded_at timestamp", ["2026-03-11 09:00"])
    project.table("raw.users", "loaded_at timestamp", ["2026-03-11 11:30"])
    finance = {"tags": ["finance", "daily"], "meta": {"owner": "Ada"}}
    project.source(
        "raw",
        orders=[fresh("orders", "1h", column_name="loaded_at")],
        users=[fresh("users", "1h", column_name="loaded_at")],
    )
    revenue = fresh("revenue", "2h", config=finance)
    project.model("revenue", "select * from {{ source('raw', 'orders') }}", revenue)
    project.dbt("run", "--select", "revenue")
    return project


@pytest.mark.core
def test_the_manuals_example(project, capfd):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec(example[0].replace("/srv/shop", str(project.path)).replace("prod", "test"), names)  # noqa: S102
    message = "Its data from raw.orders is 3h old, over the limit of 2h."
    assert capfd.readouterr() == (f"revenue {message} ('raw.orders',)\n", "")
    assert asdict(names["verdict"]) == {
        "check_id": "revenue",
        "check_name": "revenue",
        "group_key": None,
        "asset_id": "model.shop.revenue",
        "asset_name": "revenue",
        "clock": "lineage",
        "status": "fail",
        "reason": "stale_input",
        "message": message,
        "next_step": "mend_source",
        "root_cause": "raw.orders",
        "root_causes": ("raw.orders",),
        "last_updated_at": datetime(2026, 3, 11, 9, tzinfo=UTC),
        "staleness_seconds": 10800,
        "working_seconds": None,
        "max_staleness_seconds": 7200,
        "warn_after_seconds": None,
        "stale_at": datetime(2026, 3, 11, 11, tzinfo=UTC),
        "next_due_at": None,
        "checked_at": datetime(2026, 3, 11, 12, tzinfo=UTC),
        "owner": "Ada",
        "runbook": None,
        "tags": ("daily", "finance"),
        "path": "models/revenue.yml",
        "description": None,
    }


def test_it_agrees_with_the_command(project):
    verdicts = shelflife.status(project.path)
    rows = project.shelflife("status", "--format", "json").json()
    assert {field.name for field in fields(shelflife.Verdict)} == set(rows[0])
    assert [(v.check_id, v.message) for v in verdicts] == [
        (row["check_id"], row["message"]) for row in rows
    ]
    assert [v.is_violation for v in verdicts] == [True, True, False]


def test_checks_are_what_verdicts_declare(project):
    declared = {check.check_id: asdict(check) for check in shelflife.checks(project.path)}
    assert list(declared) == ["orders", "revenue", "users"]
    for verdict in shelflife.status(project.path):
        assert declared[verdict.check_id].items() < asdict(verdict).items()


def test_the_callers_process_is_left_as_it_was(project):
    run = project.run(sys.executable, "-P", "-c", HOST, project.path.name)
    assert (run.code, run.output) == (0, "")


def test_a_run_key_is_that_of_the_trigger(project):
    trigger = {"when": "refreshed", "watch": ["users"], "command": ["true"]}
    settings = project.write("shelflife.yml", {"triggers": {"export": trigger}})
    (line,) = project.shelflife("check", "--dry-run").events("freshness_trigger")
    settings.unlink()
    assert shelflife.run_key(project.path, "export", watch="users") == line["run_key"]
    assert shelflife.run_key(project.path, "export", watch=["users", "orders"]) is None
    project.insert("raw.users", ["2026-03-11 11:45"])
    assert shelflife.run_key(project.path, "export", watch="users") not in {None, line["run_key"]}


def test_it_raises_what_the_command_would_say(project, tmp_path):
    with pytest.raises(shelflife.ShelflifeError, match=r"no dbt_project\.yml in /"):
        shelflife.status(tmp_path / "nowhere")
    with pytest.raises(shelflife.NothingSelectedError, match="`select` is empty"):
        shelflife.status(project.path, select=[])
    with pytest.raises(shelflife.ShelflifeError, match="does not have a target named 'prd'"):
        shelflife.status(project.path, target="prd")


@pytest.mark.wider
def test_dbts_options(project, tmp_path, monkeypatch):
    profile = project.path / "profiles.yml"
    (tmp_path / "profiles.yml").write_text(profile.read_text().replace("shop:", "other:", 1))
    monkeypatch.chdir(tmp_path)
    verdicts = shelflife.status(
        project.path,
        select=["source:raw", "revenue"],
        exclude=["source:raw.users", "tag:unused"],
        profile="other",
        profiles_dir=".",
        vars={"shelflife_now": datetime(2026, 3, 11, 9, 30)},
    )
    assert {v.check_id: v.staleness_seconds for v in verdicts} == {"orders": 1800, "revenue": 1800}


@pytest.mark.wider
@pytest.mark.core
@pytest.mark.parametrize(
    ("select", "complaint"),
    [
        ("source:raw.users source:raw.ordres", "The selector `source:raw.ordres` matches nothing."),
        (
            "source:raw.users freshness_status",
            (
                "The selector `freshness_status` selects no check."
                " Declare one, or leave the selector out."
            ),
        ),
        ("", "A selector is blank. Leave it out to take every check."),
    ],
)
def test_a_selection_that_could_mislead_is_refused(project, select, complaint):
    with pytest.raises(shelflife.NothingSelectedError) as raised:
        shelflife.status(project.path, select=select)
    assert str(raised.value) == complaint
