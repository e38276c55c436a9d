"""Measures and degrees over time."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from netevo.plots import canvas
from netevo.plots.canvas import Floats

_MOST_MARKERS = 80


def draw_history(
    ax: Axes | None, steps: Floats, values: Floats, measure: str, logarithmic: bool
) -> Axes:
    """Draw one measure against the step. `logarithmic` is for steps that grow by a factor."""
    ax = canvas.axes(ax)
    if not np.isfinite(values).any():
        return canvas.say_empty(ax, f"{measure} has no value at any recorded step")
    _draw_line(ax, steps, values, measure, canvas.MARKERS[0], logarithmic)
    ax.set_ylabel(canvas.label(measure))
    return ax


def draw_trajectories(
    ax: Axes | None, steps: Floats, trajectories: Mapping[int, Floats], logarithmic: bool
) -> Axes:
    """Draw each node's degree against the step. It is NaN while the node is not alive."""
    ax = canvas.axes(ax)
    if not any(np.isfinite(degrees).any() for degrees in trajectories.values()):
        return canvas.say_empty(ax, "no tracked node was alive at a recorded step")
    for position, (node, degrees) in enumerate(trajectories.items()):
        marker = canvas.MARKERS[position % len(canvas.MARKERS)]
        _draw_line(ax, steps, degrees, f"node {node}", marker, logarithmic)
    if logarithmic:
        lowest = min(np.nanmin(degrees, initial=1) for degrees in trajectories.values())
        if lowest > 0 and any((degrees > 0).any() for degrees in trajectories.values()):
            ax.set_yscale("log")
        else:
            ax.set_yscale("symlog", linthresh=1, linscale=0.3)
            ax.set_ylim(bottom=-0.2)
    ax.set_ylabel("degree")
    if len(trajectories) <= len(canvas.PALETTE):
        ax.legend(frameon=False)
    return ax


def _draw_line(
    ax: Axes, steps: Floats, values: Floats, label: str, marker: str, logarithmic: bool
) -> None:
    logarithmic = logarithmic and bool(np.isfinite(values[steps > 0]).any())
    shown = steps > 0 if logarithmic else steps >= 0
    if logarithmic:
        ax.set_xscale("log")
    few = len(steps) <= _MOST_MARKERS
    ax.plot(steps[shown], values[shown], marker=marker if few else "", markersize=3.5, label=label)
    ax.set_xlabel("step")
