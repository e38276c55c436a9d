"""A theory for someone else's mechanism: for free, from a few lines, or honestly none."""

import itertools
import math
import random

import attrs
import numpy as np
import pytest

import netevo
from netevo_plugins import ExternalAddition, Fitness, InternalAddition, NodeDeletion

GROWTH = ExternalAddition(c=3)


@attrs.frozen
class Saturation:
    scale: float = netevo.param(50.0, min=1)

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1 / (1 + net.degree(node) / self.scale)


@attrs.frozen
class Root:
    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1 / math.sqrt(net.degree(node))


@attrs.frozen
class Capacity:
    """Each node saturates at a degree of its own."""

    capacity = netevo.node_state(1.0)

    @netevo.hookimpl
    def netevo_node_added(self, net, node):
        self.capacity[node] = 2 + 40 * net.random() ** 2

    @netevo.hookimpl
    def netevo_weight(self, net, node):
        return 1 / (1 + net.degree(node) / self.capacity[node])


@attrs.frozen
class Matchmaking:
    """If a random node has fewer than 5 edges, link it to one picked by degree."""

    kernel: netevo.Kernel = netevo.kernel()

    @netevo.hookimpl
    def netevo_step(self, net):
        node = net.random_node()
        if net.degree(node) < 5:
            net.add_edge(node, net.pick(self.kernel))

    @netevo.hookimpl
    def netevo_rates(self, rates):
        def lonely(k):
            return k < 5

        rates.attach(1, lonely, times=lonely)
        rates.attach(1, self.kernel, times=lonely)


def as_methods(hooks):
    for name, hook in hooks.items():
        hook.__qualname__ = f"Mine.{name}"  # how pluggy tells that `self` is no argument
    return {name: netevo.hookimpl(hook) for name, hook in hooks.items()}


def with_state(set_state, **hooks):
    """Growth with a fitness that `set_state(self, net, node)` gives."""

    class Quality:
        quality = netevo.node_state(1.0)

        @netevo.hookimpl
        def netevo_node_added(self, net, node):
            self.quality[node] = set_state(self, net, node)

        @netevo.hookimpl
        def netevo_weight(self, net, node):
            return self.quality[node]

    return netevo.Model([GROWTH, type("Quality", (Quality,), as_methods(hooks))()])


def with_hooks(**hooks):
    return netevo.Model([GROWTH, type("Mine", (), as_methods(hooks))()])


def test_a_weight_of_degree_gives_the_law_of_the_same_kernel():
    expected = netevo.Model([ExternalAddition(c=3, alpha=0.5)]).theory()
    prediction = netevo.Model([GROWTH, Root()]).theory()
    assert (prediction.phase, prediction.exact) == ("stretched-exponential", True)
    assert prediction.p_k(200) == pytest.approx(expected.p_k(200), rel=1e-7)


@pytest.mark.parametrize(
    "mechanisms",
    [
        [GROWTH, Saturation()],
        [GROWTH, InternalAddition(m=1), NodeDeletion(r=0.2), Saturation(scale=20)],
        [GROWTH, Capacity()],
        [GROWTH, Matchmaking()],
    ],
    ids=["saturation", "saturation with deletion", "degree and state", "step"],
)
def test_the_prediction_agrees_with_simulation_and_plain_growth_does_not(mechanisms):
    model = netevo.Model(mechanisms)
    comparison = model.compare(nodes=20_000, seed=1)
    assert (comparison.verdict, comparison.gamma) == ("agree", None)
    without = netevo.Model(mechanisms[:-1])
    assert model.compare(nodes=20_000, seed=1, against=without).verdict == "disagree"


def test_a_users_fitness_gets_the_law_of_the_bundled_one():
    expected = netevo.Model([GROWTH, Fitness()]).theory()
    prediction = with_state(lambda self, net, node: 7 * net.random()).theory()
    assert prediction.gamma == pytest.approx(2.255001, rel=1e-6)
    assert prediction.p_k(100) == pytest.approx(expected.p_k(100), rel=1e-6)


