"""An exposure as the page shows it: its status from the SQL, and the checks behind it."""

from collections.abc import Sequence

from msgspec import Struct

from ...pipeline.exposures import ExposureStatus
from ...pipeline.planning.lineage import Exposure
from ...pipeline.verdicts import OlderData
from .entries import Entry


class Dashboard(Struct, frozen=True, eq=False):
    found: ExposureStatus
    entries: Sequence[Entry]  # worst first

    @property
    def exposure(self) -> Exposure:
        return self.found.exposure

    @property
    def status(self) -> str:
        """As in the view, but `partly` where only some of what it reads is unchecked."""
        is_partly = self.found.status == "unchecked" and self.entries
        return "partly" if is_partly else self.found.status

    @property
    def is_violation(self) -> bool:
        return self.status in {"fail", "error"}

    @property
    def causes(self) -> list[str]:
        """With none upstream, its own check is the cause."""
        own = (
            entry.check.asset_name
            for entry in self.entries
            if entry.check.asset_id == self.exposure.exposure_id and entry.verdict.is_violation
        )
        return self.found.causes or list(own)

    @property
    def warning(self) -> Entry | None:
        """The input whose warning it has. A warning has no root cause to name."""
        for entry in self.entries if self.status == "warn" else ():
            verdict = entry.verdict
            group = "" if verdict.group_key is None else f" [{verdict.group_key}]"
            if self.found.message.startswith(f"{entry.check.asset_name}{group}: {verdict.message}"):
                return entry
        return None

    @property
    def older(self) -> OlderData | None:
        """The oldest data behind it that a check passes under another's limit."""
        found = (entry.verdict.older_data for entry in self.entries if entry.verdict.older_data)
        return min(found, key=lambda older: older.as_of, default=None)

    @property
    def event(self) -> str | None:
        """What its age is the time since, if every check that gives that age times an event."""
        at = self.found.last_updated_at
        events = [entry.event for entry in self.entries if entry.verdict.last_updated_at == at]
        return events[0] if events and all(events) else None

    @property
    def message(self) -> str:
        message = self.found.message
        for entry in self.entries:
            if entry.schedule:
                message = message.replace(entry.verdict.message, entry.message(entry.verdict))
        return message
