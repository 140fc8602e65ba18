"""Put drafts into the project's own YAML files. Each file takes all of its checks, or none."""

import os
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from ...pipeline.planning.packages import read_packages
from ...pipeline.planning.profile import renderer_for
from ...pipeline.sensor import Sensor
from ...shared.console import say
from ...shared.errors import ExitCode
from ...shared.files import replace_file
from ...shared.grouping import grouped
from .candidates import Omission
from .entries import NEW_FILE, Draft, Suggestions
from .merging import merged
from .schema_yml import counted, leftovers, listed
from .yaml_file import UnsafeError

_HAS_ONE = "Its entry has a Shelflife test already, which is disabled or not selected"


def write_suggestions(suggestions: Suggestions, sensor: Sensor) -> ExitCode:
    """Say what became of each file, and print the drafts of those that were left untouched."""
    project, for_new_sources = Path(sensor.project.directory), _file_for_new_sources(sensor)
    written, refused, omissions = list[Draft](), list[Draft](), list(suggestions.omissions)
    by_file = grouped(suggestions.drafts, lambda draft: draft.file or for_new_sources)
    for file, drafts in sorted(by_file.items()):
        checks = [draft for draft in drafts if not draft.is_setting]
        try:
            added = add_to_file(project / file, checks, project) if checks else []
        except UnsafeError as error:
            say(f"{file}: left untouched, because {error}.")
            refused += drafts
            continue
        labels = {draft.label for draft in added}
        omissions += [Omission(it.label, _HAS_ONE) for it in checks if it.label not in labels]

        settings = [draft for draft in drafts if draft.is_setting]
        unsafe = _add_settings(file, settings, project) if settings else []
        added += [draft for draft in settings if draft not in unsafe]
        if added:
            say(f"{file}: added {listed(list(dict.fromkeys(draft.label for draft in added)))}.")
        written += added
        refused += unsafe

    if text := leftovers(replace(suggestions, drafts=refused, omissions=omissions), written):
        click.echo(text)
    if written:
        say(f"Added {counted(written)}. Look them over, and run `shelflife status`.")
    if refused:
        say(f"Left to add by hand, from the printed drafts: {counted(refused)}.")
    elif not written:
        say("Nothing was changed: Shelflife found nothing that lacks a check and could take one.")
    return ExitCode.CANNOT_ACT if refused else ExitCode.FRESH


def _add_settings(file: str, settings: Sequence[Draft], project: Path) -> list[Draft]:
    """Returns those that could not be added. One of them does not keep the others out."""
    try:
        add_to_file(project / file, settings, project)
    except UnsafeError as error:
        if settings[1:]:
            halves = settings[: len(settings) // 2], settings[len(settings) // 2 :]
            return [draft for half in halves for draft in _add_settings(file, half, project)]
        say(f"{file}: left out the setting of {settings[0].label}, because {error}.")
        return list(settings)
    return []


def add_to_file(file: Path, drafts: Sequence[Draft], project: Path) -> list[Draft]:
    """The drafts that it did not have. A link is followed only within the project."""
    path = file.resolve()
    owner = next((folder for folder in path.parents if (folder / "dbt_project.yml").exists()), None)
    if owner != project.resolve():
        raise UnsafeError(f"it is {path}, which is in a package or outside the project")
    try:
        text, added = merged(path.read_bytes().decode() if path.exists() else "version: 2", drafts)
        if added:
            if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
                raise UnsafeError("it is read-only")
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text.encode())
    except UnicodeError:
        raise UnsafeError("it is not text in UTF-8") from None
    except OSError as error:
        raise UnsafeError(f"it cannot be replaced ({error.strerror})") from None
    return added


def _file_for_new_sources(sensor: Sensor) -> str:
    """In the first of `model-paths`."""
    project, dotenv = sensor.project, sensor.compiled().inputs.dotenv
    own, *_ = read_packages(project.directory, renderer_for(project, dotenv))
    return os.path.relpath(own.folders[0] / NEW_FILE, project.directory)
