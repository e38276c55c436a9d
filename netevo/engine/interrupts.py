"""Running compiled code so that Ctrl-C still works."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
TICK_SECONDS = 0.1
GRACE_SECONDS = 0.4


def interruptible(
    work: Callable[[], T],
    tick: Callable[[], None] = lambda: None,
    stop: Callable[[], None] = lambda: None,
) -> T:
    """Do `work` in another thread, since Python handles signals only between its own bytecodes.

    The caller ticks while it waits. When interrupted it asks the work to stop, and leaves it behind
    if it is stuck in a plugin's loop. An executor would wait for it at exit.
    """
    outcome: Future[T] = Future()

    def body() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=contextvars.copy_context().run, args=[body], daemon=True).start()
        while not wait([outcome], TICK_SECONDS).done:
            tick()
    except BaseException:
        stop()
        wait([outcome], GRACE_SECONDS)
        raise
    return outcome.result()
