"""`shelflife coverage`: what nobody checks."""

from contextlib import suppress

import click

from ...pipeline.sensor import Sensor
from ...shared.console import say
from ...shared.errors import ExitCode
from ..options import DbtStyleCommand, format_option, with_sensor


def _percent(given: str) -> float:
    """A fraction such as 0.8 is refused, since nearly any project would pass it."""
    with suppress(ValueError):
        percent = float(given.strip().removesuffix("%"))
        if percent == 0 or 1 <= percent <= 100:
            return percent
    raise ValueError(f"{given} is not a percentage from 1 to 100, such as 80.")


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option(
    "--fail-under",
    type=_percent,
    metavar="PERCENT",
    help="Exit 1 if a smaller share of the assets has a check.",
)
@format_option("table", json_gives="the share, and the rows of freshness_coverage")
def coverage(sensor: Sensor, fail_under: float | None, format_: str) -> ExitCode:
    """List the models, sources and snapshots with no check, by how much depends on them."""
    from .assets import read_coverage

    found = read_coverage(sensor)
    click.echo(found.as_json() if format_ == "json" else found.as_table())
    if fail_under is not None and found.percent < fail_under:
        say(f"That is under {fail_under:g}%. `shelflife suggest --select NAME` drafts a check.")
        return ExitCode.VIOLATION
    return ExitCode.FRESH
