"""The same tables and projects on a PostgreSQL server of the benchmark's own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg2

from integration_tests.harness import postgres_server

from . import projects
from .timing import median_seconds

Login = dict[str, Any]


@contextmanager
def server(count: int) -> Iterator[Login]:
    """Yields the login to a database with so many tables."""
    stale = projects.stale_tables(count)
    with postgres_server.running() as login:
        login |= {"dbname": "postgres"}
        execute(login, "create schema raw")
        for name in projects.table_names(count):
            execute(
                login,
                f"create table raw.{name} as select id, id % 20 as region,"
                f" timestamp '{projects.newest_row(name in stale)}' - id * interval '1 second'"
                f" as loaded_at from generate_series(0, 1999) as id; analyze raw.{name}",
            )
        yield login


def point_at(login: Login, folder: Path) -> Path:
    target = {"type": "postgres", "schema": "analytics", "threads": 4} | login
    profile = {"target": "dev", "outputs": {"dev": target}}
    projects.write(folder / "profiles.yml", {"bench": profile})
    return folder


def query_seconds(login: Login, select: str) -> float:
    """From logging in to the last row."""
    return median_seconds(lambda: execute(login, select))


def execute(login: Login, sql: str) -> None:
    with closing(psycopg2.connect(**login)) as connection:
        connection.autocommit = True
        connection.cursor().execute(sql)
