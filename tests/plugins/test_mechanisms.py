"""What each bundled mechanism does. Statistical tolerances are at least four standard errors."""

import re
from pathlib import Path

import igraph
import numpy as np
import pytest
from scipy import stats

import netevo
import netevo_plugins
from netevo import testing
from netevo.cli.options import parse_model
from netevo_plugins import models


def run(flags, nodes=None, **options):
    return parse_model(flags).run(nodes, seed=1, **options)


def brought(result):
    """The number of edges that each node after the starting ones was born with."""
    return np.bincount(result.edges[:, 0], minlength=result.node_count)[result.birth_steps > 0]


@pytest.mark.parametrize("name", models.netevo_models())
def test_bundled_model_keeps_the_contract(name):
    testing.check(netevo.Model.load(name), steps=80, must_compile=True)


def test_bundled_mechanisms_import_only_public_names():
    for file in Path(netevo_plugins.__file__).parent.glob("*.py"):
        assert not re.search(r"(from|import) netevo\.|numba", file.read_text("utf-8")), file.name


@pytest.mark.parametrize(
    ("keys", "law", "wrong"),
    [
        ("c=2.25", stats.bernoulli(0.25, loc=2), stats.bernoulli(0.3, loc=2)),
        ("c=3,distribution=poisson", stats.poisson(3), stats.binom(10, 0.3)),
        ("c=3,distribution=binomial,trials=10", stats.binom(10, 0.3), stats.poisson(3)),
        ("c=3,distribution=geometric", stats.geom(0.25, loc=-1), stats.geom(1 / 3)),
        ("c=1:2:2:2,distribution=sample", stats.bernoulli(0.75, loc=1), stats.randint(1, 3)),
    ],
)
def test_c_from_a_distribution(keys, law, wrong, p_value):
    counts = np.bincount(brought(run(f"--external {keys}", steps=20_000)), minlength=100)
    assert p_value(counts, 20_000 * law.pmf(np.arange(100))) > 1e-4
    assert p_value(counts, 20_000 * wrong.pmf(np.arange(100))) < 1e-8


def test_accelerated_growth_brings_c_times_a_power_of_the_step():
    edges = brought(run("--external c=2,theta=0.5", steps=2000))
    assert np.abs(edges - 2 * np.arange(1, 2001) ** 0.5).max() < 1


def test_network_shrinks_when_r_is_above_one():
    flags = "--external c=2 --node-deletion r=3"
    assert run(flags, steps=100, start_nodes=1000).node_count == 800
    assert run(flags, 500, start_nodes=1000).steps == 250
    assert run(flags, steps=10_000, start_nodes=100).node_count == 0


def test_targeted_deletion_removes_the_hubs():
    def largest(alpha):
        return run(f"--external c=3 --node-deletion r=0.1,alpha={alpha}", 20_000).degrees.max()

    assert largest(2) < largest(0) / 3


def test_one_node_takes_most_edges_above_alpha_one():
    assert run("--external c=1,alpha=2", 20_000).degrees.max() > 19_000


@pytest.mark.parametrize(
    ("keys", "factor"),
    [
        ("nu=0.7", lambda age: age**-0.7),
        ("nu=-1", lambda age: age),
        ("tau=5", lambda age: np.exp(-age / 5)),
        ("tau=-5", lambda age: np.exp(age / 5)),
        ("nu=-2,tau=3", lambda age: age**2 * np.exp(-age / 3)),
    ],
)
def test_aging(keys, factor, p_value):
    # Twenty nodes with one birth step each, and then one node with very many edges.
    result = run(f"--external c={'0:' * 19}100000,a=1,b=0 --aging {keys}", start_nodes=1)
    ages = 20.0 - result.birth_steps[:-1] + 1
    right, wrong = (
        p_value(result.degrees[:-1], 100_000 * weights / weights.sum())
        for weights in (factor(ages), factor(ages) * ages**0.1)
    )
    assert right > 1e-4 and wrong < 1e-8


@pytest.mark.parametrize(
    ("keys", "law", "wrong"),
    [
        ("distribution=uniform", stats.uniform(), stats.beta(1.1, 1)),
        ("distribution=exponential", stats.expon(), stats.expon(scale=1.1)),
        ("distribution=lognormal,sigma=0.5", stats.lognorm(0.5), stats.lognorm(0.5**0.5)),
    ],
)
def test_fitness_distribution(keys, law, wrong):
    fitness = run(f"--external --fitness {keys}", 20_000).state["fitness"]
    assert stats.kstest(fitness, law.cdf).pvalue > 1e-4
    assert stats.kstest(fitness, wrong.cdf).pvalue < 1e-8


