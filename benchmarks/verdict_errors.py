"""Measure the verdict's false-alarm rate and power: `python -m benchmarks.verdict_errors`."""

import argparse
from collections import Counter

import attrs

from netevo.data import seeds
from netevo.theory import Prediction, registered
from netevo.theory.solvers import linear_law
from netevo.validation.all_entries import example_model
from netevo.validation.comparison import judge


def with_gamma_moved(theory: Prediction, by: float) -> Prediction:
    """The hardest wrong theory: another exponent, with the same mean degree where that can be."""
    linear = theory.law.linear
    slope = linear.loss_slope + 1 / (theory.gamma + by - 1)
    offset = linear.gain_offset + (linear.gain_slope - slope) * theory.mean_degree
    offset = max(offset, 0) if linear.loss_slope else offset
    moved = attrs.evolve(linear, gain_slope=slope, gain_offset=offset)
    return attrs.evolve(theory, law=linear_law(moved, theory.mean_degree))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=25)
    parser.add_argument("--seed", type=int, default=seeds.fresh())
    options = parser.parse_args()
    theories = {entry.name: example_model(entry).theory() for entry in registered()}
    theories = {name: theory for name, theory in theories.items() if theory.exact}
    rows = [name for name, theory in theories.items() if theory.table]
    streams = iter(seeds.spawn(options.seed, options.repeats * len(theories)))
    tried, rejected, errors = Counter(), Counter(), Counter()
    for repeat in range(options.repeats):
        for name, theory in theories.items():
            runs = theory.model.compare(nodes=options.nodes, seed=next(streams)).replicates
            tests = {"true theory, other entries": theory}
            if name in rows:
                others = [row for row in rows if row != name]
                tests = {
                    "true theory, table rows": theory,
                    "gamma + 0.1": with_gamma_moved(theory, 0.1),
                    "gamma - 0.1": with_gamma_moved(theory, -0.1),
                    "another row's theory": theories[others[repeat % len(others)]],
                }
            for test, claimed in tests.items():
                failed = not judge(theory.model, runs, claimed).passed
                tried[test] += 1
                rejected[test] += failed
                errors[test, name] += failed == (claimed is theory)
    print(f"8 runs of {options.nodes:,} nodes a verdict, seed {options.seed}")
    for test, count in tried.items():
        wrong = ", ".join(f"{name} ({n})" for (t, name), n in errors.items() if t == test and n)
        print(f"{test}: {rejected[test]}/{count} rejected. Wrong verdicts: {wrong or 'none'}")


if __name__ == "__main__":
    main()
