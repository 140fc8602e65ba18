"""Run work in a daemon thread. Unlike with an executor, work that hangs cannot block exit."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from threading import Event, Semaphore, Thread
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by Future.result
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def in_parallel(work: Callable[[S], T], items: Iterable[S], threads: int) -> list[T]:
    """The results, in order. Once one item has raised, no other is started."""
    free, has_failed = Semaphore(threads), Event()

    def run(item: S) -> T:
        try:
            return work(item)
        except BaseException:
            has_failed.set()
            raise
        finally:
            free.release()

    running = []
    for item in items:
        free.acquire()
        if has_failed.is_set():
            break
        running.append(in_background(partial(run, item)))
    wait(running)
    return [future.result() for future in running]
