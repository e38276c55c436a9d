import logging
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from scipy import stats


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples" / "plugins"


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
