"""The user's `dbt`, v1 or v2, through its command line and its JSON log."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Timer
from typing import Any, NamedTuple

from msgspec import Struct

from ...shared.errors import ShelflifeError
from ...shared.redaction import MASK

NO_CALLS_HOME = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_DISABLE_VERSION_CHECK": "1",
}

_LONGEST_COMMAND_SECONDS = 900
_OPTIONS = (
    *("--log-format", "json", "--log-level", "info", "--log-level-file", "error"),
    "--no-send-anonymous-usage-stats",
)
# As variables, because v2 warns of some of these as options.
_SETTINGS = {"PRINT": "true"} | dict.fromkeys(
    ("QUIET", "DEBUG", "WRITE_JSON", "USE_COLORS"), "false"
)
_PYTHON_SCRIPT = re.compile(rb"#!(/\S*/python[\d.]*)\r?\n")
_MASKED_NUMBER = re.compile(r'(?<=": )[\d.]*\*[\d.*]*(?=[,}])')
_LIST_DBT = """import sys; del sys.path[0]; from glob import glob
print(sorted(name for folder in sys.path for name in glob("dbt*-info", root_dir=folder)))"""
_UNUSED_ENTRY = re.compile(r"Unused schema.yml entry for (\w+) '(.+)'\s+--> (.+?)(?::\d+)*$")


def find_dbt() -> str:
    """The one first on PATH, or else the one beside this Python."""
    found = shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent)
    if not found:
        raise ShelflifeError(
            "There is no `dbt` on PATH, or beside shelflife. Put yours on PATH, or install"
            " dbt-shelflife with its extra `duckdb`, `postgres` or `snowflake`."
        )
    return str(Path(found).absolute())


class DbtError(ShelflifeError):
    """A command failed. The text is dbt's own, so it must be scrubbed before it is shown."""


class UnusedEntry(NamedTuple):
    kind: str
    name: str
    path: str


class Output(Struct):
    version: str = ""
    printed: list[str] = []
    unmatched: list[str] = []  # selectors
    unused: list[UnusedEntry] = []  # as dbt v2 warns of them
    caught: list[str] = []  # as the macro `attempt` logs them
    errors: list[str] = []

    def read(self, line: str) -> None:
        match _event(line):
            case {"info": {"name": "PrintEvent"}, "data": {"msg": text}}:
                self.printed.append(text)
            case {"info": {"name": "MainReportVersion"}, "data": {"version": version}}:
                self.version = version
            case {"info": {"name": "NoNodesForSelectionCriteria"}, "data": {"spec_raw": selector}}:
                self.unmatched.append(selector)
            case {"info": {"msg": str(text)}} if text.startswith("Shelflife could not "):
                self.caught.append(text)
            case {"info": {"level": "warn", "msg": text}} if found := _UNUSED_ENTRY.search(text):
                self.unused.append(UnusedEntry(*found.groups()))
            case {"info": {"level": "error", "name": name, "msg": text}, "data": data} if (
                name != "MainStackTrace"
            ):
                self.errors.append(data.get("exc", text))


def _event(line: str) -> Any:  # noqa: ANN401
    """dbt v1 masks its secret variables in the finished line, even in the digits of a number."""
    if line.startswith("{"):
        with suppress(ValueError):
            return json.loads(line)
        with suppress(ValueError):
            return json.loads(_MASKED_NUMBER.sub("0", line))
        if MASK in line:
            raise ShelflifeError(
                "dbt's log cannot be read, because dbt masks a very short DBT_ENV_SECRET variable"
                " all through it. Give that variable another name."
            )
    return None


class Dbt:
    def __init__(self, program: str, stack: ExitStack) -> None:
        self.program, self._stack = program, stack
        self._stderr = stack.enter_context(TemporaryFile())  # noqa: SIM115
        self._host: subprocess.Popen[str] | None = None
        self._version = ""  # as any command logs it
        with Path(program).open("rb") as file:
            script = _PYTHON_SCRIPT.fullmatch(file.readline(1000))
        self._python = os.fsdecode(script[1]) if script else None

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._logged_version())[:2]))

    def release(self) -> str:
        """Text that differs between versions. A dbt in Python, which starts slowly, is not run."""
        if not self._python:
            return self._logged_version()
        listing = subprocess.run([self._python, "-c", _LIST_DBT], capture_output=True, check=False)
        return os.fsdecode(listing.stdout)

    def _logged_version(self) -> str:
        """From the log of a command that fails at once, since `dbt --version` goes online."""
        if not self._version:
            with TemporaryDirectory(prefix="shelflife-") as empty:
                folders = ("--project-dir", empty, "--profiles-dir", empty, "--log-path", empty)
                self._version = self._attempt(["ls", *folders], {})[1].version
        return self._version

    def run(self, arguments: Sequence[str], variables: Mapping[str, str] | None = None) -> Output:
        code, output = self._attempt(arguments, variables or {})
        self._version = output.version
        if code:
            self._stderr.seek(0)
            last_lines = self._stderr.read().decode(errors="replace").strip().splitlines()[-1:]
            ending = " ".join([f"dbt ended with code {code}.", *last_lines])
            raise DbtError("\n".join(output.errors) or ending)
        return output

    def _attempt(
        self, arguments: Sequence[str], variables: Mapping[str, str]
    ) -> tuple[int, Output]:
        command = [self.program, *arguments, *_OPTIONS]
        if self._python:
            host = [self._python, str(Path(__file__).with_name("script_host.py"))]
            process = self._host = self._host or self._start(host, {}, subprocess.PIPE)
            print(json.dumps([command, variables]), file=process.stdin, flush=True)
        else:
            process = self._start(command, variables, subprocess.DEVNULL)
        output = Output()
        with _time_limit(process):
            for line in process.stdout or ():
                if line.startswith("\0"):  # the host's word that the command has ended
                    return int(line[1:]), output
                output.read(line)
            return process.wait(), output

    def _start(
        self, command: list[str], variables: Mapping[str, str], stdin: int
    ) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            command,
            env=_environment() | dict(variables),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            encoding="utf-8",
            errors="replace",
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


_running = ContextVar[Dbt]("dbt")


@contextmanager
def running_dbt() -> Iterator[Dbt]:
    """Blocks within this one share its dbt. When it ends, so does any hold on a DuckDB file."""
    with ExitStack() as stack:
        dbt = _running.get(None) or Dbt(find_dbt(), stack)
        stack.callback(_running.reset, _running.set(dbt))
        yield dbt


def _environment() -> dict[str, str]:
    variables = os.environ | NO_CALLS_HOME
    for name, value in _SETTINGS.items():
        variables.pop(f"DBT_ENGINE_{name}", None)
        variables[f"DBT_{name}"] = value
    variables.pop("DBT_NO_PRINT", None)
    return variables


@contextmanager
def _time_limit(process: subprocess.Popen[str]) -> Iterator[None]:
    timer = Timer(_LONGEST_COMMAND_SECONDS, process.kill)
    timer.daemon = True
    timer.start()
    try:
        yield
        if timer.finished.is_set():
            raise ShelflifeError("dbt did not finish compiling the checks in 15 minutes.")
    finally:
        timer.cancel()
