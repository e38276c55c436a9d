"""A phase diagram."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from netevo.plots import canvas
from netevo.plots.canvas import Floats
from netevo.plots.sweeps import Varied, cell_edges, positions
from netevo.support.spacing import is_numeric

_EXPONENTIAL, _STEEP, _BROAD = _BY_DRIFT = ("exponential", "gamma>3", "gamma<=3")
# Colour and how much of it is kept: the three regimes differ in lightness as well as in hue.
_FILLS = {
    _EXPONENTIAL: (canvas.SKY, 0.35),
    _STEEP: (canvas.ORANGE, 0.65),
    _BROAD: (canvas.GREEN, 0.85),
    "invalid": (canvas.GREY, 0.1),
    "no-theory": (canvas.GREY, 0.3),
}
_OTHER_FILLS = ((canvas.PURPLE, 0.8), (canvas.YELLOW, 0.5), (canvas.BLUE, 0.8), (canvas.BLACK, 0.6))
_NAMES = {_STEEP: r"power law, $\gamma > 3$", _BROAD: r"power law, $\gamma \leq 3$"}
_MARKERS = {_EXPONENTIAL: "s", _STEEP: "o", _BROAD: "^", None: "x"}
_LINES: dict[str, tuple[Any, str, str]] = {
    "a_c": ("-", "$a_c$: ", "critical"),
    "a_c_star": ("--", "$a_c^*$: ", r"$\gamma = 3$"),
}


def draw_phase_diagram(
    ax: Axes | None,
    varied: Varied,
    *,
    regimes: NDArray[Any],
    drift: Floats,
    levels: Sequence[float],
    borders: Mapping[str, Sequence[Floats]],
    with_symbol: Sequence[str],
    simulated: Sequence[Sequence[Any]],
) -> Axes:
    """Draw the regimes over two parameters, their borders, and simulated points.

    Args:
        regimes, drift: Matrices with a line for each value of the second parameter.
        levels: The two values of the drift at which the regime changes.
        borders: Lines of (x, y) points, by the border's name.
        with_symbol: The borders whose symbol the legend shows.
        simulated: Rows that begin with x and y, and end with the regime that was measured.
    """
    ax = canvas.axes(ax)
    across, up = varied.items()
    x, y = positions(ax, ax.xaxis, *across), positions(ax, ax.yaxis, *up)
    handles = _draw_regimes(ax, x, y, regimes, np.ma.masked_invalid(drift), levels)
    handles += _draw_borders(ax, borders, with_symbol)
    handles += _draw_simulated(ax, x, y, simulated)
    for place, limit in ((x, ax.set_xlim), (y, ax.set_ylim)):
        margin = 0 if is_numeric(place) else 0.5
        limit(min(place.values()) - margin, max(place.values()) + margin)
    ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    return ax


def _draw_regimes(
    ax: Axes,
    across: dict[Any, float],
    up: dict[Any, float],
    regimes: NDArray[Any],
    drift: Any,
    levels: Sequence[float],
) -> list[Artist]:
    x, y = list(across.values()), list(up.values())
    smooth = is_numeric([*across, *up]) and drift.count() > 0
    if smooth:  # A critical point has no area: the border is drawn through it.
        regimes[regimes == "critical"] = _EXPONENTIAL
    present = [name for name in dict.fromkeys([*_BY_DRIFT, *regimes.flat]) if name in regimes]
    spare = cycle(_OTHER_FILLS)
    fills = {name: _tint(*(_FILLS.get(name) or next(spare))) for name in present}
    ax.pcolormesh(
        cell_edges(across, ax.get_xscale()),
        cell_edges(up, ax.get_yscale()),
        np.vectorize(present.index)(regimes),
        cmap=ListedColormap(list(fills.values())),
        vmin=-0.5,
        vmax=len(present) - 0.5,
        rasterized=True,
    )
    if smooth:
        # Just inside, because gamma = 3 itself, which a whole region may have, is gamma <= 3.
        inner = [levels[0] + 1e-9, levels[1] - 1e-9]
        levels = [min(drift.min(), 0) - 1, *inner, max(drift.max(), 0) + 1]
        colors = [_tint(*_FILLS[name]) for name in _BY_DRIFT]
        ax.contourf(x, y, drift, levels=levels, colors=colors, corner_mask=False)
    return [Patch(color=fill, label=_NAMES.get(name, name)) for name, fill in fills.items()]


def _draw_borders(
    ax: Axes, borders: Mapping[str, Sequence[Floats]], with_symbol: Sequence[str]
) -> list[Artist]:
    handles: list[Artist] = []
    for name, lines in borders.items():
        style, symbol, meaning = _LINES[name]
        label = symbol + meaning if name in with_symbol else meaning
        for line in lines:
            ax.plot(*line.T, linestyle=style, color=canvas.BLACK, linewidth=1.5)
        if lines:
            handles.append(Line2D([], [], linestyle=style, color=canvas.BLACK, label=label))
    return handles


def _draw_simulated(
    ax: Axes, x: dict[Any, float], y: dict[Any, float], simulated: Sequence[Sequence[Any]]
) -> list[Artist]:
    handles: list[Artist] = []
    for regime, marker in _MARKERS.items():
        points = [row for row in simulated if row[-1] == regime]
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
