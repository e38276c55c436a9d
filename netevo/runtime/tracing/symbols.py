"""Numbers that record what is done with them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from netevo.core import tape
from netevo.runtime.tracing.recording import Recording

MOST_COUNTED = 64  # where Python needs a real integer, each one below this is a way of its own
# Narrower NumPy types round or wrap where floats do not.
_WHOLE_TYPES = {int, bool, np.bool_, np.int64, np.int32, np.longlong}
NUMBER_TYPES = {*_WHOLE_TYPES, float, np.float64}
_KEEP_WHOLE = {
    *(tape.ADD, tape.SUBTRACT, tape.MULTIPLY, tape.FLOOR_DIVIDE, tape.MODULO),
    *(tape.MIN, tape.MAX, tape.ABS),
}
_MAKE_WHOLE = {tape.FLOOR, tape.TRUNCATE, tape.ROUND}
_NEVER_RAISE = {tape.MIN, tape.MAX, tape.ABS}


def register_of(recording: Recording, value: Any) -> int:
    if isinstance(value, Symbol):
        return value.register
    if type(value) not in NUMBER_TYPES:
        kind = type(getattr(value, "_original", value)).__name__
        recording.refuse(f"it computes with a value of type {kind}")
    return recording.constant(float(value))


def is_whole(value: Any) -> bool:
    return value.is_whole if isinstance(value, Symbol) else type(value) in _WHOLE_TYPES


def is_numpy(value: Any) -> bool:
    return value.is_numpy if isinstance(value, Symbol) else isinstance(value, np.generic)


def apply(code: int, x: Any, y: Any = 0) -> Symbol:
    """One operation. At least one of its arguments is a symbol."""
    recording = (x if isinstance(x, Symbol) else y).recording
    numpy = is_numpy(x) or is_numpy(y)
    left, right = register_of(recording, x), register_of(recording, y)
    if code == tape.MULTIPLY and left == right:  # a square is never negative
        result = recording.compute(tape.POWER, left, recording.constant(2.0), 0, True)
    else:
        # NumPy's powers overflow to infinity, where Python's operator and `math` raise.
        lenient = code in _NEVER_RAISE or numpy
        result = recording.compute(code, left, right, 0, lenient)
    whole = code in _MAKE_WHOLE or (code in _KEEP_WHOLE and is_whole(x) and is_whole(y))
    if code == tape.MODULO and whole and type(y) is int and y > 0:  # often an index
        recording.assume(result, 0, y - 1)
    return Symbol(recording, result, whole, numpy)


def _operator(code: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return lambda x, y: apply(code, x, y), lambda x, y: apply(code, y, x)


def _comparison(test: Callable[[Recording, int, int], bool], if_other: bool = False) -> Any:
    def compare(x: Symbol, y: Any) -> Any:
        if y is None or isinstance(y, str) or (isinstance(y, float) and math.isnan(y)):
            answer = if_other
        else:
            answer = test(x.recording, x.register, register_of(x.recording, y))
        return np.bool_(answer) if x.is_numpy or is_numpy(y) else answer  # they add differently

    return compare


class Symbol:
    """A comparison gives a real truth value: each answer is a way through the hook."""

    __slots__ = ("is_numpy", "is_whole", "recording", "register")

    def __init__(
        self, recording: Recording, register: int, is_whole: bool = False, is_numpy: bool = False
    ) -> None:
        self.recording, self.register = recording, register
        self.is_whole, self.is_numpy = is_whole, is_numpy

    def typed(self, is_numpy: bool) -> Symbol:
        """The same value, as a number of NumPy or of Python."""
        return Symbol(self.recording, self.register, self.is_whole, is_numpy)

    __add__, __radd__ = _operator(tape.ADD)
    __sub__, __rsub__ = _operator(tape.SUBTRACT)
    __mul__, __rmul__ = _operator(tape.MULTIPLY)
    __truediv__, __rtruediv__ = _operator(tape.DIVIDE)
    __floordiv__, __rfloordiv__ = _operator(tape.FLOOR_DIVIDE)
    __mod__, __rmod__ = _operator(tape.MODULO)
    __pow__, __rpow__ = _operator(tape.POWER)
    __lt__ = _comparison(lambda way, x, y: way.is_less(x, y))
    __gt__ = _comparison(lambda way, x, y: way.is_less(y, x))
    __le__ = _comparison(lambda way, x, y: not way.is_less(y, x))
    __ge__ = _comparison(lambda way, x, y: not way.is_less(x, y))
    __eq__ = _comparison(lambda way, x, y: way.is_equal(x, y))
    __ne__ = _comparison(lambda way, x, y: not way.is_equal(x, y), True)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __pos__(self) -> Symbol:
        return self

    def __neg__(self) -> Symbol:
        return apply(tape.SUBTRACT, 0, self)

    def __abs__(self) -> Symbol:
        return apply(tape.ABS, self)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rshift__(self, bits: Any) -> Any:
        return self // (1 << bits)

    def __lshift__(self, bits: Any) -> Any:
        return self * (1 << bits)

    def __and__(self, mask: Any) -> Any:
        if type(mask) is not int or mask < 0 or mask & (mask + 1):
            self.recording.refuse("it works on single bits")
        return self % (mask + 1)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is None:
            return apply(tape.ROUND, self.typed(False))
        # Python rounds the exact decimal, so near a half this may be either neighbour.
        blurred = apply(tape.POWER, self * 10.0**digits, 1)
        return apply(tape.POWER, apply(tape.ROUND, blurred) / 10.0**digits, 1)

    def choose(self, count: int) -> int:
        """The value of a whole number that is known to lie in `range(count)`."""
        low, high = 0, count
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self < middle else (middle, high)
        return low

    def __index__(self) -> int:
        if not (self.is_whole and 0 <= self < MOST_COUNTED):
            self.recording.refuse("it counts or indexes by a number that may be large")
        return self.choose(MOST_COUNTED)

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> Any:
        """NumPy's scalars hand their operators over through this."""
        name = _OPERATORS.get(ufunc.__name__)
        if name is None or method != "__call__" or options:
            self.recording.refuse(f"it calls {ufunc.__name__}")
        other = arguments[0][()] if isinstance(arguments[0], np.ndarray) else arguments[0]
        return getattr(self.typed(True), name)(other)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        self.recording.refuse("it needs a number's exact value or type")

    __float__ = __int__ = __complex__ = __hash__ = __getattr__ = __array__ = _refuse
    __str__ = __repr__ = __format__ = _refuse


_OPERATORS = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
    "power": "__rpow__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
    "equal": "__eq__",
    "not_equal": "__ne__",
}
