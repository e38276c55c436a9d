"""Make a Dask cluster joblib's backend."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

import joblib
from joblib._dask import DaskDistributedBackend

from netevo.errors import InputError, NetevoError

try:
    import distributed
except ImportError as error:
    raise InputError("a scheduler needs Dask: pip install 'netevo[dask]'") from error

WorkerDeath = distributed.KilledWorker


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    """joblib's Dask backend, with two of its habits put right."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With a count of one, joblib would run the tasks here and not on the cluster.
        return max(int(super().effective_n_jobs(n_jobs)), 2)

    def submit(self, func: object, callback: Callable[[object], None]) -> Future[Any]:
        # Unless it is told, joblib waits for ever for a task that Dask has given up on.
        def report_failure(done: Future[Any]) -> None:
            if done.exception() is not None:
                callback(done.exception())

        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(report_failure)
        return future


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send joblib's tasks to the scheduler at that address, for the length of the block."""
    try:
        client: Any = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    # Dask logs a lost scheduler with tracebacks, and the error below says it in a line.
    their_log = logging.getLogger("distributed.client")
    level = their_log.level
    their_log.setLevel(logging.CRITICAL)
    try:
        if not client.nthreads():
            logging.getLogger("netevo").warning("waiting for a worker to join %s", address)
        with joblib.parallel_config(backend=_Backend(client=client, wait_for_workers_timeout=0)):
            yield
    except (CancelledError, OSError) as error:
        raise NetevoError(f"lost the Dask scheduler at {address}") from error
    finally:
        client.close()
        their_log.setLevel(level)
