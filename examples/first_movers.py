"""Early nodes stay ahead: under preferential attachment each degree grows like the root of time.

Writes first_movers.png.
"""

import argparse

import netevo
from netevo.plots import canvas
from netevo_plugins import ExternalAddition

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, default=100_000)
nodes = parser.parse_args().nodes

history = netevo.History(track=[0, 10, 100, 1000])
netevo.Model([ExternalAddition(c=3)]).run(nodes=nodes, seed=1, observers=[history])

ax = history.plot_trajectories()
steps = history["step"][1:]
ax.plot(steps, 10 * steps**0.5, "--", color=canvas.GREY, label="slope 1/2")
ax.legend(frameon=False)
canvas.save(ax, "first_movers.png")
