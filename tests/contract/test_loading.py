"""Every way to load a plugin, what an edit does, and plugins that do not load."""

import json
import shlex
import textwrap
from pathlib import Path

import pytest

import netevo
from netevo_plugins import ExternalAddition

LOOPS = """\
import attrs
import netevo

@attrs.frozen
class Loops:
    count: int = netevo.param(1, "Loops to add in a step.", min=0)
    @netevo.hookimpl
    def netevo_step(self, net):
        for _ in range(self.count):
            net.add_edge(0, 0)

@netevo.hookimpl
def netevo_mechanisms():
    return {"loops": Loops}

"""
RUN = "run --steps 10 --start-nodes 1 --seed 1 --json"
PRINT_EDGES = "print(netevo.Model([Loops(3)]).run(steps=10, start_nodes=1).edge_count)\n"


def edges(result):
    assert result.stdout, result.stderr
    return json.loads(result.stdout)["edges"]


@pytest.fixture
def install(write):
    def install(module, source):
        write(f"site/{module}.py", source)
        write(f"site/{module}-1.2.dist-info/METADATA", f"Name: {module}\nVersion: 1.2\n")
        write(f"site/{module}-1.2.dist-info/entry_points.txt", f"[netevo]\n{module} = {module}\n")

    return install


def test_file_gives_a_flag_with_help_and_checks(cli, write):
    write("mine.py", LOOPS)
    assert edges(cli(RUN, "--loops count=3 --plugin mine.py")) == 30
    assert "Loops to add in a step." in cli("run --plugin mine.py --help").stdout
    assert "mine.py" in cli("plugins --plugin mine.py").stdout
    refused = cli(RUN, "--plugin mine.py --loops count=-1")
    assert refused.exit_code == 2
    assert "count=-1" in refused.stderr


def test_installed_plugins_load_and_broken_ones_are_named(install, python):
    install("broken", "import no_such_module")
    install("clashing", LOOPS.replace('"loops"', '"aging"'))
    install("working", LOOPS)
    result = python("-m", "netevo", *RUN.split(), "--loops", "count=3", "--aging", "count=1")
    assert edges(result) == 30 + 10
    broken, clashing = (line for line in result.stderr.splitlines() if "compiling" not in line)
    assert "broken" in broken and "no_such_module" in broken
    assert "clashing" in clashing and "--aging now comes from" in clashing
    assert "working 1.2" in python("-m", "netevo", "plugins").stdout


@pytest.mark.parametrize("how", [["script.py"], ["-i"], ["-"]], ids=["script", "REPL", "pipe"])
def test_plain_object_compiles_without_a_plugin_file(how, write, python):
    write("script.py", LOOPS + PRINT_EDGES)
    result = python(*how, stdin=LOOPS + PRINT_EDGES)
    assert result.stdout == "30\n", result.stderr
    assert "plain Python" not in result.stderr


def test_notebook_cells_that_are_run_again_take_effect(fallbacks):
    names = {"__name__": "__main__"}

    def run_cell(code):
        exec(compile(code, "<cell>", "exec"), names)
        return netevo.Model([names["Loops"]()]).run(steps=10, start_nodes=1).edge_count

    cell = LOOPS.replace("self.count", "extra()")
    assert run_cell(f"N = 2\ndef extra(): return N\n{cell}") == 20
    assert run_cell("N = 3") == 30
    assert run_cell("def extra(): return N + 1") == 40
    assert run_cell(cell.replace("extra()", "extra() * 2")) == 80
    assert not fallbacks()


