"""How a model loads its rows, as told from its code, and where a batch starts."""

import random
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from integration_tests.harness.macros import load_macros
from shelflife.pipeline.rebuilding.batches import batch_start

ROWS = "select * from {{ ref('orders') }} "
KEYED = {"unique_key": "id"}
NEWER = "where ts > (select max(ts) from {{ this }})"
UNSEEN = " and id not in (select id from {{ this }})"
PYTHON = {"language": "python"}
MACROS = {
    "latest": "(select max({{ column }}) from {{ table }})",
    "newer": "ts > (select max(ts) from {{ this }})",
    "table_exists": "select 1 from information_schema.tables where table_name = '{{ t.name }}'",
    "lately": "ts > current_date - 3",
    "stamp": "current_timestamp as loaded_at",
}
CASES = {
    "increments": [
        (NEWER, {}),
        ("LEFT JOIN\n{{- this -}} as t using (id) where t.id is null", {}),
        ("where ts > {{ latest(this, 'ts') }}", {}),
        ("where ts > {{ latest(column='ts', table=this) }}", {}),
        ("where {{ newer() }}", {}),
        ("{% set q = 'select max(ts) from ' ~ this %}", {}),
        ("{% set own = load_relation(this) %} where ts > (select max(ts) from {{ own }})", {}),
        ("where ts > (select max(ts) from {{ this.schema }}.{{ this.name }})", {}),
        (", current_timestamp() as loaded_at, {{ stamp() }} " + NEWER, {}),
        (", now()::date as seen where ts > (select max(seen) from {{ this }})", KEYED),
        ("last = session.table(str(dbt.this)).agg(max('ts'))", PYTHON),
        ("last = session.sql(f'select max(ts) from {dbt.this}')", PYTHON),
    ],
    "window": [
        ("where ts > now() - interval '3 hours'", KEYED),
        ("where ts > {{ var('since') }}", KEYED),
        (NEWER + " and ts > current_date - 3", {}),
        ("where ts > {{ dbt_date.n_days_ago(1) }}" + UNSEEN, {}),
        ("where day = {{ dbt_date.yesterday() }}" + UNSEEN, {}),
        ("where ts > localtimestamp - interval '3 hours'" + UNSEEN, {}),
        ("where {{ lately() }}" + UNSEEN, {}),
        ("{% set since = run_started_at - span %} where ts > '{{ since }}'" + UNSEEN, {}),
        (", (select now() as t) as b where ts > b.t - span" + UNSEEN, {}),
        ("", {"incremental_strategy": "insert_overwrite"}),
        ("", {"pre-hook": [{"sql": "delete from {{ this }} where day >= current_date - 3"}]}),
        ("", KEYED | {"materialized": "vault_insert"}),
    ],
    "snapshot": [
        (", current_date as Day", {"unique_key": ["day", "id"]}),
        (", cast({{ dbt.current_timestamp() }} as date) as day", {"unique_key": "day"}),
        (", current_date as day where day > (select max(day) from {{ this }})", {}),
    ],
    "append": [
        ("where ts > now() - interval '3 hours'", {}),
        (", current_date as day", {}),
        ("", {"materialized": "custom"}),
        ("", {"incremental_strategy": "merge"}),
        ("", KEYED | {"incremental_strategy": "append"}),
        ("", {"pre-hook": [{"sql": "delete from {{ this }} where ts < current_date - 90"}]}),
        ("-- from {{ this }}\n/* from {{ this }} */ {# from {{ this }} #}", {}),
        ("{{ config(post_hook='delete from {{ this }} where a') }}", {}),
        (", '{{ this.name }}' as model {{ log(this) }}", {}),
        ("join {{ this.schema }}.rates using (id)", {}),
        ("{% if table_exists(this) %} where ts > {{ var('since') }} {% endif %}", {}),
        ("{% set columns = adapter.get_columns_in_relation(this) %}", {}),
        ("\n  # select max(ts) from {dbt.this}", PYTHON),
    ],
    "batches": [("", {"incremental_strategy": "microbatch"})],
    None: [("", {"materialized": "table"}), ("", {"full_refresh": True})],
}


@pytest.fixture(scope="module")
def macros():
    macros = load_macros()
    known = {
        f"macro.shop.{name}": SimpleNamespace(macro_sql=code, depends_on=SimpleNamespace(macros=[]))
        for name, code in MACROS.items()
    }
    macros.manifest = lambda: SimpleNamespace(macros=known)
    return macros


@pytest.mark.parametrize(
    ("expected", "code", "config"), [(kind, *case) for kind in CASES for case in CASES[kind]]
)
def test_the_kind_of_loading(macros, expected, code, config):
    node = {
        "resource_type": "model",
        "language": config.get("language", "sql"),
        "raw_code": ROWS + code,
        "config": {"materialized": "incremental"} | config,
        "depends_on": {"macros": [f"macro.shop.{name}" for name in MACROS]},
    }
    assert macros.loading_of(node) == expected


@pytest.mark.parametrize("size", ["hour", "day", "month", "year"])
def test_the_hooks_and_the_runner_start_a_batch_where_the_calendar_does(macros, size):
    chance = random.Random(size)
    least = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0}
    finer = list(least)[["year", "month", "day", "hour"].index(size) :]

    def start_of(time):
        at = datetime.fromtimestamp(time, UTC)
        return at.replace(**{name: least[name] for name in finer}).timestamp()

    for _ in range(100):
        time, before = chance.randrange(10**9, 2 * 10**9), chance.randrange(14)
        expected = start_of(time)
        for _ in range(before):
            expected = start_of(expected - 1)
        assert batch_start(time, size, -before) == expected
        assert macros.batch_start(time * 10**6, size, before) == expected * 10**6
