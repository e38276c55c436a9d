"""Literals and globals as compiled values."""

from collections.abc import Hashable
from typing import Any

import attrs
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from netevo.jit import kinds
from netevo.jit.compiler.hooks.emitter import Emitter, Refusal, Value, record
from netevo.jit.compiler.references import WORD
from netevo.jit.kinds import Array, Known, Scalar, Series
from netevo.jit.words import Codec, encode_scalar

LONGEST_RECORD = 6  # a longer tuple of numbers lies in memory


def known(value: Any) -> Value:
    return Value(Known(type(value), value), ())


def of(out: Emitter, value: Any) -> Value:
    cls, kind = type(value), kinds.kind_of_input(value)
    if cls is int and kind is None:
        raise Refusal(f"the number {value} is past 64 bits")
    if isinstance(kind, Scalar) and cls is not str:
        return Value(kind, tuple(map(WORD, encode_scalar(kind, value))), value)
    if isinstance(kind, Array):
        code = out.hook_code
        if not any(value is array for array in code.arrays):
            raise Refusal("it reaches an array in a way that the compiler cannot follow")
        return out.input(kind, out.arguments[0], code.shape.offset() + code.position_of(value))
    if isinstance(kind, Series) and cls is tuple and len(value) > LONGEST_RECORD:
        rows = np.array([Codec().encode(kind.item, item) for item in value], np.int64)
        return Value(kind, (_address(out, rows), WORD(len(rows)), WORD(rows.strides[0])))
    if cls is frozenset and len(value) < 100 and set(map(type, value)) <= {int, float, str}:
        return record(frozenset, [of(out, item) for item in sorted(value, key=repr)])
    if cls is tuple or is_plain_named_tuple(cls):
        return record(cls, [of(out, item) for item in value])
    if cls in (slice, range):
        parts = [of(out, item) for item in (value.start, value.stop, value.step)]
        return attrs.evolve(record(cls, parts), constant=value)
    if not isinstance(value, Hashable):
        raise Refusal(f"it reads a Python {cls.__name__}")
    return known(value)


def is_plain_named_tuple(cls: Any) -> bool:
    if getattr(cls, "__bases__", None) != (tuple,) or not hasattr(cls, "_fields"):
        return False
    replaced = {name for name in vars(cls).keys() & vars(tuple) if name not in cls._fields}
    return replaced <= {"__doc__", "__new__", "__repr__", "__getnewargs__"}


def _address(out: Emitter, rows: Any) -> Any:
    data = ir.Constant.literal_array(list(map(WORD, rows.ravel().tolist())))
    variable = cgutils.global_constant(out.module, "tuple", data)
    return out.builder.ptrtoint(variable, WORD)
