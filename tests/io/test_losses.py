"""What cannot be written is refused before the work, and a late failure costs nothing else."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import netevo
from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.io.networks import write_network
from netevo.simulation.driver import Simulation

MODEL = netevo.Model.load("bianconi-barabasi")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def no_runs(monkeypatch):
    return lambda: monkeypatch.setattr(Simulation, "run", lambda *_: pytest.fail("it ran"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--start start.npz -n 9 --out x.csv", "cannot hold the name 'a\\nb'"),
        ("--resume state.npz -n 9 --out x.tsv.gz", "cannot hold the name"),
        ("--start start.npz -n 9 --snapshots x.txt", "cannot hold the name"),
        ("--start start.npz -n 9 --out x.net --fitness", "cannot hold the name"),
        ("--steps 5000 --draw x.png", "--draw takes at most"),
        ("-n 1900 --internal m=20 --draw x.png", "--draw takes at most"),
        ("-n 9 --snapshots old.npz", "old-7.npz: it is a folder"),
        ("-n 1e6 --out x.npz", "its disk has 1 MB free"),
    ],
)
def test_a_run_is_refused_before_it_starts(cli, tmp_path, monkeypatch, no_runs, options, said):
    write_network(NetworkData(2, [(0, 1)], labels=["a\nb", "c"]), tmp_path / "start.npz")
    assert cli("run --external c=1 --start start.npz -n 3 --checkpoint state.npz").exit_code == 0
    (tmp_path / "old-7.npz").mkdir()
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    no_runs()
    result = cli("run --external c=1", options)
    assert result.exit_code == 2 and said in result.stderr


def test_too_few_twins_are_refused_before_the_data_is_read(cli):
    assert "at least 3 runs" in cli("fit absent.csv --twin --runs 2").stderr


def hold(monkeypatch, name, error=PermissionError, only_arriving=False):
    """Let a file be neither moved nor replaced, as on Windows while it is open."""
    replace = Path.replace

    def refusing(source, target):
        arriving = source.name.startswith(".partial") and target.name == name
        if arriving or (source.name == name and not only_arriving):
            raise error(13, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)


OUTPUTS = {
    "--out": "net.csv",
    "--events": "log.csv",
    "--checkpoint": "state.npz",
    "--save-model": "model.toml",
    "--history": "history.csv",
    "--plot": "degrees.svg",
}


@pytest.mark.parametrize("failing", ["net.csv", "log.csv", "state.npz", "shot-10.npz"])
def test_one_failed_output_costs_no_other(cli, tmp_path, monkeypatch, failing):
    hold(monkeypatch, failing)
    options = " ".join(map(" ".join, OUTPUTS.items()))
    result = cli("run --external c=1 --steps 20 --every 10 --snapshots shot.npz", options)
    assert (result.exit_code, "seed" in result.stdout) == (2, True)
    assert result.stderr.endswith(f"error: cannot write {failing}: in use\n")
    written = {name for name in contents(tmp_path) if not name.endswith(".json")}
    assert written == {*OUTPUTS.values(), "shot-0.npz", "shot-10.npz", "shot-20.npz"} - {failing}


SETS = {
    "network": lambda path, seed: MODEL.run(20, seed=seed).save(path),
    "log": lambda path, seed: MODEL.run(20, seed=seed, events=path),
    "sweep": lambda path, seed: netevo.sweep(MODEL, nodes=20, seed=seed, workers=1).save(path),
}


@pytest.mark.parametrize("write", SETS.values(), ids=SETS)
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("only_arriving", [False, True])
def test_a_set_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, write, error, only_arriving):
    write(tmp_path / "x.csv", 1)
    before = contents(tmp_path)
    assert len(before) > 1
    for name in before:
        with monkeypatch.context() as patch, pytest.raises((InputError, KeyboardInterrupt)):
            hold(patch, name, error, only_arriving)
            write(tmp_path / "x.csv", 2)
        assert contents(tmp_path) == before
    write(tmp_path / "x.csv", 2)
    after = contents(tmp_path)
    assert after.keys() == before.keys() and all(after[name] != before[name] for name in before)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows holds an open file in place")
@pytest.mark.parametrize("name", ["net.csv", "net.nodes.csv", "net.csv.meta.json"])
def test_a_file_that_another_program_holds(cli, tmp_path, no_runs, name):
    run = MODEL.run(20, seed=2)
    MODEL.run(20, seed=1).save(tmp_path / "net.csv")
    before = contents(tmp_path)
    no_runs()
    with (tmp_path / name).open("rb"):
        assert f"cannot write {name}" in cli("run --model ba -n 9 --out net.csv").stderr
        with pytest.raises(InputError, match="cannot write"):
            run.save(tmp_path / "net.csv")
    assert contents(tmp_path) == before


FORKING = """
import multiprocessing, netevo

def save(name):
    try:
        netevo.Model.load("ba").run(50).save(name)
        return netevo.read_network(name).node_count
    except netevo.NetevoError as error:
        return "spawn" in str(error)

def forked(name):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(save, [name]).get(60)

print(save("a.npz"), forked("b.csv"), save("c.csv"), forked("d.npz"), forked("e.csv"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_forked_process_works_or_says_to_spawn(tmp_path):
    command = [sys.executable, "-c", FORKING]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "50 50 50 50 True\n", result.stderr
