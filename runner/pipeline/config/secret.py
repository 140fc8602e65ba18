"""Settings that may hold a secret, directly or through `env_var`."""

import os
import re
from dataclasses import dataclass, field

from ...shared.errors import ShelflifeError
from ...shared.redaction import MASK, remember

_QUOTED = r"""(?:'([^']*)'|"([^"]*)")"""
_ENV_VAR = re.compile(rf"\{{\{{-?\s*env_var\(\s*{_QUOTED}\s*(?:,\s*{_QUOTED}\s*)?\)\s*-?\}}\}}")


@dataclass(frozen=True)
class Secret:
    """Text that may name environment variables, and that is never shown."""

    template: str = field(repr=False)
    place: str

    def reveal(self) -> str:
        _silence_library_logs()
        return _ENV_VAR.sub(self._value, self.template)

    def without_variables(self) -> str:
        return _ENV_VAR.sub("", self.template)

    def _value(self, match: re.Match[str]) -> str:
        name, default = match[1] or match[2], match[3] if match[4] is None else match[4]
        value = os.environ.get(name, default)
        if value is None:
            raise ShelflifeError(f"{self.place}: the environment variable {name} is not set.")
        return value


def secret(text: str, place: str) -> Secret:
    """From now on, the value of any variable that the text reads is masked in all output."""
    if re.search(r"\{\{[^}]*env_var", _ENV_VAR.sub("", text)):
        raise ShelflifeError(f"{place}: write a variable like \"{{{{ env_var('NAME') }}}}\".")
    remember_variables(text)
    return Secret(text, place)


def remember_variables(text: str) -> None:
    for name in re.findall(r"""env_var\([\s\\'"]*([^\\'"]+)""", text):
        remember(os.environ.get(name, ""))


def mask_urls(text: str) -> str:
    """A user's text with any URL masked, since a mistake can put one where a name belongs."""
    return re.sub(r"\S*://.*", MASK, text)


def _silence_library_logs() -> None:
    """These libraries log URLs, so their records must reach no handler that dbt or a host set."""
    import logging

    for name in ("apprise", "oauthlib", "requests", "requests_oauthlib", "urllib3"):
        logger = logging.getLogger(name)
        logger.propagate, logger.handlers = False, logger.handlers or [logging.NullHandler()]
