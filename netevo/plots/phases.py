"""A phase diagram."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from netevo.experiments.phases import BORDERS, NO_MODEL, REGIMES, PhaseDiagram
from netevo.experiments.variations import is_numeric
from netevo.plots import canvas
from netevo.plots.sweeps import cell_edges, positions

_EXPONENTIAL, _STEEP, _BROAD = REGIMES
# Colour and how much of it is kept: the three regimes differ in lightness as well as in hue.
_FILLS = {
    _EXPONENTIAL: (canvas.SKY, 0.35),
    _STEEP: (canvas.ORANGE, 0.65),
    _BROAD: (canvas.GREEN, 0.85),
    NO_MODEL: (canvas.GREY, 0.1),
    "no-theory": (canvas.GREY, 0.3),
}
_OTHER_FILLS = ((canvas.PURPLE, 0.8), (canvas.YELLOW, 0.5), (canvas.BLUE, 0.8), (canvas.BLACK, 0.6))
_NAMES = {_STEEP: r"power law, $\gamma > 3$", _BROAD: r"power law, $\gamma \leq 3$"}
_MARKERS = {_EXPONENTIAL: "s", _STEEP: "o", _BROAD: "^", None: "x"}
_LINES: dict[str, tuple[Any, str, str]] = {
    "a_c": ("-", "$a_c$: ", "critical"),
    "a_c_star": ("--", "$a_c^*$: ", r"$\gamma = 3$"),
}


def draw_phase_diagram(diagram: PhaseDiagram, ax: Axes | None = None) -> Axes:
    """Draw the regimes and their borders. A simulated point has the colour that it measured."""
    ax = canvas.axes(ax)
    x = positions(ax, ax.xaxis, diagram.x.name, diagram.x.values)
    y = positions(ax, ax.yaxis, diagram.y.name, diagram.y.values)
    handles = _draw_regimes(diagram, ax, list(x.values()), list(y.values()))
    handles += _draw_borders(diagram, ax)
    handles += _draw_simulated(diagram, ax, x, y)
    for place, limit in ((x, ax.set_xlim), (y, ax.set_ylim)):
        margin = 0 if is_numeric(place) else 0.5
        limit(min(place.values()) - margin, max(place.values()) + margin)
    ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    return ax


def _draw_regimes(diagram: PhaseDiagram, ax: Axes, x: list[float], y: list[float]) -> list[Artist]:
    regimes, drift = diagram.matrix("regime"), np.ma.masked_invalid(diagram.matrix("drift"))
    smooth = is_numeric(diagram.x.values + diagram.y.values) and drift.count() > 0
    if smooth:  # A critical point has no area: the border is drawn through it.
        regimes[regimes == "critical"] = _EXPONENTIAL
    present = [name for name in dict.fromkeys([*REGIMES, *regimes.flat]) if name in regimes]
    spare = cycle(_OTHER_FILLS)
    fills = {name: _tint(*(_FILLS.get(name) or next(spare))) for name in present}
    ax.pcolormesh(
        cell_edges(x, ax.get_xscale()),
        cell_edges(y, ax.get_yscale()),
        np.vectorize(present.index)(regimes),
        cmap=ListedColormap(list(fills.values())),
        vmin=-0.5,
        vmax=len(present) - 0.5,
        rasterized=True,
    )
    if smooth:
        # Just below 0.5, because gamma = 3 itself, which a whole region may have, is gamma <= 3.
        inner = [BORDERS["a_c"] + 1e-9, BORDERS["a_c_star"] - 1e-9]
        levels = [min(drift.min(), 0) - 1, *inner, max(drift.max(), 0) + 1]
        colors = [_tint(*_FILLS[name]) for name in REGIMES]
        ax.contourf(x, y, drift, levels=levels, colors=colors, corner_mask=False)
    return [Patch(color=fill, label=_NAMES.get(name, name)) for name, fill in fills.items()]


def _draw_borders(diagram: PhaseDiagram, ax: Axes) -> list[Artist]:
    handles: list[Artist] = []
    for name, lines in diagram.curves.items():
        style, symbol, meaning = _LINES[name]
        label = symbol + meaning if np.isfinite(diagram[name]).any() else meaning
        for line in lines:
            ax.plot(*line.T, linestyle=style, color=canvas.BLACK, linewidth=1.5)
        if lines:
            handles.append(Line2D([], [], linestyle=style, color=canvas.BLACK, label=label))
    return handles


def _draw_simulated(
    diagram: PhaseDiagram, ax: Axes, x: dict[Any, float], y: dict[Any, float]
) -> list[Artist]:
    handles: list[Artist] = []
    for regime, marker in _MARKERS.items():
        points = [row for row in diagram.simulated_points().rows if row[-1] == regime]
        if points:
            name = _NAMES.get(regime, regime).removeprefix("power law, ") if regime else "no fit"
            handles += ax.plot(
                [x.get(point[0], point[0]) for point in points],
                [y.get(point[1], point[1]) for point in points],
                marker,
                markerfacecolor=_FILLS[regime][0] if regime else "none",
                markeredgecolor=canvas.BLACK,
                label=f"simulated: {name}",
            )
    return handles


def _tint(color: str, strength: float) -> tuple[float, float, float]:
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(color))
    return red, green, blue
