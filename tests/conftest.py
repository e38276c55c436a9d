import logging
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import netevo
from netevo.cli import main
from netevo.contract import loading

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MPLBACKEND"] = "agg"
# A shell starts background jobs with Ctrl-C ignored, and several tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def fresh_registry():
    """Forget the plugin files that a test loaded."""
    path = list(sys.path)
    yield
    if loading.default().files:
        for file in loading.default().files:
            loading.default().unload_file(file)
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


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples" / "plugins"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8")
        return file

    return write


@pytest.fixture
def python(tmp_path):
    """Run Python in a process of its own, with `site/` of the test's folder on its path."""

    def run(*arguments, stdin="", **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path / "site")} | environment,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def fallbacks(caplog):
    """The lines so far that said a hook runs as plain Python."""
    caplog.set_level(logging.WARNING, "netevo")
    return lambda: [line for line in caplog.messages if "plain Python" in line]


@pytest.fixture(scope="session")
def p_value():
    """Chi-square test of counts. Cells that expect fewer than 10 are pooled."""

    def test(observed, expected):
        observed, expected = np.asarray(observed, float), np.asarray(expected, float)
        if observed[expected == 0].any():
            return 0.0
        rare = expected < 10
        observed, expected = (np.append(a[~rare], a[rare].sum()) for a in (observed, expected))
        # The floor keeps one stray count in a nearly empty pool from deciding the test.
        statistic = ((observed - expected) ** 2 / np.maximum(expected, 10)).sum()
        return stats.chi2.sf(statistic, max((expected > 0).sum() - 1, 1))

    return test


@pytest.fixture(scope="session")
def replays_to():
    """Whether a log gives a run's network. It does not say which of two parallel edges went."""

    def check(path, run):
        replayed = netevo.replay(path)
        ends = (e if run.model.directed else np.sort(e) for e in (replayed.edges, run.edges))
        first, second = (sorted(edges.tolist()) for edges in ends)
        return first == second and replayed.names == list(map(str, run.node_ids))

    return check
