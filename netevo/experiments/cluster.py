"""Make a Dask cluster joblib's backend."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager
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
    """joblib's Dask backend, made to stay on the cluster and never to wait in vain."""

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

    async def _collect(self) -> None:
        # Nor does it notice a scheduler that goes while a result is being fetched.
        collecting = asyncio.ensure_future(super()._collect())
        while not collecting.done() and self.client.status == "running":
            await asyncio.wait([collecting], timeout=0.2)
        if collecting.cancel() or collecting.exception():
            for future in list(self._results.values()):
                future.set_exception(ConnectionError())


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send joblib's tasks to the scheduler at that address, for the length of the block."""
    try:
        client: Any = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    # Dask logs a closed connection with tracebacks, and the error below says it in a line.
    with _silenced("distributed.client"), _silenced("tornado.application"), closing(client):
        try:
            if not client.nthreads():
                logging.getLogger("netevo").warning(f"waiting for a worker to join {address}")
            with joblib.parallel_config(_Backend(client=client, wait_for_workers_timeout=0)):
                yield
        except (CancelledError, OSError) as error:
            raise NetevoError(f"lost the Dask scheduler at {address}") from error


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    log = logging.getLogger(name)
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
