"""The command for a `dbt:` action, and whether one that exits 0 did what it was asked."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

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

    def complaint(self) -> str | None:
        """dbt only warns of a selector that matches nothing."""
        for selector in self.unmatched:
            if not _COMPARES.search(selector):
                return f"the selector `{selector}` matches nothing"
        if not any(map(_COMPARES.search, (*self.command, *self.unmatched))):
            with suppress(OSError, ValueError, KeyError):  # not every command writes results
                if not json.loads((self.artifacts / _RESULTS).read_bytes())["results"]:
                    return "the selection holds nothing to run"
        return None


@contextmanager
def dbt_action(
    words: list[str], name: str, project: Project, secrets: Secrets
) -> Iterator[DbtAction]:
    """The user's words, then the runner's project and target unless they name their own."""
    words, own_path = _without_option(words, "--target-path")
    is_retry = next((word for word in words if not word.startswith("-")), None) == "retry"
    usual = project.target_path if is_retry else f"{project.work_dir}/trigger-{_slug(name)}"
    kept = Path(project.directory, own_path or usual)
    seeds, to_mask = [kept / PARSE], secrets
    if is_retry:  # as by hand, it takes up the last run with any vars it noted, and replaces it
        seeds.append(kept / _RESULTS)
        with suppress(OSError, ValueError, KeyError):  # the next retry needs those vars unmasked
            earlier = json.loads((kept / _RESULTS).read_bytes())["args"]["vars"]
            project, to_mask = replace(project, vars=None), secrets.absent_from(str(earlier))

    given = {"--target" if word == "-t" else word.partition("=")[0] for word in words}
    with private_folder(kept, to_mask, *seeds) as artifacts:
        options = project.dbt_options(str(artifacts)).items()
        added = [word for flag, value in options if flag not in given for word in (flag, value)]
        yield DbtAction([find_dbt(), *words, *added], artifacts, secrets)


def _without_option(words: list[str], flag: str) -> tuple[list[str], str | None]:
    for at, word in enumerate(words):
        if word.startswith(f"{flag}="):
            return words[:at] + words[at + 1 :], word.partition("=")[2]
        if word == flag and words[at + 1 :]:
            return words[:at] + words[at + 2 :], words[at + 1]
    return words, None


def _slug(name: str) -> str:
    return re.sub(r"\W", "_", name)
