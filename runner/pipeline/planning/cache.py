"""Run a macro, such as the plan's, only when something that its reply came from has changed.

If the cache cannot be read or written, dbt compiles again.
"""

import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from ...shared.console import warning_of
from ..dbt.project import Project, Target
from .inputs import Inputs
from .plan import Plan
from .reply import read_reply
from .sealing import seal, unseal

_REPLIES_KEPT = 16
T = TypeVar("T")


class Cacheable(msgspec.Struct, frozen=True, kw_only=True):
    """What comes of running a macro. A subclass adds `printed`, of that macro's own type."""

    target: Target
    inputs: Inputs
    remarks: tuple[str, ...] = ()
    holds_credential: bool = False  # one that no variable holds, so the reply must not be stored


class Reply(Cacheable, Generic[T], frozen=True):
    printed: T


class Compiled(Cacheable, frozen=True):
    plan: Plan = msgspec.field(name="printed")


R = TypeVar("R", bound=Cacheable)


class Signature(Struct, frozen=True):
    name: str  # under which the warehouse keeps the plan
    mac: str


class Notes(Struct, frozen=True):
    """What the runner has learnt of a plan, and keeps beside it."""

    failing: frozenset[str] = frozenset()  # the checks whose probes are known to raise
    signature: Signature | None = None
    is_shared: bool = False


class _Header(Struct, frozen=True):
    """The first line of a cache file. The reply follows it, sealed."""

    fingerprint: str
    checksum: str
    notes: Notes
    dotenv: str | None


class ReplyCache(Generic[R]):
    def __init__(self, project: Project, lock_timeout: float, macro: str, kind: type[R]) -> None:
        self._project, self._lock_timeout = project, lock_timeout
        self._macro, self._kind = macro, kind
        key = sha256(f"{project}{Path.cwd()}".encode()).hexdigest()[:16]
        self._file = Path(project.work_dir, f"{macro}-{key}.jsonl")
        self.body, self.fingerprint = b"", ""
        self._compiled: R | None = None
        self.notes = Notes()

    def cached(self) -> R | None:
        """The last reply, if the project's files and the environment are as they were."""
        if self._compiled is None:
            with warning_of("Cannot read the cache of dbt's last compile", OSError):
                self._load()
        if self._compiled and self.fingerprint == self._compiled.inputs.fingerprint()[0]:
            return self._compiled
        return None

    def _load(self) -> None:
        # There is no cache yet, or another release wrote it.
        with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            first_line, _, body = self._file.read_bytes().partition(b"\n")
            header = msgspec.json.decode(first_line, type=_Header)
            body = unseal(body, header.dotenv)
            if header.checksum == sha256(body).hexdigest():
                self._compiled = msgspec.json.decode(body, type=self._kind)
                self.body, self.fingerprint, self.notes = body, header.fingerprint, header.notes

    def compile(self) -> R:
        from .compiler import run_macro

        started = time.time_ns()
        self._compiled = None
        body = run_macro(self._project, self._macro, self._lock_timeout)
        fingerprint, last_edit = read_reply(body, Cacheable).inputs.fingerprint()
        was_edited_meanwhile = started <= last_edit <= time.time_ns()
        return self.adopt(body, "" if was_edited_meanwhile else fingerprint, Notes())

    def adopt(self, body: bytes, fingerprint: str, notes: Notes) -> R:
        self._compiled = read_reply(body, self._kind)
        self.body, self.fingerprint = body, fingerprint
        self.save(notes)
        return self._compiled

    def save(self, notes: Notes) -> None:
        self.notes = notes
        if self._compiled is None or self._compiled.holds_credential:
            return
        dotenv = self._compiled.inputs.dotenv
        header = _Header(self.fingerprint, sha256(self.body).hexdigest(), notes, dotenv)
        draft = self._file.with_suffix(f".{os.getpid()}")
        with warning_of("Cannot cache what dbt compiled", OSError):
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(msgspec.json.encode(header) + b"\n" + seal(self.body, dotenv))
            draft.replace(self._file)
            with suppress(FileNotFoundError):  # another runner is clearing them too
                replies = self._file.parent.glob(f"{self._macro}-*")
                for old in sorted(replies, key=lambda file: file.stat().st_mtime)[:-_REPLIES_KEPT]:
                    old.unlink()
