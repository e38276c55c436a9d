"""The figure of a comparison: the distribution above, and its ratio to the theory below."""

from __future__ import annotations

import textwrap
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from netevo.plots import canvas
from netevo.plots.degrees import draw_counts, draw_theory, label_axes
from netevo.theory.law import NoTheory
from netevo.validation.checks import Check, measured
from netevo.validation.verdict import Shape

if TYPE_CHECKING:
    from netevo.validation.comparison import Comparison

_HEADLINES = {
    "agree": "Simulation agrees with theory",
    "disagree": "Simulation disagrees with theory",
    "approximate": "The theory is approximate",
}


def plot_comparison(comparison: Comparison, path: str | PathLike[str] | None = None) -> Figure:
    """Draw a column for each kind of degree that was tested."""
    if not comparison.checks:
        raise NoTheory(f"no theory, so nothing to draw: {' '.join(comparison.reasons)}")
    columns = len(comparison.checks)
    figure = canvas.figure(7.0 if columns == 1 else 5.2 * columns, 6.2)
    body = figure.add_subfigure(figure.add_gridspec()[0])
    grid = body.subplots(2, columns, sharex="col", height_ratios=[3, 1], squeeze=False)
    for check, (upper, lower) in zip(comparison.checks, grid.T, strict=True):
        draw_counts(upper, check.counts, label=_simulation_label(check))
        if comparison.data and check is comparison.checks[0]:
            label = f"data, {comparison.data.nodes:,} nodes"
            label += f" (KS distance {comparison.data.distance:.2g})"
            style = {"color": canvas.BLACK, "marker": "^", "markerfacecolor": "none"}
            draw_counts(upper, comparison.data.counts, False, label=label, markersize=6, **style)
        draw_theory(upper, check.prediction)
        upper.legend(frameon=False, loc="lower left")
        for ax in (upper, lower):
            label_axes(ax, check.prediction.degree, False, check.counts)
        upper.set_xlabel("")
        _draw_excess(lower, check.shape)

    models = [str(comparison.model)]
    if comparison.prediction.model != comparison.model:
        models.append(f"against {comparison.prediction.model}")
    lines = [
        textwrap.fill(text, 100 if columns == 1 else 70, break_on_hyphens=False) for text in models
    ]
    body.suptitle("\n".join(lines), fontsize=8.5, color="0.3", parse_math=False)
    headline = _HEADLINES[comparison.verdict]
    if comparison.data:
        headline = "Data beside the model's simulation and theory"
    figure.suptitle(headline)
    body.align_ylabels()
    if path is not None:
        canvas.save(figure, path)
    return figure


def _simulation_label(check: Check) -> str:
    runs, fitted = len(check.counts), check.exponent
    label = f"simulation, {runs} runs of {check.counts.sum() / runs:,.0f} nodes"
    if fitted and fitted.gamma and fitted.gamma_error:
        label += "\n" + rf"$\gamma$ = {measured(fitted.gamma, fitted.gamma_error)}"
    return label.replace("+/-", "\N{PLUS-MINUS SIGN}")


def _draw_excess(ax: Axes, shape: Shape) -> None:
    """The bins of the shape test, and the band in which they pass."""
    low = shape.edges.astype(float)
    high = np.append(low[1:], 2 * max(low[-1], 1))
    low[0] = max(low[0], high[0] - 1)  # the first bin's nodes are nearly all at its top
    shown = low > 0
    if not shown.any():
        return
    excess = (shape.observed / shape.expected - 1)[shown]
    allowed = (shape.allowed / shape.expected)[shown]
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
