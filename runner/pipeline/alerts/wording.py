"""Put a digest into words: a paragraph for each cause, which lists the checks behind it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import in_words
from ...shared.grouping import grouped
from ..causes import advice_for, causes_in_words, causes_of, stands_for
from ..planning.plan import Plan
from ..verdicts import Verdict, worst_first
from .digest import Digest
from .message import Alert, Message, Tone, one_line
from .notices import SETTLES_AFTER, Notice

Endings = Sequence[Sequence[Notice]]  # what is over, by cause

_LIST_LENGTHS = (10, 5, 3, 2, 1)  # a body is written for each; a service gets the first that fits
_STATUS_WORDS = {"warn": "has a warning", "fail": "is stale", "error": "cannot be measured"}
_ENDINGS = {
    "recovered": "recovered",
    "removed": "is no longer checked",
    "rerouted": "is no longer routed to this channel",
    "measurable": "can be measured again, and is stale",
}


class Urgency(IntEnum):
    NEWS = 0
    REBUILD = 1  # needs only a rebuild
    REMINDER = 2


class Trouble(Struct, frozen=True):
    """The open notices that share one cause."""

    cause: str
    urgency: Urgency
    since: datetime
    own: list[Verdict]  # of the cause itself, even if they are routed elsewhere
    behind: list[Verdict]  # downstream of the cause
    is_routed: bool  # whether the channel follows the cause itself
    is_flapping: bool

    @property
    def shown(self) -> list[Verdict]:
        """The checks that the message is about, as opposed to those that it lists."""
        return self.own if self.is_routed else self.behind

    @property
    def lead(self) -> Verdict:
        """The check whose next step is given for the whole cause."""
        if self.own and any(v.next_step != "rebuild" for v in self.behind or self.own):
            return self.own[0]
        return min(self.shown, key=lambda verdict: len(causes_of(verdict)))


class AlertWriter:
    def __init__(self, plan: Plan, digest: Digest) -> None:
        self._plan, self._digest = plan, digest
        self._urgency = {notice.notice_id: Urgency.REMINDER for notice in digest.ongoing}
        self._urgency |= {notice.notice_id: Urgency.REBUILD for notice in digest.to_rebuild}
        self._urgency |= {notice.notice_id: Urgency.NEWS for notice in digest.news}
        self._violations: dict[str, list[Verdict]] = {}  # by the cause that they stand for
        for verdict in digest.verdicts.values():
            for cause in {verdict.check.asset_name, *causes_of(verdict)}:
                if verdict.is_violation and stands_for(verdict, cause):
                    self._violations.setdefault(cause, []).append(verdict)
        self._measured = {verdict.check.asset_name for verdict in digest.verdicts.values()}

    def alert(self) -> Alert:
        digest, pages = self._digest, []
        # Only news opens a page. A reminder would reopen one that someone has resolved by hand.
        triggered = {notice.page for notice in digest.news}
        for page, notices in grouped(digest.open, lambda notice: notice.page or "").items():
            if page in triggered:
                pages.append((page, self._message(notices, [])))
        for page, notices in grouped(digest.over, lambda notice: notice.page or "").items():
            if page in digest.closed_pages:
                closing = self._message([], notices)
                if not any(notice.told_status for notice in notices):  # it was never opened
                    pages.append((page, replace(closing, tone="info")))
                pages.append((page, replace(closing, tone="success")))
        return Alert(self._message(digest.open, digest.over), pages)

    def _message(self, open_: Sequence[Notice], over: Sequence[Notice]) -> Message:
        troubles = [self._trouble(*entry) for entry in grouped(open_, lambda n: n.cause).items()]
        troubles.sort(key=lambda t: (t.urgency, -len(t.behind), t.cause))
        # A check that ended under several causes is named once.
        ended = {n.subject: n for n in sorted(over, key=lambda n: n.cause, reverse=True)}.values()
        endings = [
            sorted(notices, key=lambda n: (n.is_downstream, n.started_at, n.name))
            for _, notices in sorted(grouped(ended, lambda notice: notice.cause).items())
        ]
        endings = [kept for some in endings if (kept := [n for n in some if n.outcome != "moved"])]
        verdicts = self._digest.verdicts
        moved = {notice.subject for notice in over if notice.outcome == "moved"}
        remaining = sorted((verdicts[s] for s in moved if s in verdicts), key=worst_first)

        tone: Tone = "success" if all(n.outcome == "recovered" for n in over) else "info"
        if troubles:
            is_violation = any(verdicts[notice.subject].is_violation for notice in open_)
            is_good_news = troubles[0].urgency == Urgency.REBUILD
            tone = "failure" if is_violation and not is_good_news else "warning"
        title = one_line(f"[{self._plan.project}] {self._title(troubles, endings, remaining)}")
        bodies = (self._body(troubles, endings, remaining, most) for most in _LIST_LENGTHS)
        return Message(tone, title, tuple(bodies))

    def _trouble(self, cause: str, notices: list[Notice]) -> Trouble:
        verdicts, urgency = self._digest.verdicts, self._urgency
        notices.sort(key=lambda n: (urgency[n.notice_id], worst_first(verdicts[n.subject])))
        own = [notice for notice in notices if not notice.is_downstream]
        elsewhere = sorted(self._violations.get(cause, []), key=worst_first)[:1]
        return Trouble(
            cause,
            urgency[notices[0].notice_id],
            since=min(notice.started_at for notice in notices),
            own=[verdicts[notice.subject] for notice in own] or elsewhere,
            behind=[verdicts[notice.subject] for notice in notices if notice.is_downstream],
            is_routed=bool(own),
            is_flapping=bool((own or notices)[0].is_flapping),
        )

    def _title(
        self, troubles: Sequence[Trouble], endings: Endings, remaining: Sequence[Verdict]
    ) -> str:
        urgency = troubles[0].urgency if troubles else None
        foremost = [trouble for trouble in troubles if trouble.urgency == urgency]
        if urgency in {Urgency.NEWS, Urgency.REMINDER}:
            first, *others = foremost
            more = f"; {_count(len(others), 'more asset')} in trouble" if others else ""
            return ("Reminder: " if urgency == Urgency.REMINDER else "") + _headline(first) + more

        parts = []
        if endings:
            several = f"{len(endings)} incidents are over"
            parts.append(several if len(endings) > 1 else _ending(endings[0]).removesuffix("."))
        if ready := [v for t in foremost for v in t.own + t.behind if v.next_step == "rebuild"]:
            parts.append(_assets_that(ready, "needs", "need") + " only a rebuild")
        waiting = [v for t in foremost for v in t.behind if v.next_step != "rebuild"]
        if waiting := [*remaining, *waiting]:
            parts.append(_assets_that(waiting, "is", "are") + " still in trouble")
        return "; ".join(parts)

    def _body(
        self, troubles: Sequence[Trouble], endings: Endings, remaining: Sequence[Verdict], most: int
    ) -> str:
        paragraphs = [list(self._paragraph(trouble, most)) for trouble in troubles[:most]]
        if rest := [trouble.cause for trouble in troubles[most:]]:
            also = f"Also in trouble: {causes_in_words(rest, most)}."
            paragraphs.append([also, "To list them all, run: shelflife status"])
        if len(endings) == 1 and not troubles:
            paragraphs.append(_bullets([[_notice_ending(notice)] for notice in endings[0]], most))
        elif endings:
            paragraphs.append(["Over:", *_bullets([[_ending(some)] for some in endings], most)])
        if remaining:
            findings = _bullets([[_finding(verdict)] for verdict in remaining], most)
            steps = (advice_for(verdict, remaining, self._plan) for verdict in remaining[:most])
            paragraphs.append(["Still in trouble:", *findings, *filter(None, dict.fromkeys(steps))])
        return "\n\n".join("\n".join(map(one_line, lines)) for lines in paragraphs)

    def _paragraph(self, trouble: Trouble, most: int) -> Iterator[str]:
        lead = trouble.lead
        yield from _check_lines(trouble.shown, lead, most)
        if not trouble.is_routed:
            yield f"Root cause: {self._root_cause(trouble)}"
        if advice := advice_for(lead, trouble.shown + trouble.behind, self._plan):
            yield advice
        if trouble.is_flapping:
            yield (
                "It keeps failing and recovering. Only reminders follow until it has been well"
                f" for {in_words(SETTLES_AFTER.total_seconds())}."
            )
        if trouble.is_routed and trouble.behind:
            yield f"Behind it, {_count(len(trouble.behind), 'check')}:"
            yield from _bullets([_with_advice(v, lead) for v in trouble.behind], most)

        checks = {verdict.check.asset_id: verdict.check for verdict in trouble.shown}.values()
        exposures = {e.exposure_name for check in checks for e in self._plan.downstream(check)}
        if exposures:
            yield f"Affects: {causes_in_words(sorted(exposures), most)}"
        if open_for := (self._digest.now - trouble.since).total_seconds():
            yield f"Open for {in_words(open_for)}, since {trouble.since:%F %R} UTC."

    def _root_cause(self, trouble: Trouble) -> str:
        if trouble.own:
            owner = trouble.own[0].check.owner
            return _finding(trouble.own[0]) + (f" Its owner is {owner}." if owner else "")
        is_known = trouble.cause in self._measured or trouble.lead.next_step == "rebuild"
        is_back = is_known and not any(trouble.cause in causes_of(v) for v in trouble.behind)
        return trouble.cause + (", which has since recovered." if is_back else ".")


def _headline(trouble: Trouble) -> str:
    first, *others = trouble.shown
    state = "is flapping" if trouble.is_flapping else _STATUS_WORDS[first.status]
    if (stuck := first.stuck_input) and trouble.is_routed and not trouble.is_flapping:
        is_own = stuck == first.check.asset_name
        state = "takes no new rows" if is_own else f"reads {stuck}, which takes no new rows"
    if trouble.is_routed:
        has_failed = first.next_step == "mend_build" and trouble.cause in causes_of(first)
        behind = f", with {_count(len(trouble.behind), 'check')} behind it"
        headline = f"{trouble.cause} {'failed to build' if has_failed else state}"
        return headline + behind if trouble.behind else headline
    more = f", with {_count(len(others), 'more check')}," if others else ""
    is_to_blame = trouble.own or trouble.cause in causes_of(first)
    why = "because of" if is_to_blame and first.next_step != "rebuild" else "after an incident in"
    return f"{first.check.asset_name} {state}{more} {why} {trouble.cause}"


def _check_lines(verdicts: Sequence[Verdict], lead: Verdict, most: int) -> Iterator[str]:
    """Each check's findings, one for each group, and then what its author wrote of it."""
    shown = verdicts[:most]
    for groups in grouped(shown, lambda verdict: verdict.check.check_id).values():
        for verdict in groups:
            yield from _with_advice(verdict, lead)
        check = groups[0].check
        labels = {"About": check.description, "Owner": check.owner, "Runbook": check.runbook}
        yield from (f"{label}: {text}" for label, text in labels.items() if text)
    if rest := [verdict.name for verdict in verdicts[most:]]:
        yield f"Also: {causes_in_words(rest, most)}"