# The count of loops is a sum of one term from each place that can be edited.
PROJECT = {
    "mine.py": "import helper\nfrom tools.deep import TERM\n"
    + LOOPS.replace("self.count", "1 + helper.term() + TERM"),
    "helper.py": "from tools import deep\ndef term():\n    return 10 + deep.term()\n",
    "tools/__init__.py": "",
    "tools/deep.py": "TERM = 100\ndef term(extra=1000):\n    return extra\n",
}
# Each keeps the file's size, and so slips past Python's own bytecode cache.
EDITS = [
    ("mine.py", "1 + helper", "2 + helper", 1112),
    ("helper.py", "10", "20", 1122),
    ("tools/deep.py", "= 100\n", "= 200\n", 1222),
    ("tools/deep.py", "=1000", "=2000", 2222),
]


@pytest.mark.parametrize("processes", ["one process", "a process a run"])
def test_edits_never_run_stale_code(processes, cli, python, write, tmp_path):
    def loops():
        words = f"{RUN} --plugin mine.py --loops".split()
        result = cli(*words) if processes == "one process" else python("-m", "netevo", *words)
        assert "plain Python" not in result.stderr
        return edges(result) // 10

    for name, source in PROJECT.items():
        write(name, source)
    assert loops() == 1111
    for name, old, new, expected in EDITS:
        write(name, (tmp_path / name).read_text().replace(old, new))
        assert loops() == expected


def test_edit_to_the_helper_of_an_installed_plugin(install, write, python):
    install("working", "import amounts\n" + LOOPS.replace("self.count", "amounts.count()"))
    for count in (2, 30):
        write("site/amounts.py", f"def count():\n    return {count}\n")
        assert edges(python("-m", "netevo", *RUN.split(), "--loops")) == 10 * count


def test_helper_shared_by_two_plugin_files_is_read_again(write):
    source = "import common\n" + LOOPS.replace("self.count", "common.COUNT")
    write("common.py", "COUNT = 2")
    netevo.load_plugin(write("first.py", source.replace('"loops"', '"first"')))
    for count in (2, 3):
        write("common.py", f"COUNT = {count}")
        loops = netevo.load_plugin(write("second.py", source))["loops"]()
        assert netevo.Model([loops]).run(steps=1, start_nodes=1).edge_count == count


def test_helpers_of_one_name_in_two_folders_stay_apart(write):
    for count in (2, 3):
        write(f"v{count}/amount.py", f"COUNT = {count}")
        source = LOOPS.replace("self.count", "amount.COUNT").replace('"loops"', f'"v{count}"')
        (loops,) = netevo.load_plugin(write(f"v{count}/p.py", "import amount\n" + source)).values()
        assert netevo.Model([loops()]).run(steps=1, start_nodes=1).edge_count == count


