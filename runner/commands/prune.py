"""`shelflife prune`: delete old history."""

from datetime import timedelta

import click

from ..pipeline.history.pruning import prune as delete_old
from ..pipeline.history.store import History, ReadOnlyHistory
from ..pipeline.sensor import Sensor
from ..shared.console import say
from .options import DbtStyleCommand, Duration, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
@click.option("--older-than", type=Duration(), required=True, help="Such as `90 days`.")
@click.option("--dry-run", is_flag=True, help="Count what would go, and delete nothing.")
def prune(sensor: Sensor, older_than: timedelta, dry_run: bool) -> None:
    """Delete old history. Open incidents, cursors and each model's last build stay."""
    if sensor.project.select or sensor.project.exclude:
        raise click.UsageError("prune acts on the whole history; drop --select and --exclude.")
    compiled = sensor.compiled()
    dry_run |= compiled.plan.clock.is_what_if
    with sensor.connect(compiled, read_only=dry_run) as connection:
        history = (ReadOnlyHistory if dry_run else History)(connection, compiled.plan)
        counts = delete_old(history, older_than)
    listed = ", ".join(f"{count} {table.replace('_', ' ')}" for table, count in counts.items())
    say(f"{'Would delete' if dry_run else 'Deleted'} {listed}.")
