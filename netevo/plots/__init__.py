"""Figures, drawn from arrays. A result's `plot` method prepares them, and calls these modules."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

is_off_screen = ContextVar("is_off_screen", default=False)


@contextmanager
def off_screen() -> Iterator[None]:
    """Keep new figures from pyplot: they are only for a file, and need no display or closing."""
    token = is_off_screen.set(True)
    try:
        yield
    finally:
        is_off_screen.reset(token)
