"""Errors about dbt's settings, in words that name the file and quote no secret."""

import re

from ...shared.errors import ShelflifeError
from ...shared.redaction import redact

# Of an error in a profile, only these parts are repeated: the rest may quote a password.
_SAFE_TO_REPEAT = re.compile(
    r"Syntax error near line \d+|Env var required but not provided: '\w+'"
    r"|'\w+' is a required property|missing field `\w+`"
    r"|Could not find (?:profile named '[^']*'|adapter type \w+)"
    r"|The profile '[^']*' does not have a target named '[^']*'|There is no such file"
)
_YAML_EXCERPT = re.compile(r"(?s)(Syntax error near line \d+).*")
_V2_TRIMMINGS = re.compile(r"(?m)^\[error\] \[[^]]*\]: |^\s*\(in .*\)$|^\s*--> :.*")


def scrub(error: BaseException) -> str:
    """An error's text with no secret, macro stack or excerpt of a file, which may hold one."""
    text = _V2_TRIMMINGS.sub("", _YAML_EXCERPT.sub(r"\1.", redact(str(error))))
    lines = (line.strip() for line in text.splitlines())
    return " ".join(line for line in lines if line and not line.startswith("> "))


def cannot_load(what: str, error: BaseException) -> ShelflifeError:
    safe = " ".join(_SAFE_TO_REPEAT.findall(scrub(error))) or "It is not valid"
    return ShelflifeError(f"dbt cannot load {what}. {safe}. `dbt parse` says more.")
