"""Decide what a channel's next message says, and update its notices once that is sent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from ..causes import causes_of
from ..verdicts import SEVERITY, Subject, Verdict
from .notices import Event, Notice, State, advance

MOST_PAGES = 10  # more causes than this in one tick are one outage, and share a page

Verdicts = Mapping[Subject, Verdict]


class Digest(Struct, frozen=True):
    """What one message says, before it is put into words."""

    now: datetime
    verdicts: Verdicts
    news: list[Notice]  # open, and new, worse, or with a new next step
    to_rebuild: list[Notice]  # told before, and now in need of only a rebuild
    ongoing: list[Notice]  # open, and told before
    over: list[Notice]
    closed_pages: frozenset[str]  # those on which everything is over

    @property
    def open(self) -> list[Notice]:
        return self.news + self.to_rebuild + self.ongoing

    @property
    def is_empty(self) -> bool:
        return not (self.open or self.over)


def build_digest(
    notices: Sequence[Notice], verdicts: Verdicts, now: datetime, repeat_every: timedelta
) -> tuple[list[Notice], Digest]:
    """The notices as they must be stored before the digest is sent, and the digest."""
    notices = _fold_into_known_causes(notices, verdicts)
    reportable, over = _reportable(notices, verdicts), _over(notices, verdicts)
    worse = [n for n in reportable if SEVERITY[verdicts[n.subject].status] > _told_severity(n)]
    new_step = _with_a_new_step(reportable, verdicts, but={notice.subject for notice in worse})
    news = _ids(worse + [n for n in new_step if verdicts[n.subject].next_step != "rebuild"])
    mended_causes = {notice.cause for notice in over if not notice.is_downstream}
    left_behind = [n for n in reportable if n.is_downstream and n.cause in mended_causes]
    to_rebuild = _ids(new_step + left_behind) - news

    # A reminder lists all that is open, so that causes do not each remind on their own schedule.
    # Until one is due, the message lists only what shares a cause with its news.
    ongoing = [notice for notice in reportable if notice.notice_id not in news | to_rebuild]
    if all(notice.told_at and now - notice.told_at < repeat_every for notice in ongoing):
        causes_with_news = {notice.cause for notice in worse + new_step}
        ongoing = [notice for notice in ongoing if notice.cause in causes_with_news]

    ended = _ids(over)
    notices = _with_pages(notices, news | ended)
    pages_in_use = {notice.page for notice in notices if notice.notice_id not in ended}

    def pick(ids: set[str]) -> list[Notice]:
        return [notice for notice in notices if notice.notice_id in ids]

    closed = frozenset(n.page for n in pick(ended) if n.page and n.page not in pages_in_use)
    return notices, Digest(
        now, verdicts, pick(news), pick(to_rebuild), pick(_ids(ongoing)), pick(ended), closed
    )


def mark_delivered(notices: Iterable[Notice], digest: Digest) -> Iterator[Notice]:
    """The notices once the digest has been delivered. Later ticks may have changed them."""
    open_, news, over = _ids(digest.open), _ids(digest.news), _ids(digest.over)
    for notice in notices:
        if notice.notice_id in open_:
            verdict = digest.verdicts[notice.subject]
            # Earlier steps are kept, so that a next step that flips back and forth is news once.
            known = {verdict.next_step, *(notice.known_steps if notice.notice_id in news else ())}
            steps = ",".join(sorted(filter(None, known))) or None
            yield replace(notice, told_status=verdict.status, told_at=digest.now, told_steps=steps)
        elif notice.notice_id not in over:
            yield notice
        elif kept := advance(notice, Event.END_DELIVERED, digest.now):
            yield kept


def _ids(notices: Iterable[Notice]) -> set[str]:
    return {notice.notice_id for notice in notices}


def _reportable(notices: Iterable[Notice], verdicts: Verdicts) -> list[Notice]:
    """Those that are open, not silenced, and measured in this tick."""
    return [n for n in notices if n.is_open and not n.is_muted and n.subject in verdicts]


def _told_severity(notice: Notice) -> int:
    return SEVERITY[notice.told_status or "pass"]


def _fold_into_known_causes(notices: Sequence[Notice], verdicts: Verdicts) -> list[Notice]:
    """Count a check as told if the channel has been told of its cause, at a status as bad."""
    reportable = _reportable(notices, verdicts)
    known = reportable + [notice for notice in notices if notice.may_come_back]
    worst_told = {n.cause: n for n in sorted(known, key=_told_severity) if n.told_status}
    folded = {
        notice.notice_id: replace(
            notice, told_status=verdict.status, told_at=peer.told_at, page=notice.page or peer.page
        )
        for notice in reportable
        if causes_of(verdict := verdicts[notice.subject])
        and (peer := worst_told.get(notice.cause))
        and _told_severity(notice) < SEVERITY[verdict.status] <= _told_severity(peer)
    }
    return [folded.get(notice.notice_id, notice) for notice in notices]


def _with_a_new_step(
    reportable: Sequence[Notice], verdicts: Verdicts, but: set[Subject]
) -> list[Notice]:
    """Those with a next step that the channel has not been told under any of their causes."""
    by_cause: defaultdict[str, set[str]] = defaultdict(set)
    heard: defaultdict[Subject, set[str]] = defaultdict(set)
    for notice in reportable:
        by_cause[notice.cause] |= notice.known_steps
    for notice in reportable:
        heard[notice.subject] |= by_cause[notice.cause]

    def is_new(subject: Subject) -> bool:
        step = verdicts[subject].next_step
        if step == "mend_source":  # news only if the channel expects a rebuild to be enough
            return heard[subject] == {"rebuild"}
        return step in {"mend_build", "rebuild"} and step not in heard[subject]

    return [notice for notice in reportable if notice.subject not in but and is_new(notice.subject)]


def _over(notices: Sequence[Notice], verdicts: Verdicts) -> list[Notice]:
    """Those whose end can be told now.

    A downstream check waits until nothing is open under its cause. The cause itself waits until
    each check downstream has ended, has another cause, or needs only a rebuild.
    """
    unfinished = [n for n in notices if n.is_open or n.may_come_back]
    blocking = [notice for notice in unfinished if notice.told_status or not notice.is_muted]
    to_rebuild = {subject for subject, v in verdicts.items() if v.next_step == "rebuild"}
    open_causes = {notice.cause for notice in blocking}
    with_effects = {n.cause for n in blocking if n.is_downstream and n.subject not in to_rebuild}
    over = [
        notice
        for notice in notices
        if notice.state in {State.JUST_ENDED, State.ENDED}
        and not notice.may_come_back
        and notice.cause not in (open_causes if notice.is_downstream else with_effects)
    ]
    mended_causes = {notice.cause for notice in over if not notice.is_downstream}
    return over + [n for n in notices if n.state is State.MOVED and n.cause in mended_causes]


def _with_pages(notices: Sequence[Notice], about_to_be_told: set[str]) -> list[Notice]:
    """Give each notice its cause's pager key. It is stored first, so a retry reuses the page."""
    unpaged = {n.notice_id: n for n in notices if n.notice_id in about_to_be_told and not n.page}
    pages = {notice.cause: notice.page for notice in notices if notice.page}
    new = {n.cause: f"shelflife-{n.notice_id}" for n in unpaged.values() if n.cause not in pages}
    pages |= dict.fromkeys(new, min(new.values())) if len(new) > MOST_PAGES else new
    return [replace(n, page=pages[n.cause]) if n.notice_id in unpaged else n for n in notices]
