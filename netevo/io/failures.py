"""Lets a command finish its other outputs when one of them fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from netevo.errors import InputError, NetevoError

MOST_NAMED = 5
_failures: ContextVar[list[str] | None] = ContextVar("failures", default=None)


@contextmanager
def failures_reported_last() -> Iterator[None]:
    """Raise one error, after the block, for all that failed in `separately`."""
    failures: list[str] = []
    token = _failures.set(failures)
    try:
        yield
    except NetevoError as error:
        if not failures:
            raise
        failures.append(str(error))
    finally:
        _failures.reset(token)
        if failures:
            others = len(failures) - MOST_NAMED
            raise InputError(
                "; ".join(failures[:MOST_NAMED] + [f"and {others} more"] * (others > 0))
            )


@contextmanager
def separately(output: object) -> Iterator[None]:
    """Make one output. Inside `failures_reported_last`, its failure does not stop the others."""
    failures = _failures.get()
    try:
        yield
    except Exception as error:
        if failures is None:
            raise
        cause = "out of memory" if isinstance(error, MemoryError) else repr(error)
        known = isinstance(error, NetevoError)
        failures.append(str(error) if known else f"cannot make {output}: {cause}")
