"""Every record repeats its run, even after the plugin's defaults have been edited."""

import json
import shlex
from pathlib import Path

import attrs
import igraph
import numpy as np
import pytest
from click.testing import CliRunner

import netevo
from netevo.cli import main
from netevo.experiments.results import Sweep
from netevo_plugins import ExternalAddition

PLUGIN = """
import attrs, netevo

@attrs.frozen
class Extra:
    label: str = netevo.param("a b")
    chance: float = netevo.param(0.25)

    @netevo.hookimpl
    def netevo_step(self, net):
        if net.random() < self.chance:
            net.add_edge(net.random_node(), net.random_node())

@netevo.hookimpl
def netevo_mechanisms():
    return {"extra": Extra}
"""
MODEL = "--plugin extra.py --external c=2 --extra"
START = "--start start.txt --skip 1 --keep-repeats"


@pytest.fixture
def repeat(cli):
    """Edit the plugin's default, and then carry out a record's command."""
    Path("extra.py").write_text(PLUGIN, encoding="utf-8")
    Path("start.txt").write_text("9 8\n0 1\n0 1\n1 2\n", encoding="utf-8")

    def run(command, *more):
        Path("extra.py").write_text(PLUGIN.replace("0.25", "0.9"), encoding="utf-8")
        *stages, last = (shlex.split(stage)[1:] for stage in command.split(" && "))
        for words in (*stages, [*last, *more]):
            result = CliRunner().invoke(main, [*words, "--no-compile"])
            assert result.exit_code == 0, result.stderr

    return run


def same_network(first, second):
    first, second = map(netevo.read_network, (first, second))
    return np.array_equal(first.edges, second.edges) and first.names == second.names


@pytest.mark.parametrize("ending", ["csv", "graphml", "gml", "net", "npz"])
def test_a_network_file(cli, repeat, ending):
    cli("run --no-compile -n 60 --directed", MODEL, START, f"--out a.{ending}")
    metadata = netevo.read_network(f"a.{ending}").metadata
    assert "chance=0.25" in metadata["model"] and "extra.py, sha256" in metadata["plugins"]
    assert json.loads(metadata["start"])["edges"] == 3
    repeat(metadata["command"], "--out", f"b.{ending}")
    assert same_network(f"a.{ending}", f"b.{ending}")


def test_json_an_event_log_and_a_snapshot(cli, repeat):
    options = "--start-nodes 9 --start-edges 20 --events e.csv --snapshots s.npz --every 7"
    printed = cli("run --no-compile -n 30 --json --out a.npz", MODEL, options).stdout
    for command, network in [
        (json.loads(printed)["command"], "a.npz"),
        (netevo.read_events("e.csv").metadata["command"], "a.npz"),
        (netevo.read_network("s-14.npz").metadata["command"], "s-14.npz"),
    ]:
        repeat(command, "--out", "b.npz")
        assert same_network(network, "b.npz")


def test_stages_through_checkpoints(cli, repeat):
    cli("run --no-compile --steps 20 --simple --checkpoint c.npz", MODEL, START)
    for stage in ("--steps 5", "--external c=3 -n 40", "--multigraph --seed 4 --steps 30"):
        cli(
            "run --no-compile --plugin extra.py --resume c.npz --checkpoint c.npz --out a.npz",
            stage,
        )
    repeat(netevo.read_network("a.npz").metadata["command"], "--out", "b.npz")
    assert same_network("a.npz", "b.npz")


def test_a_sweep(cli, repeat):
    options = "--vary external.a=0:1:3 --vary steps=40 --runs 2 --measure clustering --no-fit"
    cli("sweep --no-compile --workers 1 --out a.csv", MODEL, START, options)
    record = Sweep.load("a.csv").record
    assert record["start"]["flags"].startswith("--start start.txt")
    repeat(record["command"], "--workers", "1", "--out", "b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()


def test_a_phase_diagram(cli, repeat):
    axes = "--vary external.a=0:1:2 --vary node-deletion.r=0:0.5:2"
    printed = cli(
        "phase --external c=2 --simple --simulate 1 -n 300 --workers 1 --json", axes, START
    )
    record = json.loads(printed.stdout)
    assert record["simple"]
    repeat(record["sweep"]["command"], "--workers", "1", "--out", "b.csv")
    assert Sweep.load("b.csv")[0]["drift"] == record["simulated"][0]["drift"]


@attrs.frozen
class Listed:
    steps: dict = attrs.Factory(dict)

    @netevo.hookimpl
    def netevo_step(self, net):
        if str(net.step) in self.steps:
            net.add_edge(0, 1)


def test_what_only_python_can_give_is_in_the_record(tmp_path):
    start = igraph.Graph([(0, 1), (2, 1)], vertex_attrs={"name": list("abc")})
    model = netevo.Model([ExternalAddition(), Listed({"3": 1})])
    run = model.run(steps=9, start=start, compile=False)
    run.save(tmp_path / "a.csv")
    metadata = netevo.read_network(tmp_path / "a.csv").metadata
    graph, values = json.loads(metadata["start"]), json.loads(metadata["python_values"])
    again = netevo.Model([ExternalAddition(), Listed(values["listed.steps"]["value"])]).run(
        steps=metadata["steps"],
        seed=metadata["seed"],
        start=igraph.Graph(graph["edge_list"], vertex_attrs={"name": graph["names"]}),
        compile=False,
    )
    assert np.array_equal(again.edges, run.edges) and again.labels == run.labels
    record = netevo.ensemble(model, 1, steps=9, start=start, workers=1, compile=False).record
    assert (record["start"], record["python_values"]) == (graph, values)


def test_a_comparison(cli, repeat):
    printed = cli("compare --external c=2 --simple -n 300 --runs 4 --json --start start.txt").stdout
    record = json.loads(printed)
    repeat(record["last_run"]["command"], "--out", "b.npz")
    model = netevo.Model([ExternalAddition(c=2)], simple=True)
    model.run(300, seed=record["seeds"][-1], start="start.txt").save("a.npz")
    assert same_network("a.npz", "b.npz")


PLAIN = """
import functools, netevo

def begin(mechanism):
    mechanism.least = 3

class Plain:
    chance = 0.1

    @functools.cached_property
    def most(self):
        return 25

    def set_up(self):
        self.count = 0

    @netevo.hookimpl
    def netevo_prepare(self):
        self.set_up()
        begin(self)

    @netevo.hookimpl
    def netevo_step(self, net):
        self.count += 1
        if self.least < self.count < self.most and net.random() < self.chance + self.extra:
            net.add_edge(net.random_node(), net.random_node())

@netevo.hookimpl
def netevo_mechanisms():
    return {"plain": Plain}
"""


def test_every_attribute_of_a_plain_class_is_read_back(cli, write):
    plain = netevo.load_plugin(write("plain.py", PLAIN))["plain"]()
    plain.chance, plain.extra = 0.5, plain.most / 100
    model = netevo.Model([ExternalAddition(), plain])
    model.save("m.toml")
    model.run(steps=9, seed=1, compile=False).save_checkpoint("c.npz")
    model.run(steps=30, seed=1, compile=False).save("a.npz")
    for words in (
        shlex.split(netevo.read_network("a.npz").metadata["command"])[2:],
        ["--model m.toml --steps 30 --seed 1"],
        ["--resume c.npz --steps 21"],
    ):
        assert cli("run --plugin plain.py --no-compile --out b.npz", *words).exit_code == 0
        assert same_network("a.npz", "b.npz")
    assert "unknown key 'chanse'" in cli("run --plugin plain.py --plain chanse=1").stderr
