"""Maximum likelihood within bounds, and profile-likelihood intervals."""

import math
from collections.abc import Callable, Mapping

import attrs
import numpy as np
from scipy import optimize

from netevo.inference.timeline import Floats
from netevo.support.intervals import profile_interval

Key = tuple[str, str]
Values = Mapping[Key, float]
Interval = tuple[float, float]

# The search stops this many units out. An interval that gets there is reported as unbounded.
_FAR = 1e7


@attrs.frozen
class Unknown:
    """The range of a parameter. It is searched evenly within `unit` of 0, by ratios beyond."""

    low: float = -math.inf
    high: float = math.inf
    unit: float = 1.0

    @property
    def bounds(self) -> tuple[float, float]:
        return self.squeeze(self.low), self.squeeze(self.high)

    def squeeze(self, value: float) -> float:
        return math.asinh(min(max(value / self.unit, -_FAR), _FAR))

    def stretch(self, position: float) -> float:
        return min(max(self.unit * math.sinh(position), self.low), self.high)


@attrs.frozen
class Optimum:
    """The best values of the `free` parameters, with the others as they were given."""

    values: Values
    free: Mapping[Key, Unknown]
    log_likelihood: float

    def gain_over(self, other: "Optimum") -> float:
        """The likelihood-ratio statistic against a model within this one."""
        return max(0.0, 2 * (self.log_likelihood - other.log_likelihood))


def maximise(
    function: Callable[[Values], float], size: float, free: Mapping[Key, Unknown], start: Values
) -> Optimum:
    """Climb from `start`. The log-likelihood is that of about `size` observations."""
    at_start = function(start)
    if not free:
        return Optimum(start, free, at_start)

    def values(point: Floats) -> Values:
        moved = zip(free.items(), point, strict=True)
        return {**start, **{key: unknown.stretch(x) for (key, unknown), x in moved}}

    def loss(point: Floats) -> float:
        # The cap keeps the line search going after a step into impossible values.
        return min((at_start - function(values(point))) / size, 100.0)

    found = optimize.minimize(
        loss,
        np.array([unknown.squeeze(start[key]) for key, unknown in free.items()]),
        method="L-BFGS-B",
        bounds=[each.bounds for each in free.values()],
        options={"ftol": 1e-5 / size, "gtol": 1e-4 / size, "eps": 1e-7, "maxiter": 200},
    )
    best = values(found.x)
    return Optimum(best, free, function(best))


def interval_of(
    function: Callable[[Values], float], size: float, best: Optimum, key: Key
) -> Interval:
    """The values of one parameter that a 5% likelihood-ratio test keeps, the others being free."""
    unknown = best.free[key]
    others = {name: each for name, each in best.free.items() if name != key}
    centre = unknown.squeeze(best.values[key])
    reached = {centre: best.values}

    def statistic(position: float) -> float:
        nearest = reached[min(reached, key=lambda known: abs(known - position))]
        found = maximise(function, size, others, {**nearest, key: unknown.stretch(position)})
        reached[position] = found.values
        return min(best.gain_over(found), 1e4)

    low, high = profile_interval(
        statistic, centre, unknown.bounds, first_step=2 / math.sqrt(size), slack=0.01
    )
    return (
        unknown.low if low is None else unknown.stretch(low),
        unknown.high if high is None else unknown.stretch(high),
    )
