"""Arithmetic on ranges of floats. Each function gives (low, high), with a NaN if it is undefined.

Rounding keeps order, so the four operations need no margin when they are done as the hook does
them. Library functions differ in their last digits, and get one. Nothing here may raise, since
Python would do so where compiled code does not.
"""

import math

Pair = tuple[float, float]
MARGIN = 1e-12
WHOLE = 2.0**52  # from here on every float is a whole number, and Python's integers are finer
LARGEST_EXPONENT = 709.782712893384
GAMMA_TURN, LEAST_LOG_GAMMA = 1.4616321449683623, -0.1214862905358497


def widened(low: float, high: float) -> Pair:
    return (
        low * (1 - MARGIN if low > 0 else 1 + MARGIN),
        high * (1 + MARGIN if high > 0 else 1 - MARGIN),
    )


def hull(a: float, b: float, c: float, d: float) -> Pair:
    if math.isnan(a + b + c + d):
        return math.nan, math.nan
    return min(min(a, b), min(c, d)), max(max(a, b), max(c, d))


def product(a: float, b: float, c: float, d: float) -> Pair:
    """Of the ranges from a to b and from c to d, as in the functions below."""
    if a >= 0 and c >= 0:
        return a * c, b * d
    return hull(a * c, a * d, b * c, b * d)


def quotient(a: float, b: float, c: float, d: float) -> Pair:
    if a >= 0 and c > 0:
        return a / d, b / c
    if c > 0 or d < 0:
        return hull(a / c, a / d, b / c, b / d)
    return math.nan, math.nan


def floor_quotient(a: float, b: float, c: float, d: float) -> Pair:
    if c > 0 or d < 0:
        return hull(a // c, a // d, b // c, b // d)
    return math.nan, math.nan


def remainder(a: float, b: float, c: float, d: float) -> Pair:
    if not (c > 0 and b - a < math.inf):
        return math.nan, math.nan
    if c == d and a > -WHOLE and b < WHOLE and a // c == b // c:
        return a % c, b % c
    # Only a tiny negative number leaves the divisor itself, by rounding.
    return 0.0, d * (1 - 2.0**-53) if a >= 0 or b <= -1 else d


def magnitude(a: float, b: float) -> Pair:
    return max(max(a, -b), 0.0), max(-a, b)


def exp(x: float) -> float:
    return math.inf if x > LARGEST_EXPONENT else math.exp(x)


def expm1(x: float) -> float:
    return math.inf if x > LARGEST_EXPONENT else math.expm1(x)


def log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def log1p(x: float) -> float:
    return math.log1p(x) if x > -1 else log(x + 1)


def raised(x: float, y: float) -> float:
    """For x >= 0."""
    return exp(y * log(x)) if y != 0 else 1.0


def power(a: float, b: float, c: float, d: float) -> Pair:
    if c == d == 2:
        a, b = magnitude(a, b)
        return a * a, b * b
    if a < 0 and (c != d or c % 1 != 0 or (c < 0 and b >= 0)):
        return math.nan, math.nan
    is_odd = a < 0 and c % 2 == 1
    if a < 0 and not is_odd:
        a, b = magnitude(a, b)
    first, last = raised(abs(a), c), raised(abs(b), d)
    if is_odd:
        first, last = -first, math.copysign(last, b)
    if c == d:
        low, high = (first, last) if first < last else (last, first)
    else:
        low, high = hull(first, last, raised(a, d), raised(b, c))
    return widened(low, high)


def floor(x: float) -> float:
    return float(math.floor(x)) if abs(x) < WHOLE else x


def truncated(x: float) -> float:
    return floor(x) if x >= 0 else -floor(-x)


def nearest(x: float) -> float:
    """A half goes to the even side."""
    above = floor(x + 0.5) if abs(x) < WHOLE else x
    return above - 1 if above - x == 0.5 and above % 2 == 1 else above


def wave(a: float, b: float, crest: float) -> Pair:
    """Of cos(x - crest)."""
    if not b - a < math.inf:
        return math.nan, math.nan
    margin = MARGIN * (1 + max(-a, b))
    first, last = math.cos(a - crest), math.cos(b - crest)
    start, end = (a - crest - margin) / math.tau, (b - crest + margin) / math.tau
    low = -1.0 if floor(end + 0.5) >= start + 0.5 else min(first, last) - margin
    high = 1.0 if floor(end) >= start else max(first, last) + margin
    return max(low, -1.0), min(high, 1.0)


def log_gamma(a: float, b: float) -> Pair:
    if not (a > 0 and b < 1e300):
        return math.nan, math.nan
    first, last = math.lgamma(a), math.lgamma(b)
    least = LEAST_LOG_GAMMA if a <= GAMMA_TURN <= b else min(first, last)
    return widened(least - MARGIN, max(first, last) + MARGIN)


def within(low: float, high: float, most: float) -> Pair:
    """The range of a function that never leaves -most to most."""
    low, high = widened(low, high)
    return max(low, -most), min(high, most)
