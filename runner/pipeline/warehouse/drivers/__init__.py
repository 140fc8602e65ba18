"""One driver for each warehouse, in the module that is named for its dbt adapter."""

from importlib import import_module

from .interface import Driver, Login


def is_embedded(adapter: str) -> bool:
    """Whether the warehouse runs inside this process, and has no server to log in to."""
    return adapter == "duckdb"


def open_driver(login: Login) -> Driver:
    module = import_module(f"{__name__}.{login.target.adapter}")
    driver: Driver = module.open_driver(login)
    return driver
