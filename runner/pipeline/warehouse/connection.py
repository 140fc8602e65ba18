"""Statements with a time limit, on any warehouse."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from threading import Lock
from typing import Any

from msgspec import Struct

from ...shared.background import in_background
from ...shared.console import say
from ...shared.durations import in_words
from ...shared.errors import ShelflifeError
from ...shared.redaction import known_secrets, redact, remember_credentials
from ..dbt.project import Project, Target
from ..dbt.variables import environment
from .drivers import open_driver
from .drivers.interface import Cursor, Driver, Login, TableLockedError
from .duckdb_file import is_locked, lock_timeout_for

Row = dict[str, Any]

# Threads of one process share a DuckDB file, where their transactions would conflict.
_one_at_a_time = Lock()
# The columns to redact, since they may quote an error. Redacting a name or a key would break it.
_FREE_TEXT = re.compile(r"(advice|detail|error|message|note)$")
_AFTERWORD = re.compile(r"\n(?:LINE \d|(?:HINT|DETAIL|CONTEXT):  )")


class QueryError(ShelflifeError):
    """The warehouse refused a statement."""

    @property
    def is_absence(self) -> bool:
        return "does not exist" in str(self)


class QueryTimeoutError(QueryError):
    """A statement ran past its time limit."""


class QueryLockedError(QueryError):
    """A select waited too long for a table that another session has locked."""


class Session(Struct, frozen=True):
    """One cursor. All the statements of a transaction must go through the same session."""

    driver: Driver
    cursor: Cursor
    timeout: float

    def query(self, sql: str) -> list[Row]:
        running = in_background(partial(self.driver.run, self.cursor, sql))
        try:
            return _redacted(running.result(self.timeout))
        except TableLockedError as error:
            raise QueryLockedError("it is locked") from error
        except Exception as error:
            if running.done():
                raise QueryError(_first_words(error)) from error
            raise QueryTimeoutError(f"no answer in {in_words(self.timeout)}") from error
        finally:
            if not running.done():
                self.driver.cancel(self.cursor)


class Connection(Struct, frozen=True):
    driver: Driver
    target: Target
    timeout: float
    reopen: Callable[[], "Connection"]  # a new login, which sees all that was committed before it
    is_read_only: bool  # as the caller asked. Only DuckDB enforces it

    @property
    def is_held(self) -> bool:
        return self.driver.is_held

    @property
    def was_too_confined(self) -> bool:
        return self.target.is_confined and self.driver.was_denied_a_file

    def session(self, *, lasting: bool = True) -> Session:
        if self.driver.is_closed:
            raise QueryError("the connection is closed")
        try:
            return Session(self.driver, self.driver.cursor(lasting=lasting), self.timeout)
        except Exception as error:
            raise QueryError(_first_words(error)) from error

    def query(self, sql: str) -> list[Row]:
        """A select outside any transaction, from any thread."""
        return self.session(lasting=False).query(sql)

    def free_memory(self) -> None:
        """Call it while no statement runs."""
        in_background(self.driver.free_memory).result()  # DuckDB swallows Ctrl-C in the main thread


@contextmanager
def connect(
    project: Project,
    target: Target,
    dotenv: str | None,
    timeout: float,
    *,
    read_only: bool,
    in_turn: bool = True,
) -> Iterator[Connection]:
    """Hold the warehouse for the block and no longer, so that a DuckDB file is free outside it.

    One thread connects at a time, unless `in_turn` is off. Never turn it off for a DuckDB file.
    """
    login = Login(project, target, dotenv, timeout, lock_timeout_for(timeout), read_only)
    remember_credentials(environment(dotenv))

    def close(driver: Driver) -> None:
        driver.is_closed = True
        try:
            in_background(driver.close).result(timeout)
        except Exception as error:  # noqa: BLE001 - raising would hide the block's own outcome
            say(f"Warning: the connection did not close: {_first_words(error) or 'no answer'}")

    def open_one() -> Connection:
        driver = _log_in(login)
        opened.callback(close, driver)
        return Connection(driver, target, timeout, open_one, read_only)

    with _one_at_a_time if in_turn else nullcontext(), ExitStack() as opened:
        yield open_one()


def _log_in(login: Login) -> Driver:
    try:
        return in_background(partial(open_driver, login)).result(login.lock_timeout + login.timeout)
    except ShelflifeError:
        raise
    except Exception as error:
        from ..dbt.errors import scrub

        words = scrub(error) or "no answer"
        raise ShelflifeError(
            f"Another process held the DuckDB file for {in_words(login.lock_timeout)}. {words}"
            if is_locked(error)
            else f"Cannot connect to the warehouse: {words}"
        ) from error


def _redacted(rows: list[Row]) -> list[Row]:
    if free_text := list(filter(_FREE_TEXT.search, rows[0] if rows else ())):
        secrets = known_secrets()
        for row in rows:
            texts = (name for name in free_text if isinstance(row[name], str))
            row.update({name: secrets.redact(row[name]) for name in texts})
    return rows


def _first_words(error: BaseException) -> str:
    """The warehouse's message on one line, without its hints and its echo of the SQL."""
    return " ".join(_AFTERWORD.split(redact(str(error)))[0].split())[:500]
