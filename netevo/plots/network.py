"""A drawing of a small network, by igraph."""

import warnings
from typing import Any, Protocol

import igraph
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from netevo.errors import InputError
from netevo.plots import canvas

MOST_NODES = 2_000
MOST_EDGES = 20_000


class Drawable(Protocol):
    """What `draw_network` asks of a run."""

    def draw(self, ax: Axes | None) -> Axes:
        """Draw the network."""


def draw_network(run: Drawable, ax: Axes | None = None) -> Axes:
    """Draw a run's network, as `run.draw` does."""
    return run.draw(ax)


def draw_graph(
    ax: Axes | None,
    edges: NDArray[Any],
    directed: bool,
    degrees: NDArray[Any],
    birth_steps: NDArray[Any],
    steps: int,
) -> Axes:
    """Draw nodes and edges. A node's area grows with its degree, and its colour is its birth."""
    nodes = len(degrees)
    if not 0 < nodes <= MOST_NODES or len(edges) > MOST_EDGES:
        raise InputError(
            f"a drawing shows 1 to {MOST_NODES:,} nodes and at most {MOST_EDGES:,} edges; "
            f"this network has {nodes:,} and {len(edges):,}"
        )
    ax = canvas.axes(ax)
    births = ScalarMappable(Normalize(0, max(steps, 1)), colormaps[canvas.COLORMAP])
    smallest = np.clip(90 / np.sqrt(nodes), 3, 14)
    sizes = smallest * np.sqrt(1 + 10 * degrees / max(degrees.max(), 10))
    bare = igraph.Graph(nodes, edges, directed=directed)
    igraph.plot(
        bare,
        target=ax,
        layout=_layout(bare),
        vertex_size=sizes.tolist(),
        vertex_color=[tuple(color) for color in births.to_rgba(birth_steps).tolist()],
        vertex_frame_width=0.3,
        edge_width=0.5,
        edge_color="#999999",
        edge_arrow_size=smallest,
        edge_arrow_width=0.7 * smallest,
    )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    ax.set_title(f"{nodes:,} nodes, {len(edges):,} edges; area grows with degree")
    ax.figure.colorbar(births, ax=ax, label="step of birth", shrink=0.7)
    return ax


def _layout(graph: igraph.Graph) -> igraph.Layout:
    # Kamada-Kawai draws no random numbers, so one network always gives one picture.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return graph.as_undirected().simplify().layout_kamada_kawai()
