"""The last tick as a file for Prometheus's textfile collector."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from prometheus_client import CollectorRegistry, write_to_textfile
from prometheus_client.core import GaugeMetricFamily

from ...shared.errors import ExitCode
from ..verdicts import SEVERITY, Verdict

_LABELS = ("asset", "check", "check_id", "group", "owner")


class Metrics(Struct, frozen=True, eq=False):
    """A tick that could not check passes no verdicts, which clears the old ones from the file."""

    at: datetime
    code: ExitCode
    verdicts: Sequence[Verdict]

    def write(self, path: Path) -> None:
        """Replace the file in one step. Raises OSError."""
        registry = CollectorRegistry()
        registry.register(self)
        write_to_textfile(str(path), registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        at = self.at.replace(tzinfo=UTC).timestamp()
        yield GaugeMetricFamily("shelflife_tick_timestamp_seconds", "When the last tick ran.", at)
        yield GaugeMetricFamily("shelflife_tick_exit_code", "How the last tick ended.", self.code)

        status, age, limit = (
            GaugeMetricFamily(f"shelflife_{name}", meaning, labels=_LABELS)
            for name, meaning in (
                ("status", "0 pass, 1 warn, 2 fail, 3 error."),
                ("staleness_seconds", "The age of the data."),
                ("max_staleness_seconds", "The age over which the check fails."),
            )
        )
        for verdict in self.verdicts:
            check = verdict.check
            names = check.asset_name, check.check_name, check.check_id
            labels = [*names, verdict.group_key or "", check.owner or ""]
            status.add_metric(labels, SEVERITY[verdict.status])
            if verdict.staleness_seconds is not None:
                age.add_metric(labels, verdict.staleness_seconds)
            if check.max_staleness_seconds is not None:
                limit.add_metric(labels, check.max_staleness_seconds)
        yield from (status, age, limit)
