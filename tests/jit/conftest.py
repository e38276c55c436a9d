import contextlib
import io
import math
import re
import textwrap
import warnings
from collections import namedtuple

import attrs
import igraph
import numpy as np
import pytest

import netevo
from netevo.jit.words import PAST_64_BITS
from netevo.runtime import trial
from netevo.runtime.machine import Machine

PLUGIN = """
@attrs.frozen
class Subject:
    case: int = 0
    i: int = 3
    j: int = -2
    x: float = 0.5
    y: float = -1.25
    ints: tuple = (4, -1, 4, 0)
    floats: object = attrs.Factory(lambda: np.array([0.5, -2.0, 0.5, 3.0]))
    mixed: tuple = (1, 2.5, True)
    listed: list = attrs.Factory(lambda: [2, 7, 1])
    mode: str = "log"
    cap: object = None
    mark = netevo.node_state(1.5)

    @netevo.hookimpl
    def netevo_step(self, net):
        i, j, x, y = self.i, self.j, self.x, self.y
{}
"""
NAMES = {
    "MATRIX": np.array([[0.9, 0.1, 0.0], [0.2, 0.5, 0.3]]),
    "SMALL": np.array([200, 3, 100], np.uint8),
    "SINGLE": np.array([0.1, 2.5], np.float32),
    "LONG": (1, 2.5, 3, 4, 5, 6, 7, 8),
    "Point": namedtuple("Point", "u v", defaults=[7]),
}
START = igraph.Graph([(0, 1), (0, 2), (0, 3), (1, 2), (3, 3), (4, 0)], n=6)
NUMBER = r"(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]\d+)"


class Hook:
    """A step with this body, which shows its values by printing them."""

    def __init__(self, body, helpers=""):
        body = textwrap.indent(textwrap.dedent(body).strip(), " " * 8)
        self.source = PLUGIN.format(body) + textwrap.dedent(helpers)
        scope = {"attrs": attrs, "netevo": netevo, "np": np, "math": math, "__name__": "subject"}
        exec(compile(self.source, "subject.py", "exec"), scope := scope | NAMES)
        self.kind = scope["Subject"]

    @property
    def obstacle(self):
        machine = Machine(netevo.Model([self.kind()]), compiled=True)
        machine.compile()
        return machine.bindings[0].obstacle

    def run(self, compiled, **values):
        """All that it printed, then its error and line, or else the network and its state."""
        model, printed = netevo.Model([self.kind(**values)]), io.StringIO()
        with contextlib.redirect_stdout(printed), warnings.catch_warnings(action="ignore"):
            try:
                run = model.run(steps=1, start=START, seed=1, compile=compiled, progress=False)
                end = str((run.edges.tolist(), run.state["mark"].tolist(), run.counts))
            except netevo.PluginError as error:
                lines = re.findall(r"subject\.py, line \d+", str(error))
                is_limit = PAST_64_BITS in str(error) or "one NaN from another" in str(error)
                end = f"{'limit' if is_limit else type(error.__cause__).__name__} {lines}"
        return printed.getvalue(), end

    def check(self, **values):
        """Compiled equals Python: the same types and errors, and floats to 9 digits."""
        (printed, end), (expected, python_end) = (self.run(way, **values) for way in (True, False))
        if end.startswith("limit"):  # all must be right until then
            expected, python_end = "".join(expected.splitlines(True)[: printed.count("\n")]), end
        ours, theirs = (
            re.split(NUMBER, text.replace(" ", ""))
            for text in (printed + end, expected + python_end)
        )
        same = ours[::2] == theirs[::2] and np.allclose(
            np.array(ours[1::2], float), np.array(theirs[1::2], float), 1e-9, 1e-12
        )
        assert same, (
            f"{self.source}\n{values}\ncompiled: {printed}{end}\npython:   {expected}{python_end}"
        )
        return end


@pytest.fixture
def hook(monkeypatch, tmp_path_factory):
    """Makes hooks that skip their trial, which would hide a fault in the compiler."""
    monkeypatch.setattr(trial, "try_new_hooks", lambda *_: None)
    with np.printoptions(precision=15, linewidth=10**6, floatmode="unique"):
        yield Hook
