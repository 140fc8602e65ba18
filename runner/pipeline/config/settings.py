"""What shelflife.yml asks for.

It is a file of its own because an installed package could plant a command in dbt's metadata.
"""

from datetime import timedelta
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError, did_you_mean
from ..planning.checks import Check
from ..planning.plan import Plan
from .request import Request
from .secret import Secret

FILE_NAME = "shelflife.yml"


class Trigger(Struct, frozen=True):
    name: str
    when: Literal["refreshed", "stale", "due"]
    watch: tuple[str, ...]  # a rebuild with none is for every check
    require: Literal["any", "all"]
    action: Literal["dbt", "command", "webhook"]
    arguments: tuple[Secret, ...]  # a webhook has one: its URL
    timeout: timedelta
    request: Request  # empty unless it is a webhook
    has_own_timeout: bool = False
    lead: timedelta = timedelta()  # how much earlier than need be a rebuild starts

    def __hash__(self) -> int:
        """By name alone, since a request holds dicts."""
        return hash(self.name)

    def allowing_for(self, planned_seconds: float) -> "Trigger":
        """dbt records nothing of a run that is cut short, so the same run would come again."""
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
        return _shares(self.tags, check.tags) and _shares(self.owners, check.owner or "")


class Settings(Struct, frozen=True):
    """The parts of the file that can be used. A slip is a mistake in it."""

    targets: tuple[str, ...] = ()
    triggers: list[Trigger] = []
    channels: list[Channel] = []
    heartbeat_url: Secret | None = None
    slips: dict[str, str] = {}
    """What is wrong with each part that was left out, by its place, such as `alerts.team`."""
    paused: list[Channel] = []
    """Channels with a slip. Their URL can be read, so they can still be told of it."""

    @property
    def reachable(self) -> list[Channel]:
        return self.channels + self.paused

    def is_live_on(self, target: str) -> bool | None:
        """Whether alerts, triggers and the heartbeat act on it. None if a slip hides the answer."""
        if target in self.targets:
            return True
        return None if "targets" in self.slips else not self.targets

    def hides(self, channel: str) -> bool:
        """Whether a slip may be why this channel, or something that it was told of, is absent."""
        places = {FILE_NAME, "targets", "triggers", "alerts", f"alerts.{channel}"}
        return not places.isdisjoint(self.slips)

    def channels_named(self, name: str | None) -> list[Channel]:
        """The channel of that name, in any letter case, or with none every channel."""
        if not self.reachable:
            raise ShelflifeError(f"There is no channel. Name one under `alerts` in {FILE_NAME}.")
        named = [c for c in self.reachable if name is None or c.name.lower() == name.lower()]
        if name is not None and not named:
            hint = did_you_mean(name, (channel.name for channel in self.reachable))
            raise ShelflifeError(f"{FILE_NAME} has no channel `{name}`. {hint}")
        return named

    def idle_channels(self, plan: Plan) -> list[Channel]:
        """Those that no check is routed to, as after a slip in a tag."""
        return [channel for channel in self.channels if not any(map(channel.follows, plan.checks))]


def split_at_commas(line: str) -> list[str]:
    return [name.strip() for name in line.split(",") if name.strip()]


def _shares(wanted: tuple[str, ...], listed: str) -> bool:
    names = {listed.lower(), *split_at_commas(listed.lower())}
    return not wanted or any(name.lower() in names for name in wanted)
