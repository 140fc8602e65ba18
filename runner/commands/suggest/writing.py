"""Put drafts into the project's own YAML files."""

import os
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from ...pipeline.dbt.packages import read_packages
from ...pipeline.dbt.profile import renderer_for
from ...pipeline.sensor import Sensor
from ...shared.console import say
from ...shared.errors import ExitCode
from ...shared.files import replace_file
from ...shared.grouping import grouped
from .candidates import HAS_A_TEST, Omission
from .entries import HOW_TO_CONFIRM, NEW_FILE, Draft, Suggestions
from .merging import Merged, merged
from .schema_yml import counted, leftovers, listed
from .yaml_file import UnsafeError


def write_suggestions(suggestions: Suggestions, sensor: Sensor) -> ExitCode:
    """Say what became of each file, and print the drafts that could not be added in any form."""
    project, for_new_sources = Path(sensor.project.directory), _file_for_new_sources(sensor)
    written, refused, omissions = list[Draft](), list[Draft](), list(suggestions.omissions)
    outcomes = list[tuple[str, str, str]]()  # the file, why a draft is not in it, and its label
    pending = list(suggestions.drafts)
    while pending:
        by_file, pending = grouped(pending, lambda draft: draft.file or for_new_sources), []
        for file, drafts in by_file.items():
            added, unsafe = add_to_file(project / file, drafts, project)
            written += added
            pending += [other for draft, _ in unsafe for other in draft.otherwise]
            refused += [draft for draft, _ in unsafe if not draft.otherwise]
            outcomes += [(file, "", draft.label) for draft in added]
            outcomes += [(file, why, draft.label) for draft, why in unsafe if not draft.otherwise]
            placed = {draft.label for draft in added} | {draft.label for draft, _ in unsafe}
            omissions += [Omission(it.label, HAS_A_TEST) for it in drafts if it.label not in placed]

    for (file, why), some in sorted(grouped(outcomes, lambda outcome: outcome[:2]).items()):
        labels = listed(list(dict.fromkeys(label for *_, label in some)))
        say(f"{file}: left out {labels}, because {why}." if why else f"{file}: added {labels}.")
    if text := leftovers(replace(suggestions, drafts=refused, omissions=omissions), written):
        click.echo(text)
    if written:
        say(f"Added {counted(written)}. Look them over, and run `shelflife status`.")
    if any(draft.checks for draft in written):
        say(HOW_TO_CONFIRM)
    if refused:
        say(f"Left to add by hand, from the printed drafts: {counted(refused)}.")
    elif not written:
        say("Nothing was changed: Shelflife found nothing that lacks a check and could take one.")
    return ExitCode.CANNOT_ACT if refused else ExitCode.FRESH


def add_to_file(
    file: Path, drafts: Sequence[Draft], project: Path
) -> tuple[list[Draft], list[tuple[Draft, str]]]:
    """The drafts that were added, and those that cannot be, each with the reason."""
    try:
        result = _merged_on_disk(file.resolve(), drafts, project)
    except UnsafeError as error:
        why = str(error)
    except UnicodeError:
        why = "it is not text in UTF-8"
    except OSError as error:
        why = f"it cannot be replaced ({error.strerror})"
    else:
        return result.added, result.refused
    return [], [(draft, why) for draft in drafts]


def _merged_on_disk(path: Path, drafts: Sequence[Draft], project: Path) -> Merged:
    """A link is followed only within the project."""
    owner = next((folder for folder in path.parents if (folder / "dbt_project.yml").exists()), None)
    if owner != project.resolve():
        raise UnsafeError(f"it is {path}, which is in a package or outside the project")
    result = merged(path.read_bytes().decode() if path.exists() else "version: 2", drafts)
    if result.added:
        if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise UnsafeError("it is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, result.text.encode())
    return result


def _file_for_new_sources(sensor: Sensor) -> str:
    """In the first of `model-paths`."""
    project, dotenv = sensor.project, sensor.compiled().inputs.dotenv
    own, *_ = read_packages(project.directory, renderer_for(project, dotenv))
    return os.path.relpath(own.folders[0] / NEW_FILE, project.directory)
