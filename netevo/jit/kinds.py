"""The kinds of value that compiled hooks hold, each in a fixed number of 64-bit words.

A kind is an exact Python type: `1`, `1.0`, `True` and `np.int64(1)` are four kinds, since Python
treats them differently. A variable that can hold several is an `Either`, which carries a tag.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import cache, cached_property
from types import NoneType
from typing import Any

import attrs
import numpy as np

NUMPY_SCALARS = frozenset(np.dtype(code).type for code in "?bhilqBHILQfdD")
NUMBERS = NUMPY_SCALARS | {bool, int, float, complex}


class Huge:
    """The type of a power of whole numbers that is past 64 bits. Its word is the nearest float."""


class Unset:
    """The type of a variable that has no value yet."""


class Kind:
    cls: type  # what `type()` gives in Python

    @cached_property
    def width(self) -> int:
        return 1

    @property
    def alternatives(self) -> tuple[Kind, ...]:
        return (self,)

    @cached_property
    def tag(self) -> int:
        return zlib.crc32(repr(self).encode())


@attrs.frozen(slots=False)
class Scalar(Kind):
    """Floats of any size are held as doubles, and a string as its `words.text_code`."""

    cls: type

    @cached_property
    def width(self) -> int:
        if self.cls in (NoneType, Unset):
            return 0
        return 2 if issubclass(self.cls, complex) else 1


@attrs.frozen(slots=False)
class Known(Kind):
    """One object that the compiler knows, such as a module, a function or a literal string."""

    cls: type
    value: Any

    @cached_property
    def width(self) -> int:
        return 0


@attrs.frozen(slots=False)
class Record(Kind):
    """A fixed number of items, one after another: a tuple, or the parts of a range or a set."""

    cls: type
    items: tuple[Kind, ...]

    @cached_property
    def width(self) -> int:
        return sum(item.width for item in self.items)


@attrs.frozen(slots=False)
class Series(Kind):
    """A tuple, or a list that cannot be changed, of any length: address, length, byte stride."""

    cls: type
    item: Kind

    @cached_property
    def width(self) -> int:
        return 3


@attrs.define(slots=False, eq=False)
class ListOf(Kind):
    """The lists made at one place in the code. `item` widens as the compiler sees what is stored.

    Its word points at four more: references, length, capacity, and the address of the items.
    """

    number: int
    item: Kind = attrs.field(repr=False)
    cls = list


@attrs.frozen(slots=False)
class Array(Kind):
    """numba's record of the memory's owner, the address, the shape and the strides.

    Fields and globals are not `writeable`, and their owner is 0.
    """

    dtype: np.dtype[Any]
    ndim: int
    writeable: bool
    cls = np.ndarray

    @cached_property
    def width(self) -> int:
        return 2 + 2 * self.ndim


@attrs.frozen(slots=False)
class Address(Kind):
    """A pointer to one of the engine's structs, or to a mechanism's record of fields."""

    target: Any
    cls = object


@attrs.frozen(slots=False)
class Either(Kind):
    """The tag of one of the `options`, and then its words, padded."""

    options: tuple[Kind, ...]
    cls = object

    @cached_property
    def width(self) -> int:
        return 1 + max((option.width for option in self.options), default=0)

    @property
    def alternatives(self) -> tuple[Kind, ...]:
        return self.options


scalar: Callable[[type], Scalar] = cache(Scalar)
BOOL, INT, FLOAT, TEXT = scalar(bool), scalar(int), scalar(float), scalar(str)
NONE, HUGE, UNSET = scalar(NoneType), scalar(Huge), scalar(Unset)
NEVER = Either(())


def either(*kinds: Kind) -> Kind:
    options = {option for kind in kinds for option in kind.alternatives}
    if len(options) == 1:
        return options.pop()
    return Either(tuple(sorted(options, key=lambda option: option.tag)))


def kind_of(value: Any) -> Kind | None:
    """How a number, an array or a tuple of them is held. None for anything else."""
    cls = type(value)
    if cls in NUMBERS or value is None:
        return scalar(cls)
    if cls is np.ndarray and value.dtype.type in NUMPY_SCALARS and value.dtype.isnative:
        return Array(value.dtype, value.ndim, value.flags.writeable)
    if cls is tuple and None not in (items := list(map(kind_of, value))):
        return Record(tuple, tuple(filter(None, items)))
    return None


def kind_of_input(value: Any) -> Kind | None:
    """How a field or a global is held: read-only, and in a kind that fits other values too."""
    cls = type(value)
    if cls is str:
        return TEXT
    if cls is int:
        return INT if fits(value) else None
    if cls in (tuple, list):
        classes = set(map(type, value)) or {float}
        too_large = int in classes and not all(fits(n) for n in value if type(n) is int)
        if too_large or not classes <= NUMBERS:
            return None
        return Series(cls, either(*map(scalar, classes)))
    kind = kind_of(value)
    return Array(kind.dtype, kind.ndim, False) if isinstance(kind, Array) else kind


def fits(number: int) -> bool:
    return -(2**63) <= number < 2**63
