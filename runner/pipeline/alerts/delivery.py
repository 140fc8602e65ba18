"""Send to every channel at once, and keep track of each event and each recipient."""

from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from threading import Event

from msgspec import Struct
from msgspec.structs import replace

from ...shared.background import in_background
from ...shared.durations import in_words
from ...shared.errors import ShelflifeError
from ..config.settings import Channel
from .message import Alert, Message
from .services import (
    InvalidEventError,
    UndeliveredError,
    fingerprint,
    is_pager,
    send_event,
    send_message,
)

TIME_LIMIT = 60.0  # seconds; well inside a channel's claim

Failures = dict[str, str]
"""Why a delivery failed, by the channel's name."""


class Letter(Struct, eq=False):
    """One message for people, or one event for a pager, and how far it has got."""

    message: Message
    page: str | None = None
    heard_by: set[str] = set()  # fingerprints of recipients
    refused_at: str | None = None  # the fingerprint of a URL from which a pager will not take it

    def is_due(self, channel: Channel) -> bool:
        return self.refused_at != fingerprint(channel.url.reveal())


class Receipt(Struct, frozen=True):
    is_told: bool  # some of the alert got through, so it must not be written again
    unsent: list[Letter]  # what is left of it, after what is left of earlier ones
    failure: str | None


def deliver(alerts: Mapping[Channel, Alert]) -> Failures:
    """Send once, for a caller that does not retry what is left unsent."""
    receipts = dispatch({channel: ([], alert) for channel, alert in alerts.items()})
    return {channel.name: why for channel, each in receipts.items() if (why := each.failure)}


def dispatch(
    due: Mapping[Channel, tuple[Sequence[Letter], Alert | None]],
) -> dict[Channel, Receipt]:
    """Send each channel its unsent letters and then its alert. One that hangs holds up no other."""
    senders = {channel: _Sender(channel, *items) for channel, items in due.items()}
    running = {channel: in_background(sender.run) for channel, sender in senders.items()}
    wait(running.values(), TIME_LIMIT)
    receipts = {}
    for channel, future in running.items():
        why: object = None
        if not future.done():
            why = f"no answer in {in_words(TIME_LIMIT)}"
        elif error := future.exception():
            why = error if isinstance(error, ShelflifeError) else type(error).__name__
        receipts[channel] = senders[channel].stop(why)
    return receipts


class _Sender:
    """Sends one channel's letters in order. Another thread may stop it."""

    def __init__(self, channel: Channel, unsent: Sequence[Letter], alert: Alert | None) -> None:
        self._channel, self._earlier, self._alert = channel, list(unsent), alert
        self._new: list[Letter] | None = None
        self._finished: set[Letter] = set()
        self._errors: list[UndeliveredError] = []
        self._stopped = Event()

    def run(self) -> None:
        alert, takes_pages = self._alert, is_pager(self._channel)
        # Drop those that were written while the channel's URL was for another kind of service.
        self._earlier = [letter for letter in self._earlier if bool(letter.page) == takes_pages]
        if takes_pages:
            self._new = [_event(*page) for page in alert.pages] if alert else []
            self._send_until_failure(
                self._earlier + self._new
            )  # in order: triggers before resolves
        else:
            self._new = [Letter(alert.message)] if alert else []
            self._send_until_failure(self._earlier)
            # Even if an earlier one failed, so that one bad recipient holds up no other.
            self._send_until_failure(self._new)

    def stop(self, why: object) -> Receipt:
        self._stopped.set()
        new = self._new or []
        begun = [each for each in new if each in self._finished or each.heard_by or each.refused_at]
        is_told = bool(begun) or self._new == []
        unsent = [
            replace(letter, heard_by=set(letter.heard_by))
            for letter in self._earlier + new * is_told
            if letter not in self._finished
        ]
        to_whom = " to every recipient" * any(letter.heard_by for letter in unsent)
        why = why or next(iter(self._errors), None)
        return Receipt(is_told, unsent, f"Not delivered{to_whom}: {why}." if why else None)

    def _send_until_failure(self, letters: Sequence[Letter]) -> None:
        for letter in letters:
            if self._stopped.is_set():
                return
            try:
                self._send(letter)
            except InvalidEventError as error:
                self._errors.append(error)
            except UndeliveredError as error:
                self._errors.append(error)
                return

    def _send(self, letter: Letter) -> None:
        if letter.page is None:
            send_message(self._channel, letter.message, letter.heard_by)
        elif letter.is_due(self._channel):
            self._send_event(letter, letter.page)
        else:
            return
        self._finished.add(letter)

    def _send_event(self, letter: Letter, page: str) -> None:
        """A refused trigger event is kept until the URL changes or its page has a newer event."""
        others = self._earlier + (self._new or [])
        self._finished.update(e for e in others if e.page == page and e.refused_at and e != letter)
        try:
            send_event(self._channel, page, letter.message)
        except InvalidEventError:
            letter.refused_at = fingerprint(self._channel.url.reveal())
            if letter.message.tone == "success":
                self._finished.add(letter)
            raise


def _event(page: str, message: Message) -> Letter:
    """A pager event. It keeps only the text that is sent, since it may have to be stored."""
    body = "" if message.tone == "success" else message.bodies[0]
    return Letter(replace(message, bodies=(body,)), page)
