"""Decide who is told when ticks cannot run, even if the failure hides the target or the settings.

A target is live if shelflife.yml lets alerts, triggers and the heartbeat act on it.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ...shared.hashing import short_hash
from ...shared.json_file import read_json, write_json
from ..config.settings import Channel, Settings
from ..config.validation import validate_for_profile
from ..dbt.project import Target
from ..output.tick_log import TickLog
from ..planning.plan import Plan
from ..planning.reply import CompileError
from ..sensor import Sensor

LONGEST_LOCK = 3600  # seconds for which a DuckDB file may be held, if no check's limit is shorter


class LiveTarget(Struct, frozen=True):
    project: str
    target: str
    tightest_limit: int | None = None  # of its checks, in seconds

    def __str__(self) -> str:
        return f"{self.project} ({self.target})"


class OutageReporter:
    """Remembers the last live target in a file, and its channels, which are secret, in memory."""

    def __init__(self, sensor: Sensor, log: TickLog) -> None:
        self._sensor, self._log, project = sensor, log, sensor.project
        key = short_hash((project.profiles_dir, project.profile, project.target), 16)
        self._file = Path(project.work_dir, f"live-{key}.json")
        self._last_live = read_json(self._file, LiveTarget)
        self._channels: Sequence[Channel] = []

    def live_settings(
        self, settings: Settings, plan: Plan, target: str, *, is_dry: bool
    ) -> Settings | None:
        """The settings in force on the target, or None if it is not live. It remembers which."""
        is_live = settings.is_live_on(target)
        if is_live is None:  # assume what held at the last tick, but start no job on a guess
            is_live, settings = self._was_live_on(target), replace(settings, triggers=[])
        settings = self._with_lost_channels(settings)
        self._channels = settings.reachable if is_live else []

        limit = min(filter(None, (c.max_staleness_seconds for c in plan.checks)), default=None)
        live = LiveTarget(plan.project, target, limit) if self._channels else None
        may_be_hidden = is_live and settings.mistakes and not self._channels
        if live != self._last_live and not (is_dry or may_be_hidden):
            self._last_live = live
            write_json(self._file, live)
        return settings if is_live else None

    def report(self, error: ShelflifeError, settings: Settings, *, is_locked: bool) -> None:
        """Tell every channel that the tick could not run, if the target is known to be live.

        `is_locked` means that another process has the DuckDB file, as any build does for a while.
        """
        channels = self._with_lost_channels(settings).reachable
        target = (error.target if isinstance(error, CompileError) else None) or self._sensor.target
        if not channels or not (live := self._live_target(target, settings)):
            return
        from .outage import Outage

        longest_lock = min(live.tightest_limit or LONGEST_LOCK, LONGEST_LOCK)
        grace = timedelta(seconds=longest_lock if is_locked else 0)
        outage = Outage(self._sensor.project, str(live), None if is_locked else target)
        self._log.failed_deliveries(outage.tell(channels, str(error), self._sensor.now(), grace))

    def report_end(self, gap: timedelta | None) -> bool:
        """Send the all-clear, if there was an outage. False if that could not be delivered."""
        if not (self._channels and self._last_live):
            return True
        from .outage import Outage

        outage = Outage(self._sensor.project, str(self._last_live), self._sensor.target)
        failures = outage.tell_of_end(self._channels, self._sensor.now(), gap)
        self._log.failed_deliveries(failures)
        return not failures

    def _with_lost_channels(self, settings: Settings) -> Settings:
        """Under `watch`, a channel that a mistake has made unreadable can still be told of it."""
        names = {channel.name for channel in settings.reachable}
        lost = [c for c in self._channels if c.name not in names and settings.may_hide(c.name)]
        return replace(settings, paused=settings.paused + lost)

    def _was_live_on(self, target: str) -> bool:
        return self._last_live is not None and self._last_live.target == target

    def _live_target(self, target: Target | None, settings: Settings) -> LiveTarget | None:
        """The target is the one that dbt found, or else the last tick's, or else --target."""
        project, last = self._sensor.project, self._last_live
        if target:
            name = target.name
            is_live = validate_for_profile(settings, target).is_live_on(name)
        elif last:
            name, is_live = last.target, settings.is_live_on(last.target)
        else:
            name = project.target or ""
            is_live = name in settings.targets
        if self._was_live_on(name):
            return None if is_live is False else last
        return LiveTarget(_project_name(Path(project.directory)), name) if is_live else None


def _project_name(folder: Path) -> str:
    """Found by a pattern, since the outage may be that dbt_project.yml does not parse."""
    with suppress(OSError):  # then dbt cannot read it either, and the tick has logged that
        text = (folder / "dbt_project.yml").read_text("utf-8-sig", errors="replace")
        if found := re.search(r"""(?m)^\{?["']?name["']? *: *["']?(\w+)""", text):
            return found[1]
    return folder.name
