"""Calls that numba compiles, with Python standing by for any case in which they fail."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import types

from netevo.jit.compiler.hooks import bridge, samples
from netevo.jit.compiler.hooks.emitter import DOUBLE, Emitter, Refusal, Require, Value
from netevo.jit.compiler.hooks.numpy_functions import COMPUTING, MATH, agrees, corrected
from netevo.jit.compiler.translate import callee
from netevo.jit.kinds import NEVER, Kind, Known


def call(out: Emitter, function: Any, given: list[Value], named: dict[str, Value]) -> Value:
    expected, values = samples.result_kind(function, given, named), [*given, *named.values()]

    def by_python() -> Value:
        return out.hand_over(function, values, expected, named)

    if expected == NEVER or not agrees(function, given, named):
        return by_python()
    pattern = tuple(_baked(value.kind) for value in values)
    passed = [value for value in values if not isinstance(value.kind, Known)]
    argument_types = [bridge.numba_type_of(value.kind) for value in passed]
    if function in MATH and function not in (math.gcd, math.ldexp):
        argument_types = [types.float64] * len(passed)
    kernel = _kernel(corrected(function, expected), pattern, (*named,))
    try:
        compiled = callee(kernel).compile((*argument_types,))
    except Exception:  # numba lacks this combination of types, and reports that in many ways
        return by_python()
    result_type = compiled.signature.return_type
    kind = next(
        (option for option in expected.alternatives if bridge.holds(option, result_type)), None
    )
    if kind is None:
        return by_python()

    def write(require: Require) -> Value:
        arguments = [
            out.context.cast(
                out.builder, bridge.to_numba(out, value), bridge.numba_type_of(value.kind), target
            )
            for value, target in zip(passed, argument_types, strict=True)
        ]
        status, result = bridge.run(out, compiled, arguments)
        require(out.builder.not_(status.is_error))
        if function in COMPUTING and getattr(result_type, "dtype", result_type) == types.float64:
            # Infinity and NaN are where NumPy warns, `math` raises and numba may do neither.
            check: Any = _is_finite if result_type == types.float64 else _is_all_finite
            is_finite = bridge.run(out, callee(check).compile((result_type,)), [result])[1]
            with out.builder.if_then(out.builder.not_(is_finite), likely=False):
                out.release(bridge.from_numba(out, kind, result_type, result))
            require(is_finite)
        return bridge.from_numba(out, kind, result_type, result)

    return out.guarded(write, by_python)


def call_decorated(out: Emitter, helper: Any, given: Sequence[Value], named: Any) -> Value:
    """A helper that the user compiled with numba means what numba makes of it, as from Python."""
    try:
        if named or not all(bridge.dtype_of(value.kind) in bridge.NATIVE_TYPES for value in given):
            raise TypeError
        kinds = tuple(bridge.numba_type_of(value.kind) for value in given)
        signature = numba.typeof(helper).get_call_type(out.context.typing_context, kinds, {})
        compiled = helper.overloads[signature.args]
        kind = bridge.kind_of_result(signature.return_type)
    except Exception:  # numba reports what it cannot type in many ways
        raise Refusal(f"{helper.__name__}() has numba's decorator; it needs none") from None

    def write(require: Require) -> Value:
        triples = zip(given, kinds, signature.args, strict=True)
        arguments = [
            out.context.cast(out.builder, bridge.to_numba(out, v), *pair) for v, *pair in triples
        ]
        status, result = bridge.run(out, compiled, arguments)
        require(out.builder.not_(status.is_error))
        return bridge.from_numba(out, kind, signature.return_type, result)

    out.owns_arrays = True
    return out.guarded(write, lambda: out.hand_over(helper, given, NEVER))


def _is_finite(number: float) -> bool:
    return math.isfinite(number)


def _is_all_finite(array: Any) -> bool:
    for number in array.flat:  # noqa: SIM110
        if not math.isfinite(number):
            return False
    return True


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
    return bridge.run(
        out, callee(_kernel(function, (None,) * len(kinds), ())).compile(kinds), numbers
    )[1]
