"""Verdicts on the project as it is now. The commands and the Python API start here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..shared.errors import ExitCode, NothingSelectedError, ShelflifeError
from ..shared.stopping import interruptible
from .config.reading import read_settings
from .dbt.project import Project, Target, target_path
from .history.store import History, Ledger
from .planning.cache import Compiled
from .planning.checks import Check
from .planning.clock import utc_now
from .planning.plan import Plan
from .planning.plan_cache import PlanCache
from .verdicts import Verdict
from .warehouse.connection import Connection, connect
from .warehouse.duckdb_file import lock_timeout_for
from .warehouse.measuring import has_tripped, measure

Focus = Callable[[Plan], Iterable[Check]]
"""Picks the checks to measure, where not all are needed."""

_NO_MATCH = "No check matches --select and --exclude."
_NO_CHECK = (
    "The project declares no check. Add a shelflife.fresh test to a schema.yml;"
    " `shelflife suggest` drafts some."
)


class Measurement(Struct, frozen=True):
    """One measurement of every selected check, while the warehouse is still open."""

    compiled: Compiled
    connection: Connection
    verdicts: list[Verdict]
    interruption: str | None  # why some checks have no verdict

    @property
    def plan(self) -> Plan:
        return self.compiled.plan

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.VIOLATION if any(v.is_violation for v in self.verdicts) else ExitCode.FRESH

    def remarks(self, ledger: Ledger | None) -> list[str]:
        """What a person should know beside the verdicts."""
        remarks = [self.plan.clock.remark, self.plan.state.remark, *self.compiled.remarks]
        if ledger and ledger.views_digest not in {None, self.plan.views_digest}:
            remarks += [
                "The live views are behind the project. Run `dbt run --select package:shelflife`."
            ]
        return [remark for remark in remarks if remark]

    def require_complete(self) -> None:
        """Raise unless there is a verdict on every check, and at least one check."""
        if self.interruption:
            raise ShelflifeError(f"The warehouse stopped answering: {self.interruption}")
        if not self.plan.checks:
            raise ShelflifeError(_NO_CHECK)
        if not self.verdicts:
            raise NothingSelectedError(" ".join([_NO_MATCH, *self.compiled.remarks]))


class Sensor:
    def __init__(self, project: Project, timeout: float) -> None:
        self.project, self.timeout = project, timeout
        self.lock_timeout = lock_timeout_for(timeout)
        self.target: Target | None = None
        """The last target that was known, which says whether an outage should alert."""
        self.set_clock: datetime | None = None
        """Replaces the clock as var shelflife_now does, but with no compile. For simulations."""
        self.plans = PlanCache(project, timeout, self.lock_timeout)

    def now(self) -> datetime:
        return self.set_clock or utc_now()

    def compiled(self, *, unconfined: bool = False) -> Compiled:
        """With `unconfined`, a stored plan that may touch only the DuckDB file is compiled anew."""
        compiled, _ = self.plans.current()
        must_compile = unconfined and compiled.target.is_confined
        return self._adopt(self.plans.compile() if must_compile else compiled)

    def connect(
        self, compiled: Compiled, *, read_only: bool = False, in_turn: bool = True
    ) -> AbstractContextManager[Connection]:
        target, dotenv = compiled.target, compiled.inputs.dotenv
        return connect(
            self.project, target, dotenv, self.timeout, read_only=read_only, in_turn=in_turn
        )

    @contextmanager
    def history(self, compiled: Compiled) -> Iterator[History]:
        with self.connect(compiled) as connection:
            yield History(connection, compiled.plan)

    @contextmanager
    def measure(
        self, *, read_only: bool = False, focus: Focus | None = None
    ) -> Iterator[Measurement]:
        """Measure with the cached plan, or a new one if the project or warehouse has moved on."""
        with ExitStack() as warehouse:
            with interruptible():
                measurement = self._measure(warehouse, focus, read_only=read_only)
            yield measurement

    def look(self, focus: Focus | None = None) -> Measurement:
        """Measure read-only and disconnect. Raises unless every selected check has a verdict."""
        with self.measure(read_only=True, focus=focus) as measurement:
            self.selected(measurement.compiled)
            measurement.require_complete()
        return measurement

    def selected(self, compiled: Compiled) -> list[Check]:
        """The selected checks. Raises if there are none, or a selector is misspelt or blank."""
        self.require_selectors(compiled)
        if not (checks := [check for check in compiled.plan.checks if check.is_selected]):
            raise NothingSelectedError(_NO_MATCH if compiled.plan.checks else _NO_CHECK)
        return checks

    def require_selectors(self, compiled: Compiled) -> None:
        """Raise unless each selector of --select selects a check."""
        if not all(map(str.strip, self.project.select)):
            raise NothingSelectedError("A selector is blank. Leave it out to take every check.")
        selectors = [f"`{word}`" for term in self.project.select for word in term.split()]
        if unmatched := [it for it in compiled.remarks if any(word in it for word in selectors)]:
            raise NothingSelectedError(" ".join(unmatched))

    def _measure(
        self, warehouse: ExitStack, focus: Focus | None, *, read_only: bool
    ) -> Measurement:
        """The connection is left open, in `warehouse`."""
        compiled, is_just_compiled = self.plans.current()
        compiled, failing = self._adopt(compiled), self.plans.notes.failing
        connection = warehouse.enter_context(self.connect(compiled, read_only=read_only))

        # An earlier plan may lack a table that has since appeared, or measuring may show a change.
        is_out_of_date = not is_just_compiled and has_tripped(connection, compiled.plan)
        if not is_out_of_date:
            results = measure(connection, _narrowed(compiled.plan, focus), failing)
            has_changed = results.outdates(failing) or connection.was_too_confined
            is_out_of_date, failing = has_changed and not is_just_compiled, results.failing
        if is_out_of_date:
            warehouse.close()  # dbt needs the DuckDB file
            compiled = self._adopt(self.plans.compile())
            connection = warehouse.enter_context(self.connect(compiled, read_only=read_only))
            results = measure(connection, _narrowed(compiled.plan, focus), failing)

        if results.failing != self.plans.notes.failing and not (focus or results.interruption):
            self.plans.note_failing(results.failing)
        return Measurement(compiled, connection, results.verdicts, results.interruption)

    def _adopt(self, compiled: Compiled) -> Compiled:
        """Remember the plan's target, and put the plan on `set_clock`."""
        self.target = compiled.target
        if self.set_clock is None:
            return compiled
        clock = replace(compiled.plan.clock, frozen_at=self.set_clock, is_simulated=True)
        return replace(compiled, plan=replace(compiled.plan, clock=clock))


def open_sensor(directory: Path, timeout: float, **dbt_options: Any) -> Sensor:  # noqa: ANN401
    """A sensor on the project in that folder. The options are the fields of a `Project`."""
    # Reading the settings registers their secrets, which a failed build's error may quote.
    read_settings(str(directory))
    return Sensor(Project(str(directory), str(target_path(directory)), **dbt_options), timeout)


def _narrowed(plan: Plan, focus: Focus | None) -> Plan:
    if focus is None:
        return plan
    wanted = {check.check_id for check in focus(plan)}
    probes = [probe for probe in plan.probes if not wanted.isdisjoint(probe.checks)]
    wanted.update(id_ for probe in probes for id_ in probe.inputs or ())
    return replace(plan, probes=[p for p in plan.probes if not wanted.isdisjoint(p.checks)])
