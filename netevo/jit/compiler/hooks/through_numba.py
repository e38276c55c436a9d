"""`math` and NumPy: by numba's versions where they are known to agree, and by Python otherwise."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

from netevo.jit.compiler.hooks import samples
from netevo.jit.compiler.hooks.emitter import DOUBLE, Emitter, Refusal, Require, Value, record
from netevo.jit.compiler.hooks.rules import COMPARISONS, is_fixed_tuple
from netevo.jit.compiler.references import WORD
from netevo.jit.compiler.translate import callee
from netevo.jit.kinds import BOOL, FLOAT, INT, NEVER, NONE, Array, Kind, Known, Record, Scalar


def _named(owner: Any, names: str) -> list[Any]:
    return [getattr(owner, name) for name in names.split() if hasattr(owner, name)]


MATH = _named(
    math,
    """exp exp2 expm1 log log2 log10 log1p sqrt pow sin cos tan asin acos atan atan2 sinh cosh tanh
    asinh acosh atanh erf erfc gamma lgamma hypot fabs copysign degrees radians isnan isinf isfinite
    gcd ldexp frexp nextafter""",
)
UFUNCS = _named(
    np,
    """exp exp2 expm1 log log2 log10 log1p sqrt cbrt square sin cos tan arcsin arccos arctan arctan2
    sinh cosh tanh hypot absolute fabs negative sign floor ceil rint trunc isnan isinf isfinite add
    subtract multiply divide floor_divide mod power maximum minimum logaddexp equal not_equal less
    less_equal greater greater_equal logical_and logical_or logical_not logical_xor""",
)
ON_ARRAYS = [
    *_named(operator, "add sub mul truediv floordiv mod pow and_ or_ xor neg invert"),
    *COMPARISONS,
]
# The most positional arguments with which numba's version is used. Tests hold each to NumPy's.
COMPUTING: dict[Any, int] = {
    **dict.fromkeys(_named(np, "sum prod mean std var average nansum nanprod"), 1),
    **dict.fromkeys([np.cumsum, np.cumprod, np.diff], 1),
    **dict.fromkeys([np.interp, np.clip, np.linspace], 3),
    **{function: getattr(function, "nin", 2) for function in (*MATH, *UFUNCS, *ON_ARRAYS)},
}
ARRANGING: dict[Any, int] = {
    **dict.fromkeys(_named(np, "min max amin amax argmin argmax any all count_nonzero"), 1),
    **dict.fromkeys(_named(np, "nonzero flatnonzero sort argsort unique copy"), 1),
    **dict.fromkeys(_named(np, "concatenate zeros_like ones_like empty_like"), 1),
    **dict.fromkeys(_named(np, "zeros ones empty full searchsorted append digitize"), 2),
    **dict.fromkeys(_named(np, "where arange"), 3),
}
KEYWORDS = {
    "dtype": _named(np, "zeros ones empty zeros_like ones_like empty_like"),
    "axis": [np.sum],
    "side": [np.searchsorted],
    "kind": [np.argsort],
}
# They keep no state, change no list, and the type of their result does not depend on values.
BY_PYTHON = _named(
    np,
    """array asarray ascontiguousarray full_like linspace logspace eye identity diag tri tril triu
    reshape ravel transpose swapaxes expand_dims atleast_1d atleast_2d stack hstack vstack
    column_stack repeat tile roll flip flipud fliplr delete insert take take_along_axis compress
    extract select clip round around dot vdot inner outer cross kron trace convolve correlate interp
    median average ptp percentile quantile nansum nanmean nanmin nanmax nanstd nanvar nanmedian
    nancumsum nanargmin nanargmax nan_to_num cov corrcoef argwhere partition argpartition digitize
    histogram bincount isin intersect1d union1d setdiff1d setxor1d ediff1d array_equal allclose
    isclose fill_diagonal triu_indices tril_indices shape size ndim sinc trapezoid polyval""",
) + _named(np.linalg, "norm det inv solve pinv eigh eigvalsh matrix_power matrix_rank")
METHODS = _named(
    np.ndarray,
    """sum prod mean std var min max argmin argmax any all cumsum cumprod nonzero argsort copy clip
    searchsorted dot round repeat take trace reshape ravel flatten transpose astype fill sort
    item""",
)
PURE = {*BY_PYTHON, *METHODS, *ARRANGING, *COMPUTING.keys() - {*MATH, *ON_ARRAYS}}
NATIVE_TYPES = {np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)}


def is_pure(function: Any) -> bool:
    """Whether it is a part of NumPy that Python can run on behalf of compiled code."""
    is_type = isinstance(function, type) and issubclass(function, np.number | np.bool_)
    is_ufunc = isinstance(function, np.ufunc) and getattr(np, function.__name__, 0) is function
    return function in PURE or is_type or is_ufunc


def call(out: Emitter, function: Any, given: list[Value], named: dict[str, Value]) -> Value:
    expected, values = samples.result_kind(function, given, named), [*given, *named.values()]

    def by_python() -> Value:
        return out.hand_over(function, values, expected, named)

    if expected == NEVER or not _agrees(function, given, named, expected):
        return by_python()
    pattern = tuple(_baked(value.kind) for value in values)
    passed = [value for value in values if not isinstance(value.kind, Known)]
    argument_types = [_numba_type(value.kind) for value in passed]
    if function in MATH and function not in (math.gcd, math.ldexp):
        argument_types = [types.float64] * len(passed)
    try:
        compiled = callee(_kernel(_corrected(function, expected), pattern, (*named,))).compile(
            (*argument_types,)
        )
    except Exception:  # numba lacks this combination of types, and reports that in many ways
        return by_python()
    result_type = compiled.signature.return_type
    kind = next((option for option in expected.alternatives if _holds(option, result_type)), None)
    if kind is None:
        return by_python()

    def write(require: Require) -> Value:
        arguments = [
            out.context.cast(out.builder, to_numba(out, value), _numba_type(value.kind), target)
            for value, target in zip(passed, argument_types, strict=True)
        ]
        status, result = run(out, compiled, arguments)
        require(out.builder.not_(status.is_error))
        if function in COMPUTING and types.float64 in (
            result_type,
            getattr(result_type, "dtype", 0),
        ):
            # Infinity and NaN are where NumPy warns, `math` raises and numba may do neither.
            check: Any = _is_finite if result_type == types.float64 else _is_all_finite
            is_finite = run(out, callee(check).compile((result_type,)), [result])[1]
            with out.builder.if_then(out.builder.not_(is_finite), likely=False):
                out.release(from_numba(out, kind, result_type, result))
            require(is_finite)
        return from_numba(out, kind, result_type, result)

    return out.guarded(write, by_python)


def _corrected(function: Any, result: Kind) -> Any:
    """numba gives a zero the wrong sign in these."""
    if function in (operator.mod, np.mod) and _dtype(result) == np.float64:
        return _remainder
    return _sign if function is np.sign else function


def _remainder(first: Any, second: Any) -> Any:
    return np.copysign(np.mod(first, second), second)


def _sign(numbers: Any) -> Any:
    return np.sign(numbers) + 0


def call_decorated(out: Emitter, helper: Any, given: Sequence[Value], named: Any) -> Value:
    """A helper that the user compiled with numba means what numba makes of it, as from Python."""
    try:
        if named or not all(_dtype(value.kind) in NATIVE_TYPES for value in given):
            raise TypeError
        kinds = tuple(_numba_type(value.kind) for value in given)
        signature = numba.typeof(helper).get_call_type(out.context.typing_context, kinds, {})
        compiled = helper.overloads[signature.args]
        kind = kind_of_result(signature.return_type)
    except Exception:  # numba reports what it cannot type in many ways
        raise Refusal(f"{helper.__name__}() has numba's decorator; it needs none") from None

    def write(require: Require) -> Value:
        triples = zip(given, kinds, signature.args, strict=True)
        arguments = [out.context.cast(out.builder, to_numba(out, v), *pair) for v, *pair in triples]
        status, result = run(out, compiled, arguments)
        require(out.builder.not_(status.is_error))
        return from_numba(out, kind, signature.return_type, result)

    out.owns_arrays = True
    return out.guarded(write, lambda: out.hand_over(helper, given, NEVER))


def kind_of_result(numba_type: Any) -> Kind:
    """The kind in which numba gives a value to Python."""
    if isinstance(numba_type, types.BaseTuple):
        return Record(tuple, tuple(map(kind_of_result, numba_type)))
    if isinstance(numba_type, types.Array):
        return Array(as_dtype(numba_type.dtype), numba_type.ndim, numba_type.mutable)
    plain = {types.boolean: BOOL, types.int64: INT, types.float64: FLOAT, types.none: NONE}
    return plain[types.unliteral(numba_type)]


def _is_finite(number: float) -> bool:
    return math.isfinite(number)


def _is_all_finite(array: Any) -> bool:
    for number in array.flat:  # noqa: SIM110
        if not math.isfinite(number):
            return False
    return True


def _agrees(function: Any, given: list[Value], named: dict[str, Value], result: Kind) -> bool:
    if len(given) > COMPUTING.get(function, ARRANGING.get(function, -1)):
        return False
    if any(function not in KEYWORDS.get(name, ()) for name in named):
        return False
    leaves = [leaf for value in (*given, *named.values()) for leaf in _leaves(value.kind)]
    if not all(isinstance(leaf, Known) or _dtype(leaf) in NATIVE_TYPES for leaf in leaves):
        return False
    arrays = [leaf for leaf in leaves if isinstance(leaf, Array)]
    has_floats = any(_dtype(leaf) == np.float64 for leaf in leaves)
    if function in (operator.pow, np.power):  # numba gives 0 for a negative whole exponent
        return has_floats or (type(given[1].constant) is int and given[1].constant >= 0)
    if function in ON_ARRAYS or function in UFUNCS or function in MATH:
        takes_tuple = any(isinstance(value.kind, Record) for value in given)
        return (
            not takes_tuple
            and all(array.ndim for array in arrays)
            and (bool(arrays) or function not in ON_ARRAYS)
        )
    if function is np.argsort and not (named and named["kind"].constant == "mergesort"):
        return False
    if function in (np.interp, np.linspace, np.digitize):
        return len(leaves) == len(given) and all(array.ndim == 1 for array in arrays)
    if function is np.clip and len(arrays) > 1:
        return False
    if function is np.arange:
        return all(_dtype(leaf) == np.int64 for leaf in leaves)
    if function in _named(np, "zeros ones empty full"):
        return not arrays
    takes_array = isinstance(given[0].kind, Array) or function is np.concatenate
    is_total = function in _named(
        np, "sum mean min max any all copy zeros_like ones_like empty_like"
    )
    return takes_array and all(array.ndim == 1 or (is_total and array.ndim) for array in arrays)


def _leaves(kind: Kind) -> Iterator[Kind]:
    if is_fixed_tuple(kind):
        yield from (leaf for item in kind.items for leaf in _leaves(item))  # type: ignore[attr-defined]
    else:
        yield kind


def _dtype(kind: Kind) -> np.dtype[Any]:
    return (
        kind.dtype
        if isinstance(kind, Array)
        else np.dtype(kind.cls if isinstance(kind, Scalar) else object)
    )


def _baked(kind: Kind) -> Any:
    """The constant to write into the kernel, or None for a value passed at run time."""
    if not isinstance(kind, Known):
        return None
    return kind.value if isinstance(kind.value, str) else np.dtype(kind.value).type


@cache
def _kernel(function: Any, pattern: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    scope = {"function": function, **{f"a{n}": baked for n, baked in enumerate(pattern) if baked}}
    parameters = [f"a{n}" for n, baked in enumerate(pattern) if not baked]
    labels = [""] * (len(pattern) - len(keywords)) + [f"{name}=" for name in keywords]
    arguments = [f"{label}a{n}" for n, label in enumerate(labels)]
    exec(f"def kernel({', '.join(parameters)}): return function({', '.join(arguments)})", scope)
    return scope["kernel"]


def on_machine_numbers(out: Emitter, function: Callable[..., Any], *numbers: Any) -> Any:
    """numba's result for words and doubles, where the caller has ruled out any error."""
    kinds = tuple(types.float64 if number.type == DOUBLE else types.int64 for number in numbers)
    return run(out, callee(_kernel(function, (None,) * len(kinds), ())).compile(kinds), numbers)[1]


