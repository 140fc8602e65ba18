"""Silences mute alerts during known work. Log lines and the history are not affected."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from ...shared.durations import in_words
from ..causes import causes_of, is_pipeline, stands_for
from ..history.store import History
from ..planning.checks import Check
from ..planning.plan import Plan
from ..verdicts import Subject, Verdict


class Silence(Struct, frozen=True):
    check_id: str
    check_name: str
    asset_name: str
    reason: str | None
    started_at: datetime
    ends_at: datetime

    def __str__(self) -> str:
        length = in_words((self.ends_at - self.started_at).total_seconds())
        return (
            f"{self.asset_name} ({self.check_name}) is silenced for {length}, until"
            f" {self.ends_at:%F %R} UTC{f': {self.reason}' if self.reason else '.'}"
        )


class Muted:
    """The silenced checks, and the checks that are in trouble because of them."""

    def __init__(
        self, silences: Sequence[Silence], plan: Plan, verdicts: Collection[Verdict]
    ) -> None:
        self._plan = plan
        self._checks = {silence.check_id for silence in silences}
        self._assets = {silence.asset_name for silence in silences}
        violations = [verdict for verdict in verdicts if verdict.is_violation]
        # A silence on one check of an asset does not cover another that fails too.
        self._assets -= {
            v.check.asset_name for v in violations if v.check.check_id not in self._checks
        }
        measured = {verdict.check.check_id for verdict in verdicts}
        self._unmeasured = {
            silence.asset_name
            for silence in silences
            if silence.check_id in plan.by_id and silence.check_id not in measured
        }
        self._tables: defaultdict[str, set[str]] = defaultdict(set)  # by their dlt pipeline
        for verdict in violations:
            for cause in filter(is_pipeline, causes_of(verdict)):
                if stands_for(verdict, cause):
                    self._tables[cause].add(verdict.check.asset_name)

    def covers(self, verdict: Verdict, cause: str) -> bool:
        """Whether the check's notice under this cause is muted. The cause may since have ended."""
        if verdict.check.check_id in self._checks:
            return True
        if verdict.next_step in {"rebuild", "mend_check"} or stands_for(verdict, cause):
            return False
        causes = causes_of(verdict)
        if cause in causes or cause in self._unmeasured:  # --select may have left the cause out
            causes = [cause]
        return bool(causes) and all(self._is_silenced(each, verdict) for each in causes)

    def _is_silenced(self, cause: str, effect: Verdict) -> bool:
        """A pipeline is silenced if each of its stale tables that the effect reads is."""
        if not is_pipeline(cause):
            return cause in self._assets
        if self._assets.isdisjoint(self._tables[cause]):  # spares the walk upstream
            return False
        upstream = {check.asset_name for check in self._plan.upstream(effect.check)}
        feeding = self._tables[cause] & upstream
        return bool(feeding) and feeding <= self._assets


def in_force(history: History, now: datetime) -> list[Silence]:
    silences = [each for each in history.read("silences", Silence) if each.ends_at > now]
    return sorted(silences, key=lambda silence: (silence.ends_at, silence.check_name))


def descriptions(history: History, verdicts: Sequence[Verdict]) -> dict[Subject, str]:
    """For each silenced verdict, until when and why, as the status table shows it."""
    silences = in_force(history, verdicts[0].checked_at)
    if not silences:
        return {}
    muted, found = Muted(silences, history.plan, verdicts), {}
    by_check = {silence.check_id: silence for silence in silences}
    for verdict in verdicts:
        causes = causes_of(verdict) if verdict.is_violation else []
        if own := by_check.get(verdict.check.check_id):
            why = f" ({own.reason})" if own.reason else ""
            found[verdict.subject] = f"until {own.ends_at:%F %R} UTC{why}"
        elif causes and all(muted.covers(verdict, cause) for cause in causes):
            found[verdict.subject] = "with the cause"
    return found


def impose(
    history: History, checks: Iterable[Check], length: timedelta, reason: str | None
) -> list[Silence]:
    """Silence the checks from now, in place of any silence that they are under."""
    with history.transaction() as ledger:
        span = ledger.now, ledger.now + length
        silences = [Silence(c.check_id, c.check_name, c.asset_name, reason, *span) for c in checks]
        history.put("silences", silences, key=["check_id"])
    return silences


def lift(history: History, checks: Iterable[Check]) -> list[Silence]:
    """End the checks' silences, and return them."""
    ids = {check.check_id for check in checks}
    with history.transaction() as ledger:
        lifted = [silence for silence in in_force(history, ledger.now) if silence.check_id in ids]
        history.delete("silences", [{"check_id": silence.check_id} for silence in lifted])
    return lifted
