"""A notice is one stretch of one check's trouble, for one cause, that one channel must hear of.

It is written when the trouble is seen and deleted after its end has been told, so a channel that
is down, or a runner that is killed, loses nothing. A check with two causes has two notices, which
are grouped, paged and silenced separately.
"""

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from ..verdicts import Status, Subject

SETTLES_AFTER = timedelta(minutes=15)  # a change that is undone sooner is a flap

Outcome = Literal["recovered", "removed", "rerouted", "measurable", "moved"]
"""`moved` means that the check is still in trouble, for other causes."""


class Notice(Struct, frozen=True):
    notice_id: str
    channel: str
    check_id: str
    group_key: str | None
    name: str
    asset_name: str
    cause: str  # an asset, which may be its own, or a dlt pipeline
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Outcome | None = None
    is_muted: bool = False
    page: str | None = None  # the key under which a pager knows it
    told_status: Status | None = None
    told_at: datetime | None = None  # none after a silence, which makes a reminder due at once
    # Rows of format 1 have none of the rest.
    stands_for_cause: bool | None = None
    told_steps: str | None = None  # the next steps that the channel knows of, separated by commas
    changed_at: datetime | None = None  # when it last eased, ended or came back, until that settles
    is_flapping: bool | None = None
    is_end_told: bool | None = None  # then it is kept only to detect a flap

    @property
    def subject(self) -> Subject:
        return self.check_id, self.group_key

    @property
    def is_downstream(self) -> bool:
        return not (self.stands_for_cause or self.cause == self.asset_name)

    @property
    def steps(self) -> set[str]:
        return set(self.told_steps.split(",")) if self.told_steps else set()

    @property
    def may_come_back(self) -> bool:
        """Whether it flaps, and has ended too recently for its end to be told."""
        return bool(self.outcome and self.is_flapping and self.changed_at)

    def has_settled(self, now: datetime) -> bool:
        """Whether its last change has lasted. Ask only at a tick that did not change it."""
        return self.changed_at is not None and now - self.changed_at >= SETTLES_AFTER
