"""Resolve --select and --exclude with `dbt ls`, and hand the result to a macro."""

import json
from collections.abc import Mapping
from functools import reduce
from hashlib import md5
from pathlib import Path

from msgspec import Struct

from ...shared.redaction import MASK
from .executable import Dbt
from .project import Project

_DIGESTS_PER_VARIABLE = 2000  # Windows allows a variable 32,767 characters


class Selection(Struct, frozen=True):
    ids: list[str] | None  # none if neither option was given
    unmatched: list[str]

    def as_variables(self) -> dict[str, str]:
        """For `shelflife.runner_selection`. Thousands of ids would not fit on a command line."""
        if self.ids is None:
            return {"SHELFLIFE_SELECTED_PARTS": ""}
        digests = [md5(id_.encode(), usedforsecurity=False).hexdigest()[:14] for id_ in self.ids]
        starts = range(0, len(digests), _DIGESTS_PER_VARIABLE)
        return {"SHELFLIFE_SELECTED_PARTS": str(len(starts))} | {
            f"SHELFLIFE_SELECTED_{n}": " ".join(digests[at : at + _DIGESTS_PER_VARIABLE])
            for n, at in enumerate(starts)
        }


def select(dbt: Dbt, project: Project, artifacts: Path, variables: Mapping[str, str]) -> Selection:
    terms = [word for term in project.select for word in ("--select", term)]
    terms += [word for term in project.exclude for word in ("--exclude", term)]
    if not terms:
        return Selection(None, [])
    command = ["ls", *terms, "--output", "json", "--output-keys", "unique_id"]
    command += project.dbt_words(str(artifacts))
    output = dbt.run(command)
    ids = [json.loads(line)["unique_id"] for line in output.printed if line.startswith("{")]
    if any(MASK in id_ for id_ in ids):
        dbt.run([*command, "--write-json"])
        ids = _unmasked(set(ids), artifacts / "manifest.json", variables)
    return Selection(ids, output.unmatched)


def _unmasked(ids: set[str], manifest: Path, variables: Mapping[str, str]) -> list[str]:
    """dbt v1 masks the value of a secret variable even where it is part of a name."""
    secrets = [
        v for name, v in variables.items() if name.startswith("DBT_ENV_SECRET") and v.strip()
    ]
    graph = json.loads(manifest.read_bytes())
    return [
        id_
        for id_ in (*graph["nodes"], *graph["sources"], *graph["exposures"])
        if reduce(lambda text, secret: text.replace(secret, MASK), secrets, id_) in ids
    ]
