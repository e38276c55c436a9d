"""The power law's goodness of fit, and intervals that allow for the choice of k_min."""

import numpy as np
from scipy.special import zeta

from netevo.support.progress import bar
from netevo.tails.histogram import Histogram
from netevo.tails.power_law import PowerLaw, fit_power_law

_EXACT_TERMS = 1000
_LARGEST_DRAW = 2.0**53


def goodness_of_fit(
    data: Histogram, fit: PowerLaw, k_min: int | None, resamples: int, seed: int, progress: bool
) -> float:
    """The share of synthetic data sets that lie as far from their own fit as the data do.

    Each follows the data below k_min and the fitted power law from there on.
    """
    rng = np.random.default_rng([seed, 0])
    body, as_far = data.below_degree(fit.k_min), []
    with bar("Testing the power law", resamples, progress) as update:
        for done in range(resamples):
            in_tail = int(rng.binomial(data.size, fit.size / data.size))
            synthetic = Histogram.joined(
                body.resampled(data.size - in_tail, rng), draw(fit.gamma, fit.k_min, in_tail, rng)
            )
            if refit := fit_power_law(synthetic, k_min):
                as_far.append(refit.distance >= fit.distance)
            update(done + 1)
    return (sum(as_far) + 1) / (len(as_far) + 1)


def refits(data: Histogram, k_min: int | None, resamples: int, seed: int) -> list[PowerLaw]:
    """The fits to resamples of the data themselves."""
    rng = np.random.default_rng([seed, 1])
    fits = (fit_power_law(data.resampled(data.size, rng), k_min) for _ in range(resamples))
    return [fit for fit in fits if fit]


def draw(gamma: float, k_min: int, size: int, rng: np.random.Generator) -> Histogram:
    """Draws from the discrete power law."""
    near, far = np.arange(k_min, k_min + _EXACT_TERMS, dtype=float), k_min + _EXACT_TERMS
    weights = np.append(near**-gamma, zeta(gamma, far))
    counts = rng.multinomial(size, weights / weights.sum())
    # This far out, a rounded continuous power law is right to a part in a million.
    log_draws = np.log(far - 0.5) + rng.exponential(1 / (gamma - 1), counts[-1])
    rest = np.round(np.exp(np.minimum(log_draws, np.log(_LARGEST_DRAW))))
    return Histogram.joined(Histogram(near, counts[:-1]), Histogram.of(np.maximum(rest, far)))
