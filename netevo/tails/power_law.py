"""The discrete power law p(k) = k^-gamma / zeta(gamma, k_min), with k_min chosen by the data.

igraph makes the same fit, and the tests hold ours to it. Its cost grows with the number of nodes,
though, and a goodness of fit needs a thousand fits: ours works on the histogram.
"""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import zeta

from netevo.tails.histogram import Floats, Histogram

FEWEST_IN_TAIL = 50
FEWEST_VALUES = 3
STEEPEST = 50.0
_STEP = 1e-4  # Step of the finite differences that give the zeta function's derivatives.


@attrs.frozen
class PowerLaw:
    """A fit to the `size` degrees from `k_min` on, with its Kolmogorov-Smirnov `distance`."""

    gamma: float
    gamma_error: float
    k_min: int
    size: int
    distance: float


def fit_power_law(histogram: Histogram, k_min: int | None = None) -> PowerLaw | None:
    """The maximum-likelihood power law that lies nearest its tail. None for too little data."""
    if k_min is not None:
        histogram = histogram.from_degree(k_min)
    values, sizes = histogram.values, histogram.at_least
    count = min(int(np.count_nonzero(sizes >= FEWEST_IN_TAIL)), len(values) - FEWEST_VALUES + 1)
    if count < 1:
        return None
    k_mins = values[:count] if k_min is None else np.array([float(k_min)])
    mean_logs = np.cumsum((histogram.counts * np.log(values))[::-1])[::-1] / sizes
    gammas, variances = _exponents(k_mins, mean_logs[: len(k_mins)])
    best, distance = _nearest(histogram, k_mins, gammas)
    error = (sizes[best] * variances[best]) ** -0.5
    return PowerLaw(
        float(gammas[best]), float(error), int(k_mins[best]), int(sizes[best]), distance
    )


def steepest(k: Any) -> Any:
    """The largest exponent that is tried from k on: beyond it, k^-gamma underflows."""
    return np.minimum(STEEPEST, 600 / np.log(k + 1))


def _exponents(k_mins: Floats, mean_logs: Floats) -> tuple[Floats, Floats]:
    """Newton's method on E[ln k] = mean ln k, for all tails at once. Also gives Var[ln k]."""
    limit = steepest(k_mins)
    # The continuous estimate starts below the root, from where the steps cannot overshoot.
    gammas = np.minimum(1 + 1 / (mean_logs - np.log(k_mins - 0.5)), limit)
    for _ in range(100):
        around = gammas + np.array([[-_STEP], [0], [_STEP]])
        below, at, above = np.log(zeta(around, k_mins) * k_mins**around)
        variances = np.maximum((above - 2 * at + below) / _STEP**2, 1e-7)
        excess = (below - above) / (2 * _STEP) - (mean_logs - np.log(k_mins))
        moved = np.clip(gammas + excess / variances, (1 + gammas) / 2, limit)
        gammas, largest_move = moved, np.abs(moved - gammas).max()
        if largest_move < 1e-4:  # Newton's next step would be about the square of this one.
            break
    return gammas, variances


def _nearest(histogram: Histogram, k_mins: Floats, gammas: Floats) -> tuple[int, float]:
    """The tail with the least Kolmogorov-Smirnov distance from its fit, and that distance."""
    values, at_least = histogram.values, histogram.at_least
    totals = zeta(gammas, k_mins)

    def gaps(tail: Any, at: NDArray[np.intp]) -> Floats:
        # The data's curve is flat between degrees seen, so the widest gap is at k or k + 1.
        k, gamma, size = values[at], gammas[tail], at_least[tail]
        before = zeta(gamma, k) / totals[tail] - at_least[at] / size
        after = before - k**-gamma / totals[tail] + histogram.counts[at] / size
        return np.asarray(np.maximum(np.abs(before), np.abs(after)))

    # The gaps at a few quantiles bound each distance from below, which rules out most tails.
    tails = np.arange(len(k_mins))[:, None]
    quantiles = at_least[tails] * np.array([0.9, 0.7, 0.5, 0.3, 0.1])
    probes = np.searchsorted(-at_least, -quantiles, side="right") - 1
    bounds = gaps(tails, np.maximum(probes, tails)).max(axis=1)
    best, least = 0, np.inf
    for tail in np.argsort(bounds).tolist():
        if bounds[tail] > least:
            break
        distance = float(gaps(tail, np.arange(tail, len(values))).max())
        if distance < least:
            best, least = tail, distance
    return best, least