def test_a_state_with_a_jump_gets_its_two_classes():
    expected = netevo.Model([GROWTH, Fitness(values=(2, 1, 1, 1, 1))]).theory()
    prediction = with_state(lambda self, net, node: 2 if net.random() > 0.8 else 1).theory()
    assert prediction.p_k(100) == pytest.approx(expected.p_k(100), rel=1e-3)


@pytest.mark.parametrize("draw", [random.random, np.random.random])
def test_state_from_another_generator_is_sampled_and_leaves_it_as_it_was(draw):
    random.seed(5), np.random.seed(5)
    following = draw()
    random.seed(5), np.random.seed(5)
    prediction = with_state(lambda self, net, node: draw()).theory()
    assert draw() == following
    assert "sampled" in " ".join(prediction.reasons)
    assert prediction.gamma == pytest.approx(2.255, abs=0.03)


COUNTER = itertools.count(1)


@pytest.mark.parametrize(
    "model",
    [
        with_state(lambda self, net, node: 1 / (1 + net.step)),
        with_state(lambda self, net, node: 1 + net.birth_number(node) % 2),
        with_state(lambda self, net, node: 1 + node),
        with_state(lambda self, net, node: self.quality[net.random_node()]),
        with_state(lambda self, net, node: self.quality[0]),
        with_state(lambda self, net, node: next(COUNTER)),
        with_state(
            lambda self, net, node: net.random(),
            netevo_step=lambda self, net: self.quality.__setitem__(net.random_node(), 2),
            netevo_rates=lambda self, rates: rates.attach(1),
        ),
    ],
    ids=["step", "birth", "id", "inherited", "other node", "global", "written in a step"],
)
def test_state_that_is_not_fixed_and_independent_has_no_theory(model):
    prediction = model.theory()
    assert prediction.phase == "no-theory"
    assert "--quality" in prediction.reasons[0]


def test_a_weight_that_reads_age_has_no_theory():
    class Fading:
        @netevo.hookimpl
        def netevo_weight(self, net, node):
            return 0.5 if net.degree(node) > 900 and net.age(node) > 10 else 1.0

    prediction = netevo.Model([GROWTH, Fading()]).theory()
    assert prediction.phase == "no-theory"
    assert "--fading" in prediction.reasons[0]


SETTINGS = {"power": -0.5}


@pytest.mark.parametrize(
    "weight",
    [
        lambda self, net, node: random.random(),
        lambda self, net, node: next(COUNTER),
        lambda self, net, node: net.degree(node) ** SETTINGS["power"],
    ],
    ids=["random", "counter", "dict"],
)
def test_a_weight_that_could_change_in_a_run_has_no_theory(weight):
    prediction = with_hooks(netevo_weight=weight).theory()
    assert prediction.phase == "no-theory"
    assert "fixed_weight" in prediction.reasons[0]


def test_an_author_can_vouch_for_such_a_weight():
    model = with_hooks(
        netevo_weight=lambda self, net, node: net.degree(node) ** SETTINGS["power"],
        netevo_rates=lambda self, rates: rates.fixed_weight(),
    )
    assert model.theory().p_k(50) == pytest.approx(netevo.Model([GROWTH, Root()]).theory().p_k(50))


def test_a_weight_that_overflows_at_degrees_that_no_node_has_still_has_its_theory():
    class Ceiling:
        @netevo.hookimpl
        def netevo_weight(self, net, node):
            return 1 / (1 + math.exp(net.degree(node) - 20))

    shares = netevo.Model([GROWTH, Ceiling()]).theory().p_k(40)
    assert shares.sum() == pytest.approx(1)
    assert shares[35] < 1e-15 < shares[20]


