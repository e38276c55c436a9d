"""Random sequences of `net` calls, and random models, against a plain reference."""

from collections import Counter

import attrs
import numpy as np
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import netevo
from netevo_plugins import (
    Aging,
    EdgeDeletion,
    ExternalAddition,
    Fitness,
    InternalAddition,
    NodeDeletion,
    Rewiring,
)

quick = settings(
    deadline=None, derandomize=True, database=None, max_examples=60, phases=[Phase.generate]
)
ADD_NODE, ADD_EDGE, REMOVE_EDGE, REMOVE_NODE, ASK_DEGREE, ASK_EDGE, ASK_NEIGHBORS, ASK_COUNT = (
    range(8)
)
CALLS_PER_STEP = 3


@attrs.frozen
class Script:
    """Plays calls, given by birth number, and fails if an answer differs from the expected one."""

    calls: np.ndarray

    def _find(self, net, number):
        while True:
            node = net.random_node()
            if net.birth_number(node) == number:
                return node

    @netevo.hookimpl
    def netevo_step(self, net):
        for call in range((net.step - 1) * CALLS_PER_STEP, net.step * CALLS_PER_STEP):
            kind, expected = self.calls[4 * call], self.calls[4 * call + 3]
            u = self._find(net, self.calls[4 * call + 1])
            v = self._find(net, self.calls[4 * call + 2])
            answer = 0
            if kind == ADD_NODE:
                answer = net.birth_number(net.add_node())
            elif kind == ADD_EDGE:
                answer = int(net.add_edge(u, v))
            elif kind == REMOVE_EDGE:
                for edge in net.edges_of(u)[:1]:
                    source, target = net.ends(edge)
                    answer = 1 + net.birth_number(source) + 1000 * net.birth_number(target)
                    net.remove_edge(edge)
            elif kind == REMOVE_NODE and net.node_count > 1:
                net.remove_node(u)
            elif kind == ASK_DEGREE:
                answer = net.degree(u) + 1000 * net.in_degree(u) + 10**6 * net.age(u)
            elif kind == ASK_EDGE:
                answer = int(net.has_edge(u, v))
            elif kind == ASK_NEIGHBORS:
                for other in net.neighbors(u):
                    answer = (31 * answer + net.birth_number(other) + 1) % 1_000_003
            elif kind == ASK_COUNT:
                answer = net.edge_count + 1000 * net.node_count
            if answer != expected:
                raise ValueError("the answer differs from the reference")


class Reference:
    def __init__(self, simple, directed):
        self.simple, self.directed = simple, directed
        self.born, self.edges, self.births = {0: 0, 1: 0}, [(1, 0)], 2

    def joined(self, u, v):
        return (u, v) in self.edges or (not self.directed and (v, u) in self.edges)

    def play(self, step, kind, u, v):
        ends = [pair[1 - side] for pair in self.edges for side in (0, 1) if pair[side] == u]
        if kind == ADD_NODE:
            self.born[self.births] = step
            self.births += 1
            return self.births - 1
        if kind == ADD_EDGE and not (self.simple and (u == v or self.joined(u, v))):
            self.edges.append((u, v))
            return 1
        if kind == REMOVE_EDGE and ends:
            edge = next(pair for pair in self.edges if u in pair)
            self.edges.remove(edge)
            return 1 + edge[0] + 1000 * edge[1]
        if kind == REMOVE_NODE and len(self.born) > 1:
            del self.born[u]
            self.edges = [pair for pair in self.edges if u not in pair]
        if kind == ASK_DEGREE:
            arriving = sum(target == u for _, target in self.edges) if self.directed else len(ends)
            return len(ends) + 1000 * arriving + 10**6 * (step - self.born[u] + 1)
        if kind == ASK_NEIGHBORS:
            return sum((end + 1) * 31**power for power, end in enumerate(ends[::-1])) % 1_000_003
        if kind == ASK_COUNT:
            return len(self.edges) + 1000 * len(self.born)
        return int(kind == ASK_EDGE and self.joined(u, v))


