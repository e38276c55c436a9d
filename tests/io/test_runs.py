"""Files from real runs, through the command line."""

import json

import numpy as np
import pytest

import netevo

MODEL = "--model fig2b --fitness --rewiring w=0.3 -n 300 --seed 1"


@pytest.mark.parametrize("directed", ["", "--directed"])
def test_the_log_replays_to_the_saved_network(cli, directed):
    summary = json.loads(cli(f"run {MODEL} {directed} --out n.csv --events e.csv.gz --json").stdout)
    saved, replayed = netevo.read_network("n.csv"), netevo.replay("e.csv.gz")
    assert (saved.node_count, saved.edge_count) == (summary["nodes"], summary["edges"])
    assert np.bincount(saved.degrees()).tolist() == summary["degree_counts"]
    assert (replayed.names, replayed.directed) == (saved.names, bool(directed))
    assert sorted(replayed.edges.tolist()) == sorted(saved.edges.tolist())
    assert saved.metadata["seed"] == replayed.metadata["seed"] == 1
    assert saved.node_attributes["fitness"].std() > 0


@pytest.mark.parametrize("ending", ["csv", "tsv", "graphml", "gml", "net", "npz"])
def test_a_starting_graphs_labels_survive_the_run(cli, tmp_path, ending):
    (tmp_path / "start.csv").write_text("From;To\n007;7\n7;Zoë\nZoë;Anna B\n", encoding="utf-8")
    assert (
        cli(f"run --external c=2 --start start.csv -n 50 --seed 1 --out n.{ending}").exit_code == 0
    )
    grown = netevo.read_network(f"n.{ending}")
    assert grown.names[:4] == ["007", "7", "Anna B", "Zoë"]
    assert len(set(grown.names)) == 50
