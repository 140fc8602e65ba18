"""The command for a `dbt:` action, and whether one that exits 0 did what it was asked."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import warning_of
from ...shared.redaction import Secrets
from ..dbt.artifacts import PARSE, private_folder
from ..dbt.executable import find_dbt
from ..dbt.project import Project

_RESULTS = "run_results.json"
_UNMATCHED = re.compile(r"The selection criterion '(?:fqn:)?(.*)' does not match")
# These ask what has changed or failed since another run, and "nothing" is a fair answer.
_COMPARES = re.compile(r"\b(state|result|source_status):|^retry$|'(state|result|source_status)'")


class DbtAction(Struct, frozen=True):
    command: list[str]
    artifacts: Path
    secrets: Secrets
    unmatched: list[str] = []

    def read(self, line: str) -> str:
        """Take note of a line that dbt printed, and return it with no secret."""
        line = self.secrets.redact(line)
        self.unmatched.extend(_UNMATCHED.findall(line))
        return line

    def why_it_did_nothing(self) -> str | None:
        """dbt only warns of a selector that matches nothing."""
        for selector in self.unmatched:
            if not _COMPARES.search(selector):
                return f"the selector `{selector}` matches nothing"
        may_be_empty = any(map(_COMPARES.search, (*self.command, *self.unmatched)))
        is_empty = not may_be_empty and _run_results(self.artifacts).get("results") == []
        return "the selection holds nothing to run" if is_empty else None


@contextmanager
def dbt_action(
    words: list[str], name: str, project: Project, secrets: Secrets
) -> Iterator[DbtAction]:
    """The user's words, then the runner's project and target unless they name their own."""
    words, own_path = _without_option(words, "--target-path")
    is_retry = next((word for word in words if not word.startswith("-")), None) == "retry"
    own_folder = f"{project.work_dir}/trigger-" + re.sub(r"\W", "_", name)
    usual = project.target_path if is_retry else own_folder
    kept = Path(project.directory, own_path or usual)
    seeds, to_mask = [kept / PARSE], secrets
    if is_retry:  # as by hand, it reads the last run's results, and replaces them
        seeds.append(kept / _RESULTS)
        # It takes that run's vars, if dbt noted any. They stay unmasked, for the next retry.
        if "vars" in (earlier := _run_results(kept).get("args", {})):
            project = replace(project, vars=None)
            to_mask = secrets.absent_from(str(earlier["vars"]))

    given = {"--target" if word == "-t" else word.partition("=")[0] for word in words}
    with private_folder(kept, to_mask, *seeds) as artifacts:
        added = project.dbt_words(str(artifacts), without=given)
        yield DbtAction([find_dbt(), *words, *added], artifacts, secrets)


def _run_results(folder: Path) -> dict[str, Any]:
    with warning_of("Cannot read the results of dbt's run", OSError, ValueError):
        if (folder / _RESULTS).exists():  # not every command writes them
            return dict(json.loads((folder / _RESULTS).read_bytes()))
    return {}


def _without_option(words: list[str], flag: str) -> tuple[list[str], str | None]:
    for at, word in enumerate(words):
        if word.startswith(f"{flag}="):
            return words[:at] + words[at + 1 :], word.partition("=")[2]
        if word == flag and words[at + 1 :]:
            return words[:at] + words[at + 2 :], words[at + 1]
    return words, None
