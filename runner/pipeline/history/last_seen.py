"""How far the history had got when this runner last recorded in it, so that a loss is noticed.

The note is a file under target/, since whatever drops the history would drop a note beside it.
"""

from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import say
from ..dbt.project import Project, Target
from ..planning.plan import Plan
from .store import Ledger


class _Note(Struct, frozen=True):
    ledger: str  # its relation
    tick: int
    at: datetime
    was_shown: bool = False  # its loss, by a command that records nothing


class LastSeen:
    """Make it before the ledger is read, or another runner's later tick looks like a loss."""

    def __init__(self, project: Project, target: Target) -> None:
        key = sha256(ascii((target.name, target.address)).encode()).hexdigest()[:16]
        self._file = Path(project.work_dir, f"history-{key}.json")
        self._is_in_memory = target.is_in_memory  # so each history ends with its tick
        self._note: _Note | None = None
        with suppress(OSError, msgspec.DecodeError):  # there is none before the first tick
            self._note = msgspec.json.decode(self._file.read_bytes(), type=_Note)

    def after_tick(self, plan: Plan, before: Ledger) -> str | None:
        """Note a recorded tick. If it found the history lost, the words for that."""
        loss = self._loss(plan, before)
        if not self._is_in_memory:
            self._save(_Note(plan.state.tables["ledger"].relation, before.tick + 1, before.now))
        return loss

    def show_loss(self, plan: Plan, ledger: Ledger | None) -> None:
        """Say it once. The next tick still logs it."""
        if self._note and not self._note.was_shown and (loss := self._loss(plan, ledger)):
            say(loss)
            self._save(replace(self._note, was_shown=True))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def _loss(self, plan: Plan, ledger: Ledger | None) -> str | None:
        note, tick = self._note, ledger.tick if ledger else 0
        if not note or note.ledger != plan.state.tables["ledger"].relation or tick >= note.tick:
            return None
        return (
            f"The history that this runner recorded in {plan.state.schema} until"
            f" {note.at:%F %T} UTC is lost: something has dropped or replaced it. Earlier builds,"
            " incidents and silences are no longer on record. Have any clean-up or swap spare the"
            " tables named shelflife__*, then run `dbt build`."
        )

    def _save(self, note: _Note) -> None:
        """Where target/ cannot be written there is no plan cache either, and no note is kept."""
        with suppress(OSError):
            self._file.write_bytes(msgspec.json.encode(note))
