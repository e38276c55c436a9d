"""Looking a symbol up in a sequence, a set or a dict."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netevo.core import tape
from netevo.runtime.tracing.symbols import NUMBER_TYPES, Symbol, apply, is_whole

WIDEST_KEYS = 1_000_000


class LookupTable:
    """The items of a sequence. It keeps what it works out, since each way asks again."""

    def __init__(self, items: Sequence[Any] | NDArray[Any]) -> None:
        self.items = items

    @cached_property
    def _types(self) -> set[type]:
        if isinstance(self.items, np.ndarray):
            return {self.items.dtype.type if self.items.ndim == 1 else np.ndarray}
        return set(map(type, self.items))

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        if not len(self.items) or not self._types <= NUMBER_TYPES - {np.bool_}:
            return None
        numbers = np.array(self.items, np.float64)
        return None if np.isnan(numbers).any() else numbers

    def at(self, index: Symbol) -> Any:
        length = len(self.items)
        if not index.is_whole:
            index.recording.refuse("it indexes by a number that may not be whole")
        if not -length <= index < length:
            raise IndexError("index out of range")
        return self.inside(index)

    def inside(self, index: Symbol) -> Any:
        """The item at an index that is known to be in range."""
        if self.numbers is None:
            length = len(self.items)
            return self.items[(index if index >= 0 else index + length).choose(length)]
        whole = not self._types & {float, np.float64}
        numpy = any(issubclass(kind, np.generic) for kind in self._types)
        return Symbol(index.recording, self._record(tape.LOOK_UP, index), whole, numpy)

    def count_up_to(self, x: Symbol) -> Symbol:
        """How many items are x or less."""
        if self.numbers is None or (np.diff(self.numbers) < 0).any():
            x.recording.refuse("it searches a table that is not of sorted numbers")
        return Symbol(x.recording, self._record(tape.SEARCH, x), is_whole=True)

    def count_below(self, x: Symbol) -> Any:
        return len(self.items) - self._negated.count_up_to(-x)

    @cached_property
    def _negated(self) -> "LookupTable":
        return LookupTable(-np.array(self.items, np.float64)[::-1])

    @cached_property
    def _content(self) -> bytes:
        return np.asarray(self.numbers).tobytes()

    def _record(self, code: int, x: Symbol) -> int:
        start = x.recording.table(self._content)
        return x.recording.compute(code, x.register, start, len(self.items), True)

    def interpolate(self, x: Symbol, heights: "LookupTable") -> Any:
        """As `np.interp`."""
        xs, ys = np.array(self.items, np.float64), np.array(heights.items, np.float64)
        piece = self.count_up_to(x)  # the first and the last are flat
        before, after = np.append(ys[0], ys), np.append(ys, ys[-1])
        slopes = np.concatenate([[0], np.nan_to_num(np.diff(ys) / np.diff(xs)), [0]])
        columns = np.append(xs[0], xs), before, slopes, *np.sort([before, after], axis=0)
        start, height, slope, least, most = (
            LookupTable(column).inside(piece) for column in columns
        )
        return apply(tape.MIN, apply(tape.MAX, slope * (x - start) + height, least), most)


class Keys:
    """The members of a collection, with a dict's values."""

    def __init__(self, members: Collection[Any]) -> None:
        self.members = members
        self._first = 0
        self._dense: tuple[LookupTable, LookupTable] | None = None
        if len(members) and all(map(is_whole, members)):
            self._first = int(min(members))
            keys = range(self._first, int(max(members)) + 1)
            if len(keys) <= WIDEST_KEYS:
                values = members if isinstance(members, dict) else dict.fromkeys(members, 0)
                filler = values[self._first]
                present = LookupTable([key in values for key in keys])
                self._dense = present, LookupTable([values.get(key, filler) for key in keys])

    def find(self, key: Symbol) -> tuple[bool, Any]:
        """Whether the key is a member, and its value."""
        if self._dense and key.is_whole:
            (present, values), index = self._dense, key - self._first
            if 0 <= index < len(present.items) and present.inside(index):
                return True, values.inside(index)
            return False, None
        members = self.members
        # A set's order differs between processes, and the bounds must not.
        for member in sorted(members, key=repr):
            if key == member:
                return True, members[member] if isinstance(members, dict) else None
        return False, None


class Literal(tuple[Any, ...]):
    """A tuple that is written out in the hook's code."""

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, Symbol):
            return LookupTable(self).at(index)
        return super().__getitem__(index)


class LiteralSet(frozenset[Any]):
    __slots__ = ()

    def __contains__(self, key: Any) -> bool:
        return Keys(self).find(key)[0] if isinstance(key, Symbol) else super().__contains__(key)
