"""Built-in functions on single values that reduce to simpler ones."""

import math
import operator
from typing import Any

from netevo.jit.compiler.hooks.primitives import in_python
from netevo.jit.compiler.hooks.rules import rule
from netevo.jit.kinds import Huge

Real = bool | int | float


@rule(bool)
def _has_text(text: str, /) -> bool:
    return text != ""


@rule(bool)
def _is_not_zero(number: Huge, /) -> bool:
    return True


@rule(int, operator.pos, round, math.floor, math.ceil)
def _already_whole(number: Huge, /) -> Huge:
    return number


@rule(divmod)
def _divmod(first: Real, second: Real, /) -> Any:
    return (first // second, first % second) if second else in_python(divmod, first, second)


@rule(math.log)
def _log_to_base(number: Any, base: Any, /) -> float:
    return math.log(number) / math.log(base)


@rule(round)
def _round(number: float, ndigits: int) -> Any:
    """Python rounds the exact decimal value. Scaling gives the same, except near a tie."""
    if type(number) is float and 0 <= ndigits <= 15 and abs(number) * 10.0**ndigits < 1e12:
        scaled = number * 10.0**ndigits
        if abs(scaled - round(scaled)) < 0.499:
            return math.copysign(round(scaled) / 10.0**ndigits, number)
    return in_python(round, number, ndigits)
