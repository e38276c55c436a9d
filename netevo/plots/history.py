"""Measures and degrees over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netevo.errors import InputError
from netevo.experiments.history import History
from netevo.plots import canvas

_MOST_MARKERS = 80


def draw_history(history: History, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw one column of a history against the step."""
    measure = measure or next(iter(history.measures), "mean_degree")
    values = history[measure]
    ax = canvas.axes(ax)
    if not np.isfinite(values).any():
        return canvas.say_empty(ax, f"{measure} has no value at any recorded step")
    _draw_line(ax, history, values, measure, canvas.MARKERS[0])
    ax.set_ylabel(canvas.label(measure))
    return ax


def draw_trajectories(history: History, ax: Axes | None = None) -> Axes:
    """Draw the degree of each tracked node, for as long as it lives."""
    if not history.track:
        raise InputError("this history follows no node: give it track=[...]")
    ax = canvas.axes(ax)
    trajectories = history.trajectories
    if not any(np.isfinite(degrees).any() for degrees in trajectories.values()):
        return canvas.say_empty(ax, "no tracked node was alive at a recorded step")
    for position, (node, degrees) in enumerate(trajectories.items()):
        marker = canvas.MARKERS[position % len(canvas.MARKERS)]
        _draw_line(ax, history, degrees, f"node {node}", marker)
    if history.logarithmic:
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


def history_figure(history: History) -> Figure:
    """One panel for each measure, and one for the tracked nodes."""
    measures = ["mean_degree", *history.measures]
    count = len(measures) + bool(history.track)
    columns = math.ceil(math.sqrt(count))
    panels = canvas.panels(count, columns)
    for measure, ax in zip(measures, panels, strict=False):
        draw_history(history, measure, ax)
    if history.track:
        draw_trajectories(history, panels[-1])
    return canvas.figure_of(panels[0])


def _draw_line(ax: Axes, history: History, values: np.ndarray, label: str, marker: str) -> None:
    steps = history["step"]
    logarithmic = history.logarithmic and np.isfinite(values[steps > 0]).any()
    shown = steps > 0 if logarithmic else steps >= 0
    if logarithmic:
        ax.set_xscale("log")
    few = len(steps) <= _MOST_MARKERS
    ax.plot(steps[shown], values[shown], marker=marker if few else "", markersize=3.5, label=label)
    ax.set_xlabel("step")
