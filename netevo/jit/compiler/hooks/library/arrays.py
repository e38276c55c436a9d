"""Indexing and changing arrays, and NumPy's functions on lists. Rarer forms are left to Python."""

import math
import operator
from typing import Any

import numpy as np

from netevo.jit.compiler.hooks import numpy_functions
from netevo.jit.compiler.hooks.library.iteration import Whole
from netevo.jit.compiler.hooks.library.sequences import Plain
from netevo.jit.compiler.hooks.primitives import (
    casts_safely,
    in_python,
    item,
    may_cross,
    not_in_place,
)
from netevo.jit.compiler.hooks.rules import IN_PLACE, CompiledOnly, FixedTuple, rule

Array = np.ndarray[Any, Any]
Real = bool | int | float | np.integer[Any] | np.floating[Any] | np.bool_
_filled = CompiledOnly("np.array")
OF_ONE_ARRAY = [
    function
    for function, most in (numpy_functions.COMPUTING | numpy_functions.ARRANGING).items()
    if most == 1 and numpy_functions.is_pure(function) and function is not np.concatenate
]


def _is_whole(index: Any) -> bool:
    return isinstance(index, (int, np.integer)) and not isinstance(index, bool)


def _is_plain(index: Any) -> bool:
    return not index or (_is_whole(index[0]) and _is_plain(index[1:]))


def _walk(array: Any, index: Any) -> Any:
    return _walk(array[index[0]], index[1:]) if index else array


@rule(operator.getitem)
def _item_by_tuple(array: Array, index: FixedTuple) -> Any:
    if 0 < len(index) <= array.ndim and _is_plain(index[:-1]) and _is_basic(index[-1]):
        return _walk(array, index)
    if len(index) == array.ndim == 2 and isinstance(index[0], slice) and _is_basic(index[1]):
        return array[index[0]].T[index[1]].T
    return in_python(operator.getitem, array, index)


@rule(operator.setitem)
def _set_by_tuple(array: Array, index: FixedTuple, value: Real | Array) -> None:
    if 0 < len(index) <= array.ndim and _is_plain(index[:-1]) and _is_basic(index[-1]):
        _walk(array, index[:-1])[index[-1]] = value
    elif len(index) == array.ndim == 2 and isinstance(index[0], slice) and _is_whole(index[1]):
        array.T[index[1]][index[0]] = value
    else:
        in_python(operator.setitem, array, index, value)


@rule(operator.setitem)
def _set_row(array: Array, index: Whole, value: Real | Array) -> None:
    if array.ndim == 2:
        array[index][:] = value
    else:
        in_python(operator.setitem, array, index, value)


def _is_basic(index: Any) -> bool:
    return _is_whole(index) or isinstance(index, slice)


def _selects(array: Any, index: Any) -> bool:
    """Whether an index is a mask, or a list of positions, that fits a one-dimensional array."""
    if array.ndim != 1 or index.ndim != 1 or index.dtype not in ("int64", "bool"):
        return False
    if index.dtype == "bool":
        return len(index) == len(array)
    for position in index:  # noqa: SIM110
        if not -len(array) <= position < len(array):
            return False
    return True


def _chosen(index: Any) -> Any:
    return np.flatnonzero(index) if index.dtype == "bool" else index


@rule(operator.getitem)
def _select(array: Array, index: Array) -> Any:
    if array.ndim != 1 or index.ndim != 1 or not _selects(array, index):
        return in_python(operator.getitem, array, index)
    chosen = _chosen(index)
    selected = np.empty(len(chosen), array.dtype)
    for place, position in enumerate(chosen):
        selected[place] = array[position]
    return selected


@rule(operator.getitem)
def _select_listed(array: Array, index: list[Any]) -> Any:
    return array[np.array(index)] if index else array[:0].copy()


@rule(operator.setitem)
def _set_selected(array: Array, index: Array, value: Real) -> None:
    if array.ndim == index.ndim == 1 and casts_safely(value, array) and _selects(array, index):
        for position in _chosen(index).copy():
            array[position] = value
    else:
        in_python(operator.setitem, array, index, value)


