"""Text for people. It goes to standard error, because standard output is the event log."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import click

from .redaction import redact

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text on one line that cannot move the cursor or reorder what follows."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def wrapped(text: str, indent: str, margin: int = 0) -> list[str]:
    """Printable lines that fit the terminal, less `margin`. A name or a command is never broken."""
    return textwrap.wrap(
        printable(text),
        min(shutil.get_terminal_size((110, 24)).columns, 120) - margin,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def say(text: str) -> None:
    with suppress(OSError):  # such as a full disk, and there is nowhere else to say so
        click.echo(printable(text), err=True)


@cache
def warn_once(text: str) -> None:
    """For a failure that the command can go on after. `watch` would meet it at every tick."""
    say(f"Warning: {redact(text)}")


def discard_unwritable() -> None:
    """Drop output that cannot be written, or Python would retry at exit and end with code 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def spinner(text: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    spinning = Spinner("dots", text)
    with Live(spinning, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield
