"""Reading lists and tuples: items, slices, searches, comparisons and totals."""

import operator
from typing import Any

import numpy as np

from netevo.jit.compiler.hooks.library.iteration import Items, Lazy, Number, Whole
from netevo.jit.compiler.hooks.primitives import fail, item, joined, length, make, view
from netevo.jit.compiler.hooks.rules import COMPARISONS, CompiledOnly, FixedTuple, rule
from netevo.jit.handovers import refuse_nan

Plain = list[Any] | tuple[Any, ...]
Loopable = Items | Lazy | Number | None  # the last two raise as Python does
has_nan, is_same = CompiledOnly("has_nan"), CompiledOnly("is_same")


@rule(len)
def _length(items: Items, /) -> Any:
    return length(items)


@rule(bool)
def _has_items(items: Plain | range | set[Any], /) -> bool:
    return len(items) > 0


@rule(operator.not_)
def _not(value: Any) -> bool:
    return bool(value) is False


@rule(slice)
def _slice(start: Any, stop: Any, step: Any = None, /) -> Any:
    return make(slice, start, stop, step)


@rule(operator.getitem)
def _item(items: Items, index: Whole) -> Any:
    position = from_start(items, index)
    if not 0 <= position < length(items):
        fail(operator.getitem, items, index)
    return item(items, position)


@rule(operator.getitem)
def _item_by_truth(items: Plain, index: bool) -> Any:
    return items[int(index)]


def from_start(items: Any, index: Any) -> Any:
    position = operator.index(index)
    return position + length(items) if position < 0 else position


@rule(operator.getitem)
def _slice_of_list(items: list[Any], span: slice) -> Any:
    start, step, count = positions(items, span)
    return [item(items, start + n * step) for n in range(count)]


@rule(operator.getitem)
def _slice_as_view(items: tuple[Any, ...] | np.ndarray[Any, Any], span: slice) -> Any:
    start, step, count = positions(items, span)
    return view(items, start, step, count)


def positions(items: Any, span: Any) -> tuple[int, int, int]:
    """The first position that a slice selects, the step, and how many there are."""
    size = length(items)
    step = 1 if span.step is None else _slice_index(items, span, span.step)
    if step == 0:
        fail(operator.getitem, items, span)
    low, high = (0, size) if step > 0 else (-1, size - 1)
    start, stop = (low, high) if step > 0 else (high, low)
    if span.start is not None:
        start = min(max(from_start(items, _slice_index(items, span, span.start)), low), high)
    if span.stop is not None:
        stop = min(max(from_start(items, _slice_index(items, span, span.stop)), low), high)
    return start, step, len(range(start, stop, step))


def _slice_index(items: Any, span: Any, index: Any) -> int:
    if not isinstance(index, (int, np.integer)):
        fail(operator.getitem, items, span)
    return operator.index(index)


@rule(tuple)
def _tuple(items: tuple[Any, ...] = (), /) -> Any:
    return items[:]


@rule(operator.add)
def _join_tuples(first: FixedTuple, second: FixedTuple) -> Any:
    return joined(first, second)


@rule(has_nan)
def _is_nan(number: Number) -> Any:
    return number != number


@rule(has_nan)
def _holds_nan(items: Plain) -> bool:
    for one in items:  # noqa: SIM110
        if has_nan(one):
            return True
    return False


@rule(has_nan)
def _is_no_number(value: Any) -> bool:
    return False


@rule(is_same)
def _is_same(first: Number, second: Number) -> bool:
    """Containers take an object as equal to itself. For NaN, compiled code cannot tell."""
    if first == second:
        return True
    if first != first and second != second:
        fail(refuse_nan)
    return False


@rule(is_same)
def _is_equal(first: Plain | str | Number | None, second: Plain | str | Number | None) -> bool:
    return bool(first == second)


@rule(operator.contains)
def _in_fixed(items: FixedTuple, value: Any) -> bool:
    return bool(items) and (is_same(items[0], value) or value in items[1:])


@rule(operator.contains)
def _contains(items: Plain, value: Any) -> bool:
    return find(items, value) >= 0


def find(items: Any, value: Any) -> int:
    for position, one in enumerate(items):
        if is_same(one, value):
            return position
    return -1


@rule(list.index, tuple.index)
def _index(operation: Any, items: Plain, value: Any, /) -> int:
    position = find(items, value)
    if position < 0:
        fail(operation, items, value)
    return position


@rule(list.count, tuple.count)
def _count(items: Plain, value: Any, /) -> int:
    count = 0
    for one in items:
        count += is_same(one, value)
    return count


@rule(*COMPARISONS)
def _compare_fixed(operation: Any, first: FixedTuple, second: FixedTuple) -> Any:
    if not first or not second:
        return operation(len(first), len(second))
    if is_same(first[0], second[0]):
        return operation(first[1:], second[1:])
    return _decide(operation, first[0], second[0])


@rule(*COMPARISONS)
def _compare_lists(operation: Any, first: list[Any], second: list[Any]) -> Any:
    return _compare(operation, first, second)  # type: ignore[arg-type]


@rule(*COMPARISONS)
def _compare(operation: Any, first: tuple[Any, ...], second: tuple[Any, ...]) -> Any:
    for one, other in zip(first, second):  # noqa: B905
        if not is_same(one, other):
            return _decide(operation, one, other)
    return operation(len(first), len(second))


def _decide(operation: Any, first: Any, second: Any) -> Any:
    """Compare sequences by their first items that differ."""
    if operation is operator.eq or operation is operator.ne:
        return operation is operator.ne
    return operation(first, second)


@rule(sum)
def _sum(items: Loopable, /, start: Any = 0) -> Any:
    for one in items:  # type: ignore[union-attr]
        start = start + one
    return start


@rule(any)
def _any(items: Loopable, /) -> bool:
    for one in items:  # type: ignore[union-attr]  # noqa: SIM110
        if one:
            return True
    return False


@rule(all)
def _all(items: Loopable, /) -> bool:
    for one in items:  # type: ignore[union-attr]  # noqa: SIM110
        if not one:
            return False
    return True


@rule(min, max)
def _extreme_of_two(operation: Any, first: Any, second: Any, /, *others: Any) -> Any:
    best = second if (second < first if operation is min else second > first) else first
    return operation(joined((best,), others)) if others else best


@rule(min, max)
def _extreme_of_fixed(operation: Any, items: FixedTuple, /) -> Any:
    if not items:
        fail(operation, items)
    return operation(*items) if len(items) > 1 else items[0]


@rule(min, max)
def _extreme_of_lazy(operation: Any, items: Lazy, /) -> Any:
    return operation(list(items))


@rule(min, max)
def _extreme(operation: Any, items: Items, /) -> Any:
    if length(items) == 0:
        fail(operation, items)
    best = item(items, 0)
    for position in range(1, length(items)):
        best = operation(best, item(items, position))
    return best


@rule(min, max)
def _extreme_or_default(operation: Any, items: Items, /, *, default: Any) -> Any:
    return operation(items) if length(items) else default


@rule(min, max)
def _extreme_of_one_value(operation: Any, value: Number | None, /) -> Any:
    fail(operation, value)
