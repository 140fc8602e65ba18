"""The state tables, which the package defines in macros/state/tables/."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Self, TypeVar

from ...shared.blanks import filled
from ...shared.errors import ShelflifeError
from ..planning.plan import Plan
from ..warehouse.connection import Connection, QueryError, QueryTimeoutError, Row

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")

_TRIES_TO_LOCK = 10


@dataclass(frozen=True)
class Ledger:
    """The one row that every writer locks first, so that overlapping runners take turns."""

    format_version: int
    tick: int
    checks_digest: str | None
    views_digest: str | None
    now: datetime


class History:
    """Rows are dataclasses or dicts. The statements are those of macros/state/."""

    def __init__(self, connection: Connection, plan: Plan) -> None:
        self.plan = plan
        self._connection, self._session = connection, connection.session()
        self._channels: Container[str] | None = None
        self._sql = plan.state.recording

    @contextmanager
    def transaction(self) -> Iterator[Ledger]:
        """All of the block's writes or none, with no other writer in between."""
        try:
            yield self._begin()
            self._session.query(self._sql["commit"])
        except BaseException as error:
            if not isinstance(error, QueryTimeoutError):  # closing the connection rolls that back
                self._rollback()
            raise

    def of_channels(self, names: Container[str]) -> Self:
        """A view in which `read` passes over other channels' rows, so that they are left alone."""
        view = copy(self)
        view._channels = names  # noqa: SLF001
        return view

    def query(self, sql: str) -> list[Row]:
        """The SQL may name a state table in braces, as `{incidents}`."""
        relations = {name: table.relation for name, table in self.plan.state.tables.items()}
        return self.select(sql.format_map(relations))

    def select(self, sql: str) -> list[Row]:
        """The rows of a select that a macro wrote over the state tables."""
        return self._session.query(sql)

    def write(self, statement: str) -> int:
        """How many rows it changed."""
        counts = self._session.query(statement)
        return int(next(iter(counts[0].values()))) if counts else 0

    def read(self, select: str, kind: type[T]) -> list[T]:
        """A column that the stored format does not have yet is left to its field's default."""
        names = {field.name for field in fields(kind)}
        rows = self.select(self.plan.state.selects[select])
        if self._channels is not None and "channel" in names:
            rows = [row for row in rows if row["channel"] in self._channels]
        return [kind(**{name: row[name] for name in names & row.keys()}) for row in rows]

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
        """Store dataclasses in place of any rows with the same key."""
        self.delete(table, [{name: getattr(row, name) for name in key} for row in rows])
        self.insert(table, rows)

    def swap(self, table: str, before: T, after: T) -> bool:
        """Replace a row, unless it is no longer as it was read. The write's row count decides."""
        is_unchanged = bool(self.delete(table, [asdict(before)]))
        self.insert(table, [after] if is_unchanged else [])
        return is_unchanged

    def _begin(self) -> Ledger:
        try:
            ledger = self._lock()
        except QueryTimeoutError:
            raise
        except QueryError:
            ledger = None
        stored_format = ledger.format_version if ledger else 0
        if stored_format < self.plan.state.format_version:
            self._rollback()
            self._migrate(stored_format)
            ledger = self._lock()
        if ledger is None:
            relation = self.plan.state.tables["ledger"].relation
            raise ShelflifeError(f"{relation} is empty, though its row was written.")
        return ledger

    def _lock(self) -> Ledger | None:
        """Take the lock in a session that has seen the last tick.

        On Snowflake an open session may not yet see another's commit, though a new one does. So
        the lock is a write that changes no row if the ledger has moved on since it was read.
        """
        for _ in range(_TRIES_TO_LOCK):
            if (seen := self._ledger()) is None:
                return None
            self._session.query(self._sql["begin"])
            if self.write(filled(self._sql["lock"], tick=seen.tick)):
                return self._ledger()
            self._rollback()
            self._session = self._connection.reopen().session()
        raise ShelflifeError(f"Other runners got to the history first, {_TRIES_TO_LOCK} times.")

    def _ledger(self) -> Ledger | None:
        rows = self._read_now("ledger")
        if not rows:
            return None
        row = rows[0]
        if row["format_version"] > self.plan.state.format_version:
            raise ShelflifeError(
                f"A later release wrote the history in {self.plan.state.schema}, in format"
                f" {row['format_version']}. Upgrade the package and the runner."
            )
        digests = row["checks_digest"], row["views_digest"]
        return Ledger(row["format_version"], row["tick"], *digests, row["read_at"])

    def _read_now(self, select: str) -> list[Row]:
        return self._session.query(filled(self.plan.state.selects[select], now=self.plan.clock.now))

    def _migrate(self, stored_format: int) -> None:
        state = self.plan.state
        with suppress(QueryError):  # a role may own the schema and have no right to create one
            self._session.query(state.create_schema)
        try:
            for statement in chain.from_iterable(state.migrations[stored_format:]):
                self._session.query(statement)
        except QueryError as error:
            if not stored_format:
                raise
            raise ShelflifeError(
                f"The history in {state.schema} is in format {stored_format}, and cannot be"
                f" upgraded from here ({error}). Run `dbt run --select package:shelflife`."
            ) from error

    def _rollback(self) -> None:
        with suppress(QueryError):
            self._session.query(self._sql["rollback"])


class ReadOnlyHistory(History):
    """Writes nothing and locks nothing. Where no history exists yet, it is empty."""

    def __init__(self, connection: Connection, plan: Plan) -> None:
        super().__init__(connection, plan)
        try:
            self.ledger = self._ledger()
        except QueryTimeoutError:
            raise
        except QueryError:
            self.ledger = None

    @contextmanager
    def transaction(self) -> Iterator[Ledger]:
        if self.ledger is None:
            (row,) = self._read_now("clock")
            yield Ledger(self.plan.state.format_version, 0, None, None, row["read_at"])
        else:
            yield self.ledger

    def select(self, sql: str) -> list[Row]:
        return super().select(sql) if self.ledger else []

    def write(self, statement: str) -> int:  # noqa: ARG002
        return 0
