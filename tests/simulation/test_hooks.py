"""What each hook is given, and when: weights, node state, snapshots and outside randomness."""

import random

import attrs
import numpy as np
import pytest

import netevo
from netevo_plugins import ExternalAddition, InternalAddition, NodeDeletion

SHARED = np.random.default_rng()
CHURN = [ExternalAddition(c=2, a=1), NodeDeletion(r=0.5)]


class FromRandom:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.add_node(), random.randrange(net.node_count))


class FromNumpy:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.add_node(), np.random.randint(net.node_count))


class FromGlobalGenerator:
    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.add_node(), SHARED.integers(net.node_count))


class FromOwnGenerator:
    def __init__(self):
        self.generator = np.random.default_rng()

    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.add_node(), self.generator.integers(net.node_count))


class FromScipy:
    @netevo.hookimpl
    def netevo_step(self, net):
        from scipy import stats

        net.add_edge(net.add_node(), stats.randint.rvs(0, net.node_count))


class FromIgraph:
    every = 1

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        net.add_edge(net.add_node(), graph.random_walk(graph.vcount() - 1, 2)[-1])


@pytest.mark.parametrize(
    "kind", [FromRandom, FromNumpy, FromGlobalGenerator, FromOwnGenerator, FromScipy, FromIgraph]
)
def test_outside_randomness_repeats_with_the_seed(kind):
    def edges(seed, **options):
        random.seed()
        np.random.seed()
        return netevo.Model([kind()]).run(steps=40, seed=seed, **options).edges.tolist()

    assert edges(1) == edges(1) == edges(1, compile=False) != edges(2)
    staged = netevo.Model([kind()]).run(steps=15, seed=1).resume(steps=25)
    assert staged.edges.tolist() == edges(1)


def test_a_run_leaves_the_callers_generators_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()
    netevo.Model([FromRandom(), FromNumpy()]).run(steps=10, seed=1)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


@attrs.frozen
class Stamp:
    number = netevo.node_state(-1)
    untouched = netevo.node_state(7)

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        self.number[node] = net.birth_number(node)


def test_state_stays_with_its_node_through_deletion():
    run = netevo.Model([*CHURN, Stamp()]).run(steps=5000, start_nodes=20, seed=1)
    assert run.node_count < run.node_ids.max()
    assert run.state["number"].tolist() == run.node_ids.tolist() == run.graph.vs["number"]
    assert set(run.state["untouched"]) == {7}


@attrs.frozen
class OnlyOld:
    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1.0 if net.age(node) > 1000 else 1e-12


def test_a_weight_spares_deletion_unless_told():
    model = netevo.Model([*CHURN, InternalAddition(), OnlyOld()])
    assert [n for n, text in model.kernel_formulas().items() if "only-old" in text] == [
        "external",
        "internal",
    ]
    aimed = netevo.Model([*CHURN, netevo.on(OnlyOld(), "node-deletion")])
    first = aimed.run(steps=1500, start_nodes=2000, seed=1)
    later = first.resume(steps=300)
    lost = np.isin(first.node_ids, later.node_ids, invert=True)
    assert lost.sum() > 100
    assert first.birth_steps[lost].max() <= 800


def test_a_weight_on_no_kernel_is_refused():
    with pytest.raises(netevo.InputError, match="multiplies no kernel"):
        netevo.Model([NodeDeletion(r=1), OnlyOld()])
    with pytest.raises(netevo.InputError, match="did you mean external"):
        netevo.Model([*CHURN, netevo.on(OnlyOld(), "externl")])


@attrs.frozen
class Recorder:
    every: int
    seen: list = attrs.Factory(list)

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        assert graph.degree() == [net.degree(node) for node in range(net.node_count)]
        assert all(set(net.ends(edge.index)) == set(edge.tuple) for edge in graph.es)
        assert graph.vs["number"] == [net.birth_number(node) for node in range(net.node_count)]
        self.seen.append(net.step)


def test_snapshots_share_ids_with_net_and_leave_no_trace():
    recorder = Recorder(every=70)
    watched, unwatched = (
        netevo.Model([*CHURN, Stamp(), *more]).run(steps=300, start_nodes=20, seed=1)
        for more in ([recorder], [])
    )
    assert recorder.seen == [70, 140, 210, 280]
    assert watched.edges.tolist() == unwatched.edges.tolist()


class KeepTheGiant:
    every = 100

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        for component in sorted(graph.components(), key=len)[:-1]:
            for node in component:
                net.remove_node(node)


def test_snapshot_changes_the_network(tmp_path):
    log, options = tmp_path / "log.csv", {"steps": 500, "start_nodes": 20, "seed": 1}
    run = netevo.Model([*CHURN, KeepTheGiant()]).run(events=log, **options)
    assert run.graph.is_connected()
    assert not netevo.Model(CHURN).run(**options).graph.is_connected()
    assert netevo.replay(log).node_count == run.node_count


class Spotlight:
    """Only the node that was youngest at the last snapshot has weight."""

    every = 50
    lit = netevo.node_state()

    @netevo.hookimpl
    def netevo_snapshot(self, graph):
        for node in range(graph.vcount()):
            self.lit[node] = node == graph.vcount() - 1

    @netevo.hookimpl
    def netevo_weight(self, node):
        return self.lit[node]


def test_state_from_a_snapshot_steers_the_very_next_pick():
    run = netevo.Model([ExternalAddition(), Spotlight()]).run(steps=300, seed=1)
    source_steps, target_steps = run.birth_steps[run.edges[51:]].T
    assert target_steps.tolist() == ((source_steps - 1) // 50 * 50).tolist()


@attrs.frozen
class Follower:
    every: int = 10
    leader: int = 0

    @netevo.hookimpl
    def netevo_step(self, net):
        net.add_edge(net.add_node(), self.leader)

    @netevo.hookimpl
    def netevo_snapshot(self, graph):
        object.__setattr__(self, "leader", graph.vcount() - 1)


def test_a_step_sees_what_a_snapshot_assigned():
    run = netevo.Model([Follower()]).run(steps=30, start_nodes=1)
    assert run.edges[:, 1].tolist() == [0] * 10 + [10] * 10 + [20] * 10


class Retuned:
    every = 200

    def __init__(self):
        self.of_leaves = np.ones(1)

    @netevo.hookimpl
    def netevo_snapshot(self):
        self.of_leaves[0] = 0

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return self.of_leaves[0] if net.degree(node) == 1 else 1.0


def test_a_weight_follows_an_array_that_a_snapshot_changed_or_is_refused():
    try:
        run = netevo.Model([ExternalAddition(), Retuned()]).run(steps=400, seed=1)
    except netevo.PluginError as error:
        assert "node state" in str(error)
    else:
        leaves = np.flatnonzero(np.bincount(run.edges[:201].ravel()) == 1)
        assert set(run.degrees[leaves]) == {1}


@pytest.mark.parametrize("every", [0, -5, 2.5])
def test_bad_snapshot_interval(every):
    with pytest.raises(netevo.InputError, match=f"every={every}"):
        netevo.Model([*CHURN, Recorder(every)]).run(steps=5)
