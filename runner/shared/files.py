"""Replace a file so that nobody reads half of it, and a crash leaves the old one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """It keeps its mode, and its owner where `chown` is allowed. A link to it stays a link."""
    path = path.resolve()
    draft = path.with_name(f".shelflife.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
                with suppress(OSError, AttributeError):  # not allowed, or Windows has no chown
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
