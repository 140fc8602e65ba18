"""The plan: from this runner's cache, or else from the warehouse, or else from dbt."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...shared.console import warning_of
from ...shared.errors import ShelflifeError
from ..dbt.project import Project
from .cache import Compiled, Notes, ReplyCache

if TYPE_CHECKING:
    from ..history.store import History


class PlanCache:
    def __init__(self, project: Project, timeout: float, lock_timeout: float) -> None:
        self._project, self._timeout = project, timeout
        self._local = ReplyCache(project, lock_timeout, "plan", Compiled)

    @property
    def failing(self) -> frozenset[str]:
        """The checks whose probes are known to raise, though the plan is up to date."""
        return self._local.notes.failing

    def note_failing(self, failing: frozenset[str]) -> None:
        self._local.save(replace(self._local.notes, failing=failing, is_shared=False))

    def cached(self) -> Compiled | None:
        """The plan on this runner's disk, if the project has not changed since."""
        return self._local.cached()

    def current(self) -> tuple[Compiled, bool]:
        """The plan, and whether dbt has just compiled it."""
        cached = self.cached()
        return (cached, False) if cached else self._obtain(may_fetch=True)

    def compile(self) -> Compiled:
        return self._obtain(may_fetch=False)[0]

    def share(self, history: "History") -> None:
        """Store the plan in the warehouse, once. If that fails, other runners compile their own."""
        notes = self._local.notes
        if notes.signature and not notes.is_shared:
            from .sharing import store_plan

            with warning_of("Cannot store the plan for other runners", ShelflifeError):
                store_plan(history, self._local.body, notes)
            self._local.save(replace(notes, is_shared=True))

    def _obtain(self, *, may_fetch: bool) -> tuple[Compiled, bool]:
        from ..dbt.executable import running_dbt
        from .sharing import fetch_plan, shareable_origin, sign_plan

        local = self._local
        with running_dbt() as dbt:
            origin = shareable_origin(self._project, dbt)
            found = origin and may_fetch and fetch_plan(self._project, origin, dbt, self._timeout)
            if origin and found:
                body, notes = found
                with warning_of("Cannot use another runner's plan", ShelflifeError):
                    return local.adopt(body, origin.fingerprint, notes), False
            compiled = local.compile()
            if origin and origin.fingerprint == local.fingerprint:  # no file changed meanwhile
                local.save(Notes(signature=sign_plan(origin, local.body, dbt)))
            return compiled, True
