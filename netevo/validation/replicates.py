"""Independent runs of a model, kept only as their numbers of nodes by degree."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from netevo.data import seeds
from netevo.model import Model
from netevo.support.progress import bar
from netevo.theory.law import Floats
from netevo.theory.rates import collect

if TYPE_CHECKING:
    from netevo.run import Run

DEFAULT_NODES = 100_000
_TURNOVERS = 14  # a network of fixed size keeps one in a million starting nodes after this many


@attrs.frozen(eq=False)
class Replicates:
    seed: int
    seeds: tuple[int, ...]
    nodes: int  # mean over the runs
    counts: Mapping[str, Floats]  # by kind of degree: a row for each run
    survivors: float | None  # expected nodes left of a start that the caller chose
    last_run: Mapping[str, Any] = attrs.Factory(dict)  # its record; the others differ only in seed


def degree_counts(run: Run, degree: str) -> Floats:
    """A run's number of nodes by total, in- or out-degree."""
    degrees = run.degrees if degree == "total" else getattr(run, f"{degree}_degrees")
    return np.bincount(degrees, minlength=1).astype(float)


def simulate(
    model: Model,
    degrees: Sequence[str],
    *,
    runs: int,
    nodes: int | None = None,
    steps: int | None = None,
    seed: seeds.Seed | None = None,
    progress: bool = False,
    **options: Any,
) -> Replicates:
    """Run the model from seeds derived from `seed`.

    A model that does not grow starts at the size `nodes`, and runs until that start is forgotten.
    """
    born, deleted = collect(model).turnover
    fixed_size = born > 0 and math.isclose(born, deleted)
    start_size = options.get("start_nodes")
    if options.get("start") is not None:
        from netevo.io.networks import read_network
        from netevo.simulation.provenance import Start

        graph = read_network(options["start"], directed=model.directed or None)
        options["start"] = Start(options["start"], graph).graph
        start_size = options["start"].node_count
    if fixed_size:
        if start_size is None:
            start_size = options["start_nodes"] = DEFAULT_NODES if nodes is None else nodes
        if nodes in (None, start_size):
            nodes, steps = (
                None,
                math.ceil(_TURNOVERS * start_size / born) if steps is None else steps,
            )
    elif nodes is None and steps is None:
        nodes = DEFAULT_NODES

    seed = seeds.given_or_fresh(seed)
    run_seeds = seeds.spawn(seed, runs)
    rows: dict[str, list[Floats]] = {degree: [] for degree in degrees}
    with bar("Simulating", runs, progress) as show:
        for done, run_seed in enumerate(run_seeds, 1):
            run = model.run(nodes, steps=steps, seed=run_seed, **options)
            for degree in degrees:
                rows[degree].append(degree_counts(run, degree))
            show(done)
    counts = {degree: _padded(rows[degree]) for degree in degrees}
    size = round(float(counts[degrees[0]].sum()) / runs)

    survivors = None
    if start_size and fixed_size:
        survivors = start_size * math.exp(-deleted * run.steps / start_size)
    elif start_size:
        survivors = start_size * min(start_size / max(size, 1), 1) ** max(
            _thinning(born, deleted), 0
        )
    return Replicates(seed, tuple(run_seeds), size, counts, survivors, run.origin.record(model))


def _thinning(born: float, deleted: float) -> float:
    """As the network grows by a factor f, uniform deletion leaves f to minus this of its nodes."""
    return deleted / (born - deleted) if born else 0


def _padded(rows: Sequence[Floats]) -> Floats:
    width = max(map(len, rows))
    return np.array([np.pad(row, (0, width - len(row))) for row in rows])