def _with_advice(verdict: Verdict, lead: Verdict) -> list[str]:
    """The finding, and its next step if that differs from the lead's."""
    is_covered = lead.next_step == verdict.next_step
    return [_finding(verdict), *([verdict.advice] if verdict.advice and not is_covered else [])]


def _finding(verdict: Verdict) -> str:
    name = _named(verdict.check.asset_name, verdict.name)
    return f"{name}{' (warning)' if verdict.status == 'warn' else ''}: {verdict.message}"


def _assets_that(verdicts: Sequence[Verdict], singular: str, plural: str) -> str:
    first, *others = {verdict.check.asset_name for verdict in verdicts}
    return f"{len(others) + 1} assets {plural}" if others else f"{first} {singular}"


def _ending(notices: Sequence[Notice]) -> str:
    """One sentence for all that ended under a cause. The cause's own notices come first."""
    first, *others = notices
    how = _outcome_after(notices)
    if any(notice.outcome != first.outcome for notice in others):
        return f"The incident in {first.cause} is over after {_duration(notices)}."
    if not others:
        return f"{first.asset_name}{f' [{first.group_key}]' if first.group_key else ''} {how}."
    if first.is_downstream and first.outcome == "recovered":
        return f"{len(notices)} checks behind {first.cause} {how}."
    return f"{first.asset_name} {how}, with {_count(len(others), 'more check')}."


def _notice_ending(notice: Notice) -> str:
    name = _named(notice.asset_name, notice.name)
    return f"{name} {_outcome_after([notice])}, at {notice.ended_at:%F %R} UTC."


def _outcome_after(notices: Sequence[Notice]) -> str:
    outcome = notices[0].outcome or "recovered"
    return f"{_ENDINGS[outcome]}{'' if outcome == 'recovered' else ','} after {_duration(notices)}"


def _duration(notices: Sequence[Notice]) -> str:
    ended = max(notice.ended_at or notice.started_at for notice in notices)
    return in_words((ended - min(notice.started_at for notice in notices)).total_seconds())


def _named(asset_name: str, check_name: str) -> str:
    return check_name if asset_name in check_name else f"{asset_name} ({check_name})"


def _bullets(items: Sequence[Sequence[str]], most: int) -> list[str]:
    """A bulleted list of the first `most` items, each of one line or more."""
    rest = [[f"and {len(items) - most} more"]] if len(items) > most else []
    return [text for first, *more in (*items[:most], *rest) for text in (f"- {first}", *more)]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
