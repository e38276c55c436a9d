"""The registry at a glance: a small panel of simulation and theory for each entry."""

from __future__ import annotations

import math
from os import PathLike
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from netevo.errors import InputError
from netevo.plots import canvas
from netevo.plots.degrees import draw_counts, draw_theory

if TYPE_CHECKING:
    from netevo.validation.all_entries import Validation

_COLUMNS = 6


def plot_validation(validation: Validation, path: str | PathLike[str] | None = None) -> Figure:
    drawn = {name: one for name, one in validation.comparisons.items() if one.checks}
    if not drawn:
        raise InputError("no entry was simulated, so there is nothing to draw")
    columns = min(len(drawn), _COLUMNS)
    rows = math.ceil(len(drawn) / columns)
    figure = canvas.figure(2.2 * max(columns, 2) + 0.4, 1.9 * rows + 0.9)
    for position, (name, comparison) in enumerate(drawn.items(), 1):
        ax, check = figure.add_subplot(rows, columns, position), comparison.checks[0]
        draw_counts(ax, check.counts, markersize=2.5, label="simulation")
        draw_theory(ax, check.prediction, linewidth=1.2, label="theory")
        ax.set_title(name, fontsize=9, parse_math=False)
        gamma = f"$\\gamma$ = {comparison.gamma_theory:.3f}\n" if comparison.gamma_theory else ""
        weight = "bold" if comparison.verdict == "disagree" else "normal"
        text = gamma + comparison.verdict
        ax.text(0.05, 0.05, text, transform=ax.transAxes, fontsize=8, fontweight=weight)
        ax.tick_params(labelsize=7)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(LogLocator(numticks=5))
            axis.set_minor_locator(NullLocator())
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("degree $k$")
    figure.supylabel("share of nodes $p_k$")
    if path is not None:
        canvas.save(figure, path)
    return figure
