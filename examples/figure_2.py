"""Figures 2a and 2b of the paper: simulation on theory, without and with deletion."""

import argparse

import netevo
from netevo_plugins import EdgeDeletion, ExternalAddition, InternalAddition, NodeDeletion

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, default=100_000)
nodes = parser.parse_args().nodes

growth = [ExternalAddition(c=3, a=0.5), InternalAddition(m=2, s=0.5)]
deletion = [NodeDeletion(r=0.2), EdgeDeletion(q=0.1)]

for name, mechanisms in {"figure_2a": growth, "figure_2b": growth + deletion}.items():
    comparison = netevo.Model(mechanisms).compare(nodes=nodes, seed=1)
    comparison.plot(f"{name}.png")
    print(f"{name}.png: {comparison.verdict}; gamma {comparison.summary()['gamma']}")
