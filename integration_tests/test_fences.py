"""Tricks stay in macros/engine/, dialects in the warehouse layer, and a catch leaves a trace."""

import ast
import re

import pytest

from integration_tests.harness import catches, fresh
from integration_tests.harness.lineage import on_ts, reading
from integration_tests.harness.macros import load_macros
from integration_tests.harness.project import ROOT

INTERNALS = (
    r"\bmanifest\b|adapter\.config|\bcontext[.\[]|thread_id|builtins\.(ref|source|var)\."
    r"|graph\.(setdefault|update)|is has_method|__\w+_attr__|\"operation\."
)
CODE = {
    path.relative_to(ROOT).as_posix(): re.sub(r"(?s)\{#.*?#\}", "", path.read_text("utf-8"))
    for folder in ("macros", "models", "tests")
    for path in (ROOT / folder).rglob("*.sql")
}

# What some warehouse refuses or reads otherwise: an example, its pattern, and what to write.
SPELLINGS = [
    ("$$[]$$", r"\$\$", "shelflife.rows, or Plan.statement"),
    ("id::int", r"[\w)'\"} ]::[a-z]", "cast(... as int)"),
    (
        "cast(id as varchar)",
        (
            r"\bas\s+(varchar|text|string|double|float|numeric|decimal|datetime|timestamp\w*)"
            r"\s*([()]|precision)"
        ),
        "shelflife.cast_as. Only int, bigint, boolean and date have one name everywhere",
    ),
    (
        "delete from t as a using u",
        r"\bdelete from\b((?!\bwhere\b).){1,200}?\b(using|as)\b",
        "shelflife.delete_matching, or a delete with no alias",
    ),
    (
        "update t set a = b from u",
        (
            r"(^|[\n\"'])\s*update (?:(?!\bwhere\b|\bselect\b|%\}).)+?\sset\s"
            r"(?:(?!\bwhere\b|\bselect\b|%\}).)+?\sfrom\s"
        ),
        "shelflife.update_matching",
    ),
    (
        "select 1 where false",
        r"(?<!as no_rows)\swhere false",
        "from (select 1 as id) as no_rows where false",
    ),
    ("date_trunc('day', t)", r"\bdate_trunc\(", "shelflife.start_of"),
    ("split_part(a, ',', 1)", r"\bsplit_part\(", "shelflife.nth_part"),
    ("left(a, 1)", r"\b(left|right)\(", "substr"),
    (
        "from t, unnest(a)",
        r",\s*(lateral\b|\{\{ shelflife\.each_)|\b(unnest|generate_series|flatten)\(",
        "shelflife.each_item or each_number, with no comma before it",
    ),
    ("t qualify n = 1", r"\squalify\s", "a subquery"),
    (
        'select t."Name"',
        r"""\b(select|as) (\w+\.)?\\?"\w+\\?"|(strip|replace)\('"'|\A"\Z""",
        "adapter.quote, the ability `quote`, or Driver.quoted",
    ),
    ("length > 700000", r"\b[2-9]00000\b", "the ability `row_batch_bytes` or `longest_statement`"),
    ("target.type", r"\btarget\.type|\badapter\.type", "an ability, or a dispatched macro"),
    (
        "config.snowflake_warehouse",
        r"""(\A|["'])(ADAPTER)(\Z|["'])|[."](ADAPTER)_\w""".replace(
            "ADAPTER", "duckdb|postgres|snowflake|trino|spark|databricks"
        ),
        "an ability, a dispatched macro, or a driver",
    ),
]
# The demo is one DuckDB project.
MAY_SPELL = ("macros/warehouses/", "runner/pipeline/warehouse/drivers/", "runner/commands/demo/")


def literals(path):
    """A module's strings and numbers, without its docstrings. An f-string counts as one string."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
            yield "".join(p.value if isinstance(p, ast.Constant) else "x" for p in node.values)
        elif isinstance(node, ast.Constant) and node not in skipped:
            yield str(node.value)


@pytest.fixture(scope="module")
def shared_code():
    python = [
        (path.relative_to(ROOT).as_posix(), text)
        for path in (ROOT / "runner").rglob("*.py")
        for text in literals(path)
    ]
    return [pair for pair in [*CODE.items(), *python] if not pair[0].startswith(MAY_SPELL)]


@pytest.mark.parametrize(
    ("example", "pattern", "instead"), SPELLINGS, ids=[s[0] for s in SPELLINGS]
)
def test_only_the_warehouse_layer_has_a_dialect(shared_code, example, pattern, instead):
    spelling = re.compile(pattern, re.DOTALL)
    assert spelling.search(example)
    found = [(name, match[0]) for name, code in shared_code for match in spelling.finditer(code)]
    assert not found, f"Use {instead}: {found}"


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


@pytest.mark.wider
@pytest.mark.catches("call source()")
def test_a_catch_warns_the_runners_user_and_fails_no_command(new_project):
    project = new_project()
    project.table("raw.orders", "ts timestamp", ["2026-03-11 11:30"])
    project.source("raw", orders=on_ts("orders", "1h"))
    project.write(
        "macros/source.sql",
        "{% macro source(a, b) %}{{ model.no.such if execute and not model.raw_code }}"
        "{{ return(builtins.source(a, b)) }}{% endmacro %}",
    )
    run = project.shelflife("validate")
    assert (run.code, run.stderr.splitlines()[0]) == (
        0,
        "Warning: Shelflife could not call source() for raw.orders. It reads the declared table.",
    )
