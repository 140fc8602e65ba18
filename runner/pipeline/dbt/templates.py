"""Read dbt's settings files: YAML, whose values may be Jinja."""

import datetime as dt
import itertools
import json
import re
from ast import literal_eval
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import md5
from pathlib import Path
from typing import Any

import yaml

from .errors import cannot_load

_JINJA = re.compile(r"{[{%#]")


@contextmanager
def reading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - a template can raise anything
        raise cannot_load(what, error) from None


def parse_yaml(text: str | bytes) -> dict[str, Any]:
    try:
        return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {})  # noqa: S506
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"Syntax error near line {line}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError("There is no such file")
    return parse_yaml(path.read_bytes())


@dataclass(frozen=True)
class Renderer:
    """Renders the Jinja that dbt allows in profiles.yml and dbt_project.yml."""

    variables: Mapping[str, str] = field(repr=False)
    cli_vars: Mapping[str, Any] = field(repr=False)
    target: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def render(self, value: Any, *, is_password: bool = False) -> Any:  # noqa: ANN401
        if isinstance(value, dict):
            return {k: self.render(v, is_password=k == "password") for k, v in value.items()}
        if isinstance(value, list):
            return [self.render(item) for item in value]
        if isinstance(value, dt.date):
            return value.isoformat()
        if not isinstance(value, str) or not _JINJA.search(value):
            return value
        try:
            parts = list(self._jinja.from_string(value).generate())
            text = "".join(map(str, parts))  # raises if a part is undefined
        except Exception:
            if is_password:  # a password may only look like Jinja, so dbt takes it as written
                return value
            raise
        return parts[0] if len(parts) == 1 else text

    def _env_var(self, var: str, default: object = None) -> object:
        if (value := self.variables.get(var, default)) is None:
            raise ValueError(f"Env var required but not provided: '{var}'")
        return value

    def _var(self, name: str, default: object = ...) -> object:
        return self.cli_vars[name] if default is ... else self.cli_vars.get(name, default)

    @cached_property
    def _jinja(self) -> Any:  # noqa: ANN401
        from jinja2 import StrictUndefined, pass_context
        from jinja2.nativetypes import NativeCodeGenerator
        from jinja2.sandbox import SandboxedEnvironment

        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        jinja = SandboxedEnvironment(undefined=StrictUndefined, extensions=extensions)
        jinja.code_generator_class = NativeCodeGenerator
        # A filter that takes the context is not folded into the template's text.
        native = pass_context(lambda _, value: _native(value))
        jinja.filters.update(as_text=str, as_bool=native, as_number=native, as_native=native)
        jinja.globals.update(
            env_var=self._env_var,
            var=self._var,
            target=self.target,
            fromjson=json.loads,
            tojson=json.dumps,
            fromyaml=yaml.safe_load,
            toyaml=yaml.safe_dump,
            set=set,
            zip=zip,
            local_md5=lambda text: md5(text.encode(), usedforsecurity=False).hexdigest(),
            modules={"datetime": dt, "itertools": itertools, "re": re},
        )
        return jinja


def _native(value: object) -> object:
    with suppress(ValueError, SyntaxError):
        return literal_eval({"true": "True", "false": "False"}.get(str(value), str(value)))
    return value
