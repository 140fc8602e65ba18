"""The part of the plan that the macro `shelflife.rebuild_plan` writes."""

from typing import Literal

from msgspec import Struct

LoadingKind = Literal["snapshot", "batches", "increments", "window", "append"]
"""How a table that keeps its rows takes new ones. See macros/lineage/loading.sql."""
BatchSize = Literal["hour", "day", "month", "year"]


class BatchSettings(Struct, frozen=True):
    size: BatchSize
    lookback: int
    begin: float
    newest_event: str  # a select of that time
    is_made_anew: bool = False  # by every build, as with `full_refresh: true`


class Loading(Struct, frozen=True):
    kind: LoadingKind | None = None
    every: int | Literal["due"] | None = None  # its `rebuild_every`, in seconds
    batches: BatchSettings | None = None
    is_fed_a_window: bool = False  # something that it reads shows only recent rows

    @property
    def only_appends(self) -> bool:
        """And nobody has said how often it may."""
        return self.kind == "append" and self.every is None


class Limits(Struct, frozen=True):
    """The keys of a check's limits in the select `deadlines`."""

    fail: str
    warn: str
    is_reference: bool


class Comparison(Struct, frozen=True):
    """One of the user's tests that reads several nodes, such as `relationships`."""

    tested: str | None  # none for a singular test
    nodes: tuple[str, ...]


class RebuildPlan(Struct, frozen=True):
    why_no_hooks: str | None
    selectors: dict[str, str]  # by id, where a model's name would select others too
    timeless: frozenset[str]  # the sources that opt out
    packaged: frozenset[str]  # the models of installed packages
    replaced: frozenset[str]  # the tables whose build drops the views over them
    stored_views: frozenset[str]  # the tables that are dropped as a view would be
    loadings: dict[str, Loading]  # by id, of those that keep their rows or have `rebuild_every`
    clock_driven: frozenset[str]  # the models with no source behind them that change with time
    tested_together: list[Comparison]
    limits: dict[str, Limits]  # by check, but for those on sources
    listings: list[str]  # for each database, a select of the relations that exist
    records: str
    holdings: str
    deadlines: str  # with a slot for the verdicts
    first_reads: str
    gaps: str
    last_tick: str
