"""Small JSON files under target/. A tick can do without them, so a failure is only a warning."""

from pathlib import Path
from typing import TypeVar

import msgspec

from .console import warn_once

T = TypeVar("T")


def read_json(path: Path, kind: type[T]) -> T | None:
    """None if there is no such file, it holds null, or it is empty as another runner writes it."""
    try:
        content = path.read_bytes()
        return None if content in {b"", b"null"} else msgspec.json.decode(content, type=kind)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        warn_once(f"Cannot read {path}: {getattr(error, 'strerror', error)}.")
        return None


def write_json(path: Path, content: object) -> bool:
    """Whether it was written."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode(content))
    except OSError as error:
        warn_once(f"Cannot write {path}: {error.strerror}.")
        return False
    return True
