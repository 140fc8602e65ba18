"""What the page says, arranged from verdicts and history. Nothing here judges or queries."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property

from msgspec import Struct

from ...pipeline.exposures import ExposureStatus
from ...pipeline.planning.lineage import Exposure
from ...pipeline.planning.plan import Plan
from ...pipeline.verdicts import Verdict, worst_first
from ...shared.grouping import grouped
from ..explain.builds import Builds
from .causes import Cause, find_causes
from .dashboards import Dashboard
from .entries import Attainment, Entry
from .past import DAYS, Day, Past
from .paths import Paths


class Report(Struct, frozen=True, dict=True):
    plan: Plan
    target: str
    verdicts: Sequence[Verdict]
    statuses: Sequence[ExposureStatus]
    builds: Builds
    past: Past
    now: datetime
    notice: str | None = None

    @cached_property
    def entries(self) -> list[Entry]:
        """Worst first."""
        by_check = grouped(sorted(self.verdicts, key=worst_first), lambda v: v.check.check_id)
        return [
            Entry(
                verdicts=verdicts,
                exposures=self.plan.downstream(verdicts[0].check),
                slots=self.past.slots.get(id_, ()),
                incidents=self.past.incidents.get(id_, ()),
                week=Attainment.of(self.past.days.get(id_, ()), since=self._first_of(7)),
                month=Attainment.of(self.past.days.get(id_, ())),
            )
            for id_, verdicts in by_check.items()
        ]

    @cached_property
    def dashboards(self) -> list[Dashboard]:
        """Worst first. A page of some checks has only those that they reach."""
        behind = defaultdict(list)
        for entry in self.entries:
            for exposure in entry.exposures:
                behind[exposure.exposure_id].append(entry)
        every = (Dashboard(found, behind[found.exposure.exposure_id]) for found in self.statuses)
        return [dashboard for dashboard in every if dashboard.entries or self.plan.is_whole_project]

    @cached_property
    def causes(self) -> dict[str, Cause]:
        return find_causes(self.entries, self.dashboards, self.plan)

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.plan, self.entries, self.dashboards, self.builds)

    @property
    def counts(self) -> Counter[str]:
        return Counter(entry.verdict.status for entry in self.entries)

    @property
    def dashboard_counts(self) -> Counter[str]:
        return Counter(dashboard.status for dashboard in self.dashboards)

    @property
    def is_simulated(self) -> bool:
        return self.past.is_simulated or self.plan.clock.is_simulated

    @property
    def owners(self) -> list[str]:
        return sorted({entry.check.owner for entry in self.entries if entry.check.owner})

    @property
    def week(self) -> Attainment:
        return Attainment.of(self._days, since=self._first_of(7))

    @property
    def month(self) -> Attainment:
        return Attainment.of(self._days)

    @cached_property
    def daily(self) -> dict[date, Attainment]:
        """Every day of the period, observed or not."""
        by_day = grouped(self._days, lambda row: row.day)
        return {day: Attainment.of(by_day[day]) for day in map(self._first_of, range(DAYS, 0, -1))}

    def causes_of(self, dashboard: Dashboard) -> list[Cause]:
        """Those that lead to a violation, and so not an unchecked table that only warns."""
        return [self.causes[name] for name in dashboard.causes if name in self.causes]

    def feeds(self, exposures: Iterable[Exposure]) -> str:
        """A bit for each dashboard, in the page's order. Lists of names would take megabytes."""
        return hex(sum(self._bits[exposure.exposure_id] for exposure in exposures))

    def on_clock(self, clock: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.check.clock == clock]

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {d.exposure.exposure_id: 1 << n for n, d in enumerate(self.dashboards)}

    @cached_property
    def _days(self) -> list[Day]:
        return [day for e in self.entries for day in self.past.days.get(e.check.check_id, ())]

    def _first_of(self, days: int) -> date:
        """The first of so many UTC days, of which today is the last."""
        return self.now.date() - timedelta(days=days - 1)
