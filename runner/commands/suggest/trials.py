"""Ask the verdict what a check that does not exist yet would find."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from ...pipeline.planning.slots import Abilities, fill_in_batches
from ...pipeline.warehouse.connection import Connection

K = TypeVar("K")


class Trial(Struct, frozen=True):
    """A reading, and the time at which to judge it."""

    judged_at: datetime
    newest_utc: datetime | None
    newest_local: datetime | None = None
    newest_day: date | None = None
    max_staleness_seconds: int | None = None
    calendar: str | None = None


class Finding(Struct, frozen=True):
    """The times are none if the reading held no time."""

    reason: str | None
    aged_from: datetime | None
    seconds: int | None
    weekday_seconds: int | None  # none too if the trial named no calendar


class Age(Struct, frozen=True):
    """How old data is, without and with the calendar `weekdays`."""

    seconds: int
    weekday_seconds: int

    def counted(self, on_weekdays: bool) -> int:
        return self.weekday_seconds if on_weekdays else self.seconds


Stretch = tuple[datetime, datetime]


class Judge(Struct, frozen=True):
    connection: Connection
    abilities: Abilities
    sql: str  # from the macro `trial_verdicts`

    def findings(self, trials: Mapping[K, Trial]) -> dict[K, Finding]:
        keys = list(trials)
        rows = (
            {name: value for name, value in asdict(trial).items() if value} | {"trial": n}
            for n, trial in enumerate(trials.values())
        )
        found = {}
        for statement in fill_in_batches(self.sql, "<rows>", rows, self.abilities):
            for row in self.connection.query(statement):
                key = keys[row.pop("trial")]
                found[key] = Finding(**row)
        return {key: found[key] for key in keys}

    def ages(self, stretches: Iterable[Stretch]) -> dict[Stretch, Age]:
        """For each (since, until), the age at `until` of data that was last updated at `since`."""
        trials = {
            (since, until): Trial(until, since, calendar="weekdays") for since, until in stretches
        }
        return {
            stretch: Age(finding.seconds or 0, finding.weekday_seconds or 0)
            for stretch, finding in self.findings(trials).items()
        }
