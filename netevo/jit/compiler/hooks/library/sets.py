"""Sets, for all that does not depend on their order.

A set is a list of members and a table of their positions. The table's last entry counts the slots
in use.
"""

import operator
from typing import Any

from netevo.jit.compiler.hooks.library.iteration import Number, Whole, collect
from netevo.jit.compiler.hooks.library.sequences import Loopable
from netevo.jit.compiler.hooks.primitives import (
    fail,
    item,
    length,
    make,
    make_room,
    parts,
    pull,
    push,
    put,
    refill,
)
from netevo.jit.compiler.hooks.rules import CompiledOnly, FixedTuple, rule
from netevo.jit.handovers import refuse_nan

FREE, REMOVED = -1, -2
AnySet = set[Any] | frozenset[Any]
spread, members = CompiledOnly("a set of"), CompiledOnly("a set of")


@rule(spread)
def _spread_whole(number: Whole | bool) -> int:
    """A hash below 2^31, the same for equal numbers of any type."""
    return (int(number) & 0x7FFFFFFF) * 0x9E3779B1 >> 16 & 0x7FFFFFFF


@rule(spread)
def _spread_number(number: Number) -> Any:
    if number != number:
        fail(refuse_nan)
    return _spread_real(number) if not isinstance(number, complex) else 0


def _spread_real(number: Any) -> Any:
    whole = int(number) if abs(number) < 9.2e18 else 0
    return spread(whole) ^ spread(int(min(abs(float(number) - whole), 1) * 2.0**30))


@rule(spread)
def _spread_tuple(items: FixedTuple) -> Any:
    return spread(spread(items[0]) + 3 * spread(items[1:])) if items else 0


@rule(spread)
def _spread_other(value: str | None) -> int:
    return 0


@rule(members)
def _members(items: set[Any]) -> Any:
    return parts(items)[0]


@rule(members)
def _members_of_literal(items: frozenset[Any]) -> Any:
    return parts(items)


@rule(members)
def _items(items: Loopable) -> Any:
    return items


def _slot(items: Any, value: Any) -> Any:
    """The slot that holds a value, or the free one that ends the search for it."""
    listed, table = parts(items)
    mask = length(table) - 2
    slot = spread(value) & mask
    while item(table, slot) != FREE:
        if item(table, slot) != REMOVED and item(listed, item(table, slot)) == value:
            break
        slot = (slot + 1) & mask
    return slot


@rule(set)
def _set(values: Any = (), /) -> Any:
    items = make(set, [], [])
    _rebuild(items, len(values) if isinstance(values, (list, tuple)) else 0)
    items.update(values)
    return items


@rule(set.copy)
def _copy(items: set[Any], /) -> Any:
    return set(items)


@rule(set.update)
def _update(items: set[Any], values: Any, /) -> None:
    for value in members(values):
        items.add(value)


@rule(set.add, collect)
def _add(items: set[Any], value: Any, /) -> None:
    listed, table = parts(items)
    slot, size = _slot(items, value), length(table) - 1
    if item(table, slot) != FREE:
        return
    put(table, slot, length(listed))
    push(listed, value)
    put(table, size, item(table, size) + 1)
    if 2 * item(table, size) > size:
        _rebuild(items, length(listed))


def _rebuild(items: Any, room: int) -> None:
    """A fresh table, with room for this many members."""
    (listed, table), size = parts(items), 16
    while size < 4 * room:
        size *= 2
    make_room(listed, room)
    refill(table, size + 1, FREE)
    put(table, size, length(listed))
    for position, member in enumerate(listed):
        put(table, _slot(items, member), position)


@rule(set.discard, set.remove)
def _discard(operation: Any, items: set[Any], value: Any, /) -> None:
    listed, table = parts(items)
    slot = _slot(items, value)
    position = item(table, slot)
    if position != FREE:
        last = listed[-1]
        put(table, _slot(items, last), position)
        put(listed, position, last)
        put(table, slot, REMOVED)
        pull(listed)
    elif operation is set.remove:
        raise KeyError(value)


@rule(set.clear)
def _clear(items: set[Any], /) -> None:
    while items:
        items.discard(members(items)[-1])


@rule(operator.contains)
def _contains(items: set[Any], value: Any) -> Any:
    return item(parts(items)[1], _slot(items, value)) != FREE


@rule(operator.contains)
def _in_literal(items: frozenset[Any], value: Number | str | None) -> bool:
    return value in members(items)


@rule(len, sorted, min, max)
def _regardless_of_order(operation: Any, items: AnySet, /) -> Any:
    return operation(members(items))


@rule(sorted)
def _sorted(items: AnySet, /, *, reverse: bool) -> Any:
    return sorted(members(items), reverse=reverse)


@rule(operator.and_, set.intersection)
def _intersection(first: set[Any], second: set[Any], /) -> Any:
    # Of 1 and 1.0, Python keeps the one in the smaller set.
    if len(second) > len(first):
        return {value for value in members(first) if value in second}
    return {value for value in members(second) if value in first}


@rule(set.intersection)
def _intersection_with_items(first: set[Any], second: Loopable, /) -> Any:
    return {value for value in members(second) if value in first}


@rule(set.union)
def _union(first: set[Any], second: Any, /) -> Any:
    both = set(first)
    both.update(second)
    return both


@rule(set.difference)
def _difference(first: set[Any], second: Any, /) -> Any:
    rest = set(first)
    rest.difference_update(second)
    return rest


@rule(set.difference_update)
def _difference_update(items: set[Any], values: Any, /) -> None:
    for value in list(members(values)):  # they may be the set's own
        items.discard(value)


@rule(operator.or_, operator.sub, operator.xor)
def _combine(operation: Any, first: set[Any], second: set[Any]) -> Any:
    if operation is operator.xor:
        return first.difference(second).union(second.difference(first))
    return first.union(second) if operation is operator.or_ else first.difference(second)


@rule(operator.ior, operator.isub, operator.iand)
def _combine_in_place(operation: Any, first: set[Any], second: set[Any]) -> Any:
    if operation is operator.isub:
        first.difference_update(second)
    elif operation is operator.ior:
        first.update(second)
    else:
        common = first & second
        first.clear()
        first.update(common)
    return first


@rule(set.isdisjoint)
def _is_disjoint(first: set[Any], second: Any, /) -> bool:
    return not first.intersection(second)


@rule(set.issuperset)
def _is_superset(first: set[Any], second: Any, /) -> bool:
    return all([value in first for value in members(second)])


@rule(set.issubset)
def _is_subset(first: set[Any], second: Any, /) -> bool:
    return set(second).issuperset(first)


@rule(operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt)
def _compare(operation: Any, first: set[Any], second: set[Any]) -> Any:
    is_nested = len(first & second) == min(len(first), len(second))
    return operation(len(first), len(second)) if is_nested else operation is operator.ne
