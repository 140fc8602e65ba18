"""Snowflake: one login, through dbt-snowflake, whose cursors share a session."""

from dataclasses import dataclass
from typing import Any

from ....shared.errors import ShelflifeError
from .dbt_adapter import log_in
from .interface import Cursor, Driver, Login, Row, fetch_rows

# In the query history, it tells these statements from those of a dbt run by the same user.
_MARK = "/* shelflife runner */"


@dataclass
class Snowflake(Driver):
    handle: Any
    timeout: float

    def tables_in(self, database: str | None) -> str:
        return f"{database}.information_schema.tables" if database else "information_schema.tables"

    def cursor(self, *, lasting: bool) -> Cursor:  # noqa: ARG002
        return self.handle.cursor()

    def run(self, cursor: Cursor, sql: str) -> list[Row]:
        cursor.execute(f"{sql}\n{_MARK}", timeout=int(self.timeout) + 1)
        return fetch_rows(cursor)

    def close(self) -> None:
        self.handle.close()


def open_driver(login: Login) -> Snowflake:
    if not (opened := log_in(login.profile())):
        raise ShelflifeError(
            "The runner logs in through the Python package dbt-snowflake, also when `dbt` is v2."
            " Install it beside shelflife: `pip install dbt-snowflake`."
        )
    return Snowflake(opened[0], login.timeout)