def test_fitness_from_the_users_values():
    sampled = run("--external --fitness values=1:5:5:5", 20_000).state["fitness"]
    assert set(sampled) == {1, 5}
    assert (sampled == 5).mean() == pytest.approx(0.75, abs=0.015)
    ordered = "--external --fitness distribution=ordered,values=3:0:2:1"
    assert run(ordered, 4).state["fitness"].tolist() == [3, 0, 2, 1]
    with pytest.raises(netevo.PluginError, match="one entry for each node"):
        run(ordered, 5)


def test_fitness_from_the_starting_graph_multiplies_the_kernel():
    start = igraph.Graph([(0, 1), (1, 2)], vertex_attrs={"fitness": [4.0, 3.0, 0.0]})
    gained = run("--external c=50000 --fitness", steps=1, start=start).degrees[:3] - [1, 2, 1]
    assert gained / 50_000 == pytest.approx([0.4, 0.6, 0], abs=0.01)


@pytest.mark.parametrize("simple", ["", "--simple"])
def test_rewiring_keeps_the_edge_count_and_forgets_the_start(simple):
    start = igraph.Graph.Ring(20_000)
    result = run(f"--rewiring w=10,a=1,b=0 {simple}", steps=50_000, start=start)
    assert (result.node_count, result.edge_count) == (20_000, 20_000)
    assert result.degree_counts[:6] / 20_000 == pytest.approx(
        stats.poisson(2).pmf(range(6)), abs=0.013
    )
    assert result.graph.is_simple() or not simple


@pytest.mark.parametrize("alpha", [0, 1, 2])
def test_rewiring_moves_one_end_to_a_node_picked_by_the_kernel(alpha):
    leaves = np.arange(400_000)
    stars = np.column_stack([leaves // 4 * 5, leaves // 4 * 5 + leaves % 4 + 1])
    moved = run(f"--rewiring w=4000,alpha={alpha}", steps=1, start=stars).edges[-3900:]
    # The end that stays is a hub's half of the time.
    hubs = 0.5 + 4**alpha / (4**alpha + 4)
    assert (moved % 5 == 0).sum(axis=1).mean() == pytest.approx(hubs, abs=0.05)


def test_copying_with_certainty_copies_every_edge():
    graph = run("--copying p=1", 12, start=igraph.Graph.Ring(6)).graph
    for node in range(6, 12):
        earlier = graph.subgraph(range(node + 1))
        circles = list(map(set, earlier.neighborhood()))
        assert circles[node] in circles[:node]


def test_copying_has_mean_degree_two_over_one_minus_two_p():
    assert run("--copying p=0.2", 100_000).mean_degree == pytest.approx(2 / 0.6, abs=0.05)


def test_directed_copying_gives_each_node_c_links():
    result = run("--model kumar", 100_000)
    assert set(brought(result)) == {3}
    assert (result.in_degrees == 0).mean() == pytest.approx(1 / (1 + 3 * 0.4), abs=0.007)


def test_holme_kim_closes_a_triangle_with_every_node():
    graph = run("--holme-kim c=2,p=1", 2000).graph
    assert graph.is_simple()
    assert len(graph.list_triangles()) == 2000 - 2


def test_price_points_from_new_to_old():
    result = run("--model price", 5000)
    assert (result.edges[:, 0] > result.edges[:, 1]).all()
    assert set(result.out_degrees[4:]) == {3}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--directed --external c=3,by=in", "a newborn has weight 0"),
        ("--external c=3,a=1,by=in", "needs --directed"),
        ("--directed-scale-free", "needs --directed"),
        ("--model bbcr --directed-scale-free p_source=0.5,delta_in=0", "no newborn could ever"),
        ("--external a=0,b=0", "no node can be picked"),
        ("--external --aging tau=0", "tau=0"),
        ("--external --fitness distribution=sample", "values"),
        ("--external c=3,distribution=binomial", "trials"),
        ("--albert-barabasi p=0.6,q=0.6", "at most 1"),
        ("--copying p=0.5,c=2", "needs --directed"),
        ("--external --edge-deletion q=0.1", "m is required"),
    ],
)
def test_senseless_model_is_refused(flags, said):
    with pytest.raises(netevo.InputError, match=said):
        parse_model(flags)


