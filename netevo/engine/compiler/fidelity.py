"""Keeping compiled plugin code true to Python, where numba would quietly differ.

Integer powers and products, the truth of a sequence and `in` on strings are given Python's meaning.
What cannot be, such as the order of a set, is refused, so that the hook runs as Python.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import compiler, compiler_machinery, errors, ir, ir_utils, typed_passes, types
from numba.core.registry import cpu_target
from numba.core.typing import signature

from netevo.engine.compiler.calls import Callee
from netevo.engine.compiler.references import TEXT, WORD, Sequence
from netevo.engine.records import text_code

OVERFLOW = "a product of whole numbers is past 2^63, the limit in compiled code: use floats"
IGNORE_ORDER = (len, sorted, min, max, set, bool)


class _Operator(Callee):
    """An operator with a case of its own, which `special` types, and numba's meaning otherwise."""

    def __init__(self, operation: Any) -> None:
        super().__init__(operation.__name__)
        self.operation = operation

    def special(self, *kinds: Any) -> Any:
        raise NotImplementedError

    def lower_special(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        raise NotImplementedError

    def _ordinary(self, kinds: tuple[Any, ...]) -> tuple[Any, Any]:
        typing = cpu_target.typing_context
        function = typing.resolve_value_type(self.operation)
        return function, function.get_call_type(typing, kinds, {})

    def signature(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return self.special(*arguments) or self._ordinary(arguments)[1]

    def lower(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        if self.special(*sig.args):
            return self.lower_special(context, builder, sig, arguments)
        return context.get_function(*self._ordinary(sig.args))(builder, arguments)


def _are_whole(*kinds: Any) -> bool:
    return all(kind == types.int64 for kind in map(types.unliteral, kinds))


class _Product(_Operator):
    def special(self, *kinds: Any) -> Any:
        return _are_whole(*kinds) and signature(types.int64, types.int64, types.int64)

    def lower_special(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        product = builder.smul_with_overflow(*arguments)
        with builder.if_then(builder.extract_value(product, 1), likely=False):
            context.call_conv.return_user_exc(builder, OverflowError, (OVERFLOW,))
        return builder.extract_value(product, 0)


def _float_power(base: Any, exponent: Any) -> float:
    if base == 0 and exponent < 0:
        raise ZeroDivisionError("0 cannot be raised to a negative power")
    return float(base) ** float(exponent)  # type: ignore[no-any-return]


def _whole_power(base: int, exponent: int) -> int:
    if abs(float(base)) ** exponent >= 2.0**63:
        raise OverflowError(OVERFLOW)
    return base**exponent  # type: ignore[no-any-return]


class _Power(_Operator):
    """numba gives 0 for `2 ** -1`, and wraps large powers around."""

    def __init__(self, operation: Any, may_be_whole: bool) -> None:
        super().__init__(operation)
        self.may_be_whole = may_be_whole

    def special(self, *kinds: Any) -> Any:
        if not all(isinstance(kind, types.Integer) for kind in kinds):
            return None
        return signature(types.int64 if self.may_be_whole else types.float64, *[types.int64] * 2)

    def lower_special(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        body = _whole_power if self.may_be_whole else _float_power
        return context.compile_internal(builder, body, sig, arguments)


def _any(values: Any) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


def _all(values: Any) -> bool:
    return not any([not value for value in values])


# Built-in functions that numba lacks, as Python that it compiles.
SUBSTITUTES: dict[str, Any] = {"any": _any, "all": _all}


class _Truth(_Operator):
    def special(self, *kinds: Any) -> Any:
        return isinstance(kinds[0], Sequence) and signature(types.boolean, *kinds)

    def lower_special(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        length = context.make_array(sig.args[0])(context, builder, arguments[0]).nitems
        return builder.icmp_signed("!=" if self.operation is bool else "==", length, WORD(0))


class _AmongTexts(Callee):
    def __init__(self, texts: Any) -> None:
        super().__init__("contains")
        self.codes = [text_code(text) for text in texts]
        cpu_target.target_context.refresh()  # it is made in the middle of a compilation

    def signature(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return signature(types.boolean, *arguments) if arguments[0] == TEXT else None

    def lower(self, context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        found = context.get_constant(types.boolean, False)
        for code in self.codes:
            found = builder.or_(found, builder.icmp_signed("==", arguments[0], WORD(code)))
        return found


_PRODUCTS = {op: _Product(op).stub for op in (operator.mul, operator.imul)}
_POWERS = {
    (op, whole): _Power(op, whole).stub
    for op in (operator.pow, operator.ipow, pow)
    for whole in (False, True)
}
_TRUTHS = {op: _Truth(op).stub for op in (bool, operator.not_)}


def _assignments(function: Any) -> Iterator[Any]:
    for block in function.blocks.values():
        yield from block.find_insts(ir.Assign)


def _rewrite(function: Any, is_weight: bool) -> None:
    def constant(variable: Any) -> Any:
        return ir_utils.guard(ir_utils.find_const, function, variable)

    for assignment in list(_assignments(function)):
        value = assignment.value
        if isinstance(value, ir.Global) and value.value is bool:
            value.value = _TRUTHS[bool]
        elif isinstance(value, ir.Global) and value.value is pow:
            value.value = _POWERS[pow, False]
        elif not isinstance(value, ir.Expr):
            continue
        elif value.op == "unary":
            value.fn = _TRUTHS.get(value.fn, value.fn)
        elif value.op in ("binop", "inplace_binop"):
            right = constant(value.rhs)
            # A weight is a float in the end, so its powers need not fit in an integer.
            may_be_whole = not is_weight and type(right) is int and right >= 0
            swapped = _PRODUCTS.get(value.fn) or _POWERS.get((value.fn, may_be_whole))
            if value.fn is operator.contains:
                listed = ir_utils.guard(ir_utils.find_build_sequence, function, value.lhs)
                texts = [constant(item) for item in listed[0]] if listed else []
                if texts and all(type(text) is str for text in texts):
                    swapped, value.lhs = _AmongTexts(texts).stub, value.rhs
            if swapped:
                value.fn = swapped
                if value.op == "inplace_binop":
                    value.immutable_fn = swapped


def _refuse_differences(function: Any, kinds: Any) -> None:
    for assignment in _assignments(function):
        value = assignment.value
        if not isinstance(value, ir.Expr):
            continue
        operands = [kinds[variable.name] for variable in value.list_vars()]
        is_arithmetic = value.op in ("binop", "inplace_binop") and value.fn is not operator.contains
        if is_arithmetic and any(isinstance(kind, Sequence) for kind in operands):
            raise errors.TypingError("it applies an operator to a whole sequence", value.loc)
        if value.op == "call" and "key" in dict(value.kws):
            raise errors.TypingError(
                "it sorts by a key, and numba breaks ties otherwise", value.loc
            )
        if any(isinstance(kind, types.Set) for kind in operands) and _uses_order(value, kinds):
            message = "it depends on the order of a set, which sorted() would fix"
            raise errors.TypingError(message, value.loc)


def _uses_order(expression: Any, kinds: Any) -> bool:
    if expression.op == "call":
        called = kinds[expression.func.name]
        harmless = (*IGNORE_ORDER, _TRUTHS[bool])
        is_set_method = isinstance(getattr(called, "this", None), types.Set)
        return not is_set_method and getattr(called, "typing_key", None) not in harmless
    if expression.op == "getattr":
        return bool(expression.attr == "pop")
    return expression.op in ("getiter", "exhaust_iter")


def _pipeline(is_weight: bool) -> type:
    def make_pass(label: str, action: Any) -> type:
        @compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
        class Pass(compiler_machinery.FunctionPass):
            _name = f"netevo_{label}_{is_weight}"

            def __init__(self) -> None:
                super().__init__()

            def run_pass(self, state: Any) -> bool:
                action(state)
                return True

        return Pass

    before = make_pass("rewrite", lambda state: _rewrite(state.func_ir, is_weight))
    after = make_pass("refuse", lambda state: _refuse_differences(state.func_ir, state.typemap))

    class Pipeline(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            typing = [kind for kind, _ in passes.passes].index(typed_passes.NopythonTypeInference)
            passes.add_pass_after(after, typed_passes.NopythonTypeInference)
            passes.passes.insert(typing, (before, "follow Python"))
            passes.finalize()
            return [passes]

    return Pipeline


PIPELINES = {is_weight: _pipeline(is_weight) for is_weight in (False, True)}
