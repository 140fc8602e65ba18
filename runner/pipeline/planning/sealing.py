"""A plan's SQL may need a secret, as in a source's URL. Its cache names the variable instead."""

import os
import re
from collections.abc import Iterator

from ...shared.redaction import secrets_in, spellings
from ..dbt.variables import environment

_SEAL = re.compile(rb"\0([^\0]+)\0")  # JSON has no bare NUL


def seal(reply: bytes, dotenv: str | None) -> bytes:
    seals = {form: seal for seal, form in _forms(dotenv) if form in reply}
    if not seals:
        return reply
    longest_first = sorted(seals, key=len, reverse=True)
    pattern = b"|".join(map(re.escape, longest_first))
    return re.sub(pattern, lambda match: b"\0" + seals[match[0]] + b"\0", reply)


def unseal(sealed: bytes, dotenv: str | None) -> bytes:
    """A variable that has changed or gone gives other bytes, which a checksum must catch."""
    forms = dict(_forms(dotenv)) if b"\0" in sealed else {}
    return _SEAL.sub(lambda match: forms.get(match[1], b""), sealed)


def _forms(dotenv: str | None) -> Iterator[tuple[bytes, bytes]]:
    for name, value in environment(dotenv).items():
        forms = (form for secret in secrets_in(value, name) for form in spellings(secret))
        for number, form in enumerate(forms):
            yield os.fsencode(f"{name} {number}"), os.fsencode(form)
