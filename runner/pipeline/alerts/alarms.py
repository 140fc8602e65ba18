"""Alerts about one part of the runner, such as a trigger, while the ticks themselves go on.

A channel is told once when an alarm begins and once when it ends. The warehouse keeps track.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import in_words
from ...shared.errors import ShelflifeError
from ..config.settings import FILE_NAME, Channel, Settings, Trigger
from ..history.store import History
from ..planning.cache import Compiled
from ..planning.plan import Plan
from ..sensor import Sensor
from ..triggers.cursor import Cursor
from .claims import CLAIM_LASTS
from .delivery import Failures, deliver
from .message import Alert, Message, line

_KEY = ("channel", "subject")


class Alarm(Struct, frozen=True):
    subject: str  # its place in shelflife.yml
    message: Message
    all_clear: str  # the title of the message that ends it
    audience: Sequence[Channel]


class _AlarmRow(Struct, frozen=True):
    """Whether one channel has been told of one alarm."""

    channel: str
    subject: str
    all_clear: str
    started_at: datetime
    is_told: bool = False
    claimed_until: datetime | None = None


class AlarmOutbox(Struct, frozen=True):
    """What one tick has claimed the right to send."""

    page_prefix: str
    items: list[tuple[Channel, _AlarmRow, Message]]

    def send(self, sensor: Sensor, compiled: Compiled) -> Failures:
        failures: Failures = {}
        for subject in sorted({row.subject for _, row, _ in self.items}):
            alerts = {
                channel: Alert(message, [(f"{self.page_prefix}-{subject}", message)])
                for channel, row, message in self.items
                if row.subject == subject and channel.name not in failures
            }
            failures |= deliver(alerts)
            try:
                with sensor.history(compiled) as history, history.transaction():
                    self._mark_sent(history, subject, failures)
            except ShelflifeError as error:
                again = f"It was sent, but may be sent again, as that was not recorded: {error}"
                failures = {channel.name: again for channel in alerts} | failures
        return failures

    def _mark_sent(self, history: History, subject: str, failures: Failures) -> None:
        sent = [row for _, row, _ in self.items if row.subject == subject]
        kept = [
            replace(row, is_told=row.is_told or row.channel not in failures)
            for row in sent
            if not row.is_told or row.channel in failures
        ]
        _forget(history, sent)
        history.insert("alarms", (replace(row, claimed_until=None) for row in kept))


def claim_alarms(
    history: History, settings: Settings, failing: Mapping[Trigger, Cursor], now: datetime
) -> AlarmOutbox | None:
    """Claim what has begun or ended since the last tick. Call it inside the tick's transaction."""
    plan, channels = history.plan, {channel.name: channel for channel in settings.reachable}
    active = {
        (channel.name, alarm.subject): alarm
        for alarm in _alarms(plan, settings, failing)
        for channel in alarm.audience
    }
    stored = {(row.channel, row.subject): row for row in history.read("alarms", _AlarmRow)}
    new = {key: _AlarmRow(*key, alarm.all_clear, now) for key, alarm in active.items()}

    items, obsolete = [], []
    for key, row in (new | stored).items():
        channel, alarm = channels.get(row.channel), active.get(key)
        claimed = replace(row, claimed_until=now + CLAIM_LASTS)
        if row.claimed_until and now < row.claimed_until:
            continue
        if channel and alarm:
            items += [] if row.is_told else [(channel, claimed, alarm.message)]
        elif settings.hides(row.channel):
            continue
        elif channel and row.is_told:
            lasted = f"It lasted {in_words((now - row.started_at).total_seconds())}."
            items.append((channel, claimed, Message("success", row.all_clear, (lasted,))))
        else:
            obsolete.append(row)

    _forget(history, obsolete)
    history.put("alarms", [row for _, row, _ in items], key=_KEY)
    place = sha256(f"{plan.project} {plan.state.schema}".encode()).hexdigest()[:12]
    return AlarmOutbox(f"shelflife-{place}", items) if items else None


def _alarms(plan: Plan, settings: Settings, failing: Mapping[Trigger, Cursor]) -> list[Alarm]:
    def alarm(subject: str, title: str, body: str, over: str, to: Sequence[Channel]) -> Alarm:
        title, over = (line(f"[{plan.project}] {text}") for text in (title, over))
        return Alarm(subject, Message("failure", title, (line(body),)), over, to)

    alarms = []
    for subject, slip in settings.slips.items():
        if subject == FILE_NAME or slip != settings.slips.get(FILE_NAME):
            part = FILE_NAME if subject == FILE_NAME else f"{FILE_NAME} ({subject})"
            title, over = f"{part} has a mistake", f"{part} is mended"
            alarms.append(alarm(subject, title, slip, over, settings.reachable))
    for trigger, cursor in failing.items():
        name = trigger.name
        watched = [check for each in trigger.watch for check in plan.named(each, name)]
        watched = watched or plan.checks
        followers = [channel for channel in settings.channels if any(map(channel.follows, watched))]
        alarms.append(
            alarm(
                f"triggers.{name}",
                f"The trigger {name} keeps failing",
                f"It has failed {cursor.failures} times, last with: {cursor.last_failure}."
                " Its output is on the runner's standard error.",
                f"The trigger {name} is no longer failing",
                followers or settings.reachable,
            )
        )
    return alarms


def _forget(history: History, rows: Sequence[_AlarmRow]) -> None:
    history.delete("alarms", [{"channel": row.channel, "subject": row.subject} for row in rows])
