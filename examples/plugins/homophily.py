"""Two groups that prefer their own kind: node state, read in a step.

netevo run --plugin homophily.py --homophily minority=0.2,h=0.8 -n 20000 --out groups.graphml
"""

from __future__ import annotations

import attrs

import netevo

TRIES = 1000


@attrs.frozen
class Homophily:
    """Add a node with c edges, picked by degree times h within its group and 1 - h across."""

    c: int = netevo.param(2, "Edges of the new node.", min=1)
    minority: float = netevo.param(0.2, "Share of the nodes in group 1.", min=0, max=1)
    h: float = netevo.param(0.8, "Preference for one's own group.", min=0, max=1)
    kernel: netevo.Kernel = netevo.kernel()
    group = netevo.node_state()

    @netevo.hookimpl
    def netevo_node_added(self, net: netevo.Network, node: int) -> None:
        self.group[node] = 1 if net.random() < self.minority else 0

    @netevo.hookimpl
    def netevo_step(self, net: netevo.Network) -> None:
        node = net.add_node()
        for _ in range(self.c):
            if not self.link(net, node):
                net.count_skip()

    def link(self, net: netevo.Network, node: int) -> bool:
        # A weight sees one node only, so a preference between two is applied by rejection.
        for _ in range(TRIES):
            target = net.pick(self.kernel)
            chance = self.h if self.group[target] == self.group[node] else 1 - self.h
            if target != node and net.random() < chance and net.add_edge(node, target):
                return True
        return False

    @netevo.hookimpl
    def netevo_prepare(self, plan: netevo.Plan) -> None:
        plan.start_with(self.c + 1)
        plan.expect(nodes=1, edges=self.c)


@netevo.hookimpl
def netevo_mechanisms() -> dict[str, type]:
    return {"homophily": Homophily}
