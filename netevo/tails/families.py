"""The distributions that are set against each other on the degrees from k_min on."""

from collections.abc import Callable

import attrs
import numpy as np
from scipy.special import log_ndtr, zeta

from netevo.tails.histogram import Floats
from netevo.tails.power_law import steepest

_SUMMED_TERMS = 500
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)


@attrs.frozen
class FamilyParameter:
    """A parameter and its range. With an `origin`, it is searched by ln(value - origin)."""

    name: str
    low: float
    high: float
    origin: float | None = None

    def value(self, position: float) -> float:
        return position if self.origin is None else self.origin + float(np.exp(position))

    @property
    def bounds(self) -> tuple[float, float]:
        if self.origin is None:
            return self.low, self.high
        return float(np.log(self.low - self.origin)), float(np.log(self.high - self.origin))


@attrs.frozen
class Family:
    """`log_p(k, k_min, *values)` is normalised over k >= k_min.

    `nests` says that it holds the pure power law as a special case, and `closed` that its
    parameters' ranges end where the family does, not just where the search gives up.
    """

    name: str
    title: str
    log_p: Callable[..., Floats]
    parameters: tuple[FamilyParameter, ...]
    nests: bool = False
    closed: bool = False


def families(k_min: int, k_max: float) -> list[Family]:
    far = 100 * k_max
    gamma = FamilyParameter("gamma", 1.0001, steepest(k_min), origin=1)
    shifted = (
        attrs.evolve(gamma, high=steepest(2 * far)),
        FamilyParameter("shift", 0.01 - k_min, far, origin=-k_min),
    )
    rate = FamilyParameter("rate", 1e-6 / k_max, 20, origin=0)
    lognormal = (
        FamilyParameter("mu", -1000, np.log(far)),
        FamilyParameter("sigma", 0.005, 200, origin=0),
    )
    return [
        Family("power_law", "power law", _shifted, (gamma,)),
        Family("shifted_power_law", "shifted power law", _shifted, shifted, nests=True),
        Family(
            "cutoff",
            "power law with cut-off",
            _cutoff,
            (FamilyParameter("gamma", 0, 50), rate),
            nests=True,
            closed=True,
        ),
        Family("lognormal", "lognormal", _lognormal, lognormal),
        Family("exponential", "exponential", _exponential, (rate,)),
    ]


def _shifted(k: Floats, k_min: int, gamma: float, shift: float = 0) -> Floats:
    """(k + shift)^-gamma."""
    return np.asarray(-gamma * np.log(k + shift) - np.log(zeta(gamma, k_min + shift)))


def _cutoff(k: Floats, k_min: int, gamma: float, rate: float) -> Floats:
    """k^-gamma exp(-rate k)."""

    def log_weight(k: Floats) -> Floats:
        return np.asarray(-gamma * np.log(k / k_min) - rate * (k - k_min))

    # The first terms are summed, and the rest integrated over ln k up to where they vanish.
    first = np.arange(k_min, k_min + _SUMMED_TERMS, dtype=float)
    low = np.log(first[-1] + 0.5)
    half = (np.log(first[-1] + 40 / rate) - low) / 2
    rest = low + half * (_NODES + 1)
    total = np.exp(log_weight(first)).sum()
    total += half * _WEIGHTS @ np.exp(log_weight(np.exp(rest)) + rest)
    return np.asarray(log_weight(k) - np.log(total))


def _lognormal(k: Floats, k_min: int, mu: float, sigma: float) -> Floats:
    """A lognormal variable, rounded to the nearest whole number."""
    low = (np.log(k - 0.5) - mu) / sigma
    width = np.log1p(1 / (k - 0.5)) / sigma
    # Mirrored below the mode, where the upper tails are too near 1 to subtract.
    near = np.where(low < -width / 2, -low - width, low)
    beyond = log_ndtr(-near)
    lost = np.minimum(log_ndtr(-near - width) - beyond, -1e-300)
    by_density = np.log(width / np.sqrt(2 * np.pi)) - (low + width / 2) ** 2 / 2
    mass = np.where(width < 1e-5, by_density, beyond + np.log(-np.expm1(lost)))
    return np.asarray(mass - log_ndtr((mu - np.log(k_min - 0.5)) / sigma))


def _exponential(k: Floats, k_min: int, rate: float) -> Floats:
    """exp(-rate k)."""
    return np.asarray(np.log(-np.expm1(-rate)) - rate * (k - k_min))
