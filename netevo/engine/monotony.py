"""Proving that a weight never rises and then falls with age.

No finite number of trials can show that for every degree and state: one node in a thousand may
have a short peak of its own. So the hook is run on stand-ins that know only their sign and which
way they move with age. Whatever they cannot follow counts as "not proven".
"""

import builtins
import math
import numbers
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import attrs

from netevo.fields import state_columns
from netevo.parts import Part, argument_names

MOST_PATHS = 64
EITHER = None  # a sign or a trend that is fixed for each node, but not known


class Unproven(BaseException):
    """Not an Exception, so that a hook's own `except` does not hide it."""


def _times(first: int | None, second: int | None) -> int | None:
    return 0 if 0 in (first, second) else first and second and first * second


def _together(first: int | None, second: int | None) -> int | None:
    """The trend of a sum, a minimum or a maximum."""
    if first == 0 or second == 0:
        return second if first == 0 else first
    if first != second or first is EITHER:
        raise Unproven
    return first


@attrs.frozen(eq=False)
class Value:
    """`sign` is 1 or -1 (either allows zero). `trend` with age is 1, -1, or 0 for none.

    With `pole`, it may pass through infinity. It is then negative on one side, which is an error if
    it is the weight, but which any further step could turn into a peak.
    """

    sign: int | None
    trend: int | None
    branch: Callable[[], bool]
    pole: bool = False

    def _like(self, other: Any) -> "Value":
        if isinstance(other, numbers.Real):
            return Value(-1 if other < 0 else 1, 0, self.branch)
        if not isinstance(other, Value):
            raise Unproven
        return other

    def _then(self, sign: int | None, trend: int | None, *operands: "Value") -> "Value":
        if any(value.pole for value in (self, *operands)):
            raise Unproven
        return Value(sign, trend, self.branch)

    def __add__(self, other: Any) -> "Value":
        other = self._like(other)
        sign = self.sign if self.sign == other.sign else EITHER
        return self._then(sign, _together(self.trend, other.trend), other)

    def __mul__(self, other: Any) -> "Value":
        other = self._like(other)
        trend = _together(_times(self.trend, other.sign), _times(other.trend, self.sign))
        return Value(_times(self.sign, other.sign), trend, self.branch, self.pole or other.pole)

    def __pow__(self, exponent: Any) -> "Value":
        power = self._like(exponent)
        is_fraction = isinstance(exponent, numbers.Real) and exponent % 1 != 0  # fails below zero
        if power.trend != 0:
            return _function("exp", power * _function("log", self))  # type: ignore[no-any-return]
        if self.sign == 1 or is_fraction:
            return self._then(1, _times(self.trend, power.sign))
        if self.trend != 0:
            raise Unproven
        return self._then(EITHER, 0)

    def _inverse(self) -> "Value":
        pole = self.sign is EITHER and self.trend != 0
        return attrs.evolve(self._then(self.sign, _times(self.trend, -1)), pole=pole)

    def _unless_aged(self, other: Any = 0) -> "Value":
        if self.trend != 0 or self._like(other).trend != 0:
            raise Unproven
        return self._then(EITHER, 0)

    def __bool__(self) -> bool:
        return self._unless_aged().branch()

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any) -> Any:
        return _function(ufunc.__name__, *inputs)

    def __neg__(self) -> "Value":
        return self * -1

    def __abs__(self) -> "Value":
        return self * self.sign if self.sign else attrs.evolve(self._unless_aged(), sign=1)

    def __sub__(self, other: Any) -> "Value":
        return self + -self._like(other)

    def __rsub__(self, other: Any) -> "Value":
        return -self + self._like(other)

    def __truediv__(self, other: Any) -> "Value":
        return self * self._like(other)._inverse()

    def __rtruediv__(self, other: Any) -> "Value":
        return self._inverse() * self._like(other)

    def __rpow__(self, base: Any) -> "Value":
        return self._like(base) ** self

    __radd__, __rmul__ = __add__, __mul__
    __lt__ = __le__ = __gt__ = __ge__ = __mod__ = __floordiv__ = _unless_aged
    __eq__ = __ne__ = _unless_aged  # type: ignore[assignment]


def _function(name: str, *arguments: Any) -> Any:
    """A function of `math`, NumPy or the built-ins, on stand-ins."""
    known = next((argument for argument in arguments if isinstance(argument, Value)), None)
    if known is None:
        return (getattr(math, name, None) or getattr(builtins, name))(*arguments)
    first, *rest = map(known._like, arguments)
    if name in ("min", "max", "minimum", "maximum") and len(rest) == 1:
        certain = 1 if name.startswith("max") else -1
        sign = certain if certain in (first.sign, rest[0].sign) else (first + rest[0]).sign
        return first._then(sign, _together(first.trend, rest[0].trend), *rest)
    if name in ("pow", "power") and len(rest) == 1:
        return first ** arguments[1]
    signs = dict.fromkeys(["exp", "sqrt"], 1) | dict.fromkeys(["log", "log2", "log10"], EITHER)
    signs |= dict.fromkeys(["expm1", "log1p", "tanh", "atan", "float"], first.sign)
    if name in signs and not rest:
        return first._then(signs[name], first.trend)
    return [first._unless_aged(other) for other in (first, *rest)][0]  # noqa: RUF015


def _stand_in(value: Any) -> Any:
    if value is math:
        return SimpleNamespace(**{name: _stand_in(member) for name, member in vars(math).items()})
    name = getattr(value, "__name__", "")
    if value is getattr(math, name, ...) or any(value is f for f in (min, max, float)):
        return lambda *arguments: _function(name, *arguments)
    return value


def _paths() -> Iterator[Callable[[], bool]]:
    """One chooser for each way through the branches on degree and state, found as they are met."""
    waiting: list[list[bool]] = [[]]
    for _ in range(MOST_PATHS):
        if not waiting:
            return
        planned, taken = waiting.pop(), list[bool]()

        def branch(planned: list[bool] = planned, taken: list[bool] = taken) -> bool:
            if len(taken) > MOST_PATHS:
                raise Unproven
            if len(taken) >= len(planned):
                waiting.append([*taken, True])
            taken.append(len(taken) < len(planned) and planned[len(taken)])
            return taken[-1]

        yield branch
    raise Unproven


class _Column:
    def __init__(self, value: Value) -> None:
        self.value = value

    def __getitem__(self, node: object) -> Value:
        return self.value


def is_monotone_in_age(part: Part) -> bool:
    hook: Any = part.hook("netevo_weight")
    function = getattr(hook, "__func__", None)
    if not isinstance(function, FunctionType):
        return False
    names = {**vars(builtins), **function.__globals__}
    scope = {name: _stand_in(names[name]) for name in function.__code__.co_names if name in names}
    twin = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    try:
        for branch in _paths():
            _follow(MethodType(twin, part.mechanism), argument_names(hook), part, branch)
    except (Unproven, Exception):
        return False
    return True


def _follow(
    hook: Callable[..., Any], names: tuple[str, ...], part: Part, branch: Callable[[], bool]
) -> None:
    degree, age, state = Value(1, 0, branch), Value(1, 1, branch), Value(EITHER, 0, branch)
    degrees = dict.fromkeys(["degree", "in_degree", "out_degree"], lambda _: degree)
    net = SimpleNamespace(age=lambda _: age, **degrees)
    token = state_columns.set(dict.fromkeys(part.states.values(), _Column(state)))
    try:
        degree._like(hook(*(net if name == "net" else object() for name in names)))
    finally:
        state_columns.reset(token)