kinds = st.sampled_from([ADD_NODE, ADD_NODE, ADD_EDGE, ADD_EDGE, ADD_EDGE, *range(8)])
moves = st.lists(
    st.tuples(kinds, st.integers(0, 50), st.integers(0, 50)), min_size=30, max_size=150
)


@quick
@given(moves, st.booleans(), st.booleans(), st.booleans())
def test_any_sequence_of_calls_matches_the_reference(moves, simple, directed, compile):
    reference, calls = Reference(simple, directed), []
    steps = len(moves) // CALLS_PER_STEP
    for number, (kind, first, second) in enumerate(moves[: steps * CALLS_PER_STEP]):
        living = list(reference.born)
        u, v = living[-1 - first % len(living)], living[second % len(living)]
        calls += [kind, u, v, reference.play(number // CALLS_PER_STEP + 1, kind, u, v)]
    model = netevo.Model([Script(np.array(calls))], simple=simple, directed=directed)
    run = model.run(steps=steps, seed=1, compile=compile)
    assert run.node_ids.tolist() == list(reference.born)
    assert run.birth_steps.tolist() == list(reference.born.values())
    assert list(map(tuple, run.node_ids[run.edges].tolist())) == reference.edges


amounts = st.sampled_from([0, 0.4, 1, 2.5])
powers = st.sampled_from([0, 0.5, 1, 1, 1.7])
mechanisms = st.lists(
    st.one_of(
        st.builds(InternalAddition, m=amounts, s=amounts, alpha=powers),
        st.builds(NodeDeletion, r=st.sampled_from([0.2, 0.9, 1, 1.3]), alpha=powers),
        st.builds(EdgeDeletion, q=st.sampled_from([0.3, 1]), m=amounts, alpha=powers),
        st.builds(Rewiring, w=amounts, a=amounts, alpha=powers),
        st.builds(Aging, nu=st.sampled_from([-1, 0.5]), tau=st.sampled_from([None, 20])),
        st.builds(Fitness),
    ),
    unique_by=type,
)
externals = st.builds(ExternalAddition, c=st.sampled_from([0.5, 1, 3]), a=amounts, alpha=powers)


class Watcher:
    """Looks at everything, at every step, which switches the indices on."""

    def __init__(self):
        self.agreed = []

    def next_step(self, after):
        return after + 1

    def observe(self, moment):
        run = moment.run()
        degrees = moment.degrees_of(run.node_ids)
        self.agreed.append(moment.edge_count == run.edge_count and (degrees == run.degrees).all())


@quick
@given(
    externals, mechanisms, st.booleans(), st.booleans(), st.integers(0, 2**40), st.integers(1, 79)
)
def test_any_composition_gives_one_network_however_it_is_run(
    tmp_path_factory, replays_to, external, others, simple, directed, seed, pause
):
    model = netevo.Model([external, *others], simple=simple, directed=directed)
    folder, start = tmp_path_factory.mktemp("run"), {"seed": seed, "start_nodes": 12}
    run, watcher = model.run(steps=80, **start), Watcher()
    paused = model.run(steps=pause, **start)
    assume(paused.node_count)
    paused.save_checkpoint(folder / "paused.npz")
    for other in (
        model.run(steps=80, compile=False, **start),
        model.run(steps=80, observers=[watcher], events=folder / "events.csv", **start),
        netevo.load_checkpoint(folder / "paused.npz").resume(steps=80 - pause),
    ):
        assert np.array_equal(other.edges, run.edges)
        assert np.array_equal(other.node_ids, run.node_ids)
        assert other.counts == run.counts
    assert all(watcher.agreed)
    assert replays_to(folder / "events.csv", run)

    assert run.degrees.sum() == 2 * run.edge_count
    pairs = Counter(tuple(edge if directed else sorted(edge)) for edge in run.edges.tolist())
    assert run.parallel_edges == run.edge_count - len(pairs)
    assert run.loops == sum(count for (u, v), count in pairs.items() if u == v)
