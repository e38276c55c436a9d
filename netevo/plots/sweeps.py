"""Sweeps as curves with error bars or as heat maps, and the degrees of an ensemble."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from netevo.errors import InputError
from netevo.experiments.ensembles import Ensemble
from netevo.experiments.results import Sweep
from netevo.experiments.tables import Table
from netevo.experiments.variations import is_geometric, is_numeric
from netevo.plots import canvas, degrees

_MOST_LEGEND_ROWS = 8
_MOST_TICKS = 7


def draw_curves(sweep: Sweep, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a measure's mean and standard error against the first parameter.

    There is one curve for each value of the other parameters. The theory is a dashed line.
    """
    measure = measure or sweep.default_measure()
    sweep.check_measure(measure)
    ax = canvas.axes(ax)
    if reason := _why_empty(sweep, measure):
        return canvas.say_empty(ax, reason)
    if not sweep.parameters:
        return _draw_spread(sweep, measure, ax)
    across, *others = sweep.parameters
    place = positions(ax, ax.xaxis, across, sweep.record["vary"][across])
    summary = sweep.summary()
    curves: dict[str, list[tuple[Any, ...]]] = {}
    for row, cells in zip(summary.rows, summary, strict=True):
        name = ", ".join(f"{canvas.label(other)} = {_text(cells[other])}" for other in others)
        curves.setdefault(name, []).append(row)
    joined = is_numeric(list(place))
    theory = f"{measure}_theory"
    has_theory = theory in summary.columns and np.isfinite(summary[theory]).any()
    for position, (name, rows) in enumerate(curves.items()):
        curve = Table(summary.columns, sorted(rows, key=lambda row: place[row[0]]))
        x = [place[value] for value in curve.values(across)]
        color = _color(position, len(curves))
        ax.errorbar(
            x,
            curve[measure],
            curve[f"{measure}_error"] if f"{measure}_error" in curve.columns else None,
            color=color,
            marker=canvas.MARKERS[position % len(canvas.MARKERS)],
            markersize=4.5,
            linestyle="-" if joined and not has_theory else "",
            capsize=3,
            label=name or "simulation",
        )
        if has_theory:
            ax.plot(x, curve[theory], "--" if joined else "_", color=color, lw=1.2, markersize=22)
    ax.set_ylabel(canvas.label(measure))
    ax.set_title(_runs_note(sweep, measure, "mean and standard error"), fontsize="medium")
    handles = ax.get_legend_handles_labels()[0]
    if has_theory:
        color = canvas.GREY if others else canvas.BLUE
        handles.append(Line2D([], [], linestyle="--" if joined else "-", c=color, label="theory"))
    if len(handles) > _MOST_LEGEND_ROWS:
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize="x-small")
    elif len(handles) > 1:
        ax.legend(handles=handles, frameon=False)
    return ax


def draw_heat_map(sweep: Sweep, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a measure's mean over two parameters. Points without a value stay light grey."""
    if len(sweep.parameters) != 2:
        raise InputError(f"a heat map needs two varied parameters, not {len(sweep.parameters)}")
    measure = measure or sweep.default_measure()
    sweep.check_measure(measure)
    ax = canvas.axes(ax)
    if reason := _why_empty(sweep, measure):
        return canvas.say_empty(ax, reason)
    across, up = sweep.parameters
    x = positions(ax, ax.xaxis, across, sweep.record["vary"][across])
    y = positions(ax, ax.yaxis, up, sweep.record["vary"][up])
    column, line = ({value: at for at, value in enumerate(place)} for place in (x, y))
    means = np.full((len(y), len(x)), np.nan)
    for cells in sweep.summary():
        means[line[cells[up]], column[cells[across]]] = cells[measure]
    colors = colormaps[canvas.COLORMAP].with_extremes(bad="#E5E5E5")
    edges = (
        cell_edges(list(x.values()), ax.get_xscale()),
        cell_edges(list(y.values()), ax.get_yscale()),
    )
    mesh = ax.pcolormesh(*edges, means, cmap=colors)
    for axis, place in ((ax.xaxis, x), (ax.yaxis, y)):
        if len(place) <= _MOST_TICKS:  # Cells reach past the values, to ticks such as a = -0.5.
            axis.set_ticks(list(place.values()), labels=[_text(value) for value in place])
            axis.set_ticks([], minor=True)
    ax.figure.colorbar(mesh, ax=ax, label=canvas.label(measure))
    gaps = "; grey: no value" if np.isnan(means).any() else ""
    ax.set_title(_runs_note(sweep, measure, "mean") + gaps, fontsize="medium")
    return ax


def draw_ensemble_degrees(
    ensemble: Ensemble, ax: Axes | None = None, cumulative: bool = False
) -> Axes:
    """Draw the mean degree distribution of an ensemble's runs, with the theory."""
    ax = canvas.axes(ax)
    counts = ensemble.degree_counts[ensemble.degree_counts.any(axis=1)].astype(float)
    if not counts[:, 1:].any():
        return canvas.say_empty(ax, "no run has a node with an edge")
    degrees.draw_counts(ax, counts, cumulative, label=f"simulation, {len(counts):,} runs")
    return degrees.finish(ax, ensemble.theory(), "total", cumulative, counts)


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


def cell_edges(centres: Sequence[float], scale: str) -> NDArray[np.float64]:
    at = np.log(centres) if scale == "log" else np.asarray(centres, dtype=float)
    padded = np.pad(at, 1, mode="reflect", reflect_type="odd")
    if len(at) == 1:
        padded += np.array([-1, 0, 1])
    edges: NDArray[np.float64] = (padded[:-1] + padded[1:]) / 2
    return np.exp(edges) if scale == "log" else edges


def _why_empty(sweep: Sweep, measure: str) -> str | None:
    if np.isfinite(sweep[measure]).any():
        return None
    cause = " (no exponent could be fitted)" if measure == "gamma" else ""
    return f"{measure} has no value in any run{cause}"


def _draw_spread(sweep: Sweep, measure: str, ax: Axes) -> Axes:
    """With nothing varied, show how a measure is spread over the runs."""
    values = sweep[measure]
    ax.hist(values[np.isfinite(values)], bins="sturges", color=canvas.SKY, edgecolor="white")
    if (predicted := sweep.summary()[0].get(f"{measure}_theory")) is not None:
        ax.axvline(predicted, color=canvas.BLACK, linestyle="--", label="theory")
        ax.legend(frameon=False)
    ax.set(xlabel=canvas.label(measure), ylabel="runs")
    ax.locator_params("y", integer=True)
    return ax


def _color(position: int, count: int) -> Any:
    if count <= len(canvas.PALETTE):
        return canvas.PALETTE[position]
    return colormaps[canvas.COLORMAP](0.9 * position / (count - 1))


def _runs_note(sweep: Sweep, measure: str, statistic: str) -> str:
    runs = sweep.record["runs"]
    if measure.endswith("_theory"):
        return "theory"
    return f"{statistic} of {runs:,} runs" if runs > 1 else "one run at each point"


def _text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).replace("$", r"\$")
