import attrs
import numpy as np

import netevo

FIG2B = netevo.Model.load("fig2b").with_values({"fitness.distribution": "uniform"})


@attrs.frozen
class Recorder:
    every: int = 37
    seen: list = attrs.Factory(list)
    rank = netevo.node_state()

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        same_degrees = graph.degree() == [net.degree(node) for node in range(net.node_count)]
        same_edges = all(set(net.ends(edge.index)) == set(edge.tuple) for edge in graph.es)
        self.seen.append((net.step, same_degrees and same_edges, net.random()))
        for node in range(net.node_count):
            self.rank[node] = net.birth_number(node)


def test_a_snapshot_shares_ids_with_its_graph_and_recording_leaves_no_trace():
    recorder = Recorder()
    watched = netevo.Model([*FIG2B.given, recorder]).run(steps=370, seed=1)
    assert [(step, same) for step, same, _ in recorder.seen] == [
        (37 * n, True) for n in range(1, 11)
    ]
    assert np.array_equal(watched.edges, FIG2B.run(steps=370, seed=1).edges)
    assert np.array_equal(watched.state["rank"], watched.node_ids)


@attrs.frozen
class Pruner:
    every: int = 100

    @netevo.hookimpl
    def netevo_snapshot(self, graph, net):
        for node in set(range(graph.vcount())) - set(max(graph.components(), key=len)):
            net.remove_node(node)


def test_a_snapshot_can_change_the_network(tmp_path, replays_to):
    model = netevo.Model([*FIG2B.with_values({"node-deletion.r": 0.7}).given, Pruner()])
    run = model.run(steps=2000, seed=1, events=tmp_path / "events.csv")
    assert run.graph.is_connected()
    assert not netevo.Model(model.given[:-1]).run(steps=2000, seed=1).graph.is_connected()
    assert replays_to(tmp_path / "events.csv", run)
    assert np.array_equal(model.run(steps=2000, seed=1, compile=False).edges, run.edges)
