import os
import signal
import sys

import pytest
from click.testing import CliRunner

from netevo import registry
from netevo.cli import main

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MPLBACKEND"] = "agg"
# A shell starts background jobs with Ctrl-C ignored, and several tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def fresh_registry():
    """Forget the plugin files that a test loaded."""
    path = list(sys.path)
    yield
    if registry.default().files:
        for file in registry.default().files:
            registry.default().unload_file(file)
        sys.path[:] = path


@pytest.fixture(autouse=True)
def no_figures_left():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `netevo ARGS` in an empty folder. Strings are split at spaces; paths are not."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
        return CliRunner().invoke(main, words, catch_exceptions=False)

    return invoke
