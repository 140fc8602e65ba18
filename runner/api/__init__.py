"""The Python API, which docs/python.md describes."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from ..shared.errors import NothingSelectedError
from .results import Check, Verdict

Folder = str | PathLike[str]
Names = str | Iterable[str]


def status(  # noqa: PLR0913 - dbt's options
    project_dir: Folder,
    *,
    select: Names | None = None,
    exclude: Names = (),
    target: str | None = None,
    profile: str | None = None,
    profiles_dir: Folder | None = None,
    vars: Mapping[str, object] | None = None,  # noqa: A002 - dbt's word
    timeout: float = 300,
) -> list[Verdict]:
    """Measure the checks of a dbt project, and return at least one verdict, worst first.

    It records, sends and prints nothing. The keywords are dbt's options, and `timeout` is the
    seconds that each statement may take.

    Raises `NothingSelectedError` if a selector selects no check or none is left, and
    `ShelflifeError` if it cannot check. Stale data and a broken table are verdicts, not errors.
    """
    from .asking import ask

    options = _options(target, profile, profiles_dir, vars, timeout)
    return ask(Path(project_dir), "status", options | _selection(select, exclude), list[Verdict])


def checks(  # noqa: PLR0913 - dbt's options
    project_dir: Folder,
    *,
    select: Names | None = None,
    exclude: Names = (),
    target: str | None = None,
    profile: str | None = None,
    profiles_dir: Folder | None = None,
    vars: Mapping[str, object] | None = None,  # noqa: A002 - dbt's word
    timeout: float = 300,
) -> list[Check]:
    """The checks that `status` would measure, in the order of their ids, without measuring them.

    It needs the warehouse only when the project has changed. The rest is as for `status`.
    """
    from .asking import ask

    options = _options(target, profile, profiles_dir, vars, timeout)
    return ask(Path(project_dir), "checks", options | _selection(select, exclude), list[Check])


def run_key(  # noqa: PLR0913 - dbt's options
    project_dir: Folder,
    name: str,
    *,
    watch: Names,
    target: str | None = None,
    profile: str | None = None,
    profiles_dir: Folder | None = None,
    vars: Mapping[str, object] | None = None,  # noqa: A002 - dbt's word
    timeout: float = 300,
) -> str | None:
    """The key under which a new `when: refreshed` trigger of this name would start a run now.

    `watch` names checks, or assets that have one. The key changes when their data does. It is
    None while one of them is in violation or has no data. The rest is as for `status`.
    """
    from .asking import ask

    options = _options(target, profile, profiles_dir, vars, timeout)
    return ask(Path(project_dir), "run_key", options, str, name=name, watch=_listed(watch)) or None


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _selection(select: Names | None, exclude: Names) -> dict[str, object]:
    selected = [] if select is None else _listed(select)
    if select is not None and not selected:
        raise NothingSelectedError("`select` is empty. Leave it out to take every check.")
    return {"select": selected, "exclude": _listed(exclude)}


def _options(
    target: str | None,
    profile: str | None,
    profiles_dir: Folder | None,
    variables: Mapping[str, object] | None,
    timeout: float,
) -> dict[str, object]:
    if not timeout > 0:
        raise ValueError("timeout must be a number of seconds above 0.")
    return {
        "target": target,
        "profile": profile,
        "profiles_dir": None if profiles_dir is None else str(Path(profiles_dir).resolve()),
        "vars": json.dumps(dict(variables), default=str) if variables else None,
        "timeout": timeout,
    }
