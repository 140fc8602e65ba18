"""PostgreSQL: a connection for each select that runs at once, and one for each lasting cursor.

It reads the profile as dbt-postgres does, but calls psycopg2 itself: the adapter takes longer to
import than a tick takes.
"""

import time
from collections.abc import Mapping
from concurrent.futures import wait
from contextlib import closing, suppress
from functools import partial
from typing import Any

from ....shared.background import in_background
from ....shared.errors import ShelflifeError
from ...dbt.variables import environment
from .interface import Cursor, Driver, Login, Row, TableLockedError, fetch_rows

try:
    import psycopg2
    from psycopg2.errors import LockNotAvailable
    from psycopg2.extensions import TRANSACTION_STATUS_ACTIVE
except ModuleNotFoundError:
    raise ShelflifeError(
        "The runner reads PostgreSQL through the Python package psycopg2."
        " Install it beside shelflife: `pip install psycopg2-binary`."
    ) from None

# While a select waits for one table it keeps its locks on the others, and could deadlock a loader.
# So it gives up sooner than the server's deadlock_timeout, and tries again.
_TURN_SECONDS, _TURNS = 0.4, 10
_CLOSING_SECONDS = 2  # a server that does not answer must not hold up a stop
_PASSED_ON = (
    *("host", "port", "user", "connect_timeout", "keepalives_idle"),
    *("sslmode", "sslcert", "sslkey", "sslrootcert"),
)
# libpq reads these from variables such as PGSSLMODE, but knows nothing of a .env file.
_FROM_VARIABLES = (
    *("options", "hostaddr", "password", "passfile", "service", "target_session_attrs"),
    *("sslmode", "sslcert", "sslkey", "sslrootcert", "sslcrl", "sslcrldir", "sslsni"),
    *("channel_binding", "gssencmode", "krbsrvname", "requirepeer"),
)


class Postgres(Driver):
    def __init__(self, profile: Mapping[str, Any], login: Login) -> None:
        self._profile, self._login = profile, login
        self._opened: list[Any] = []
        self._lasting: set[Any] = set()
        self._idle = [self._connect()]

    def cursor(self, *, lasting: bool) -> Cursor:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        if lasting:
            self._lasting.add(connection)
        return connection.cursor()

    def run(self, cursor: Cursor, sql: str) -> list[Row]:
        if cursor.connection in self._lasting:
            cursor.execute(sql)
            if sql == "commit" and cursor.statusmessage == "ROLLBACK":  # the server raises nothing
                raise psycopg2.InternalError("an earlier error ended the transaction")
            is_write = not cursor.description and cursor.rowcount >= 0
            return [{"count": cursor.rowcount}] if is_write else fetch_rows(cursor)
        try:
            for _ in range(_TURNS):
                with suppress(LockNotAvailable):
                    cursor.execute(f"set local lock_timeout = {_ms(_TURN_SECONDS)}; {sql}")
                    return fetch_rows(cursor)
            raise TableLockedError
        finally:
            if not cursor.connection.closed:
                self._idle.append(cursor.connection)

    def close(self) -> None:
        ending = [in_background(partial(_end, each)) for each in self._opened]
        for closed in wait(ending, _CLOSING_SECONDS).done:
            closed.result()

    def _connect(self) -> Any:  # noqa: ANN401
        profile, login = self._profile, self._login
        settings = {
            "statement_timeout": _ms(login.timeout + 1),
            "lock_timeout": _ms(login.lock_timeout),
            # A runner that is frozen or cut off must not keep the history's lock.
            "idle_in_transaction_session_timeout": _ms(login.timeout + 60),
            "default_transaction_isolation": "'read committed'",
            # Compiling a verdict takes far longer than running it.
            "jit": "off",
            # The planner assumes that JSON has 100 rows, and would join thousands in a nested loop.
            "enable_nestloop": "off",
            **({"role": profile["role"]} if profile.get("role") else {}),
        }
        connection = _log_in(profile, environment(login.dotenv))
        self._opened.append(connection)
        connection.autocommit = True
        connection.cursor().execute("; ".join(f"set {k} to {v}" for k, v in settings.items()))
        return connection


def open_driver(login: Login) -> Postgres:
    return Postgres(login.profile().settings, login)


def _log_in(profile: Mapping[str, Any], variables: Mapping[str, str]) -> Any:  # noqa: ANN401
    given = {name: variables.get("PG" + name.replace("_", "").upper()) for name in _FROM_VARIABLES}
    arguments = {
        **given,
        "connect_timeout": 10,
        # Not dbt's name: a session with that name counts as a sign that a dbt run is alive.
        "application_name": f"shelflife {profile.get('application_name') or ''}".strip(),
        "client_encoding": "utf8",
        "dbname": profile.get("dbname") or profile.get("database"),
        "password": profile.get("password") or profile.get("pass") or given["password"],
        **{name: profile[name] for name in _PASSED_ON if profile.get(name)},
    }
    if path := profile.get("search_path"):
        arguments["options"] = "-c search_path=" + path.replace(" ", "\\ ")
    for attempt in range(int(profile.get("retries", 1))):
        with suppress(psycopg2.OperationalError):  # the last try, below, raises it
            return psycopg2.connect(**arguments)
        time.sleep(attempt * attempt)
    return psycopg2.connect(**arguments)


def _end(connection: Any) -> None:  # noqa: ANN401
    with closing(connection):
        if connection.info.transaction_status == TRANSACTION_STATUS_ACTIVE:
            connection.cancel()  # otherwise closing would wait for the statement


def _ms(seconds: float) -> int:
    return min(round(seconds * 1000), 2**31 - 1)
