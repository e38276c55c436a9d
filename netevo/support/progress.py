"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

QUIET_SECONDS = 0.5


@contextmanager
def bar(description: str, total: float, enabled: bool = True) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the amount done so far.

    The bar appears only on a terminal, and only once the work has proved to be long.
    """
    wanted = enabled and sys.stderr.isatty()
    due = monotonic() + QUIET_SECONDS
    show: Callable[[float], None] | None = None

    def update(done: float) -> None:
        nonlocal show
        if show is None and wanted and monotonic() > due:
            show = _start(stack, description, total)
        if show:
            show(done)

    with ExitStack() as stack:
        yield update


def _start(stack: ExitStack, description: str, total: float) -> Callable[[float], None]:
    from rich.console import Console
    from rich.progress import Progress

    display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = stack.enter_context(display).add_task(description, total=total)
    return lambda done: display.update(task, completed=done)
