"""Whether the holder of a claim is alive, where the warehouse cannot say.

While an action's dbt has a DuckDB file, its runner cannot renew a claim there, and trying could
take the file from that dbt. So it locks a small file beside it, which the system unlocks when the
runner dies. The lock is SQLite's, which every Python has on every system.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ...shared.errors import ShelflifeError

_held_here: set[str] = set()


@contextmanager
def holding(claim_id: str, duckdb_file: str | None) -> Iterator[None]:
    with ExitStack() as held:
        if duckdb_file:
            path = _lock_file(claim_id, duckdb_file)
            held.callback(path.unlink, missing_ok=True)
            try:
                lock = held.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
                lock.execute("pragma journal_mode = off")
                lock.execute("begin exclusive")
            except sqlite3.Error as error:
                raise ShelflifeError(f"Cannot lock {path}: {error}.") from error
        _held_here.add(claim_id)
        held.callback(_held_here.discard, claim_id)
        yield


def is_held_here(claim_id: str) -> bool:
    return claim_id in _held_here


def is_held(claim_id: str, duckdb_file: str | None) -> bool:
    """By this process, or by another on the same DuckDB file. It deletes a dead holder's file."""
    if is_held_here(claim_id):
        return True
    if not duckdb_file or not (path := _lock_file(claim_id, duckdb_file)).exists():
        return False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as lock:
            lock.execute("pragma schema_version")  # only a read: the file may be another user's
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return True
        raise ShelflifeError(f"Cannot read {path}: {error}.") from error
    path.unlink(missing_ok=True)
    return False


def _lock_file(claim_id: str, duckdb_file: str) -> Path:
    return Path(f"{Path(duckdb_file).resolve()}.shelflife-{claim_id}.lock")
