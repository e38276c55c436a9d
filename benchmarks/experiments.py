"""Sweeps, phase diagrams and histories."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import netevo
from benchmarks.harness import Case, process
from netevo.experiments import measures, seeds

MODEL = netevo.Model.load("fig2b")
VARY = "node-deletion.r=0:0.45:10"
RATES = [rate / 20 for rate in range(10)]


def cases(large: bool) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "sweep.csv")
        yield from _overhead(out, large)
        yield from _two_workers(out, large)
    yield from _histories(10**6 if large else 10**5)
    figure = ["--external", "c=3", "--internal", "m=2", "--vary", "node-deletion.r=0:1"]
    figure += ["--vary", "external.a+internal.s=0:20"]
    yield Case("netevo phase, Figure 3a", process("-m", "netevo", "phase", *figure), "budget", 3.0)


def _overhead(out: Path, large: bool) -> Iterator[Case]:
    """A ratio of 0.8 means that a fifth of the sweep's time is outside the runs and measures."""
    runs = 100 if large else 20
    models = [MODEL.with_values({"node-deletion.r": r}) for r in RATES]
    predictions = [model.theory() for model in models]
    row_seeds = seeds.spawn(1, len(models) * runs)

    def loop(fit: bool, names: list[str]) -> None:
        for point, (model, prediction) in enumerate(zip(models, predictions, strict=True)):
            for seed in row_seeds[point :: len(models)]:
                run = model.run(nodes=1000, seed=seed)
                if fit:
                    measures.fitted_gamma(prediction, run)
                for name in names:
                    measures.MEASURES[name](run)

    sweep = partial(netevo.sweep, MODEL, VARY, runs=runs, nodes=1000, seed=1, workers=1, out=out)
    for label, fit, names in (
        ("no measures", False, []),
        ("exponent", True, []),
        ("exponent and clustering", True, ["clustering"]),
    ):
        yield Case(
            f"sweep of {len(row_seeds):,} runs of 1,000 nodes, {label}",
            partial(sweep, fit=fit, measures=names),
            "the same in a bare loop",
            partial(loop, fit, names),
            target=0.8,
        )


def _two_workers(out: Path, large: bool) -> Iterator[Case]:
    nodes, runs = (200_000, 40) if large else (20_000, 20)
    size = f"{len(RATES) * runs} runs of {nodes:,} nodes"
    target = 1.7 if large else None
    sweep = partial(netevo.sweep, MODEL, VARY, runs=runs, nodes=nodes, seed=1, out=out)
    two, one = (partial(sweep, workers=workers) for workers in (2, 1))
    yield Case(f"sweep on 2 workers, {size}", two, "1 worker", one, target)
    command = ["-m", "netevo", "sweep", "--model", "fig2b", "--vary", VARY, "--seed", 1]
    command += ["--runs", runs, "-n", nodes, "--out", out, "--workers"]
    two, one = (process(*command, workers) for workers in (2, 1))
    yield Case(f"netevo sweep on 2 workers, {size}", two, "1 worker", one, target)


def _histories(nodes: int) -> Iterator[Case]:
    run = partial(MODEL.run, nodes=nodes, seed=1)
    for label, options in (("sizes", {}), ("4 trajectories", {"track": [0, 10, 100, 1000]})):
        yield Case(
            f"history of {label}, {nodes:,} nodes",
            lambda options=options: run(observers=[netevo.History(**options)]),
            "no history",
            run,
        )
