"""Run a tick's alerts: claim each channel that is due a message, send it, and mark it as told.

A message goes at least once. Runners that overlap send it once, and one that dies while sending
holds up its channels until the claim lapses.
"""

from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

from msgspec import Struct

from ...shared.console import say, warn_once
from ...shared.errors import ShelflifeError
from ...shared.grouping import grouped
from ..config.settings import Channel
from ..history.recording import Recorded
from ..history.store import History
from ..planning.cache import Compiled
from ..planning.plan import Plan
from ..sensor import Sensor
from .claims import Claim, release_claim, write_claim_if_unchanged
from .delivery import Failures, Outgoing, Receipt, deliver_with_backlog, failures_in
from .digest import Digest, build_digest, mark_delivered
from .message import Alert
from .notices import Notice
from .silences import Muted, in_force
from .tracking import NoticeTracker
from .wording import AlertWriter


class DueAlert(Struct, frozen=True):
    """What one channel is to be sent."""

    claim: Claim
    backlog: list[Outgoing]
    digest: Digest

    def alert(self, plan: Plan) -> Alert | None:
        return None if self.digest.is_empty else AlertWriter(plan, self.digest).alert()


def claim_alerts(
    history: History, channels: Sequence[Channel], tick: Recorded, now: datetime
) -> dict[Channel, DueAlert]:
    """Update the notices with the tick, and claim what is due. Call it inside its transaction.

    A channel that is not given keeps its notices: a mistake in its settings may have left it out.
    """
    runner, verdicts = uuid4().hex, tick.standing.verdicts
    # The claims are read first, so that any write after the notices were read is detected.
    claims = {claim.channel: claim for claim in history.read("channel_claims", Claim)}
    stored = grouped(history.read("notices", Notice), lambda notice: notice.channel)
    muted = Muted(in_force(history, now), history.plan, verdicts.values())

    claimed = {}
    for channel in channels:
        claim = claims.get(channel.name, Claim(channel.name))
        before, due = stored[channel.name], None
        after = list(NoticeTracker(channel, before, tick, muted, salt=runner).updated_notices())
        if not claim.is_held(now):
            after, digest = build_digest(after, verdicts, tick.now, channel.repeat_every)
            backlog = claim.backlog(channel, now)
            if not digest.is_empty or any(item.is_due(channel) for item in backlog):
                claim = claim.taken_by(runner, now)
                due = DueAlert(claim, backlog, digest)
        has_changed = due or set(after) != set(before)
        if has_changed and write_claim_if_unchanged(history, claims.get(channel.name), claim):
            _store_changes(history, before, after)
            if due:
                claimed[channel] = due
    return claimed


def send_alerts(claimed: dict[Channel, DueAlert], sensor: Sensor, compiled: Compiled) -> Failures:
    """Call it with the warehouse closed. It connects again to record what was delivered."""
    receipts = deliver_with_backlog(
        {channel: (due.backlog, due.alert(compiled.plan)) for channel, due in claimed.items()}
    )
    try:
        with sensor.history(compiled) as history, history.transaction():
            _record_delivery(history, claimed, receipts)
    except ShelflifeError as error:
        warn_once(f"Cannot record what was sent: {error}")
        again = f"It was sent, but may be sent again, as that could not be recorded: {error}"
        return {channel.name: again for channel in claimed} | failures_in(receipts)
    return failures_in(receipts)


def print_dry_run(claimed: dict[Channel, DueAlert], plan: Plan) -> None:
    for channel, due in claimed.items():
        for item in due.backlog:
            say(f"Would finish sending to {channel.name}: {item.message.title}")
        if alert := due.alert(plan):
            say(f"Would send to {channel.name}: {alert.message.title}")
            for line in alert.message.bodies[0].splitlines():
                say(f"    {line}")


def _record_delivery(
    history: History, claimed: dict[Channel, DueAlert], receipts: dict[Channel, Receipt]
) -> None:
    stored = grouped(history.read("notices", Notice), lambda notice: notice.channel)
    before, after = list[Notice](), list[Notice]()
    for channel, due in claimed.items():
        unsent_at = due.claim.unsent_at
        if receipts[channel].is_told and not due.digest.is_empty:
            before += stored[channel.name]
            after += mark_delivered(stored[channel.name], due.digest)
            unsent_at = due.digest.now
        release_claim(history, channel.name, receipts[channel].backlog, unsent_at)
    _store_changes(history, before, after)


def _store_changes(history: History, before: Sequence[Notice], after: Sequence[Notice]) -> None:
    history.delete("notices", [{"notice_id": n.notice_id} for n in set(before) - set(after)])
    history.insert("notices", set(after) - set(before))
