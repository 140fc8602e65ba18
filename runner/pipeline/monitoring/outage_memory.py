"""Who has been told of an outage: in a file, and in the warehouse for a runner that has none."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ..dbt.executable import running_dbt
from ..dbt.project import Project, Target
from ..dbt.variables import find_dotenv
from ..history.runner_files import RunnerFiles, found_files

_TIMEOUT = 15  # seconds; the warehouse may be what is down, and the alert is waiting


class Told(Struct, frozen=True):
    since: datetime
    at: datetime


class State(Struct, frozen=True):
    since: datetime | None = None
    told: dict[str, Told] = {}  # by channel
    is_shared: bool = False  # the warehouse has it too


_unsaved: dict[Path, State] = {}  # what could not be written: the outage may be a full disk


class OutageMemory:
    """With no `target` it is the file alone. Losing it repeats a message."""

    def __init__(self, project: Project, name: str, target: Target | None) -> None:
        self._project, self._target = project, target
        self._file = Path(project.work_dir, f"{name}.json")
        # A job with other options may go on working, and must not end this one's outage.
        options = project.vars, project.select, project.exclude
        self._name = f"{name}-{sha256(ascii(options).encode()).hexdigest()[:12]}"

        self._saved = _unsaved.get(self._file)
        with suppress(OSError, msgspec.DecodeError):
            self._saved = self._saved or msgspec.json.decode(self._file.read_bytes(), type=State)
        self.is_new = self._saved is None
        """This runner has no file, so it may be one of a series of throwaway containers."""
        self.state = self._saved or self._fetch() or State()

    def save(self, since: datetime | None, told: dict[str, Told]) -> None:
        state = replace(self.state, since=since, told=told)
        if state != self.state and (self.is_new or state.is_shared):
            state = self._share(state)
        if state != self._saved:
            _unsaved[self._file] = state
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._file.write_bytes(msgspec.json.encode(state))
                del _unsaved[self._file]

    def _fetch(self) -> State | None:
        try:
            with self._files(read_only=True) as files:
                return msgspec.json.decode(files.read(self._name) or b"null", type=State | None)
        except (ShelflifeError, msgspec.DecodeError):
            self._target = None  # so that it is not waited for again
            return None

    def _share(self, state: State) -> State:
        shared = replace(state, is_shared=bool(state.told))
        with suppress(ShelflifeError), self._files(read_only=False) as files:
            if shared.is_shared:
                files.write(self._name, msgspec.json.encode(shared))
            else:
                files.remove(self._name)
            return shared
        return state

    @contextmanager
    def _files(self, *, read_only: bool) -> Iterator[RunnerFiles]:
        if self._target is None:
            raise ShelflifeError("There is no warehouse to ask.")
        with running_dbt() as dbt:
            dotenv = find_dotenv(dbt.version)
        with found_files(self._project, self._target, dotenv, _TIMEOUT, read_only=read_only) as it:
            yield it
