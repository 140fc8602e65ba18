"""What is sent, in plain text and for no service in particular."""

from typing import Literal

from msgspec import Struct

from ...shared.console import printable

_LONGEST_LINE = 500

Tone = Literal["info", "success", "warning", "failure"]


class Message(Struct, frozen=True):
    tone: Tone
    title: str
    bodies: tuple[str, ...]  # the fullest first; a service gets the first that fits


class Alert(Struct, frozen=True):
    """The same news in two forms. A pager gets `pages`, and any other service `message`."""

    message: Message
    pages: list[tuple[str, Message]]  # by key; a success resolves its page, the rest trigger it


def one_line(text: str) -> str:
    """A user's text on one line and cut short, so that it cannot fake or crowd out other lines."""
    flat = printable(" ".join(text.split()))
    return flat if len(flat) <= _LONGEST_LINE else flat[:_LONGEST_LINE] + "…"


def sample_alert(channel: str) -> Alert:
    body = f"This is a test of the channel {channel}. Nothing is wrong, and there is nothing to do."
    opening = Message("info", "Shelflife test alert", (body,))
    closing = Message("success", opening.title, opening.bodies)
    return Alert(opening, [("shelflife-test", opening), ("shelflife-test", closing)])
