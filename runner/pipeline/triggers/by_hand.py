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
from ..rebuilding.busy import held_back
from ..rebuilding.facts import Facts, Node
from ..rebuilding.lags import Lags
from ..rebuilding.paces import never_rebuilt
from ..rebuilding.parts import Parts
from ..rebuilding.reading import read_facts
from ..rebuilding.reasons import why_barred, why_built, why_unkeepable
from ..rebuilding.selection import Selection, select
from ..rebuilding.timing import find_barred, find_unkeepable, needed_within
from ..sensor import Sensor
from ..verdicts import Verdict
from .actions import perform
from .claims import Claim, claim_run, current_cursors, finish_run, why_held
from .deciding import AWAITED, Choice, Cursor, as_json
from .rebuilds import key_of, under_way, witnessed
from .renewing import renewing
from .result import Result

_NAME = "shelflife rebuild"
_NO_LIMIT = timedelta(days=365)
_ACTION = Trigger(_NAME, "due", (), "any", "dbt", (Secret("build", _NAME),), _NO_LIMIT, Request())
_NO_BUILD_HELPS = "No table's build would end it; `shelflife explain` shows what it goes by."


class _Survey(Struct, frozen=True):
    compiled: Compiled
    facts: Facts
    selection: Selection
    violations: list[Verdict]  # of the selected checks
    held: dict[str, Node]  # by id, what is left out of the selection, and the model it waits for


