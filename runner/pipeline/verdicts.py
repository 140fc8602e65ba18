"""A verdict as the SQL gave it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from .planning.checks import Check

Status = Literal["pass", "warn", "fail", "error"]
SEVERITY: Mapping[str, int] = {"pass": 0, "warn": 1, "fail": 2, "error": 3}
NextStep = Literal["mend_build", "rebuild", "mend_source", "mend_check"]

Subject = tuple[str, str | None]
"""What all state is keyed on: a check's id and, if it has groups, one group's key."""


class OlderData(Struct, frozen=True):
    """Data that is older than the check's limit, and that another limit allows."""

    way: str  # its source, as "raw.countries" or "raw.countries through dim_countries"
    as_of: datetime
    limit: str  # in words, as "its own limit of 400d"


class Verdict(Struct, frozen=True):
    """One check, or one group of it, at one moment. Times are UTC and carry no zone."""

    check: Check
    reading: Mapping[str, Any]
    group_key: str | None
    status: Status
    reason: str | None
    message: str
    checked_at: datetime
    last_updated_at: datetime | None
    newest_at: datetime | None  # as measured: a date's first instant, and never capped at now
    staleness_seconds: int | None
    stale_at: datetime | None
    warns_at: datetime | None = None  # when it passes its warn_after
    counted_seconds: int | None = None  # the age that the limits apply to
    known_as_of: datetime | None = None  # this and the next are passed to the checks downstream
    limit_runs_from: datetime | None = None
    working_seconds: int | None = None
    next_due_at: datetime | None = None
    source_timestamp: datetime | None = None
    source_lag_seconds: int | None = None
    load_age_seconds: int | None = None
    max_staleness_margin: int | None = None  # the seconds to spare; negative once over the limit
    warn_after_margin: int | None = None
    max_load_age_margin: int | None = None
    max_source_lag_margin: int | None = None
    pipeline_status: Status | None = None
    data_status: Status | None = None
    next_step: NextStep | None = None
    root_cause: str | None = None
    root_causes: str | None = None  # separated by commas, as in the views
    advice: str | None = None  # the next step as a sentence, with dbt's error if a build failed

    @property
    def subject(self) -> Subject:
        return self.check.check_id, self.group_key

    @property
    def is_violation(self) -> bool:
        return self.status in {"fail", "error"}

    @property
    def name(self) -> str:
        """The check's name for people, with the group's."""
        group = "" if self.group_key is None else f" [{self.group_key}]"
        return self.check.check_name + group

    @property
    def older_data(self) -> OlderData | None:
        reading = self.reading
        if self.status != "pass" or not reading.get("older_at"):
            return None
        as_of = datetime.fromisoformat(str(reading["older_at"]))
        return OlderData(reading["older_input"], as_of, reading["older_limit"])

    @property
    def stuck_input(self) -> str | None:
        """The incremental model that gives it the reason `no_new_rows`. It may be its own."""
        return self.reading["stuck_input"] if self.reason == "no_new_rows" else None

    def column(self, name: str) -> object:
        """The value that the views show under this name."""
        holder = self if hasattr(self, name) else self.check
        return getattr(holder, name) if hasattr(holder, name) else self.check.rules.get(name)


def worst_first(verdict: Verdict) -> tuple[int, bool, float, str]:
    """A sort key: by status, causes before their effects, then by share of the limit used."""
    age, limit = verdict.counted_seconds, verdict.check.max_staleness_seconds
    used = age / limit if age and limit else 0
    return -SEVERITY[verdict.status], verdict.root_cause is not None, -used, verdict.name
