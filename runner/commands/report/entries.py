"""A check as the page shows it: its verdicts now, beside its history."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import cached_property

from msgspec import Struct

from ...pipeline.causes import causes_of
from ...pipeline.planning.checks import Check
from ...pipeline.planning.lineage import Exposure
from ...pipeline.verdicts import Verdict
from .past import Day, PastIncident, Slot
from .schedules import schedule_in_words


class Attainment(Struct, frozen=True):
    met_seconds: int
    missed_seconds: int

    @classmethod
    def of(cls, days: Iterable[Day], since: date = date.min) -> "Attainment":
        within = [day for day in days if day.day >= since]
        return cls(sum(d.met_seconds for d in within), sum(d.missed_seconds for d in within))

    @property
    def per_mille(self) -> int | None:
        """Rounded down, so that only a perfect record reads 100%. None if nothing was observed."""
        observed = self.met_seconds + self.missed_seconds
        return 1000 * self.met_seconds // observed if observed else None


class Entry(Struct, frozen=True, eq=False, dict=True):
    """One check on the page. A check with groups shows its worst."""

    verdicts: Sequence[Verdict]  # worst first
    exposures: Sequence[Exposure]
    slots: Sequence[Slot]
    incidents: Sequence[PastIncident]
    week: Attainment
    month: Attainment

    @property
    def verdict(self) -> Verdict:
        return self.verdicts[0]

    @property
    def check(self) -> Check:
        return self.verdict.check

    @property
    def title(self) -> str:
        """Its asset's name, or the label of the dashboard that it is on."""
        own = (e.label for e in self.exposures if e.exposure_id == self.check.asset_id)
        return next(own, self.check.asset_name)

    @property
    def event(self) -> str | None:
        """What its clock times, where that says nothing of how old the data is."""
        if self.check.clock == "dlt" and not self.check.column_name:
            return "loaded"
        return {"build": "built", "last_altered": "altered"}.get(self.check.clock)

    @property
    def is_blind(self) -> bool:
        """Something that it reads is not measured, so its data may be of any age."""
        return self.verdict.reason == "unmeasured_inputs"

    @cached_property
    def schedule(self) -> str | None:
        return schedule_in_words(self.check.rules) if self.check.rules.get("schedule") else None

    @property
    def causes(self) -> list[str]:
        return causes_of(self.verdict)

    @property
    def troubled_groups(self) -> list[Verdict]:
        return [v for v in self.verdicts if v.group_key is not None and v.status != "pass"]

    @property
    def stale_since(self) -> datetime | None:
        """When its limit ran out, whether or not a runner was looking."""
        ends = (v.stale_at for v in self.verdicts if v.stale_at and v.stale_at < v.checked_at)
        return min(ends, default=None)

    @property
    def open_since(self) -> datetime | None:
        return next((i.started_at for i in self.incidents if self.goes_on(i)), None)

    def goes_on(self, incident: PastIncident) -> bool:
        """The history keeps an incident open until the next tick, but this page has just looked."""
        now = (v for v in self.verdicts if v.group_key in {incident.group_key, None})
        return incident.ended_at is None and any(verdict.is_violation for verdict in now)

    def message(self, verdict: Verdict) -> str:
        """With its cron in words."""
        cron = f"on the schedule {self.check.rules.get('schedule')}"
        return verdict.message.replace(cron, f"due {self.schedule}")
