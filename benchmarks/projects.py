"""Generated warehouses and dbt projects. Tables have 2,000 rows, and one in ten is stale."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[1]
WORK = ROOT / "build" / "bench"
NOW = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
LOAD = """
import duckdb, sys
with duckdb.connect(sys.argv[1]) as connection:
    connection.execute("set enable_progress_bar = false").execute(sys.stdin.read())
"""
ONE_LINE_TEST = """{% test recent(model, column_name) %}
select 1 from {{ model }} having max({{ column_name }}) < now() - interval 24 hours
{% endtest %}"""

Entry = dict[str, Any]


def table_names(count: int) -> list[str]:
    return [f"t{n:05}" for n in range(count)]


def stale_tables(count: int) -> set[str]:
    return set(table_names(count)[::10])


def newest_row(is_stale: bool) -> datetime:
    return NOW - timedelta(days=3 if is_stale else 0, minutes=1)


def load(database: Path, sql: str, python: str | Path = sys.executable) -> None:
    """A peer pins its own DuckDB, which must write the file that it will read."""
    subprocess.run([python, "-c", LOAD, database], input=sql, text=True, check=True)


def tables_sql(count: int) -> str:
    stale = stale_tables(count)
    tables = (
        f"create table raw.{name} as select range as id, range % 20 as region,"
        f" timestamp '{newest_row(name in stale)}' - to_seconds(range) as loaded_at"
        " from range(2000);"
        for name in table_names(count)
    )
    return f"begin; create schema raw; {''.join(tables)} commit;"


def write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def new_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def dbt_project(name: str, count: int, declare: Callable[[int], Entry]) -> Path:
    """One model, and a source of tables that each have what `declare` gives for their number."""
    folder = new_folder(name)
    load(folder / "warehouse.duckdb", tables_sql(count))
    target = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 4}
    tables = [{"name": table} | declare(n) for n, table in enumerate(table_names(count))]
    write(folder / "dbt_project.yml", {"name": "bench", "profile": "bench"})
    write(folder / "profiles.yml", {"bench": {"target": "dev", "outputs": {"dev": target}}})
    write(folder / "models/sources.yml", {"sources": [{"name": "raw", "tables": tables}]})
    write(folder / "models/one_model.sql", "select 1 as id")
    return folder


def install_package(folder: Path) -> Path:
    package = folder / "dbt_packages" / "shelflife"
    for part in ("macros", "models", "tests"):
        shutil.copytree(ROOT / part, package / part)
    shutil.copy(ROOT / "dbt_project.yml", package)
    write(folder / "packages.yml", {"packages": [{"local": str(ROOT)}]})
    return folder


def declared(test: str = "fresh", **arguments: object) -> Entry:
    arguments = {"max_staleness": "24h", "column_name": "loaded_at"} | arguments
    return {"data_tests": [{f"shelflife.{test}": {"arguments": arguments}}]}


def with_shelflife(count: int, name: str = "shelflife") -> Path:
    return install_package(dbt_project(f"{name}-{count}", count, lambda _: declared()))


def with_source_freshness(count: int, name: str = "freshness") -> Path:
    limit = {"error_after": {"count": 24, "period": "hour"}}
    config = {"loaded_at_field": "loaded_at", "freshness": limit}
    return dbt_project(f"{name}-{count}", count, lambda _: {"config": config})


def with_one_line_test(count: int) -> Path:
    test = {"data_tests": [{"recent": {"arguments": {"column_name": "loaded_at"}}}]}
    folder = dbt_project(f"one-line-{count}", count, lambda _: test)
    write(folder / "tests/generic/recent.sql", ONE_LINE_TEST)
    return folder


def scheduled(checks: int, groups: int, holidays: int | None) -> Path:
    """Checks that are each due at their own time of day, with groups last updated over a month.

    With a number of `holidays`, they keep a calendar that has so many in the last ten years.
    """
    more = {"max_staleness": None, "grace": "1h"}
    more |= {} if holidays is None else {"calendar": "office"}
    more |= {"group_by": "id"} if groups else {}
    folder = dbt_project(
        f"scheduled-{checks}-{groups}-{holidays}",
        checks,
        lambda n: declared(schedule=f"{n % 60} {n % 23} * * *", **more),
    )
    days = [(NOW - timedelta(days=36 * n + 40)).date() for n in range(holidays or 0)]
    settings = {"shelflife_calendars": {"office": {"holidays": days}}}
    write(folder / "dbt_project.yml", {"name": "bench", "profile": "bench", "vars": settings})
    if groups:
        load(
            folder / "warehouse.duckdb",
            f"""create or replace table raw.t00000 as select range as id,
            timestamp '{NOW}' - to_seconds(range * 30 * 86400 // {groups}) as loaded_at
            from range({groups})""",
        )
    return install_package(folder)


def mixed() -> Path:
    """1,000 checks: plain, zoned, calendars, schedules, groups, dlt, builds, ten broken tables."""
    kinds = [
        declared(),
        declared(),
        declared(timezone="Asia/Tokyo"),
        declared(calendar="weekdays"),
        declared(schedule="0 6 * * *", grace="30h"),
        declared(group_by="region"),
        declared("dlt_fresh", max_load_age="24h"),
    ]
    folder = dbt_project("mixed", 700, lambda n: kinds[n % len(kinds)])
    names = table_names(700)
    loads = f"""create table raw._dlt_loads as select range::varchar as load_id, 0 as status,
        'raw' as schema_name, timestamptz '{NOW}+00' - to_hours(range) as inserted_at
        from range(500);"""
    loaded = (
        "alter table raw.{0} add _dlt_load_id varchar; update raw.{0} set _dlt_load_id = id//4;"
    )
    raising = "create view raw.{} as select (range || 'x')::timestamp as loaded_at from range(3);"
    changes = [loads, *map(loaded.format, names[6::7])]
    changes += [*map("drop table raw.{};".format, names[:70:7]), *map(raising.format, names[:35:7])]
    load(folder / "warehouse.duckdb", "".join(changes))
    add_lineage(folder, 300, sources=12)
    check_layers(folder, clock="build")
    return install_package(folder)


def deep(count: int) -> Path:
    """Models on the lineage clock, ten wide, over a fifth as many checked sources, all fresh."""
    sources = count // 5
    folder = dbt_project(f"lineage-{count}", sources, lambda _: declared())
    revive = f"insert into raw.{{}} (loaded_at) values ('{newest_row(is_stale=False)}');"
    load(folder / "warehouse.duckdb", "".join(map(revive.format, stale_tables(sources))))
    add_lineage(folder, count, sources)
    check_layers(folder)
    return install_package(folder)


def add_lineage(folder: Path, count: int, sources: int, width: int = 10) -> None:
    """Models in layers. Each reads two of the layer before, so diamonds abound.

    The sources join evenly along the way, so the last layer has nearly all of them behind it.
    """
    names = table_names(sources)
    for n in range(count):
        layer = n - n % width - width
        parents = [f"ref('m{layer + (n + step) % width}')" for step in (0, 3) if layer >= 0]
        parents.append(f"source('raw', '{names[n * sources // count]}')")
        edges = "".join(f"-- {{{{ {parent} }}}}\n" for parent in parents)
        select = f"select timestamp '{newest_row(is_stale=False)}' as loaded_at"
        write(folder / f"models/layers/m{n}.sql", edges + select)


def add_ref(model: Path, name: str) -> None:
    write(model, f"{model.read_text()}\n-- {{{{ ref('{name}') }}}}")


def check_layers(folder: Path, **arguments: str) -> None:
    check = {"max_staleness": "24h"} | arguments
    layers = {"+materialized": "table", "+meta": {"shelflife": check}}
    settings = {"name": "bench", "profile": "bench", "models": {"bench": {"layers": layers}}}
    write(folder / "dbt_project.yml", settings)
