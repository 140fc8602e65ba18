"""`shelflife test-alert`: send a test message."""

import click

from ..pipeline.config.reading import read_settings
from ..shared.console import say
from ..shared.errors import ExitCode
from .options import DbtStyleCommand, find_project, project_dir_option


@click.command("test-alert", cls=DbtStyleCommand)
@click.argument("channel", required=False)
@project_dir_option
def test_alert(channel: str | None, project_dir: str | None) -> ExitCode:
    """Send a test message to CHANNEL, or to every channel. Needs no warehouse.

    On PagerDuty it opens a page and resolves it.
    """
    from ..pipeline.alerts.delivery import deliver
    from ..pipeline.alerts.message import sample_alert

    settings = read_settings(str(find_project(project_dir)))
    for mistake in dict.fromkeys(settings.mistakes.values()):
        say(f"Error: {mistake}")
    if settings.mistakes and not settings.reachable:
        return ExitCode.CANNOT_ACT
    channels = settings.channels_named(channel)
    failures = deliver({each: sample_alert(each.name) for each in channels})
    for each in channels:
        say(f"{each.name}: {failures.get(each.name, 'Delivered.')}")
    return ExitCode.CANNOT_ACT if failures or settings.mistakes else ExitCode.FRESH
