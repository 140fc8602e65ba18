"""Send to every channel at once, and keep track of each event and each recipient."""

from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from threading import Event

from msgspec import Struct
from msgspec.structs import replace

from ...shared.background import in_background
from ...shared.durations import in_words
from ...shared.errors import as_shelflife_error
from ...shared.hashing import short_hash
from ..config.settings import Channel
from .apprise_client import InvalidEventError, UndeliveredError, is_pager, send_event, send_message
from .message import Alert, Message

TIME_LIMIT = 60.0  # seconds; it must be well under `claims.CLAIM_LASTS`

Failures = dict[str, str]
"""Why a delivery failed, by the channel's name."""


class Outgoing(Struct, eq=False):
    """One message for people, or one event for a pager, and how far it has got. It is stored."""

    message: Message
    page: str | None = None  # only a pager event has one
    heard_by: set[str] = set()  # hashes of the recipients who have it
    refused_at: str | None = None  # the hash of the URL at which a pager called it invalid

    def is_due(self, channel: Channel) -> bool:
        return self.refused_at != _url_hash(channel)


class Receipt(Struct, frozen=True):
    is_told: bool  # some of the alert got through, so only the backlog may retry the rest
    backlog: list[Outgoing]  # what is still unsent, oldest first
    failure: str | None


def deliver(alerts: Mapping[Channel, Alert]) -> Failures:
    """Send once, for a caller that keeps no backlog."""
    return failures_in(deliver_with_backlog({c: ([], alert) for c, alert in alerts.items()}))


def failures_in(receipts: Mapping[Channel, Receipt]) -> Failures:
    return {channel.name: each.failure for channel, each in receipts.items() if each.failure}


def deliver_with_backlog(
    due: Mapping[Channel, tuple[Sequence[Outgoing], Alert | None]],
) -> dict[Channel, Receipt]:
    """Send each channel its backlog and then its alert. One that hangs holds up no other."""
    senders = {channel: _Sender(channel, *items) for channel, items in due.items()}
    running = {channel: in_background(sender.run) for channel, sender in senders.items()}
    wait(running.values(), TIME_LIMIT)
    receipts = {}
    for channel, future in running.items():
        why: object = None
        if not future.done():
            why = f"no answer in {in_words(TIME_LIMIT)}"
        elif isinstance(error := future.exception(), Exception):
            why = as_shelflife_error(error)  # which leaves out any text that may quote the URL
        receipts[channel] = senders[channel].stop(why)
    return receipts


class _Sender:
    """Sends one channel's items in order. Another thread may stop it."""

    def __init__(self, channel: Channel, backlog: Sequence[Outgoing], alert: Alert | None) -> None:
        self._channel, self._backlog, self._alert = channel, list(backlog), alert
        self._new: list[Outgoing] | None = None  # the alert's items, once the service is known
        self._finished: set[Outgoing] = set()
        self._errors: list[UndeliveredError] = []
        self._stopped = Event()

    def run(self) -> None:
        alert, takes_pages = self._alert, is_pager(self._channel)
        # Drop those that were written while the channel's URL was for another kind of service.
        self._backlog = [item for item in self._backlog if bool(item.page) == takes_pages]
        if takes_pages:
            self._new = [_pager_event(*page) for page in alert.pages] if alert else []
            # As one sequence, so that a page is never resolved before it is triggered.
            self._send_until_failure(self._backlog + self._new)
        else:
            self._new = [Outgoing(alert.message)] if alert else []
            self._send_until_failure(self._backlog)
            # Even if the backlog failed, so that one bad recipient holds up no other.
            self._send_until_failure(self._new)

    def stop(self, why: object) -> Receipt:
        self._stopped.set()
        new = self._new or []
        has_begun = any(item in self._finished or item.heard_by or item.refused_at for item in new)
        is_told = has_begun or self._new == []
        backlog = [
            replace(item, heard_by=set(item.heard_by))  # a copy, as the thread may still add to it
            for item in self._backlog + (new if is_told else [])
            if item not in self._finished
        ]
        to_whom = " to every recipient" if any(item.heard_by for item in backlog) else ""
        why = why or next(iter(self._errors), None)
        return Receipt(is_told, backlog, f"Not delivered{to_whom}: {why}." if why else None)

    def _send_until_failure(self, items: Sequence[Outgoing]) -> None:
        for item in items:
            if self._stopped.is_set():
                return
            try:
                if item.page is None:
                    send_message(self._channel, item.message, item.heard_by)
                    self._finished.add(item)
                elif item.is_due(self._channel):
                    self._send_event(item, item.page)
            except UndeliveredError as error:
                self._errors.append(error)
                if not isinstance(error, InvalidEventError):  # that is no sign that the next fails
                    return

    def _send_event(self, event: Outgoing, page: str) -> None:
        """A refused trigger event is kept until the URL changes or its page has a newer event."""
        others = self._backlog + (self._new or [])
        self._finished.update(e for e in others if e.page == page and e.refused_at and e != event)
        try:
            send_event(self._channel, page, event.message)
        except InvalidEventError:
            event.refused_at = _url_hash(self._channel)
            if event.message.tone == "success":
                self._finished.add(event)
            raise
        self._finished.add(event)


def _pager_event(page: str, message: Message) -> Outgoing:
    """It keeps only the text that is sent, since it may have to be stored."""
    body = "" if message.tone == "success" else message.bodies[0]
    return Outgoing(replace(message, bodies=(body,)), page)


def _url_hash(channel: Channel) -> str:
    return short_hash(channel.url.reveal(), 8)
