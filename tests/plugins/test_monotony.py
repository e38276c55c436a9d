"""Which weights of age and degree together may take the fast sampler."""

import math

import attrs
import pytest

import netevo
from netevo.engine.monotony import is_monotone_in_age
from netevo_plugins import ExternalAddition


def is_proven(body):
    names = {"math": math, "bump": lambda x: x * math.exp(-x)}
    text = body.replace("AGE", "net.age(node)").replace("K", "net.degree(node)")
    exec(
        "class Weight:\n def netevo_weight(self, net, node):\n  " + text.replace("\n", "\n  "),
        names,
    )
    members = {"fitness": netevo.node_state(), "charm": netevo.node_state(), "table": (1.0, 2.0)}
    members |= {"nu": 0.5, "fading": 9.0, "shift": -9.0}
    hook = netevo.hookimpl(names["Weight"].netevo_weight)
    return is_monotone_in_age(
        netevo.Part.of(type("Weight", (), {**members, "netevo_weight": hook})())
    )


@pytest.mark.parametrize(
    "body",
    [
        "return K / AGE",
        "return self.fitness[node] * AGE**-self.nu",
        "return math.exp(-AGE / (1 + K))",
        "return 1 + self.charm[node] / (1 + AGE / self.fading)",
        "return min(AGE, 100) * K",
        "age = AGE\nweight = math.log1p(age)\nweight *= K\nreturn weight",
        "return K * AGE**-self.nu * math.exp(-AGE / self.fading)",
        "return 1 / (1 + AGE / self.fitness[node])",
        "return 1 / (AGE**0.3 + K / 50)",
        "if K > 5:\n    return 1.0\nreturn 1 / AGE",
    ],
)
def test_monotone_weight_is_recognised(body):
    assert is_proven(body)


@pytest.mark.parametrize(
    "body",
    [
        "return AGE * math.exp(-AGE / K)",
        "age = AGE\nreturn age * math.exp(-age / K)",
        "age = AGE\nsame = age\nreturn same / (K + age * age)",
        "return math.exp(-((AGE - K) ** 2))",
        "gap = AGE - K\nreturn 1 / (1 + gap**2)",
        "return 1 / (1 + (-AGE + K) ** 2)",
        "return 1 / (1 + (AGE + -K) ** 2)",
        "return math.exp(-(math.log(AGE / K) ** 2))",
        "return max(1, 1e6 / (AGE - K - 0.5))",
        "return 1 / (1 + abs(AGE - K))",
        "return 1 + math.sin(AGE / K)",
        "return AGE % K",
        "return 1.0 if K < AGE < 2 * K else 0.0",
        "return self.table[AGE] * K",
        "return K / (1 + (AGE + self.shift) ** 2)",
        "return 1 / (1 + (AGE + self.charm[node]) ** 2)",
        "return AGE * 0.9**AGE * K",
        "if K > 5 and self.charm[node] > 1:\n    return AGE * math.exp(-AGE)\nreturn 1 / AGE",
        "return bump(AGE / K)",
    ],
)
def test_weight_that_can_peak_is_not(body):
    assert not is_proven(body)


@attrs.frozen
class Retirement:
    monotone_in_age: bool

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1.0 if net.age(node) < 100 * net.degree(node) else 0.0


def test_large_run_needs_the_authors_word():
    with pytest.raises(netevo.NetevoError, match="monotone_in_age = True"):
        netevo.Model([ExternalAddition(), Retirement(False)]).run(nodes=50_000, seed=1)
    run = netevo.Model([ExternalAddition(), Retirement(True)]).run(nodes=50_000, seed=1)
    born, targets = run.birth_steps[run.edges[1:]].T
    assert (born - targets + 1 < 100 * run.degrees[run.edges[1:, 1]]).all()
