"""The record beside a history's or a phase diagram's table makes that table again."""

import json
import os
from pathlib import Path

import pytest

import netevo

BA = netevo.Model.load("ba")


def record(table):
    return json.loads(Path(f"{table}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "options", ["", "--every 70 --track 0,5", "--per-decade 3 --measure clustering,max_degree"]
)
def test_a_history_without_a_seed_can_be_repeated(cli, options):
    cli("run --model fig2a -n 300 --start-nodes 20 --history h.csv", options)
    saved = record("h.csv")
    cli(saved["command"].removeprefix("netevo "), saved["history_flags"], "--history again.csv")
    assert Path("again.csv").read_bytes() == Path("h.csv").read_bytes()


def test_a_history_names_every_stage_and_what_only_python_gave(cli):
    history = netevo.History({"hub": lambda run: run.degrees[0]}, at=[5, 50])
    first = BA.run(steps=30, seed=1, start=[(0, 1), (1, 2), (2, 3)], observers=[history])
    last = first.resume(BA.with_values({"external.a": 1}), steps=30, seed=2, observers=[history])
    history.save("h.tsv")
    saved = record("h.tsv")
    assert saved["command"] == last.origin.metadata()["command"] and " && " in saved["command"]
    assert saved["start"]["edge_list"] == [[0, 1], [1, 2], [2, 3]]
    assert (saved["at"], saved["history_flags"]) == ([5, 50], None)
    assert list(saved["measure_digests"]) == ["hub"]


def test_a_phase_diagram_can_be_repeated(cli):
    vary = "--vary node-deletion.r=0:0.9:4 --vary external.a+internal.s=0.1:20:3:log"
    cli("phase --external c=3 --internal m=2 --out p.csv", vary)
    cli(record("p.csv")["command"].removeprefix("netevo "), "--out again.csv")
    assert Path("again.csv").read_bytes() == Path("p.csv").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "run --model ba -n 50 --history t.csv",
        "phase --model ba --vary external.a=0,1 --vary external.c=1,2 --out t.csv",
    ],
)
def test_a_record_that_cannot_be_written_is_refused_first(cli, command):
    Path("t.csv.json").mkdir()
    result = cli(command)
    assert result.exit_code == 2 and "t.csv.json" in result.stderr
    assert os.listdir() == ["t.csv.json"]


def test_a_record_cannot_replace_another_output(cli):
    result = cli("run --model ba -n 50 --history t.csv --checkpoint t.csv.json")
    assert result.exit_code == 2 and os.listdir() == []
