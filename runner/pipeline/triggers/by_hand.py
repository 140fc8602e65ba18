"""A rebuild that a person or a job asked for. It does not back off, as a trigger would."""

from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import say
from ...shared.errors import ShelflifeError
from ...shared.stopping import interruptible
from ..config.request import Request
from ..config.secret import Secret
from ..config.settings import Trigger
from ..planning.cache import Compiled
from ..planning.checks import Check
from ..planning.plan import Plan
from ..rebuilding.blocked import blocked_checks, never_rebuilt
from ..rebuilding.busy import waiting_for_other_runs
from ..rebuilding.deciding import select_due
from ..rebuilding.facts import Facts, Node
from ..rebuilding.invocations import Rebuild
from ..rebuilding.postponing import too_slow_to_keep
from ..rebuilding.reading import read_facts
from ..rebuilding.selection import Selection
from ..sensor import Sensor
from ..verdicts import Verdict
from .actions import perform
from .claims import Claim, Result, claim_run, current_cursors, finish_run, held_result
from .cursor import AWAITING_DBT, Cursor, as_json
from .deciding import Choice
from .rebuilds import last_model_mark, rebuild_key, rebuild_under_way
from .renewing import renewing

_NAME = "shelflife rebuild"
_NO_LIMIT = timedelta(days=365)
_ACTION = Trigger(_NAME, "due", (), "any", "dbt", (Secret("build", _NAME),), _NO_LIMIT, Request())
_NO_BUILD_HELPS = "No table's build would end it; `shelflife explain` shows what it goes by."


class _Findings(Struct, frozen=True):
    compiled: Compiled
    facts: Facts
    selection: Selection
    violations: list[Verdict]  # of the selected checks
    held: dict[str, Node]  # by id, what is left out of the selection, and the model it waits for


class RebuildByHand:
    def __init__(self, sensor: Sensor, within: timedelta, *, behind: bool) -> None:
        self._within, self._behind = within.total_seconds(), behind
        self._sensor, self._selected = sensor, set[str]()
        # It builds only for the selected checks, but must measure all those upstream of them too.
        if sensor.project.select or sensor.project.exclude:
            self._selected = {check.check_id for check in sensor.selected(sensor.compiled())}
            self._sensor = Sensor(replace(sensor.project, select=(), exclude=()), sensor.timeout)

    def dry_run(self) -> list[str]:
        found = self._measure()
        _say_why(found)
        _say_what_is_left(found)
        return found.selection.selectors

    def run(self) -> bool:
        """Whether every build went well, and none had to wait for another dbt run.

        A column does not say what the tables before it hold, so a run may show that more is needed.
        """
        found, built = self._measure(), set[str]()
        if found.compiled.plan.clock.is_what_if:
            raise ShelflifeError("shelflife_now in --vars makes this a what-if. Add --dry-run.")
        if not found.selection.builds:
            _say_why(found)
        while not built.issuperset(found.selection.selectors):
            _say_why(found)
            if (result := self._build(found)).outcome != "succeeded":
                verb = "was held" if result.outcome == "held" else "failed"
                say(f"The rebuild {verb}: {result.detail}.")
                return False
            built.update(found.selection.selectors)
            found = self._measure()
        _say_what_is_left(replace(found, selection=Selection([], 0)))
        return not found.held

    def _measure(self) -> _Findings:
        focus = self._checks_upstream if self._selected else None
        with self._sensor.measure(read_only=True, focus=focus) as measured, interruptible():
            measured.require_complete()
            facts = read_facts(measured, interval=0)
        violations = [verdict for verdict in measured.verdicts if verdict.is_violation]
        if self._selected:
            facts = facts.watching(self._selected, self._upstream(measured.plan))
            violations = [it for it in violations if it.check.check_id in self._selected]
        selection = select_due(facts, self._within, behind=self._behind)
        held = waiting_for_other_runs(facts, selection)
        free = replace(selection, builds=[it for it in selection.builds if it.node.id not in held])
        return _Findings(measured.compiled, facts, free, violations, held)

    def _upstream(self, plan: Plan) -> set[str]:
        return plan.ancestors(plan.by_id[id_].asset_id for id_ in self._selected)

    def _checks_upstream(self, plan: Plan) -> list[Check]:
        upstream = self._upstream(plan)
        return [check for check in plan.checks if check.asset_id in upstream]

    def _build(self, found: _Findings) -> Result:
        claim, result = self._claim(found), Result("interrupted", "the command was stopped")
        with renewing(claim, self._sensor, found.compiled, say):
            try:
                result = perform(_ACTION, claim, self._sensor.project.on(found.compiled.target))
            finally:
                result = self._finish(found, claim, result)
        return result

    def _finish(self, found: _Findings, claim: Claim, result: Result) -> Result:
        with self._sensor.history(found.compiled) as history, history.transaction() as ledger:
            if result.outcome == "failed":
                result = held_result(history) or result
            finish_run(history, claim, result, ledger.now)
        return result

    def _claim(self, found: _Findings) -> Claim:
        facts, selection = found.facts, found.selection
        key = rebuild_key(_NAME, found.compiled.plan, selection)
        run = Cursor(_NAME, pending=as_json(last_model_mark(selection, facts.now)), run_key=key)
        with self._sensor.history(found.compiled) as history, history.transaction() as ledger:
            cursors = current_cursors(history, ledger.now, facts.busy)
            if other := rebuild_under_way(cursors.values(), facts, ledger.now):
                is_awaiting = other.claimed_by == AWAITING_DBT
                lapse = "If dbt never starts" if is_awaiting else "If it has died"
                raise ShelflifeError(
                    f"Another rebuild is under way, run {other.run_key} of {other.trigger_name}."
                    f" Try again when it ends. {lapse}, that is at {other.not_before:%F %T} UTC."
                )
            stored = cursors.get(_NAME, Cursor(_NAME))
            if _NAME not in cursors:
                history.insert("cursors", [stored])
            run = replace(run, attempt=stored.attempt if stored.run_key == key else 0)
            choice = Choice(run, rebuild=Rebuild(facts, selection))
            if claim := claim_run(history, stored, choice, ledger.now):
                return claim
        raise ShelflifeError("Another rebuild has just started. Try again when it ends.")


