"""Which dbt project, on which target."""

import os
from collections.abc import Container
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from .variables import dbt_setting


def target_path(project_dir: Path) -> Path:
    return project_dir / (dbt_setting("TARGET_PATH", os.environ) or "target")


class Project(Struct, frozen=True):
    """dbt's own options, as the user gave them. Paths are absolute."""

    directory: str
    target_path: str
    profiles_dir: str | None = None
    profile: str | None = None
    target: str | None = None
    vars: str | None = None
    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def work_dir(self) -> str:
        """Where the runner's dbt calls write, so that the user's `run_results.json` survives."""
        return f"{self.target_path}/shelflife"

    def on(self, target: "Target") -> "Project":
        """With the target that the plan was compiled for spelt out, wherever dbt took it from."""
        return replace(self, profiles_dir=target.folder, profile=target.profile, target=target.name)

    def dbt_words(self, artifacts: str, without: Container[str] = ()) -> list[str]:
        options = {
            "--project-dir": self.directory,
            "--profiles-dir": self.profiles_dir,
            "--profile": self.profile,
            "--target": self.target,
            "--vars": self.vars,
            "--target-path": artifacts,
            "--log-path": artifacts,
        }
        given = [(flag, value) for flag, value in options.items() if value is not None]
        return [word for option in given if option[0] not in without for word in option]


class Target(Struct, frozen=True):
    """What the runner needs of the profile. It holds no secret."""

    name: str
    all_names: tuple[str, ...]
    adapter: str
    threads: int
    duckdb_file: str | None  # set when the profile is a local file and nothing more
    profile: str
    folder: str  # of profiles.yml
    is_in_memory: bool = False
    address: str = ""  # a digest that tells one server or file from another
    is_confined: bool = False  # SQL may touch nothing but `duckdb_file`. See sharing.py
