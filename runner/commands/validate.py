"""`shelflife validate`: check shelflife.yml against the project."""

import click

from ..pipeline.config.reading import read_settings
from ..pipeline.config.validation import validate_for_project
from ..pipeline.sensor import Sensor
from ..shared.console import say
from ..shared.errors import ExitCode
from .options import DbtStyleCommand, with_sensor


@click.command(cls=DbtStyleCommand)
@with_sensor
def validate(sensor: Sensor) -> ExitCode:
    """Check shelflife.yml against the project, for CI. Needs no secret, and sends nothing."""
    from ..pipeline.rebuilding.blocked import ONLY_APPENDS, only_appending

    compiled, declared = sensor.compiled(), read_settings(sensor.project.directory)
    in_settings = validate_for_project(declared, compiled.plan, compiled.target).mistakes
    refused = [f"{c.check_name}: {c.refusal}." for c in compiled.plan.checks if c.refusal]
    mistakes = dict.fromkeys([*in_settings.values(), *refused, *compiled.remarks])
    if any(trigger.when == "due" for trigger in declared.triggers):
        for name in only_appending(compiled.plan):
            say(f"Warning: {name} is never rebuilt: {ONLY_APPENDS}.")
    for line in [f"Error: {mistake}" for mistake in mistakes] or ["No mistake was found."]:
        say(line)
    return ExitCode.CANNOT_CHECK if mistakes else ExitCode.FRESH
