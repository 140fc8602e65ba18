"""Where the state tables may be, as far as can be told without dbt."""

import re
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from ..dbt.profile import read_profile, renderer_for
from ..dbt.project import Project
from ..dbt.templates import read_yaml, reading


class StateHome(Struct, frozen=True):
    database: str | None  # none for the login's own
    schemas: frozenset[str]  # in lower case
    prefix_pattern: str  # matches what `shelflife.prefix_of` gives on any warehouse


def guess_state_home(project: Project, dotenv: str | None) -> StateHome:
    """The schemas are those that dbt's own naming rules, and the usual override, would give."""
    profile = read_profile(project, dotenv)
    target = profile.settings | {"name": profile.target.name, "type": profile.target.adapter}
    renderer = replace(renderer_for(project, dotenv), target=target)
    with reading(f"{project.directory}/dbt_project.yml"):
        level = settings = read_yaml(Path(project.directory, "dbt_project.yml"))
        config: dict[str, object] = {}
        for key in ("models", "shelflife", "freshness"):
            level = level.get(key) or {}
            config |= {name.removeprefix("+"): value for name, value in level.items()}
        database, custom = renderer.render([config.get("database"), config.get("schema")])
        name = renderer.render(settings["name"]).lower()

    own = profile.settings.get("schema") or "main"
    schemas = [own, f"{own}_{custom}", custom] if custom else [own]
    return StateHome(
        database,
        frozenset(str(schema).lower() for schema in schemas),
        f"shelflife__({re.escape(name)}|{re.escape(name[:21])}[0-9a-f]{{8}})__",
    )
