"""What a tick prints. A failure to write the log does not stop the tick."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from ...shared.console import say
from . import events


class TickLog:
    def __init__(self, log: events.EventLog, now: Callable[[], datetime]) -> None:
        self._log, self._now = log, now
        self._said: set[str] = set()
        self.has_failed = False

    def write(self, lines: Iterable[events.Event]) -> None:
        try:
            self._log.write(lines)
        except OSError as error:
            if not self.has_failed:
                say(f"Error: Cannot write the log: {error.strerror}.")
            self.has_failed = True

    def write_error(self, stage: str | None, why: str, **more: object) -> None:
        self.write([events.error(self._now(), why, stage=stage, **more)])

    def failed_deliveries(self, failures: Mapping[str, str]) -> None:
        for channel, why in failures.items():
            self.write_error("alert", why, channel=channel)

    def say_once(self, *remarks: str) -> None:
        """On standard error, and not again at the next ticks of `watch`."""
        for remark in remarks:
            if remark not in self._said:
                self._said.add(remark)
                say(remark)
