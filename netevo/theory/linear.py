"""The linear family: gain h + g k and loss l k, per node born. Its tail is known in closed form."""

import math
from collections.abc import Mapping

import attrs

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
