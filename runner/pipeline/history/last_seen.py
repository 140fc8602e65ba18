"""Detect a lost history: the ledger's tick count is lower than when this runner last recorded.

The count is kept in a file under target/, since whatever drops the history would drop a table too.
"""

from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import say
from ...shared.hashing import short_hash
from ...shared.json_file import read_json, write_json
from ..dbt.project import Project, Target
from ..planning.plan import Plan
from .store import Ledger


class _Note(Struct, frozen=True):
    ledger: str  # its relation
    tick: int
    at: datetime
    was_shown: bool = False  # a command that records nothing has already reported the loss


class LastSeen:
    """Make it before the ledger is read, or another runner's later tick looks like a loss."""

    def __init__(self, project: Project, target: Target) -> None:
        key = short_hash((target.name, target.address), 16)
        self._file = Path(project.work_dir, f"history-{key}.json")
        self._is_in_memory = target.is_in_memory  # its history never outlasts a tick
        self._note = read_json(self._file, _Note)

    def after_tick(self, plan: Plan, before: Ledger) -> str | None:
        """Note a recorded tick. Returns the message to log if the history was lost before it."""
        loss = self._loss(plan, before)
        if not self._is_in_memory:
            relation = plan.state.tables["ledger"].relation
            write_json(self._file, _Note(relation, before.tick + 1, before.now))
        return loss

    def show_loss(self, plan: Plan, ledger: Ledger | None) -> None:
        """For a command that records nothing: report a loss once. The next tick still logs it."""
        if self._note and not self._note.was_shown and (loss := self._loss(plan, ledger)):
            say(loss)
            write_json(self._file, replace(self._note, was_shown=True))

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
