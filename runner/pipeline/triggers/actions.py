"""Carry out a trigger's action. Its arguments may hold secrets, so no result repeats them."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from threading import Event
from typing import IO

from ...shared.background import in_background
from ...shared.durations import in_words
from ...shared.redaction import known_secrets
from ..config.settings import Trigger
from ..planning.executable import NO_CALLS_HOME
from ..planning.project import Project
from .dbt_action import dbt_action
from .result import Result
from .webhook import post

_GRACE_SECONDS = 5  # between asking a process to end and ending it


def perform(trigger: Trigger, run_key: str, project: Project, stopping: Event) -> Result:
    if trigger.action == "webhook":
        fields = {
            "trigger": trigger.name,
            "when": trigger.when,
            "watch": trigger.watch,
            "run_key": run_key,
        }
        return _await(in_background(partial(post, trigger, fields)), trigger, stopping)

    arguments = [argument.reveal() for argument in trigger.arguments]
    secrets = known_secrets()
    env = os.environ | {"SHELFLIFE_RUN_KEY": run_key, "SHELFLIFE_TRIGGER": trigger.name}
    if trigger.action == "command":
        return _run(arguments, project.directory, env, trigger, stopping, secrets.redact)

    with dbt_action(arguments, trigger.name, project, secrets) as dbt:
        env |= secrets.as_dbt_variables() | NO_CALLS_HOME
        # In our own folder, from which a profile's paths start.
        result = _run(dbt.command, None, env, trigger, stopping, dbt.read)
        complaint = dbt.complaint() if result.outcome == "succeeded" else None
    return Result("failed", complaint) if complaint else result


def _run(
    command: list[str],
    folder: str | None,
    env: dict[str, str],
    trigger: Trigger,
    stopping: Event,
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
    result = _await(ended, trigger, stopping)
    if not ended.done():
        for signal_number in (signal.SIGTERM, signal.SIGKILL):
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


def _await(running: Future[Result], trigger: Trigger, stopping: Event) -> Result:
    limit = trigger.timeout.total_seconds()
    deadline = time.monotonic() + limit
    while not wait([running], timeout=0.1).done:
        if stopping.is_set():
            return Result("interrupted", "the runner was stopped")
        if time.monotonic() > deadline:
            return Result("failed", f"timed out after {in_words(limit)}")
    return running.result()


def _exit(code: int) -> Result:
    return Result("failed" if code else "succeeded", f"exit code {code}")
