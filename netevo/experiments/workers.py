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
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

import joblib
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend, get_active_backend

from netevo.errors import InputError

T = TypeVar("T")
UnorderedMap = Callable[[Callable[[int], Any], Iterator[int]], Generator[Any, None, None]]


class CannotTravel(InputError):
    """The work cannot be pickled here, or unpickled by a worker."""


def spread(
    work: Callable[[int], T],
    tasks: deque[int],
    count: int | None,
    scheduler: str | None,
    pack: Callable[[], bytes],
) -> Generator[tuple[int, T | None], None, None]:
    """Yield ``(task, work(task))`` as tasks finish; the result is None if it kills its worker.

    `pack` pickles the work. Without a scheduler, joblib's active backend does it.
    """
    if scheduler is not None:
        from netevo.experiments import cluster

        with cluster.connected(scheduler) as on_cluster:
            yield from _survive(on_cluster, _packed(pack), tasks, cluster.WorkerDeath)
        return
    backend, configured = get_active_backend()
    is_local = isinstance(backend, LokyBackend)
    count = count or configured or -1
    if is_local:
        # Even a last task gets a process of its own, in case it is the kind that crashes.
        count = min(joblib.effective_n_jobs(count), max(len(tasks), 2))
    if count == 1:
        yield from ((task, work(task)) for task in tasks)
        return
    # Unpacked in this very process, a plugin's classes would get copies of their globals.
    sent = work if getattr(backend, "uses_threads", False) else _packed(pack)
    with_joblib = functools.partial(_joblib_map, count, is_local)
    yield from _survive(with_joblib, sent, tasks, TerminatedWorkerError)


def _survive(
    apply: UnorderedMap, work: Callable[[int], Any], waiting: deque[int], death: type[Exception]
) -> Iterator[tuple[int, Any]]:
    """Do all the tasks with `apply`, which raises `death` when it loses a worker."""
    numbered = functools.partial(_numbered, work)
    under_way: set[int] = set()

    def hand_out() -> Iterator[int]:
        while waiting:
            under_way.add(waiting[0])
            yield waiting.popleft()

    while waiting:
        with suppress(death), closing(apply(numbered, hand_out())) as results:
            for task, result in results:
                under_way.remove(task)
                yield task, result
        # A death takes all tasks under way with it. Run alone, each shows if it is the cause.
        for task in sorted(under_way):
            try:
                yield from apply(numbered, iter([task]))
            except death:
                yield task, None
        under_way.clear()


def _joblib_map(
    count: int, is_local: bool, work: Callable[[int], Any], tasks: Iterator[int]
) -> Generator[Any, None, None]:
    # joblib keeps its workers until these arguments change.
    options = {"initializer": _set_up_worker, "initargs": (os.getpid(), os.getcwd())}
    parallel = joblib.Parallel(
        count, return_as="generator_unordered", **(options if is_local else {})
    )
    with ExitStack() as stack:
        with _interrupts_held() if is_local else nullcontext():
            results = parallel(map(joblib.delayed(work), tasks))
            stack.callback(_close_quietly, results)
        # `yield from` would close the results itself, and not quietly.
        for result in results:  # noqa: UP028
            yield result


def _close_quietly(results: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that this cancels
        results.close()


def _packed(pack: Callable[[], bytes]) -> Callable[[int], Any]:
    # As bytes, the work is unpickled once per worker, and not once per task.
    try:
        return functools.partial(_perform_packed, pack())
    except (pickle.PicklingError, TypeError) as error:
        raise CannotTravel(
            f"the model or a measure cannot be sent to other processes ({error}): use one worker"
        ) from error


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise CannotTravel(f"a worker cannot load the model or a measure: {error}") from error


def _perform_packed(packed: bytes, task: int) -> Any:
    return _unpack(packed)(task)


def _numbered(work: Callable[[int], Any], task: int) -> tuple[int, Any]:
    return task, work(task)


def _set_up_worker(parent: int, folder: str) -> None:
    """Work in the parent's folder, leave Ctrl-C to it, write notes as it does, and end with it."""

    def watch() -> None:
        # On its own, a worker outlives a killed parent by minutes.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    os.chdir(folder)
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
