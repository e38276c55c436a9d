"""Refusing to use polars in a forked process, where it would wait for ever for its threads."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from netevo.errors import NetevoError

_THREAD_NAMES = ("polars-0", "async-executor", "tokio")
_had_threads = _lost_threads = False


def check_not_forked() -> None:
    if _lost_threads:
        raise NetevoError(
            "this process was forked after its parent read or wrote a table, and would hang on "
            'one: start it with multiprocessing.get_context("spawn"), or use netevo.sweep'
        )


def _polars_has_threads() -> bool:
    if "polars" not in sys.modules:
        return False
    names = []
    for thread in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # It has just ended.
            names.append(thread.read_text(errors="replace"))
    # Only Linux lists threads by name. Elsewhere, assume the worst.
    return not names or any(name.startswith(_THREAD_NAMES) for name in names)


def _before_fork() -> None:
    global _had_threads
    _had_threads = _polars_has_threads()


def _in_child() -> None:
    global _lost_threads
    _lost_threads |= _had_threads


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
