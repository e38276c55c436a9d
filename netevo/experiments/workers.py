"""Spread numbered tasks over processes or a Dask cluster, and survive tasks that kill a worker."""

import functools
import logging
import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import cloudpickle
import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend, get_active_backend

from netevo.errors import InputError, NetevoError

T = TypeVar("T")


def spread(
    work: Callable[[int], T],
    tasks: Sequence[int],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[int, T | None], None, None]:
    """Yield ``(task, work(task))`` as tasks finish; the result is None if it kills its worker."""
    if not tasks:
        return
    with ExitStack() as stack:
        deaths: tuple[type[Exception], ...] = (TerminatedWorkerError,)
        if scheduler is not None:
            from netevo.experiments import cluster

            deaths = (cluster.WorkerDeath,)
            stack.enter_context(cluster.connected(scheduler))
        backend, configured = get_active_backend()
        is_local = isinstance(backend, LokyBackend)
        count = workers or configured or -1
        if is_local:
            count = min(joblib.effective_n_jobs(count), len(tasks))
        if count == 1 and scheduler is None:
            yield from ((task, work(task)) for task in tasks)
        else:
            yield from _outlive_deaths(_Pool(_pack(work), count, is_local).map, tasks, deaths)


def check_workers(workers: int | None, scheduler: str | None) -> None:
    """Refuse a request for workers that `spread` could not honour."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}")
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, not both: a cluster uses all its workers")


def _outlive_deaths(
    parallel_map: Callable[[Iterable[int]], Iterator[tuple[int, T]]],
    tasks: Iterable[int],
    deaths: tuple[type[Exception], ...],
) -> Iterator[tuple[int, T | None]]:
    waiting = iter(tasks)
    under_way: set[int] = set()

    def hand_out() -> Iterator[int]:
        for task in waiting:
            under_way.add(task)
            yield task

    while True:
        try:
            for task, result in parallel_map(hand_out()):
                under_way.remove(task)
                yield task, result
            return
        except deaths:
            pass
        # A death takes every task under way with it. Only alone does each show if it is the cause.
        for task in sorted(under_way):
            try:
                yield from parallel_map([task])
            except deaths:
                yield task, None
        under_way.clear()


class _Pool:
    """joblib's active backend, applied to one function."""

    def __init__(self, packed: bytes, count: int, is_local: bool) -> None:
        self._packed = packed
        self._count = count
        self._is_local = is_local

    def map(self, tasks: Iterable[int]) -> Iterator[tuple[int, Any]]:
        options = (
            {"initializer": _set_up_worker, "initargs": (os.getpid(),)} if self._is_local else {}
        )
        parallel = joblib.Parallel(self._count, return_as="generator_unordered", **options)
        with ExitStack() as stack:
            if self._is_local:
                stack.enter_context(_children_ignore_interrupts())
            results = parallel(joblib.delayed(_perform)(self._packed, task) for task in tasks)
        try:
            # `yield from` would close the results itself, outside the filter below.
            for result in results:  # noqa: UP028
                yield result
        finally:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # joblib warns of the tasks that stopping cancels
                results.close()


def _pack(work: Callable[[int], object]) -> bytes:
    # As bytes, the work is unpickled once per worker, and joblib never scatters it over a
    # cluster, where it would be lost with the worker that held it.
    try:
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"the model or a measure cannot be sent to other processes ({error}): use one worker"
        ) from error


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise NetevoError(f"a worker cannot load the model or a measure: {error}") from error


def _perform(packed: bytes, task: int) -> tuple[int, Any]:
    return task, _unpack(packed)(task)


def _set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, write notes as it does, and end when it does."""

    def watch() -> None:
        # On its own, a worker outlives a killed parent by minutes.
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("netevo: %(message)s"))
    logging.getLogger("netevo").addHandler(notes)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _children_ignore_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process, and a worker that is still starting would print a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
