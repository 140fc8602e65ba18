"""The process that asking.py starts: a question on standard input, its reply on standard output."""

import gc
import os
import sys
from collections.abc import Callable
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from ..pipeline.config.request import Request
from ..pipeline.config.settings import Trigger, split_at_commas
from ..pipeline.history.incidents import Standing, follow
from ..pipeline.planning.checks import Check
from ..pipeline.planning.plan import Plan
from ..pipeline.sensor import Sensor, open_sensor
from ..pipeline.triggers.cursor import Cursor
from ..pipeline.triggers.deciding import Situation, decide
from ..pipeline.verdicts import worst_first
from ..shared.errors import NothingSelectedError, as_shelflife_error
from ..shared.stopping import stop_on_signals
from . import results
from .asking import Reply


def status(sensor: Sensor) -> list[results.Verdict]:
    verdicts = sorted(sensor.look().verdicts, key=worst_first)
    return [results.Verdict(**_row(results.Verdict, verdict.column)) for verdict in verdicts]


def checks(sensor: Sensor) -> list[results.Check]:
    declared = (check.rules | asdict(check) for check in sensor.selected(sensor.compiled()))
    return [results.Check(**_row(results.Check, columns.get)) for columns in declared]


def run_key(sensor: Sensor, name: str, watch: list[str]) -> str:
    """Empty while the trigger would be held."""
    if not watch:
        raise NothingSelectedError("`watch` is empty. Name a check, or an asset that has one.")

    def watched(plan: Plan) -> list[Check]:
        return [check for each in watch for check in plan.named(each, place="watch")]

    look = sensor.look(focus=watched)
    now = look.verdicts[0].checked_at
    incidents = follow([], Standing(look.verdicts, None), now, tick=0)
    trigger = Trigger(name, "refreshed", tuple(watch), "any", "command", (), timedelta(), Request())
    decision = decide(trigger, Cursor(name), Situation(look.plan, look.verdicts, incidents, now))
    return (isinstance(decision, Cursor) and decision.run_key) or ""


def _row(kind: type[results.Check], column: Callable[[str], Any]) -> dict[str, Any]:
    """The fields of that kind, with times made aware and lists split."""
    row = {field.name: column(field.name) for field in fields(kind)}
    row |= {name: at.replace(tzinfo=UTC) for name, at in row.items() if isinstance(at, datetime)}
    lists = row.keys() & {"root_causes", "tags"}
    return row | {name: tuple(split_at_commas(row[name] or "")) for name in lists}


def _answer(question: str, options: dict[str, Any], arguments: dict[str, Any]) -> object:
    answers: dict[str, Callable[..., object]]
    answers = {"status": status, "checks": checks, "run_key": run_key}
    options |= {name: tuple(options.get(name, ())) for name in ("select", "exclude")}
    return answers[question](open_sensor(Path.cwd(), **options), **arguments)


def main() -> None:
    stop_on_signals()
    gc.set_threshold(50_000)
    request = msgspec.json.decode(sys.stdin.buffer.read())
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a driver prints is no reply
        reply: Reply[object]
        try:
            reply = Reply(_answer(*request))
        except Exception as error:  # noqa: BLE001 - the caller raises it
            text = str(as_shelflife_error(error))
            reply = Reply(error=text, is_nothing_selected=isinstance(error, NothingSelectedError))
        replies.write(msgspec.json.encode(reply))
    gc.freeze()  # skips the collection at exit
