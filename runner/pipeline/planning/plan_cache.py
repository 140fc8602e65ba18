"""The plan: from this runner's cache, or else from the warehouse, or else from dbt."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from .cache import Compiled, Notes, ReplyCache

if TYPE_CHECKING:
    from ..dbt.executable import Dbt
    from ..dbt.project import Project
    from ..history.store import History
    from .origin import Origin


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
        """This runner's own, if the project is as it was."""
        return self._local.cached()

    def current(self) -> tuple[Compiled, bool]:
        """The plan, and whether dbt has just compiled it."""
        if cached := self.cached():
            return cached, False
        from ..dbt.executable import running_dbt

        with running_dbt() as dbt:
            origin = self._origin(dbt)
            if fetched := origin and self._fetch(origin, dbt):
                return fetched, False
            return self._compile(origin, dbt), True

    def compile(self) -> Compiled:
        from ..dbt.executable import running_dbt

        with running_dbt() as dbt:
            return self._compile(self._origin(dbt), dbt)

    def share(self, history: History) -> None:
        """Store the plan, once. If that fails, another runner has a compile to do, no more."""
        notes = self._local.notes
        if notes.signature and not notes.is_shared:
            from .sharing import store_plan

            with suppress(ShelflifeError):
                store_plan(history, self._local.body, notes)
            self._local.save(replace(notes, is_shared=True))

    def _origin(self, dbt: Dbt) -> Origin | None:
        """None if the plan cannot be shared."""
        from .origin import read_origin
        from .sharing import can_share

        try:
            origin = read_origin(self._project, dbt)
        except (ShelflifeError, OSError):
            return None  # the compile will say what is wrong
        return origin if can_share(origin) else None

    def _fetch(self, origin: Origin, dbt: Dbt) -> Compiled | None:
        from .sharing import fetch_plan

        if not (found := fetch_plan(self._project, origin, dbt, self._timeout)):
            return None
        body, notes = found
        try:
            return self._local.adopt(body, origin.fingerprint, replace(notes, is_shared=True))
        except ShelflifeError:
            return None  # a runner of another release stored it

    def _compile(self, origin: Origin | None, dbt: Dbt) -> Compiled:
        from .sharing import sign_plan

        compiled = self._local.compile()
        if origin and origin.fingerprint == self._local.fingerprint:
            self._local.save(Notes(signature=sign_plan(origin, self._local.body, dbt)))
        return compiled
