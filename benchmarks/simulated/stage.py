"""An estate as a real dbt project on DuckDB, with the real runner on a clock that is set."""

import io
import json
from collections.abc import Callable, Iterable
from contextlib import chdir, redirect_stdout
from datetime import datetime
from typing import Any

import duckdb

from benchmarks import projects
from shelflife.pipeline.dbt.project import Project
from shelflife.pipeline.output.events import EventLog
from shelflife.pipeline.rebuilding.facts import as_time
from shelflife.pipeline.sensor import Sensor
from shelflife.pipeline.tick import Ticker

from .estate import Estate, Source


class Stage:
    def __init__(self, name: str, estate: Estate, interval: float, **settings: object) -> None:
        """The `settings` go into dbt_project.yml."""
        self.folder = projects.install_package(projects.new_folder(name))
        target = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 4}
        clock = {"shelflife_now": "{{ env_var('NOW', '2000-01-01 00:00:00') }}"}
        self.write(
            "dbt_project.yml", {"name": "bench", "profile": "bench", "vars": clock} | settings
        )
        self.write("profiles.yml", {"bench": {"target": "dev", "outputs": {"dev": target}}})
        self._declare(estate)
        self.sensor = Sensor(Project(str(self.folder), str(self.folder / "target")), timeout=300)
        self.ticker = Ticker(self.sensor, EventLog("json"), interval=interval)

    def write(self, name: str, content: object) -> None:
        projects.write(self.folder / name, content)

    def load(self, sources: Iterable[Source], time: float) -> None:
        tables = "".join(
            f"create or replace table raw.{source.name} as"
            f" select timestamp '{as_time(source.newest(time))}' as loaded_at;"
            for source in sources
        )
        self.sql(f"begin; create schema if not exists raw; {tables} commit")

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        with duckdb.connect(self.folder / "warehouse.duckdb") as connection:
            return connection.execute(statement).fetchall()

    def events_of(self, tick: Callable[[], object], time: datetime) -> list[dict[str, Any]]:
        self.sensor.set_clock = time
        with chdir(self.folder), redirect_stdout(io.StringIO()) as log:
            tick()
        return [json.loads(line) for line in log.getvalue().splitlines()]

    def _declare(self, estate: Estate) -> None:
        tables = [
            {"name": source.name} | projects.declared(max_staleness=f"{source.limit}s")
            for source in estate.sources.values()
        ]
        marts = [
            {"name": mart.name}
            | projects.declared(max_staleness=f"{mart.limit}s", column_name=None)
            for mart in estate.marts
        ]
        self.write(
            "models/schema.yml", {"sources": [{"name": "raw", "tables": tables}], "models": marts}
        )
        for model in estate.models.values():
            calls = (
                f"ref('{p}')" if p in estate.models else f"source('raw', '{p}')"
                for p in model.parents
            )
            rows = " union all ".join(f"select loaded_at from {{{{ {call} }}}}" for call in calls)
            config = f"{{{{ config(materialized='{'view' if model.is_view else 'table'}') }}}}"
            self.write(
                f"models/{model.name}.sql",
                f"{config} select min(loaded_at) as loaded_at from ({rows})",
            )
