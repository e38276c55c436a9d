"""Compiling a plugin's hook so that it does what Python does, or refusing to.

numba's own rules for Python differ from Python's in many small ways, so a hook is not typed by
them. numba reads the bytecode (`steps`); `frames` follows it, knowing the exact Python type of each
value; and `calls` compiles each operation by a rule written for those types. There is no default
rule. A rule covers the ordinary cases, and hands any other over to Python at run time.
"""

from netevo.core.network import Network
from netevo.core.node_view import NodeView, ThisNode, as_weight
from netevo.jit.compiler.hooks import calls, numbers
from netevo.jit.compiler.hooks.emitter import Emitter, Findings, Unreachable, Value
from netevo.jit.compiler.translate import struct_type
from netevo.jit.hook_code import HookCode, Uncompilable
from netevo.jit.kinds import INT, Address

MOST_PASSES = 40


def translate(hook_code: HookCode, names: tuple[str, ...], is_weight: bool, symbol: str) -> Emitter:
    """The hook as a function of (mechanism, net, node). Passes repeat until no kind widens."""
    findings = Findings()
    for _ in range(MOST_PASSES):
        findings.widened = False
        out = Emitter(findings, hook_code, is_weight, symbol)
        with out.noting_refusals():
            _emit_entry(out, hook_code, names)
        if not findings.widened:
            if out.refusal:
                raise Uncompilable(out.refusal)
            return out
    raise Uncompilable(out.locate("the types of its values never settle"))


def _emit_entry(out: Emitter, hook_code: HookCode, names: tuple[str, ...]) -> None:
    mechanism, net, node = ((word,) for word in out.arguments)
    given = {
        "net": Value(Address(struct_type(NodeView if out.is_weight else Network)), net),
        "node": Value(Address(struct_type(ThisNode)) if out.is_weight else INT, node),
    }
    arguments = [Value(Address(hook_code.shape), mechanism)] * (hook_code.owner is not None)
    result = calls.inline(out, hook_code.function, [*arguments, *map(given.__getitem__, names)], {})
    weight = numbers.to_float(out, result, as_weight) if out.is_weight else None
    out.release(result)
    if weight:
        out.context.call_conv.return_value(out.builder, out.real(weight))
    else:
        out.context.call_conv.return_native_none(out.builder)
    raise Unreachable
