"""Loops. Anything that can be looped over says whether it has an item at a count, and which."""

import operator
from typing import Any

import numpy as np

from netevo.jit import handovers
from netevo.jit.compiler.hooks.primitives import fail, item, joined, length, make, parts
from netevo.jit.compiler.hooks.rules import CompiledOnly, FixedTuple, rule

Items = list[Any] | tuple[Any, ...] | np.ndarray[Any, Any]
Lazy = range | enumerate | zip | reversed  # type: ignore[type-arg]
Number = bool | int | float | complex | np.number[Any] | np.bool_
Whole = int | np.integer[Any]

has_item, item_at, unpack = (
    CompiledOnly("a loop over"),
    CompiledOnly("a loop over"),
    CompiledOnly("unpack"),
)
collect = CompiledOnly("a comprehension")


@rule(has_item)
def _has_item(items: Items, count: int) -> Any:
    return count < length(items)


@rule(item_at)
def _item_at(items: Items, count: int) -> Any:
    return item(items, count)


@rule(has_item)
def _not_iterable(value: Number | None, count: int) -> Any:
    fail(iter, value)


@rule(unpack)
def _unpack(items: Items, count: int) -> Any:
    if length(items) != count:
        fail(handovers.unpack, items, count)
    return items


@rule(unpack)
def _unpack_lazy(items: Lazy, count: int) -> Any:
    return unpack(list(items), count)


@rule(unpack)
def _cannot_unpack(value: Number | None, count: int) -> Any:
    fail(handovers.unpack, value, count)


@rule(range)
def _range_to(stop: Any, /) -> Any:
    return make(range, 0, operator.index(stop), 1)


@rule(range)
def _range(start: Any, stop: Any, step: Any = 1, /) -> Any:
    start, stop, step = operator.index(start), operator.index(stop), operator.index(step)
    if step == 0:
        fail(range, start, stop, step)
    return make(range, start, stop, step)


@rule(has_item)
def _range_has_item(numbers: range, count: int) -> Any:
    number = numbers.start + count * numbers.step
    return number < numbers.stop if numbers.step > 0 else number > numbers.stop


@rule(item_at)
def _range_item(numbers: range, count: int) -> Any:
    return numbers.start + count * numbers.step


@rule(len)
def _range_length(numbers: range, /) -> int:
    return max(-((numbers.start - numbers.stop) // numbers.step), 0)


@rule(operator.contains)
def _range_contains(numbers: range, number: Whole) -> bool:
    offset = operator.index(number) - numbers.start
    return offset % numbers.step == 0 and 0 <= offset // numbers.step < len(numbers)


@rule(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return make(enumerate, iterable, operator.index(start))


@rule(has_item)
def _enumerate_has_item(pairs: enumerate, count: int) -> Any:  # type: ignore[type-arg]
    return has_item(parts(pairs)[0], count)


@rule(item_at)
def _enumerate_item(pairs: enumerate, count: int) -> Any:  # type: ignore[type-arg]
    return parts(pairs)[1] + count, item_at(parts(pairs)[0], count)


@rule(zip)
def _zip(first: Any, /, *others: Any, strict: bool = False) -> Any:
    return make(zip, joined((first,), others), strict)


@rule(has_item)
def _zip_has_item(rows: zip, count: int) -> Any:  # type: ignore[type-arg]
    columns, strict = parts(rows)
    having = _having(columns, count)
    if strict and 0 < having < len(columns):
        raise ValueError("the arguments of zip() differ in length")
    return having == len(columns)


def _having(columns: Any, count: int) -> Any:
    return has_item(columns[0], count) + _having(columns[1:], count) if columns else 0


@rule(item_at)
def _zip_item(rows: zip, count: int) -> Any:  # type: ignore[type-arg]
    return _row(parts(rows)[0], count)


def _row(columns: FixedTuple, count: int) -> Any:
    return joined((item_at(columns[0], count),), _row(columns[1:], count)) if columns else ()


@rule(reversed)
def _reversed(items: Items | range, /) -> Any:
    return make(reversed, items, len(items))


@rule(has_item)
def _reversed_has_item(backwards: reversed, count: int) -> Any:  # type: ignore[type-arg]
    items, size = parts(backwards)
    return count < size and has_item(items, size - 1 - count)


@rule(item_at)
def _reversed_item(backwards: reversed, count: int) -> Any:  # type: ignore[type-arg]
    items, size = parts(backwards)
    return item_at(items, size - 1 - count)
