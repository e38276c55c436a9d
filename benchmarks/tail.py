"""The tail fit, beside the powerlaw package and igraph."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import igraph
import numpy as np
import powerlaw

import netevo
from benchmarks.harness import Case, process

WORDS = Path(__file__).parents[2] / "shared" / "data" / "words.txt"


def cases(large: bool) -> Iterator[Case]:
    rng = np.random.default_rng(1)
    # Like the word counts of a novel, where the real ones are not at hand.
    words = np.loadtxt(WORDS, dtype=int) if WORDS.exists() else rng.zipf(1.95, 19_000)
    size = 10**6 if large else 10**4
    degrees = np.floor(3 / rng.random(size) ** 0.6).astype(int)
    for name, data in {"word counts": words, f"{size:,} degrees": degrees}.items():
        yield Case(f"tail fit, {name}", partial(_ours, data), "powerlaw", partial(_theirs, data), 8)
        peer = partial(igraph.power_law_fit, data.tolist(), p_precision=0.5)
        yield Case(f"tail fit, {name}", partial(_ours, data), "igraph", peer, 2)
    yield Case(
        "tail with rivals, word counts",
        lambda: netevo.tail(words).fits,
        "powerlaw, no intervals",
        partial(_theirs, words, "truncated_power_law", "lognormal", "exponential"),
        2,
    )
    yield Case(
        "goodness of fit, word counts, 278 resamples",
        lambda: netevo.tail(words, resamples=278).p_value,
        "igraph",
        partial(igraph.power_law_fit, words.tolist(), p_precision=0.03),
        2,
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {"word counts": words, f"{size:,} degrees": degrees}.items():
            np.savetxt(Path(folder, "degrees.txt"), data, fmt="%d")
            ours = process("-m", "netevo", "tail", Path(folder, "degrees.txt"))
            yield Case(f"netevo tail, {name}", ours, "budget", 5.0, 1)


def _ours(degrees: np.ndarray) -> object:
    return netevo.tail(degrees).gamma


def _theirs(degrees: np.ndarray, *rivals: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = powerlaw.Fit(degrees, discrete=True, verbose=False)
        return fit.power_law.alpha, [fit.distribution_compare("power_law", name) for name in rivals]
