"""The figure of a fit: kernels, rates over time, and the twins' degrees."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netevo.plots import canvas

if TYPE_CHECKING:
    from netevo.inference.result import Fit
    from netevo.inference.scorecard import Twin

_RATES = {
    "c": "c: edges of new nodes",
    "m": "m: internal edges",
    "r": "r: deleted nodes",
    "qm": "q m: deleted edges",
}


def draw(fit: Fit) -> Figure:
    count = len(fit.kernels) + 1 + (fit.twin is not None)
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = canvas.figure(4.4 * columns, 3.5 * rows)
    panels = (figure.add_subplot(rows, columns, number + 1) for number in range(count))
    for process in fit.kernels:
        draw_attachment(fit, process, next(panels))
    draw_rates(fit, next(panels))
    if fit.twin:
        draw_twin(fit.twin, next(panels))
    return figure


def draw_attachment(fit: Fit, process: str, ax: Axes | None = None) -> Axes:
    """One kernel as measured in bins of degree, and as fitted."""
    ax, found = canvas.axes(ax), fit.attachment(process)
    ax.errorbar(
        found.degree,
        found.measured,
        yerr=[found.measured - found.low, found.high - found.measured],
        fmt="o",
        markersize=4,
        color=canvas.BLUE,
        label="measured, with 95% interval",
    )
    kernel, *weights = fit.kernels[process].split(" x ")
    label = f"fitted: {kernel}" + (f", apart from {', '.join(weights)}" if weights else "")
    ax.plot(*found.curve, color=canvas.VERMILION, label=label)
    if found.degree.min() < 1:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(-0.3, 1.3 * max(found.degree.max(), 1))
    else:
        ax.set_xscale("log")
    ax.set(yscale="log", title=process, xlabel="degree k", ylabel="weight")
    low, high = ax.get_ylim()
    # A flat kernel should look flat, not fill the panel with its noise.
    margin = max(1.0, math.sqrt(12 * low / high))
    low, high = low / margin, high * margin
    ax.set_ylim(low, high * (high / low) ** 0.15)
    ax.tick_params(which="minor", labelbottom=False, labelleft=False)
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax


def draw_rates(fit: Fit, ax: Axes | None = None) -> Axes:
    """Each process's events per step, period by period, with the mean that the model uses."""
    ax, table = canvas.axes(ax), fit.rates()
    edges = np.concatenate([[0], table["step"]])
    for (key, label), colour in zip(_RATES.items(), canvas.PALETTE, strict=False):
        if table[key].any():
            ax.stairs(table[key], edges, baseline=None, color=colour, label=label, linewidth=1.3)
            mean = float(np.average(table[key], weights=np.diff(edges)))
            ax.axhline(mean, color=colour, linestyle=":", linewidth=1)
    highest = max(table[key].max() for key in _RATES) or 1
    if highest > 25:
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(0, highest * (5 if highest > 25 else 1.45))
    ax.locator_params(axis="x", nbins=5)
    ax.set(title="rates (dotted: the model's)", xlabel="step", ylabel="events per step")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", ncols=2, loc="upper left", columnspacing=1)
    return ax


def draw_twin(twin: Twin, ax: Axes | None = None) -> Axes:
    """The share of nodes with at least each degree, in the data and in each twin."""
    ax = canvas.axes(ax)
    if not any(counts[1:].any() for counts in (twin.data_degrees, *twin.twin_degrees)):
        return canvas.say_empty(ax, "neither the data nor a twin ends with an edge")
    series = [(counts, canvas.VERMILION, 0.8, 0.5) for counts in twin.twin_degrees]
    lines = []
    for counts, colour, width, alpha in [*series, (twin.data_degrees, canvas.BLUE, 2, 1)]:
        above = counts[::-1].cumsum()[::-1] / max(counts.sum(), 1)
        degrees = np.arange(1, len(counts))
        lines += ax.plot(degrees, above[1:], color=colour, linewidth=width, alpha=alpha)
    if twin.data_degrees[1:].any():
        ax.set(xscale="log", yscale="log")
    ax.set(xlabel="degree k", ylabel="share of nodes with k or more")
    ax.set_title(f"twin: {twin.verdict} fit, KS {twin.degree_ks:.3f}")
    ax.legend(
        [lines[-1], lines[0]], ["data", f"{twin.runs} twins"], frameon=False, fontsize="small"
    )
    return ax
