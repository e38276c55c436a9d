"""A mechanism's fields as compiled code reads them: two 64-bit words each.

Values travel in the record, not in the code, so changing one compiles nothing.
"""

import ctypes
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from netevo.engine.source import Shape
from netevo.engine.structs import Struct

FIELD_BYTES = 16


def text_code(text: str) -> int:
    """A number that stands for a string, which compiled hooks can only compare."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], signed=True)


def pack(shape: Shape, struct_of: Callable[[Any], Struct], keep: list[Any]) -> int:
    """Lay out a shape's values and return their address. `keep` must outlive its use."""
    record = np.zeros((len(shape.values), 2), np.int64)
    keep.append(record)
    for words, (name, value) in zip(record, shape.values.items(), strict=True):
        kind = shape.kinds[name]
        if kind in ("bool", "int"):
            words[0] = value
        elif kind == "float":
            words.view(np.float64)[0] = value
        elif kind == "text":
            words[0] = text_code(value)
        elif kind in ("kernel", "state"):
            words[0] = ctypes.addressof(struct_of(value))
        elif kind == "object":
            words[0] = pack(value, struct_of, keep)
        elif kind not in ("none", "function"):
            array = np.asarray(value, array_type(kind))
            keep.append(array)
            words[:] = array.ctypes.data, len(array)
    return record.ctypes.data


def array_type(kind: str) -> np.dtype[Any]:
    return np.dtype({"ints": "int64", "floats": "float64"}.get(kind, kind.rpartition(" ")[2]))
