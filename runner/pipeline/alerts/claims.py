"""One stored row for each channel: which runner is sending to it, and what is left unsent.

On Snowflake a session may not see another's commit at once, so the ledger's lock alone does not
make what was read current. Whoever writes anything of a channel therefore first replaces its row
on condition that it is still as it was read.
"""

from datetime import datetime, timedelta
from uuid import uuid4

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...shared.blanks import filled
from ..config.settings import Channel
from ..history.store import History, ReadOnlyHistory
from .delivery import Letter

CLAIM_LASTS = timedelta(minutes=5)
_MOST_MESSAGES = 10  # kept for a recipient who is not taking them


class Claim(Struct, frozen=True):
    channel: str
    claimed_by: str | None = None
    expires_at: datetime | None = None
    revision: str | None = None  # new at every write
    unsent: str | None = None  # letters, as JSON
    unsent_at: datetime | None = None  # when the last was added

    def is_held(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at > now

    def taken(self, runner: str, now: datetime) -> "Claim":
        return replace(self, claimed_by=runner, expires_at=now + CLAIM_LASTS)

    def letters(self, channel: Channel, now: datetime) -> list[Letter]:
        """What is still to send. Pager events never expire; messages do when a reminder is due."""
        letters = msgspec.json.decode(self.unsent or "[]", type=list[Letter])
        is_recent = self.unsent_at and now - self.unsent_at < channel.repeat_every
        messages = [letter for letter in letters if is_recent and not letter.page]
        return [letter for letter in letters if letter.page] + messages[-_MOST_MESSAGES:]


def released(channel: str, unsent: list[Letter], unsent_at: datetime | None) -> Claim:
    text = msgspec.json.encode(unsent).decode() if unsent else None
    return Claim(channel, unsent=text, unsent_at=unsent_at)


def read_claims(history: History) -> dict[str, Claim]:
    return {claim.channel: claim for claim in history.read("channel_claims", Claim)}


def write_claim(history: History, claim: Claim) -> None:
    history.put("channel_claims", [replace(claim, revision=uuid4().hex)], key=["channel"])


def swap_claim(history: History, read: Claim | None, claim: Claim) -> bool:
    """Write the claim, unless another runner has written its channel's row since it was read."""
    if isinstance(history, ReadOnlyHistory):
        return True
    sql = history.plan.state.recording["revise_unchanged_claim" if read else "revise_claim"]
    sql = filled(sql, revision=uuid4().hex, seen=(read and read.revision) or "")
    revised = history.write(history.plan.statement(sql, [{"channel": claim.channel}]))
    # A row that was read must still match, and where none was read there must be none.
    is_current = bool(revised) == bool(read)
    if is_current:
        write_claim(history, claim)
    return is_current
