"""`shelflife uninstall`: drop what the package has made."""

import click

from ...pipeline.sensor import Sensor
from ..options import DbtStyleCommand, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option("--yes", is_flag=True, help="Drop it all. The history cannot be brought back.")
def uninstall(sensor: Sensor, yes: bool) -> None:
    """List the views, history and stored failures of this project and target, to drop them."""
    from .removal import remove

    if sensor.project.select or sensor.project.exclude:
        raise click.UsageError("uninstall acts on the whole project; drop --select and --exclude.")
    remove(sensor, for_real=yes)
