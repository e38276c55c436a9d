"""What release 0.1 wrote still opens whole, and what its manual imports is where it was."""

import csv
import json
import pkgutil
from pathlib import Path

import pytest

import netevo
from netevo.experiments.results import Sweep

STORED = Path(__file__).parent / "stored"
ENDINGS = "csv csv.gz tsv txt edges edgelist graphml gml net pajek npz"
RELEASED_NAMES = {
    "netevo": "History InputError Kernel Model NetevoError Network NodeState Part Plan PluginError "
    "Prediction Rates Run TheoryEntry __version__ ensemble fit hookimpl kernel load_checkpoint "
    "load_plugin node_state on param phase_diagram read_events read_network replay sweep tail "
    "validate",
    "netevo.experiments.results": "Sweep",
    "netevo.plots.canvas": "GREY figure save",
    "netevo.plots.degrees": "draw_counts draw_theory label_axes plot_degrees",
    "netevo.plots.network": "draw_network",
    "netevo.testing": "check",
    "netevo.theory": "registered",
    "netevo_plugins": "Aging EdgeDeletion ExternalAddition Fitness InternalAddition NodeDeletion",
}


@pytest.mark.parametrize("module", RELEASED_NAMES)
def test_released_names_are_where_they_were(module):
    for name in RELEASED_NAMES[module].split():
        pkgutil.resolve_name(f"{module}:{name}")


@pytest.mark.parametrize("ending", ENDINGS.split())
def test_released_network_opens_whole(ending):
    """It has awkward names, an isolated node, a loop, parallel edges and node state."""
    network = netevo.read_network(STORED / "networks-1" / f"net.{ending}")
    assert network.names == ["Zoë", "a,b", "007", "R&D<1>", "東京", "alone", "8", "9"]
    assert network.directed
    assert network.edges.T.tolist() == [[0, 0, 1, 2, 3, 4, 6, 7], [1, 1, 2, 0, 3, 0, 0, 0]]
    assert {name: values.tolist() for name, values in network.node_attributes.items()} == {
        "fitness": [
            0.5698509256972616,
            0.6402503032618138,
            0.9024044226338835,
            0.6804688804461182,
            0.19236993145703962,
            0.9737134289512285,
            0.2679089671292789,
            0.7517215502498599,
        ]
    }
    assert network.metadata == {
        "model": "--external c=1 --fitness distribution=uniform --directed",
        "seed": 1,
        "netevo_version": "0.1.0",
        "steps": 2,
    }


def test_released_sweep_table_opens_whole():
    path = STORED / "sweep-1.csv"
    table = Sweep.load(path)
    record = json.loads(path.with_suffix(".csv.json").read_text(encoding="utf-8"))
    kinds = {"int": int, "float": float, "str": str}
    assert list(table) == [
        {name: kinds[record["columns"][name]](cell) if cell else None for name, cell in row.items()}
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    ]
    described = record.keys() - {"netevo_sweep", "columns"}
    assert {key: table.record[key] for key in described} == {key: record[key] for key in described}
