"""The Python API, which docs/python.md describes."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from .verdict import Verdict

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

    Raises `NothingSelectedError` if a selector matches nothing or no check is selected, and
    `ShelflifeError` if it cannot check. Stale data and a broken table are verdicts, not errors.
    """
    from .asking import ask

    options = _options(target, profile, profiles_dir, vars, timeout)
    selected = None if select is None else _listed(select)
    arguments = {"select": selected, "exclude": _listed(exclude), **options}
    return ask(Path(project_dir), "status", arguments, list[Verdict])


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
    arguments = {"name": name, "watch": _listed(watch), **options}
    return ask(Path(project_dir), "run_key", arguments, str) or None


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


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
