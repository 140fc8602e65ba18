"""The part of the plan that the macro `shelflife.rebuild_plan` writes."""

from msgspec import Struct


class RebuildPlan(Struct, frozen=True):
    selectors: dict[str, str]  # by id, where a model's name would select others too
    timeless: frozenset[str]  # the sources that opt out
    replaced: frozenset[str]  # the tables whose build drops the views over them
    stored_views: frozenset[str]  # the tables that are dropped as a view would be
    listings: list[str]  # for each database, a select of the relations that exist
    records: str
    holds: str
    last_tick: str
