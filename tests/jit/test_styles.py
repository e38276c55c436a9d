"""Hooks as people write them. Compiled or not, each must mean what it means in Python."""

import dataclasses
import math
import random
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import special

import netevo
from netevo_plugins import ExternalAddition

MIXING = np.array([[0.9, 0.1], [0.1, 0.9]])
TABLE = {0: 1.0, 1: 2.0}


def mechanism(function, **attributes):
    """A mechanism whose one hook is `function`: a weight if it takes a node, or else a step."""
    takes_node = "node" in function.__code__.co_varnames[: function.__code__.co_argcount]
    name = "netevo_weight" if takes_node else "netevo_step"
    function.__qualname__ = f"Mine.{name}"  # how pluggy tells a method from a function
    return type("Mine", (), {name: netevo.hookimpl(function), **attributes})()


def assert_as_in_python(mine):
    model = netevo.Model([ExternalAddition(c=2), mine])
    compiled, plain = (model.run(steps=150, seed=1, compile=flag) for flag in (True, False))
    assert compiled.edges.tolist() == plain.edges.tolist()


def lists_and_sets(self, net):
    u, v = net.random_node(), net.random_node()
    common = set(net.neighbors(u)) & set(net.neighbors(v))
    ranked = sorted([net.degree(w) for w in net.neighbors(u)])
    if len(common) > 0 and v not in net.neighbors(u) and ranked[-1] > 3:
        net.add_edge(u=u, v=v)


def truth_of_neighbors(self, net):
    friends = net.neighbors(net.random_node())
    if friends:
        net.add_edge(friends[-1], net.add_node())
    if not net.neighbors(net.add_node()):
        net.add_edge(net.node_count - 1, 0)


def best_so_far(self, net):
    best = None
    for v in net.neighbors(net.random_node()):
        if best is None or net.degree(v) > net.degree(best):
            best = v
    if best is not None:
        net.add_edge(best, net.random_node())


def global_matrix(self, net):
    u, v = net.ends(net.random_edge())
    if net.random() < MIXING[u % 2, v % 2] * np.exp(-1 / net.age(u)):
        net.add_edge(*net.ends(net.random_edge()))


def negative_whole_power(self, net, node):
    return net.age(node) ** -1 * net.degree(node) ** self.power


def large_whole_power(self, net, node):
    return 1 + 1e-30 * 3 ** min(net.degree(node) + 55, 70)


def condition_as_weight(self, net, node):
    return net.degree(node) < 10


def shouts(self, net):
    if net.step < 0:
        raise ValueError("too early", net.step)


def clips_a_number(self, net, node):
    degree = net.degree(node)
    return np.clip(degree, 1, 5)


def changes_type(self, net):
    found = net.random_node()
    if net.step % 2:
        found = (found, 0)
    if found == 3:
        net.add_edge(0, 1)


def choice_among_words(self, net, node):
    return math.log1p(net.degree(node)) if self.mode in ("log", "ln") else 1


@pytest.mark.parametrize(
    "hook",
    [
        lists_and_sets,
        truth_of_neighbors,
        best_so_far,
        global_matrix,
        negative_whole_power,
        large_whole_power,
        condition_as_weight,
        shouts,
        clips_a_number,
        changes_type,
        choice_among_words,
    ],
)
def test_compiles(hook, fallbacks):
    assert_as_in_python(mechanism(hook, power=-2, mode="log"))
    assert not fallbacks()


def joined_neighbors(self, net):
    u = net.random_node()
    net.add_edge(net.random_node(), (net.neighbors(u) + net.neighbors(u))[-1])


def repeated_neighbors(self, net):
    net.add_edge(net.random_node(), (net.neighbors(net.random_node()) * 2)[-1])


def loop_over_a_set(self, net):
    chosen = set()
    while len(chosen) < 3:
        chosen.add(net.random_node())
    for node in chosen:
        net.add_edge(node, net.random_node())


def fresh_generator(self, net):
    net.add_edge(0, np.random.default_rng().integers(net.node_count))


