"""Log in through a dbt v1 adapter. This is the one module that imports from dbt.

An adapter knows every login method and plugin of its warehouse. It serves a v2 project too.
"""

from importlib import import_module
from typing import Any

from ...dbt.profile import Profile, profile_in
from ...dbt.templates import reading


def log_in(profile: Profile) -> tuple[Any, Any] | None:
    """A DB-API connection and its connection manager, or none if the adapter is not installed."""
    if not (plugin := _plugin(profile.target.adapter)):
        return None
    from dbt.adapters.contracts.connection import Connection

    with reading(profile_in(profile.target.folder)):
        settings = plugin.credentials.translate_aliases(profile.settings)
        plugin.credentials.validate(settings)
        credentials = plugin.credentials.from_dict(settings)
    manager = plugin.adapter.ConnectionManager
    connection = Connection(type=credentials.type, name="shelflife", credentials=credentials)
    return manager.open(connection).handle, manager


def _plugin(kind: str) -> Any:  # noqa: ANN401
    module = f"dbt.adapters.{kind}"
    try:
        return import_module(module).Plugin
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            return None
        raise
