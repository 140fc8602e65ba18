"""The options that commands share."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..pipeline.sensor import open_sensor
from ..shared.durations import parse_duration
from ..shared.errors import ShelflifeError

Command = Callable[..., Any]


class Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> timedelta:
        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _dbt_env(name: str) -> list[str]:
    return [f"DBT_ENGINE_{name}", f"DBT_{name}"]


_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)

project_dir_option = click.option(
    "--project-dir",
    type=_FOLDER,
    envvar=_dbt_env("PROJECT_DIR"),
    help="The folder of dbt_project.yml. By default, this one or the nearest above it.",
)
log_format_option = click.option(
    "--log-format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    show_default=True,
    help="Event lines as key=value pairs or as JSON Lines.",
)
_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Say what would be sent and fired, and change nothing."
)
_metrics_file_option = click.option(
    "--metrics-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write each tick to this file, for Prometheus's textfile collector,"
    " which reads only files named *.prom.",
)
_SENSOR_OPTIONS = (
    project_dir_option,
    click.option(
        "--profiles-dir", type=_FOLDER, envvar=_dbt_env("PROFILES_DIR"), help="As in dbt."
    ),
    click.option("--profile", envvar=_dbt_env("PROFILE"), help="As in dbt."),
    click.option("--target", "-t", envvar=_dbt_env("TARGET"), help="As in dbt."),
    click.option("--vars", metavar="YAML", help="As in dbt."),
    click.option(
        "--select", "-s", multiple=True, help="Only these checks, in dbt's selector syntax."
    ),
    click.option("--exclude", multiple=True, help="Not these checks."),
    click.option(
        "--timeout",
        type=Duration(),
        default="5m",
        show_default=True,
        help="The time limit of each statement.",
    ),
)


def format_option(for_people: str, json_gives: str) -> Callable[[Command], Command]:
    """`--format`, which a command gets as `format_`."""
    return click.option(
        "--format",
        "format_",
        type=click.Choice([for_people, "json"], case_sensitive=False),
        default=for_people,
        show_default=True,
        help=f"json gives {json_gives}.",
    )


class DbtStyleCommand(click.Command):
    """Takes `--select a b`, as dbt does, by reading it as `--select a --select b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            if not word.startswith("-") and words[-2:-1] in (["--select"], ["-s"], ["--exclude"]):
                words.append(words[-2])
            words.append(word)
        return super().parse_args(ctx, words)


def find_project(project_dir: str | None) -> Path:
    candidates = [Path(project_dir)] if project_dir else [Path.cwd(), *Path.cwd().parents]
    for folder in candidates:
        if (folder / "dbt_project.yml").is_file():
            return folder
    raise ShelflifeError(
        f"There is no dbt_project.yml in {candidates[0]}. Run this in a dbt project, or pass"
        " --project-dir."
    )


def with_sensor(command: Command) -> Command:
    """Give a command dbt's options, and pass it a `sensor` on the project that they name."""

    @wraps(command)
    def wrapper(project_dir: str | None, timeout: timedelta, **options: Any) -> object:  # noqa: ANN401
        names = ("profiles_dir", "profile", "target", "vars", "select", "exclude")
        dbt_options = {name: options.pop(name) for name in names}
        sensor = open_sensor(find_project(project_dir), timeout.total_seconds(), **dbt_options)
        return command(sensor=sensor, **options)

    for option in reversed(_SENSOR_OPTIONS):
        wrapper = option(wrapper)
    return wrapper


def tick_options(command: Command) -> Command:
    """The options of `check` and `watch`."""
    return with_sensor(log_format_option(_dry_run_option(_metrics_file_option(command))))
