"""DuckDB: one process holds a file at a time, and each cursor is a session."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from ..duckdb_file import import_duckdb, is_locked, require_file, when_free
from .interface import Cursor, Driver, Login, Row, fetch_rows

if TYPE_CHECKING:
    from ...dbt.profile import Profile


@dataclass
class DuckDB(Driver):
    handle: Any
    close_handle: Callable[[], None]
    is_held: bool = False
    file: str | None = None
    _busy: list[Cursor] = field(default_factory=list)

    def cursor(self, *, lasting: bool) -> Cursor:  # noqa: ARG002
        return self.handle.cursor()

    def run(self, cursor: Cursor, sql: str) -> list[Row]:
        self._busy.append(cursor)
        try:
            cursor.execute(sql)
            return fetch_rows(cursor)
        except import_duckdb().PermissionException:
            self.was_denied_a_file = True
            raise
        finally:
            self._busy.remove(cursor)

    def cancel(self, cursor: Cursor) -> None:
        cursor.interrupt()

    def close(self) -> None:
        """While a statement runs, DuckDB refuses to close: it keeps the file, and any lock."""
        while busy := self._busy.copy():
            for cursor in busy:
                self.cancel(cursor)
            time.sleep(0.01)
        self.close_handle()


class DuckDBFile(DuckDB):
    """A local file, with DuckDB's own settings."""

    def free_memory(self) -> None:
        """DuckDB caches every block that it reads. Lowering its limit for a moment evicts them."""
        (usual,) = self.handle.execute("select current_setting('memory_limit')").fetchone()
        with suppress(import_duckdb().Error):  # it frees what it can, and raises if more is left
            self.handle.execute("set memory_limit = '8MB'")
        self.handle.execute(f"set memory_limit = '{usual}'")  # on 1.5, `reset` does not raise it


def open_driver(login: Login) -> DuckDB:
    if path := login.target.duckdb_file:
        return _open_file(path, login)
    profile = login.profile()
    handle, close = when_free(partial(open_profile, profile), login.lock_timeout)
    return DuckDB(handle, close, file=profile.local_file)


def open_profile(profile: "Profile") -> tuple[Any, Callable[[], None]]:
    """A handle whose cursors have the profile's settings and attachments, and how to close it."""
    from .dbt_adapter import log_in
    from .duckdb_profile import open_without_adapter

    if not (opened := log_in(profile)):
        return open_without_adapter(profile.settings)

    # dbt-duckdb's handle has one cursor, and its environment keeps the file open.
    handle, manager = opened
    environment = manager.env()

    def close() -> None:
        handle.close()
        environment.close()
        manager.close_all_connections()

    return SimpleNamespace(cursor=lambda: environment.handle().cursor()), close


def _open_file(path: str, login: Login) -> DuckDB:
    """Without dbt, whose adapter takes longer to import than a tick takes."""
    duckdb = import_duckdb()
    require_file(path)
    config = {"enable_external_access": False} if login.target.is_confined else {}
    opening = partial(duckdb.connect, path, read_only=login.read_only, config=config)
    try:
        handle, is_held = when_free(opening, login.lock_timeout), False
    except duckdb.IOException as error:  # a file that cannot be written can still be measured
        handle, is_held = opening(read_only=True), is_locked(error)
    return DuckDBFile(handle, handle.close, is_held, path)
