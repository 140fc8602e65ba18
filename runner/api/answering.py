"""The process that asking.py starts: a question on standard input, its reply on standard output."""

import gc
import os
import signal
import sys
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from ..pipeline.config.request import Request
from ..pipeline.config.settings import Trigger, split_at_commas
from ..pipeline.history.incidents import Standing, follow
from ..pipeline.planning.checks import Check
from ..pipeline.planning.plan import Plan
from ..pipeline.sensor import open_sensor
from ..pipeline.triggers.deciding import Cursor, Situation, decide
from ..pipeline.verdicts import Verdict, worst_first
from ..shared.errors import NothingSelectedError, as_shelflife_error
from . import verdict as public
from .asking import Reply


def status(select: list[str] | None, exclude: list[str], **options: Any) -> list[public.Verdict]:  # noqa: ANN401
    if select == []:
        raise NothingSelectedError("`select` is empty. Leave it out to measure every check.")
    sensor = open_sensor(Path.cwd(), select=tuple(select or ()), exclude=tuple(exclude), **options)
    return [_published(verdict) for verdict in sorted(sensor.look().verdicts, key=worst_first)]


def run_key(name: str, watch: list[str], **options: Any) -> str:  # noqa: ANN401
    """Empty while the trigger would be held."""
    if not watch:
        raise NothingSelectedError("`watch` is empty. Name a check, or an asset that has one.")

    def watched(plan: Plan) -> list[Check]:
        return [check for each in watch for check in plan.named(each, place="watch")]

    look = open_sensor(Path.cwd(), **options).look(focus=watched)
    now = look.verdicts[0].checked_at
    incidents = follow([], Standing(look.verdicts, None), now, tick=0)
    trigger = Trigger(name, "refreshed", tuple(watch), "any", "command", (), timedelta(), Request())
    decision = decide(trigger, Cursor(name), Situation(look.plan, look.verdicts, incidents, now))
    return (isinstance(decision, Cursor) and decision.run_key) or ""


def _published(verdict: Verdict) -> public.Verdict:
    row: dict[str, Any] = {f.name: verdict.column(f.name) for f in fields(public.Verdict)}
    row |= {name: at.replace(tzinfo=UTC) for name, at in row.items() if isinstance(at, datetime)}
    row |= {name: tuple(split_at_commas(row[name] or "")) for name in ("root_causes", "tags")}
    return public.Verdict(**row)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000)
    question, arguments = msgspec.json.decode(sys.stdin.buffer.read())
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a driver prints is no reply
        reply: Reply[object]
        try:
            reply = Reply(status(**arguments) if question == "status" else run_key(**arguments))
        except Exception as error:  # noqa: BLE001 - the caller raises it
            text = str(as_shelflife_error(error))
            reply = Reply(error=text, is_nothing_selected=isinstance(error, NothingSelectedError))
        replies.write(msgspec.json.encode(reply))
    gc.freeze()  # skips the collection at exit
