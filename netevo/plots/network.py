"""A drawing of a small network, by igraph."""

import warnings
from typing import TYPE_CHECKING

import igraph
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from netevo.errors import InputError
from netevo.plots import canvas

if TYPE_CHECKING:
    from netevo.run import Run

MOST_NODES = 2_000
MOST_EDGES = 20_000


def draw_network(run: "Run", ax: Axes | None = None) -> Axes:
    """Draw a run's network. A node's area grows with its degree, and its colour is its birth."""
    if not 0 < run.node_count <= MOST_NODES or run.edge_count > MOST_EDGES:
        raise InputError(
            f"a drawing shows 1 to {MOST_NODES:,} nodes and at most {MOST_EDGES:,} edges; "
            f"this network has {run.node_count:,} and {run.edge_count:,}"
        )
    ax = canvas.axes(ax)
    births = ScalarMappable(Normalize(0, max(run.steps, 1)), colormaps[canvas.COLORMAP])
    smallest = np.clip(90 / np.sqrt(run.node_count), 3, 14)
    sizes = smallest * np.sqrt(1 + 10 * run.degrees / max(run.degrees.max(), 10))
    bare = igraph.Graph(run.node_count, run.edges, directed=run.model.directed)
    igraph.plot(
        bare,
        target=ax,
        layout=_layout(bare),
        vertex_size=sizes.tolist(),
        vertex_color=[tuple(color) for color in births.to_rgba(run.birth_steps).tolist()],
        vertex_frame_width=0.3,
        edge_width=0.5,
        edge_color="#999999",
        edge_arrow_size=smallest,
        edge_arrow_width=0.7 * smallest,
    )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    ax.set_title(f"{run.node_count:,} nodes, {run.edge_count:,} edges; area grows with degree")
    ax.figure.colorbar(births, ax=ax, label="step of birth", shrink=0.7)
    return ax


def _layout(graph: igraph.Graph) -> igraph.Layout:
    # Kamada-Kawai draws no random numbers, so one network always gives one picture.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return graph.as_undirected().simplify().layout_kamada_kawai()
