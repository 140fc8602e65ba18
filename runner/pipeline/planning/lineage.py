"""What depends on what."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from .checks import Check


class Asset(Struct, frozen=True):
    """A node of the lineage. Most fields after `parents` are for the SQL that finds causes."""

    placed_id: str
    placed_name: str
    kind: str
    relation_key: str | None
    parents: tuple[str, ...]
    lineage_position: int
    height: int  # the longest path down from it
    upstream: str | None
    feed_seconds: int | None
    reads_tables: bool
    never_ages: bool = False  # a seed, or a source that has opted out


class Exposure(Struct, frozen=True):
    exposure_id: str
    exposure_name: str
    label: str  # its name, if it has none
    exposure_type: str
    exposure_owner: str | None
    exposure_url: str | None
    parents: tuple[str, ...]


class Lineage(Struct, frozen=True, dict=True):
    assets: dict[str, Asset]  # by id; a source that nothing reads is not among them
    exposures: list[Exposure]
    exposure_status: str | None  # a select of each one's, with a slot for the verdicts

    def ancestors(self, ids: Iterable[str]) -> set[str]:
        """The ids of these assets, and of all that they depend on."""
        found, unseen = set[str](), list(ids)
        while unseen:
            if (id_ := unseen.pop()) not in found:
                found.add(id_)
                unseen += self.parents(id_)
        return found

    def parents(self, asset_id: str) -> tuple[str, ...]:
        return self.assets[asset_id].parents if asset_id in self.assets else ()

    def downstream(self, check: Check) -> list[Exposure]:
        """The exposures that depend on the check's asset, or are it."""
        return [exposure for exposure, above in self._reach if check.asset_id in above]

    @cached_property
    def _reach(self) -> list[tuple[Exposure, set[str]]]:
        return [(exposure, self.ancestors([exposure.exposure_id])) for exposure in self.exposures]
