"""The target of profiles.yml that dbt would use."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...shared.hashing import short_hash
from ...shared.redaction import remember_credentials
from ..warehouse.drivers import is_embedded
from .project import Project, Target
from .templates import Renderer, parse_yaml, read_yaml, reading
from .variables import dbt_setting, environment

_PLAIN_DUCKDB_KEYS = {"database", "schema", "path", "keep_open", "retries", "disable_transactions"}


@dataclass(frozen=True)
class Profile:
    target: Target
    settings: dict[str, Any] = field(repr=False)  # all but `type` and `threads`
    local_file: str | None  # of a DuckDB target


def renderer_for(project: Project, dotenv: str | None) -> Renderer:
    with reading("--vars"):
        return Renderer(environment(dotenv), parse_yaml(project.vars or ""))


def profile_in(folder: str) -> str:
    """How an error names it."""
    return f"the project's profile from {folder}/profiles.yml"


def read_profile(project: Project, dotenv: str | None) -> Profile:
    """`project` already has the options that the environment sets. This adds those of .env."""
    renderer = renderer_for(project, dotenv)
    variables = renderer.variables
    remember_credentials(variables)
    with reading(f"{project.directory}/dbt_project.yml"):
        declared = read_yaml(Path(project.directory, "dbt_project.yml")).get("profile")
        name = project.profile or dbt_setting("PROFILE", variables) or renderer.render(declared)
        if not name:
            raise ValueError("'profile' is a required property")

    usual = Path.cwd() if Path("profiles.yml").exists() else Path.home() / ".dbt"
    folder = Path(
        project.profiles_dir or dbt_setting("PROFILES_DIR", variables) or usual
    ).absolute()
    with reading(profile_in(str(folder))):
        if not (profile := read_yaml(folder / "profiles.yml").get(name)):
            raise ValueError(f"Could not find profile named '{name}'")
        chosen = project.target or dbt_setting("TARGET", variables)
        chosen = chosen or renderer.render(profile.get("target", "default"))
        if chosen not in profile["outputs"]:
            raise ValueError(f"The profile '{name}' does not have a target named '{chosen}'")
        settings = renderer.render(profile["outputs"][chosen])
        remember_credentials(settings)
        if "type" not in settings:
            raise ValueError("'type' is a required property")
        adapter, threads = settings.pop("type"), int(settings.pop("threads", None) or 1)
        file = _local_file(settings.get("path")) if is_embedded(adapter) else None

    is_plain = {key for key, value in settings.items() if value} <= _PLAIN_DUCKDB_KEYS
    names = tuple(map(str, profile["outputs"]))
    plain_file = file if is_plain else None
    in_memory = is_embedded(adapter) and _is_in_memory(settings)
    place = file or [settings.get(key) for key in ("host", "port", "account", "path")]
    address = short_hash(place, 16)
    target = Target(
        str(chosen), names, adapter, threads, plain_file, name, str(folder), in_memory, address
    )
    return Profile(target, settings, file)


def _is_in_memory(settings: dict[str, Any]) -> bool:
    """With no path it is in memory, unless `database` names one that is attached."""
    path, database = settings.get("path") or ":memory:", settings.get("database") or "memory"
    return (path, database) == (":memory:", "memory")


def _local_file(path: str | None) -> str | None:
    """Not `:memory:` or a URL. A Windows drive's colon comes second."""
    if not path or ":" in Path(path).as_posix()[2:]:
        return None
    return str(Path(path).expanduser().absolute())
