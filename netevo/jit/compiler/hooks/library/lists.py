"""Making and changing lists."""

import operator
from typing import Any

from netevo.jit.compiler.hooks.library.iteration import Items, Whole, collect
from netevo.jit.compiler.hooks.library.sequences import (
    Loopable,
    find,
    from_start,
    has_nan,
    positions,
)
from netevo.jit.compiler.hooks.primitives import (
    fail,
    item,
    length,
    make_room,
    pull,
    push,
    put,
    refuse,
    whole_in_python,
)
from netevo.jit.compiler.hooks.rules import rule
from netevo.jit.handovers import sorted_position

Index = Whole | bool


@rule(list, list.copy)
def _list(items: Loopable = (), /) -> Any:
    return [one for one in items]  # type: ignore[union-attr]


@rule(list.append, collect)
def _append(items: list[Any], value: Any, /) -> None:
    push(items, value)


@rule(list.extend)
def _extend(items: list[Any], more: Items, /) -> None:
    for position in range(length(more)):  # `more` may be the list itself
        push(items, item(more, position))


@rule(list.extend)
def _extend_lazily(items: list[Any], more: Loopable, /) -> None:
    for one in more:  # type: ignore[union-attr]
        push(items, one)


@rule(operator.iadd)
def _add_in_place(items: list[Any], more: Loopable) -> Any:
    items.extend(more)  # type: ignore[arg-type]
    return items


@rule(operator.add)
def _add(first: list[Any], second: list[Any]) -> Any:
    both = list(first)
    both.extend(second)
    return both


@rule(operator.mul)
def _repeat(items: list[Any], times: Index) -> Any:
    repeated: list[Any] = []
    make_room(repeated, length(items) * max(operator.index(times), 0))
    for _ in range(times if items else 0):
        repeated.extend(items)
    return repeated


@rule(operator.mul)
def _repeat_reversed(times: int | bool, items: list[Any]) -> Any:
    return items * times


@rule(operator.imul)
def _repeat_in_place(items: list[Any], times: Index) -> Any:
    items[:] = items * times
    return items


@rule(operator.setitem)
def _set_item(items: list[Any], index: Index, value: Any) -> None:
    position = from_start(items, index)
    if not 0 <= position < length(items):
        fail(operator.setitem, items, index, None)
    put(items, position, value)


@rule(operator.setitem)
def _set_slice(items: list[Any], span: slice, values: Loopable) -> None:
    if span.step is not None:
        refuse("it assigns to a slice of a list with a step")
    start, _, count = positions(items, span)
    ending = list(values) + items[start + count :]  # type: ignore[arg-type]
    while length(items) > start:
        pull(items)
    items.extend(ending)


@rule(operator.delitem)
def _delete_slice(items: list[Any], span: slice) -> None:
    items[span] = ()


@rule(list.pop, operator.delitem)
def _pop(operation: Any, items: list[Any], index: Index = -1, /) -> Any:
    position = from_start(items, index)
    if not 0 <= position < length(items):
        fail(operation, items, index)
    value = item(items, position)
    for later in range(position + 1, length(items)):
        put(items, later - 1, item(items, later))
    pull(items)
    return value


@rule(list.insert)
def _insert(items: list[Any], index: Index, value: Any, /) -> None:
    position = min(max(from_start(items, index), 0), length(items))
    push(items, value)
    for later in range(length(items) - 1, position, -1):
        put(items, later, item(items, later - 1))
    put(items, position, value)


@rule(list.remove)
def _remove(items: list[Any], value: Any, /) -> None:
    position = find(items, value)
    if position < 0:
        fail(list.remove, items, value)
    items.pop(position)


@rule(list.clear)
def _clear(items: list[Any], /) -> None:
    while items:
        pull(items)


@rule(list.reverse)
def _reverse(items: list[Any], /) -> None:
    last = length(items) - 1
    for position in range(length(items) // 2):
        kept = item(items, position)
        put(items, position, item(items, last - position))
        put(items, last - position, kept)


@rule(sorted)
def _sorted(items: Loopable, /, *, reverse: bool = False) -> Any:
    ordered = list(items)  # type: ignore[arg-type]
    ordered.sort(reverse=reverse)
    return ordered


@rule(list.sort)
def _sort(items: list[Any], /, *, reverse: bool = False) -> None:
    """A merge sort, which keeps equal items in their order, as Python's does."""
    size, width, before = length(items), 1, list(items)
    if size > 1 and has_nan(items):
        for position in range(size):
            source = whole_in_python(sorted_position, before, position, reverse)
            put(items, position, item(before, source))
        return
    while width < size:
        for start in range(0, size, 2 * width):
            left, middle, end = start, min(start + width, size), min(start + 2 * width, size)
            right = middle
            for position in range(start, end):
                takes_right = left == middle
                if not takes_right and right < end:
                    lower, upper = (left, right) if reverse else (right, left)
                    takes_right = bool(item(before, lower) < item(before, upper))
                put(items, position, item(before, right if takes_right else left))
                left, right = left + (not takes_right), right + takes_right
        for position in range(size):
            put(before, position, item(items, position))
        width *= 2
