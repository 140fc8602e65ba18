"""The schema.yml entries that name no model, which dbt v2 warns of and hides from macros.

Their checks would vanish with a renamed model. `shelflife.orphans_from_runner` makes each an error.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...shared.grouping import grouped
from .executable import UnusedEntry
from .templates import read_yaml, reading


def as_variables(directory: str, unused: Iterable[UnusedEntry]) -> dict[str, str]:
    """One variable for each entry that may declare a check, and their count. Empty if none does."""
    texts = [json.dumps(each, default=str) for each in _read(Path(directory), unused)]
    wanted = [text for text in texts if "shelflife" in text]
    variables = {f"SHELFLIFE_ORPHAN_{number}": text for number, text in enumerate(wanted)}
    return variables and variables | {"SHELFLIFE_ORPHANS": str(len(wanted))}


def _read(directory: Path, unused: Iterable[UnusedEntry]) -> Iterator[dict[str, Any]]:
    for path, entries in grouped(unused, lambda entry: entry.path).items():
        if not (directory / path).is_file():  # it is an installed package's
            continue
        with reading(path):
            file = read_yaml(directory / path)
        for kind in ("model", "seed", "snapshot"):
            for entry in file.get(f"{kind}s") or ():
                if (kind, entry["name"], path) in entries:
                    kept = {key: entry[key] for key in ("name", "config", "meta") if key in entry}
                    yield {"path": path, "kind": kind, "entry": kept, "tests": list(_tests(entry))}


def _tests(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Shelflife's generic tests on the entry and on its columns."""
    for place in (entry, *(entry.get("columns") or ())):
        column = {} if place is entry else {"column_name": place["name"]}
        for typed in place.get("data_tests") or place.get("tests") or ():
            test, given = _split({typed: {}} if isinstance(typed, str) else typed)
            config = given.get("config") or {}
            if test.startswith("shelflife.") and config.get("enabled") is not False:
                arguments = column | (given.get("arguments") or {})
                yield {"test": test, "name": given.get("name"), "arguments": arguments} | config


def _split(typed: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A test's name and properties, in either of the forms that dbt takes."""
    if "test_name" in typed:
        return typed["test_name"], typed
    [(test, given)] = typed.items()
    return test, given or {}
