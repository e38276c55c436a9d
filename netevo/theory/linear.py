"""The linear family: gain h + g k and loss l k, per node born. Its tail is known in closed form."""

from __future__ import annotations

import math
from collections.abc import Mapping

import attrs

from netevo.theory.law import Floats, Law

SAME_SLOPE = 1e-9  # relative: slopes this close are at the critical point


@attrs.frozen
class Linear:
    """The coefficients that fix the whole degree distribution of a linear model."""

    births: Mapping[int, float]  # degree at birth -> share
    gain_slope: float  # g
    gain_offset: float  # h
    loss_slope: float  # l

    @property
    def drift(self) -> float:
        """g - l, which is 1/(gamma - 1) for a power law, and exists in every phase."""
        return self.gain_slope - self.loss_slope

    @property
    def phase(self) -> str:
        if self.gain_slope == 0:
            if self.loss_slope > 0:
                return "poisson-like"
            return "geometric" if self.gain_offset > 0 else "fixed"
        if math.isclose(self.gain_slope, self.loss_slope, rel_tol=SAME_SLOPE):
            return "critical"
        return "power-law" if self.drift > 0 else "exponential"

    def law(self, mean_degree: float) -> Law:
        gamma = k0 = None
        if self.phase == "power-law":
            gamma = 1 + 1 / self.drift
            k0 = (self.gain_offset + self.loss_slope / self.drift) / self.drift
        omega = self.gain_slope / self.loss_slope if self.loss_slope else None
        return Law(self.phase, mean_degree, self.shares, gamma, k0, omega, linear=self)

    def shares(self, k_max: int) -> Floats:
        """p_0 .. p_k_max."""
        from netevo.theory.chain import Chain  # scipy is too slow to load for the exponent alone

        chain = Chain.reaching(max(k_max, *self.births), max(self.gain_slope, self.loss_slope))
        gain = self.gain_offset + self.gain_slope * chain.degrees
        loss = self.loss_slope * chain.degrees
        return chain.solve(chain.source(self.births), gain, loss, 1.0)[: k_max + 1]
