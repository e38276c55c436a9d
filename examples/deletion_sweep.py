"""Node deletion steepens the degree distribution: fitted exponents against the prediction.

Writes deletion_sweep.csv and deletion_sweep.png. If it is interrupted, run it again to finish.
"""

import argparse

import netevo
from netevo.plots import canvas
from netevo_plugins import ExternalAddition, InternalAddition

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, default=100_000)
nodes = parser.parse_args().nodes

model = netevo.Model([ExternalAddition(c=3), InternalAddition(m=2)])
vary = {"node-deletion.r": "0:0.8:9", "external.a+internal.s": [0, 0.5, 1]}
result = netevo.sweep(model, vary, runs=4, nodes=nodes, seed=1, out="deletion_sweep.csv")
canvas.save(result.plot("gamma"), "deletion_sweep.png")
