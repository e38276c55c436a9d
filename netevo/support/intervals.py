"""The 95% profile-likelihood interval of one parameter."""

import functools
import math
from collections.abc import Callable

Z_95 = 1.959964


def profile_interval(
    statistic: Callable[[float], float],
    best: float,
    bounds: tuple[float, float],
    *,
    first_step: float = math.inf,
    slack: float = 0.0,
    precision: float = 1e-9,
) -> list[float | None]:
    """The lowest and highest value that a 5% likelihood-ratio test keeps.

    An end is None if the test keeps every value up to its bound.

    Args:
        statistic: Twice the fall in log-likelihood when the parameter is held at a value and the
            others are fitted again.
        best: The value of the highest likelihood.
        first_step: How far from `best` to look first. By default, at the bound.
        slack: Accept an end that is off by less than this many standard errors.
        precision: Or by less than this, in the parameter's own units.
    """
    from scipy.optimize import brentq

    @functools.cache
    def distance(value: float) -> float:
        """In standard errors. Unlike the statistic it is nearly linear, so roots come quickly."""
        return math.sqrt(max(statistic(value), 0.0))

    def miss(value: float) -> float:
        gap = distance(value) - Z_95
        return 0.0 if abs(gap) < slack else gap

    def end(bound: float) -> float | None:
        room, way = abs(bound - best), math.copysign(1, bound - best)
        inside, step = 0.0, min(first_step, room)
        while miss(best + way * step) < 0:
            if step >= room:
                return None
            growth = 1.003 * Z_95 / max(distance(best + way * step), 0.2)
            inside, step = step, min(step * growth, room)
        return float(brentq(miss, best + way * inside, best + way * step, xtol=precision))

    return [end(bound) for bound in bounds]
