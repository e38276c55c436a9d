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
    """joblib's backend, which on its own waits for ever for a task that Dask has given up on."""

    def submit(self, func: object, callback: Callable[[object], None]) -> Future[Any]:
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
    try:
        if not client.nthreads():
            logging.getLogger("netevo").warning("waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        with joblib.parallel_config(backend=_Backend(client=client)):
            yield
    except (CancelledError, OSError) as error:
        raise NetevoError(f"lost the Dask scheduler at {address}") from error
    finally:
        client.close()
