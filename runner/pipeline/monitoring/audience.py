"""Who is told when ticks cannot run, even if the failure hides the target or the settings."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from ...shared.errors import ShelflifeError
from ..config.settings import Channel, Settings
from ..config.validation import fit_to_profile
from ..dbt.project import Target
from ..planning.plan import Plan
from ..planning.reply import CompileError
from ..sensor import Sensor
from .live_target import LiveTarget, LiveTargetFile

LONGEST_LOCK = 3600  # seconds for which a DuckDB file may be held, if no check's limit is shorter


class OutageAudience:
    """Remembers the live target and its channels from the ticks that worked.

    The methods that send return why a delivery failed, by the channel's name.
    """

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._last_live = LiveTargetFile(sensor.project)
        self._channels: Sequence[Channel] = []  # the last that were valid and live

    def live_settings(
        self, settings: Settings, plan: Plan, target: str, *, is_dry: bool
    ) -> Settings | None:
        """The settings in force on the target, or none if it is not live."""
        is_live = settings.is_live_on(target)
        if is_live is None:  # assume what held at the last tick, but start no job on a guess
            is_live, settings = self._was_live_on(target), replace(settings, triggers=[])
        settings = self._with_lost_channels(settings)
        self._channels = settings.reachable if is_live else []
        if not is_dry and (self._channels or not (is_live and settings.slips)):
            limit = min(filter(None, (c.max_staleness_seconds for c in plan.checks)), default=None)
            live = LiveTarget(plan.project, target, limit)
            self._last_live.save(live if self._channels else None)
        return settings if is_live else None

    def tell_of_outage(
        self, error: ShelflifeError, settings: Settings, now: datetime, *, is_locked: bool
    ) -> Mapping[str, str]:
        """Tell every channel that the tick could not run, if the target is known to be live.

        `is_locked` means that another process has the DuckDB file, as any build does for a while.
        """
        channels = self._with_lost_channels(settings).reachable
        target = (error.target if isinstance(error, CompileError) else None) or self._sensor.target
        if not channels or not (live := self._live_target_despite(target, settings)):
            return {}
        from .outage import Outage

        longest_lock = min(live.tightest_limit or LONGEST_LOCK, LONGEST_LOCK)
        grace = timedelta(seconds=longest_lock if is_locked else 0)
        outage = Outage(self._sensor.project, live, None if is_locked else target)
        return outage.goes_on(channels, str(error), now, grace)

    def tell_of_recovery(self, now: datetime, gap: timedelta | None) -> Mapping[str, str]:
        if not (self._channels and self._last_live.value):
            return {}
        from .outage import Outage

        outage = Outage(self._sensor.project, self._last_live.value, self._sensor.target)
        return outage.is_over(self._channels, now, gap)

    def _with_lost_channels(self, settings: Settings) -> Settings:
        """Under `watch`, a channel that a slip has made unreadable can still be told of it."""
        names = {channel.name for channel in settings.reachable}
        lost = [c for c in self._channels if c.name not in names and settings.hides(c.name)]
        return replace(settings, paused=settings.paused + lost)

    def _was_live_on(self, target: str) -> bool:
        return self._last_live.value is not None and self._last_live.value.target == target

    def _live_target_despite(self, target: Target | None, settings: Settings) -> LiveTarget | None:
        """The target is the one that dbt found, or else the last tick's, or else --target."""
        project, last = self._sensor.project, self._last_live.value
        if target:
            name, is_live = target.name, fit_to_profile(settings, target).is_live_on(target.name)
        elif last:
            name, is_live = last.target, settings.is_live_on(last.target)
        else:
            name = project.target or ""
            is_live = name in settings.targets
        if self._was_live_on(name):
            return None if is_live is False else last
        if not is_live:
            return None
        from ..config.yaml_file import salvage

        declared = salvage(Path(project.directory, "dbt_project.yml")).get("name")
        return LiveTarget(
            declared if isinstance(declared, str) else Path(project.directory).name, name
        )
