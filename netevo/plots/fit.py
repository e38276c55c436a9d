"""The figure of a fit: kernels, rates over time, and the twins' degrees."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from netevo.plots import canvas
from netevo.plots.canvas import Floats


def draw_attachment(
    ax: Axes,
    title: str,
    degree: Floats,
    measured: Floats,
    interval: tuple[Floats, Floats],
    curve: tuple[Floats, Floats],
    formula: str,
) -> None:
    """Draw a kernel as measured in bins of degree, and the `curve` of its fitted `formula`."""
    ax.errorbar(
        degree,
        measured,
        yerr=[measured - interval[0], interval[1] - measured],
        fmt="o",
        markersize=4,
        color=canvas.BLUE,
        label="measured, with 95% interval",
    )
    kernel, *weights = formula.split(" x ")
    label = f"fitted: {kernel}" + (f", apart from {', '.join(weights)}" if weights else "")
    ax.plot(*curve, color=canvas.VERMILION, label=label)
    if degree.min() < 1:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(-0.3, 1.3 * max(degree.max(), 1))
    else:
        ax.set_xscale("log")
    ax.set(yscale="log", title=title, xlabel="degree k", ylabel="weight")
    low, high = ax.get_ylim()
    # A flat kernel should look flat, not fill the panel with its noise.
    margin = max(1.0, math.sqrt(12 * low / high))
    low, high = low / margin, high * margin
    ax.set_ylim(low, high * (high / low) ** 0.15)
    ax.tick_params(which="minor", labelbottom=False, labelleft=False)
    ax.legend(frameon=False, fontsize="small", loc="upper left")


def draw_rates(ax: Axes, ends: Floats, rates: Mapping[str, Floats]) -> None:
    """Draw each named rate in the periods that have these last steps, and its mean."""
    edges = np.concatenate([[0], ends])
    for (label, rate), colour in zip(rates.items(), canvas.PALETTE, strict=False):
        if rate.any():
            ax.stairs(rate, edges, baseline=None, color=colour, label=label, linewidth=1.3)
            mean = float(np.average(rate, weights=np.diff(edges)))
            ax.axhline(mean, color=colour, linestyle=":", linewidth=1)
    highest = max(rate.max() for rate in rates.values()) or 1
    if highest > 25:
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(0, highest * (5 if highest > 25 else 1.45))
    ax.locator_params(axis="x", nbins=5)
    ax.set(title="rates (dotted: the model's)", xlabel="step", ylabel="events per step")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", ncols=2, loc="upper left", columnspacing=1)


def draw_twins(ax: Axes, title: str, data: NDArray[Any], twins: Sequence[NDArray[Any]]) -> None:
    """Draw the share of nodes with at least each degree, from numbers of nodes by degree."""
    if not any(counts[1:].any() for counts in (data, *twins)):
        canvas.say_empty(ax, "neither the data nor a twin ends with an edge")
        return
    series = [(counts, canvas.VERMILION, 0.8, 0.5) for counts in twins]
    lines = []
    for counts, colour, width, alpha in [*series, (data, canvas.BLUE, 2, 1)]:
        above = counts[::-1].cumsum()[::-1] / max(counts.sum(), 1)
        degrees = np.arange(1, len(counts))
        lines += ax.plot(degrees, above[1:], color=colour, linewidth=width, alpha=alpha)
    if data[1:].any():
        ax.set(xscale="log", yscale="log")
    ax.set(xlabel="degree k", ylabel="share of nodes with k or more")
    ax.set_title(title)
    ax.legend(
        [lines[-1], lines[0]], ["data", f"{len(twins)} twins"], frameon=False, fontsize="small"
    )
