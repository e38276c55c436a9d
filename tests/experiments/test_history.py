import csv
import os

import numpy as np
import pytest

import netevo

BA = netevo.Model.load("ba")
FIG2B = netevo.Model.load("fig2b")


def recorded(model=BA, steps=100, **options):
    history = netevo.History(**options)
    return history, model.run(steps=steps, seed=1, observers=[history])


@pytest.mark.parametrize(
    ("schedule", "steps"),
    [
        ({"every": 40}, [0, 40, 80, 120, 150]),
        ({"every": 50}, [0, 50, 100, 150]),
        ({"per_decade": 3}, [0, 1, 2, 5, 10, 22, 46, 100, 150]),
        ({"at": [90, 7, 7, 999]}, [0, 7, 90, 150]),
    ],
)
def test_schedules(schedule, steps):
    assert recorded(steps=150, **schedule)[0].values("step") == steps


@pytest.mark.parametrize("extra", [{}, {"aging.nu": 0.5}])
def test_recording_never_changes_the_network(extra):
    model = FIG2B.with_values(extra)
    options = {"measures": ["clustering"], "track": [0, 50], "snapshots": True, "every": 97}
    _, run = recorded(model, steps=3000, **options)
    assert np.array_equal(run.edges, model.run(steps=3000, seed=1).edges)


def test_each_row_is_the_network_of_a_run_that_stopped_there():
    track = range(0, 600, 20)
    history, _ = recorded(FIG2B, 600, measures="max_degree", track=track, snapshots=True, every=200)
    for row in list(history)[1:]:
        run = FIG2B.run(steps=row["step"], seed=1)
        assert (row["nodes"], row["edges"]) == (run.node_count, run.edge_count)
        assert (row["mean_degree"], row["max_degree"]) == (run.mean_degree, run.degrees.max())
        assert history.snapshots[row["step"]].get_edgelist() == run.graph.get_edgelist()
        alive = dict(zip(run.node_ids.tolist(), run.degrees.tolist(), strict=True))
        assert [row[f"degree_{node}"] for node in track] == [alive.get(node) for node in track]
    assert np.isnan([degrees[-1] for degrees in history.trajectories.values()]).any()


def test_one_history_follows_a_run_through_its_stages_but_not_into_another_run():
    history, run = recorded(every=40)
    run.resume(steps=50, observers=[history])
    assert history.values("step") == [0, 40, 80, 100, 120, 150]
    with pytest.raises(netevo.InputError, match="another run"):
        BA.run(steps=10, observers=[history])


def test_a_failing_measure_is_named():
    with pytest.raises(netevo.PluginError, match="odd failed at step 0: ZeroDivisionError"):
        recorded(measures={"odd": lambda run: 1 / run.steps})


def test_the_run_command_records(cli):
    result = cli(
        "run --model fig2b --steps 200 --seed 1 --every 100 --history h.csv --track 0,150",
        "--measure giant_component --snapshots net.gml --history-plot h.png",
    )
    assert result.exit_code == 0
    assert set(os.listdir()) == {
        "h.csv",
        "h.csv.json",
        "h.png",
        "net-0.gml",
        "net-100.gml",
        "net-200.gml",
    }
    with open("h.csv") as file:
        middle = list(csv.DictReader(file))[1]
    assert (middle["step"], middle["degree_150"]) == ("100", "")
    assert netevo.read_network("net-100.gml").edge_count == int(middle["edges"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--measure clustering", "--history"),
        ("--every 5", "--history"),
        ("--history h.csv --every 0", "every=0"),
        ("--history h.csv --every 5 --per-decade 5", "not both"),
        ("--history h.csv --track hub", "track=hub"),
        ("--history h.csv --measure size", "unknown measure"),
        ("--history h.txt", ".csv"),
        ("--snapshots missing/net.gml", "no folder"),
    ],
)
def test_the_run_command_refuses_before_it_runs(cli, arguments, message):
    result = cli("run --model ba -n 50", arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert os.listdir() == []
