"""List the tables in the project's databases, with their columns."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.warehouse.connection import Connection, QueryError, Row
from ...shared.errors import ShelflifeError
from ...shared.redaction import redact
from .inventory import Database, Inventory


class Column(Struct, frozen=True):
    name: str
    kind: str | None  # zoned, naive, date, number or text; none if it cannot hold a time


class Table(Struct, frozen=True):
    database: str
    schema: str
    name: str
    columns: tuple[Column, ...] = ()
    is_dynamic: bool = False
    target_lag: int | None = None
    file: str | None = None  # the SQL that reads it, if it is in no database

    def relation(self, inventory: Inventory) -> str:
        return self.file or inventory.quoted(self.database, self.schema, self.name)

    @property
    def dataset(self) -> tuple[str, str]:
        return self.database, self.schema

    def column(self, name: str) -> Column | None:
        return next((c for c in self.columns if c.name.lower() == name.lower()), None)


class Catalog(Struct, frozen=True):
    tables: dict[str, Table] = {}  # by the key that assets have
    unlisted: dict[str, str] = {}  # what could not be listed, and why
    unreadable: dict[str, str] = {}  # files, by key, and why


def read_catalog(connection: Connection, inventory: Inventory) -> Catalog:
    catalog = Catalog()

    @cache
    def kind(type_name: str) -> str | None:
        kinds = inventory.abilities.type_kinds.items()
        return next((kind for kind, types in kinds if re.fullmatch(types, type_name)), None)

    for database in inventory.databases:
        catalog.tables.update(_tables(_columns(connection, catalog, inventory, database), kind))
        what = f"the dynamic tables of {database.name}"
        for row in _listing(connection, catalog, what, database.dynamic_tables):
            listed = Table(row["database_name"], row["schema_name"], row["name"])
            table = catalog.tables.get(row["listed_key"], listed)
            lag = row["target_lag_seconds"] if row["target_lag_type"] != "DOWNSTREAM" else None
            catalog.tables[row["listed_key"]] = replace(table, is_dynamic=True, target_lag=lag)

    for file in inventory.files:
        if file.error:
            catalog.unreadable[file.relation] = redact(file.error).partition("\n")[0]
        else:
            found = tuple(Column(name, kind(type_)) for name, type_ in file.types.items())
            catalog.tables[file.relation] = Table("", "", "", found, file=file.relation)

    if catalog.unlisted and not catalog.tables:
        what, why = next(iter(catalog.unlisted.items()))
        raise ShelflifeError(f"Cannot list {what}: {why}")
    return catalog


def _listing(connection: Connection, catalog: Catalog, what: str, select: str | None) -> list[Row]:
    try:
        return connection.query(select) if select else []
    except QueryError as error:
        catalog.unlisted[what] = str(error)
        return []


def _columns(
    connection: Connection, catalog: Catalog, inventory: Inventory, database: Database
) -> list[Row]:
    """A database that is too large to list at once is listed schema by schema."""
    listing, what = partial(_listing, connection, catalog), f"the tables of {database.name}"
    columns = listing(what, database.columns)
    if what in catalog.unlisted and (schemas := listing(what, database.schemas)):
        del catalog.unlisted[what]
        for name in (row["schema_name"] for row in schemas):
            select = f"{database.columns} and table_schema = {inventory.literal(name)}"
            columns += listing(f"{what}.{name}", select)
    return columns


def _tables(rows: list[Row], kind: Callable[[str], str | None]) -> dict[str, Table]:
    columns: defaultdict[tuple[str, str, str, str], list[Column]] = defaultdict(list)
    for row in rows:
        table = row["relation_key"], row["table_catalog"], row["table_schema"], row["table_name"]
        columns[table].append(Column(row["column_name"], kind(row["data_type"])))
    return {
        key: Table(database, schema, name, tuple(found))
        for (key, database, schema, name), found in sorted(columns.items())
    }
