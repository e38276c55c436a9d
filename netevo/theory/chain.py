"""The stationary rate equation as one tridiagonal system.

A node's degree walks up at rate G_k and down at rate L_k. Nodes enter at rate S_k, and leave the
count (by deletion, or by dilution as the network grows) at rate E_k:

    E_k p_k = S_k + G_(k-1) p_(k-1) - (G_k + L_k) p_k + L_(k+1) p_(k+1)

Heavy tails rule out cutting this off. So the grid holds every degree up to a limit, and then ever
wider steps, on which the walk keeps its drift and variance. No node and no edge end is lost.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from scipy.linalg.lapack import dgtsv

from netevo.theory.law import Floats, SolverError

_WIDENING = 1.03
_DOUBLING_FROM = 1e9  # no network reaches this degree: beyond it only the sums matter


class Chain:
    """A grid of degrees, every integer up to `exact` and sparser from there to about `top`."""

    def __init__(self, exact: int, top: float) -> None:
        reach = min(top, _DOUBLING_FROM) * (_WIDENING - 1)
        widening = exact + np.cumsum(np.rint(_WIDENING ** np.arange(math.log(reach, _WIDENING))))
        doubling = widening[-1] * 2.0 ** np.arange(1, math.log2(top / _DOUBLING_FROM))
        self.degrees: Floats = np.concatenate([np.arange(exact + 1.0), widening, doubling])
        steps = np.diff(self.degrees)
        self._above = np.append(steps, steps[-1])
        self._below = np.append(1.0, steps)

    @classmethod
    def reaching(cls, k_max: int, slope: float) -> Chain:
        """A grid that gives p_0 .. p_k_max to rounding error, for rates up to `slope` times k.

        The error from the wide steps dies away with distance from them, most slowly at the
        critical point, where it falls as exp(-4 sqrt(k / slope)).
        """
        margin = 18 * math.sqrt(k_max * slope) + 81 * slope
        exact = k_max + 40 + int(min(margin, 1e5))
        return cls(exact, top=20 * exact)

    def source(self, births: Mapping[int, float]) -> Floats:
        """Birth rates by degree, laid on the grid."""
        source = np.zeros_like(self.degrees)
        source[list(births)] = list(births.values())
        return source

    def solve(self, source: Floats, gain: Floats, loss: Floats, leave: Floats | float) -> Floats:
        """The share of nodes at each grid point. Rows of 2-D rates are classes of nodes."""
        up, down = self._jump_rates(gain, loss)
        diagonal = up + down + leave
        up, down, source = (np.broadcast_to(x, diagonal.shape).ravel() for x in (up, down, source))
        # No jump leaves either end of the grid, so the classes stack into one system.
        *_, shares, failed = dgtsv(-up[:-1], diagonal.ravel(), -down[1:], source)
        if failed:
            raise SolverError("The rate equation is singular: some nodes never change or leave.")
        result: Floats = shares.reshape(diagonal.shape)
        return result

    def _jump_rates(self, gain: Floats, loss: Floats) -> tuple[Floats, Floats]:
        """Rates that match drift and variance, or the drift alone where both cannot be met."""
        above, below = self._above, self._below
        up = (gain * (below + 1) - loss * (below - 1)) / (above * (above + below))
        down = (loss * (above + 1) - gain * (above - 1)) / (below * (above + below))
        up, down = (
            np.maximum(np.maximum(up, (gain - loss) / above), 0),
            np.maximum(np.maximum(down, (loss - gain) / below), 0),
        )
        # Not clipped: a fit of h must be free to stray below 0, or it is biased where h = 0.
        up[..., 0] = gain[..., 0]
        up[..., -1] = 0
        down[..., 0] = 0
        return up, down
