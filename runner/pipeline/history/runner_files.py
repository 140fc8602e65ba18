"""A table of the files that a runner keeps under target/, for runners that start without them.

Those have no plan yet. So this is the one state table that is found without dbt, and whose SQL is
written here.
"""

import re
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from ...shared.errors import ShelflifeError
from ..dbt.project import Project, Target
from ..planning.state_home import StateHome, guess_state_home
from ..warehouse.connection import Connection, QueryError, Session, connect
from ..warehouse.drivers import is_embedded

_FILES_KEPT = 32


class NoRunnerFilesError(ShelflifeError):
    """The table is not there yet, or cannot be found without dbt. That is no fault."""


class RunnerFiles(Struct, frozen=True):
    """Names are the runner's own, of letters, digits and hyphens.

    It takes no lock. A file that two runners write at once may read as missing.
    """

    session: Session
    table: str

    def read(self, name: str) -> bytes | None:
        rows = self.session.query(f"select part, content from {self.table} where name = '{name}'")
        parts = {row["part"]: row["content"] for row in rows}
        try:
            return zlib.decompress(b64decode("".join(parts[n] for n in range(len(parts)))))
        except (KeyError, TypeError, ValueError, zlib.error):  # missing, or only partly written
            return None

    def write(self, name: str, content: bytes) -> None:
        self.remove(name)
        text, now = b64encode(zlib.compress(content)).decode(), time.time_ns() // 1000
        size = self.session.driver.longest_literal
        for part, start in enumerate(range(0, len(text), size)):
            self.session.query(
                f"insert into {self.table} (name, part, content, written_at)"
                f" values ('{name}', {part}, '{text[start : start + size]}', {now})"
            )

    def remove(self, name: str) -> None:
        """Also delete the oldest files, to leave room for one more."""
        self.session.query(
            f"delete from {self.table} where name = '{name}' or name in ("
            "select name from ("
            "select name, row_number() over (order by max(written_at) desc) as place"
            f" from {self.table} where name != '{name}' group by name"
            f") as files where place >= {_FILES_KEPT})"
        )


@contextmanager
def found_files(
    project: Project, target: Target, dotenv: str | None, timeout: float, *, read_only: bool
) -> Iterator[RunnerFiles]:
    if is_embedded(target.adapter) and not target.duckdb_file:
        raise NoRunnerFilesError  # logging in takes dbt-duckdb, which keeps the file if it fails
    home = guess_state_home(project.on(target), dotenv)
    with connect(project, target, dotenv, timeout, read_only=read_only) as connection:
        table = _only_table(connection, home)
        yield RunnerFiles(connection.session(), table)


def _only_table(connection: Connection, home: StateHome) -> str:
    """If two match, neither is trusted: anyone who may create a schema could have forged one."""
    driver = connection.driver
    listed = connection.query(
        f"select table_catalog, table_schema, table_name, {driver.current_database} as here"
        f" from {driver.tables_in(home.database)}"
        " where lower(table_name) like 'shelflife%files'"
    )
    found = [
        (row["table_catalog"], row["table_schema"], row["table_name"])
        for row in listed
        if row["table_catalog"].lower() == (home.database or row["here"]).lower()
        and row["table_schema"].lower() in home.schemas
        and re.fullmatch(f"{home.prefix_pattern}runner_files", row["table_name"].lower())
    ]
    if not found:
        raise NoRunnerFilesError
    if len(found) > 1:
        raise QueryError(f"{len(found)} tables could be this project's runner_files.")
    return ".".join(map(driver.quoted, found[0]))
