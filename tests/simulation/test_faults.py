"""Buggy plugins: an error with the plugin, the step and the value, and never a crash."""

import math
import random
import re

import attrs
import igraph
import numpy as np
import pytest

import netevo
import netevo.testing
from netevo_plugins import ExternalAddition, NodeDeletion

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "uncompiled"])
NODE_METHODS = ["degree", "age", "neighbors", "random_neighbor", "has_edge", "add_edge"]
NODE_METHODS += ["remove_node", "read state", "write state"]


def failure(mechanism, compiled=True):
    with pytest.raises(netevo.PluginError) as caught:
        netevo.Model([ExternalAddition(c=2), mechanism]).run(steps=50, seed=1, compile=compiled)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@attrs.frozen
class Buggy:
    action: str
    id: int = 0
    before: str = ""
    table: tuple = (1, 2)
    mark = netevo.node_state()

    @netevo.hookimpl
    def netevo_step(self, net):
        if net.step != 7:
            return
        if self.before == "remove_node":
            net.remove_node(self.id)
        elif self.before == "remove_edge":
            net.remove_edge(self.id)
        elif self.before == "remove_end":
            net.remove_node(net.ends(self.id)[1])
        action = self.action
        if action == "degree":
            net.degree(self.id)
        elif action == "age":
            net.age(self.id)
        elif action == "neighbors":
            net.neighbors(self.id)
        elif action == "random_neighbor":
            net.random_neighbor(self.id)
        elif action == "has_edge":
            net.has_edge(self.id, 0)
        elif action == "add_edge":
            net.add_edge(0, self.id)
        elif action == "remove_node":
            net.remove_node(self.id)
        elif action == "read state":
            self.mark[0] = self.mark[self.id]
        elif action == "write state":
            self.mark[self.id] = 1
        elif action == "ends":
            net.ends(self.id)
        elif action == "remove_edge":
            net.remove_edge(self.id)
        elif action == "divide":
            self.mark[0] = 1 / self.id
        elif action == "index":
            self.mark[0] = self.table[self.id]
        elif action == "index neighbors":
            self.mark[0] = net.neighbors(0)[self.id]
        elif action == "round":
            net.round(self.id)
        else:
            raise ValueError("my own message")


@both_ways
@pytest.mark.parametrize("action", [*NODE_METHODS, "ends", "remove_edge"])
def test_unknown_id(action, compiled):
    kind = "node" if action in NODE_METHODS else "edge"
    for number in (-1, 1000, 2**32, -(2**40)):
        said = failure(Buggy(action, number), compiled)
        assert said.startswith(f"plugin buggy, step 7: there is no {kind} {number} ")
        assert re.search(r"\(test_faults.py, line \d+\)$", said)


@both_ways
@pytest.mark.parametrize("action", NODE_METHODS)
def test_dead_node(action, compiled):
    said = failure(Buggy(action, 4, "remove_node"), compiled)
    assert said.startswith("plugin buggy, step 7: node 4 is dead")


@both_ways
@pytest.mark.parametrize("action", ["ends", "remove_edge"])
@pytest.mark.parametrize("before", ["remove_edge", "remove_end"])
def test_dead_edge(action, before, compiled):
    said = failure(Buggy(action, 5, before), compiled)
    assert said.startswith("plugin buggy, step 7: edge 5 is dead")


@both_ways
@pytest.mark.parametrize(
    ("action", "value", "expected"),
    [
        ("raise", 0, "ValueError: my own message"),
        ("divide", 0, "ZeroDivisionError"),
        ("index", 10**9, "IndexError"),
        ("index neighbors", -(10**9), "IndexError"),
        ("round", -3, "cannot do something -3 times"),
    ],
)
def test_exception(action, value, expected, compiled):
    assert failure(Buggy(action, value), compiled).startswith(f"plugin buggy, step 7: {expected}")


def test_the_buggy_hook_above_is_compiled():
    netevo.testing.check(netevo.Model([ExternalAddition(), Buggy("age")]), must_compile=True)


@attrs.frozen
class BadWeight:
    value: float

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return self.value if net.degree(node) > 4 else 1.0


@both_ways
@pytest.mark.parametrize("value", [math.nan, -1.0, math.inf, -math.inf, -1e-300])
def test_bad_weight(value, compiled):
    said = failure(BadWeight(value), compiled)
    assert re.match(rf"plugin bad-weight, step \d+: node \d+ has weight {value:g},", said)


class Forgetful:
    @netevo.hookimpl
    def netevo_weight(self, net, node):
        if net.degree(node) < 5:
            return 1.0


class Wordy:
    @netevo.hookimpl
    def netevo_weight(self):
        return "heavy"


class HalfANode:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(0, 1.5)


class TakesTrueForAnEdge:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.remove_edge(net.add_edge(0, 2))


class Typo:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_link(0, 1)


class Exits:
    @netevo.hookimpl
    def netevo_step(self):
        raise SystemExit(0)


class Bottomless:
    @netevo.hookimpl
    def netevo_step(self, net):
        self.netevo_step(net)


class Breeds:
    @netevo.hookimpl
    def netevo_node_added(self, net):
        net.add_node()


