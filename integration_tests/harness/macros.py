"""The package's macros in the test's own process, for those that need no project or warehouse.

One dbt call stops at the first refusal, so a long table of arguments is put to them here.
"""

import datetime as dt
import re
from functools import cache
from types import SimpleNamespace

import pytz
from jinja2.sandbox import SandboxedEnvironment

from integration_tests.harness.project import ROOT


class RefusalError(Exception):
    """What dbt reports as a compilation error."""


class Returned(Exception):  # noqa: N818
    """How `return` leaves a macro, as in dbt."""


def thrower(kind):
    def throw(value):
        raise kind(value)

    return throw


def returning(macro):
    def call(*arguments, **keywords):
        try:
            return macro(*arguments, **keywords)
        except Returned as returned:
            return returned.args[0]

    return call


@cache
def template():
    files = sorted((ROOT / "macros").rglob("*.sql"))
    jinja = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    sources = (file.read_text(encoding="utf-8") for file in files)
    return jinja.from_string("\n".join(text for text in sources if "{% macro " in text))


def load_macros(**variables):
    """`load_macros(shelflife_timezone="Asia/Tokyo").declaration(...)`: the keywords are vars."""
    package = SimpleNamespace()
    context = {
        "shelflife": package,
        "adapter": {"dispatch": lambda name, _: getattr(package, f"duckdb__{name}")},
        "execute": False,
        "flags": {"WHICH": "parse"},
        "project_name": "shop",
        "invocation_args_dict": {},
        "var": variables.get,
        "render": str,
        "zip": zip,
        "modules": {"datetime": dt, "pytz": pytz, "re": re},
        "return": thrower(Returned),
        "exceptions": {"raise_compiler_error": thrower(RefusalError)},
    }
    for name, macro in vars(template().make_module(context)).items():
        setattr(package, name, returning(macro))
    return package
