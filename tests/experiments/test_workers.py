"""The one runner, as comparisons, validation and twins use it."""

import inspect
import itertools
import json
import logging
import os
import threading
from pathlib import Path

import attrs
import numpy as np
import pytest

import netevo
from netevo.experiments import runner
from netevo.experiments.phases import PhaseDiagram
from netevo.experiments.runner import SeededRuns, Workers, replicate
from netevo.jit import code_cache
from netevo.validation.comparison import compare

BA = netevo.Model.load("ba")
PLUGIN = """
import attrs, netevo

@attrs.frozen
class Mild:
    p: float = netevo.param(0.5, "An offset.")

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1 + self.p / (1 + net.degree(node))

@netevo.hookimpl
def netevo_mechanisms():
    return {"mild": Mild}
"""


@pytest.fixture
def slow(monkeypatch):
    """Each run seems to take ten seconds."""
    monkeypatch.setattr(runner, "monotonic", itertools.count(step=10).__next__)


def kept(keep, workers=None):
    return replicate([SeededRuns(BA, {"nodes": 50}, range(6), keep)], Workers(workers), "", False)[
        0
    ]


def test_quick_runs_stay_here_unless_workers_are_asked_for():
    assert set(kept(lambda run: os.getpid())) == {os.getpid()}
    assert os.getpid() not in kept(lambda run: os.getpid(), workers=2)


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core gets no other process")
def test_slow_runs_move_to_other_processes_and_keep_their_order(slow):
    seeds, processes = zip(*kept(lambda run: (run.seed, os.getpid())), strict=True)
    assert seeds == tuple(range(6))
    assert [pid == os.getpid() for pid in processes] == [True] * 2 + [False] * 4


def test_work_that_cannot_travel_stays_here_or_is_refused(slow):
    lock = threading.Lock()
    assert kept(lambda run: (run.seed, lock.locked())) == [(seed, False) for seed in range(6)]
    with pytest.raises(netevo.InputError, match="use one worker"):
        kept(lambda run: lock.locked(), workers=2)


def test_a_run_that_kills_its_worker_is_an_error():
    with pytest.raises(netevo.NetevoError, match="worker process died"):
        kept(lambda run: run.seed != 3 or os._exit(1), workers=2)


def test_a_note_is_given_once(caplog):
    kept(lambda run: logging.getLogger("netevo").warning("the same") or 1)
    assert caplog.messages == ["the same"]


@pytest.mark.parametrize(
    "command",
    [
        "compare --plugin mild.py --external c=2 --mild -n 2000 --runs 3 --start-nodes 5",
        "validate --only T2.1 --only T3.1 -n 2000 --runs 3",
    ],
)
def test_the_answer_and_its_record_are_the_same_on_any_workers(cli, tmp_path, command):
    (tmp_path / "mild.py").write_text(PLUGIN, encoding="utf-8")
    one, two = (json.loads(cli(command, f"--seed 1 --json --workers {n}").stdout) for n in (1, 2))
    assert one == two
    assert "mild" not in command or "--plugin mild.py" in two["last_run"]["command"]


def test_twins_are_the_same_on_any_workers(tmp_path):
    BA.run(nodes=300, seed=1, events=tmp_path / "log.csv")
    fit = netevo.fit(tmp_path / "log.csv")
    one, two = (fit.with_twin(runs=3, seed=1, workers=n).twin for n in (1, 2))
    assert list(map(attrs.astuple, one.scores.values())) == list(
        map(attrs.astuple, two.scores.values())
    )
    assert np.array_equal(one.network.edges, two.network.edges)
    assert one.network.metadata == two.network.metadata


@pytest.mark.parametrize("command", ["compare --model ba", "validate", "fit log.csv --twin"])
@pytest.mark.parametrize("bad", ["--workers 0", "--workers 2 --scheduler unused"])
def test_bad_workers_are_refused_in_a_line(cli, command, bad):
    result = cli(command, bad)
    assert result.exit_code == 2
    assert "workers" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("function", "same"),
    [
        (netevo.sweep, netevo.ensemble),
        (netevo.sweep, PhaseDiagram.simulate),
        (compare, netevo.Model.compare),
    ],
)
def test_functions_that_share_options_share_their_defaults(function, same):
    def options(one):
        given = inspect.signature(one).parameters.values()
        return {p.name: p.default for p in given if p.kind is p.KEYWORD_ONLY and p.name != "runs"}

    assert options(function) == options(same)


def test_workers_share_the_machine_code_of_this_process():
    assert set(kept(lambda run: code_cache._environment(), workers=2)) == {
        code_cache._environment()
    }


def test_workers_follow_a_change_of_folder(tmp_path, monkeypatch):
    measures = {"read": lambda run: int(Path("number.txt").read_text(encoding="utf-8"))}
    for number in (1, 2):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        Path("number.txt").write_text(str(number), encoding="utf-8")
        made = netevo.ensemble(netevo.Model.load("ba"), 2, nodes=20, measures=measures, workers=2)
        assert made.values("read") == [number] * 2
