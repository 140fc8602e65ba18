"""Which tables want a check, and which test suits each."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...pipeline.planning.checks import Check
from .catalog import Catalog, Table
from .inventory import Asset, Inventory
from .names import is_writable

Test = Literal["fresh", "dlt_fresh", "dynamic_table_fresh"]
_Datasets = dict[tuple[str, str], Table]  # dlt's table of loads, by database and schema
HAS_A_TEST = "Its entry has a Shelflife test already, which is disabled or not selected"
_OUR_OWN = re.compile("shelflife__.*|freshness_.*|(dlt_load|dynamic_table)_freshness")


class Candidate(Struct, frozen=True):
    table: Table
    test: Test
    asset: Asset | None = None  # none if dbt does not know the table
    loads: Table | None = None  # its dataset's _dlt_loads

    @property
    def label(self) -> str:
        return self.asset.label if self.asset else f"{self.table.schema}.{self.table.name}"

    @property
    def asset_id(self) -> str:
        """Empty if dbt does not know the table."""
        return self.asset.id if self.asset else ""

    @property
    def names_its_loads(self) -> bool:
        """Whether each row says which dlt load brought it."""
        return bool(self.loads and self.table.column("_dlt_load_id"))

    @property
    def has_own_clock(self) -> bool:
        """Whether the test takes its column from the source."""
        return self.test == "fresh" and self.asset is not None and bool(self.asset.loaded_at)

    @property
    def is_derived(self) -> bool:
        """Whether it is a model, a snapshot or an exposure, which can do without a column."""
        return self.test == "fresh" and self.asset is not None and self.asset.kind != "source"

    @property
    def is_incremental(self) -> bool:
        return self.asset is not None and self.asset.materialized == "incremental"

    @property
    def is_built(self) -> bool:
        """Whether dbt's building it renews its data, which is not so for a view."""
        lazy = {None, "view", "materialized_view", "dynamic_table", "exposure"}
        return self.asset is not None and self.asset.materialized not in lazy


class Omission(Struct, frozen=True):
    label: str
    why: str
    clockless_id: str | None = None  # its id, if it is sound and yet has nothing to measure


def find_candidates(
    inventory: Inventory, catalog: Catalog, checks: Sequence[Check], *, by_name: bool
) -> tuple[list[Candidate], list[Omission]]:
    """With `by_name` (--select), a view may get a column, and undeclared tables are left out."""
    checked = {check.asset_id for check in checks}
    datasets = {t.dataset: t for t in catalog.tables.values() if t.name.lower() == "_dlt_loads"}
    found: list[Candidate | Omission] = [
        Omission(what, f"They cannot be listed ({why})") for what, why in catalog.unlisted.items()
    ]
    found += [
        _declared(asset, catalog, datasets, by_name=by_name)
        for asset in sorted(inventory.assets, key=lambda asset: asset.id)
        if (asset.key or asset.kind == "exposure") and asset.kind != "seed" and asset.is_wanted
        if asset.id not in checked and inventory.selects(asset.id)
    ]
    if not by_name:
        declared = {asset.key for asset in inventory.assets}
        found += _undeclared([t for k, t in catalog.tables.items() if k not in declared], datasets)
    return (
        [each for each in found if isinstance(each, Candidate)],
        [each for each in found if isinstance(each, Omission)],
    )


def _declared(
    asset: Asset, catalog: Catalog, datasets: _Datasets, *, by_name: bool
) -> Candidate | Omission:
    table = catalog.tables.get(asset.key or "")
    if asset.package:
        why = _in_a_package(asset)
    elif asset.has_disabled_test:
        why = HAS_A_TEST
    elif asset.kind == "exposure":
        return Candidate(Table("", "", asset.name), "fresh", asset)
    elif asset.key in catalog.unreadable:
        why = f"It cannot be read ({catalog.unreadable[asset.key]})"
    elif table is None:
        why = "Not in the warehouse yet, or hidden from this role"
    elif table.is_dynamic or asset.materialized == "dynamic_table":
        return Candidate(table, "dynamic_table_fresh", asset)
    elif asset.kind != "source":
        is_unread = asset.materialized == "view" and not by_name  # reading it would run its query
        return Candidate(replace(table, columns=()) if is_unread else table, "fresh", asset)
    elif not _is_dlt_internal(table, datasets):
        loads = datasets.get(table.dataset)
        if _lacks_its_field(asset, table):
            asset = replace(asset, loaded_at=None)
        return Candidate(table, "dlt_fresh" if loads else "fresh", asset, loads)
    else:
        why = "One of dlt's nested, staging or own tables; the root table speaks for it"
        return Omission(asset.label, why, asset.id)
    return Omission(asset.label, why)


def _lacks_its_field(asset: Asset, table: Table) -> bool:
    """A `loaded_at_field` that is set for a whole source may be no column of some of its tables."""
    name = re.fullmatch(r"\W?([^\W\d]\w*)\W?", asset.loaded_at or "")  # bare, or in quotes
    return name is not None and not table.column(name[1])


def _in_a_package(asset: Asset) -> str:
    section, setting = (
        ("sources", "+freshness")
        if asset.kind == "source"
        else (f"{asset.kind}s", "+meta.shelflife")
    )
    return (
        f"In the installed package {asset.package}, which is never edited. For a check, set"
        f" `{setting}` under `{section}: {asset.package}:` in your dbt_project.yml"
    )


def _undeclared(tables: Sequence[Table], datasets: _Datasets) -> Iterator[Candidate | Omission]:
    # Where dbt builds into a dlt dataset, not every table there is dlt's.
    shared = {table.dataset for table in tables if table.name.lower().startswith("shelflife__")}
    for table in tables:
        if table.is_dynamic:
            candidate = Candidate(table, "dynamic_table_fresh")
        elif table.dataset in datasets and not _is_dlt_internal(table, datasets):
            candidate = Candidate(table, "dlt_fresh", loads=datasets[table.dataset])
        else:
            continue
        if not all(map(is_writable, (*table.dataset, table.name))):
            yield Omission(candidate.label, "dbt would misread its name; put a view over it")
        elif table.is_dynamic or candidate.names_its_loads or table.dataset not in shared:
            yield candidate
        elif not _OUR_OWN.fullmatch(table.name.lower()):
            why = "It may be dlt's or dbt's; if it is dlt's, declare it as a source"
            yield Omission(candidate.label, why)


def _is_dlt_internal(table: Table, datasets: _Datasets) -> bool:
    if table.dataset in datasets:
        return table.name.lower().startswith("_dlt_") or table.column("_dlt_parent_id") is not None
    stem, _, suffix = table.schema.rpartition("_")
    is_beside_one = suffix.lower() == "staging" and (table.database, stem) in datasets
    return is_beside_one and any(c.name.lower().startswith("_dlt_") for c in table.columns)
