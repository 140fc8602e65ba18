"""One stored row for each channel: which runner is sending to it, and what is left unsent.

On Snowflake a session may not see another's commit at once, so even under the ledger's lock a
runner may have read old notices. It therefore writes a channel's notices only if it can first
replace the channel's row on condition that its `revision` is still the one that it read.
"""

from datetime import datetime, timedelta
from uuid import uuid4

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...shared.blanks import filled
from ..config.settings import Channel
from ..history.store import History, ReadOnlyHistory
from .delivery import Outgoing

CLAIM_LASTS = timedelta(minutes=5)
_MOST_MESSAGES = 10  # kept for a recipient who is not taking them


class Claim(Struct, frozen=True):
    channel: str
    claimed_by: str | None = None
    expires_at: datetime | None = None
    revision: str | None = None  # new at every write
    unsent: str | None = None  # the backlog, as JSON
    unsent_at: datetime | None = None  # when its newest item was added

    def is_held(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at > now

    def taken_by(self, runner: str, now: datetime) -> "Claim":
        return replace(self, claimed_by=runner, expires_at=now + CLAIM_LASTS)

    def backlog(self, channel: Channel, now: datetime) -> list[Outgoing]:
        """What is still to send. Pager events never expire; messages do when a reminder is due."""
        items = msgspec.json.decode(self.unsent or "[]", type=list[Outgoing])
        is_recent = self.unsent_at and now - self.unsent_at < channel.repeat_every
        messages = [item for item in items if is_recent and not item.page]
        return [item for item in items if item.page] + messages[-_MOST_MESSAGES:]


def release_claim(
    history: History, channel: str, backlog: list[Outgoing], unsent_at: datetime | None
) -> None:
    unsent = msgspec.json.encode(backlog).decode() if backlog else None
    _write(history, Claim(channel, unsent=unsent, unsent_at=unsent_at))


def _write(history: History, claim: Claim) -> None:
    history.put("channel_claims", [replace(claim, revision=uuid4().hex)], key=["channel"])


def write_claim_if_unchanged(history: History, read: Claim | None, claim: Claim) -> bool:
    """False if another runner has written the channel's row since it was read as `read`."""
    if isinstance(history, ReadOnlyHistory):
        return True
    sql = history.plan.state.recording["revise_unchanged_claim" if read else "revise_claim"]
    sql = filled(sql, revision=uuid4().hex, seen=(read and read.revision) or "")
    revised = history.write(history.plan.statement(sql, [{"channel": claim.channel}]))
    # A row that was read must still match, and where none was read there must be none.
    is_current = bool(revised) == bool(read)
    if is_current:
        _write(history, claim)
    return is_current
