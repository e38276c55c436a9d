"""Many comparisons at a glance: a small panel of simulation and theory for each."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from netevo.plots import canvas
from netevo.plots.canvas import Floats
from netevo.plots.degrees import Predicted, draw_counts, draw_theory

_COLUMNS = 6


def draw_validation(drawn: Mapping[str, tuple[Floats, Predicted, str]]) -> Figure:
    """Draw a panel for each name: its nodes by run and degree, its prediction and its verdict."""
    columns = min(len(drawn), _COLUMNS)
    rows = math.ceil(len(drawn) / columns)
    figure = canvas.figure(2.2 * max(columns, 2) + 0.4, 1.9 * rows + 0.9)
    for position, (name, (counts, prediction, verdict)) in enumerate(drawn.items(), 1):
        ax = figure.add_subplot(rows, columns, position)
        draw_counts(ax, counts, markersize=2.5, label="simulation")
        draw_theory(ax, prediction, linewidth=1.2, label="theory")
        ax.set_title(name, fontsize=9, parse_math=False)
        gamma = f"$\\gamma$ = {prediction.gamma:.3f}\n" if prediction.gamma else ""
        weight = "bold" if verdict == "disagree" else "normal"
        ax.text(0.05, 0.05, gamma + verdict, transform=ax.transAxes, fontsize=8, fontweight=weight)
        ax.tick_params(labelsize=7)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(LogLocator(numticks=5))
            axis.set_minor_locator(NullLocator())
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("degree $k$")
    figure.supylabel("share of nodes $p_k$")
    return figure
