"""One driver for each warehouse, in the module that is named for its dbt adapter."""

from importlib import import_module

from .interface import Driver, Login


def open_driver(login: Login) -> Driver:
    module = import_module(f"{__name__}.{login.target.adapter}")
    driver: Driver = module.open_driver(login)
    return driver
