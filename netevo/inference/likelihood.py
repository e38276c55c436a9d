"""The likelihood of a log's picks, as a function of the parameters of kernels and weights."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy import special

from netevo.inference.bins import equal_groups
from netevo.inference.choices import Choices
from netevo.inference.factors import TrialWeight
from netevo.inference.optimum import Values
from netevo.inference.timeline import Floats

PERIODS = 20
DISPERSION_LEVEL = 0.01
DEGREES = {"total": "degree", "in": "in_degree", "out": "out_degree"}


@attrs.frozen(eq=False)
class ProcessTerm:
    """One process's part of the likelihood.

    Its kernel is offset + slope * k^alpha, where k is the degree named by `by`. The
    log-likelihood is divided by `dispersion`, which widens intervals and weakens evidence.
    """

    process: str
    choices: Choices
    factors: Sequence[TrialWeight] = ()
    by: str = "total"
    dispersion: float = 1.0
    _recent: dict[tuple[float, ...], Floats] = attrs.field(factory=dict, init=False)

    @property
    def degrees(self) -> Floats:
        return self.choices.features[DEGREES[self.by]].astype(np.float64)

    def kernel(self, values: Values, degrees: Floats) -> Floats:
        offset, slope, alpha = (values[self.process, key] for key in ("offset", "slope", "alpha"))
        return offset + slope * degrees**alpha

    def weights(self, values: Values) -> Floats:
        weights = self.kernel(values, self.degrees)
        if self.factors:
            weights *= self._product_of_factors(values)
        # Only ratios matter, and this keeps squares in range.
        return np.asarray(weights / (weights.max() or 1))

    def _product_of_factors(self, values: Values) -> Floats:
        """Remembered for a while, as most steps of a search move only the kernel."""
        key = tuple(values[name] for factor in self.factors for name in factor.free)
        if key not in self._recent:
            if len(self._recent) > 8:
                self._recent.clear()
            each = [factor.weights(values, self.choices.features) for factor in self.factors]
            self._recent[key] = np.prod(each, axis=0)
        return self._recent[key]

    def __call__(self, values: Values) -> float:
        with np.errstate(all="ignore"):
            weights = self.weights(values)
            if not (weights >= 0).all():
                return -math.inf
            return float(self.choices.log_likelihoods(weights).sum()) / self.dispersion

    def rules_out(self, values: Values) -> bool:
        """Whether some pick that happened has a weight of zero."""
        outcomes = self.choices.outcomes
        return not (outcomes @ self.weights(values)[: outcomes.shape[1]]).all()

    def with_dispersion(self, values: Values) -> "ProcessTerm":
        """Measure how much more the pull of degree varies between periods than chance allows.

        In the model picks are independent, and the answer is 1. Real picks come in bursts and
        drift, so that they hold less information than their number suggests.
        """
        choices, weights, step = self.choices, self.weights(values), 0.01
        tilt = (self.degrees + 1) ** step
        with np.errstate(all="ignore"):
            down, level, up = (choices.log_likelihoods(weights * tilt**way) for way in (-1, 0, 1))
        order = np.argsort(choices.position, kind="stable")
        period = equal_groups(choices.sizes[order], PERIODS)
        score = np.bincount(period, (up - down)[order]) / (2 * step)
        variance = np.bincount(period, (2 * level - up - down)[order]) / step**2
        # A period with next to no information has a score that is far from normal.
        score, variance = score[variance > 2], variance[variance > 2]
        if len(score) < 3:
            return attrs.evolve(self, dispersion=1.0)
        pearson = np.sum(score**2 / variance) - score.sum() ** 2 / variance.sum()
        return attrs.evolve(self, dispersion=excess(pearson, len(score) - 1))


def excess(pearson: float, freedom: int) -> float:
    """The ratio of a chi-square statistic to its mean, or 1 if chance explains it."""
    return float(pearson / freedom) if pearson > special.chdtri(freedom, DISPERSION_LEVEL) else 1.0
