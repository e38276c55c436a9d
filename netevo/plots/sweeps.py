"""Sweeps as curves with error bars or as heat maps."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

from netevo.plots import canvas
from netevo.plots.canvas import Floats
from netevo.support.spacing import is_geometric, is_numeric

Varied = Mapping[str, Sequence[Any]]  # by a parameter's name, the values that it was given
_MOST_LEGEND_ROWS = 8
_MOST_TICKS = 7


def draw_curves(
    ax: Axes,
    varied: Varied,
    points: Sequence[Sequence[Any]],
    measure: str,
    means: Floats,
    errors: Floats | None,
    theory: Floats | None,
) -> None:
    """Draw the mean at each point against the first parameter, and the theory as a dashed line.

    There is one curve for each value of the other parameters.
    """
    if theory is not None and not np.isfinite(theory).any():
        theory = None
    across, *others = varied
    place = positions(ax, ax.xaxis, across, varied[across])
    curves: dict[str, list[int]] = {}
    for at, (_, *values) in enumerate(points):
        pairs = zip(others, values, strict=True)
        name = ", ".join(f"{canvas.label(other)} = {_text(value)}" for other, value in pairs)
        curves.setdefault(name, []).append(at)
    x, joined = np.array([place[point[0]] for point in points]), is_numeric(place)
    for position, (name, rows) in enumerate(curves.items()):
        rows.sort(key=x.item)
        color = _color(position, len(curves))
        ax.errorbar(
            x[rows],
            means[rows],
            None if errors is None else errors[rows],
            color=color,
            marker=canvas.MARKERS[position % len(canvas.MARKERS)],
            markersize=4.5,
            linestyle="-" if joined and theory is None else "",
            capsize=3,
            label=name or "simulation",
        )
        if theory is not None:
            style = "--" if joined else "_"
            ax.plot(x[rows], theory[rows], style, color=color, lw=1.2, markersize=22)
    ax.set_ylabel(canvas.label(measure))
    handles = ax.get_legend_handles_labels()[0]
    if theory is not None:
        color = canvas.GREY if others else canvas.BLUE
        handles.append(Line2D([], [], linestyle="--" if joined else "-", c=color, label="theory"))
    if len(handles) > _MOST_LEGEND_ROWS:
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize="x-small")
    elif len(handles) > 1:
        ax.legend(handles=handles, frameon=False)


def draw_heat_map(
    ax: Axes,
    varied: Varied,
    points: Sequence[Sequence[Any]],
    measure: str,
    means: Floats,
    title: str,
) -> None:
    """Draw the mean at each point of two parameters. Cells without a value stay light grey."""
    across, up = varied.items()
    x, y = positions(ax, ax.xaxis, *across), positions(ax, ax.yaxis, *up)
    column, line = ({value: at for at, value in enumerate(place)} for place in (x, y))
    cells = np.full((len(y), len(x)), np.nan)
    for (x_value, y_value), mean in zip(points, means, strict=True):
        cells[line[y_value], column[x_value]] = mean
    colors = colormaps[canvas.COLORMAP].with_extremes(bad="#E5E5E5")
    edges = cell_edges(x, ax.get_xscale()), cell_edges(y, ax.get_yscale())
    mesh = ax.pcolormesh(*edges, cells, cmap=colors)
    for axis, place in ((ax.xaxis, x), (ax.yaxis, y)):
        if len(place) <= _MOST_TICKS:  # Cells reach past the values, to ticks such as a = -0.5.
            axis.set_ticks(list(place.values()), labels=[_text(value) for value in place])
            axis.set_ticks([], minor=True)
    ax.figure.colorbar(mesh, ax=ax, label=canvas.label(measure))
    gaps = "; grey: no value" if np.isnan(cells).any() else ""
    ax.set_title(title + gaps, fontsize="medium")


def draw_spread(ax: Axes, measure: str, values: Floats, theory: float | None) -> None:
    """Draw a histogram of a measure over the runs, and the theory as a dashed line."""
    ax.hist(values[np.isfinite(values)], bins="sturges", color=canvas.SKY, edgecolor="white")
    if theory is not None:
        ax.axvline(theory, color=canvas.BLACK, linestyle="--", label="theory")
        ax.legend(frameon=False)
    ax.set(xlabel=canvas.label(measure), ylabel="runs")
    ax.locator_params("y", integer=True)


def positions(ax: Axes, axis: Axis, name: str, values: Sequence[Any]) -> dict[Any, float]:
    """Label and scale an axis for a parameter, and give each value's place on it, in order."""
    axis.set_label_text(canvas.label(name))
    if not is_numeric(values):
        axis.set_ticks(range(len(values)), labels=[_text(value) for value in values])
        (ax.set_xmargin if axis is ax.xaxis else ax.set_ymargin)(0.2)
        return {value: place for place, value in enumerate(values)}
    if is_geometric(values):
        (ax.set_xscale if axis is ax.xaxis else ax.set_yscale)("log")
    return {value: value for value in sorted(values)}


def cell_edges(place: Mapping[Any, float], scale: str) -> Floats:
    """The borders of cells around these `positions`, halfway between on an axis of that scale."""
    centres = list(place.values())
    at = np.log(centres) if scale == "log" else np.asarray(centres, dtype=float)
    padded = np.pad(at, 1, mode="reflect", reflect_type="odd")
    if len(at) == 1:
        padded += np.array([-1, 0, 1])
    edges: Floats = (padded[:-1] + padded[1:]) / 2
    return np.exp(edges) if scale == "log" else edges


def _color(position: int, count: int) -> Any:
    if count <= len(canvas.PALETTE):
        return canvas.PALETTE[position]
    return colormaps[canvas.COLORMAP](0.9 * position / (count - 1))


def _text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).replace("$", r"\$")
