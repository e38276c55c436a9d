"""Pick frequencies against exact weights, by chi-square tests.

The right weights must give p > 1e-5 (there are about 400 tests), and wrong ones p < 1e-8.
"""

import csv
import math
from collections import defaultdict
from itertools import product

import attrs
import igraph
import numpy as np
import pytest

import netevo
from netevo_plugins import EdgeDeletion, ExternalAddition, InternalAddition, NodeDeletion

AGREES, DIFFERS = 1e-5, 1e-8
TABLE = (0.1, 5.0, 0.0, 1.0, 30.0)
CURVES = {
    "flat": lambda x: np.ones_like(x, float),
    "rising": lambda x: 0.1 + x,
    "falling": lambda x: 1 / (0.1 + x),
    "peaked": lambda x: 0.01 + x * x * np.exp(-2 * x),
    "windowed": lambda x: 1.0 * ((x > 0.3) & (x < 1.5)),
    "periodic": lambda x: np.sin(3 * x) ** 4,
    "tabled": lambda x: np.array(TABLE)[x.astype(int) % len(TABLE)],
}
SHAPES = ["rising", "falling", "peaked", "windowed"]
GOLDEN = 0.6180339887


def curve(shape, x):
    if shape == "rising":
        return 0.1 + x
    if shape == "falling":
        return 1 / (0.1 + x)
    if shape == "peaked":
        return 0.01 + x * x * math.exp(-2 * x)
    if shape == "periodic":
        return math.sin(3 * x) ** 4
    if shape == "tabled":
        return TABLE[int(x) % len(TABLE)]
    return 1.0 if 0.3 < x < 1.5 else 0.0


@attrs.frozen
class OfDegree:
    shape: str

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, net.degree(node) / 5)

    def argument(self, nodes):
        return nodes["total"] / 5


@attrs.frozen
class OfInAndOutDegree:
    shape: str

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, net.in_degree(node) / (1 + net.out_degree(node)))

    def argument(self, nodes):
        return nodes["in"] / (1 + nodes["out"])


@attrs.frozen
class OfAge:
    shape: str

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, net.age(node) / 40)

    def argument(self, nodes):
        return nodes["age"] / 40


@attrs.frozen
class OfAgeAndDegree:
    shape: str

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, net.age(node) / (8 + 8 * net.degree(node)))

    def argument(self, nodes):
        return nodes["age"] / (8 + 8 * nodes["total"])


@attrs.frozen
class OfState:
    """The state is set at birth, and changes while the node lives."""

    shape: str
    mood = netevo.node_state()

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        self.mood[node] = 3 * (net.birth_number(node) * GOLDEN % 1)

    @netevo.hookimpl
    def netevo_step(self, net):
        node = net.random_node()
        self.mood[node] = 3 - self.mood[node]
        net.add_edge(node, node)  # shows in the log which node it was

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, self.mood[node])

    def argument(self, nodes):
        return nodes["mood"]


@attrs.frozen
class OfAgeAndState:
    """Each node lives at its own pace."""

    shape: str
    pace = netevo.node_state()

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        self.pace[node] = net.birth_number(node) * GOLDEN % 1

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return curve(self.shape, net.age(node) / (5 + 60 * self.pace[node]))

    def argument(self, nodes):
        return nodes["age"] / (5 + 60 * (nodes["id"] * GOLDEN % 1))


@attrs.frozen
class Own:
    by: str = "total"
    kernel: netevo.Kernel = netevo.kernel(offset=2, power=0.7, by="by")

    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.random_node(), net.pick(self.kernel))


