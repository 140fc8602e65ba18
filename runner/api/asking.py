"""Put a question to a Python process that is started for it in the project's folder.

dbt takes relative paths from the working directory, and its adapters and their plugins set up
logging, print, and share one connection for each process. None of that may reach the caller.
"""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ..shared.errors import NothingSelectedError, ShelflifeError
from ..shared.redaction import redact

T = TypeVar("T")

# It imports from where the caller does, and never from the project's folder.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; import shelflife.api.answering as it; it.main()"


class Reply(msgspec.Struct, Generic[T]):
    answer: T | None = None
    error: str = ""
    is_nothing_selected: bool = False


def ask(
    folder: Path, question: str, options: Mapping[str, object], kind: type[T], **arguments: object
) -> T:
    """The answer of the function of that name in answering.py, on a sensor with these options."""
    if not (folder / "dbt_project.yml").is_file():
        raise ShelflifeError(
            f"There is no dbt_project.yml in {folder.absolute()}. Pass a dbt project's folder."
        )
    request = msgspec.json.encode([question, options, arguments])
    reply = msgspec.json.decode(_run(folder, request), type=Reply[kind])  # type: ignore[valid-type]
    if reply.answer is None:
        raise (NothingSelectedError if reply.is_nothing_selected else ShelflifeError)(reply.error)
    return reply.answer


def _run(folder: Path, request: bytes) -> bytes:
    command = [sys.executable, "-c", _PROGRAM, *(str(Path(path).absolute()) for path in sys.path)]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe) as process:
            try:
                reply, said = process.communicate(request)
            finally:
                process.terminate()  # if the caller is interrupted; it stops its dbt in turn
    except OSError as error:
        raise ShelflifeError(f"Cannot start {sys.executable}: {error.strerror}.") from error
    if process.returncode or not reply:
        last_line = redact(said.decode(errors="replace")).strip().rpartition("\n")[2]
        ending = f"The process that measures the checks ended with code {process.returncode}."
        raise ShelflifeError(f"{ending} {last_line}".strip())
    return reply
