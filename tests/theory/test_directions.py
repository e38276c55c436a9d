"""The in-, out- and total degree of one model never get theories that contradict each other."""

import attrs
import pytest

import netevo
from netevo.validation.comparison import judge
from netevo_plugins import ExternalAddition


@attrs.frozen
class Redirection:
    """Link to a uniform node or, with chance r, to its target. Then gamma = 1 + 1/r."""

    r: float
    by: str | None

    @netevo.hookimpl
    def netevo_step(self, net):
        target = net.random_node()
        if net.random() < self.r and net.out_degree(target):
            target = net.successors(target)[0]
        net.add_edge(net.add_node(), target)

    @netevo.hookimpl
    def netevo_rates(self, rates):
        rates.add_nodes(1, 1)
        rates.attach(1 - self.r, end="in")
        rates.attach(self.r, lambda k: k, end="in", by=self.by)


def declaring(declare, directed=True):
    class Mine:
        @netevo.hookimpl
        def netevo_rates(self, rates):
            declare(rates)

    return netevo.Model([ExternalAddition(c=2, a=1, b=0), Mine()], directed=directed)


def test_a_function_of_the_in_degree_gives_one_exponent_which_runs_bear_out():
    model = netevo.Model([Redirection(0.4, "in")], directed=True)
    prediction = model.theory()
    assert [prediction.of(d).gamma for d in ("in", "total")] == pytest.approx([3.5, 3.5])
    assert prediction.of("total").p_k(50)[1:] == pytest.approx(prediction.p_k(49))
    comparison = model.compare(nodes=5000, seed=1, compile=False)
    assert comparison.verdict == "agree"
    wrong = netevo.Model([Redirection(0.4, "total")], directed=True)
    assert wrong.theory().gamma == pytest.approx(wrong.theory().of("total").gamma)
    assert judge(model, comparison.replicates, wrong.theory()).verdict == "disagree"


@pytest.mark.parametrize(
    "declare",
    [
        lambda rates: rates.attach(1, lambda k: k + 1, end="in"),
        lambda rates: rates.attach(1, end="either", times=lambda k: k > 2),
        lambda rates: rates.detach(0.1, lambda k: k, end="out"),
    ],
)
def test_a_function_beside_an_end_must_say_which_degree_it_takes(declare):
    with pytest.raises(netevo.PluginError, match="which degree"):
        declaring(declare).theory()
    assert declaring(declare, directed=False).theory().available


@pytest.mark.parametrize(
    ("declare", "left"),
    [
        (lambda rates: rates.attach(1, lambda k: k + 1), {"total"}),
        (lambda rates: rates.remove_edges(0.5, times=lambda k: k > 2), {"total"}),
        (lambda rates: rates.attach(1, lambda k: k + 1, end="either", by="out"), {"out"}),
        (lambda rates: rates.detach(0.5, netevo.Kernel(1, 0), end="either"), {"total"}),
        (
            lambda rates: [rates.detach(0.5, netevo.Kernel(1, 0), end=e) for e in ("in", "out")],
            {"in", "out"},
        ),
    ],
)
def test_only_a_degree_whose_equation_is_closed_has_a_theory(declare, left):
    assert set(declaring(declare).theory().directions) == left


@pytest.mark.parametrize("end", ["in", "out"])
def test_edges_with_only_one_kind_of_end_have_no_theory(end):
    prediction = declaring(lambda rates: rates.attach(2, end=end)).theory()
    assert not prediction.available
    assert "no directed network has" in prediction.reasons[0]