class Audit:
    """Replays an event log, and sums the chance that each pick had of falling in each class."""

    def __init__(self, model, events, factors):
        self.kernels = {part.name: part.kernels.get("kernel") for part in model.parts}
        self.factors = factors
        size = sum(event["event"] == "add_node" for event in events)
        self.alive, self.born = np.zeros(size, bool), np.zeros(size, int)
        self.mood = 3 * (np.arange(size) * GOLDEN % 1)
        self.edges = np.empty((0, 2), int)
        self.tables = defaultdict(lambda: np.zeros((2, 32)))
        for event in events:
            self.step, self.by = int(event["time"]), event["mechanism"]
            getattr(self, event["event"])(int(event["source"]), int(event["target"] or -1))

    def weigh(self):
        ids = np.flatnonzero(self.alive)
        sent, received = (np.bincount(e, minlength=len(self.alive))[ids] for e in self.edges.T)
        nodes = {"out": sent, "in": received, "total": sent + received, "mood": self.mood[ids]}
        nodes["age"], nodes["id"] = self.step - self.born[ids] + 1, ids
        kernel = self.kernels[self.by]
        weights = kernel.offset + kernel.slope * nodes[kernel.by] ** kernel.power
        classes = {
            "degree": np.frexp(nodes[kernel.by])[1],
            "age": np.frexp(nodes["age"])[1],
            "state": (2 * nodes["mood"]).astype(int),
        }
        for mechanism, shape in self.factors:
            weights = weights * CURVES[shape](mechanism.argument(nodes))
        return ids, weights, classes, nodes[kernel.by]

    def count(self, position, weights, classes):
        weights = weights if weights.any() else np.ones(len(weights))
        assert weights[position] > 0, f"{self.by} picked a node of weight 0 at step {self.step}"
        for name, labels in classes.items():
            observed, expected = self.tables[self.by, name]
            observed[labels[position]] += 1
            expected += np.bincount(labels, weights / weights.sum(), 32)

    def count_nodes(self, picked, ids, weights, classes, _):
        for node in picked:
            self.count(np.searchsorted(ids, node), weights, classes)

    def add_node(self, node, _):
        if self.by == "external":
            self.before_birth = self.weigh()
        self.alive[node], self.born[node] = True, self.step

    def add_edge(self, u, v):
        if self.by == "external":
            self.count_nodes([v], *self.before_birth)
        elif self.by in ("internal", "own"):
            self.count_nodes([u, v] if self.by == "internal" else [v], *self.weigh())
        elif self.by == "of-state":
            self.mood[u] = 3 - self.mood[u]
        self.edges = np.append(self.edges, [[u, v]], axis=0)

    def remove_node(self, node, _):
        self.count_nodes([node], *self.weigh())
        self.alive[node] = False
        self.edges = self.edges[(self.edges[:, 0] != node) & (self.edges[:, 1] != node)]

    def remove_edge(self, u, v):
        ids, weights, classes, degrees = self.weigh()
        ends = np.searchsorted(ids, self.edges)
        shares = (weights / np.maximum(degrees, 1))[ends]
        chances = shares[:, 1] if self.kernels[self.by].by == "in" else shares.sum(axis=1)
        position = np.flatnonzero((self.edges[:, 0] == u) & (self.edges[:, 1] == v))[0]
        self.count(position, chances, {name: c[ends[:, 1]] for name, c in classes.items()})
        self.edges = np.delete(self.edges, position, axis=0)


def audit(factors, directed, log, steps=700):
    by = "in" if directed else "total"
    kernels = ("external", "internal", "node-deletion", "edge-deletion", "own")
    processes = [
        ExternalAddition(c=2, a=1, by=by),
        InternalAddition(m=1, s=1, alpha=0.5, by="out" if directed else by),
        NodeDeletion(r=0.85),
        EdgeDeletion(q=1, m=1, alpha=1.3, by=by),
        Own(by),
    ]
    model = netevo.Model(processes + [netevo.on(f, *kernels) for f in factors], directed=directed)
    model.run(steps=steps, start_nodes=100, start_edges=300, seed=1, events=log)
    with log.open() as lines:
        events = list(csv.DictReader(lines))
    return lambda shapes: Audit(model, events, list(zip(factors, shapes, strict=True))).tables


@pytest.mark.parametrize(
    ("factors", "directed"),
    [
        *(([kind(shape)], False) for kind in (OfDegree, OfState, OfAge) for shape in SHAPES),
        *(([OfAgeAndDegree(shape)], False) for shape in SHAPES),
        *(([OfAgeAndState(shape)], False) for shape in ("peaked", "periodic", "tabled")),
        ([OfAgeAndDegree("peaked"), OfAgeAndState("windowed"), OfAge("rising")], True),
        ([OfDegree("falling"), OfState("peaked"), OfAge("rising")], False),
        ([OfInAndOutDegree("peaked")], True),
        ([OfState("rising"), OfAge("windowed")], True),
    ],
    ids=str,
)
def test_all_four_processes_and_a_users_kernel(factors, directed, tmp_path, p_value, fallbacks):
    tables = audit(factors, directed, tmp_path / "log.csv")([f.shape for f in factors])
    assert len(tables) == 5 * 3
    assert {name: p for name, t in tables.items() if (p := p_value(*t)) < AGREES} == {}
    assert not fallbacks()


@pytest.mark.parametrize(
    ("kind", "feature"),
    [(OfDegree, "degree"), (OfState, "state"), (OfAge, "age"), (OfAgeAndState, "age")],
)
def test_the_audit_notices_a_missing_factor(kind, feature, tmp_path, p_value):
    tables = audit([kind("falling")], False, tmp_path / "log.csv", 2000)(["flat"])
    assert max(p_value(*t) for (_, name), t in tables.items() if name == feature) < DIFFERS


