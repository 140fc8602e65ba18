"""How a model loads its rows, as told from its code, and where a batch starts."""

import random
from datetime import UTC, datetime

import pytest

from integration_tests.harness.macros import load_macros
from shelflife.pipeline.rebuilding.batches import batch_start

ROWS = "select * from {{ ref('orders') }} "
KEYED = {"unique_key": "id"}
CASES = {
    "high water": ("where ts > (select max(ts) from {{ this }})", {}, "increments"),
    "anti-join": ("LEFT JOIN\n{{- this -}} as t using (id) where t.id is null", {}, "increments"),
    "through a macro": ("where ts > {{ latest(this, 'ts') }}", {}, "increments"),
    "by keyword": ("where {{ newer(column='ts', table=this) }}", {}, "increments"),
    "in a query": ("{% set q = 'select max(ts) from ' ~ this %}", {}, "increments"),
    "and by the clock": (
        "where ts > (select max(ts) from {{ this }}) and ts > current_date - 3",
        {},
        "window",
    ),
    "window": ("where ts > now() - interval '3 hours'", KEYED, "window"),
    "overwrites": ("", {"incremental_strategy": "insert_overwrite"}, "window"),
    "deletes first": ("", {"pre-hook": [{"sql": "delete from {{ this }} where a"}]}, "window"),
    "custom": ("", {"materialized": "vault_insert"}, "window"),
    "no key": ("where ts > now() - interval '3 hours'", {}, "append"),
    "merge with no key": ("", {"incremental_strategy": "merge"}, "append"),
    "append ignores a key": ("", KEYED | {"incremental_strategy": "append"}, "append"),
    "in a comment": (
        "-- from {{ this }}\n/* from {{ this }} */ {# from {{ this }} #}",
        {},
        "append",
    ),
    "in a hook": ("{{ config(post_hook='delete from {{ this }} where a') }}", {}, "append"),
    "only its name": (", '{{ this.name }}' as model {{ log(this) }}", {}, "append"),
    "only its columns": ("{% set c = adapter.get_columns_in_relation(this) %}", {}, "append"),
    "microbatch": ("", {"incremental_strategy": "microbatch"}, "batches"),
    "table": ("", {"materialized": "table"}, None),
}


@pytest.fixture(scope="module")
def macros():
    macros = load_macros()
    macros.manifest = lambda: None
    return macros


@pytest.mark.parametrize(("code", "config", "expected"), CASES.values(), ids=CASES)
def test_the_kind_of_loading(macros, code, config, expected):
    node = {
        "resource_type": "model",
        "raw_code": ROWS + code,
        "config": {"materialized": "incremental"} | config,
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
