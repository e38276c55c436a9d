import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def each(pattern):
    return pytest.mark.parametrize("file", sorted(EXAMPLES.glob(pattern)), ids=lambda f: f.name)


@each("*.py")
def test_script_runs_small_and_gives_something(file, tmp_path, monkeypatch, capsys):
    size = ["--nodes", "2000"] if "--nodes" in file.read_text("utf-8") else []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(file), *size])
    runpy.run_path(str(file), run_name="__main__")
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@each("plugins/*.py")
def test_command_at_the_top_of_a_plugin_works(file, cli):
    (command,) = [
        line for line in file.read_text("utf-8").splitlines() if line.startswith("netevo ")
    ]
    shutil.copy(file, ".")
    result = cli(*shlex.split(command)[1:], "--seed 1")
    assert result.exit_code == 0, result.output
    assert "plain Python" not in result.stderr