@rule(operator.setitem)
def _fill_slice(array: Array, span: slice, value: Real) -> None:
    if array.ndim == 1 and casts_safely(value, array):
        part = array[span]
        for position in range(len(part)):
            part[position] = value
    else:
        in_python(operator.setitem, array, span, value)


@rule(operator.setitem)
def _copy_to_slice(array: Array, span: slice, values: Array) -> None:
    is_flat = array.ndim == values.ndim == 1 and casts_safely(values, array)
    # Where the two cross, NumPy reads some items after it has overwritten them.
    if is_flat and len(array[span]) == len(values) and not may_cross(array[span], values):
        _copy_into(array[span], values.copy())  # the two may overlap
    else:
        in_python(operator.setitem, array, span, values)


def _copy_into(array: Any, values: Any) -> None:
    for position in range(len(values)):
        array[position] = item(values, position)


@rule(*IN_PLACE.keys() - {operator.imatmul})
def _in_place(operation: Any, array: Array, other: Real | Array) -> Any:
    is_flat = array.ndim == 1 and (not isinstance(other, np.ndarray) or other.ndim == 1)
    if is_flat and (not isinstance(other, np.ndarray) or len(other) == len(array)):
        result = not_in_place(operation)(array, other)
        if result.dtype == array.dtype:
            _copy_into(array, result)
            return array
    in_python(operation, array, other)
    return array


@rule(operator.contains)
def _contains(array: Array, value: Real) -> bool:
    return bool(np.any(array == value))


@rule(abs)
def _absolute(array: Array, /) -> Any:
    return np.absolute(array)


@rule(np.asarray)
def _as_it_is(array: Array, /) -> Any:
    return array


@rule(np.array, np.asarray)
def _array(items: Plain, /) -> Any:
    return _filled(items, item(items, 0)) if items else np.zeros(0)


@rule(_filled)
def _filled_with_numbers(items: Plain, first: Real) -> Any:
    is_mixed = has_floats = False
    for one in items:
        is_mixed |= type(one) is not type(first)
        has_floats |= isinstance(one, float)
    if is_mixed and not (has_floats and all([isinstance(one, (int, float)) for one in items])):
        return in_python(np.array, items)
    array = np.empty(len(items), float) if is_mixed else np.empty(len(items), type(first))
    _copy_into(array, items)
    return array


@rule(_filled)
def _filled_with_rows(rows: Plain, first: Plain) -> Any:
    if all([isinstance(row, (list, tuple)) and len(row) == len(first) for row in rows]):
        flat = np.array([one for row in rows for one in row])
        if flat.ndim == 1:
            matrix = np.empty((len(rows), len(first)), flat.dtype)
            for position in range(len(flat)):
                matrix[divmod(position, len(first))] = flat[position]
            return matrix
    return in_python(np.array, rows)


@rule(_filled)
def _filled_with_others(items: Plain, first: Any) -> Any:
    return in_python(np.array, items)


@rule(np.array, np.asarray)
def _array_of_type(items: Plain, /, dtype: type) -> Any:
    for one in items:
        if not isinstance(one, (int, float)):
            return in_python(np.array, items, dtype)
    array: Any = np.empty(len(items), dtype)
    _copy_into(array, items)
    return array


@rule(*OF_ONE_ARRAY, np.bincount, np.linalg.norm, np.median)
def _of_list(operation: Any, items: Plain, /) -> Any:
    return operation(np.array(items))


@rule(np.searchsorted)
def _search_list(items: Plain, value: Any, /, side: str = "left") -> Any:
    return np.searchsorted(np.array(items), value, side=side)  # type: ignore[call-overload]


def _forward(method: Any, function: Any) -> None:
    @rule(method)
    def _as_function(array: Array, /) -> Any:
        return function(array)


