"""The cumulative degree distribution, with the families that `tail` fitted to it."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import NDArray

from netevo.plots import canvas
from netevo.plots.canvas import Floats

_STYLES = ("-", "--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))


def draw_tail(
    ax: Axes,
    degree: str,
    values: Floats,
    at_least: NDArray[Any],
    k_min: int | None,
    curves: Mapping[str, tuple[Floats, Floats]],
) -> Axes:
    """Draw how many nodes have `at_least` each of the `values`, as a share of all.

    `curves` has the degrees and shares of each fit from `k_min` on, by its line in the legend.
    """
    n = int(at_least[0])
    ax.plot(values, at_least / n, "o", color=canvas.GREY, markersize=3, label=f"data (n = {n:,})")
    if k_min is not None:
        ax.axvline(k_min, color=canvas.GREY, linewidth=0.8, label=f"$k_{{min}}$ = {k_min:,}")
    for (label, curve), color, style in zip(curves.items(), canvas.PALETTE, _STYLES, strict=False):
        ax.plot(*curve, color=color, linestyle=style, linewidth=1.6, label=label)
    ax.set(xscale="log", yscale="log", ylim=(0.3 / n, 1.5))
    name = canvas.degree_label(degree)
    ax.set(xlabel=f"{name} $k$", ylabel=f"share of nodes with {name} $\\geq k$")
    ax.legend(framealpha=1, edgecolor="none", fontsize="small", loc="lower left")
    return ax
