"""A user's function of degree, made safe to ask about any degree, however large."""

import time
from collections.abc import Callable

import numpy as np

from netevo.contract.loading import describe_error
from netevo.errors import NetevoError
from netevo.theory.law import Floats, NoTheory

FAR = np.array([2.0**49, 2.0**50])  # degrees at which a weight has reached its final form
CEILING = 1e150  # so that the product of two weights is finite
_STEEPEST = 16.0  # the power given to a weight that has hit the ceiling
_COSTLY_SECONDS = 0.003


class DegreeFunction:
    """Evaluates `function` from the degree `lowest` up to a reach, and continues it as a power.

    The function maps an array of degrees to a row of values for each class of node.
    """

    def __init__(self, function: Callable[[Floats], Floats], owner: str, lowest: int) -> None:
        self._function, self._owner, self._lowest = function, owner, lowest
        self._reach = self._find_reach()

    def __call__(self, degrees: Floats) -> Floats:
        near = degrees[(degrees >= self._lowest) & (degrees <= self._reach)]
        values = self._checked(np.append(near, [self._reach / 2, self._reach]))
        if np.isinf(values[:, 0]).any() and len(near) and near[0] == self._lowest:
            raise NoTheory(
                f"--{self._owner} gives a node of degree {self._lowest} an infinite weight."
            )
        values = np.minimum(values, CEILING)
        powers = final_power(values[:, -2:])[:, None]
        with np.errstate(over="ignore"):
            growth = np.minimum((degrees[degrees > self._reach] / self._reach) ** powers, CEILING)
        below = np.zeros((len(values), np.count_nonzero(degrees < self._lowest)))
        return np.hstack([below, values[:, :-2], np.minimum(values[:, -1:] * growth, CEILING)])

    def _checked(self, degrees: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                values = np.atleast_2d(self._function(degrees))
        except NoTheory:
            raise
        except Exception as error:
            said = str(error) if isinstance(error, NetevoError) else describe_error(error)
            raise NoTheory(f"The weight of --{self._owner} fails: {said}.") from error
        if not np.all(values >= 0):
            degree = degrees[np.argmin(np.all(values >= 0, axis=0))]
            raise NoTheory(f"The weight of --{self._owner} is negative or NaN at k = {degree:g}.")
        return values

    def _find_reach(self) -> float:
        """Stop short of `FAR` if the work grows with the degree, as in 2**k or a sum up to k.

        Stop too where the function overflows, as 1 / (1 + exp(k)) does at degrees that no node has.
        """

        def seconds(degree: float) -> float:
            start = time.thread_time()
            if overflows(self._function, degree):
                return np.inf
            return time.thread_time() - start

        reach = 2.0 ** max(self._lowest.bit_length() + 2, 14)
        allowed = _COSTLY_SECONDS + 3 * min(seconds(self._lowest + 1.0) for _ in range(2))
        while reach < FAR[1] and any(seconds(reach) < allowed for _ in range(3)):
            reach = min(8 * reach, FAR[1])
        if reach == FAR[1] and not overflows(self._function, reach):
            return reach
        reach, least = reach / 8, 4.0 * self._lowest + 4
        while reach > least and overflows(self._function, reach):
            reach /= 2
        return max(reach, least)


def overflows(function: Callable[[Floats], Floats], degree: float) -> bool:
    try:
        with np.errstate(all="ignore"):
            function(np.array([degree]))
    except Exception as error:  # any other failure is met again, and reported then
        return isinstance(error.__cause__ or error, OverflowError)
    return False


def final_power(last_two: Floats) -> Floats:
    """The power of k that each row follows, from its values at a high degree and at twice that."""
    nearer, farther = last_two.T
    ratio = np.divide(farther, nearer, out=np.ones(len(nearer)), where=np.all(last_two > 0, axis=1))
    return np.where(farther >= CEILING, _STEEPEST, np.round(np.log2(ratio), 6))
