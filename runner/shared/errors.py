"""Exit codes, and the errors that a user is shown."""

from collections.abc import Iterable
from enum import IntEnum

from .redaction import redact


class ExitCode(IntEnum):
    FRESH = 0
    VIOLATION = 1
    CANNOT_CHECK = 2
    CANNOT_ACT = 3  # the checks were made, and something after them failed; wins over VIOLATION


class ShelflifeError(Exception):
    """A failure whose text names the cause and the remedy, and is all that the user sees."""


class NothingSelectedError(ShelflifeError):
    """The selection names no check. Trying again will not help, and nobody is to be paged."""


def as_shelflife_error(error: Exception) -> ShelflifeError:
    """Any failure as one that the user can be shown. For a bug, it gives the file and line."""
    if isinstance(error, ShelflifeError):
        return error
    if isinstance(error, OSError) and error.strerror:
        parts = filter(None, [error.filename, error.strerror])
        return ShelflifeError(redact(": ".join(map(str, parts))))
    from traceback import extract_tb

    # Its text is left out, because it could quote a secret.
    place = extract_tb(error.__traceback__)[-1]
    return ShelflifeError(
        f"Shelflife has a fault: {type(error).__name__} at {place.filename}:{place.lineno}."
        " Please report it."
    )


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the valid name if this is a near miss, or else all if they are few."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(name.strip().lower(), by_lower, n=1, cutoff=0.75):
        return f"Did you mean `{by_lower[near[0]]}`?"
    if 0 < len(by_lower) <= 12:
        return f"Choose from {', '.join(sorted(by_lower.values()))}."
    return "No name is close to it."
