"""Predictions against their time budgets, and a verdict against the runs that it needs."""

from collections.abc import Iterator

from benchmarks.harness import Case, process
from netevo.cli.options import parse_model
from netevo.theory import estimate_gamma

LINEAR = {
    "fig2b": "fig2b",
    "critical": "--model fig2b --external a=20 --internal s=20",
    "random c, rewiring": "--model fig2b --external distribution=poisson --rewiring w=1",
    "directed": "bbcr",
}
OTHERS = {
    "sublinear": "krapivsky-redner",
    "fitness": "bianconi-barabasi",
    "aging": "--model fig2a --aging nu=0.5",
    "copying": "lambiotte",
    "everything at once": "--external c=3,a=1,alpha=0.8,distribution=poisson "
    "--internal m=2,s=1,alpha=0.9 --node-deletion r=0.3,alpha=0.5 --edge-deletion q=0.2,alpha=0.5 "
    "--rewiring w=1,a=1,alpha=0.5 --fitness",
}


def cases(large: bool) -> Iterator[Case]:
    k_max = 10_000 if large else 100
    for models, budget in ((LINEAR, 0.01), (OTHERS, 1.0)):
        for name, flags in models.items():
            model = parse_model(flags)
            yield Case(
                f"p_k to {k_max:,}: {name}",
                lambda model=model: model.theory().p_k(k_max),
                f"{budget:g} s",
                budget,
                target=1,
            )

    model, nodes = parse_model("fig2b"), 100_000 if large else 10_000
    counts = model.run(nodes, seed=1).degree_counts
    yield Case("exponent of one run", lambda: estimate_gamma(model, counts), "0.01 s", 0.01)
    yield Case("solve for r", lambda: model.solve("node-deletion.r", gamma=2.8), "1 s", 1.0)
    yield Case(
        f"compare, 8 runs of {nodes:,}",
        lambda: model.compare(nodes=nodes, seed=1),
        "the runs alone",
        lambda: [model.run(nodes, seed=seed).degree_counts for seed in range(8)],
    )
    command = ("-m", "netevo")
    yield Case("netevo theory", process(*command, "theory", "--model", "fig2b"), "0.4 s", 0.4, 1)
    yield Case(
        f"netevo compare, {nodes:,}",
        process(*command, "compare", "--model", "fig2b", "-n", nodes, "--seed", 1),
        "5 s",
        5.0,
    )