def fresh_random(self, net):
    net.add_edge(0, random.Random().randrange(net.node_count))


@pytest.mark.parametrize(
    "hook", [joined_neighbors, repeated_neighbors, loop_over_a_set, fresh_generator, fresh_random]
)
def test_what_numba_would_read_differently(hook):
    assert_as_in_python(mechanism(hook))


@dataclasses.dataclass(frozen=True)
class Cutoff:
    scale: float

    def factor(self, degree):
        return math.exp(-degree / self.scale)


@attrs.frozen
class Composed:
    cutoff: Cutoff
    table: np.ndarray
    cap: int | None = netevo.param(None)

    @property
    def least(self):
        return 1 / self.cutoff.scale

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        degree = net.degree(node)
        if self.cap is not None and degree > self.cap:
            return self.least
        return self.cutoff.factor(degree) * self.table[degree % len(self.table)]


@pytest.mark.parametrize("cap", [None, 8])
def test_objects_arrays_properties_and_optional_values_compile(cap, fallbacks):
    assert_as_in_python(Composed(Cutoff(20.0), np.array([1.0, 3.0]), cap))
    assert not fallbacks()


# In each of these, a comment marks the line that the note must name.


def calls_scipy(self, net, node):
    degree = net.degree(node)
    return special.expit(degree)  # here


def reads_a_dict(self, net, node):
    degree = net.degree(node)
    return TABLE[degree % 2]  # here


def reads_objects(self, net, node):
    degree = net.degree(node)
    return self.objects["cutoff"].factor(degree)  # here


def draws_from_random(self, net):
    u = net.random_node()
    net.add_edge(u, random.choice(net.neighbors(u)))  # here


def generator_expression(self, net):
    u = net.random_node()
    if sum(net.degree(v) for v in net.neighbors(u)) > 10:  # here
        net.add_edge(u, 0)


def maximum_by_key(self, net):
    u = net.random_node()
    net.add_edge(u, max(net.neighbors(u), key=net.degree))  # here


def imports_inside(self, net):
    u = net.random_node()
    import statistics  # here

    net.add_edge(u, statistics.mode(net.neighbors(u)))


def catches(self, net):
    try:
        net.add_edge(0, 1 // (net.step % 2))
    except ZeroDivisionError:  # here
        net.count_skip()


def formats(self, net):
    u = net.random_node()
    if u < 0:
        raise ValueError(f"no node at step {net.step}")  # here


def assigns(self, net):
    u = net.random_node()
    self.last = u  # here


def writes_an_array(self, net):
    u = net.random_node()
    self.tally[u % 2] += 1  # here


def fails_in_a_helper(self, net, node):
    return helper(net.degree(node))


def helper(degree):
    half = degree // 2
    return math.comb(degree + 1, half) % 7 + 1.0  # here


@pytest.mark.parametrize(
    ("hook", "reason"),
    [
        (calls_scipy, "expit()"),
        (reads_a_dict, "TABLE is a Python dict"),
        (reads_objects, "self.objects is a Python dict"),
        (draws_from_random, "random.choice"),
        (generator_expression, "generator expression"),
        (maximum_by_key, "max() with key="),
        (imports_inside, "import"),
        (catches, "except"),
        (formats, "f-string"),
        (assigns, "assigns to the attribute last"),
        (writes_an_array, "writes to an array"),
        (fails_in_a_helper, "math.comb"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_runs_as_python_with_one_line_of_why_and_where(hook, reason, fallbacks):
    assert_as_in_python(mechanism(hook, objects={"cutoff": Cutoff(9.0)}, tally=np.zeros(2)))
    (note,) = fallbacks()
    found = re.fullmatch(r"mine\.netevo_\w+ runs as .*: (.*) \(test_styles.py, line (\d+)\)", note)
    assert found, note
    assert reason in found[1]
    lines = Path(__file__).read_text().splitlines()
    first = hook.__code__.co_firstlineno
    assert int(found[2]) == next(n for n, s in enumerate(lines, 1) if n > first and "# here" in s)