for _method in numpy_functions.METHODS:
    if getattr(np, _method.__name__, None) in OF_ONE_ARRAY and _method is not np.ndarray.sort:
        _forward(_method, getattr(np, _method.__name__))


@rule(np.ndarray.sum)
def _sum_along(array: Array, /, axis: int) -> Any:
    return np.sum(array, axis=axis)


@rule(np.ndarray.clip)
def _clip(array: Array, low: Real, high: Real, /) -> Any:
    return np.clip(array, low, high)


@rule(np.clip)
def _clip_number(number: Real, low: Real, high: Real, /) -> Any:
    return np.minimum(np.maximum(number, low), high)


@rule(np.interp)
def _interpolate(x: Any, points: Plain, values: Plain, /) -> Any:
    return np.interp(x, np.array(points), np.array(values))


@rule(np.round, np.around)
def _round(operation: Any, numbers: float | Array, decimals: int = 0, /) -> Any:
    if (isinstance(numbers, float) or numbers.dtype == "float64") and 0 <= decimals <= 15:
        return np.rint(numbers * 10.0**decimals) / 10.0**decimals
    return in_python(operation, numbers, decimals)


@rule(np.isclose)
def _is_close(first: int | float, second: int | float, /) -> Any:
    is_near = abs(first - second) <= 1e-8 + 1e-5 * abs(second) and math.isfinite(second)
    return np.bool_(is_near or first == second)


@rule(np.linalg.norm)
def _norm(array: Array, /) -> Any:
    if array.dtype == "float64":
        return np.sqrt(np.sum(array * array))
    return in_python(np.linalg.norm, array)


@rule(np.median)
def _median(array: Array, /) -> Any:
    if array.ndim == 1 and len(array):
        ordered = np.sort(array)
        if ordered[-1] == ordered[-1]:  # NaN would come last
            return np.mean(ordered[(len(array) - 1) // 2 : len(array) // 2 + 1])
    return in_python(np.median, array)


@rule(np.bincount)
def _count(values: Array, /, *, minlength: int = 0) -> Any:
    if values.ndim != 1 or values.dtype != "int64" or minlength < 0 or np.any(values < 0):
        return in_python(np.bincount, values, None, minlength)
    counts = np.zeros(max(int(values.max()) + 1 if len(values) else 0, minlength), np.intp)
    for value in values:
        counts[value] += 1
    return counts


@rule(np.ndarray.searchsorted)
def _search(array: Array, value: Any, /, side: str = "left") -> Any:
    return np.searchsorted(array, value, side=side)  # type: ignore[call-overload]


@rule(np.ndarray.sort)
def _sort(array: Array, /) -> None:
    if array.ndim == 1:
        _copy_into(array, np.sort(array))
    else:
        in_python(np.ndarray.sort, array)


@rule(np.ndarray.astype)
def _as_type(array: Array, /, dtype: type) -> Any:
    if array.ndim == 1:
        converted: Any = np.empty(len(array), dtype)
        truncates = array.dtype == "float64" and converted.dtype == "int64"
        if casts_safely(array, converted) or (truncates and np.all(np.absolute(array) < 9e18)):
            _copy_into(converted, array)
            return converted
    return in_python(np.ndarray.astype, array, dtype)


@rule(np.argsort)
def _order(array: Array, /) -> Any:
    """Without ties, every method of sorting gives the same order."""
    if array.ndim == 1:
        order = np.argsort(array, kind="mergesort")
        if all([array[order[n - 1]] < array[order[n]] for n in range(1, len(order))]):
            return order
    return in_python(np.argsort, array)


@rule(np.dot, np.ndarray.dot, operator.matmul)
def _dot(operation: Any, first: Array, second: Array, /) -> Any:
    if first.dtype == "float64" and first.ndim in (1, 2) and second.ndim == 1:  # noqa: SIM102
        if first.shape[-1] == len(second):
            return np.sum(first * second) if first.ndim == 1 else np.sum(first * second, axis=1)
    return in_python(operation, first, second)
