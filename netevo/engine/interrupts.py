"""Running compiled code so that Ctrl-C still works."""

import contextvars
import threading
from collections.abc import Callable
from typing import Any

TICK_SECONDS = 0.1
GRACE_SECONDS = 0.4
WORKER_NAME = "netevo-worker"


def interruptible(
    work: Callable[[], Any], tick: Callable[[], None], stop: Callable[[], None]
) -> None:
    """Do `work` in another thread, since Python handles signals only between its own bytecodes.

    The caller ticks while it waits. When interrupted it asks the work to stop, and leaves it behind
    if it is stuck in a plugin's loop.
    """
    done, errors = threading.Event(), []

    def body() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    context = contextvars.copy_context()
    try:
        threading.Thread(target=context.run, args=[body], name=WORKER_NAME, daemon=True).start()
        while not done.wait(TICK_SECONDS):
            tick()
    except BaseException:
        stop()
        done.wait(GRACE_SECONDS)
        raise
    if errors:
        raise errors.pop()
