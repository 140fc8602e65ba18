"""SIGTERM and Ctrl-C raise `KeyboardInterrupt`, but not in work that must be finished.

Only the main thread is ever interrupted, so in any other these do nothing.
"""

import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import current_thread, main_thread

from msgspec import Struct


class _Stop(Struct):
    is_asked: bool = False  # kept, since a library or a finalizer may swallow the exception
    must_wait: bool = False


_stop = _Stop()


def stop_on_signals() -> None:
    signal.signal(signal.SIGTERM, _ask)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as a shell sets it for a job with `&`
        signal.signal(signal.SIGINT, _ask)


def uninterrupted() -> AbstractContextManager[None]:
    """A stop waits for an `interruptible` block within this one. A second Ctrl-C does not."""
    return _stops(must_wait=True)


@contextmanager
def interruptible() -> Iterator[None]:
    """For work that can be dropped at any point. A stop that has been waiting comes at once."""
    with _stops(must_wait=False):
        stop_if_asked()
        try:
            yield
        finally:
            stop_if_asked()


def stop_if_asked() -> None:
    if _stop.is_asked and current_thread() is main_thread():
        raise KeyboardInterrupt


@contextmanager
def _stops(*, must_wait: bool) -> Iterator[None]:
    stop = _stop if current_thread() is main_thread() else _Stop()
    before = stop.must_wait
    try:
        stop.must_wait = must_wait
        yield
    finally:
        stop.must_wait = before


def _ask(signal_number: int, _frame: object) -> None:
    insists = _stop.is_asked and signal_number == signal.SIGINT
    _stop.is_asked = True
    if insists or not _stop.must_wait:
        raise KeyboardInterrupt
