"""The unchecked operations on which `library` builds Python's containers."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from netevo.introspection.bytecode import MISSING
from netevo.introspection.ownership import package_of
from netevo.jit.compiler.hooks import constants, samples
from netevo.jit.compiler.hooks.emitter import (
    CAPACITY,
    DOUBLE,
    HEADER_WORDS,
    ITEMS,
    LENGTH,
    REFERENCES,
    Emitter,
    Refusal,
    Value,
    record,
)
from netevo.jit.compiler.hooks.rules import IN_PLACE, CompiledOnly
from netevo.jit.compiler.references import WORD
from netevo.jit.handovers import throw
from netevo.jit.hook_code import VERSIONED
from netevo.jit.kinds import (
    BOOL,
    INT,
    NEVER,
    NONE,
    Array,
    Kind,
    ListOf,
    Record,
    Series,
    either,
    scalar,
)

NOTHING = Value(NONE, ())
FIRST_WORDS = 44  # A short list's items follow its header, so that it takes one allocation.
USED_UP_BY_A_LOOP = (enumerate, zip, reversed)


class Primitive(CompiledOnly):
    """Its code is written by `function(out, *values)`. The first `split` values have one type."""

    def __init__(self, function: Callable[..., Value], split: int) -> None:
        super().__init__(function.__name__)
        self.function, self.split = function, split

    def write(self, out: Emitter, given: list[Value], named: dict[str, Value]) -> Value:
        rest = given[self.split :]
        return out.cases(
            given[: self.split], lambda *first: self.function(out, *first, *rest, **named)
        )


def primitive(split: int) -> Callable[[Callable[..., Value]], Any]:
    return lambda function: Primitive(function, split)


@primitive(split=0)
def fail(out: Emitter, function: Value, *arguments: Value) -> Value:
    """Have Python make a call that is known to raise."""
    samples.check_passable(record(tuple, arguments).kind)
    return out.hand_over(function.constant, arguments, NEVER)


@primitive(split=9)
def in_python(out: Emitter, function: Value, *arguments: Value) -> Value:
    return samples.by_python(out, function.constant, arguments)


@primitive(split=0)
def whole_in_python(out: Emitter, function: Value, *arguments: Value) -> Value:
    """As `in_python`, for a function that is known to give an int."""
    samples.check_passable(record(tuple, arguments).kind)
    return out.hand_over(function.constant, arguments, INT)


@primitive(split=0)
def refuse(out: Emitter, reason: Value) -> Value:
    raise Refusal(reason.constant)


@primitive(split=0)
def not_in_place(out: Emitter, operation: Value) -> Value:
    return constants.known(IN_PLACE[operation.constant])


@primitive(split=2)
def casts_safely(out: Emitter, value: Value, array: Value) -> Value:
    """Whether an array's type holds a number, or every item of another array."""
    source = getattr(value.kind, "dtype", value.kind.cls)
    return constants.of(out, bool(np.can_cast(source, array.kind.dtype)))


@primitive(split=2)
def may_cross(out: Emitter, first: Value, second: Value) -> Value:
    """Whether two flat arrays step through one block of memory at different paces."""
    is_shared = out.builder.icmp_signed("==", first.words[0], second.words[0])
    differ = out.builder.icmp_signed("!=", first.words[-1], second.words[-1])
    return out.from_bit(out.builder.and_(is_shared, differ), BOOL)


@primitive(split=0)
def make(out: Emitter, cls: Value, *items: Value) -> Value:
    return out.retain(record(cls.constant, items))


@primitive(split=1)
def parts(out: Emitter, whole: Value) -> Value:
    return out.retain(record(tuple, whole.items))


@primitive(split=2)
def joined(out: Emitter, first: Value, second: Value) -> Value:
    return out.retain(record(tuple, first.items + second.items))


@primitive(split=1)
def length(out: Emitter, items: Value) -> Value:
    match items.kind:
        case Record():
            return constants.of(out, len(items.kind.items))
        case ListOf():
            return Value(INT, (out.header(items, LENGTH),))
        case Array(ndim=0):
            return out.hand_over(len, [items], NEVER)
    return Value(INT, (items.words[1 if isinstance(items.kind, Series) else 2],))


