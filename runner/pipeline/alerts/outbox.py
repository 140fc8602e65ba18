"""Notices in the warehouse: claim a channel, disconnect, send, and then mark them as told.

A message goes at least once. Runners that overlap send it once, and one that dies while sending
holds up its channels until the claim lapses.
"""

from collections.abc import Sequence
from datetime import datetime
from uuid import uuid4

from msgspec import Struct

from ...shared.console import say
from ...shared.errors import ShelflifeError
from ..config.settings import Channel
from ..history.recording import Recorded
from ..history.store import History
from ..planning.cache import Compiled
from ..planning.plan import Plan
from ..sensor import Sensor
from .claims import Claim, read_claims, released, swap_claim, write_claim
from .delivery import Failures, Letter, Receipt, dispatch
from .digest import Digest, due, told
from .following import follow
from .message import Alert
from .notices import Notice
from .silences import Muted, in_force
from .wording import Writer


class ChannelMail(Struct, frozen=True):
    """What one channel is due."""

    claim: Claim
    unsent: list[Letter]
    digest: Digest

    def alert(self, plan: Plan) -> Alert | None:
        return None if self.digest.is_empty else Writer(plan, self.digest).alert()


class Outbox(Struct, frozen=True):
    """What one tick has claimed the right to send."""

    mail_by_channel: dict[Channel, ChannelMail]

    def print_dry_run(self, plan: Plan) -> None:
        for channel, mail in self.mail_by_channel.items():
            for letter in mail.unsent:
                say(f"Would finish sending to {channel.name}: {letter.message.title}")
            if alert := mail.alert(plan):
                say(f"Would send to {channel.name}: {alert.message.title}")
                for line in alert.message.bodies[0].splitlines():
                    say(f"    {line}")

    def send(self, sensor: Sensor, compiled: Compiled) -> Failures:
        plan = compiled.plan
        receipts = dispatch({c: (p.unsent, p.alert(plan)) for c, p in self.mail_by_channel.items()})
        failures = {c.name: receipt.failure for c, receipt in receipts.items() if receipt.failure}
        try:
            with sensor.history(compiled) as history, history.transaction():
                self._mark_sent(history, receipts)
        except ShelflifeError as error:
            again = f"It was sent, but may be sent again, as that could not be recorded: {error}"
            return {channel.name: again for channel in self.mail_by_channel} | failures
        return failures

    def _mark_sent(self, history: History, receipts: dict[Channel, Receipt]) -> None:
        stored = history.read("notices", Notice)
        before, after = list[Notice](), list[Notice]()
        for channel, receipt in receipts.items():
            claim, digest = (
                self.mail_by_channel[channel].claim,
                self.mail_by_channel[channel].digest,
            )
            is_told = receipt.is_told and not digest.is_empty
            if is_told:
                own = [notice for notice in stored if notice.channel == channel.name]
                before += own
                after += told(own, digest)
            unsent_at = digest.now if is_told else claim.unsent_at
            write_claim(history, released(channel.name, receipt.unsent, unsent_at))
        _store(history, before, after)


def claim_notices(
    history: History, channels: Sequence[Channel], tick: Recorded, now: datetime
) -> Outbox | None:
    """Update the notices with the tick, and claim what is due. Call it inside its transaction.

    A channel that is not given keeps its notices: it may be out only for a slip in its settings.
    """
    runner, verdicts = uuid4().hex, tick.standing.verdicts
    claims = read_claims(history)  # first, so that swap_claim notices any later write
    stored = history.read("notices", Notice)
    muted = Muted(in_force(history, now), history.plan, verdicts.values())

    mail_by_channel: dict[Channel, ChannelMail] = {}
    for channel in channels:
        claim = claims.get(channel.name, Claim(channel.name))
        before = [notice for notice in stored if notice.channel == channel.name]
        after, mail = follow(channel, before, tick, muted, salt=runner), None
        if not claim.is_held(now):
            after, digest = due(after, verdicts, tick.now, channel.repeat_every)
            unsent = claim.letters(channel, now)
            if not digest.is_empty or any(letter.is_due(channel) for letter in unsent):
                claim = claim.taken(runner, now)
                mail = ChannelMail(claim, unsent, digest)
        has_changed = mail or set(after) != set(before)
        if has_changed and swap_claim(history, claims.get(channel.name), claim):
            _store(history, before, after)
            mail_by_channel |= {channel: mail} if mail else {}
    return Outbox(mail_by_channel) if mail_by_channel else None


def _store(history: History, before: Sequence[Notice], after: Sequence[Notice]) -> None:
    """Write the difference."""
    history.delete("notices", [{"notice_id": n.notice_id} for n in set(before) - set(after)])
    history.insert("notices", set(after) - set(before))
