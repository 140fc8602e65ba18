"""Carry out a trigger's action. Its arguments may hold secrets, so no result repeats them."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import IO

from ...shared.background import in_background
from ...shared.durations import in_words
from ...shared.redaction import known_secrets
from ...shared.stopping import interruptible, is_stopping
from ..config.settings import Trigger
from ..dbt.executable import NO_CALLS_HOME
from ..dbt.project import Project
from ..rebuilding.parts import Part, Parts
from ..rebuilding.reasons import as_time
from .dbt_action import dbt_action
from .result import Result
from .webhook import post

_GRACE_SECONDS = 5  # between asking a process to end and ending it
_ALTERS_A_BUILD = re.compile(
    r"DBT_(ENGINE_)?(FULL_REFRESH|EMPTY|SAMPLE|EVENT_TIME_START|EVENT_TIME_END)"
)

_Waiting = Callable[[Future[Result]], Result]


def perform(trigger: Trigger, run_key: str, parts: Parts | None, project: Project) -> Result:
    """Only a rebuild has parts, and it starts a process for each in turn."""
    started = time.monotonic()
    deadline = started + trigger.timeout.total_seconds()
    waiting = partial(_await, trigger=trigger, deadline=deadline)
    if trigger.action == "webhook":
        fields = {
            "trigger": trigger.name,
            "when": trigger.when,
            "watch": trigger.watch,
            "run_key": run_key,
            **({"select": parts.selection.selectors} if parts else {}),
        }
        return waiting(in_background(partial(post, trigger, fields)))

    env = os.environ | {"SHELFLIFE_RUN_KEY": run_key, "SHELFLIFE_TRIGGER": trigger.name}
    if not parts:
        return _start_process(trigger, "", env, project, waiting)
    env = {name: value for name, value in env.items() if not _ALTERS_A_BUILD.fullmatch(name)}
    failed, failures = list[Part](), list[Result]()
    for part in parts.in_turn(failed):
        own = _as_variables(part, waited=time.monotonic() - started)
        result = _start_process(trigger, own["SHELFLIFE_SELECT"], env | own, project, waiting)
        if result.outcome == "interrupted" or time.monotonic() > deadline:
            return result
        if result.outcome != "succeeded":  # as dbt would, it goes on with what does not read it
            failed.append(part)
            failures.append(result)
    return failures[0] if failures else result


def _as_variables(part: Part, waited: float) -> dict[str, str]:
    """dbt reads its options from the environment too, so they reach it through any script."""
    variables = {"SHELFLIFE_SELECT": " ".join(part.selectors)}
    if part.batches:
        start, end = part.batches
        variables["DBT_EVENT_TIME_START"] = str(as_time(start))
        variables["DBT_EVENT_TIME_END"] = str(as_time(end + waited if part.is_up_to_now else end))
    return variables | ({"DBT_INDIRECT_SELECTION": "cautious"} if part.is_cautious else {})


def _start_process(
    trigger: Trigger, selection: str, env: dict[str, str], project: Project, waiting: _Waiting
) -> Result:
    arguments = [argument.reveal() for argument in trigger.arguments]
    secrets = known_secrets()
    if trigger.action == "command":
        return _run(arguments, project.directory, env, waiting, secrets.redact)

    # A freshness test that failed would have dbt skip the very models that this run is for.
    arguments += ["--exclude", "tag:shelflife", "--select", selection] if selection else []
    with dbt_action(arguments, trigger.name, project, secrets) as dbt:
        env = env | secrets.as_dbt_variables() | NO_CALLS_HOME
        # In our own folder, from which a profile's paths start.
        result = _run(dbt.command, None, env, waiting, dbt.read)
        complaint = dbt.complaint() if result.outcome == "succeeded" else None
    return Result("failed", complaint) if complaint else result


def _run(
    command: list[str],
    folder: str | None,
    env: dict[str, str],
    waiting: _Waiting,
    read: Callable[[str], str],
) -> Result:
    """`read` takes each line that the process prints, and gives what may be shown of it."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        return Result("failed", f"cannot start the command: {error.strerror}")

    relayed = in_background(partial(_relay, process.stdout, read))
    ended = in_background(lambda: _exit(process.wait()))
    try:
        with interruptible():
            result = waiting(ended)
    finally:  # a process of its own session gets no Ctrl-C
        for signal_number in () if ended.done() else (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal_number)
            wait([ended], _GRACE_SECONDS)
    wait([relayed], _GRACE_SECONDS)  # a child that it left behind may hold the pipe for ever
    return result


def _relay(output: IO[str] | None, read: Callable[[str], str]) -> None:
    if output and sys.__stderr__:
        with output:
            for line in map(read, output):
                with suppress(OSError):  # a full log must not stop the action
                    os.write(sys.__stderr__.fileno(), line.encode())


def _await(running: Future[Result], trigger: Trigger, deadline: float) -> Result:
    while not wait([running], timeout=0.1).done:
        if is_stopping():
            return Result("interrupted", "the runner was stopped")
        if time.monotonic() > deadline:
            return Result("failed", f"timed out after {in_words(trigger.timeout.total_seconds())}")
    return running.result()


def _exit(code: int) -> Result:
    return Result("failed" if code else "succeeded", f"exit code {code}")
