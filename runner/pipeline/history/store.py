"""The state tables, which the package defines in macros/state/tables/."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...shared.blanks import filled
from ...shared.console import say, warn_once
from ...shared.errors import ShelflifeError
from ..planning.plan import UNION, Plan
from ..warehouse.connection import Connection, QueryError, QueryTimeoutError, Row
from .gaps import Gaps

T = TypeVar("T", bound=Struct)

_TRIES_TO_LOCK = 10


class Ledger(Struct, frozen=True):
    """The one row that every writer locks first, so that overlapping runners take turns."""

    format_version: int
    tick: int
    now: datetime
    checks_digest: str | None = None
    views_digest: str | None = None
    groups_digest: str | None = None
    gaps: Gaps = Gaps()


Lock = Callable[[Ledger], str]
"""Gives the update that locks the ledger. It changes no row if the tick has moved since."""


class History:
    """Rows are structs or dicts. The statements are those of macros/state/."""

    def __init__(self, connection: Connection, plan: Plan) -> None:
        self.plan = plan
        self._connection, self.session = connection, connection.session()
        self.duckdb_file = connection.driver.file
        self._sql = plan.state.recording
        self._read_ahead: dict[str, list[Row]] = {}

    @contextmanager
    def transaction(self, *selects: str, lock: Lock | None = None) -> Iterator[Ledger]:
        """All of the block's writes or none, with no other writer in between.

        The `selects` are fetched at the start, in one statement. The block must `read` each before
        it writes to that table. The ledger that it gets was read before the lock, but `now` after.
        """
        try:
            ledger = self._begin(lock or (lambda seen: filled(self._sql["lock"], tick=seen.tick)))
            self._read_ahead = {name: [] for name in ("clock", *selects)}
            for row in self._read_now(*(f"padded {name}" for name in self._read_ahead)):
                self._read_ahead[row["selected"]].append(row)
            yield replace(ledger, now=self._read_ahead["clock"][0]["read_at"])
            self.session.query(self._sql["commit"])
        except (QueryTimeoutError, KeyboardInterrupt):
            raise  # a statement may still be running, and closing the connection rolls back
        except BaseException:
            self._rollback()
            raise
        finally:
            self._read_ahead.clear()

    def select(self, sql: str) -> list[Row]:
        """The rows of a select that a macro wrote over the state tables."""
        return self.session.query(sql)

    def write(self, statement: str) -> int:
        """How many rows it changed."""
        counts = self.session.query(statement)
        return int(next(iter(counts[0].values()))) if counts else 0

    def read(self, select: str, kind: type[T]) -> list[T]:
        if (rows := self._read_ahead.pop(select, None)) is None:
            rows = self.select(self.plan.state.selects[select])
        return [from_row(kind, row) for row in rows]

    def insert(self, table: str, rows: Iterable[object]) -> None:
        target = self.plan.state.tables[table]
        for statement in self.plan.statements(filled(target.insert, source=target.rows), rows):
            self.write(statement)

    def delete(self, table: str, keys: Sequence[Mapping[str, object]]) -> int:
        """Delete and count the rows that match a key in each of its columns. Null matches null."""
        target = self.plan.state.tables[table]
        columns = next(iter(keys), ())
        same = " and ".join(filled(self._sql["is_same"], column=name) for name in columns)
        delete = filled(self._sql["delete"], table=target.relation, keys=target.rows, same=same)
        return sum(map(self.write, self.plan.statements(delete, keys)))

    def put(self, table: str, rows: Sequence[object], key: Sequence[str]) -> None:
        """Store structs in place of any rows with the same key."""
        self.delete(table, [{name: getattr(row, name) for name in key} for row in rows])
        self.insert(table, rows)

    def swap(self, table: str, before: T, after: T) -> bool:
        """Replace a row, unless it is no longer as it was read. The write's row count decides."""
        is_unchanged = bool(self.delete(table, [asdict(before)]))
        self.insert(table, [after] if is_unchanged else [])
        return is_unchanged

    def _begin(self, lock: Lock) -> Ledger:
        """Take the lock in a session that has seen the last tick.

        On Snowflake an open session may not yet see another's commit, though a new one does. So
        the lock is a write that changes no row if the ledger has moved on since it was read.
        """
        for _ in range(_TRIES_TO_LOCK):
            seen = self._up_to_date_ledger()
            self.session.query(self._sql["begin"])
            if self.write(lock(seen)):
                return seen
            self._rollback()
            self.session = self._connection.reopen().session()
        raise ShelflifeError(f"Other runners got to the history first, {_TRIES_TO_LOCK} times.")

    def _up_to_date_ledger(self) -> Ledger:
        ledger = self._any_ledger()
        stored_format = ledger.format_version if ledger else 0
        if stored_format < self.plan.state.format_version:
            self._migrate(stored_format)
            ledger = self._ledger()
        if ledger is None:
            relation = self.plan.state.tables["ledger"].relation
            raise ShelflifeError(f"{relation} is empty, though its row was written.")
        return ledger

    def _any_ledger(self) -> Ledger | None:
        """None if there is no history yet, or none that this role can read."""
        try:
            return self._ledger()
        except QueryTimeoutError:
            raise
        except QueryError as error:
            if not error.is_absence:
                warn_once(f"Cannot read the history in {self.plan.state.schema}: {error}")
            return None

    def _ledger(self) -> Ledger | None:
        if not (rows := self._read_now("ledger")):
            return None
        row = rows[0]
        if row["format_version"] > self.plan.state.format_version:
            raise ShelflifeError(
                f"A later release wrote the history in {self.plan.state.schema}, in format"
                f" {row['format_version']}. Upgrade the package and the runner."
            )
        return from_row(Ledger, row | {"now": row["read_at"], "gaps": from_row(Gaps, row)})

    def _read_now(self, *selects: str) -> list[Row]:
        union = UNION.join(self.plan.state.selects[name] for name in selects)
        return self.session.query(filled(union, now=self.plan.clock.now))

    def _migrate(self, stored_format: int) -> None:
        state = self.plan.state
        schema_error = None
        try:
            self.session.query(state.create_schema)
        except QueryError as error:  # harmless if the schema exists, which the migrations will show
            schema_error = str(error)
        try:
            for statement in chain.from_iterable(state.migrations[stored_format:]):
                self.session.query(statement)
        except QueryError as error:
            if not stored_format:
                if schema_error not in {None, str(error)}:
                    say(f"Warning: cannot create the schema {state.schema}: {schema_error}")
                raise
            raise ShelflifeError(
                f"The history in {state.schema} is in format {stored_format}, and cannot be"
                f" upgraded from here ({error}). Run `dbt run --select package:shelflife`."
            ) from error

    def _rollback(self) -> None:
        with suppress(QueryError):  # no transaction was open, or it ended with the connection
            self.session.query(self._sql["rollback"])


class ReadOnlyHistory(History):
    """Writes nothing and locks nothing. Where no history exists yet, it is empty."""

    def __init__(self, connection: Connection, plan: Plan) -> None:
        super().__init__(connection, plan)
        self.ledger = self._any_ledger()

    @contextmanager
    def transaction(self, *selects: str, lock: Lock | None = None) -> Iterator[Ledger]:  # noqa: ARG002
        if self.ledger is None:
            (row,) = self._read_now("clock")
            yield Ledger(self.plan.state.format_version, 0, row["read_at"])
        else:
            yield self.ledger

    def select(self, sql: str) -> list[Row]:
        return super().select(sql) if self.ledger else []

    def write(self, statement: str) -> int:  # noqa: ARG002
        return 0


def from_row(kind: type[T], row: Row) -> T:
    """A column that the stored format does not have yet is left to its field's default."""
    return kind(**{name: row[name] for name in kind.__struct_fields__ if name in row})
