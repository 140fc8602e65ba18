"""Alerts about ticks that cannot run."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from hashlib import sha256

from ...shared.console import warn_once
from ...shared.durations import in_words
from ..alerts.apprise_client import is_pager
from ..alerts.delivery import Failures, deliver
from ..alerts.message import Alert, Message, Tone, one_line
from ..config.settings import Channel
from ..dbt.project import Project, Target
from .outage_memory import OutageMemory, Told


class Outage:
    """Tells each channel once, again every `repeat_every`, and once when ticks run again."""

    def __init__(self, project: Project, place: str, target: Target | None) -> None:
        self._place = place  # the project and the target, in words
        self._page = f"shelflife-outage-{sha256(self._place.encode()).hexdigest()[:12]}"
        self._memory = OutageMemory(project, self._page, target)

    def tell(
        self, channels: Sequence[Channel], why: str, now: datetime, grace: timedelta
    ) -> Failures:
        """Nobody is told until it has lasted for `grace`."""
        since, told = self._memory.state.since or now, self._memory.state.told
        body = f"{one_line(why)}\nSince {since:%F %R} UTC, stale data has raised no alert."
        alert = self._alert("failure", f"Shelflife cannot watch {self._place}", body)
        due = [c for c in channels if c.name not in told or now - told[c.name].at >= c.repeat_every]
        due = due if now - since >= grace else []
        failures = deliver(dict.fromkeys(due, alert))
        newly_told = {c.name: Told(since, now) for c in due if c.name not in failures}
        self._memory.save(since, told | newly_told)
        return failures

    def tell_of_end(
        self, channels: Sequence[Channel], now: datetime, gap: timedelta | None
    ) -> Failures:
        """`gap` is the time since the last recorded tick, if it is unusually long."""
        told, alerts = self._memory.state.told, {}
        for channel in channels:
            if channel.name in told:
                lasted = in_words((now - told[channel.name].since).total_seconds())
                alerts[channel] = self._all_clear(f"It could not for {lasted}.")
        pagers = []
        if self._memory.is_new:
            # An earlier container may have alerted while the warehouse was down, with no record.
            others = [channel for channel in channels if channel.name not in told]
            pagers = list(filter(is_pager, others))
            if gap:
                missed = self._all_clear(
                    f"No tick was recorded for {in_words(gap.total_seconds())}."
                )
                alerts |= {channel: missed for channel in others if channel not in pagers}
        failures = deliver(alerts)
        # This resolve is only a precaution: PagerDuty ignores it if the page is not open.
        unresolved = deliver(dict.fromkeys(pagers, self._all_clear("")))
        for name, why in unresolved.items():
            warn_once(f"Cannot resolve a page that {name} may have for an outage. {why}")
        if told or not unresolved:  # if nothing is saved, the next tick tries again
            self._memory.save(None, {name: told[name] for name in failures if name in told})
        return failures

    def _all_clear(self, body: str) -> Alert:
        return self._alert("success", f"Shelflife is watching {self._place} again", body)

    def _alert(self, tone: Tone, title: str, body: str) -> Alert:
        message = Message(tone, title, (body,))
        return Alert(message, [(self._page, message)])
