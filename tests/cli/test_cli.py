import json
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import netevo
from netevo.cli.options import parse_model
from netevo.contract import loading
from netevo.contract.parameters import parameters

FIG2B = "--external c=3,a=0.5 --internal m=2,s=0.5 --node-deletion r=0.2 --edge-deletion q=0.1"
quick = settings(
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=300,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def test_json_describes_the_same_run_as_python(cli):
    summary = json.loads(cli("run", FIG2B, "-n 1e3 --seed 1 --json").stdout)
    run = netevo.Model.load("fig2b").run(nodes=1000, seed=1)
    assert summary["degree_counts"] == run.degree_counts.tolist()
    assert (summary["nodes"], summary["edges"], summary["steps"]) == (
        1000,
        len(run.edges),
        run.steps,
    )
    assert (summary["max_degree"], summary["seed"]) == (run.degrees.max(), 1)
    assert summary["mean_degree"] == run.degrees.mean()
    assert summary["model"]["edge-deletion"]["m"] == 2


def test_the_summary_states_the_kernels_the_seed_and_the_kind_of_graph(cli):
    text = cli("run --model fig2a -n 100 --seed 12345").stdout
    run = netevo.Model.load("fig2a").run(nodes=100, seed=12345)
    assert "external: 0.5 + k" in text and "12345" in text
    assert f"multigraph with {run.loops} loops and {run.parallel_edges} parallel edges" in text


def test_no_compile_gives_the_same_output(cli):
    arguments = "run --model fig2b --simple -n 300 --seed 1 --json"
    assert cli(arguments, "--no-compile").stdout == cli(arguments).stdout != ""


def test_mechanisms_act_in_the_order_of_their_flags_and_override_a_model():
    assert list(parse_model("--internal --external=c=2").to_dict()) == ["internal", "external"]
    changed = parse_model("--rewiring w=1 --model fig2b --internal m=4").to_dict()
    assert list(changed)[-1] == "rewiring"
    assert (changed["internal"]["s"], changed["edge-deletion"]["m"]) == (0.5, 4)


@pytest.mark.parametrize("name", loading.default().models)
def test_a_model_survives_its_file_and_its_flags(name, tmp_path):
    model = netevo.Model.load(name)
    model.save(tmp_path / "model.toml")
    assert netevo.Model.load(tmp_path / "model.toml") == model == parse_model(str(model))
    assert tomllib.loads((tmp_path / "model.toml").read_text())["format"] == 1


def test_a_model_file_from_windows_is_the_same_model(tmp_path):
    (tmp_path / "m.toml").write_bytes(b"\xef\xbb\xbf# mine\r\n[external]\r\nc = 3\r\n")
    assert netevo.Model.load(tmp_path / "m.toml") == netevo.Model.load("ba")


def test_help_lists_every_key_of_every_mechanism(cli):
    text = " ".join(cli("run --help").stdout.split())
    for name, cls in loading.default().mechanisms.items():
        assert f"--{name} " in text
        assert all(parameter.help in text for parameter in parameters(cls).values())
    assert "c=1 Edges of the new node" in text


def test_plugins_lists_flags_and_their_source(cli):
    assert "netevo_plugins.node_deletion" in cli("plugins").stdout
    listed = json.loads(cli("plugins --json").stdout)["plugins"]
    assert any("external" in plugin["mechanisms"] for plugin in listed)
    assert not any(plugin["problems"] for plugin in listed)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run --extrnal c=3 -n 9", "did you mean --external"),
        ("rnu", "did you mean run"),
        ("run --external k=3 -n 9", "unknown key 'k'; allowed: c, a, b"),
        ("run --external c=nan -n 9", "c=nan is not allowed: it must be a finite number"),
        ("run --external c=1,2 -n 9", "a list is written 1:2:3"),
        ("run --external c=1,c=2 -n 9", "'c' is given twice"),
        ("run --external --external -n 9", "--external is given twice"),
        ("run --external --node-deletion -n 9", "r is required"),
        ("run --external --edge-deletion q=2,m=1 -n 9", "from 0 to 1"),
        ("run --external -n 1.5", "not a whole number"),
        ("run --external c=3 -n 1e12", "limit"),
        ("run --external c=1e300 -n 1e3", "limit"),
        ("run -n 9", "needs a mechanism"),
        ("run --model fig2c -n 9", "unknown model 'fig2c'"),
        ("run --model none.toml -n 9", "cannot read model file"),
        ("run --model ba --plugin none.py -n 9", "none.py does not exist"),
        ("run --model ba -n 1e8 --out missing/net.csv", "missing"),
        ("run --model ba -n 1e8 --out net.xyz", "graphml"),
        ("run --model ba -n 1e8 --checkpoint missing/run.npz", "missing"),
        ("run --model ba -n 1e8 --draw net.png", "2,000"),
        ("run --model ba -n 9 --out a.csv --events a.csv", "two outputs"),
        ("run --model ba -n 9 --start none.csv", "none.csv"),
        ("run --model ba -n 9 --start=", "cannot read"),
        ("sweep --model ba -n 9 --start=", "cannot read"),
        ("run --aging nu=1 --node-deletion r=1 -n 9", "multiplies no kernel"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(cli, tmp_path, arguments, words):
    result = cli(arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert words in result.stderr
    assert not list(tmp_path.iterdir())


MECHANISMS = loading.default().mechanisms
KEYS = sorted({"on", *(key for cls in MECHANISMS.values() for key in parameters(cls))})
WORDS = [
    "0",
    "1",
    "0.5",
    "-1",
    "1e308",
    "1e-320",
    "nan",
    "1:2",
    ":",
    "",
    "in",
    "poisson",
    "external",
]
values = st.one_of(st.sampled_from(WORDS), st.text(max_size=6))
pairs = st.lists(st.builds("{}={}".format, st.sampled_from(KEYS), values), max_size=3).map(",".join)
flags = st.builds("--{}={}".format, st.sampled_from(list(MECHANISMS)), pairs | st.text(max_size=9))


@quick
@given(st.lists(flags, max_size=3))
def test_no_flag_gives_a_traceback(arguments):
    from click.testing import CliRunner

    from netevo.cli import main

    command = ["run", *arguments, "--steps", "0", "--no-compile"]
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0 or (result.exit_code, result.stderr.count("\n")) == (2, 1)


TOML_VALUES = ["1", "0.5", "nan", "true", '"x"', "[]", "[1, 2]", "[[1]]", "{a = 1}", "2027-01-01"]
lines = st.one_of(
    st.sampled_from(list(MECHANISMS)).map("[{}]".format),
    st.builds(
        "{} = {}".format, st.sampled_from([*KEYS, *loading.RESERVED]), st.sampled_from(TOML_VALUES)
    ),
)


@quick
@given(st.lists(lines, max_size=5).map("\n".join).map(str.encode) | st.binary(max_size=20))
def test_no_model_file_gives_a_traceback(tmp_path, content):
    (tmp_path / "model.toml").write_bytes(content)
    try:
        assert netevo.Model.load(tmp_path / "model.toml").parts
    except netevo.InputError as error:
        assert "\n" not in str(error)


def test_a_deeply_nested_model_file_is_refused(tmp_path):
    (tmp_path / "model.toml").write_text("c = " + "[" * 5000 + "]" * 5000)
    with pytest.raises(netevo.InputError, match="nested too deeply"):
        netevo.Model.load(tmp_path / "model.toml")


CHATTY = """
import netevo

print("loading")

class Chatty:
    @netevo.hookimpl
    def netevo_step(self, net):
        print("stepping")

@netevo.hookimpl
def netevo_mechanisms():
    return {"chatty": Chatty}
"""


def test_a_plugin_that_prints_does_not_spoil_json(cli, tmp_path):
    (tmp_path / "chatty.py").write_text(CHATTY)
    result = cli("run --plugin chatty.py --external --chatty --steps 2 --json")
    assert json.loads(result.stdout)["steps"] == 2
    assert (result.stderr.count("loading"), result.stderr.count("stepping")) == (1, 2)