@pytest.mark.parametrize("alpha", [0.99, 0.999, 1, 1.001, 1.01])
def test_zero_weights_are_never_drawn_when_edge_counts_vary(alpha):
    model = parse_model(f"--external c=1,distribution=binomial,trials=4,alpha={alpha} --simple")
    for seed in range(20):
        result = model.run(2000, seed=seed)
        born_alone = np.flatnonzero(brought(result) == 0) + 2
        assert len(born_alone) > 500
        assert not result.degrees[born_alone].any()


@pytest.mark.parametrize("alpha", [0.99, 1, 1.01])
def test_growth_after_every_edge_is_deleted_starts_with_a_uniform_pick(alpha, p_value):
    bare = run("--edge-deletion q=1,m=1", steps=10, start=igraph.Graph.Full(5))
    assert bare.edge_count == 0
    growth = parse_model(f"--external alpha={alpha}")
    runs = [bare.resume(growth, steps=20, seed=seed) for seed in range(200)]
    assert p_value(np.bincount([r.edges[0, 1] for r in runs]), [40] * 5) > 1e-4
    for result in runs:
        assert result.counts["external"]["uniform"] == 1
        assert np.count_nonzero(result.degrees[:5]) == 1


@pytest.mark.parametrize("alpha", [0.99, 1.01])
def test_sampler_agrees_with_a_recount_after_long_churn(alpha, p_value):
    # Deletion comes first, so the last node's picks see the network that the run ends with.
    flags = f"--node-deletion r=1 --external c={'2:' * 20_000}200000,alpha={alpha}"
    result = run(flags, start_nodes=300)
    picks = np.bincount(result.edges[-200_000:, 1], minlength=299)
    degrees = result.degrees[:-1] - picks
    assert (degrees == 0).any()
    right, wrong = (
        p_value(picks, 200_000 * weights / weights.sum())
        for weights in (degrees**alpha, degrees ** (alpha + 0.1))
    )
    assert right > 1e-4 and wrong < 1e-8


def test_negative_power_on_an_isolated_node_is_an_ordinary_error():
    start = igraph.Graph(n=3, edges=[(0, 1)])
    with pytest.raises(netevo.PluginError, match=r"external, step 1: node 2 of degree 0 .* inf"):
        run("--external alpha=-1", steps=5, start=start)


def test_list_of_c_is_followed_from_its_first_entry():
    flags, start = "--external c=0:1:2:0:3", igraph.Graph.Ring(5)
    result = run(flags, steps=5, start=start)
    assert result.edge_count == 5 + 6
    assert brought(result).tolist() == [0, 1, 2, 0, 3]
    assert brought(run("--external c=2:1", start=start)).tolist() == [2, 1]


@pytest.mark.parametrize("size", [{"steps": 4}, {"steps": 6}, {"nodes": 9}, {"nodes": 11}])
def test_list_of_c_of_the_wrong_length_is_refused(size):
    with pytest.raises(netevo.NetevoError, match="list"):
        run("--external c=0:1:2:0:3", start=igraph.Graph.Ring(5), **size)


def test_ages_one_and_four_are_picked_four_to_one():
    class LateTwin:
        @netevo.hookimpl
        def netevo_step(self, net):
            if net.step == 3:
                net.add_edge(net.add_node(), 0)

    growth = netevo_plugins.ExternalAddition(c=(0, 0, 100_000))
    model = netevo.Model([LateTwin(), growth, netevo_plugins.Aging(nu=1)])
    result = model.run(start_nodes=1, seed=1)
    assert result.birth_steps[[0, 3]].tolist() == [0, 3]
    assert (result.degrees[[3, 0]] - 1) / 100_000 == pytest.approx([0.8, 0.2], abs=0.005)


def test_the_docs_list_every_named_model_truly():
    page = (Path(__file__).parents[2] / "docs" / "mechanisms.md").read_text("utf-8")
    table = page.partition("## Named models")[2].partition("```")[0]
    rows = [re.findall("`(.*?)`", line) for line in table.splitlines() if line.startswith("| `")]
    listed = {name: parse_model(flags) for *names, flags in rows for name in names}
    assert listed == {name: netevo.Model.load(name) for name in models.netevo_models()}
