"""Alerts about one part of the runner, such as a trigger, while the ticks themselves go on.

A channel is told once when an alarm begins and once when it ends. The warehouse keeps track.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ...shared.console import warn_once
from ...shared.durations import in_words
from ...shared.errors import ShelflifeError
from ...shared.grouping import grouped
from ..config.settings import FILE_NAME, Channel, Settings, Trigger
from ..history.store import History
from ..planning.cache import Compiled
from ..planning.plan import Plan
from ..sensor import Sensor
from ..triggers.cursor import Cursor
from .claims import CLAIM_LASTS
from .delivery import Failures, deliver
from .message import Alert, Message, one_line

FailingTriggers = Mapping[Trigger, Cursor]


class _Alarm(Struct, frozen=True):
    subject: str  # its place in shelflife.yml
    title: str
    all_clear: str  # the title of the message that ends it
    body: str
    audience: Sequence[Channel]


class _AlarmRow(Struct, frozen=True):
    """Whether one channel has been told of one alarm."""

    channel: str
    subject: str
    all_clear: str
    started_at: datetime
    is_told: bool = False
    claimed_until: datetime | None = None


class DueAlarm(Struct, frozen=True):
    channel: Channel
    row: _AlarmRow
    message: Message  # the alarm, or the all-clear if the row says that the alarm was told


def claim_alarms(
    history: History, settings: Settings, failing: FailingTriggers, now: datetime
) -> list[DueAlarm]:
    """Claim what has begun or ended since the last tick. Call it inside the tick's transaction."""
    plan, channels = history.plan, {channel.name: channel for channel in settings.reachable}
    rows, messages = {}, {}  # by channel and subject; only an active alarm has a message
    for alarm in _active_alarms(plan, settings, failing):
        title, over = (one_line(f"[{plan.project}] {t}") for t in (alarm.title, alarm.all_clear))
        for key in ((channel.name, alarm.subject) for channel in alarm.audience):
            rows[key] = _AlarmRow(*key, over, now)
            messages[key] = Message("failure", title, (one_line(alarm.body),))
    rows |= {(row.channel, row.subject): row for row in history.read("alarms", _AlarmRow)}

    due, obsolete = [], []
    for key, row in rows.items():
        if row.claimed_until and now < row.claimed_until:
            continue
        channel, message = channels.get(row.channel), messages.get(key)
        claimed = replace(row, claimed_until=now + CLAIM_LASTS)
        if channel and message:
            if not row.is_told:
                due.append(DueAlarm(channel, claimed, message))
        elif settings.may_hide(row.channel):
            continue  # a mistake in the file makes it unknown whether the alarm has ended
        elif channel and row.is_told:
            lasted = f"It lasted {in_words((now - row.started_at).total_seconds())}."
            due.append(DueAlarm(channel, claimed, Message("success", row.all_clear, (lasted,))))
        else:
            obsolete.append(row)

    _delete(history, obsolete)
    history.put("alarms", [each.row for each in due], key=["channel", "subject"])
    return due


def send_alarms(claimed: Sequence[DueAlarm], sensor: Sensor, compiled: Compiled) -> Failures:
    """One message for each alarm. A channel that fails is not tried again in this tick."""
    place = sha256(f"{compiled.plan.project} {compiled.plan.state.schema}".encode()).hexdigest()
    failures: Failures = {}
    for subject, due in sorted(grouped(claimed, lambda each: each.row.subject).items()):
        alerts = {
            each.channel: Alert(each.message, [(f"shelflife-{place[:12]}-{subject}", each.message)])
            for each in due
            if each.channel.name not in failures
        }
        failures |= deliver(alerts)
        try:
            with sensor.history(compiled) as history, history.transaction():
                _record_delivery(history, [each.row for each in due], failures)
        except ShelflifeError as error:
            warn_once(f"Cannot record what was sent: {error}")
            again = f"It was sent, but may be sent again, as that was not recorded: {error}"
            failures = {channel.name: again for channel in alerts} | failures
    return failures


def _record_delivery(history: History, rows: Sequence[_AlarmRow], failures: Failures) -> None:
    """A row goes once its all-clear is delivered. The others are kept, with no claim."""
    kept = [row for row in rows if row.channel in failures]
    kept += [replace(r, is_told=True) for r in rows if not r.is_told and r.channel not in failures]
    _delete(history, rows)
    history.insert("alarms", (replace(row, claimed_until=None) for row in kept))


def _active_alarms(plan: Plan, settings: Settings, failing: FailingTriggers) -> Iterator[_Alarm]:
    for subject, mistake in settings.mistakes.items():
        # A mistake in the whole file may also be listed under `targets`, and is told once.
        if subject == FILE_NAME or mistake != settings.mistakes.get(FILE_NAME):
            part = FILE_NAME if subject == FILE_NAME else f"{FILE_NAME} ({subject})"
            title, over = f"{part} has a mistake", f"{part} is mended"
            yield _Alarm(subject, title, over, mistake, settings.reachable)
    for trigger, cursor in failing.items():
        name = trigger.name
        watched = [c for each in trigger.watch for c in plan.named(each, name)] or plan.checks
        followers = [channel for channel in settings.channels if any(map(channel.follows, watched))]
        yield _Alarm(
            f"triggers.{name}",
            f"The trigger {name} keeps failing",
            f"The trigger {name} is no longer failing",
            f"It has failed {cursor.failures} times, last with: {cursor.last_failure}."
            " Its output is on the runner's standard error.",
            followers or settings.reachable,
        )


def _delete(history: History, rows: Sequence[_AlarmRow]) -> None:
    history.delete("alarms", [{"channel": row.channel, "subject": row.subject} for row in rows])
