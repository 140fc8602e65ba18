"""The secrets that this process knows, which are masked in text from dbt, a driver or an action.

They are the values of environment variables with a secret's name, the credentials of the profile,
and the variables that shelflife.yml reads.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "*****"
_SHORTEST_DISTINCT = 6  # anything shorter is likely to be part of an innocent word

_NAME = (
    r"(?:password|passwd|_pwd|_pass|passphrase|secret|token|credentials?"
    r"|(?:access|account|api|encryption|private|secret)_?key)"
)
_SECRET_NAME = re.compile(rf"(?i)^DBT_ENV_SECRET|^pass$|{_NAME}$")
# In a URL or a connection string.
_EMBEDDED = re.compile(
    rf"""(?i)://[^\s/:@]*:([^\s/]+)@|(?:{_NAME}|\bpwd|\bsig) ?= ?(?:'([^']+)'|([^\s;&'"]+))"""
)

_remembered: set[str] = set()


@dataclass(frozen=True, repr=False)
class Secrets:
    values: frozenset[str]

    def redact(self, text: str) -> str:
        return _pattern(self.values).sub(MASK, text) if self.values else text

    def are_in(self, text: str) -> bool:
        return bool(self.values and _pattern(self.values).search(text))

    def absent_from(self, text: str) -> "Secrets":
        return Secrets(frozenset(value for value in self.values if value not in text))

    def as_dbt_variables(self) -> dict[str, str]:
        """Each under two names: one that dbt masks in its log, and one that the hooks can read."""
        distinct = sorted(value for value in self.values if len(value) >= _SHORTEST_DISTINCT)
        return {"SHELFLIFE_SECRETS": str(len(distinct))} | {
            f"{prefix}_{number}": value
            for prefix in ("DBT_ENV_SECRET_SHELFLIFE", "SHELFLIFE_SECRET")
            for number, value in enumerate(distinct)
        }


def known_secrets() -> Secrets:
    return Secrets(frozenset(_remembered).union(secrets_in(os.environ)))


def redact(text: str) -> str:
    return known_secrets().redact(text)


def remember(value: str) -> None:
    """Treat a value as a secret, unless it is too short to be one, like `prod` or `4`."""
    if len(value := value.strip()) >= _SHORTEST_DISTINCT:
        _remembered.update([value], secrets_in(value))


def remember_credentials(settings: object) -> None:
    _remembered.update(secrets_in(settings))


def secrets_in(settings: object, name: str = "") -> Iterator[str]:
    """The secrets among nested settings, known by their keys or their place in a string."""
    if isinstance(settings, Mapping):
        for key, value in settings.items():
            yield from secrets_in(value, str(key))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from secrets_in(value, name)
    elif isinstance(settings, str | int) and (text := str(settings).strip()):
        if _SECRET_NAME.search(name) and text.lower() not in {"true", "false", "0", "1"}:
            yield text
        if "=" in text or "@" in text:
            found = ("".join(groups).strip() for groups in _EMBEDDED.findall(text))
            yield from filter(None, found)


def spellings(secret: str) -> list[str]:
    """The secret as it is written in plain text, SQL, a URL and JSON, which may be nested."""
    forms = [secret, secret.replace("'", "''"), quote(secret, safe=""), quote_plus(secret)]
    forms += [unquote(secret), repr(secret)[1:-1], " ".join(secret.split())]
    forms += [json.dumps(form)[1:-1] for form in forms]
    forms += [json.dumps(form.replace("$", r"\u0024"))[1:-1] for form in forms]  # as in a plan
    return [form for form in dict.fromkeys(forms) if form.strip()]


@lru_cache(maxsize=8)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    """In any letter case, since a warehouse changes the case of what it reads as a name."""
    forms = {form for secret in secrets for form in spellings(secret)}
    forms |= {line for secret in secrets for line in secret.splitlines() if len(line) >= 16}
    return re.compile(
        "|".join(
            re.escape(form)
            if len(form) >= _SHORTEST_DISTINCT
            else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=len, reverse=True)
        ),
        re.IGNORECASE,
    )