@pytest.mark.parametrize(
    "weight",
    [
        lambda self, net, node: 1 / 2 ** net.degree(node),
        lambda self, net, node: 1 / sum([1 / (j + 1) for j in range(net.degree(node))]),
    ],
    ids=["power of two", "harmonic number"],
)
def test_a_weight_whose_cost_grows_with_the_degree_does_not_hang(weight):
    shares = with_hooks(netevo_weight=weight).theory().p_k(1000)
    assert shares @ np.arange(1001) == pytest.approx(6, rel=1e-3)


def test_a_negative_weight_is_named_with_its_degree():
    prediction = with_hooks(netevo_weight=lambda self, net, node: 9.5 - net.degree(node)).theory()
    assert "--mine is negative or NaN" in prediction.reasons[0]


@pytest.mark.parametrize(
    "hooks",
    [
        {"netevo_step": lambda self, net: net.add_node()},
        {"netevo_snapshot": lambda self, graph, net: net.remove_node(0)},
        {"netevo_node_added": lambda self, net, node: net.add_edge(node, node)},
    ],
    ids=["step", "snapshot", "node added"],
)
def test_a_mechanism_without_rates_is_named_and_the_rest_is_not_answered(hooks):
    prediction = with_hooks(**hooks).theory()
    assert (prediction.phase, prediction.gamma, prediction.table) == ("no-theory", None, None)
    assert "--mine" in prediction.reasons[0]


def test_a_kernel_made_for_the_rates_is_not_multiplied_by_weight_plugins():
    mine = with_hooks(netevo_rates=lambda self, rates: rates.attach(6, netevo.Kernel()))
    prediction = netevo.Model([*mine.mechanisms, Saturation()]).theory()
    assert prediction.gamma == pytest.approx(1 + 12 / 6)


@pytest.mark.parametrize(
    ("declare", "said"),
    [
        (lambda rates: rates.attach(-1), "rate must be"),
        (lambda rates: rates.attach(math.nan), "rate must be"),
        (lambda rates: rates.attach(1, 2.0), "kernel or a function"),
        (lambda rates: rates.attach(1, end="up"), "end must be"),
        (lambda rates: rates.add_nodes(1, {1: 0.5}), "add up to 0.5"),
        (lambda rates: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_rates_hook_is_named(declare, said):
    with pytest.raises(netevo.PluginError, match=f"mine.netevo_rates: .*{said}"):
        with_hooks(netevo_rates=lambda self, rates: declare(rates)).theory()


def test_a_plugin_file_adds_an_entry_to_the_registry(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        """
import attrs, netevo

@attrs.frozen
class Mixing:
    m: float = netevo.param(1)

    @netevo.hookimpl
    def netevo_step(self, net):
        for _ in range(net.round(self.m)):
            net.add_edge(net.random_node(), net.random_node())

    @netevo.hookimpl
    def netevo_rates(self, rates):
        rates.attach(2 * self.m)

@netevo.hookimpl
def netevo_mechanisms():
    return {"mixing": Mixing}

@netevo.hookimpl
def netevo_theories():
    example = {"external": {"c": 2}, "mixing": {}}
    entry = netevo.TheoryEntry(label="mixed", mechanisms=example, formula="3+2m/c", example=example)
    return [entry]
"""
    )
    assert "3+2m/c" in cli("theory --plugin mine.py --table").stdout
    assert "3+2m/c" in cli("theory --plugin mine.py --external c=2 --mixing m=3").stdout
    assert "3+2m/c" not in cli("theory --plugin mine.py --external c=2").stdout
    result = cli("validate --plugin mine.py --only mixed -n 20000 --seed 1")
    assert (result.exit_code, result.stdout.splitlines()[1].split()[-1]) == (0, "agree")


def test_a_weight_that_never_settles_gives_no_exact_exponent():
    class Parity:
        @netevo.hookimpl
        def netevo_weight(self, net, node):
            return 1.0 if net.degree(node) % 2 else 0.3

    prediction = netevo.Model([GROWTH, Parity()]).theory()
    assert (prediction.available, prediction.exact) == (True, False)
    assert "swinging" in prediction.reasons[0]
