"""The figure of a comparison: the distribution above, and its ratio to the theory below."""

import textwrap
from collections.abc import Sequence

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from netevo.plots import canvas
from netevo.plots.canvas import Floats
from netevo.plots.degrees import Predicted, draw_counts, draw_theory, label_axes


@attrs.frozen(eq=False)
class DegreeColumn:
    """The two panels for one kind of degree.

    Attributes:
        degree: `"total"`, `"in"` or `"out"`.
        counts, label: Nodes by run and degree, and their line in the legend.
        prediction: The theory's curve.
        bins: The lowest degree in each bin of the lower panel.
        excess, allowed: For each bin, how far the runs are above the theory, and how far they
            may be, as shares of the theory.
        data: A real network's nodes by degree, and their line in the legend.
    """

    degree: str
    counts: Floats
    label: str
    prediction: Predicted
    bins: Floats
    excess: Floats
    allowed: Floats
    data: tuple[Floats, str] | None


def draw_comparison(drawn: Sequence[DegreeColumn], headline: str, models: Sequence[str]) -> Figure:
    """Draw the columns side by side, under the headline and a line for each model."""
    columns = len(drawn)
    figure = canvas.figure(7.0 if columns == 1 else 5.2 * columns, 6.2)
    body = figure.add_subfigure(figure.add_gridspec()[0])
    grid = body.subplots(2, columns, sharex="col", height_ratios=[3, 1], squeeze=False)
    for column, (upper, lower) in zip(drawn, grid.T, strict=True):
        draw_counts(upper, column.counts, label=column.label)
        if column.data:
            counts, label = column.data
            style = {"color": canvas.BLACK, "marker": "^", "markerfacecolor": "none"}
            draw_counts(upper, counts, False, label=label, markersize=6, **style)
        draw_theory(upper, column.prediction)
        upper.legend(frameon=False, loc="lower left")
        for ax in (upper, lower):
            label_axes(ax, column.degree, False, column.counts)
        upper.set_xlabel("")
        _draw_excess(lower, column)
    lines = [
        textwrap.fill(text, 100 if columns == 1 else 70, break_on_hyphens=False) for text in models
    ]
    body.suptitle("\n".join(lines), fontsize=8.5, color="0.3", parse_math=False)
    figure.suptitle(headline)
    body.align_ylabels()
    return figure


def _draw_excess(ax: Axes, column: DegreeColumn) -> None:
    """The bins of the shape test, and the band in which they pass."""
    low = column.bins.copy()
    high = np.append(low[1:], 2 * max(low[-1], 1))
    low[0] = max(low[0], high[0] - 1)  # the first bin's nodes are nearly all at its top
    shown = low > 0
    if not shown.any():
        return
    excess, allowed = column.excess[shown], column.allowed[shown]
    centres = np.sqrt(low * (high - 1))[shown]
    borders = np.append(low[shown], high[-1]) - 0.5
    borders[0] = max(borders[0], 0.8 * centres[0])
    limits = ax.get_xlim()
    borders[-1] = max(borders[-1], limits[1])  # the last bin has no upper end
    ax.stairs(allowed, borders, baseline=-allowed, fill=True, color="0.87", label="tolerance")
    ax.axhline(0, color=canvas.VERMILION, linewidth=1.2)
    off = np.abs(excess) > allowed
    ax.plot(centres[~off], excess[~off], "o", color=canvas.BLUE, markersize=4)
    if off.any():
        ax.plot(centres[off], excess[off], "X", color=canvas.BLACK, markersize=6, label="off")
    reach = 1.2 * max(allowed.max(), np.abs(excess).max())
    ax.set(xlim=limits, ylim=(max(-reach, -1.1), reach), ylabel="excess\nover theory")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, loc="upper left", fontsize=9, ncols=2, borderaxespad=0.1)
