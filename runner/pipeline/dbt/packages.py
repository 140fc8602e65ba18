"""Where the files of a project and of its installed packages are."""

from pathlib import Path

from msgspec import Struct

from .templates import Renderer, read_yaml, reading
from .variables import dbt_setting

_USUAL_FOLDERS = {
    "model-paths": ["models"],
    "macro-paths": ["macros"],
    "test-paths": ["tests"],
    "seed-paths": ["seeds"],
    "snapshot-paths": ["snapshots"],
    "analysis-paths": ["analyses"],
    "function-paths": ["functions"],
}
_SETTINGS_FILES = (
    "dbt_project.yml",
    "packages.yml",
    "dependencies.yml",
    "package-lock.yml",
    "selectors.yml",
    "vars.yml",
    "catalogs.yml",
    ".dbtignore",
)


class Package(Struct, frozen=True):
    name: str
    folders: list[Path]
    files: list[Path]
    packages_folder: Path


def read_packages(directory: str, renderer: Renderer) -> list[Package]:
    """The project comes first."""
    project = _package(Path(directory), renderer)
    installed = sorted(project.packages_folder.glob("*/dbt_project.yml"))
    return [project, *(_package(file.parent, renderer) for file in installed)]


def _package(root: Path, renderer: Renderer) -> Package:
    with reading(f"{root}/dbt_project.yml"):
        settings = read_yaml(root / "dbt_project.yml")
        lists = {key: value for key, value in settings.items() if key.endswith("-paths") and value}
        folders = [
            root / path
            for paths in renderer.render(_USUAL_FOLDERS | lists).values()
            for path in ([paths] if isinstance(paths, str) else paths)
        ]
        declared = renderer.render(settings.get("packages-install-path")) or "dbt_packages"
        packages = root / (dbt_setting("PACKAGES_INSTALL_PATH", renderer.variables) or declared)
    files = [packages, *(root / name for name in _SETTINGS_FILES)]
    return Package(settings.get("name", ""), folders, files, packages)
