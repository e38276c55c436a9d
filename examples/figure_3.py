"""Figures 3a and 3b of Ghoshal, Chi and Barabasi (2013): the phases under each kind of deletion.

Writes fig3a.png and fig3b.png. With --nodes N, simulated points are drawn over the theory.
"""

import argparse

import netevo
from netevo.plots import canvas
from netevo_plugins import ExternalAddition, InternalAddition

FIGURES = {
    "fig3a.png": ("node-deletion.r", "node deletion $r$"),
    "fig3b.png": ("edge-deletion.q", "edge deletion $q$"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, help="size of each simulated network")
nodes = parser.parse_args().nodes

model = netevo.Model([ExternalAddition(c=3), InternalAddition(m=2)])
for file, (deletion, label) in FIGURES.items():
    diagram = netevo.phase_diagram(model, {deletion: "0:1", "external.a+internal.s": "0:20"})
    if nodes:
        diagram.simulate(8, nodes=nodes, seed=1)
    ax = diagram.plot()
    ax.set(xlabel=label, ylabel="random attachment $a = s$", title="$c = 3$, $m = 2$")
    canvas.save(ax, file)
    print(file, {regime: f"{share:.0%}" for regime, share in diagram.shares.items()})