@primitive(split=2)
def item(out: Emitter, items: Value, index: Value) -> Value:
    kind, position = items.kind, index.words[0]
    if isinstance(kind, Record):
        return out.retain(_item_of_record(out, items.items, index))
    address = item_address(out, items, position)
    if isinstance(kind, Array) and kind.ndim > 1:
        owner, _, _, *shape = items.words[: 2 + kind.ndim]
        row = Array(kind.dtype, kind.ndim - 1, kind.writeable)
        return out.retain(Value(row, (owner, address, *shape, *items.words[3 + kind.ndim :])))
    if isinstance(kind, Array):
        return _load_number(out, kind.dtype, address)
    if kind.item == NEVER:
        raise out.unreachable()
    label = "list item" if isinstance(kind, ListOf) else "c_long item"
    return out.retain(Value(kind.item, out.load(address, kind.item.width, label)))


def _item_of_record(out: Emitter, items: list[Value], index: Value) -> Value:
    if index.constant is not MISSING:
        return items[index.constant]  # type: ignore[no-any-return]
    if not items:
        raise out.unreachable()
    blocks = [out.block() for _ in items]
    switch = out.builder.switch(index.words[0], blocks[0])
    for number, block in enumerate(blocks[1:], 1):
        switch.add_case(WORD(number), block)
    return out.gather(
        (block, lambda one=one: one) for block, one in zip(blocks, items, strict=True)
    )


def item_address(out: Emitter, items: Value, position: Any) -> Any:
    kind = items.kind
    if isinstance(kind, ListOf):
        first, stride = out.header(items, ITEMS), WORD(8 * kind.item.width)
    else:
        first, _, stride = (items.words[place] for place in _first_axis(kind))
    return out.builder.add(first, out.builder.mul(position, stride))


def _first_axis(kind: Kind) -> tuple[int, int, int]:
    """Which words hold the address, the length and the stride."""
    return (1, 2, 2 + kind.ndim) if isinstance(kind, Array) else (0, 1, 2)


def stored_type(dtype: np.dtype[Any]) -> Any:
    if dtype.kind in "fc":
        return ir.FloatType() if dtype.itemsize == 4 else DOUBLE
    return ir.IntType(8 * dtype.itemsize)


def _load_number(out: Emitter, dtype: np.dtype[Any], address: Any) -> Value:
    builder, kind, stored = out.builder, scalar(dtype.type), stored_type(dtype)
    numbers = [
        builder.load(builder.bitcast(out.pointer(address, part), stored.as_pointer()), align=1)
        for part in range(kind.width)
    ]
    if dtype.kind in "fc":
        return Value(kind, tuple(builder.bitcast(builder.fpext(x, DOUBLE), WORD) for x in numbers))
    return Value(kind, ((builder.sext if dtype.kind == "i" else builder.zext)(numbers[0], WORD),))


@primitive(split=4)
def view(out: Emitter, items: Value, start: Value, step: Value, count: Value) -> Value:
    """A slice of an array or a long tuple, which shares its memory."""
    words, (address, size, stride) = list(items.words), _first_axis(items.kind)
    words[address], words[size] = item_address(out, items, start.words[0]), count.words[0]
    words[stride] = out.builder.mul(words[stride], step.words[0])
    return out.retain(Value(items.kind, tuple(words)))


@primitive(split=0)
def new_list(out: Emitter, *items: Value) -> Value:
    lists, place = out.findings.lists, out.frames[-1].place
    kind = lists.setdefault(place, ListOf(len(lists), NEVER))
    room = FIRST_WORDS // max(kind.item.width, 1)
    made = Value(kind, (_allocate(out, WORD(0), WORD(8 * (HEADER_WORDS + FIRST_WORDS))),))
    header = {REFERENCES: WORD(1), LENGTH: WORD(0), CAPACITY: WORD(room)}
    for field, word in {**header, ITEMS: out.after_header(made)}.items():
        out.set_header(made, field, word)
    for value in items:
        push.function(out, made, value)
    return made


