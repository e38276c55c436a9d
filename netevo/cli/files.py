"""Checking a command's files before its work, and writing them after it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from netevo.contract import loading
from netevo.io.clashes import Files, check_distinct
from netevo.io.failures import separately

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MODEL_SOURCES = "netevo.model_sources"


def check_clashes(inputs: Files, outputs: Files) -> None:
    """As `check_distinct`, with the files of `--model` and `--plugin` among the inputs."""
    loaded = loading.default()
    sources = click.get_current_context().meta.get(MODEL_SOURCES, [])
    models = [source for source in sources if source not in loaded.models]
    check_distinct({**inputs, "--model": models, "--plugin": loaded.files}, outputs)


def check_figures(*paths: str | None) -> None:
    for path in filter(None, paths):
        from netevo.plots.canvas import check_figure_path

        check_figure_path(path)


def write(path: str | None, save: Callable[[str], Any]) -> None:
    """Write an output, if it was asked for. Should that fail, the command goes on to the rest."""
    if path:
        with separately(path):
            save(path)


def draw(path: str | None, drawing: Callable[[], Figure | Axes]) -> None:
    if path:
        from netevo.plots import canvas

        write(path, lambda path: canvas.save(drawing(), path))
