"""Which functions of `math` and NumPy compile, and for which of them numba's version serves."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from netevo.jit.compiler.hooks.bridge import NATIVE_TYPES, dtype_of
from netevo.jit.compiler.hooks.emitter import Value
from netevo.jit.compiler.hooks.rules import COMPARISONS, is_fixed_tuple
from netevo.jit.kinds import Array, Kind, Known, Record


def _named(owner: Any, names: str) -> list[Any]:
    return [getattr(owner, name) for name in names.split() if hasattr(owner, name)]


MATH = _named(
    math,
    """exp exp2 expm1 log log2 log10 log1p sqrt pow sin cos tan asin acos atan atan2 sinh cosh tanh
    asinh acosh atanh erf erfc gamma lgamma hypot fabs copysign degrees radians isnan isinf isfinite
    gcd ldexp frexp nextafter""",
)
UFUNCS = _named(
    np,
    """exp exp2 expm1 log log2 log10 log1p sqrt cbrt square sin cos tan arcsin arccos arctan arctan2
    sinh cosh tanh hypot absolute fabs negative sign floor ceil rint trunc isnan isinf isfinite add
    subtract multiply divide floor_divide mod power maximum minimum logaddexp equal not_equal less
    less_equal greater greater_equal logical_and logical_or logical_not logical_xor""",
)
ON_ARRAYS = [
    *_named(operator, "add sub mul truediv floordiv mod pow and_ or_ xor neg invert"),
    *COMPARISONS,
]
# The most positional arguments with which numba's version is used. Tests hold each to NumPy's.
COMPUTING: dict[Any, int] = {
    **dict.fromkeys(_named(np, "sum prod mean std var average nansum nanprod"), 1),
    **dict.fromkeys([np.cumsum, np.cumprod, np.diff], 1),
    **dict.fromkeys([np.interp, np.clip, np.linspace], 3),
    **{function: getattr(function, "nin", 2) for function in (*MATH, *UFUNCS, *ON_ARRAYS)},
}
ARRANGING: dict[Any, int] = {
    **dict.fromkeys(_named(np, "min max amin amax argmin argmax any all count_nonzero"), 1),
    **dict.fromkeys(_named(np, "nonzero flatnonzero sort argsort unique copy"), 1),
    **dict.fromkeys(_named(np, "concatenate zeros_like ones_like empty_like"), 1),
    **dict.fromkeys(_named(np, "zeros ones empty full searchsorted append digitize"), 2),
    **dict.fromkeys(_named(np, "where arange"), 3),
}
KEYWORDS = {
    "dtype": _named(np, "zeros ones empty zeros_like ones_like empty_like"),
    "axis": [np.sum],
    "side": [np.searchsorted],
    "kind": [np.argsort],
}
ANY_SHAPE = _named(np, "sum mean min max any all copy zeros_like ones_like empty_like")
# They keep no state, change no list, and the type of their result does not depend on values.
BY_PYTHON = _named(
    np,
    """array asarray ascontiguousarray full_like linspace logspace eye identity diag tri tril triu
    reshape ravel transpose swapaxes expand_dims atleast_1d atleast_2d stack hstack vstack
    column_stack repeat tile roll flip flipud fliplr delete insert take take_along_axis compress
    extract select clip round around dot vdot inner outer cross kron trace convolve correlate interp
    median average ptp percentile quantile nansum nanmean nanmin nanmax nanstd nanvar nanmedian
    nancumsum nanargmin nanargmax nan_to_num cov corrcoef argwhere partition argpartition digitize
    histogram bincount isin intersect1d union1d setdiff1d setxor1d ediff1d array_equal allclose
    isclose fill_diagonal triu_indices tril_indices shape size ndim sinc trapezoid polyval""",
) + _named(np.linalg, "norm det inv solve pinv eigh eigvalsh matrix_power matrix_rank")
METHODS = _named(
    np.ndarray,
    """sum prod mean std var min max argmin argmax any all cumsum cumprod nonzero argsort copy clip
    searchsorted dot round repeat take trace reshape ravel flatten transpose astype fill sort
    item""",
)
PURE = {*BY_PYTHON, *METHODS, *ARRANGING, *COMPUTING.keys() - {*MATH, *ON_ARRAYS}}


def is_pure(function: Any) -> bool:
    """Whether it is a part of NumPy that Python can run on behalf of compiled code."""
    is_type = isinstance(function, type) and issubclass(function, np.number | np.bool_)
    is_ufunc = isinstance(function, np.ufunc) and getattr(np, function.__name__, 0) is function
    return function in PURE or is_type or is_ufunc


def agrees(function: Any, given: list[Value], named: dict[str, Value]) -> bool:
    """Whether numba's version is known to give NumPy's answers for arguments of these kinds."""
    if len(given) > COMPUTING.get(function, ARRANGING.get(function, -1)):
        return False
    if any(function not in KEYWORDS.get(name, ()) for name in named):
        return False
    leaves = [leaf for value in (*given, *named.values()) for leaf in _leaves(value.kind)]
    if not all(isinstance(leaf, Known) or dtype_of(leaf) in NATIVE_TYPES for leaf in leaves):
        return False
    arrays = [leaf for leaf in leaves if isinstance(leaf, Array)]
    has_floats = any(dtype_of(leaf) == np.float64 for leaf in leaves)
    if function in (operator.pow, np.power):  # numba gives 0 for a negative whole exponent
        return has_floats or (type(given[1].constant) is int and given[1].constant >= 0)
    if function in ON_ARRAYS or function in UFUNCS or function in MATH:
        takes_tuple = any(isinstance(value.kind, Record) for value in given)
        has_items = all(array.ndim for array in arrays) and (arrays or function not in ON_ARRAYS)
        return bool(has_items) and not takes_tuple
    if function is np.argsort and not (named and named["kind"].constant == "mergesort"):
        return False
    if function in (np.interp, np.linspace, np.digitize):
        return len(leaves) == len(given) and all(array.ndim == 1 for array in arrays)
    if function is np.clip and len(arrays) > 1:
        return False
    if function is np.arange:
        return all(dtype_of(leaf) == np.int64 for leaf in leaves)
    if function in _named(np, "zeros ones empty full"):
        return not arrays
    takes_array = isinstance(given[0].kind, Array) or function is np.concatenate
    is_total = function in ANY_SHAPE
    return takes_array and all(array.ndim == 1 or (is_total and array.ndim) for array in arrays)


def _leaves(kind: Kind) -> Iterator[Kind]:
    if is_fixed_tuple(kind):
        yield from (leaf for item in kind.items for leaf in _leaves(item))  # type: ignore[attr-defined]
    else:
        yield kind


def corrected(function: Any, result: Kind) -> Any:
    """numba gives a zero the wrong sign in these."""
    if function in (operator.mod, np.mod) and dtype_of(result) == np.float64:
        return _remainder
    return _sign if function is np.sign else function


def _remainder(first: Any, second: Any) -> Any:
    return np.copysign(np.mod(first, second), second)


def _sign(numbers: Any) -> Any:
    return np.sign(numbers) + 0