@primitive(split=2)
def make_room(out: Emitter, items: Value, capacity: Value) -> Value:
    """See that a list can hold this many items."""
    builder, item_size = out.builder, WORD(8 * items.kind.item.width)
    product = builder.umul_with_overflow(capacity.words[0], item_size)
    size, overflows = (builder.extract_value(product, place) for place in (0, 1))
    size = builder.select(overflows, WORD(-1), size)  # which no allocator grants
    with builder.if_then(builder.icmp_unsigned(">", *capacity.words, out.header(items, CAPACITY))):
        old = out.header(items, ITEMS)
        is_first = builder.icmp_signed("==", old, out.after_header(items))
        new = _allocate(out, builder.select(is_first, WORD(0), old), size)
        with builder.if_then(is_first):
            used = builder.mul(out.header(items, LENGTH), item_size)
            cgutils.raw_memcpy(builder, out.pointer(new), out.pointer(old), used, 1)
        out.set_header(items, ITEMS, new)
        out.set_header(items, CAPACITY, *capacity.words)
    return NOTHING


@primitive(split=1)
def push(out: Emitter, items: Value, value: Value) -> Value:
    builder, words = out.builder, _admit(out, items, value)
    count = out.header(items, LENGTH)
    is_full = builder.icmp_signed("==", count, out.header(items, CAPACITY))
    with builder.if_then(is_full, likely=False):
        capacity = builder.add(builder.mul(count, WORD(2)), WORD(8))
        make_room.function(out, items, Value(INT, (capacity,)))
    out.store(item_address(out, items, count), words, "list item")
    out.set_header(items, LENGTH, builder.add(count, WORD(1)))
    return NOTHING


@primitive(split=3)
def refill(out: Emitter, items: Value, count: Value, number: Value) -> Value:
    """Make a list of numbers hold this many of one."""
    words = _admit(out, items, number)
    make_room.function(out, items, count)
    with cgutils.for_range(out.builder, *count.words) as loop:
        out.store(item_address(out, items, loop.index), words, "list item")
    out.set_header(items, LENGTH, *count.words)
    return NOTHING


@primitive(split=2)
def put(out: Emitter, items: Value, index: Value, value: Value) -> Value:
    words = _admit(out, items, value)
    address = item_address(out, items, index.words[0])
    old = Value(items.kind.item, out.load(address, len(words), "list item"))
    out.store(address, words, "list item")
    out.release(old)
    return NOTHING


@primitive(split=1)
def pull(out: Emitter, items: Value) -> Value:
    """Take the last item off a list."""
    _check_writable(items)
    last = Value(INT, (out.builder.sub(out.header(items, LENGTH), WORD(1)),))
    out.set_header(items, LENGTH, *last.words)
    out.release(value := item.function(out, items, last))
    return value  # type: ignore[no-any-return]


def _admit(out: Emitter, items: Value, value: Value) -> tuple[Any, ...]:
    """The words that a list stores for a value. The list's kind widens to hold it."""
    _check_writable(items)
    refuse_keeping(value.kind)
    kind = items.kind
    if (wider := either(kind.item, value.kind)) != kind.item:
        kind.item, out.findings.widened = wider, True
    return out.retain(value).widened(kind.item).words


def _check_writable(items: Value) -> None:
    if not isinstance(items.kind, ListOf):
        raise Refusal(samples.WRITES)


def _allocate(out: Emitter, old: Any, size: Any) -> Any:
    address = out.external("netevo_realloc", WORD, old, size)

    def check(require: Callable[[Any], None]) -> Value:
        require(out.builder.icmp_signed("!=", address, WORD(0)))
        return NOTHING

    out.guarded(check, lambda: out.hand_over(throw, [constants.known(MemoryError)], NEVER))
    return address


def refuse_keeping(kind: Kind) -> None:
    """Some values are right only where they are made, and cannot go into a variable or a list."""
    for option in kind.alternatives:
        if option.cls in USED_UP_BY_A_LOOP:
            raise Refusal(f"it keeps {option.cls.__name__}() for later; wrap it in list()")
        if isinstance(option, Record) and issubclass(option.cls, tuple):
            refuse_keeping(either(*option.items))
        # The cache's key follows `module.name`, and would miss an edit behind another name.
        if option.cls is ModuleType and package_of(getattr(option, "value", None)) not in VERSIONED:
            raise Refusal("it keeps a module in a variable")
