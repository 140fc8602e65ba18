"""Update a channel's notices with a tick's verdicts, by choosing the event that befalls each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...shared.grouping import grouped
from ...shared.hashing import short_hash
from ..causes import causes_of, stands_for
from ..config.settings import Channel
from ..history.recording import Recorded
from ..verdicts import SEVERITY, Verdict
from .notices import Event, Notice, Outcome, State, advance
from .silences import Muted


class NoticeTracker:
    """For one channel at one tick. `salt` is unique to the tick, and goes in new notices' ids."""

    def __init__(
        self, channel: Channel, before: Sequence[Notice], tick: Recorded, muted: Muted, salt: str
    ) -> None:
        self._channel, self._tick, self._muted, self._salt = channel, tick, muted, salt
        self._before = grouped(before, lambda notice: notice.subject)
        verdicts = tick.standing.verdicts
        self._to_rebuild = {v.check.asset_name for v in verdicts.values() if _needs_rebuild(v)}
        # While a mart waits for a rebuild, what is stale behind it is put under the mart's causes.
        self._inherited_causes: defaultdict[str, list[str]] = defaultdict(list)
        for notice in before:
            verdict = verdicts.get(notice.subject)
            is_waiting = verdict and _keeps_its_causes(verdict) and not self._outcome(verdict)
            if is_waiting and notice.is_downstream and notice.is_open:
                self._inherited_causes[notice.asset_name].append(notice.cause)

    def updated_notices(self) -> Iterator[Notice]:
        standing, now = self._tick.standing, self._tick.now
        for subject in dict.fromkeys([*self._before, *standing.verdicts]):
            verdict, before = standing.verdicts.get(subject), self._before.get(subject, [])
            outcome = self._outcome(verdict) if verdict else standing.outcome_of_absent(subject)
            if outcome:
                after = [self._end(notice, outcome) for notice in before]
            elif verdict:
                after = list(self._in_trouble(verdict, before))
            else:  # it was not measured, so nothing is known
                yield from before
                continue
            for notice in filter(None, after):
                if not notice.has_settled(now):
                    yield notice
                elif settled := advance(notice, Event.SETTLES, now):
                    yield settled

    def _outcome(self, verdict: Verdict) -> Outcome | None:
        """How the verdict ends the channel's notices, or None if it keeps them open."""
        if SEVERITY[verdict.status] < SEVERITY[self._channel.min_status]:
            return "measurable" if verdict.is_violation else "recovered"
        return None if self._channel.follows(verdict.check) else "rerouted"

    def _end(self, notice: Notice, outcome: Outcome) -> Notice | None:
        if notice.is_muted and not notice.page:
            return advance(notice, Event.WITHDRAWN, self._tick.now)
        event = Event.LEAVES if outcome in {"removed", "rerouted"} else Event.RECOVERS
        return advance(notice, event, self._tick.now, outcome)

    def _in_trouble(self, verdict: Verdict, notices: Sequence[Notice]) -> Iterator[Notice | None]:
        """One open notice for each of the check's causes. Its other notices are superseded."""
        now = self._tick.now
        causes = self._causes(verdict, [notice for notice in notices if notice.is_open])
        notices = [new for old in notices for new in self._from_format_1(old, verdict, causes)]
        ended = [n for n in notices if n.state in {State.JUST_ENDED, State.END_TOLD}]
        event = Event.RELAPSES if any(map(self._changed_recently, ended)) else Event.FAILS

        reusable = [notice for notice in notices if notice.state is not State.END_TOLD]
        by_cause = {n.cause: n for n in sorted(reusable, key=lambda n: n.is_open)}  # open ones win
        current = [by_cause.get(cause) or self._new_notice(verdict, cause) for cause in causes]
        for notice in current:
            told_status = None if self._is_news_again(notice) else notice.told_status
            if open_notice := advance(replace(notice, told_status=told_status), event, now):
                yield self._with_muting(self._with_easing(open_notice, verdict), verdict)
        for notice in notices:
            if notice not in current:
                is_unsent = notice.is_open and not notice.page
                yield advance(notice, Event.WITHDRAWN if is_unsent else Event.SUPERSEDED, now)

    def _causes(self, verdict: Verdict, open_: Sequence[Notice]) -> list[str]:
        """The causes to keep notices under. With nothing upstream to blame, its own asset."""
        causes = causes_of(verdict)
        if _needs_rebuild(verdict):
            causes = [] if open_ else [cause for cause in causes if cause in self._to_rebuild]
        causes = [root for cause in causes for root in self._inherited_causes.get(cause, [cause])]
        if not causes and _keeps_its_causes(verdict):
            causes = [notice.cause for notice in open_ if notice.is_downstream]
        return list(dict.fromkeys(causes)) or [verdict.check.asset_name]

    def _new_notice(self, verdict: Verdict, cause: str) -> Notice:
        channel, subject = self._channel, verdict.subject
        # For a channel of errors only, the incident's start may be that of an earlier failure.
        incident = None if channel.min_status == "error" else self._tick.open_incidents.get(subject)
        return Notice(
            short_hash((self._salt, channel.name, subject, cause), 20),
            channel.name,
            *subject,
            name=verdict.name,
            asset_name=verdict.check.asset_name,
            cause=cause,
            started_at=incident.started_at if incident else self._tick.now,
            stands_for_cause=stands_for(verdict, cause),
        )

    def _is_news_again(self, notice: Notice) -> bool:
        """One that reopens is told again, unless it was flapping or moved a short while ago."""
        is_expected_back = notice.is_flapping or notice.state is State.MOVED
        return not notice.is_open and not (is_expected_back and self._changed_recently(notice))

    def _changed_recently(self, notice: Notice) -> bool:
        changed_at = notice.changed_at
        return changed_at is not None and self._tick.now - changed_at < self._channel.repeat_every

    def _with_easing(self, notice: Notice, verdict: Verdict) -> Notice:
        """Once a violation has eased to a warning for SETTLES_AFTER, the next violation is news."""
        now = self._tick.now
        has_eased = notice.told_status in {"fail", "error"} and not verdict.is_violation
        if notice.has_settled(now):
            return replace(notice, told_status=verdict.status) if has_eased else notice
        if notice.state is State.FLAPPING:  # its `changed_at` is the time of the relapse
            return notice
        return replace(notice, changed_at=(notice.changed_at or now) if has_eased else None)

    def _with_muting(self, notice: Notice, verdict: Verdict) -> Notice:
        is_muted = self._muted.covers(verdict, notice.cause)
        return replace(notice, is_muted=is_muted, told_at=None if is_muted else notice.told_at)

    def _from_format_1(self, old: Notice, verdict: Verdict, causes: Sequence[str]) -> list[Notice]:
        """Format 1 stored one notice for all of a check's causes. Split it into one for each.

        It knew nothing of failed builds, so of all next steps only `mend_build` is still news.
        """
        if old.stands_for_cause is not None or not old.is_open:
            return [old]
        is_step_told = old.told_status and verdict.next_step != "mend_build"
        return [
            replace(
                self._new_notice(verdict, cause),
                started_at=old.started_at,
                page=old.page,
                told_status=old.told_status,
                told_at=old.told_at,
                told_steps=verdict.next_step if is_step_told else None,
            )
            for cause in causes
        ]


def _needs_rebuild(verdict: Verdict) -> bool:
    return verdict.next_step == "rebuild"


def _keeps_its_causes(verdict: Verdict) -> bool:
    """Whether it keeps the causes that it had: marts stay stale after their source is back."""
    return _needs_rebuild(verdict) or not (causes_of(verdict) or verdict.next_step == "mend_check")
