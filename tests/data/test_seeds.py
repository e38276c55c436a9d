"""Whatever NumPy users hold as a seed will do, and the whole number in the result repeats it."""

import json
import random

import numpy as np
import pytest

import netevo

BA = netevo.Model.load("ba")
SEEDS = {
    "uint64": lambda n: np.uint64(2**63 + n),
    "int8": np.int8,
    "128 bits": lambda n: 2**127 + n,
    "Generator": np.random.default_rng,
    "SeedSequence": lambda n: np.random.SeedSequence(1).spawn(n)[-1],
    "BitGenerator": np.random.PCG64,
    "RandomState": np.random.RandomState,
    "Random": random.Random,
}


@pytest.mark.parametrize("make", SEEDS.values(), ids=SEEDS)
def test_a_run_repeats_from_the_seed_that_it_reports(cli, make):
    run = BA.run(200, seed=make(5))
    assert type(run.seed) is int
    assert BA.run(200, seed=make(5)).seed == run.seed != BA.run(200, seed=make(6)).seed
    again = json.loads(cli(f"run --model ba -n 200 --seed {run.seed} --json").stdout)
    assert again["degree_counts"] == run.degree_counts.tolist()


@pytest.mark.parametrize("kind", ["uint64", "Generator", "SeedSequence"])
def test_everything_that_takes_a_seed(kind, tmp_path):
    run = BA.run(300, seed=1, events=tmp_path / "log.csv")
    takers = [
        lambda seed: run.resume(steps=5, seed=seed),
        lambda seed: netevo.ensemble(BA, 2, nodes=50, seed=seed, workers=1, out=tmp_path / "s.csv"),
        lambda seed: BA.compare(nodes=2000, runs=2, seed=seed),
        lambda seed: netevo.validate("T2.1", nodes=2000, runs=2, seed=seed),
        lambda seed: netevo.tail(run, seed=seed),
        lambda seed: netevo.fit(tmp_path / "log.csv").with_twin(runs=3, seed=seed).twin,
    ]
    seeds = [take(SEEDS[kind](5)).seed for take in takers]
    assert json.loads(json.dumps(seeds)) == [BA.run(5, seed=SEEDS[kind](5)).seed] * len(takers)


def test_one_generator_gives_other_runs_each_time():
    generator = np.random.default_rng(1)
    assert BA.run(5, seed=generator).seed != BA.run(5, seed=generator).seed


@pytest.mark.parametrize("seed", [-1, np.int64(-1), 1.5, True, "x", [1, 2]])
def test_what_is_no_seed_is_refused(seed):
    with pytest.raises(netevo.InputError, match=r"seed=.* whole number"):
        BA.run(5, seed=seed)
