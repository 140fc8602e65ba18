"""A check, as the plan describes it."""

from typing import Any

from msgspec import Struct

FOLDER_TEST = "test.shelflife.shelflife_folder_checks"


class Check(Struct, frozen=True):
    check_id: str
    check_name: str
    asset_id: str
    asset_name: str
    asset_kind: str  # source, seed, table, view, ephemeral, dynamic_table or exposure
    asset: tuple[str | None, str | None, str | None]  # database, schema, table
    relation: str | None
    clock: str
    owner: str | None
    runbook: str | None
    tags: str  # separated by commas, as in the views
    path: str
    description: str | None
    rules: dict[str, Any]  # the limits and the rest of what the verdict needs
    column_name: str | None = None
    reference_data: bool = False
    draft: bool = False
    refusal: str | None = None  # the mistake in its declaration
    judged_by: str | None = None  # none if the check is not measured
    is_selected: bool = False  # one that is not may still be measured, as an input of one that is

    @property
    def max_staleness_seconds(self) -> int | None:
        return self.rules.get("max_staleness_seconds")

    @property
    def title(self) -> str:
        """Its name for people, with its asset's where that is not plain from it."""
        is_plain = self.check_name.startswith(self.asset_name)
        return self.check_name if is_plain else f"{self.asset_name}: {self.check_name}"

    @property
    def selector(self) -> str:
        """What dbt's --select calls its model or exposure."""
        return f"exposure:{self.asset[2]}" if self.asset_kind == "exposure" else self.asset_name

    @property
    def names(self) -> set[str]:
        """What a user may call it: its name or its asset's, with or without source and version."""
        kind, _, name, *table = self.asset_id.split(".", 3)
        other_name = table[0] if kind == "source" else self.selector if kind == "exposure" else name
        return {self.check_id, self.check_name, self.asset_name, other_name}


class ClockWords(Struct, frozen=True):
    """How a clock is named to people."""

    label: str
    says: str
    says_with_no_column: str = "the newest value of its loaded_at_query"

    def on(self, check: Check) -> str:
        if "{}" in self.says and not check.column_name:
            return self.says_with_no_column
        return self.says.format(check.column_name)
