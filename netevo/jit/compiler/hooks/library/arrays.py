"""Indexing and changing arrays, and NumPy's functions on lists. Rarer forms are left to Python."""

import operator
from typing import Any

import numpy as np

from netevo.jit.compiler.hooks import through_numba
from netevo.jit.compiler.hooks.library.sequences import Plain
from netevo.jit.compiler.hooks.primitives import casts_safely, in_python, item, not_in_place
from netevo.jit.compiler.hooks.rules import IN_PLACE, CompiledOnly, FixedTuple, rule

Array = np.ndarray[Any, Any]
Real = bool | int | float | np.integer[Any] | np.floating[Any] | np.bool_
_filled = CompiledOnly("np.array")
OF_ONE_ARRAY = [
    function
    for function, most in (through_numba.COMPUTING | through_numba.ARRANGING).items()
    if most == 1 and through_numba.is_pure(function) and function is not np.concatenate
]


def _is_whole(index: Any) -> bool:
    return isinstance(index, (int, np.integer)) and not isinstance(index, bool)


def _all_within(array: Any, index: Any) -> bool:
    """Whether a tuple of whole numbers points into an array."""
    if len(index) > array.ndim:
        return False
    for axis, position in enumerate(index):
        if not _is_whole(position) or not -array.shape[axis] <= position < array.shape[axis]:
            return False
    return True


def _is_plain(index: Any) -> bool:
    return not index or (_is_whole(index[0]) and _is_plain(index[1:]))


def _walk(array: Any, index: Any) -> Any:
    return _walk(array[index[0]], index[1:]) if index else array


@rule(operator.getitem)
def _item_by_tuple(array: Array, index: FixedTuple) -> Any:
    if 0 < len(index) <= array.ndim and _is_plain(index) and _all_within(array, index):
        return _walk(array, index)
    return in_python(operator.getitem, array, index)


@rule(operator.setitem)
def _set_by_tuple(array: Array, index: FixedTuple, value: Real) -> None:
    if 0 < len(index) == array.ndim and _is_plain(index) and _all_within(array, index):
        _walk(array, index[:-1])[index[-1]] = value
    else:
        in_python(operator.setitem, array, index, value)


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
    if is_flat and len(array[span]) == len(values):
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
    for one in items:
        if type(one) is not type(first):
            return in_python(np.array, items)
    array = np.empty(len(items), type(first))
    _copy_into(array, items)
    return array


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


@rule(*OF_ONE_ARRAY)
def _of_list(operation: Any, items: Plain, /) -> Any:
    return operation(np.array(items))


@rule(np.searchsorted)
def _search_list(items: Plain, value: Any, /, side: str = "left") -> Any:
    return np.searchsorted(np.array(items), value, side=side)  # type: ignore[call-overload]


def _forward(method: Any, function: Any) -> None:
    @rule(method)
    def _as_function(array: Array, /) -> Any:
        return function(array)


for _method in through_numba.METHODS:
    if getattr(np, _method.__name__, None) in OF_ONE_ARRAY and _method is not np.ndarray.sort:
        _forward(_method, getattr(np, _method.__name__))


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
        if casts_safely(array, converted):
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
    is_plain = first.dtype == "float64" and first.ndim == second.ndim == 1
    if is_plain and len(first) == len(second):
        return np.sum(first * second)
    return in_python(operation, first, second)
