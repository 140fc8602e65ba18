"""Resolve --select and --exclude with `dbt ls`, and hand the result to a macro."""

import json
from collections.abc import Callable, Mapping, Set
from functools import reduce
from hashlib import md5
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...shared.redaction import MASK
from ..dbt.executable import Dbt
from ..dbt.project import Project
from .checks import FOLDER_TEST
from .reply import read_reply

_DIGESTS_PER_VARIABLE = 2000  # Windows allows a variable 32,767 characters
_NO_NODE = "The selector `{}` matches nothing."
_NO_CHECK = "The selector `{}` selects no check. Declare one, or leave the selector out."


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


class _Declared(Struct, frozen=True):
    """What decides whether a selector selects a check, as in `shelflife.checks_to_measure`."""

    asset_id: str
    asset_name: str
    is_selected: bool = False
    test_id: str | None = None
    by_folder_test: bool | None = None

    @property
    def plain_selector(self) -> str:
        kind = self.asset_id.partition(".")[0]
        return f"{kind}:{self.asset_name}" if kind in {"source", "exposure"} else self.asset_name

    def is_among(self, ids: Set[str]) -> bool:
        is_by_folder = bool(self.by_folder_test) and FOLDER_TEST in ids
        return is_by_folder or (self.test_id or self.asset_id) in ids


class _Checks(Struct, frozen=True):
    checks: list[_Declared]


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


def remarks_on(selection: Selection) -> list[str]:
    return [_NO_NODE.format(selector) for selector in selection.unmatched]


def remarks_on_plan(
    plan: str, project: Project, whole: Selection, resolve: Callable[[Project], Selection]
) -> list[str]:
    """A sentence for each selector that selects no check, whatever --exclude takes away.

    dbt lists only what all selectors select together. So it is asked again for each, except for
    one that is simply the name of an asset with a selected check.
    """
    selectors = dict.fromkeys(word for term in project.select for word in term.split())
    if not selectors:
        return []
    checks = read_reply(plan.encode(), _Checks).checks
    settled = {check.plain_selector for check in checks if check.is_selected}
    settled.update(whole.unmatched)
    remarks = []
    for selector in (it for it in selectors if it not in settled):
        is_alone = len(selectors) == 1 and not project.exclude
        own = whole if is_alone else resolve(replace(project, select=(selector,), exclude=()))
        if not (ids := set(own.ids or ())):
            remarks.append(_NO_NODE.format(selector))
        elif not any(check.is_among(ids) for check in checks):
            remarks.append(_NO_CHECK.format(selector))
    return remarks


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