OTHER = LOOPS.replace('"loops"', '"other"')


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_module", "no_such_module"),
        ("def f(:", "SyntaxError"),
        ("\nraise RuntimeError('oh no')", "oh no (bad.py, line 2)"),
        ("raise SystemExit(0)", "SystemExit"),
        ("", "netevo_mechanisms"),
        (LOOPS.replace('"loops"', '"format"'), "'format' is already in use"),
        (LOOPS.replace('"loops"', '"Two Words"'), "Two Words"),
        (OTHER.replace(": Loops}", ": Loops()}"), "class"),
        (OTHER.replace('{"other": Loops}', "[Loops]"), "netevo_mechanisms"),
        (OTHER.replace("netevo_step", "netevo_stepp"), "did you mean netevo_step"),
        (OTHER.replace("(self, net)", "(self, network)"), "network"),
        (OTHER.replace("    @netevo.hookimpl\n", ""), "put @netevo.hookimpl above it"),
        (OTHER.replace("@attrs.frozen\n", ""), "put @attrs.frozen on the class"),
        (OTHER.replace("net.add_edge(0, 0)", "yield 0"), "netevo_step"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_file_that_does_not_load_is_named_and_spares_the_others(source, said, cli, write):
    write("bad.py", source)
    write("mine.py", LOOPS)
    result = cli(RUN, "--plugin bad.py --plugin mine.py --loops --external")
    assert edges(result) == 20
    (line,) = (line for line in result.stderr.splitlines() if "compiling" not in line)
    assert "bad.py" in line
    assert said in line
    with pytest.raises(netevo.PluginError, match=r"bad\.py"):
        netevo.load_plugin("bad.py")


def test_first_file_keeps_a_contested_name(cli, write):
    write("first.py", LOOPS)
    write("second.py", LOOPS.replace("param(1", "param(5"))
    result = cli(RUN, "--plugin first.py --plugin second.py --loops")
    assert edges(result) == 10
    assert "second.py: the name 'loops' is already in use" in result.stderr


def test_an_option_of_the_command_never_hides_a_plugin(cli, write):
    write("mine.py", LOOPS.replace('"loops"', '"multigraph"'))
    result = cli(RUN, "--plugin mine.py --external --multigraph count=3 --checkpoint c.npz")
    assert edges(result) == 10 + 30 and "--multigraph now means the plugin's" in result.stderr
    later = cli("run --plugin mine.py --resume c.npz --external --steps 5 --json")
    last_stage = json.loads(later.stdout)["command"].split("&& netevo")[1]
    assert "--multigraph" not in last_stage
    write("mine.py", LOOPS.replace('"loops"', '"seed"'))
    assert cli(RUN, "--plugin mine.py --external").exit_code == 2


def test_broken_list_of_models_spares_the_bundled_ones(cli, write):
    write("bad.py", OTHER + "@netevo.hookimpl\ndef netevo_models():\n    return 1 / 0\n")
    result = cli(RUN, "--plugin bad.py --model ba")
    assert edges(result) == 30
    assert "bad.py" in result.stderr


def test_missing_file(cli):
    result = cli(RUN, "--plugin nowhere.py --external")
    assert result.exit_code == 2
    assert "nowhere.py does not exist" in result.stderr


@pytest.mark.parametrize("mark", ["wrapper", "hookwrapper", "tryfirst", "trylast"])
@pytest.mark.parametrize("hook", ["netevo_step", "netevo_weight", "netevo_node_added"])
def test_wrappers_and_ordering_marks_are_refused(mark, hook):
    names = {"netevo": netevo}
    source = f"""
        class Marked:
            @netevo.hookimpl({mark}=True)
            def {hook}(self, net):
                return {"(yield)" if "wrapper" in mark else 1}
    """
    exec(textwrap.dedent(source), names)
    with pytest.raises(netevo.PluginError, match=f"Marked.{hook}: {mark}=True is not supported"):
        netevo.Model([ExternalAddition(), names["Marked"]()])


def test_specname_is_honoured():
    class Renamed:
        @netevo.hookimpl(specname="netevo_step")
        def grow(self, net):
            net.add_node()

    assert netevo.Model([Renamed()]).run(steps=5, start_nodes=1).node_count == 6


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("step(self, net)", "step(self, nett)", r"'nett' \(did you mean net\?\); allowed: net$"),
        ("step(self, net)", "step(self, *, graph)", "'graph'; allowed: net$"),
        ("step(self, net)", "step(net)", "first argument must be self"),
        ("step(self, net)", "weight(self, net, nod)", "allowed: net, node$"),
        ("step(self, net)", "weight(self, net, nod=0)", r"did you mean node\?"),
        ("step(self, net)", "node_added(self, v)", "allowed: net, node$"),
        ("step(self, net)", "snapshot(self, g)", "allowed: graph, net$"),
        ("step(self, net)", "prepare(self, model)", "allowed: plan$"),
        ("step(self, net)", "rates(self, rate)", "allowed: rates$"),
        ("mechanisms()", "mechanisms(self)", "'self'; allowed: none$"),
    ],
)
def test_a_misspelt_argument_gets_the_allowed_names(write, old, new, said):
    with pytest.raises(netevo.PluginError, match=said):
        netevo.load_plugin(write("mine.py", LOOPS.replace(old, new)))


