"""What the functions of Python, `math`, NumPy and `scipy.special` do with symbols."""

import math
import operator
import sys
from collections.abc import Callable
from functools import partial, reduce
from types import BuiltinFunctionType
from typing import Any

import numpy as np

from netevo.core import tape
from netevo.core.intervals import LARGEST_EXPONENT
from netevo.runtime.tracing.symbols import Symbol, apply

Rule = Callable[..., Any]


def _either(code: int, plain: Rule) -> Rule:
    """An operation that may also meet plain numbers alone."""
    return lambda *xs: apply(code, *xs) if Symbol in map(type, xs) else plain(*xs)


_exp, _expm1 = partial(apply, tape.EXP), partial(apply, tape.EXPM1)
_floor, _truncate = partial(apply, tape.FLOOR), partial(apply, tape.TRUNCATE)
_erfc, _log_gamma = partial(apply, tape.ERFC), partial(apply, tape.LOG_GAMMA)
_log, _power = _either(tape.LOG, math.log), partial(apply, tape.POWER)
_min, _max = _either(tape.MIN, min), _either(tape.MAX, max)


def _logarithm(x: Any, base: Any = None) -> Any:
    return _log(x) if base is None else _log(x) / _log(base)


def _clip(x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else _max(x, low)
    return x if high is None else _min(x, high)


def _sign(x: Any) -> float:
    return 1.0 if x > 0 else -1.0 if x < 0 else 0.0


def _fmod(x: Any, y: Any) -> Any:
    return x % abs(y) if x >= 0 else -(-x % abs(y))


# By name, which means the same in each of those libraries that has it.
_RULES: dict[str, Rule] = {
    "exp": _exp,
    "exp2": lambda x: _power(2, x),
    "expm1": _expm1,
    "log": _logarithm,
    "log2": lambda x: _logarithm(x, 2),
    "log10": lambda x: _logarithm(x, 10),
    "log1p": partial(apply, tape.LOG1P),
    "sqrt": partial(apply, tape.SQRT),
    "cbrt": lambda x: _sign(x) * _power(abs(x), 1 / 3),
    "pow power float_power": _power,
    "square": lambda x: x * x,
    "fabs absolute": abs,
    "sign": _sign,
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
    "trunc": _truncate,
    "rint": partial(apply, tape.ROUND),
    "round around": round,
    "fmod": _fmod,
    "minimum fmin": _min,
    "maximum fmax": _max,
    "clip": _clip,
    "where": lambda test, x, y: x if test else y,
    "heaviside": lambda x, at_zero: 1.0 if x > 0 else 0.0 if x < 0 else at_zero,
    "sin": partial(apply, tape.SIN),
    "cos": partial(apply, tape.COS),
    "tan": lambda x: apply(tape.SIN, x) / apply(tape.COS, x),
    "atan arctan": partial(apply, tape.ATAN),
    "sinh": lambda x: (_expm1(x) - _expm1(-x)) / 2,
    "cosh": lambda x: (_exp(abs(x)) + _exp(-abs(x))) / 2,
    "tanh": partial(apply, tape.TANH),
    "erf": partial(apply, tape.ERF),
    "erfc": _erfc,
    "ndtr": lambda x: _erfc(-x / math.sqrt(2)) / 2,
    "expit": lambda x: 1 / (1 + _exp(-x)),
    "lgamma gammaln": _log_gamma,
    "gamma": lambda x: _exp(_log_gamma(x)),
    "factorial": lambda x: _exp(_log_gamma(x + 1)),
    "isnan": lambda _: False,  # a NaN ends the search for a bound before it gets here
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) != math.inf,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "negative": operator.neg,
    "float64": lambda x: x,
}
RULES = {name: rule for names, rule in _RULES.items() for name in names.split()}
NUMPY_RULES = {**RULES, "remainder": operator.mod}  # math.remainder is another function


def _extreme(plain: Rule, pairwise: Rule) -> Rule:
    def extreme(*values: Any, **options: Any) -> Any:
        items = list(values[0]) if len(values) == 1 else values
        if options or Symbol not in map(type, items):
            return plain(items, **options)
        return reduce(pairwise, items)

    return extreme


def _float(x: Any = 0.0) -> Any:
    return x.typed(False) if isinstance(x, Symbol) else float(x)


def _int(x: Any = 0) -> Any:
    return _truncate(x.typed(False)) if isinstance(x, Symbol) else int(x)


# These touch their arguments only through operators, which symbols and mirrors answer or refuse.
_HARMLESS = (
    *(abs, all, any, bool, dict, divmod, enumerate, filter, getattr, iter, len, list, map, next),
    *(pow, range, reversed, round, slice, sorted, sum, tuple, zip, math.prod, reduce),
    *(operator.add, operator.sub, operator.mul, operator.truediv),
)
REPLACED: dict[int, Rule] = {
    **{id(function): function for function in _HARMLESS},
    id(min): _extreme(min, _min),
    id(max): _extreme(max, _max),
    id(float): _float,
    id(int): _int,
}


def library_of(function: Any) -> str | None:
    """Which library a function without side effects is from, if it is known to be one."""
    if isinstance(function, np.ufunc):  # np.frompyfunc and numba make them from any code
        homes = np, sys.modules.get("scipy.special")
        is_known = any(getattr(home, function.__name__, None) is function for home in homes)
        return "numpy" if is_known else None
    if any(function is known for known in (np.clip, np.where, np.round, np.around, np.float64)):
        return "numpy"
    is_math = isinstance(function, BuiltinFunctionType) and function.__self__ is math
    return "math" if is_math else None


def raise_as_math_does(name: str, x: Any) -> None:
    """Give a way of its own to each error that a whole range of arguments causes."""
    if name == "exp" and x > LARGEST_EXPONENT:
        raise OverflowError("math range error")
    if (name in ("log", "log2", "log10") and x <= 0) or (name == "sqrt" and x < 0):
        raise ValueError("math domain error")


def call(function: Any, library: str, arguments: tuple[Any, ...]) -> Any:
    """Call a library's function. At least one of the arguments is a symbol."""
    numpy = library == "numpy"
    rule = (NUMPY_RULES if numpy else RULES).get(function.__name__)
    if rule is None:
        symbol = next(x for x in arguments if isinstance(x, Symbol))
        symbol.recording.refuse(f"it calls {function.__name__}")
    if not numpy:  # `math` raises where NumPy would not, whoever made its arguments
        arguments = tuple(x.item() if isinstance(x, np.generic) else x for x in arguments)
    result = rule(*(x.typed(numpy) if isinstance(x, Symbol) else x for x in arguments))
    return np.array(result)[()] if numpy and not isinstance(result, Symbol) else result