def _say_why(found: _Findings) -> None:
    builds, facts = found.selection.builds, found.facts
    if not (builds or found.held):
        say("Nothing to rebuild.")
    width = min(max((len(build.node.name) for build in builds), default=0), 40)
    for build in builds:
        say(f"{build.node.name:{width}}  {build.why(facts.now)}")
    for too_slow in too_slow_to_keep(facts, {it.node.id: it.due for it in builds if it.due}):
        say(f"Warning: {too_slow.why}.")


def _say_what_is_left(found: _Findings) -> None:
    facts = found.facts
    for id_, busy in found.held.items():
        waits = "" if id_ == busy.id else f" waits for {busy.name}"
        say(f"Held: {facts.nodes[id_].name}{waits}: {facts.busy[busy.id]}.")
    blocked = list(blocked_checks(facts, within=0))
    for _, _, why in blocked:
        say(f"Held: {why}.")
    for name, why in never_rebuilt(facts):
        if all(table.name != name for _, table, _ in blocked):
            say(f"Never rebuilt: {name}: {why}.")
    _say_violations(found, told={check_id for check_id, _, _ in blocked})


def _say_violations(found: _Findings, told: set[str]) -> None:
    """Those that no build, whether selected or held, will end."""
    helped = found.facts.downstream({*found.held, *(it.node.id for it in found.selection.builds)})
    left = {
        verdict.check.check_name: verdict
        for verdict in found.violations
        if (verdict.check.asset_id not in helped and verdict.check.check_id not in told)
        or verdict.next_step in {"mend_source", "mend_check"}
    }
    for name, verdict in list(left.items())[:20]:
        advice = _NO_BUILD_HELPS if verdict.next_step == "rebuild" else verdict.advice
        say(f"Still in violation: {name}. {advice}")
    if len(left) > 20:
        say(f"{len(left) - 20} more are in `shelflife status`.")
