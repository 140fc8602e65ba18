"""The event log: one event a line on standard output, with any line break escaped."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from threading import Lock
from typing import Literal

from msgspec import Struct

from ..history.incidents import Incident
from ..planning.checks import Check
from ..verdicts import SEVERITY, Verdict

LogFormat = Literal["text", "json"]

_BARE = re.compile(r"[A-Za-z0-9_.:/+@-]+")
_BREAKS_A_LINE = re.compile(r"[\x7f-\x9f\u2028\u2029]")  # what JSON does not escape by itself
_one_writer = Lock()


class Event(Struct, frozen=True):
    name: str
    fields: dict[str, object]  # those that are none are left out


class EventLog(Struct, frozen=True):
    format: LogFormat = "text"

    def write(self, events: Iterable[Event]) -> None:
        lines = "".join(f"{self._line(event)}\n" for event in events)
        with _one_writer:
            sys.stdout.write(lines)
            sys.stdout.flush()

    def _line(self, event: Event) -> str:
        fields = {
            name: timestamp(value) if isinstance(value, datetime) else value
            for name, value in event.fields.items()
            if value is not None
        }
        if self.format == "json":
            return _json({"event": event.name, **fields})
        return " ".join(
            [event.name, *(f"{name}={_value(value)}" for name, value in fields.items())]
        )


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"


def _value(value: object) -> str:
    return value if isinstance(value, str) and _BARE.fullmatch(value) else _json(value)


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _BREAKS_A_LINE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def finding(
    asset: Sequence[str | None], check: str, at: datetime, status: str, **more: object
) -> Event:
    name = "freshness_warning" if status == "warn" else "freshness_violation"
    return Event(name, {"asset": asset, "check": check, "timestamp": at, "status": status, **more})


def findings(verdicts: Iterable[Verdict]) -> list[Event]:
    return [
        finding(
            verdict.check.asset,
            verdict.check.check_name,
            verdict.checked_at,
            verdict.status,
            reason=verdict.reason,
            group=verdict.group_key,
            last_updated_at=verdict.last_updated_at,
            staleness_seconds=verdict.staleness_seconds,
            working_seconds=verdict.working_seconds,
            max_staleness_seconds=verdict.check.max_staleness_seconds,
            root_cause=verdict.root_cause,
            owner=verdict.check.owner,
            message=verdict.message,
            next_step=verdict.next_step,
            root_causes=verdict.root_causes,
        )
        for verdict in verdicts
        if verdict.status != "pass"
    ]


def recovered(check: Check, incident: Incident, at: datetime) -> Event:
    fields = {
        "asset": check.asset,
        "check": check.check_name,
        "timestamp": at,
        "group": incident.group_key,
        "duration_seconds": int((at - incident.started_at).total_seconds()),
    }
    return Event("freshness_recovered", fields)


def trigger(name: str, at: datetime, outcome: str, **more: object) -> Event:
    return Event(
        "freshness_trigger", {"trigger": name, "timestamp": at, "outcome": outcome, **more}
    )


def rebuild(trigger_name: str, at: datetime, **more: object) -> Event:
    return Event("freshness_rebuild", {"trigger": trigger_name, "timestamp": at, **more})


def error(at: datetime, message: str, **more: object) -> Event:
    return Event("freshness_error", {"timestamp": at, **more, "message": message})


def tick(at: datetime, statuses: Iterable[str], **more: object) -> Event:
    counts = Counter(statuses)
    by_status = {status: counts[status] for status in SEVERITY}
    return Event("freshness_tick", {"timestamp": at, "checks": counts.total(), **by_status, **more})
