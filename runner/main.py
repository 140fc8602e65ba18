"""The `shelflife` program: its commands, and how each of them ends."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Any

import click

from .commands.check import check
from .commands.coverage import coverage
from .commands.demo import demo
from .commands.explain import explain
from .commands.prune import prune
from .commands.rebuild import rebuild
from .commands.report import report
from .commands.silence import silence
from .commands.status import status
from .commands.suggest import suggest
from .commands.test_alert import test_alert
from .commands.uninstall import uninstall
from .commands.validate import validate
from .commands.violations import violations
from .commands.wait import wait
from .commands.watch import watch
from .shared.console import discard_unwritable, say
from .shared.errors import ExitCode, as_shelflife_error
from .shared.stopping import stop_on_signals


class Commands(click.Group):
    """Ends with the code that a command returns. A failure is one line, and never code 0 or 1."""

    def invoke(self, ctx: click.Context) -> Any:  # noqa: ANN401
        stop_on_signals()
        if isinstance(sys.stdout, TextIOWrapper):  # the log must not depend on a scheduler's locale
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # skips the collection at exit: a tenth of a small tick
        try:
            code = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:  # noqa: BLE001 - Python's own exit code, 1, means a violation
            say(f"Error: {as_shelflife_error(error)}")
            code = ExitCode.CANNOT_CHECK
        except KeyboardInterrupt:
            say("Stopped before the end.")
            code = ExitCode.CANNOT_CHECK
        discard_unwritable()
        ctx.exit(code or ExitCode.FRESH)


@click.group(
    cls=Commands,
    commands=[
        check,
        watch,
        wait,
        rebuild,
        status,
        violations,
        prune,
        silence,
        validate,
        test_alert,
        explain,
        coverage,
        suggest,
        report,
        demo,
        uninstall,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="dbt-shelflife", prog_name="shelflife")
def cli() -> None:
    """Is this data as fresh as we promised, and if not, whose fault is it?

    \b
    Exit codes: 0 no violation; 1 a violation; 2 could not check;
    3 checked, but shelflife.yml, an alert, a trigger, the log or the recording failed.
    """