class RebuildByHand:
    def __init__(self, sensor: Sensor, within: timedelta, *, behind: bool) -> None:
        self._within, self._behind = within.total_seconds(), behind
        self._sensor, self._selected = sensor, None
        # The selected checks are what it builds for, but it goes by all those behind them too.
        if sensor.project.select or sensor.project.exclude:
            self._selected = {check.check_id for check in sensor.selected(sensor.compiled())}
            self._sensor = Sensor(replace(sensor.project, select=(), exclude=()), sensor.timeout)

    def dry_run(self) -> list[str]:
        survey = self._survey()
        self._say_why(survey)
        self._say_what_is_left(survey)
        return survey.selection.selectors

    def run(self) -> bool:
        """Whether every build went well, and none had to wait for another dbt run.

        A column does not say what the tables before it hold, so a run may show that more is needed.
        """
        survey, built = self._survey(), set[str]()
        if survey.compiled.plan.clock.is_what_if:
            raise ShelflifeError("shelflife_now in --vars makes this a what-if. Add --dry-run.")
        self._say_why(survey)
        while not built.issuperset(survey.selection.selectors):
            if (result := self._build(survey)).outcome != "succeeded":
                verb = "was held" if result.outcome == "held" else "failed"
                say(f"The rebuild {verb}: {result.detail}.")
                return False
            built.update(survey.selection.selectors)
            survey = self._survey()
            if not built.issuperset(survey.selection.selectors):
                self._say_why(survey)
        self._say_what_is_left(replace(survey, selection=Selection([], 0)))
        return not survey.held

    def _survey(self) -> _Survey:
        focus = self._focus if self._selected else None
        with self._sensor.measure(read_only=True, focus=focus) as found, interruptible():
            found.require_complete()
            facts, plan = read_facts(found, interval=0), found.plan
        selected = self._selected or plan.by_id
        facts = facts.only_for(selected)
        if self._selected:
            facts = replace(
                facts, paced=plan.ancestors(plan.by_id[id_].asset_id for id_ in selected)
            )
        lags = Lags(facts)
        behind = {id_ for id_ in lags.behind if facts.paced is None or id_ in facts.paced}
        violations = [
            verdict
            for verdict in found.verdicts
            if verdict.is_violation and verdict.check.check_id in selected
        ]
        needs = needed_within(facts, lags, self._within)
        selection = select(facts, lags, needs, behind if self._behind else ())
        held = held_back(facts, selection)
        free = [build for build in selection.builds if build.node.id not in held]
        return _Survey(found.compiled, facts, replace(selection, builds=free), violations, held)

    def _focus(self, plan: Plan) -> list[Check]:
        behind = plan.ancestors(plan.by_id[id_].asset_id for id_ in self._selected or ())
        return [check for check in plan.checks if check.asset_id in behind]

    def _build(self, survey: _Survey) -> Result:
        claim, result = self._claim(survey), Result("interrupted", "the command was stopped")
        project = self._sensor.project.on(survey.compiled.target)
        with renewing(claim, self._sensor, survey.compiled, say):
            try:
                key = claim.cursor.run_key or ""
                result = perform(_ACTION, key, Parts(survey.facts, survey.selection), project)
            finally:
                result = self._finish(survey, claim, result)
        return result

    def _finish(self, survey: _Survey, claim: Claim, result: Result) -> Result:
        with self._sensor.history(survey.compiled) as history, history.transaction() as ledger:
            if result.outcome == "failed" and (reason := why_held(history)):
                result = Result("held", reason)
            finish_run(history, claim, result, ledger.now)
        return result

    def _claim(self, survey: _Survey) -> Claim:
        key = key_of(_NAME, survey.compiled.plan, survey.selection)
        with self._sensor.history(survey.compiled) as history, history.transaction() as ledger:
            cursors = current_cursors(history, ledger.now, survey.facts.busy)
            if other := under_way(cursors.values(), survey.facts, ledger.now):
                lapse = "If dbt never starts" if other.claimed_by == AWAITED else "If it has died"
                raise ShelflifeError(
                    f"Another rebuild is under way, run {other.run_key} of {other.trigger_name}."
                    f" Try again when it ends. {lapse}, that is at {other.not_before:%F %T} UTC."
                )
            if _NAME not in cursors:
                history.insert("cursors", [Cursor(_NAME)])
            stored = cursors.get(_NAME, Cursor(_NAME))
            pending = as_json(witnessed(survey.selection, survey.facts.now))
            attempt = stored.attempt if stored.run_key == key else 0
            run = Cursor(_NAME, pending=pending, run_key=key, attempt=attempt)
            choice = Choice(run, survey.selection.selectors)
            if claim := claim_run(history, stored, choice, ledger.now):
                return claim
        raise ShelflifeError("Another rebuild has just started. Try again when it ends.")

    @staticmethod
    def _say_why(survey: _Survey) -> None:
        builds, facts = survey.selection.builds, survey.facts
        if not (builds or survey.held):
            say("Nothing to rebuild.")
        width = min(max((len(build.node.name) for build in builds), default=0), 40)
        for build in builds:
            say(f"{build.node.name:{width}}  {why_built(build, facts.now)}")
        for it in find_unkeepable(facts, {b.node.id: b.need for b in builds if b.need}):
            say(f"Warning: {why_unkeepable(it)}.")

    @staticmethod
    def _say_what_is_left(survey: _Survey) -> None:
        facts = survey.facts
        for id_, busy in survey.held.items():
            waits = "" if id_ == busy.id else f" waits for {busy.name}"
            say(f"Held: {facts.nodes[id_].name}{waits}: {facts.busy[busy.id]}.")
        barred = list(find_barred(facts, 0))
        for it in barred:
            say(f"Held: {why_barred(it)}.")
        for name, why in never_rebuilt(facts):
            if all(it.table.name != name for it in barred):
                say(f"Never rebuilt: {name}: {why}.")
        told = {it.promise.check_id for it in barred}
        served = facts.downstream({*survey.held, *(b.node.id for b in survey.selection.builds)})
        left = {
            verdict.check.check_name: verdict
            for verdict in survey.violations
            if (verdict.check.asset_id not in served and verdict.check.check_id not in told)
            or verdict.next_step in {"mend_source", "mend_check"}
        }
        for name, verdict in list(left.items())[:20]:
            advice = _NO_BUILD_HELPS if verdict.next_step == "rebuild" else verdict.advice
            say(f"Still in violation: {name}. {advice}")
        if len(left) > 20:
            say(f"{len(left) - 20} more are in `shelflife status`.")
