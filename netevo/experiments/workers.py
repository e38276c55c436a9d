"""Spread numbered tasks over processes or a Dask cluster, and survive tasks that kill a worker."""

import functools
import logging
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from typing import Any, TypeVar

import attrs
import joblib
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend, get_active_backend

from netevo.errors import InputError, NetevoError
from netevo.experiments.packing import pack

T = TypeVar("T")
_OUTGROWN = 1.5  # joblib keeps two batches a worker in flight, so it can feed somewhat more
_SECONDS_BETWEEN_LOOKS = 2.0


def spread(
    work: Callable[[int], T],
    tasks: Sequence[int],
    workers: int | None = None,
    scheduler: str | None = None,
    while_packing: Callable[[], AbstractContextManager[None]] = nullcontext,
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
            # Even a last task gets a process of its own, in case it is the kind that crashes.
            count = min(joblib.effective_n_jobs(count), max(len(tasks), 2))
        if count == 1 and scheduler is None:
            yield from ((task, work(task)) for task in tasks)
        else:
            # Unpacked in this very process, a plugin's classes would get copies of their globals.
            if not getattr(backend, "uses_threads", False):
                with while_packing():
                    work = functools.partial(_perform_packed, _pack(work))
            yield from _Pool(work, count, is_local, deaths).complete(tasks)


def check_workers(workers: int | None, scheduler: str | None) -> None:
    """Refuse a request for workers that `spread` could not honour."""
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, not both: a cluster uses all its workers")


@attrs.frozen
class _Pool:
    """joblib's active backend, applied to one function. It raises `deaths` for a lost worker."""

    work: Callable[[int], Any]
    count: int
    is_local: bool
    deaths: tuple[type[Exception], ...]

    def complete(self, tasks: Sequence[int]) -> Iterator[tuple[int, Any]]:
        waiting = deque(tasks)
        while waiting:
            under_way: set[int] = set()
            with suppress(*self.deaths):
                yield from self._round(waiting, under_way)
            # A death takes all tasks under way with it. Run alone, each shows if it is the cause.
            for task in sorted(under_way):
                try:
                    yield from self._map([task])
                except self.deaths:
                    yield task, None

    def _round(self, waiting: deque[int], under_way: set[int]) -> Iterator[tuple[int, Any]]:
        """Hand out tasks until the cluster outgrows the size for which joblib has planned."""
        planned = size = joblib.effective_n_jobs(self.count)
        looked = time.monotonic()

        def hand_out() -> Iterator[int]:
            while waiting and size < _OUTGROWN * planned:
                under_way.add(waiting[0])
                yield waiting.popleft()

        with closing(self._map(hand_out())) as results:
            for task, result in results:
                under_way.remove(task)
                yield task, result
                if time.monotonic() > looked + _SECONDS_BETWEEN_LOOKS:
                    size, looked = joblib.effective_n_jobs(self.count), time.monotonic()

    def _map(self, tasks: Iterable[int]) -> Generator[tuple[int, Any], None, None]:
        options = (
            {"initializer": _set_up_worker, "initargs": (os.getpid(),)} if self.is_local else {}
        )
        parallel = joblib.Parallel(self.count, return_as="generator_unordered", **options)
        with ExitStack() as stack:
            with _interrupts_held() if self.is_local else nullcontext():
                results = parallel(joblib.delayed(_perform)(self.work, task) for task in tasks)
                stack.callback(_close_quietly, results)
            # `yield from` would close the results itself, and not quietly.
            for result in results:  # noqa: UP028
                yield result


def _close_quietly(results: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # joblib warns of the tasks that stopping cancels
        results.close()


def _pack(work: Callable[[int], object]) -> bytes:
    # As bytes, the work is unpickled once per worker, and joblib never scatters it over a
    # cluster, where it would be lost with the worker that held it.
    try:
        return pack(work)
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


def _perform_packed(packed: bytes, task: int) -> Any:
    return _unpack(packed)(task)


def _perform(work: Callable[[int], Any], task: int) -> tuple[int, Any]:
    return task, work(task)


def _set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, write notes as it does, and end when it does."""

    def watch() -> None:
        # On its own, a worker outlives a killed parent by minutes.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # what a plugin prints must not land in the parent's JSON
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("netevo: %(message)s"))
    logging.getLogger("netevo").addHandler(notes)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C while workers are started. They inherit that, and so print no traceback."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    # Started any later, each of these would let the signal through again.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
