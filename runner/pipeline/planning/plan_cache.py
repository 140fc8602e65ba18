"""The plan: from this runner's cache, or else from the warehouse, or else from dbt."""

from msgspec.structs import replace

from ...shared.console import warning_of
from ...shared.errors import ShelflifeError
from ..dbt.project import Project
from ..history.store import History
from .cache import Compiled, Notes, ReplyCache


class PlanCache(ReplyCache[Compiled]):
    def __init__(self, project: Project, timeout: float, lock_timeout: float) -> None:
        super().__init__(project, lock_timeout, "plan", Compiled)
        self._timeout = timeout

    def note_failing(self, failing: frozenset[str]) -> None:
        self.save(replace(self.notes, failing=failing, is_shared=False))

    def current(self) -> tuple[Compiled, bool]:
        """The plan, and whether dbt has just compiled it."""
        cached = self.cached()
        return (cached, False) if cached else self._obtain(may_fetch=True)

    def compile(self) -> Compiled:
        return self._obtain(may_fetch=False)[0]

    def share(self, history: History) -> None:
        """Store the plan in the warehouse, once. If that fails, other runners compile their own."""
        notes = self.notes
        if notes.signature and not notes.is_shared:
            from .sharing import store_plan

            with warning_of("Cannot store the plan for other runners", ShelflifeError):
                store_plan(history, self.body, notes)
            self.save(replace(notes, is_shared=True))

    def _obtain(self, *, may_fetch: bool) -> tuple[Compiled, bool]:
        from ..dbt.executable import running_dbt
        from .sharing import fetch_plan, shareable_origin, sign_plan

        with running_dbt() as dbt:
            origin = shareable_origin(self._project, dbt)
            found = origin and may_fetch and fetch_plan(self._project, origin, dbt, self._timeout)
            if origin and found:
                body, notes = found
                with warning_of("Cannot use another runner's plan", ShelflifeError):
                    return self.adopt(body, origin.fingerprint, notes), False
            compiled = super().compile()
            if origin and origin.fingerprint == self.fingerprint:  # no file changed meanwhile
                self.save(Notes(signature=sign_plan(origin, self.body, dbt)))
            return compiled, True