@attrs.frozen
class Poll:
    """Picks without changing anything. Node i counts the picks of node i, or those of age i + 1."""

    picks: int
    offset: float = 0
    power: float = 1
    by: str = "total"
    by_age: bool = False
    kernel: netevo.Kernel = netevo.kernel(offset="offset", power="power", by="by")
    votes = netevo.node_state()

    @netevo.hookimpl
    def netevo_step(self, net):
        if self.by_age:
            net.add_node()
        for _ in range(self.picks):
            node = net.pick(self.kernel)
            self.votes[net.age(node) - 1 if self.by_age else node] += 1


@pytest.mark.parametrize("by", ["total", "in", "out"])
@pytest.mark.parametrize("offset", [0, 1.5])
@pytest.mark.parametrize("power", [-1, 0, 0.5, 1, 1.5])
def test_kernels_on_a_fixed_graph(power, offset, by, p_value):
    edges = [(u, v) for u in range(40) for v in range(40) if (u + 1) * (2 * v + 1) < 85]
    graph = igraph.Graph(edges, directed=True)
    model = netevo.Model([Poll(300_000, offset, power, by)], directed=True)
    votes = model.run(steps=1, start=graph, seed=1).state["votes"]
    degrees = np.array(graph.degree(mode="all" if by == "total" else by), float)

    def test(power):
        weights = offset + degrees**power
        return p_value(votes, votes.sum() * weights / weights.sum())

    assert test(power) > AGREES
    assert test(power + 0.3 if power >= 0 else 0) < DIFFERS


@pytest.mark.parametrize(
    ("kind", "shape"), [*product([OfAge, OfAgeAndDegree], SHAPES), (OfAgeAndDegree, "periodic")]
)
def test_every_single_age_in_a_growing_network(kind, shape, p_value):
    steps, picks = 600, 500
    model = netevo.Model([Poll(picks, power=0, by_age=True), kind(shape)])
    votes = model.run(steps=steps, start_nodes=1, seed=1).state["votes"]

    def test(ages):
        weights = CURVES[shape](kind(shape).argument({"age": ages, "total": 0}))
        present = np.tri(steps, steps + 1, 1)  # in step t, the ages from 1 to t + 1
        chances = present * weights
        chances = np.where(chances.any(axis=1, keepdims=True), chances, present)
        return p_value(votes, picks * (chances / chances.sum(axis=1, keepdims=True)).sum(axis=0))

    assert test(np.arange(steps + 1) + 1) > AGREES
    assert test(np.arange(steps + 1) + 10) < DIFFERS


@attrs.frozen
class Sleeper:
    """One node in 500 is irresistible for 20 steps, from an age of its own."""

    wakes = netevo.node_state(math.inf)

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        if net.birth_number(node) % 500 == 250:
            self.wakes[node] = 100 + int(100 * net.random())

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1e12 if self.wakes[node] <= net.age(node) < self.wakes[node] + 20 else 1.0


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_sleeper_is_never_overlooked(seed):
    run = netevo.Model([ExternalAddition(c=3), Sleeper()]).run(nodes=2000, seed=seed)
    assert run.degrees[250::500].min() >= 3 + 20 * 3


@attrs.frozen
class OwnPeak:
    """A lognormal for each node, and a burst of two steps at an age of its own."""

    mu = netevo.node_state()
    sigma = netevo.node_state()

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        self.mu[node], self.sigma[node] = 2 + 4 * net.random(), 0.1 + net.random()

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        age, sigma = net.age(node), self.sigma[node]
        burst = 0.3 if 300 * sigma <= age < 300 * sigma + 2 else 0.0
        return burst + math.exp(-(((math.log(age) - self.mu[node]) / sigma) ** 2) / 2) / age


def test_each_nodes_own_peak_and_burst(p_value):
    steps, picks = 1500, 40
    model = netevo.Model([Poll(picks, power=0, by_age=True), OwnPeak()])
    run = model.run(steps=steps, start_nodes=1, seed=1)
    mu, sigma = run.state["mu"], run.state["sigma"]
    ages = np.arange(1, steps + 1)[:, None] - run.birth_steps + 1  # by step and node
    is_born, ages = ages > 0, np.maximum(ages, 1)

    def test(width):
        weights = np.exp(-(((np.log(ages) - mu) / sigma) ** 2) / 2) / ages
        weights = is_born * (weights + 0.3 * ((300 * sigma <= ages) & (ages < 300 * sigma + width)))
        chances = weights / weights.sum(axis=1, keepdims=True)
        return p_value(run.state["votes"], picks * np.bincount(ages.ravel() - 1, chances.ravel()))

    assert test(2) > AGREES
    assert test(1) < DIFFERS
