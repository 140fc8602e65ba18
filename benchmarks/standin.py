"""Statements, counted at the test suite's stand-in. Its times say nothing of Snowflake's."""

import logging
import shutil
from pathlib import Path

from . import projects, tools
from .measures import BUILD_VIEWS, Rows, project_of
from .timing import run


def snowflake() -> Rows:
    from integration_tests.standin import StandIn

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    with StandIn() as standin:
        check = tools.shelflife(_on_standin(standin.login, 1000))
        check.timed(1000, runs=1)
        standin.statements.clear()
        check.once()
        yield "statements in a tick, 1000 checks", str(len(standin.statements)), ""
    with StandIn() as standin:
        run(BUILD_VIEWS, _on_standin(standin.login, 5000), codes=(0,))
        largest = max(statement.size for statement in standin.statements)
        yield "largest statement for the views of 5000 checks", f"{largest / 1e6:.2f} MB", ""


def _on_standin(login: dict[str, object], count: int) -> Path:
    import snowflake.connector

    folder = projects.new_folder(f"snowflake-{count}")
    shutil.copytree(project_of(count), folder, dirs_exist_ok=True)
    target = {"type": "snowflake", "database": "bench", "schema": "raw", "threads": 4} | login
    projects.write(
        folder / "profiles.yml", {"bench": {"target": "dev", "outputs": {"dev": target}}}
    )
    stale = projects.stale_tables(count)
    with snowflake.connector.connect(**login) as connection, connection.cursor() as cursor:
        cursor.execute("create database bench")
        cursor.execute("create schema bench.raw")
        for table in projects.table_names(count):
            newest = projects.newest_row(table in stale)
            cursor.execute(
                f"create table bench.raw.{table} as select '{newest}'::datetime as loaded_at"
            )
    return folder
