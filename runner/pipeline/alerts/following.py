"""Update a channel's notices with a tick's verdicts. Nothing here sends or stores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256

from msgspec.structs import replace

from ..causes import causes_of, stands_for
from ..config.settings import Channel
from ..history.recording import Recorded
from ..verdicts import SEVERITY, Subject, Verdict
from .notices import Notice, Outcome
from .silences import Muted


def follow(
    channel: Channel, before: Sequence[Notice], tick: Recorded, muted: Muted, salt: str
) -> list[Notice]:
    """The channel's notices after a tick. `salt` is unique to the tick, and goes in new ids."""
    return list(_Follower(channel, before, tick, muted, salt).notices())


class _Follower:
    def __init__(
        self, channel: Channel, before: Sequence[Notice], tick: Recorded, muted: Muted, salt: str
    ) -> None:
        self._channel, self._tick, self._muted, self._salt = channel, tick, muted, salt
        self._before: defaultdict[Subject, list[Notice]] = defaultdict(list)
        for notice in before:
            self._before[notice.subject].append(notice)

        verdicts = tick.standing.verdicts
        self._to_rebuild = {v.check.asset_name for v in verdicts.values() if _needs_rebuild(v)}
        # What is stale behind a mart that still waits to be rebuilt belongs to that mart's causes.
        self._inherited: defaultdict[str, list[str]] = defaultdict(list)
        for notice in before:
            verdict = verdicts.get(notice.subject)
            is_waiting = verdict and _keeps_its_causes(verdict) and not self._outcome(verdict)
            if is_waiting and notice.is_downstream and not notice.outcome:
                self._inherited[notice.asset_name].append(notice.cause)

    def notices(self) -> Iterator[Notice]:
        standing = self._tick.standing
        for subject in dict.fromkeys([*self._before, *standing.verdicts]):
            verdict, notices = standing.verdicts.get(subject), self._before.get(subject, [])
            outcome = self._outcome(verdict) if verdict else standing.outcome_of_absent(subject)
            if outcome:
                yield from self._ended(notices, outcome)
            elif verdict:
                yield from self._in_trouble(verdict, notices)
            else:
                yield from notices

    def _outcome(self, verdict: Verdict) -> Outcome | None:
        """How the verdict ends the channel's notices, or none if it keeps them open."""
        if SEVERITY[verdict.status] < SEVERITY[self._channel.min_status]:
            return "measurable" if verdict.is_violation else "recovered"
        return None if self._channel.follows(verdict.check) else "rerouted"

    def _ended(self, notices: Sequence[Notice], outcome: Outcome) -> Iterator[Notice]:
        now = self._tick.now
        for notice in notices:
            if notice.outcome in {None, "moved"} - {outcome}:
                # No page means that it was never sent. If it is muted or moved, it is just dropped.
                if notice.page or not (notice.is_muted or outcome == "moved"):
                    changed_at = None if outcome in {"removed", "rerouted"} else now
                    yield replace(notice, ended_at=now, outcome=outcome, changed_at=changed_at)
            elif not notice.has_settled(now):
                yield notice
            elif not notice.is_end_told:
                yield replace(notice, changed_at=None)

    def _in_trouble(self, verdict: Verdict, notices: Sequence[Notice]) -> Iterator[Notice]:
        causes = self._causes(verdict, [notice for notice in notices if not notice.outcome])
        notices = [new for old in notices for new in self._upgraded(old, verdict, causes)]
        live = [notice for notice in notices if not notice.is_end_told]
        is_flapping = any(self._is_recent(n) for n in notices if n.outcome not in {None, "moved"})

        by_cause = {notice.cause: notice for notice in sorted(live, key=lambda n: not n.outcome)}
        for cause in causes:
            notice = by_cause.get(cause) or self._opened(verdict, cause)
            notice = self._reopened(notice) if notice.outcome else notice
            if is_flapping:
                notice = replace(notice, is_flapping=True, changed_at=self._tick.now)
            yield self._continued(notice, verdict)
        rest = [n for n in live if n.cause not in causes or n is not by_cause[n.cause]]
        # An end that has not been told yet must not be told of a check that is in trouble again.
        rest = [replace(n, outcome="moved") if n.outcome else n for n in rest]
        yield from (replace(n, is_flapping=None) for n in self._ended(rest, "moved"))

    def _causes(self, verdict: Verdict, open_: Sequence[Notice]) -> list[str]:
        """The causes to open notices under. With nothing upstream to blame, its own asset."""
        causes = causes_of(verdict)
        if _needs_rebuild(verdict):
            causes = [] if open_ else [cause for cause in causes if cause in self._to_rebuild]
        causes = [root for cause in causes for root in self._inherited.get(cause, [cause])]
        if not causes and _keeps_its_causes(verdict):
            causes = [notice.cause for notice in open_ if notice.is_downstream]
        return list(dict.fromkeys(causes)) or [verdict.check.asset_name]

    def _opened(self, verdict: Verdict, cause: str) -> Notice:
        channel, subject = self._channel, verdict.subject
        # For a channel of errors only, the incident's start may be that of an earlier failure.
        incident = None if channel.min_status == "error" else self._tick.open_incidents.get(subject)
        return Notice(
            sha256(ascii((self._salt, channel.name, subject, cause)).encode()).hexdigest()[:20],
            channel.name,
            *subject,
            name=verdict.name,
            asset_name=verdict.check.asset_name,
            cause=cause,
            started_at=incident.started_at if incident else self._tick.now,
            stands_for_cause=stands_for(verdict, cause),
        )

    def _reopened(self, notice: Notice) -> Notice:
        """It is news again, unless the channel already knows that it flaps."""
        is_known = self._is_recent(notice) and (notice.is_flapping or notice.outcome == "moved")
        notice = replace(notice, ended_at=None, outcome=None, changed_at=None, is_flapping=None)
        return notice if is_known else replace(notice, told_status=None)

    def _is_recent(self, notice: Notice) -> bool:
        changed_at = notice.changed_at
        return changed_at is not None and self._tick.now - changed_at < self._channel.repeat_every

    def _continued(self, notice: Notice, verdict: Verdict) -> Notice:
        now, told = self._tick.now, notice.told_status
        # Once a violation has stayed a warning for SETTLES_AFTER, the next violation is news.
        has_eased = told in {"fail", "error"} and not verdict.is_violation
        if notice.has_settled(now):
            told = verdict.status if has_eased else told
            notice = replace(notice, told_status=told, changed_at=None, is_flapping=None)
        elif not notice.is_flapping:
            notice = replace(notice, changed_at=(notice.changed_at or now) if has_eased else None)
        is_muted = self._muted.covers(verdict, notice.cause)
        return replace(notice, is_muted=is_muted, told_at=None if is_muted else notice.told_at)

    def _upgraded(self, notice: Notice, verdict: Verdict, causes: Sequence[str]) -> list[Notice]:
        """Format 1 kept one notice for all of a check's causes, and had other names for some.

        It knew nothing of failed builds, so of all next steps only `mend_build` is still news.
        """
        if notice.stands_for_cause is not None or notice.outcome:
            return [notice]
        is_step_told = notice.told_status and verdict.next_step != "mend_build"
        return [
            replace(
                self._opened(verdict, cause),
                started_at=notice.started_at,
                page=notice.page,
                told_status=notice.told_status,
                told_at=notice.told_at,
                told_steps=verdict.next_step if is_step_told else None,
            )
            for cause in causes
        ]


def _needs_rebuild(verdict: Verdict) -> bool:
    return verdict.next_step == "rebuild"


def _keeps_its_causes(verdict: Verdict) -> bool:
    """Whether it keeps the causes that it had: marts stay stale after their source is back."""
    return _needs_rebuild(verdict) or not (causes_of(verdict) or verdict.next_step == "mend_check")
