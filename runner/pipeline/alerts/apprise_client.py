"""Send one request through Apprise. Its error texts are never shown: they may quote a URL."""

import re
from typing import TYPE_CHECKING, Any

from ...shared.errors import ShelflifeError
from ...shared.hashing import short_hash
from ..config.settings import Channel
from .message import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

# Seconds. Apprise's own 4 would give up on a slow service that has taken the message.
ANSWER_LIMIT = 50.0

# A mention (@here, <!channel>, <at>, <users/all>) or the `](` of a Markdown link.
_MENTION_OR_LINK = re.compile(
    r"(?i)(?<![\w/])@|@(?=everyone|here|channel|all\b)|<(?=[!#@]|/?at>|users/|\w+:)|\](?=\()"
)
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")
_READS_TEXT_AS_MARKDOWN = {"Discord", "Mattermost"}


class UndeliveredError(ShelflifeError):
    """At least one recipient did not take a message."""


class InvalidEventError(UndeliveredError):
    """A pager will never take this event from this URL."""


def service_of(channel: Channel) -> "NotifyBase":
    """Raises if Apprise cannot use the channel's URL. It sends nothing."""
    from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode

    asset = AppriseAsset(
        app_id="Shelflife",
        app_desc="",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,  # or a redirect to a login page would count as delivered
        # Otherwise it sends from a thread of its own, which could keep the process from exiting.
        async_mode=False,
        service_timeout=0,
    )
    url = channel.url.reveal().strip()
    try:
        service = Apprise.instantiate(url, asset)
    except Exception:  # noqa: BLE001 - reported below, without its text, which may quote the URL
        service = None
    if service is None:
        raise ShelflifeError(
            f"{channel.url.place}: Apprise cannot use this URL. They look like"
            " slack://TOKEN_A/TOKEN_B/TOKEN_C, or jsons://HOST/PATH for a plain webhook."
        )
    service.overflow_mode = OverflowMode.TRUNCATE
    vars(service).setdefault("socket_read_timeout", ANSWER_LIMIT)  # unless the URL has ?rto=
    if service.service_name in _READS_TEXT_AS_MARKDOWN:
        service.notify_format = NotifyFormat.MARKDOWN  # so that Apprise escapes it
    if service.service_name == "E-Mail":
        _set_up_mail(service)
    return service


def is_pager(channel: Channel) -> bool:
    return bool(service_of(channel).secure_protocol == "pagerduty")


def send_message(channel: Channel, message: Message, heard_by: set[str]) -> None:
    """Send to the recipients who are not in `heard_by`, and add each that takes it."""
    service: Any = service_of(channel)
    # Apprise calls these for each recipient. Its own versions remember for one call only.
    service.is_delivered = lambda recipient, *_, **__: short_hash(recipient, 8) in heard_by
    service.mark_delivered = lambda recipient, *_, **__: heard_by.add(short_hash(recipient, 8))
    title, body = _without_mentions(message.title), _body_that_fits(message, service)
    if failure := _notify(service, message, title, body):
        raise UndeliveredError(failure)


def send_event(channel: Channel, page: str, message: Message) -> None:
    """A success resolves the page, and anything else triggers it."""
    service: Any = service_of(channel)
    service.action, service.dedup = "map", page
    service.details["details"] = _without_mentions(message.bodies[0])
    failure = _notify(service, message, "", _without_mentions(message.title))
    if failure == "HTTP 400":
        raise InvalidEventError("HTTP 400, so it is not sent to this URL again. Check its keys")
    if failure:
        raise UndeliveredError(failure)


def _set_up_mail(service: Any) -> None:  # noqa: ANN401 - each plugin has attributes of its own
    vars(service).setdefault("socket_connect_timeout", ANSWER_LIMIT)  # SMTP's only time limit
    # Apprise counts a mail as lost if one address in copy is refused, so each gets its own.
    copies = (service.cc | service.bcc) - {address for _, address in service.targets}
    service.targets += [(False, address) for address in sorted(copies)]
    service.cc, service.bcc = set(), set()


def _notify(service: "NotifyBase", message: Message, title: str, body: str) -> str | None:
    """Send, and return why that failed, or None."""
    from apprise import Apprise

    logged: list[str] = []
    if Apprise(service).notify(
        body,
        title,
        message.tone,
        "text",
        log_callback=lambda entry, _: logged.append(entry.message),
    ):
        return None
    if not (status := _HTTP_STATUS.search(" ".join(logged))):
        return "unreachable, or it refused"
    remedy = ", a redirect. Give the URL that takes the message, with no login"
    return f"HTTP {status[1]}{remedy if status[1].startswith('3') else ''}"


def _body_that_fits(message: Message, service: "NotifyBase") -> str:
    """The fullest body within the service's limit. Apprise cuts the last if even that is not."""
    from apprise.conversion import convert_between

    format_ = service.resolve_format("text")
    is_teams = "workflow" in (service.secure_protocol or ())
    for draft in map(_without_mentions, message.bodies):
        body = re.sub(r"\n+", "\n\n", draft) if is_teams else draft  # it drops single breaks
        whole = convert_between("text", format_, f"{message.title}\n\n{body}")  # type: ignore[no-untyped-call]
        if len(whole.encode()) <= service.body_maxlen:
            break
    return body


def _without_mentions(text: str) -> str:
    """Apprise escapes markup, but not mentions. A zero-width space breaks those."""
    return _MENTION_OR_LINK.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
