"""What the runner needs of a warehouse's client library."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from ...dbt.project import Project, Target

if TYPE_CHECKING:
    from ...dbt.profile import Profile

Cursor: TypeAlias = Any
Row = dict[str, Any]


class TableLockedError(Exception):
    """A driver gave up waiting for another session's lock."""


class Login(Struct, frozen=True):
    project: Project
    target: Target
    dotenv: str | None
    timeout: float  # seconds that a statement may take
    lock_timeout: float  # seconds to wait for a file, or for another writer of the history
    read_only: bool

    def profile(self) -> "Profile":
        """Read anew, since no credential is cached."""
        from ...dbt.profile import read_profile

        return read_profile(self.project.on(self.target), self.dotenv)


class Driver(ABC):
    """An open warehouse, which any thread may use. A statement outside `begin` commits itself."""

    file: str | None = None  # the local file that it holds, which shuts other processes out
    is_held = False  # another process has the file, so it can be read but not written
    was_denied_a_file = False  # a statement tried to read a file that `Target.is_confined` forbids
    is_closed = False  # so that threads which are still running start no new statement

    # Only history/runner_files.py writes SQL with these four. The rest is written by macros.
    longest_literal = 700_000
    current_database = "current_database()"

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def tables_in(self, database: str | None) -> str:  # noqa: ARG002
        """A catalog that lists at least the tables of that database, or of the login's own."""
        return "information_schema.tables"

    def free_memory(self) -> None:  # noqa: B027
        """Free what this process has cached of the tables, while no statement runs."""

    @abstractmethod
    def cursor(self, *, lasting: bool) -> Cursor:
        """A cursor for one select, or a lasting one, for any statements and transactions."""

    @abstractmethod
    def run(self, cursor: Cursor, sql: str) -> list[Row]:
        """The rows, by lower-case names. An insert, update or delete gives one, with its count."""

    def cancel(self, cursor: Cursor) -> None:  # noqa: B027
        """Stop another thread's statement at its time limit, unless the warehouse does so."""

    @abstractmethod
    def close(self) -> None:
        """Disconnect, stopping any running statement and rolling back what was not committed."""


def fetch_rows(cursor: Cursor) -> list[Row]:
    names = [column[0].lower() for column in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []
