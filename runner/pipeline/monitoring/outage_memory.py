"""Who has been told of an outage: in a file, and in the warehouse for a runner that has none."""

from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import warn_once
from ...shared.errors import ShelflifeError
from ...shared.hashing import short_hash
from ...shared.json_file import read_json, write_json
from ..dbt.executable import running_dbt
from ..dbt.project import Project, Target
from ..dbt.variables import find_dotenv
from ..history.runner_files import NoRunnerFilesError, RunnerFiles, found_files

_TIMEOUT = 15  # seconds; the warehouse may be what is down, and the alert is waiting


class Told(Struct, frozen=True):
    since: datetime  # when the outage began
    at: datetime  # when the channel was last told


class State(Struct, frozen=True):
    since: datetime | None = None
    told: dict[str, Told] = {}  # by channel
    is_shared: bool = False  # the warehouse has it too


_unsaved: dict[Path, State] = {}  # what could not be written: the outage may be a full disk


class OutageMemory:
    """With no `target` it uses the file alone. If the memory is lost, a message is repeated."""

    def __init__(self, project: Project, name: str, target: Target | None) -> None:
        self._project, self._target = project, target
        self._file = Path(project.work_dir, f"{name}.json")
        # A job with other options may go on working, and must not end this one's outage.
        self._name = f"{name}-{short_hash((project.vars, project.select, project.exclude), 12)}"
        self._saved = _unsaved.get(self._file) or read_json(self._file, State)
        self.is_new = self._saved is None  # so it may be one of a series of throwaway containers
        self.state = self._saved or self._read_shared() or State()

    def save(self, since: datetime | None, told: dict[str, Told]) -> None:
        state = replace(self.state, since=since, told=told)
        if state != self.state and (self.is_new or state.is_shared):
            state = self._write_shared(state)
        if state != self._saved:
            _unsaved[self._file] = state
            if write_json(self._file, state):
                del _unsaved[self._file]

    def _read_shared(self) -> State | None:
        if self._target is None:
            return None
        try:
            with self._files(self._target, read_only=True) as files:
                return msgspec.json.decode(files.read(self._name) or b"null", type=State | None)
        except (ShelflifeError, msgspec.DecodeError) as error:
            if not isinstance(error, NoRunnerFilesError):
                warn_once(f"Cannot read in the warehouse who has been told of an outage: {error}")
            self._target = None  # so that it is not waited for again
            return None

    def _write_shared(self, state: State) -> State:
        if self._target is None:
            return state
        shared = replace(state, is_shared=bool(state.told))
        try:
            with self._files(self._target, read_only=False) as files:
                if shared.is_shared:
                    files.write(self._name, msgspec.json.encode(shared))
                else:
                    files.remove(self._name)
        except ShelflifeError as error:
            if not isinstance(error, NoRunnerFilesError):
                warn_once(f"Cannot note in the warehouse who has been told of an outage: {error}")
            return state
        return shared

    def _files(self, target: Target, *, read_only: bool) -> AbstractContextManager[RunnerFiles]:
        with running_dbt() as dbt:
            dotenv = find_dotenv(dbt.version)
        return found_files(self._project, target, dotenv, _TIMEOUT, read_only=read_only)
