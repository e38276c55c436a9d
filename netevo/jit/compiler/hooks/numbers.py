"""Arithmetic on Python's and NumPy's real numbers, in machine words where that is exact."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from netevo.introspection.bytecode import MISSING
from netevo.jit.compiler.hooks import samples, through_numba
from netevo.jit.compiler.hooks.emitter import DOUBLE, Emitter, Refusal, Require, Value
from netevo.jit.compiler.hooks.primitives import NOTHING, item_address, stored_type
from netevo.jit.compiler.hooks.rules import COMPARISONS, emits
from netevo.jit.compiler.references import WORD
from netevo.jit.kinds import (
    FLOAT,
    HUGE,
    INT,
    NEVER,
    NONE,
    NUMBERS,
    NUMPY_SCALARS,
    Array,
    Kind,
    Scalar,
    either,
    scalar,
)

add, sub, mul, truediv = operator.add, operator.sub, operator.mul, operator.truediv
SYMBOLS = dict(zip(COMPARISONS, ("==", "!=", "<", "<=", ">", ">="), strict=True))
BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
ROUNDINGS = {round: "rint", math.floor: "floor", math.ceil: "ceil", math.trunc: "trunc"}
EXACT_IN_A_FLOAT = 2**53
FLOATS = {float, np.float64, np.float32}
# An unsigned word's top bit would be read as a sign, so Python does all work on those.
WHOLE = {cls for cls in NUMBERS - FLOATS if np.dtype(cls).kind != "c" and np.dtype(cls) != "u8"}


def is_real(value: Value) -> bool:
    return isinstance(value.kind, Scalar) and value.kind.cls in WHOLE | FLOATS


def as_double(out: Emitter, value: Value) -> Any:
    is_whole = value.kind.cls in WHOLE
    return out.builder.sitofp(value.words[0], DOUBLE) if is_whole else out.real(value)


def is_below(out: Emitter, number: Any, limit: float) -> Any:
    """Whether a double is smaller than the limit in size, and so is not NaN either."""
    return out.builder.fcmp_ordered("<", intrinsic(out, "fabs", number), DOUBLE(limit))


def intrinsic(out: Emitter, name: str, *numbers: Any) -> Any:
    return out.external(f"llvm.{name}.f64", DOUBLE, *numbers)


def to_float(out: Emitter, value: Value, convert: Callable[[Any], float]) -> Value:
    """A value as the engine takes a float. `convert` does the same in Python, or raises."""

    def one(option: Value) -> Value:
        if is_real(option):
            return out.from_real(as_double(out, option))
        if option.kind == HUGE:
            return _huge_as_float(out, float, option)
        samples.check_passable(option.kind)
        return out.hand_over(convert, [option], FLOAT)

    return out.cases([value], one)


def _fit(out: Emitter, require: Require, number: Any, kind: Kind) -> Value:
    """A word or a double as a value of this kind, which must be able to hold it."""
    builder = out.builder
    dtype: Any = np.dtype(kind.cls)
    if dtype == np.float32:
        number = builder.fpext(builder.fptrunc(number, ir.FloatType()), DOUBLE)
        require(is_below(out, number, math.inf))
    if dtype.kind == "f":
        return out.from_real(number, kind)
    if dtype != np.int64:
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        require(builder.icmp_unsigned("<=", builder.sub(number, WORD(low)), WORD(high - low)))
    return Value(kind, (number,))


def _cast(out: Emitter, require: Require, value: Value, kind: Kind) -> Value:
    """As calling the type does."""
    builder, is_whole = out.builder, value.kind.cls in WHOLE
    if kind.cls in (bool, np.bool_):
        if is_whole:
            return out.from_bit(out.bit(value), kind)
        truth = builder.fcmp_unordered("!=", out.real(value), DOUBLE(0))
        return out.from_bit(truth, kind)
    if kind.cls in FLOATS:
        return _fit(out, require, as_double(out, value), kind)
    if not is_whole:
        require(is_below(out, out.real(value), 2.0**63))
    word = value.words[0] if is_whole else builder.fptosi(out.real(value), WORD)
    return _fit(out, require, word, kind)


@emits(bool, int, float, operator.index, *(NUMPY_SCALARS & (WHOLE | FLOATS)), *ROUNDINGS)
def _conversion(out: Emitter, function: Any, value: Value) -> Value | None:
    if not is_real(value) or (kind := samples.result_kind(function, [value])) == NEVER:
        return None
    number = value
    if function in ROUNDINGS and value.kind.cls in FLOATS:
        number = out.from_real(intrinsic(out, ROUNDINGS[function], out.real(value)))
    elif function in (math.floor, math.ceil) and value.kind.cls in NUMPY_SCALARS:
        number = out.from_real(as_double(out, value))  # these go through a float
    return out.guarded(
        lambda require: _cast(out, require, number, kind),
        lambda: out.hand_over(function, [value], kind),
    )


@emits(operator.neg, operator.pos, operator.invert, abs)
def _unary(out: Emitter, function: Any, value: Value) -> Value | None:
    if not is_real(value) or (kind := samples.result_kind(function, [value])) == NEVER:
        return None
    builder, word = out.builder, value.words[0]

    def write(require: Require) -> Value:
        if function is operator.pos:
            return Value(kind, (word,))
        if value.kind.cls in FLOATS:
            changed = partial(intrinsic, out, "fabs") if function is abs else builder.fneg
            return out.from_real(changed(out.real(value)), kind)
        if function is operator.invert:
            is_truth = value.kind.cls is np.bool_
            return _fit(out, require, builder.xor(word, WORD(1 if is_truth else -1)), kind)
        require(builder.icmp_signed("!=", word, WORD(-(2**63))))
        keeps = builder.icmp_signed(">=", word, WORD(0)) if function is abs else ir.IntType(1)(0)
        return _fit(out, require, builder.select(keeps, word, builder.neg(word)), kind)

    rare_result = NEVER if kind == INT else kind  # for an int, only -2^63 is left
    return out.guarded(write, lambda: out.hand_over(function, [value], rare_result))


@emits(add, sub, mul, truediv, operator.floordiv, operator.mod, *COMPARISONS, *BITWISE)
@emits(operator.lshift, operator.rshift)
def _binary(out: Emitter, function: Any, left: Value, right: Value) -> Value | None:
    pair = [left, right]
    if not all(map(is_real, pair)) or (kind := samples.result_kind(function, pair)) == NEVER:
        return None
    common = _common_kind(left, right)
    if common.cls is np.float32 and function in (operator.floordiv, operator.mod):
        return None

    def write(require: Require) -> Value:
        if function in COMPARISONS and common.cls in FLOATS:
            for value in pair:
                if value.kind.cls in WHOLE:  # Python compares it with a float exactly
                    shifted = out.builder.add(value.words[0], WORD(EXACT_IN_A_FLOAT))
                    require(out.builder.icmp_unsigned("<=", shifted, WORD(2 * EXACT_IN_A_FLOAT)))
        first, second = (_cast(out, require, value, common) for value in pair)
        if common.cls in FLOATS or function is truediv:
            doubles = as_double(out, first), as_double(out, second)
            number = _on_doubles(out, require, function, *doubles)
        else:
            number = _on_words(out, require, function, first.words[0], second.words[0])
        if function in COMPARISONS:
            return out.from_bit(number, kind)
        return _fit(out, require, number, kind)

    # Between Python's own numbers these fail only by an error, so no code need follow.
    must_raise = kind in (INT, FLOAT) and function in (add, sub, mul, truediv)
    return out.guarded(write, lambda: out.hand_over(function, pair, NEVER if must_raise else kind))


def _common_kind(*values: Value) -> Kind:
    """The type in which an operation on these is carried out."""
    classes = [value.kind.cls for value in values]
    if NUMPY_SCALARS.intersection(classes):
        return scalar(np.result_type(*(cls(1) for cls in classes)).type)
    return FLOAT if float in classes else INT


def _on_doubles(out: Emitter, require: Require, function: Any, first: Any, second: Any) -> Any:
    builder = out.builder
    if function in COMPARISONS:
        compare = builder.fcmp_unordered if function is operator.ne else builder.fcmp_ordered
        return compare(SYMBOLS[function], first, second)
    if function in (add, sub, mul):
        return getattr(builder, f"f{function.__name__}")(first, second)
    require(builder.fcmp_unordered("!=", second, DOUBLE(0)))
    if function is truediv:
        return builder.fdiv(first, second)
    for number in (first, second):
        require(is_below(out, number, math.inf))
    return through_numba.on_machine_numbers(out, function, first, second)


def _on_words(out: Emitter, require: Require, function: Any, first: Any, second: Any) -> Any:
    builder = out.builder
    if function in COMPARISONS:
        return builder.icmp_signed(SYMBOLS[function], first, second)
    if function in BITWISE:
        return getattr(builder, BITWISE[function])(first, second)
    if function in (add, sub, mul):
        pair = getattr(builder, f"s{function.__name__}_with_overflow")(first, second)
        require(builder.not_(builder.extract_value(pair, 1)))
        return builder.extract_value(pair, 0)
    if function in (operator.lshift, operator.rshift):
        require(builder.icmp_unsigned("<", second, WORD(64)))
        if function is operator.rshift:
            return builder.ashr(first, second)
        shifted = builder.shl(first, second)
        require(builder.icmp_signed("==", builder.ashr(shifted, second), first))
        return shifted
    require(builder.icmp_signed("!=", second, WORD(0)))
    is_negation = builder.icmp_signed("==", second, WORD(-1))
    is_lowest = builder.icmp_signed("==", first, WORD(-(2**63)))
    require(builder.not_(builder.and_(is_negation, is_lowest)))
    rest = builder.srem(first, second)
    opposite = builder.icmp_signed("<", builder.xor(rest, second), WORD(0))
    adjusts = builder.and_(opposite, builder.icmp_signed("!=", rest, WORD(0)))
    if function is operator.mod:
        return builder.select(adjusts, builder.add(rest, second), rest)
    return builder.sub(builder.sdiv(first, second), builder.zext(adjusts, WORD))


@emits(operator.pow, pow)
def _power(out: Emitter, function: Any, base: Value, exponent: Value) -> Value | None:
    pair = [base, exponent]
    if not all(map(is_real, pair)):
        return None
    builder, common = out.builder, _common_kind(*pair)
    if common.cls not in (int, float, np.int64, np.float64):
        return None
    results = either(samples.result_kind(function, pair), *[HUGE] * (common == INT))

    def as_floats() -> Any:
        return intrinsic(out, "pow", as_double(out, base), as_double(out, exponent))

    def real(require: Require) -> Value:
        require(is_below(out, power := as_floats(), math.inf))
        return out.from_real(power, FLOAT if common == INT else common)

    def whole(require: Require) -> Value:
        require(builder.icmp_signed(">=", *exponent.words, WORD(0)))
        size = through_numba.on_machine_numbers(out, pow, as_double(out, base), *exponent.words)
        require(is_below(out, size, 9e18))
        power = through_numba.on_machine_numbers(out, pow, *base.words, *exponent.words)
        return Value(common, (power,))

    def fraction_or_huge(require: Require) -> Value:
        power, is_negative = as_floats(), builder.icmp_signed("<", *exponent.words, WORD(0))
        is_huge = builder.not_(is_below(out, power, 1e19))
        require(builder.select(is_negative, builder.not_(is_huge), is_huge))
        if FLOAT not in results.alternatives:
            return out.from_real(power, HUGE)
        tag = builder.select(is_negative, WORD(FLOAT.tag), WORD(HUGE.tag))
        return Value(either(FLOAT, HUGE), (tag, builder.bitcast(power, WORD)))

    def by_python() -> Value:
        return out.hand_over(function, pair, results)

    is_fraction = common == INT and exponent.constant is not MISSING and exponent.constant < 0
    if is_fraction:
        results = FLOAT
    if common.cls in FLOATS or is_fraction:
        return out.guarded(real, by_python)
    if common == INT:
        return out.guarded(whole, lambda: out.guarded(fraction_or_huge, by_python))
    return out.guarded(whole, by_python)


def _huge_as_float(out: Emitter, function: Any, value: Value) -> Value:
    def write(require: Require) -> Value:
        require(is_below(out, out.real(value), math.inf))
        return Value(FLOAT, value.words)

    return out.guarded(write, lambda: out.hand_over(function, [value], NEVER))


@emits(add, sub, mul, truediv, operator.pow, operator.neg, abs, float, *COMPARISONS)
@emits(math.log, math.log2, math.log10, math.log1p, math.sqrt)
def _on_huge(out: Emitter, function: Any, *values: Value) -> Value | None:
    """A power past 64 bits goes on wherever its nearest float serves, as in `1 / (1 + 2**k)`."""
    kinds = {value.kind for value in values}
    if HUGE not in kinds or not kinds <= {HUGE, INT, FLOAT, scalar(bool)}:
        return None
    if function is float:
        return _huge_as_float(out, function, *values)
    stays_whole = FLOAT not in kinds and function in (add, sub, mul, operator.neg, abs)
    builder, numbers = out.builder, [as_double(out, value) for value in values]

    def write(require: Require) -> Value:
        if function in COMPARISONS:
            gap = builder.fsub(builder.fdiv(*numbers), DOUBLE(1))
            require(builder.fcmp_ordered(">", intrinsic(out, "fabs", gap), DOUBLE(1e-9)))
            return out.from_bit(_on_doubles(out, require, function, *numbers))
        if not stays_whole and not (function is truediv and values[0].kind == INT):
            for number in numbers:
                require(is_below(out, number, math.inf))
        if function is truediv:
            require(builder.fcmp_unordered("!=", numbers[1], DOUBLE(0)))
        result = through_numba.on_machine_numbers(out, function, *numbers)
        if not stays_whole:
            require(is_below(out, result, math.inf))
            return out.from_real(result)
        for number in numbers:  # a difference that cancels has lost its last digits
            size = intrinsic(out, "fabs", builder.fmul(result, DOUBLE(4)))
            require(builder.fcmp_ordered(">=", size, intrinsic(out, "fabs", number)))
        return out.from_real(result, HUGE)

    if function is operator.pow and FLOAT not in kinds:
        return None
    return out.guarded(write, lambda: out.hand_over(function, values, NEVER))


@emits(operator.setitem)
def _store_number(
    out: Emitter, function: Any, array: Value, index: Value, value: Value
) -> Value | None:
    if not isinstance(array.kind, Array):
        return None
    if not array.kind.writeable:
        raise Refusal(samples.WRITES)
    kind, builder = scalar(array.kind.dtype.type), out.builder
    if array.kind.ndim != 1 or index.kind.cls not in WHOLE - {bool, np.bool_}:
        return None

    def by_python() -> Value:
        samples.check_passable(value.kind)
        return out.hand_over(function, [array, index, value], NONE)

    def write(require: Require) -> Value:
        position, size = index.words[0], array.words[2]
        from_end = builder.icmp_signed("<", position, WORD(0))
        position = builder.select(from_end, builder.add(position, size), position)
        require(builder.icmp_unsigned("<", position, size))
        number, stored = _cast(out, require, value, kind), stored_type(array.kind.dtype)
        if kind.cls in FLOATS:
            bits = builder.fptrunc(out.real(number), stored)
        else:
            bits = builder.trunc(number.words[0], stored)
        address = out.pointer(item_address(out, array, position))
        builder.store(bits, builder.bitcast(address, stored.as_pointer()), align=1)
        return NOTHING

    is_ordinary = is_real(value) and kind.cls in WHOLE | FLOATS
    return out.guarded(write, by_python) if is_ordinary else by_python()
