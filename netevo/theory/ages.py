"""Linear growth in which every kernel is multiplied by a power of the node's age.

A node born at the fraction z of the present time has had the exposure
tau(z) = integral from z to 1 of (1 - w)^power dw / w. Its degree is that of a pure birth process
with rate h + g k, run for that long; p_k is the average over z.
"""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.optimize import brentq
from scipy.special import exprel

from netevo.theory.law import Floats, Law, NoTheory

_SLOW_BELOW = -0.5  # the limit is approached as n^-(1 + power)
_STEP = 0.01
_SUBSTEPS = 10


def solve_aging(
    births: Mapping[int, float], kernels: Sequence[tuple[float, float, float]], power: float
) -> Law:
    """The law for `kernels`, each (edge ends per node born, offset, slope), times age^power."""
    if power <= -1:
        raise NoTheory(
            f"With weights that fall as age^{power:g}, only recent nodes gain edges. "
            "The tail is exponential, and netevo has no formula for it."
        )
    if len(births) > 2:
        raise NoTheory("Aging has no theory together with a random degree at birth.")
    at_birth = sum(k * share for k, share in births.items())
    gained = sum(rate for rate, _, _ in kernels)
    log_share, exposure = _birth_times(power)

    def coefficients(typical_degree: float) -> tuple[float, float]:
        """g and h, given the mean degree of nodes weighted by their age factor."""
        scales = [(1 + power) * rate / (a + b * typical_degree) for rate, a, b in kernels]
        slope, offset = np.array(scales) @ np.array([(b, a) for _, a, b in kernels])
        return float(slope), float(offset)

    def surplus(log_excess: float) -> float:
        """The edge ends that nodes gain under these coefficients, against those handed out."""
        slope, offset = coefficients(min(births) + math.exp(log_excess))
        growth = np.exp(np.minimum(log_share + slope * exposure, 500)) * exprel(-slope * exposure)
        return math.log((offset + slope * at_birth) * float(growth @ exposure) / gained)

    preferential = any(slope for _, _, slope in kernels)
    excess = math.exp(brentq(surplus, -25, 30)) if preferential else 1.0
    slope, offset = coefficients(min(births) + excess)
    shares = functools.partial(_shares, births, slope, offset, power)
    caveats: tuple[str, ...] = ()
    if power < _SLOW_BELOW:
        caveats = (f"Under this much aging the limit is approached slowly, as n^{-1 - power:.2g}.",)
    if not preferential:
        return Law("exponential", at_birth + gained, shares, caveats=caveats)
    return Law("power-law", at_birth + gained, shares, 1 + 1 / slope, caveats=caveats)


def _birth_times(power: float) -> tuple[Floats, Floats]:
    """A quadrature over z, dense at both ends: the log of each weight, and tau there."""
    youngest = math.asinh(40 / min(1, 1 + power))
    t = np.arange(youngest, -9, -_STEP / _SUBSTEPS)  # z = 1 / (1 + exp(-sinh t))
    log_z, log_age = -np.logaddexp(0, -np.sinh(t)), -np.logaddexp(0, np.sinh(t))
    speed = np.exp((1 + power) * log_age) * np.cosh(t)
    exposure = cumulative_simpson(speed, dx=_STEP / _SUBSTEPS, initial=0)
    log_share = log_z + log_age + np.log(_STEP * np.cosh(t))
    return log_share[::_SUBSTEPS], np.maximum(exposure[::_SUBSTEPS], 1e-300)


def _shares(
    births: Mapping[int, float], slope: float, offset: float, power: float, k_max: int
) -> Floats:
    """The negative binomial law of the edges gained, averaged over birth times."""
    log_share, exposure = _birth_times(power)
    log_odds = np.log(exposure * exprel(-slope * exposure))
    shares = np.zeros(k_max + 1)
    for born, share in births.items():
        first_rate = offset + slope * born
        gains = np.arange(k_max + 1 - born)
        with np.errstate(divide="ignore"):  # a weight of 0 at birth: the node never gains
            log_ways = np.cumsum(np.log((first_rate + slope * gains[:-1]) / gains[1:]))
        log_ways = np.append(0.0, log_ways)
        for start in range(0, len(gains), 256):
            part = gains[start : start + 256]
            terms = log_ways[part, None] + np.outer(part, log_odds)
            terms += log_share - first_rate * exposure
            shares[born + part] += share * np.exp(np.maximum(terms, -700)).sum(axis=1)
    return shares
