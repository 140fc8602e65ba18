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

from msgspec import Struct

from ...shared.background import in_background
from ...shared.console import warn_once
from ...shared.durations import in_words
from ...shared.errors import as_shelflife_error
from ...shared.redaction import known_secrets
from ...shared.stopping import interruptible, is_stopping
from ..config.settings import Trigger
from ..dbt.executable import NO_CALLS_HOME
from ..dbt.project import Project
from ..rebuilding.facts import as_time
from ..rebuilding.invocations import Invocation, Rebuild
from .claims import Claim, Result
from .dbt_action import dbt_action
from .webhook import post

_GRACE_SECONDS = 5  # between asking a process to end and ending it
_VARIABLE_THAT_ALTERS_A_BUILD = re.compile(
    r"DBT_(ENGINE_)?(FULL_REFRESH|EMPTY|SAMPLE|EVENT_TIME_START|EVENT_TIME_END)"
)
_Read = Callable[[str], str]  # takes a line that a process printed, and gives what may be shown


def perform(trigger: Trigger, claim: Claim, project: Project) -> Result:
    run_key, rebuild = claim.attempt.run_key or "", claim.choice.rebuild
    action = _Action(trigger, project, started=time.monotonic())
    if trigger.action == "webhook":
        fields = {
            "trigger": trigger.name,
            "when": trigger.when,
            "watch": trigger.watch,
            "run_key": run_key,
            **({"select": rebuild.selection.selectors} if rebuild else {}),
        }
        return action.wait_for(in_background(partial(post, trigger, fields)))
    env = os.environ | {"SHELFLIFE_RUN_KEY": run_key, "SHELFLIFE_TRIGGER": trigger.name}
    return action.run_rebuild(rebuild, env) if rebuild else action.run_once(env)


class _Action(Struct, frozen=True):
    """One attempt. All the processes that it starts share the trigger's timeout."""

    trigger: Trigger
    project: Project
    started: float

    def run_rebuild(self, rebuild: Rebuild, env: dict[str, str]) -> Result:
        env = {
            name: value
            for name, value in env.items()
            if not _VARIABLE_THAT_ALTERS_A_BUILD.fullmatch(name)
        }
        failed, failures = list[Invocation](), list[Result]()
        for invocation in rebuild.invocations(failed):
            own = _as_variables(invocation, waited=time.monotonic() - self.started)
            result = self.run_once(env | own, own["SHELFLIFE_SELECT"])
            if result.outcome == "interrupted" or self._is_timed_out():
                return result
            if result.outcome != "succeeded":  # as dbt would, go on with what does not read it
                failed.append(invocation)
                failures.append(result)
        return failures[0] if failures else result

    def run_once(self, env: dict[str, str], selection: str = "") -> Result:
        arguments = [argument.reveal() for argument in self.trigger.arguments]
        secrets = known_secrets()
        if self.trigger.action == "command":
            return self._run_process(arguments, self.project.directory, env, secrets.redact)

        # A freshness test that failed would have dbt skip the very models that this run is for.
        arguments += ["--exclude", "tag:shelflife", "--select", selection] if selection else []
        with dbt_action(arguments, self.trigger.name, self.project, secrets) as dbt:
            env = env | secrets.as_dbt_variables() | NO_CALLS_HOME
            # In the runner's working directory, since a profile's paths are relative to that.
            result = self._run_process(dbt.command, None, env, dbt.read)
            why = dbt.why_it_did_nothing() if result.outcome == "succeeded" else None
        return Result("failed", why) if why else result

    def _run_process(
        self, command: list[str], folder: str | None, env: dict[str, str], read: _Read
    ) -> Result:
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
                result = self.wait_for(ended)
        finally:  # a process of its own session gets no Ctrl-C
            for signal_number in () if ended.done() else (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError):  # it has ended
                    os.killpg(process.pid, signal_number)
                wait([ended], _GRACE_SECONDS)
        wait([relayed], _GRACE_SECONDS)  # a child that it left behind may hold the pipe for ever
        if relayed.done() and isinstance(failure := relayed.exception(), Exception):
            warn_once(f"Cannot pass on a command's output: {as_shelflife_error(failure)}")
        return result

    def wait_for(self, running: Future[Result]) -> Result:
        while not wait([running], timeout=0.1).done:
            if is_stopping():
                return Result("interrupted", "the runner was stopped")
            if self._is_timed_out():
                timeout = in_words(self.trigger.timeout.total_seconds())
                return Result("failed", f"timed out after {timeout}")
        return running.result()

    def _is_timed_out(self) -> bool:
        return time.monotonic() > self.started + self.trigger.timeout.total_seconds()


def _as_variables(invocation: Invocation, waited: float) -> dict[str, str]:
    """dbt reads its options from the environment too, so they reach it through any script."""
    variables = {"SHELFLIFE_SELECT": " ".join(node.selector for node in invocation.nodes)}
    if invocation.batches:
        start, end = invocation.batches
        end += waited if invocation.is_up_to_now else 0
        variables["DBT_EVENT_TIME_START"] = str(as_time(start))
        variables["DBT_EVENT_TIME_END"] = str(as_time(end))
    return variables | ({"DBT_INDIRECT_SELECTION": "cautious"} if invocation.is_cautious else {})


def _relay(output: IO[str] | None, read: _Read) -> None:
    if output and sys.__stderr__:
        with output:
            for line in map(read, output):
                with suppress(OSError):  # such as a full disk, and there is nowhere else to say so
                    os.write(sys.__stderr__.fileno(), line.encode())


def _exit(code: int) -> Result:
    return Result("failed" if code else "succeeded", f"exit code {code}")
