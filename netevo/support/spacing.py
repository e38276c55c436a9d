"""How the values of a parameter are spaced."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any


def is_numeric(values: Iterable[Any]) -> bool:
    """Whether all values are numbers, and none is text, a switch or None."""
    return all(type(value) in (int, float) for value in values)


def is_geometric(values: Iterable[float]) -> bool:
    """Whether numbers span a factor of ten, more evenly on a logarithmic axis than a linear one."""
    ordered = sorted(values)
    if len(ordered) < 3 or ordered[0] <= 0 or ordered[-1] < 10 * ordered[0]:
        return False

    def unevenness(scale: list[float]) -> float:
        return max(b - a for a, b in pairwise(scale)) / (scale[-1] - scale[0])

    return unevenness(list(map(math.log, ordered))) < unevenness(ordered)
