"""What is known about one check or exposure. Times, ages and statuses all come from SQL."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from msgspec import Struct

from ...pipeline.causes import causes_of, stands_for
from ...pipeline.exposures import ExposureStatus, exposure_statuses
from ...pipeline.history.incidents import Incident
from ...pipeline.history.store import ReadOnlyHistory, from_row
from ...pipeline.planning.checks import Check
from ...pipeline.planning.lineage import Exposure
from ...pipeline.planning.plan import Plan
from ...pipeline.sensor import Sensor
from ...pipeline.verdicts import Verdict, worst_first
from ...shared.blanks import filled
from ...shared.errors import ShelflifeError
from ...shared.grouping import grouped
from .builds import Builds, read_builds
from .naming import meant_by

INCIDENT_DAYS = 30


class Case(Struct, frozen=True, dict=True):
    """A check has `groups`, an exposure has `exposure`, and an exposure with a limit has both."""

    asset_id: str
    groups: Sequence[Verdict]  # worst first; a check with no groups has one
    exposure: ExposureStatus | None
    plan: Plan
    measured: Sequence[Verdict]  # all that was, worst first
    builds: Builds
    incidents: Sequence[Incident]

    @property
    def verdict(self) -> Verdict | None:
        return next(iter(self.groups), None)

    @property
    def finding(self) -> Verdict | ExposureStatus:
        """What gives it its status and message."""
        return self.exposure or self.groups[0]

    @property
    def is_violation(self) -> bool:
        return self.finding.status in {"fail", "error"}

    @property
    def causes(self) -> list[str]:
        if self.verdict:
            return causes_of(self.verdict)
        return self.exposure.causes if self.exposure else []

    @property
    def advice(self) -> str | None:
        """An exposure with no limit takes that of its first cause, or of a check that names it."""
        if self.verdict or self.finding.status == "pass":
            return self.verdict.advice if self.verdict else None
        behind = [verdict for verdict in self.upstream if verdict.is_violation]
        own = (v for cause in self.causes[:1] for v in behind if stands_for(v, cause))
        naming = (v for cause in self.causes[:1] for v in behind if cause in causes_of(v))
        return next((verdict.advice for verdict in (*own, *naming)), None)

    @cached_property
    def ancestors(self) -> set[str]:
        return self.plan.ancestors(self.plan.parents(self.asset_id))

    @cached_property
    def upstream(self) -> list[Verdict]:
        """Each selected check upstream of it by its worst group, worst first."""
        above = (v for v in self.measured if v.check.asset_id in self.ancestors)
        by_check = grouped(above, lambda verdict: verdict.check.check_id)
        return [groups[0] for groups in by_check.values() if groups[0].check.is_selected]

    @property
    def downstream(self) -> list[Exposure]:
        return [] if self.exposure else self.plan.downstream(self.groups[0].check)

    @property
    def failed_builds(self) -> dict[str, str]:
        """dbt's error for the asset and each model upstream, by name."""
        errors = (
            (self.plan.assets[id_].placed_name, build.error)
            for id_, build in self.builds.items()
            if build.error and (id_ == self.asset_id or id_ in self.ancestors)
        )
        return dict(sorted(errors))

    @property
    def unchecked_sources(self) -> list[str]:
        return self._unchecked_behind(self.asset_id)

    @property
    def blind_spots(self) -> dict[str, list[str]]:
        """By the name of each furthest known cause, the unchecked sources behind it."""
        if not self.is_violation or self.finding.status == "error":
            return {}
        ids = {
            self.plan.assets[id_].placed_name: id_
            for id_ in (self.asset_id, *self.ancestors)
            if id_ in self.plan.assets
        }
        furthest = self.causes or [name for name, id_ in ids.items() if id_ == self.asset_id]
        behind = {name: self._unchecked_behind(ids[name]) for name in furthest if name in ids}
        return {name: sources for name, sources in behind.items() if sources}

    def _unchecked_behind(self, asset_id: str) -> list[str]:
        """The sources with no check, whatever is checked on the way, and tables named in SQL."""
        checked, above = {c.asset_id for c in self.plan.checks}, self.plan.ancestors([asset_id])
        assets = (self.plan.assets[id_] for id_ in above - checked if id_ in self.plan.assets)
        names = {a.placed_name for a in assets if a.kind == "source" and not a.never_ages}
        found = (v.reading.get("unmeasured") for v in self.measured if v.check.asset_id in above)
        return sorted(names.union(filter(None, found)))

    def is_reference(self, asset_id: str) -> bool:
        return any(c.reference_data for c in self.plan.checks if c.asset_id == asset_id)


def investigate(sensor: Sensor, name: str) -> list[Case]:
    """The checks that a name means, worst first, and then its exposures that have none."""

    def with_their_chains(plan: Plan) -> Iterable[Check]:
        checks, exposure_ids = meant_by(name, plan)
        ids = [*exposure_ids, *(id_ for check in checks for id_ in plan.parents(check.asset_id))]
        above = plan.ancestors(ids)
        return [*checks, *(check for check in plan.checks if check.asset_id in above)]

    with sensor.measure(read_only=True, focus=with_their_chains) as measurement:
        plan, measured = measurement.plan, sorted(measurement.verdicts, key=worst_first)
        checks, exposure_ids = meant_by(name, plan)
        if checks or not exposure_ids or measurement.interruption:
            measurement.require_complete()
        statuses = exposure_statuses(measurement) if exposure_ids else []
        builds = read_builds(measurement, [*exposure_ids, *(check.asset_id for check in checks)])
        history = ReadOnlyHistory(measurement.connection, plan)
        incidents = _recent_incidents(history, measured[0].checked_at) if checks else []

    exposures = {status.exposure.exposure_id: status for status in statuses}

    def case(asset_id: str, groups: Sequence[Verdict]) -> Case:
        own = [i for i in incidents if groups and i.check_id == groups[0].check.check_id]
        return Case(asset_id, groups, exposures.get(asset_id), plan, measured, builds, own)

    wanted = {check.check_id for check in checks if check.is_selected}
    if checks and not wanted:
        raise ShelflifeError(f"explain: --select and --exclude leave out `{name}`.")
    by_check = grouped(measured, lambda verdict: verdict.check.check_id)
    cases = [case(v[0].check.asset_id, v) for id_, v in by_check.items() if id_ in wanted]
    limited = {check.asset_id for check in checks}
    return cases + [case(id_, []) for id_ in exposure_ids if id_ not in limited]


def _recent_incidents(history: ReadOnlyHistory, now: datetime) -> list[Incident]:
    since = now - timedelta(days=INCIDENT_DAYS)
    rows = history.select(filled(history.plan.history_queries["incidents_since"], since=since))
    return [from_row(Incident, row) for row in rows]
