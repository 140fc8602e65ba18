"""`shelflife uninstall`: drop what the package has made."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..options import DbtStyleCommand, with_sensor

if TYPE_CHECKING:
    from ...pipeline.sensor import Sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option("--yes", is_flag=True, help="Drop it all. The history cannot be brought back.")
def uninstall(sensor: Sensor, yes: bool) -> None:
    """List the views, history and stored failures of this project and target, to drop them."""
    from .removal import remove

    if sensor.project.select or sensor.project.exclude:
        raise click.UsageError("uninstall acts on the whole project; drop --select and --exclude.")
    remove(sensor, for_real=yes)
