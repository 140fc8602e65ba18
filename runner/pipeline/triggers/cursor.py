"""What a trigger has run for, and the run that it has in hand.

state          told by                      becomes
idle           no `pending`                 running, once `claimed`
running        a claim in `claimed_by`      idle, awaiting dbt or to retry, as the action ends
awaiting dbt   `claimed_by` AWAITING_DBT    idle once dbt has recorded the builds, or to retry
to retry       `pending`, and no claim      running, from `not_before`
"""

import json
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from ...shared.durations import back_off

AWAITING_DBT = "dbt"  # a rebuild's action has ended, which for a webhook is before dbt has started

Marks = dict[str, str]  # what a run is for: by check or group, its newest time or its open incident


class Cursor(Struct, frozen=True):
    trigger_name: str
    handled: str = "{}"  # the marks of the runs that succeeded, as JSON
    pending: str | None = None  # the marks of the run that is under way or has failed
    run_key: str | None = None
    attempt: int = 0
    not_before: datetime | None = None  # when the claim lapses, or the back-off ends
    claimed_by: str | None = None
    stalls: str | None = None  # a spare mark for each incident that waits for its source
    failures: int | None = None  # of the pending run
    last_failure: str | None = None

    def is_waiting(self, now: datetime) -> bool:
        return self.not_before is not None and now < self.not_before

    def is_claimed(self, now: datetime) -> bool:
        return bool(self.claimed_by) and self.is_waiting(now)

    def claimed(self, claim_id: str, until: datetime) -> "Cursor":
        return replace(self, attempt=self.attempt + 1, claimed_by=claim_id, not_before=until)

    def renewed(self, until: datetime) -> "Cursor":
        return replace(self, not_before=until)

    def awaiting_dbt(self, until: datetime) -> "Cursor":
        return replace(self, claimed_by=AWAITING_DBT, not_before=until)

    def succeeded(self) -> "Cursor":
        return Cursor(self.trigger_name, handled=self.pending or self.handled, stalls=self.stalls)

    def failed(self, now: datetime, why: str) -> "Cursor":
        counted = replace(self, failures=(self.failures or 0) + 1, last_failure=why)
        return replace(counted, claimed_by=None, not_before=now + back_off(self.attempt))

    def interrupted(self) -> "Cursor":
        return replace(self, claimed_by=None, not_before=None)


def as_json(marks: Marks) -> str:
    return json.dumps(marks, sort_keys=True, separators=(",", ":"))


def as_marks(stored: str | None) -> Marks:
    return json.loads(stored) if stored else {}
