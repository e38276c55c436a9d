"""Python's side of `kinds`: values to words and back."""

import ctypes
import hashlib
import math
import struct
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from netevo.errors import PluginError
from netevo.jit import kinds
from netevo.jit.kinds import HUGE, Array, Either, Kind, Known, ListOf, Record, Series

PAST_64_BITS = (
    "a whole number is past 2^63, the limit in compiled code: use a float, or --no-compile"
)
_texts: dict[int, str] = {}


def text_code(text: str) -> int:
    """The number that stands for a string, which compiled hooks can only compare and print."""
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    _texts[code := int.from_bytes(digest[:8], signed=True)] = text
    return code


def words_at(address: int, count: int) -> Any:
    return (ctypes.c_int64 * count).from_address(address)


def _bits(number: float) -> int:
    word: int = struct.unpack("q", struct.pack("d", number))[0]
    return word


class Codec:
    """Translates values for one exchange with compiled code, and keeps their memory alive."""

    def __init__(self) -> None:
        self._arrays: list[tuple[Any, int]] = []  # each with the owner of its memory
        self._is_result = False

    def decode(self, kind: Kind, words: Sequence[int]) -> Any:
        match kind:
            case Known():
                return kind.value
            case Either():
                option = next(option for option in kind.options if option.tag == words[0])
                return self.decode(option, words[1:])
            case Record():
                items = []
                for item in kind.items:
                    items.append(self.decode(item, words))
                    words = words[item.width :]
                return tuple(items) if kind.cls is tuple else kind.cls(*items)
            case Series():
                address, length, stride = words[:3]
                rows = (words_at(address + n * stride, kind.item.width) for n in range(length))
                return kind.cls(self.decode(kind.item, row[:]) for row in rows)
            case ListOf():
                _, length, _, address = words_at(words[0], 4)
                return self.decode(Series(list, kind.item), (address, length, 8 * kind.item.width))
            case Array():
                return self._view(kind, words)
        return _decode_scalar(kind, words)

    def encode(self, kind: Kind, value: Any) -> list[int]:
        match kind:
            case Either():
                option = _option_for(kind, value)
                words = [option.tag, *self.encode(option, value)]
                return words + [0] * (kind.width - len(words))
            case Record():
                pairs = zip(kind.items, value, strict=True)
                return [word for item, part in pairs for word in self.encode(item, part)]
            case Series() if not value:
                return [0, 0, 8]
            case Series():
                if kind.item in (kinds.INT, kinds.FLOAT):
                    rows: Any = np.array(value, kind.item.cls)
                else:
                    rows = np.array([self.encode(kind.item, item) for item in value], np.int64)
                self._arrays.append((rows, 0))
                return [rows.ctypes.data, len(rows), 8 * kind.item.width]
            case Array():
                owner, value = self._share(value) if self._is_result else (0, value)
                self._arrays.append((value, owner))
                return [owner, value.ctypes.data, *value.shape, *value.strides]
        return encode_scalar(kind, value)

    def encode_result(self, kind: Kind, value: Any) -> list[int]:
        """As `encode`, for a value whose kind the compiler could only predict."""
        self._is_result = True
        return self.encode(kind if isinstance(kind, Either) else _option_for(kind, value), value)

    def _view(self, kind: Array, words: Sequence[int]) -> Any:
        shape, strides = words[2 : 2 + kind.ndim], words[2 + kind.ndim : kind.width]
        interface = {"version": 3, "typestr": kind.dtype.str, "shape": tuple(shape)}
        interface |= {"strides": tuple(strides), "data": (words[1], not kind.writeable)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface))
        self._arrays.append((array, words[0]))
        return array

    def _share(self, array: Any) -> tuple[int, Any]:
        """One more reference to the memory that an array views, or else a copy that numba owns."""
        for known, owner in self._arrays:
            if np.may_share_memory(array, known):
                if owner:
                    words_at(owner, 1)[0] += 1
                return owner, array
        owner = _allocator()(array.nbytes + 1)
        if not owner:
            raise MemoryError
        memory = (ctypes.c_char * array.nbytes).from_address(words_at(owner, 4)[3])
        order: Any = "F" if array.flags.fnc else "C"
        copy = np.ndarray(array.shape, array.dtype, memory, order=order)
        copy[...] = array
        return owner, copy


@cache
def _allocator() -> Any:
    import llvmlite.binding as llvm

    prototype = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)
    return prototype(llvm.address_of_symbol("NRT_MemInfo_alloc"))


def _option_for(kind: Kind, value: Any) -> Kind:
    option = kinds.kind_of(value)
    if type(value) is int and not kinds.fits(value):
        if HUGE not in kind.alternatives:
            raise OverflowError(PAST_64_BITS)
        return HUGE
    if option is None or option not in kind.alternatives:
        raise PluginError(f"compiled code cannot hold the result {value!r}: use --no-compile")
    return option


def encode_scalar(kind: Kind, value: Any) -> list[int]:
    if kind.width == 0:
        return []
    if kind.width == 2:
        return [_bits(value.real), _bits(value.imag)]
    if kind.cls is str:
        return [text_code(value)]
    if kind == HUGE:
        infinity = math.inf if value > 0 else -math.inf
        return [_bits(float(value) if value.bit_length() < 1024 else infinity)]
    if issubclass(kind.cls, float | np.floating):
        return [_bits(value)]
    return [ctypes.c_int64(int(value)).value]


def _decode_scalar(kind: Kind, words: Sequence[int]) -> Any:
    cls: Any = kind.cls
    if kind == HUGE:
        raise OverflowError(PAST_64_BITS)
    if kind.width == 0:
        return None
    if cls is str:
        return _texts[words[0]]
    if issubclass(cls, float | complex | np.floating):
        return cls(*(struct.unpack("d", struct.pack("q", word))[0] for word in words[: kind.width]))
    return cls(words[0] % 2**64 if issubclass(cls, np.unsignedinteger) else words[0])
