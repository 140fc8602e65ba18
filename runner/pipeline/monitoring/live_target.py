"""The target on which alerts were last live, for when the project is too broken to say."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from ..dbt.project import Project


class LiveTarget(Struct, frozen=True):
    """A project and a target on which alerts are live."""

    project: str
    target: str
    tightest_limit: int | None = None  # of its checks, in seconds


class LiveTargetFile:
    """Kept beside the plan cache, so that a run from cron knows it too."""

    def __init__(self, project: Project) -> None:
        options = project.profiles_dir, project.profile, project.target
        key = sha256(ascii(options).encode()).hexdigest()[:16]
        self._file = Path(project.work_dir, f"live-{key}.json")
        self.value: LiveTarget | None = None
        with suppress(OSError, msgspec.DecodeError):
            self.value = msgspec.json.decode(self._file.read_bytes(), type=LiveTarget | None)

    def save(self, live: LiveTarget | None) -> None:
        if live != self.value:
            self.value = live
            with suppress(OSError):
                self._file.write_bytes(msgspec.json.encode(live))