@pytest.fixture
def usurper(write):
    """A plugin that takes the flag --external, and the model name price."""
    models = 'def netevo_models():\n    return {"price": {"external": {"count": 2}}}\n'
    return write("mine.py", LOOPS.replace('"loops"', '"external"') + "@netevo.hookimpl\n" + models)


def test_a_plugin_takes_a_bundled_name_with_a_note(cli, usurper):
    result = cli(RUN, "--plugin mine.py --external count=5")
    assert edges(result) == 50
    assert "--external now comes from" in result.stderr and "--model price now" in result.stderr
    assert edges(cli(RUN, "--plugin mine.py --model price")) == 20
    assert edges(cli(RUN, "--plugin mine.py --model ba --external count=4")) == 40
    assert "--external (taken)" in cli("plugins --plugin mine.py").stdout


def test_bundled_models_classes_and_fits_keep_the_bundled_mechanism(usurper, tmp_path):
    netevo.load_plugin(usurper)
    model = netevo.Model([ExternalAddition(c=3)])
    assert model == netevo.Model.load("ba") and list(model.to_dict()) == ["external"]
    model.run(300, seed=1, events=tmp_path / "log.csv")
    assert isinstance(netevo.fit(tmp_path / "log.csv").model.mechanisms[0], ExternalAddition)


@pytest.mark.parametrize("saved", ["--model m.toml --start-nodes 1", "--resume c.npz"])
def test_saved_files_say_whose_mechanism_they_mean(cli, usurper, saved):
    save, again = "--save-model m.toml --checkpoint c.npz", f"run --steps 10 --json {saved}"
    cli(RUN, "--plugin mine.py --model ba", save)
    assert json.loads(cli(again, "--plugin mine.py").stdout)["model"]["external"]["c"] == 3
    cli(RUN, "--plugin mine.py --external count=2", save)
    assert json.loads(cli(again, "--plugin mine.py").stdout)["model"]["external"] == {"count": 2}
    netevo.contract.loading.default().unload_file(usurper)
    assert "--external is a plugin's, not the bundled one" in cli(again).stderr


def test_a_checkpoint_keeps_its_mechanism_when_a_plugin_comes_later(cli, usurper):
    cli(RUN, "--model ba --checkpoint c.npz")
    assert edges(cli("run --steps 10 --json --resume c.npz --plugin mine.py")) == 60


def test_an_argument_with_a_default_may_resemble_one_that_is_there(write):
    assert netevo.load_plugin(write("mine.py", LOOPS.replace("(self, net)", "(self, net, nets=2)")))


def test_a_recorded_command_says_whose_mechanism_it_means(cli, write):
    both = LOOPS.replace('"loops": Loops', '"loops": Loops, "external": type("Own", (Loops,), {})')
    write("mine.py", both)
    first = cli(RUN, "--plugin mine.py --model ba --loops count=2")
    command = shlex.split(json.loads(first.stdout)["command"])
    assert edges(cli(*command[1:], "--json")) == edges(first) == 50
    command = json.loads(cli(RUN, "--plugin mine.py --external").stdout)["command"]
    netevo.contract.loading.default().unload_file(Path("mine.py").resolve())
    result = cli(*shlex.split(command.replace("--plugin mine.py", ""))[1:])
    assert "--external is a plugin's, not the bundled one" in result.stderr


def test_files_of_the_first_release_keep_their_mechanisms(usurper, write):
    stored = Path(__file__).parents[1] / "stored"
    netevo.load_plugin(usurper)
    earlier = netevo.load_checkpoint(stored / "checkpoint-1.npz")
    for model in (earlier.model, netevo.Model.load(stored / "model-1.toml")):
        assert type(model.mechanisms[0]) is ExternalAddition
    by_hand = netevo.Model.load(write("m.toml", "format = 1\n[external]"))
    assert type(by_hand.mechanisms[0]).__name__ == "Loops"
