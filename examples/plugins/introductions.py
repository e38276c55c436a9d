"""Two small mechanisms: one changes the network, and one changes who gets picked.

netevo run --plugin introductions.py --external c=3 --introduction p=0.5 --saturation -n 100000
"""

from __future__ import annotations

import attrs

import netevo


@attrs.frozen
class Introduction:
    """Link two neighbours of a uniformly chosen node."""

    p: float = netevo.param(0.1, "Chance per step.", min=0, max=1)

    @netevo.hookimpl
    def netevo_step(self, net: netevo.Network) -> None:
        host = net.random_node()
        if net.random() >= self.p or net.degree(host) < 2:
            return
        first, second = net.random_neighbor(host), net.random_neighbor(host)
        if first != second:
            net.add_edge(first, second)


@attrs.frozen
class Saturation:
    """Make each further edge of a hub count for less."""

    scale: float = netevo.param(50, "The degree that halves a node's weight.", min=1)

    @netevo.hookimpl
    def netevo_weight(self, net: netevo.Network, node: int) -> float:
        return self.scale / (self.scale + net.degree(node))


@netevo.hookimpl
def netevo_mechanisms() -> dict[str, type]:
    return {"introduction": Introduction, "saturation": Saturation}
