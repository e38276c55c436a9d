"""No output replaces an input, another output, or a file that goes beside one."""

import pytest

import netevo
from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.io.networks import read_network, write_network

PHASE = "phase --vary external.a=0:1:3 --vary external.c=1:2:3 --simulate 2"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "run --start net-5.csv --out net-5.csv",
        "run --start net-5.csv --history ./net-5.csv",
        "run --start net-5.csv --events net-5.nodes.csv",
        "run --start net-5.csv --snapshots net.csv",
        "run --out a.csv --history a.csv",
        "run --out a.csv --events a.nodes.csv",
        "run --plot a.png --history-plot a.png",
        "run --resume state.npz --out state.npz",
        "sweep --start net-5.csv --out net-5.csv",
        "sweep --vary external.a=0,1 --vary external.c=1,2 --plot a.png --heat-map a.png",
        "run --model model.toml --save-model model.toml",
        "run --plugin mine.py --checkpoint mine.py",
        "sweep --start s.csv.progress --out s.csv",
        "compare --data a.svg --plot a.svg",
        f"{PHASE} --start net-5.csv --out net-5.nodes.csv",
    ],
)
def test_a_shared_file_is_refused_before_any_work(cli, tmp_path, command):
    write_network(NetworkData(5, [(0, 1), (1, 2), (2, 3)]), tmp_path / "net-5.csv")
    netevo.Model.load("ba").save(tmp_path / "model.toml")
    (tmp_path / "mine.py").touch()
    before = contents(tmp_path)
    result = cli(command, "--external c=1 -n 30")
    assert result.exit_code == 2
    assert "would be written" in result.stderr
    assert contents(tmp_path) == before


def test_a_checkpoint_can_be_carried_forward(cli):
    assert cli("run --external c=1 -n 30 --checkpoint state.npz").exit_code == 0
    assert cli("run --resume state.npz -n 60 --checkpoint state.npz").exit_code == 0


def test_someone_elses_node_table_is_not_replaced(tmp_path):
    (tmp_path / "people.nodes.csv").write_text("name,age\nAnn,30\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"would replace .*people.nodes.csv"):
        write_network(NetworkData(2, [(0, 1)]), tmp_path / "people.csv")
    assert contents(tmp_path) == before


def test_a_stale_node_table_adds_no_nodes_unasked(tmp_path):
    path = tmp_path / "net.csv"
    write_network(NetworkData(5, [(0, 1), (1, 2)]), path)
    path.write_text("source,target\n0,1\n")
    with pytest.raises(InputError, match="lists 3 more nodes"):
        read_network(path)
    (tmp_path / "net.csv.meta.json").unlink()
    assert read_network(path).node_count == 5


@pytest.mark.parametrize("command", ["sweep", PHASE])
def test_experiments_take_the_options_of_reading(cli, tmp_path, command):
    (tmp_path / "start.txt").write_text("a:b\nb:c\nc:a\n")
    words = f"{command} --external c=1 -n 30 --seed 1 --workers 1 --start start.txt"
    assert "--separator" in cli(words).stderr
    assert cli(words, "--separator :").exit_code == 0


@pytest.mark.parametrize("command", ["fit a.toml --out a.toml", "tail a.svg --plot a.svg"])
def test_data_is_not_replaced_by_its_result(cli, command):
    assert "would be written over" in cli(command).stderr


def test_python_does_not_write_over_the_start(tmp_path):
    model, path = netevo.Model.load("ba"), tmp_path / "net.csv"
    model.run(9).save(path)
    with pytest.raises(InputError, match="would be written over"):
        model.run(20, start=path, events=path)
    with pytest.raises(InputError, match="would be written over"):
        netevo.sweep(model, start=path, out=path)


@pytest.mark.parametrize(("one", "other"), [("Net", "net"), ("\xe9", "e\u0301")])
@pytest.mark.parametrize("first", ["--start", "--events"])
def test_two_spellings_clash_only_where_they_are_one_file(cli, tmp_path, first, one, other):
    write_network(NetworkData(3, [(0, 1), (1, 2)]), tmp_path / f"{one}.csv")
    are_one = (tmp_path / f"{other}.csv").exists()
    if first == "--events":
        for file in tmp_path.iterdir():
            file.unlink()
    result = cli(f"run --external c=1 -n 9 {first} {one}.csv --out {other}.csv")
    assert ("would be written" in result.stderr, result.exit_code) == (are_one, 2 * are_one)


def test_a_second_name_of_the_input_is_refused(cli, tmp_path):
    write_network(NetworkData(3, [(0, 1), (1, 2)]), tmp_path / "net.npz")
    (tmp_path / "same.npz").hardlink_to(tmp_path / "net.npz")
    assert "written over" in cli("run --external c=1 -n 9 --start net.npz --out same.npz").stderr
