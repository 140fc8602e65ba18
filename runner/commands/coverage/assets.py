"""Which assets have a check, as the macro `shelflife.coverage` prints it."""

import json
from math import floor

import click
from msgspec import Struct
from msgspec.structs import asdict

from ...pipeline.output.table import table_lines
from ...pipeline.planning.cache import Reply, ReplyCache
from ...pipeline.sensor import Sensor
from ...shared.console import printable
from ...shared.errors import NothingSelectedError

_HEADINGS = ("UNCHECKED", "TYPE", "DEPENDENT EXPOSURES", "DEPENDENT CHECKS")


class Asset(Struct, frozen=True):
    """A row of freshness_coverage."""

    asset_name: str
    is_checked: bool
    dependent_checks: int
    dependent_exposures: int
    resource_type: str
    is_opted_out: bool
    asset_id: str


class Coverage(Struct, frozen=True):
    assets: list[Asset]

    @property
    def checked(self) -> int:
        return sum(asset.is_checked for asset in self.assets)

    @property
    def unchecked(self) -> list[Asset]:
        return [asset for asset in self.assets if not (asset.is_checked or asset.is_opted_out)]

    @property
    def total(self) -> int:
        return self.checked + len(self.unchecked)

    @property
    def percent(self) -> float:
        return 100 * self.checked / self.total if self.total else 100

    def as_json(self) -> str:
        figures = {"checked": self.checked, "total": self.total, "percent": self.percent}
        return json.dumps(figures | {"assets": list(map(asdict, self.assets))}, indent=2)

    def as_table(self) -> str:
        heading, *rows = table_lines([_HEADINGS, *map(_cells, self.unchecked)])
        shown = floor(round(self.percent * 10, 6)) / 10  # down, so that only all is 100%
        summary = f"Checked: {self.checked:,} of {self.total:,} assets, or {shown:g}%."
        if opted_out := len(self.assets) - self.total:
            summary += f" That leaves aside {opted_out:,} with `shelflife: false`."
        return "\n".join([click.style(heading, bold=True), *rows, "", summary]) if rows else summary


def read_coverage(sensor: Sensor) -> Coverage:
    """A selector that matches nothing is an error, since it would flatter the figure."""
    cache = ReplyCache(sensor.project, sensor.lock_timeout, "coverage", Reply[Coverage])
    reply = cache.cached() or cache.compile()
    if reply.remarks or not reply.printed.assets:
        raise NothingSelectedError(
            " ".join(reply.remarks) or "No model, source or snapshot is selected."
        )
    return Coverage(sorted(reply.printed.assets, key=_most_needed_first))


def _most_needed_first(asset: Asset) -> tuple[int, bool, str]:
    """Of equals a source comes first, since a check on it serves all that is built from it."""
    dependents = asset.dependent_exposures + asset.dependent_checks
    return -dependents, asset.resource_type != "source", asset.asset_name


def _cells(asset: Asset) -> tuple[str, ...]:
    counts = asset.dependent_exposures, asset.dependent_checks
    return printable(asset.asset_name), asset.resource_type, *(f"{count:,}" for count in counts)
