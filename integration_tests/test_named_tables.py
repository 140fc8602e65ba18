"""Finding the tables that a model's SQL names, among all that only looks like one."""

import json
import random

import pytest

from integration_tests.harness.macros import load_macros

NAMES = ["orders", "raw.orders", "db.raw.CUST_XREF", '"Raw"."Order Lines"', 'raw."it\'s"', "a$1.b"]
NODES = [
    "{{ ref('orders') }}",
    '{{source("raw", "orders")}}',
    "{{- ref('shop', 'orders', v=2) -}}",
    "{{ this }}",
    "staged",
    '"staged"',
]
ALIASES = ["", " o", " as o", ' AS "An alias"']
GAPS = [" ", "\n", "\n    ", "/* from raw.no's */", " -- join raw.no's\n", " {# from raw.no #} "]
EXPRESSIONS = [
    "valid_from",
    "'from raw.no'",
    "'it''s -- from raw.no'",
    "'a \" join raw.no'",
    'a as "Ann\'s"',
    "extract(year from o.ts)",
    "trim(both 'x' from o.name)",
    "substring(o.name from o.start)",
    "a is distinct from o.b",
    "{{ dbt_utils.star(from=ref('orders')) }}",
    "{% if var('x') %} a {% else %} b {% endif %}",
]
ENDINGS = ["", "where a in (1, 2)", "order by a, o.b", "group by a, b", "limit 1"]
CTES = ["staged as", "staged (a, b) as", "staged as materialized", 'recursive "staged" AS']
EXAMPLES = {
    "select * from {{ target.schema }}.orders": ["__jinja__.orders"],
    "select * from {{ this.schema }}.orders": ["__jinja__.orders"],
    "select * from {{ var('table') }}": ["__jinja__"],
    "select * from ({{ dbt.date_spine('day', 'a', 'b') }}) as days": [],
    "select * from 'data/orders.csv'": ["read_file("],
    "select * from read_parquet('x') join unnest(a) on true": ["read_parquet(", "unnest("],
    "select * from (raw.a join raw.b using (id))": ["raw.a", "raw.b"],
    "select * from (values (1), (2)) as t": [],
    "{{ config(meta={'a': {'b': 1}}) }} select 'x' from raw.a": ["raw.a"],
    "select * from": [],
}


def query(rng, names, depth=0):
    """Random SQL. The tables that it names are added to `names`."""

    def item():
        if rng.random() < 0.5:
            return rng.choice(NODES) + rng.choice(ALIASES)
        names.append(rng.choice(NAMES))
        return names[-1] + rng.choice(ALIASES)

    words = ["select", ", ".join(rng.sample(EXPRESSIONS, 3)), rng.choice(["from", "FROM"]), item()]
    for _ in range(rng.randrange(3)):
        words += [",", item()]
    for _ in range(rng.randrange(3)):
        is_nested = depth < 2 and rng.random() < 0.3
        joined = f"({query(rng, names, depth + 1)}) as q" if is_nested else item()
        words += [rng.choice(["join", "left JOIN"]), joined, "on a = b"]
    return "".join(word + rng.choice(GAPS) for word in [*words, rng.choice(ENDINGS)])


def cases(count):
    """{a model's code: the names in it}"""
    made = dict(EXAMPLES)
    for seed in range(count):
        rng, names = random.Random(seed), []
        made[f"with {rng.choice(CTES)} ({query(rng, names)}) {query(rng, names)}"] = names
    return made


def test_it_finds_every_name_and_nothing_else():
    macros = load_macros()
    macros.abilities = lambda: {"quote": '"'}
    for code, names in cases(500).items():
        assert macros.names_after_from(code) == names, code


@pytest.mark.wider
@pytest.mark.core
def test_so_does_dbts_own_jinja(new_project):
    project, expected = new_project(), cases(40)
    project.write(
        "macros/find.sql",
        "{% macro find() %}{% for code in fromjson(env_var('CODES')) %}"
        "{{ print('found ' ~ tojson(shelflife.names_after_from(code))) }}"
        "{% endfor %}{% endmacro %}",
    )
    codes = json.dumps(list(expected)).replace("{", "\\u007b")  # dbt v2 renders a variable's Jinja
    run = project.dbt("run-operation", "find", env={"CODES": codes})
    lines = [line for line in run.stdout.splitlines() if line.startswith("found ")]
    assert [json.loads(line[6:]) for line in lines] == list(expected.values())
