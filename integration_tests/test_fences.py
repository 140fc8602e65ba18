"""The tricks stay in macros/engine/, and a catch leaves a trace."""

import re

import pytest

from integration_tests.harness import catches, fresh
from integration_tests.harness.lineage import on_ts, reading
from integration_tests.harness.macros import load_macros
from integration_tests.harness.project import ROOT

INTERNALS = (
    r"\bmanifest\b|adapter\.config|\bcontext[.\[]|thread_id|builtins\.(ref|source|var)\."
    r"|graph\.(setdefault|update)|is has_method"
)
CODE = {
    path.relative_to(ROOT).as_posix(): re.sub(r"(?s)\{#.*?#\}", "", path.read_text("utf-8"))
    for folder in ("macros", "models", "tests")
    for path in (ROOT / folder).rglob("*.sql")
}


def test_only_the_engine_reads_dbts_internals():
    readers = [name for name, code in CODE.items() if re.search(INTERNALS, code)]
    assert {name.rpartition("/")[0] for name in readers} == {"macros/engine"}, readers


def test_the_memory_that_is_declared_is_the_memory_that_is_used():
    used = re.findall(r"\bmemory(?:\(\))?\.(\w+)", "\n".join(CODE.values()))
    assert set(used) == set(load_macros().blank_memory())


def test_every_macro_that_is_called_exists():
    """A misspelt name inside `attempt` would be caught like any error."""
    code = "\n".join(CODE.values())
    defined = set(re.findall(r"\{%-? (?:macro|test) (\w+)", code))
    assert set(re.findall(r"\bshelflife\.(\w+)\(", code)) - defined == set()


@pytest.mark.core
@pytest.mark.wider
def test_a_bug_inside_a_quiet_attempt_is_in_dbts_log(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-11 11:30"])
    project.source("raw", orders=on_ts("orders", "1h"))
    project.model("mart", reading("raw.orders"), fresh("mart", "1h"))
    for path in project.path.glob("dbt_packages/shelflife/macros/lineage/*.sql"):
        quiet = 'attempt("measure some inputs", quietly=true) %}'
        path.write_text(path.read_text().replace(quiet, quiet + "{{ shelflife.misspelt() }}"))
    project.dbt("run", "--select", "mart")
    assert catches.take_unexpected([]) == ["measure some inputs"]
