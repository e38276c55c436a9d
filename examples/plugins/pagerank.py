"""Attachment by PageRank. igraph computes it now and then, and node state carries it to the picks.

With a=1,b=0 the kernel is flat, so PageRank alone decides:

netevo run --plugin pagerank.py --directed --external c=3,a=1,b=0 --pagerank every=500 -n 20000
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

import netevo

if TYPE_CHECKING:
    import igraph


@attrs.frozen
class PageRank:
    """Multiply kernels by PageRank, scaled to a mean of 1."""

    every: int = netevo.param(1000, "Steps between updates.", min=1)
    damping: float = netevo.param(0.85, "Chance of following an edge.", min=0, max=0.999)
    rank = netevo.node_state()

    @netevo.hookimpl
    def netevo_node_added(self, node: int) -> None:
        self.rank[node] = 1 - self.damping  # until the next update, that of a node nobody links to

    @netevo.hookimpl
    def netevo_snapshot(self, graph: igraph.Graph) -> None:
        self.rank[:] = [rank * graph.vcount() for rank in graph.pagerank(damping=self.damping)]

    @netevo.hookimpl
    def netevo_weight(self, node: int) -> float:
        return self.rank[node]


@netevo.hookimpl
def netevo_mechanisms() -> dict[str, type]:
    return {"pagerank": PageRank}
