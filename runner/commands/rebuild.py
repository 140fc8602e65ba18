"""`shelflife rebuild`: build what the checks need, now."""

from datetime import timedelta

import click

from ..pipeline.sensor import Sensor
from ..shared.errors import ExitCode
from ..shared.stopping import uninterrupted
from .options import DbtStyleCommand, Duration, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option("--within", type=Duration(), help="Also for checks that would fail within this time.")
@click.option(
    "--behind",
    is_flag=True,
    help="Also every table whose inputs have moved since it was built, whatever its limit.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Build nothing. Print one dbt selector a line, and the reasons on standard error.",
)
def rebuild(sensor: Sensor, within: timedelta | None, behind: bool, dry_run: bool) -> ExitCode:
    """Run `dbt build` on just the models that failing checks need."""
    from ..pipeline.triggers.by_hand import RebuildByHand

    by_hand = RebuildByHand(sensor, within or timedelta(), behind=behind)
    if dry_run:
        for selector in by_hand.dry_run():
            click.echo(selector)
        return ExitCode.FRESH
    with uninterrupted():  # a claim that is not given up bars other rebuilds for some minutes
        return ExitCode.FRESH if by_hand.run() else ExitCode.CANNOT_ACT
