"""Degree distributions against igraph's and NetworkX's generators of the same models.

The distance is the largest gap between the two cumulative distributions. The limit is the
two-sample Kolmogorov-Smirnov bound at the 0.1% level, and each case has a wrong model past it.
"""

import math
import random
from functools import cache
from unittest import mock

import igraph
import networkx as nx
import numpy as np
import pytest
from networkx.generators import random_graphs
from scipy import stats

from netevo.cli.options import parse_model

Graph = igraph.Graph
N = 40_000


def barabasi(n, c, **options):
    return Graph.Barabasi(n, c, implementation="psumtree_multiple", **options)


def degrees(view):
    return [degree for _, degree in view]


CASES = {
    "ba, igraph": (
        lambda: barabasi(N, 3, zero_appeal=0).degree(),
        ("--model ba", "--model ba --external a=2"),
    ),
    "ba, NetworkX": (
        lambda: degrees(nx.barabasi_albert_graph(N, 3, seed=1).degree),
        ("--model ba --simple", "--model ba --simple --external alpha=0.8"),
    ),
    "shifted kernel, igraph": (
        lambda: barabasi(N, 2, zero_appeal=3).degree(),
        ("--external c=2,a=3", "--external c=2"),
    ),
    "sublinear, igraph": (
        lambda: barabasi(N, 3, power=0.5, zero_appeal=1).degree(),
        ("--external c=3,a=1,alpha=0.5", "--external c=3,a=1,alpha=0.8"),
    ),
    "krapivsky-redner, NetworkX": (
        lambda: np.concatenate(
            [degrees(nx.gn_graph(1000, math.sqrt, seed=s).degree) for s in range(10)]
        ),
        ("--model krapivsky-redner", "--external c=1"),
    ),
    "uniform growth, igraph": (
        lambda: Graph.Growing_Random(N, 2, citation=True).degree(),
        ("--external c=2,a=1,b=0", "--external c=2,alpha=0.3"),
    ),
    "uniform internal links, igraph": (
        lambda: Graph.Growing_Random(N, 2, citation=False).degree(),
        ("--external c=0 --internal m=2,s=1,t=0", "--external c=0 --internal m=2,s=5,t=1"),
    ),
    "list of c, igraph": (
        lambda: barabasi(N, [0] + [1, 4] * (N // 2 - 1) + [1], zero_appeal=0).degree(),
        ("--external c=1:4,distribution=sample", "--external c=2.5"),
    ),
    "two values of c, NetworkX": (
        lambda: degrees(nx.dual_barabasi_albert_graph(N, 1, 4, 0.25, seed=1).degree),
        ("--simple --external c=1:4:4:4,distribution=sample", "--simple --external c=3.25"),
    ),
    "price (in), igraph": (
        lambda: barabasi(N, 3, directed=True, zero_appeal=1).indegree(),
        ("--model price", "--model price --external a=1.5"),
    ),
    "holme-kim, NetworkX": (
        lambda: holme_kim().degree(),
        ("--model holme-kim", "--simple --external c=3,a=3"),
    ),
    "albert-barabasi, NetworkX": (
        lambda: np.concatenate(
            [
                degrees(nx.extended_barabasi_albert_graph(500, 2, 0.2, 0.2, seed=s).degree)
                for s in range(8)
            ]
        ),
        ("--model albert-barabasi", "--model albert-barabasi --albert-barabasi p=0.2,q=0"),
    ),
    "bbcr (in), NetworkX": (
        lambda: degrees(bbcr().in_degree),
        ("--model bbcr", "--model bbcr --directed-scale-free delta_in=0.6"),
    ),
    "bbcr (out), NetworkX": (
        lambda: degrees(bbcr().out_degree),
        ("--model bbcr", "--model bbcr --directed-scale-free delta_out=2"),
    ),
    "copying, NetworkX": (
        lambda: degrees(nx.partial_duplication_graph(N, 2, 0.2, 1, seed=1).degree),
        ("--model lambiotte", "--copying p=0.25"),
    ),
}


@cache
def holme_kim():
    # NetworkX pops its picks from a set, which favours ids that are small modulo 8 and so shifts
    # the degrees. Shuffling the picks restores the model.
    pick = random_graphs._random_subset

    def shuffled(nodes, count, generator):
        return generator.sample(sorted(pick(nodes, count, generator)), count)

    with mock.patch.object(random_graphs, "_random_subset", shuffled):
        return Graph(list(nx.powerlaw_cluster_graph(N, 3, 0.5, seed=1).edges))


@cache
def bbcr():
    return nx.scale_free_graph(N, 0.4, 0.5, 0.1, delta_in=1, delta_out=0.5, seed=1)


@pytest.mark.parametrize("name", CASES)
def test_degrees_match_the_peer(name):
    generate, (same, wrong) = CASES[name]
    random.seed(1)  # igraph draws from it
    theirs = generate()

    def distance(flags):
        run = parse_model(flags).run(N, seed=1)
        ours = (
            run.in_degrees
            if "(in)" in name
            else run.out_degrees
            if "(out)" in name
            else run.degrees
        )
        return stats.ks_2samp(ours, theirs, method="asymp").statistic

    limit = 1.95 * math.sqrt(1 / N + 1 / len(theirs))
    assert distance(same) < limit < distance(wrong)


def test_holme_kim_clustering_matches_networkx():
    theirs = holme_kim()

    def gap(p):
        ours = parse_model(f"--holme-kim c=3,p={p}").run(N, seed=1).graph
        return abs(
            ours.transitivity_avglocal_undirected() - theirs.transitivity_avglocal_undirected()
        )

    assert gap(0.5) < 0.015 < gap(0.6)
