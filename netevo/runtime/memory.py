"""The NumPy arrays behind a run's buffers."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from netevo.core.structs import Buffer, Struct
from netevo.support.limits import SMALL, available_memory, require_memory


class Memory:
    """Owns the array of each buffer inside the structs that it has adopted."""

    def __init__(self) -> None:
        self._arrays: dict[int, NDArray[Any]] = {}

    def adopt(self, struct: Struct) -> None:
        for offset, empty in _buffers(type(struct)):
            self._arrays[ctypes.addressof(struct) + offset] = empty

    def array(self, buffer: Buffer[Any]) -> NDArray[Any]:
        return self._arrays[ctypes.addressof(buffer)]

    def assign(self, buffer: Buffer[Any], array: NDArray[Any]) -> None:
        assert array.dtype == self.array(buffer).dtype and array.flags.c_contiguous
        self._arrays[ctypes.addressof(buffer)] = array
        buffer.address, buffer.capacity = array.ctypes.data, len(array)

    def fill(self, buffer: Buffer[Any], values: Any) -> None:
        """Give the buffer a copy of `values`."""
        self.assign(buffer, np.array(values, self.array(buffer).dtype))

    def allocate(self, buffer: Buffer[Any], length: int) -> None:
        self.assign(buffer, np.zeros(length, self.array(buffer).dtype))

    def grow(self, buffer: Buffer[Any], needed: int, foresight: float) -> None:
        """Make room for `foresight` times the need: pages cost nothing until they are written."""
        old = self.array(buffer)
        if needed * old.itemsize > SMALL:
            require_memory(needed * old.itemsize, "the growing network")
        length = max(int(needed * foresight), needed + len(old) // 2, 256)
        if length * old.itemsize > SMALL:
            # Under `ulimit -v` unwritten pages do count, so leave room for the other buffers.
            spare = available_memory() // old.itemsize - needed
            length = min(length, needed + max(spare, 0) // 4)
        # Only bitmaps are read before they are written.
        new = (np.zeros if old.itemsize == 1 else np.empty)(length, old.dtype)
        new[: len(old)] = old
        self.assign(buffer, new)


@cache
def _buffers(cls: type[Struct]) -> list[tuple[int, NDArray[Any]]]:
    def walk(kind: Any, offset: int) -> Iterator[tuple[int, NDArray[Any]]]:
        if issubclass(kind, Buffer):
            yield offset, np.zeros(0, np.dtype(kind.item))
        elif issubclass(kind, Struct):
            for name, inner, *_ in kind._fields_:
                yield from walk(inner, offset + getattr(kind, name).offset)

    return list(walk(cls, 0))
