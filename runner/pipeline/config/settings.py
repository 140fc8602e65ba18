"""What shelflife.yml asks for.

These are not read from dbt's metadata, where an installed package could plant a command.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError, did_you_mean
from ..planning.checks import Check
from .request import Request
from .secret import Secret

FILE_NAME = "shelflife.yml"


class Trigger(Struct, frozen=True):
    name: str
    when: Literal["refreshed", "stale", "due"]
    watch: tuple[str, ...]  # if it is empty, a rebuild is for every check
    require: Literal["any", "all"]
    action: Literal["dbt", "command", "webhook"]
    arguments: tuple[Secret, ...]  # a webhook has one: its URL
    timeout: timedelta
    request: Request  # empty unless it is a webhook
    has_own_timeout: bool = False
    lead: timedelta = timedelta()  # a rebuild starts this much earlier than it must

    def __hash__(self) -> int:
        """By name alone, since a request holds dicts."""
        return hash(self.name)

    def allowing_for(self, planned_seconds: float) -> "Trigger":
        """With a timeout that fits the planned run: one that timed out would only be repeated."""
        ample = timedelta(seconds=round(3 * planned_seconds))
        return self if self.has_own_timeout else replace(self, timeout=max(self.timeout, ample))


class Channel(Struct, frozen=True):
    name: str
    url: Secret
    tags: tuple[str, ...]
    owners: tuple[str, ...]
    min_status: Literal["warn", "fail", "error"]
    repeat_every: timedelta

    def follows(self, check: Check) -> bool:
        """Whether the check has one of the tags, if any are given, and one of the owners."""
        return _has_any(self.tags, check.tags) and _has_any(self.owners, check.owner or "")


class Settings(Struct, frozen=True):
    """The parts of the file that can be used."""

    targets: tuple[str, ...] = ()
    triggers: list[Trigger] = []
    channels: list[Channel] = []
    heartbeat_url: Secret | None = None
    mistakes: dict[str, str] = {}
    """What is wrong with each part that was left out, by its place, such as `alerts.team`."""
    paused: list[Channel] = []
    """Channels with a mistake but a usable URL. They get alerts about the runner, and no others."""

    @property
    def reachable(self) -> list[Channel]:
        return self.channels + self.paused

    @property
    def can_alert(self) -> bool:
        """Whether no mistake affects alerts, as the heartbeat promises. One in a trigger cannot."""
        return all(place.startswith("triggers") for place in self.mistakes)

    def is_live_on(self, target: str) -> bool | None:
        """Whether alerts, triggers and the heartbeat act on it. None if `targets` has a mistake."""
        if target in self.targets:
            return True
        return None if "targets" in self.mistakes else not self.targets

    def may_hide(self, channel: str) -> bool:
        """Whether a mistake may be why this channel, or a part that it was told of, is missing."""
        places = {FILE_NAME, "targets", "triggers", "alerts", f"alerts.{channel}"}
        return not places.isdisjoint(self.mistakes)

    def channels_named(self, name: str | None) -> list[Channel]:
        """The channel of that name, in any letter case, or with none every channel."""
        if not self.reachable:
            raise ShelflifeError(f"There is no channel. Name one under `alerts` in {FILE_NAME}.")
        named = [c for c in self.reachable if name is None or c.name.lower() == name.lower()]
        if name is not None and not named:
            hint = did_you_mean(name, (channel.name for channel in self.reachable))
            raise ShelflifeError(f"{FILE_NAME} has no channel `{name}`. {hint}")
        return named


@contextmanager
def noting_mistake(mistakes: dict[str, str], place: str) -> Iterator[None]:
    """If the block raises a mistake, note it under its place and go on after the block."""
    try:
        yield
    except ShelflifeError as error:
        mistakes[place] = str(error)


def split_at_commas(line: str) -> list[str]:
    return [name.strip() for name in line.split(",") if name.strip()]


def _has_any(wanted: tuple[str, ...], listed: str) -> bool:
    names = {listed.lower(), *split_at_commas(listed.lower())}
    return not wanted or any(name.lower() in names for name in wanted)
