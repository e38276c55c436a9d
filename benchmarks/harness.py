"""Time netevo beside a baseline, in turns, in one process."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import attrs

ROUNDS = 5
SECONDS_PER_CASE = 6.0


@attrs.frozen
class Case:
    """`baseline` is a peer doing the same job, or a budget in seconds.

    The ratio is `scale` times the baseline's time over ours, and should reach `target`.
    """

    name: str
    ours: Callable[[], object]
    baseline_name: str
    baseline: Callable[[], object] | float
    target: float | None = None
    scale: float = 1.0


def seconds(job: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    result = job()  # held, so that freeing it is not timed
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def measure(case: Case) -> tuple[float, float]:
    """The best time of each side, over two rounds or more: the first also fills the caches."""
    ours, theirs = [], []
    deadline = time.perf_counter() + SECONDS_PER_CASE
    while len(ours) < 2 or (len(ours) < ROUNDS and time.perf_counter() < deadline):
        ours.append(seconds(case.ours))
        theirs.append(seconds(case.baseline) if callable(case.baseline) else case.baseline)
    return min(ours), min(theirs)


def process(*arguments: object, **environment: Any) -> Callable[[], object]:
    """A job that runs this Python with `arguments`, from start to exit."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(
        command, check=True, capture_output=True, env={**os.environ, **environment}
    )
