"""Awkward names are kept, stay text in a spreadsheet, or are refused before any work."""

import csv
import json

import igraph
import networkx as nx
import numpy as np
import pytest

import netevo
from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.experiments.results import Sweep
from netevo.io.networks import read_network, write_network
from netevo_plugins import ExternalAddition

FORMULAS = ["=SUM(A1)", "=1", "+f(1)", "-2+3|x", "@Sheet!A1", "-a[1]"]
HARMLESS = ["-3", "+44 20", "@name", "a=b(c)", "'tis", "'"]
LOOK_ESCAPED = ["'=1", "''=1", "'+f(1)"]


def chain(names, **attributes):
    edges = [(n, n + 1) for n in range(len(names) - 1)]
    return NetworkData(len(names), edges, labels=names, node_attributes=attributes)


def cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        return {cell for row in rows for cell in row}


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".net"])
def test_formulas_stay_text_and_come_back(tmp_path, caplog, ending):
    names = FORMULAS + HARMLESS + LOOK_ESCAPED
    data = chain(names, **{"=head()": np.array(names[::-1], dtype=object)})
    write_network(data, tmp_path / f"net{ending}")
    assert "spreadsheet" in caplog.text
    for sheet in tmp_path.glob("*.?sv"):
        assert not cells(sheet) & {*FORMULAS, "=head()"}
        assert cells(sheet) >= {*HARMLESS, *(f"'{name}" for name in FORMULAS)}
    back = read_network(tmp_path / f"net{ending}")
    assert back.names == names
    assert back.node_attributes["=head()"].tolist() == names[::-1]


def test_an_apostrophe_that_netevo_did_not_add_is_kept(tmp_path, caplog):
    path = tmp_path / "net.csv"
    path.write_text("source,target\n'=1,=1\n", encoding="utf-8")
    assert read_network(path).names == ["'=1", "=1"]
    record = {"netevo_format": 1, "directed": False, "rows": 1}
    (tmp_path / "net.csv.meta.json").write_text(json.dumps(record), encoding="utf-8")
    assert read_network(path).names == ["'=1", "=1"]
    write_network(chain(LOOK_ESCAPED), path)
    assert cells(path) >= {*LOOK_ESCAPED} and not caplog.text
    assert read_network(path).names == LOOK_ESCAPED


def test_formulas_in_an_event_log(tmp_path):
    model = netevo.Model([netevo.Part("=grow()", ExternalAddition(c=1))])
    model.run(5, events=tmp_path / "log.csv")
    assert "'=grow()" in cells(tmp_path / "log.csv")
    assert netevo.read_events(tmp_path / "log.csv").mechanisms == ("=grow()",)


@pytest.mark.parametrize("name", ["table.csv", "table.tsv"])
def test_formulas_in_a_sweep_table(tmp_path, caplog, name):
    rows = [(text, -1.5) for text in FORMULAS + HARMLESS + LOOK_ESCAPED]
    record = {"seed": 1, "vary": {}, "measures": []}
    Sweep(["error", "=mine()"], rows, record).save(tmp_path / name)
    assert "spreadsheet" in caplog.text
    assert not cells(tmp_path / name) & {*FORMULAS, "=mine()"}
    back = Sweep.load(tmp_path / name)
    assert (back.columns, back.rows, back.record) == (("error", "=mine()"), rows, record)


@pytest.mark.parametrize("ending", [".csv", ".tsv", ".graphml", ".gml", ".net", ".npz"])
def test_one_empty_name_costs_no_other(tmp_path, ending):
    start = igraph.Graph(
        [(0, 1), (1, 1), (2, 1), (3, 1)], vertex_attrs={"name": ["a", "", "c", "d"]}
    )
    run = netevo.Model.load("ba").run(steps=0, start=start)
    run.save(tmp_path / f"net{ending}")
    back = read_network(tmp_path / f"net{ending}")
    assert (back.names, back.edge_count) == (["a", "", "c", "d"], 4)


def test_several_missing_names_cost_no_other():
    start = igraph.Graph(4, vertex_attrs={"name": ["a", "", None, "d"]})
    assert read_network(start).names == ["a", "unnamed-1", "unnamed-2", "d"]


@pytest.mark.parametrize("name", ["#tag", "C#", "Anna B", "no\xa0break", "", 'a"b'])
def test_a_list_between_spaces_refuses_what_other_readers_would_lose(tmp_path, name):
    with pytest.raises(InputError, match=r"cannot hold the name .*save as \.csv"):
        write_network(chain(["a", name]), tmp_path / "net.txt")
    assert not list(tmp_path.iterdir())


def test_other_readers_get_every_name_of_a_list_between_spaces(tmp_path):
    names = ["source", "target", "a,b", "x;y|z", "%p", "{}", "=1"]
    write_network(chain(names), tmp_path / "net.txt")
    assert list(nx.read_edgelist(tmp_path / "net.txt")) == names
    back = read_network(tmp_path / "net.txt")
    assert (back.names, back.edge_count) == (names, len(names) - 1)


@pytest.mark.parametrize("more", [{}, {"size": [1, 2, 3]}], ids=["edges only", "with a node table"])
def test_escapes_are_taken_off_after_a_row_is_added(tmp_path, more):
    names, path = ["=SUM(A1)", "a", "b"], tmp_path / "edited.csv"
    graph = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"name": names, **more})
    write_network(netevo.read_network(graph), path)
    with path.open("a", encoding="utf-8") as file:
        file.write("'=SUM(A1),b\n")
    edited = netevo.read_network(path)
    assert (edited.names, edited.edge_count) == (names, 3)
