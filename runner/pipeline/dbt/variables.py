"""The environment variables as dbt has them, which may include those of a .env file."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path


def environment(dotenv: str | None) -> Mapping[str, str]:
    if not dotenv:
        return os.environ
    from dotenv import dotenv_values

    return {k: v for k, v in dotenv_values(dotenv).items() if v is not None} | dict(os.environ)


def dotenv_places() -> list[Path]:
    return [folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents)]


def find_dotenv(dbt_version: Callable[[], tuple[int, ...]]) -> str | None:
    """dbt 1.12 reads the nearest, v2 only that of the current folder, and older ones none."""
    nearest = next(filter(Path.is_file, dotenv_places()), None)
    if nearest is None or (version := dbt_version()) < (1, 12):
        return None
    return str(nearest) if version < (2, 0) or nearest.parent == Path.cwd() else None


def dbt_setting(name: str, variables: Mapping[str, str]) -> str | None:
    return variables.get(f"DBT_ENGINE_{name}") or variables.get(f"DBT_{name}")
