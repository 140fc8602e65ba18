"""A notice says that one channel must hear of one check's trouble, for one cause.

It is stored when the trouble is seen and deleted after its end has been told, so a channel that
is down, or a runner that is killed, loses nothing. A check with two causes has two notices, which
are grouped, paged and silenced separately.
"""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..verdicts import Status, Subject

SETTLES_AFTER = timedelta(minutes=15)  # a change that is undone sooner is a flap

Outcome = Literal["recovered", "removed", "rerouted", "measurable", "moved"]


class State(Enum):
    OPEN = auto()  # the check is in trouble for this cause. A new notice starts here
    FLAPPING = auto()  # the same, soon after a recovery, so its next recovery is not told at once
    MOVED = auto()  # the check is still in trouble, but for other causes
    JUST_ENDED = auto()  # over and not yet told, and trouble now would be a flap
    ENDED = auto()  # over and not yet told, and trouble now would be new
    END_TOLD = auto()  # over and told, and kept only to detect a flap
    DELETED = auto()


class Event(Enum):
    FAILS = auto()  # the check is in trouble for this cause
    RELAPSES = auto()  # the same, while another notice of the check, or this one, has just ended
    SUPERSEDED = auto()  # the check is in trouble, and other notices now stand for that
    RECOVERS = auto()  # its status is below the channel's `min_status`
    LEAVES = auto()  # the check was removed, or is no longer routed to the channel
    WITHDRAWN = auto()  # it ends before it was ever sent, and the channel need not hear of it
    SETTLES = auto()  # its last change has lasted for SETTLES_AFTER
    END_DELIVERED = auto()


_IN_TROUBLE = {State.OPEN, State.FLAPPING, State.MOVED}
_END_NOT_TOLD = {State.JUST_ENDED, State.ENDED}

TRANSITIONS = [
    # (the event, the states in which it applies, the next state). In others it changes no state.
    # A new state also needs a `case` in `advance`, and a line in `Notice.state`.
    (Event.FAILS, {State.MOVED} | _END_NOT_TOLD, State.OPEN),
    (Event.RELAPSES, _IN_TROUBLE | _END_NOT_TOLD, State.FLAPPING),
    (Event.SUPERSEDED, {State.OPEN, State.FLAPPING} | _END_NOT_TOLD, State.MOVED),
    (Event.SUPERSEDED, {State.END_TOLD}, State.DELETED),
    (Event.RECOVERS, _IN_TROUBLE, State.JUST_ENDED),
    (Event.LEAVES, _IN_TROUBLE, State.ENDED),
    (Event.WITHDRAWN, _IN_TROUBLE, State.DELETED),
    (Event.SETTLES, {State.FLAPPING}, State.OPEN),
    (Event.SETTLES, {State.JUST_ENDED}, State.ENDED),
    (Event.SETTLES, {State.END_TOLD}, State.DELETED),
    (Event.END_DELIVERED, {State.JUST_ENDED}, State.END_TOLD),
    (Event.END_DELIVERED, {State.ENDED, State.MOVED}, State.DELETED),
]
_NEXT_STATE = {(state, event): to for event, states, to in TRANSITIONS for state in states}


class Notice(Struct, frozen=True):
    """A row of the table `notices`."""

    # What it is about. These never change.
    notice_id: str
    channel: str
    check_id: str
    group_key: str | None
    name: str
    asset_name: str
    cause: str  # an asset, which may be its own, or a dlt pipeline
    started_at: datetime
    stands_for_cause: bool | None = None  # see `causes.stands_for`; None in rows of format 1

    # Its state, which has no column of its own: `state` reads these, and `advance` writes them.
    # A status that eases, with no change of state, also sets `changed_at`: see tracking.py.
    outcome: Outcome | None = None
    ended_at: datetime | None = None
    changed_at: datetime | None = None  # when it last eased, ended or relapsed; None once settled
    is_flapping: bool | None = None
    is_end_told: bool | None = None

    # What the channel has been told.
    is_muted: bool = False
    page: str | None = None  # a pager's key for it. Set on any channel, just before the first send
    told_status: Status | None = None
    told_at: datetime | None = None  # None after a silence, which makes a reminder due at once
    told_steps: str | None = None  # next steps, separated by commas

    @property
    def state(self) -> State:
        if self.is_open:
            return State.FLAPPING if self.is_flapping else State.OPEN
        if self.outcome == "moved":
            return State.MOVED
        if self.is_end_told:
            return State.END_TOLD
        return State.JUST_ENDED if self.changed_at else State.ENDED

    @property
    def subject(self) -> Subject:
        return self.check_id, self.group_key

    @property
    def is_open(self) -> bool:
        return self.outcome is None

    @property
    def is_downstream(self) -> bool:
        return not (self.stands_for_cause or self.cause == self.asset_name)

    @property
    def known_steps(self) -> set[str]:
        return set(self.told_steps.split(",")) if self.told_steps else set()

    @property
    def may_come_back(self) -> bool:
        """Whether it was flapping, and has ended too recently for its end to be told."""
        return bool(self.outcome and self.is_flapping and self.changed_at)

    def has_settled(self, now: datetime) -> bool:
        return self.changed_at is not None and now - self.changed_at >= SETTLES_AFTER


def advance(  # noqa: PLR0911 - one return for each state
    notice: Notice, event: Event, now: datetime, outcome: Outcome | None = None
) -> Notice | None:
    """The notice after the event, or None if it is deleted. RECOVERS and LEAVES need `outcome`."""
    match _NEXT_STATE.get((notice.state, event)):
        case State.OPEN:
            return replace(notice, outcome=None, ended_at=None, changed_at=None, is_flapping=None)
        case State.FLAPPING:
            return replace(notice, outcome=None, ended_at=None, changed_at=now, is_flapping=True)
        case State.MOVED if notice.is_open:
            return replace(notice, outcome="moved", ended_at=now, changed_at=now, is_flapping=None)
        case State.MOVED:  # it had ended before, and keeps the time of that
            return replace(notice, outcome="moved", is_flapping=None)
        case State.JUST_ENDED:
            return replace(notice, outcome=outcome, ended_at=now, changed_at=now)
        case State.ENDED if event is Event.LEAVES:
            return replace(notice, outcome=outcome, ended_at=now, changed_at=None)
        case State.END_TOLD:
            return replace(notice, is_end_told=True, page=None)
        case State.DELETED:
            return None
    # SETTLES stops the timer in any state, which is also what takes JUST_ENDED to ENDED.
    return replace(notice, changed_at=None) if event is Event.SETTLES else notice