class BadSnapshot:
    every = 10

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        net.remove_node(graph.vcount())


class ReadsTheClock:
    @netevo.hookimpl
    def netevo_weight(self, net):
        return 1 / net.step


class ReadsNeighbors:
    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return len(net.neighbors(node))


class ReadsAnotherNode:
    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return net.degree(node) / net.degree(0)


class ReadsItsId:
    @netevo.hookimpl
    def netevo_weight(self, node):
        return 1 + node % 2


class RandomWeight:
    @netevo.hookimpl
    def netevo_weight(self):
        return random.random()


class WritesState:
    seen = netevo.node_state()

    @netevo.hookimpl
    def netevo_weight(self, node):
        self.seen[node] = 1
        return 1.0


class DriftingWeight:
    def __init__(self):
        self.heat = [1.0]

    @netevo.hookimpl
    def netevo_step(self):
        self.heat[0] += 1

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return net.degree(node) ** (1 / self.heat[0])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Forgetful, "None"),
        (Wordy, "'heavy'"),
        (HalfANode, "step 1: 1.5 is not a whole number"),
        (TakesTrueForAnEdge, "step 1: True"),
        (Typo, "add_link"),
        (Exits, "step 1: SystemExit"),
        (Bottomless, "step 1: RecursionError"),
        (Breeds, "do that in netevo_step"),
        (BadSnapshot, "step 10: there is no node 13"),
        (ReadsTheClock, "netevo_snapshot"),
        (ReadsNeighbors, "netevo_snapshot"),
        (ReadsAnotherNode, "netevo_snapshot"),
        (ReadsItsId, "netevo_snapshot"),
        (RandomWeight, "Draw in netevo_node_added"),
        (WritesState, "cannot change node state"),
        (DriftingWeight, "netevo_snapshot"),
    ],
)
def test_mistake_names_the_plugin_and_the_cause(kind, expected):
    said = failure(kind())
    assert said.startswith(f"plugin {netevo.Part.of(kind()).name}")
    assert expected in said


def test_failed_run_is_one_line_and_loses_nothing(cli, write, tmp_path):
    write(
        "mine.py",
        """
        import netevo
        class Late:
            @netevo.hookimpl
            def netevo_step(self, net):
                net.degree(net.step // 40 * 1000)
        @netevo.hookimpl
        def netevo_mechanisms():
            return {"late": Late}
        """,
    )
    old = write("net.csv", "source,target\n0,1\n")
    result = cli("run --plugin mine.py --external --late -n 99 --out net.csv --events log.csv")
    assert result.exit_code == 2
    assert result.stderr.splitlines()[-1].startswith("netevo: error: plugin late, step 40: ")
    assert old.read_text() == "source,target\n0,1\n"
    assert {path.name for path in tmp_path.iterdir()} == {"mine.py", "net.csv"}


def test_a_failure_spoils_neither_the_run_it_continued_nor_later_ones():
    growth = netevo.Model([ExternalAddition(c=2), NodeDeletion(r=0.3)])
    run = growth.run(steps=5, seed=1)
    with pytest.raises(netevo.PluginError):
        run.resume(netevo.Model([ExternalAddition(), Buggy("age", 2, "remove_node")]), steps=5)
    assert np.array_equal(run.resume(steps=95).edges, growth.run(steps=100, seed=1).edges)


@attrs.frozen
class Meddler:
    """Changes the hub's edges while it loops over them."""

    action: str

    @netevo.hookimpl
    def netevo_step(self, net):
        if self.action == "remove_edge":
            for edge in net.edges_of(0):
                net.remove_edge(edge)
            return
        for leaf in net.neighbors(0):
            if self.action == "remove_node":
                net.remove_node(leaf)
            elif len(net.neighbors(0)) > 0:  # fills the buffer that the outer loop reads
                net.add_edge(0, leaf)


@both_ways
@pytest.mark.parametrize(
    ("action", "degrees"),
    [("add_edge", [600] + [2] * 300), ("remove_edge", [0] * 301), ("remove_node", [0])],
)
def test_changing_edges_while_looping_over_them_is_safe(action, degrees, compiled):
    model = netevo.Model([Meddler(action)])
    run = model.run(steps=1, start=igraph.Graph.Star(301), compile=compiled)
    assert run.degrees.tolist() == degrees


def test_net_kept_past_its_run_does_not_crash(write, python):
    write(
        "keeper.py",
        """
        import gc
        import netevo
        kept = []
        class Keeper:
            @netevo.hookimpl
            def netevo_step(self, net):
                kept.append(net)
                net.add_edge(net.add_node(), 0)
        run = netevo.Model([Keeper()]).run(steps=20_000, seed=1)
        edges = run.edges.copy()
        gc.collect()
        for use in (lambda net: net.remove_edge(5), lambda net: net.neighbors(0)):
            try:
                use(kept[0])
            except netevo.NetevoError:
                print("refused")
        assert (run.edges == edges).all()
        """,
    )
    result = python("keeper.py")
    assert (result.returncode, result.stdout) == (0, "refused\nrefused\n"), result.stderr
