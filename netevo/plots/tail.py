"""The cumulative degree distribution, with the families that `tail` fitted to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from netevo.plots import canvas

if TYPE_CHECKING:
    from netevo.tails import Tail
    from netevo.tails.histogram import Floats
    from netevo.tails.rivals import FamilyFit

STYLES = ("-", "--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))


def plot_tail(tail: Tail, ax: Axes | None = None) -> Axes:
    ax = canvas.axes(ax)
    if not tail.n:
        ax.set_title(tail.verdict.capitalize())
        return canvas.say_empty(ax, "no node has a degree above 0")
    values, shares = tail.histogram.values, tail.histogram.at_least / tail.n
    ax.plot(values, shares, "o", color=canvas.GREY, markersize=3, label=f"data (n = {tail.n:,})")
    if tail.power_law:
        ax.axvline(
            tail.power_law.k_min,
            color=canvas.GREY,
            linewidth=0.8,
            label=f"$k_{{min}}$ = {tail.k_min:,}",
        )
        for fit, color, style in zip(tail.fits.values(), canvas.PALETTE, STYLES, strict=False):
            k, at_least = _cumulative(fit, values[-1])
            label = fit.family.title
            if fit.family.name == "power_law":
                label += f", $\\gamma$ = {tail.gamma:.2f}"
            share = at_least * tail.power_law.size / tail.n
            ax.plot(k, share, color=color, linestyle=style, linewidth=1.6, label=label)
    ax.set(xscale="log", yscale="log", ylim=(0.3 / tail.n, 1.5))
    degree = "degree" if tail.by == "total" else f"{tail.by}-degree"
    title = "A power law is plausible" if tail.power_law_plausible else tail.verdict.capitalize()
    ax.set(xlabel=f"{degree} $k$", ylabel=f"share of nodes with {degree} $\\geq k$", title=title)
    ax.legend(framealpha=1, edgecolor="none", fontsize="small", loc="lower left")
    return ax


def _cumulative(fit: FamilyFit, k_max: float) -> tuple[Floats, Floats]:
    """The share of the tail from k on, at whole numbers that lie further apart as k grows."""
    k = np.unique(np.round(np.geomspace(fit.k_min, 100 * k_max, 20_000)))
    p = np.exp(fit.log_p(k))
    # The trapezoid rule for a sum, which is exact where the numbers are consecutive.
    steps = np.diff(k) * (p[:-1] + p[1:]) / 2 + (p[:-1] - p[1:]) / 2
    within = np.cumsum(steps[::-1])[::-1]
    # What lies past the grid matters for heavy tails, and is below the rule's error for light ones.
    beyond = 1 - within[0] if p[-1] * k[-1] > 1e-9 else 0
    shown = k[:-1] <= k_max
    return k[:-1][shown], (within + max(beyond, 0))[shown]
