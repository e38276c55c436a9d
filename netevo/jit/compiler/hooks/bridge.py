"""Passing values to functions that numba compiled, and taking their results."""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from netevo.jit.compiler.hooks.emitter import Emitter, Value, record
from netevo.jit.compiler.references import WORD
from netevo.jit.kinds import BOOL, FLOAT, INT, NONE, Array, Kind, Record, Scalar

NATIVE_TYPES = {np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)}


def run(out: Emitter, compiled: Any, arguments: Any) -> tuple[Any, Any]:
    """Call a function that numba compiled. Gives its status and its result."""
    out.library.add_linking_library(compiled.library)
    return out.context.call_internal_no_propagate(  # type: ignore[no-any-return]
        out.builder, compiled.fndesc, compiled.signature, arguments
    )


def dtype_of(kind: Kind) -> np.dtype[Any]:
    if isinstance(kind, Array):
        return kind.dtype
    return np.dtype(kind.cls if isinstance(kind, Scalar) else object)


def numba_type_of(kind: Kind) -> Any:
    if isinstance(kind, Record):
        return types.Tuple(list(map(numba_type_of, kind.items)))
    if isinstance(kind, Array):
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, "A", not kind.writeable)
    return numba.from_dtype(dtype_of(kind))


def kind_of_result(numba_type: Any) -> Kind:
    """The kind in which numba gives a value to Python."""
    if isinstance(numba_type, types.BaseTuple):
        return Record(tuple, tuple(map(kind_of_result, numba_type)))
    if isinstance(numba_type, types.Array):
        return Array(as_dtype(numba_type.dtype), numba_type.ndim, numba_type.mutable)
    plain = {types.boolean: BOOL, types.int64: INT, types.float64: FLOAT, types.none: NONE}
    return plain[types.unliteral(numba_type)]


def holds(kind: Kind, numba_type: Any) -> bool:
    if isinstance(kind, Record):
        is_as_long = isinstance(numba_type, types.BaseTuple) and len(numba_type) == len(kind.items)
        return is_as_long and all(map(holds, kind.items, numba_type))
    if isinstance(kind, Array):
        is_array = isinstance(numba_type, types.Array) and numba_type.ndim == kind.ndim
        return is_array and kind.writeable and as_dtype(numba_type.dtype) == kind.dtype
    is_number = isinstance(numba_type, types.Number | types.Boolean)
    return is_number and dtype_of(kind) in NATIVE_TYPES and as_dtype(numba_type) == dtype_of(kind)


def to_numba(out: Emitter, value: Value) -> Any:
    kind, builder, numba_type = value.kind, out.builder, numba_type_of(value.kind)
    if isinstance(kind, Record):
        return out.context.make_tuple(builder, numba_type, [to_numba(out, v) for v in value.items])
    if isinstance(kind, Scalar):
        if numba_type == types.int64:
            return value.words[0]
        return out.bit(value) if numba_type == types.boolean else out.real(value)
    owner, address, *sizes = value.words
    array = out.context.make_array(numba_type)(out.context, builder)
    populate_array(
        array,
        data=builder.inttoptr(address, array.data.type),
        shape=sizes[: kind.ndim],
        strides=sizes[kind.ndim :],
        itemsize=WORD(kind.dtype.itemsize),
        meminfo=builder.inttoptr(owner, array.meminfo.type),
    )
    return array._getvalue()


def from_numba(out: Emitter, kind: Kind, numba_type: Any, value: Any) -> Value:
    builder = out.builder
    if isinstance(kind, Record):
        items = zip(kind.items, numba_type, cgutils.unpack_tuple(builder, value), strict=True)
        return record(tuple, [from_numba(out, *item) for item in items])
    if isinstance(numba_type, types.Array):
        array = out.context.make_array(numba_type)(out.context, builder, value)
        owner, address = builder.ptrtoint(array.meminfo, WORD), builder.ptrtoint(array.data, WORD)
        shape, strides = (cgutils.unpack_tuple(builder, a) for a in (array.shape, array.strides))
        words = (address, *shape, *strides)
        return Value(kind, (owner, *words) if isinstance(kind, Array) else words)
    if kind == NONE:
        return Value(kind, ())
    if numba_type == types.boolean:
        return out.from_bit(value, kind)
    return out.from_real(value, kind) if numba_type == types.float64 else Value(kind, (value,))
