"""The project and the SQL for its warehouse, as the macro `shelflife.inventory` prints them."""

from typing import Literal

from msgspec import Struct

from ...pipeline.planning.cache import Reply, ReplyCache
from ...pipeline.planning.slots import Abilities
from ...pipeline.sensor import Sensor


class Asset(Struct, frozen=True):
    id: str
    name: str
    source_name: str | None
    version: int | float | str | None
    materialized: str | None
    key: str | None  # its relation, as the catalog names it, or the SQL that reads its file
    parents: tuple[str, ...]
    yaml_path: str  # empty if no YAML file describes it
    loaded_at: str | None  # a source's loaded_at_field or loaded_at_query
    is_wanted: bool  # it has not opted out
    never_ages: bool = False  # a seed, or a source that has opted out
    path: str = ""  # of the file that defines it
    package: str | None = None  # the installed one that defines or describes it
    is_input: bool = False  # a source, or a model of another project
    keeps_rows: bool = False  # it holds what it read until it is next built or refreshed
    named_tables: tuple[str, ...] = ()  # that its SQL reads with no source() or ref()
    takes_settings: bool = False  # a `meta.shelflife` can be added, and would replace nothing
    fqn: tuple[str, ...] = ()  # its project, its folders and its name
    has_test: bool = False  # one of Shelflife's
    has_disabled_test: bool = False
    has_meta: bool = False  # a `meta.shelflife`, its own or a folder's
    inherits_clock: bool = False  # that `meta.shelflife` names no column and no clock

    @property
    def kind(self) -> str:
        return self.id.partition(".")[0]

    @property
    def label(self) -> str:
        version = None if self.version is None else f"v{self.version}"
        return ".".join(filter(None, [self.source_name, self.name, version]))


class Database(Struct, frozen=True):
    name: str
    columns: str  # a select of every column in it
    schemas: str | None  # a select of their names, where the warehouse refuses a long listing
    dynamic_tables: str | None  # a select, where the warehouse has any


class File(Struct, frozen=True):
    """A source that wants a check, and that dbt-duckdb reads from a file or a function call."""

    relation: str
    types: dict[str, str]  # by the column's name
    error: str | None


class Queries(Struct, frozen=True):
    """SQL with blanks. macros/surfaces/runner/suggest_queries.sql says what each selects."""

    newest: dict[str, str]  # these two are by the kind of column
    in_utc: dict[str, str]
    verdicts: str
    by_day: str
    values: str
    loads: str
    dataset_runs: str
    pipeline_runs: str
    deliveries: str
    builds: str
    sightings: str
    recoveries: str


class Inventory(Struct, frozen=True):
    assets: list[Asset]
    selected: frozenset[str] | None
    databases: list[Database]  # the target's comes first
    timezone: str
    unquoted_case: Literal["upper", "lower", "any"]  # of the names that need no quotes
    queries: Queries
    abilities: Abilities
    files: tuple[File, ...] = ()

    def quoted(self, *names: str) -> str:
        quote = self.abilities.quote
        return ".".join(quote + name.replace(quote, quote * 2) + quote for name in names)

    def literal(self, text: str) -> str:
        escaped = text.replace("\\", "\\\\") if self.abilities.escapes_with_backslash else text
        return "'" + escaped.replace("'", "''") + "'"

    def selects(self, asset_id: str) -> bool:
        return self.selected is None or asset_id in self.selected


def read_inventory(sensor: Sensor) -> Inventory:
    """A file's columns can change while the project does not, so they are always read anew."""
    cache = ReplyCache(sensor.project, sensor.lock_timeout, "inventory", Reply[Inventory])
    kept = cache.cached()
    return (kept if kept and not kept.printed.files else cache.compile()).printed
