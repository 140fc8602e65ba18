"""The present: the warehouse's, a frozen one, or this machine's."""

from datetime import UTC, datetime

from msgspec import Struct

from ...shared.blanks import filled


class Clock(Struct, frozen=True):
    sql: str
    literal: str  # SQL for a fixed time, with the blank <time>
    frozen_at: datetime | None
    is_what_if: bool
    is_simulated: bool = False  # frozen by the runner's caller, so `remark` is silent

    @property
    def now(self) -> str:
        """The present, as SQL."""
        return self.sql if self.frozen_at is None else filled(self.literal, time=self.frozen_at)

    @property
    def remark(self) -> str | None:
        """The warning that the clock is frozen."""
        if self.frozen_at is None or self.is_simulated:
            return None
        reach = "as a what-if that changes nothing" if self.is_what_if else "for everything"
        return f"shelflife_now freezes the clock at {self.frozen_at} UTC, {reach}."

    def local_now(self) -> datetime:
        """The present for a log line, when the warehouse cannot be asked."""
        return self.frozen_at or utc_now()


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