def run(out: Emitter, compiled: Any, arguments: Any) -> tuple[Any, Any]:
    """Call a function that numba compiled. Gives its status and its result."""
    out.library.add_linking_library(compiled.library)
    return out.context.call_internal_no_propagate(  # type: ignore[no-any-return]
        out.builder, compiled.fndesc, compiled.signature, arguments
    )


def _numba_type(kind: Kind) -> Any:
    if isinstance(kind, Record):
        return types.Tuple(list(map(_numba_type, kind.items)))
    item = numba.from_dtype(_dtype(kind))
    return (
        types.Array(item, kind.ndim, "A", not kind.writeable) if isinstance(kind, Array) else item
    )


def _holds(kind: Kind, numba_type: Any) -> bool:
    if isinstance(kind, Record):
        is_as_long = isinstance(numba_type, types.BaseTuple) and len(numba_type) == len(kind.items)
        return is_as_long and all(map(_holds, kind.items, numba_type))
    if isinstance(kind, Array):
        is_array = isinstance(numba_type, types.Array) and numba_type.ndim == kind.ndim
        return is_array and kind.writeable and as_dtype(numba_type.dtype) == kind.dtype
    is_number = isinstance(numba_type, types.Number | types.Boolean)
    return is_number and _dtype(kind) in NATIVE_TYPES and as_dtype(numba_type) == _dtype(kind)


def to_numba(out: Emitter, value: Value) -> Any:
    kind, builder, numba_type = value.kind, out.builder, _numba_type(value.kind)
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
        owner, address = (
            builder.ptrtoint(pointer, WORD) for pointer in (array.meminfo, array.data)
        )
        sizes = (
            *cgutils.unpack_tuple(builder, array.shape),
            *cgutils.unpack_tuple(builder, array.strides),
        )
        return Value(kind, (owner, address, *sizes)[not isinstance(kind, Array) :])
    if kind.width == 0:
        return Value(kind, ())
    if numba_type == types.boolean:
        return out.from_bit(value, kind)
    return out.from_real(value, kind) if numba_type == types.float64 else Value(kind, (value,))
