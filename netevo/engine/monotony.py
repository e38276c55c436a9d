"""Telling from a weight's code that it never rises and then falls with age.

No finite number of trials can show that for every degree and state: one node in a thousand may
have a short peak of its own. But an expression in which age appears once, under operations that
keep or reverse order, has no peak anywhere. The test errs only towards "cannot tell".
"""

import dis
from types import FunctionType

from netevo.engine.source import helper_function, resolve

KEEPS_ORDER = {
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "sqrt",
    "tanh",
    "min",
    "max",
    "float",
}
ARITHMETIC = {"+", "-", "*", "/", "**"}
HARMLESS = (
    "LOAD_",
    "PUSH_NULL",
    "PRECALL",
    "CALL",
    "UNARY_NEGATIVE",
    "RETURN_",
    "EXTENDED_ARG",
    "NOP",
)


def is_monotone_in_age(function: FunctionType) -> bool:
    called = [value for _, value in resolve(function) if callable(value)]
    if any(helper_function(f, "") or getattr(f, "__name__", "") not in KEEPS_ORDER for f in called):
        return False
    may_be_negative = False  # an even power of such a value turns round at zero
    holds_age, aged, used = False, set(), set()
    loaded: object = None
    for op in dis.get_instructions(function):
        names = list(op.argval) if isinstance(op.argval, tuple) else [op.argval]
        symbol = op.argrepr.removesuffix("=") if op.opname == "BINARY_OP" else None
        if op.opname.startswith("STORE_FAST"):
            if holds_age:
                aged.add(names[0])
                used.discard(names[0])
            holds_age, names = False, names[1:] if "LOAD" in op.opname else []
        elif op.opname == "BINARY_SUBSCR" or symbol == "[]":
            if holds_age and loaded != "node":
                return False
        elif symbol and holds_age:
            if symbol not in ARITHMETIC or (symbol == "**" and may_be_negative):
                return False
            may_be_negative |= symbol == "-"
        elif "BACKWARD" in op.opname or (holds_age and not op.opname.startswith(HARMLESS)):
            return False
        elif "CALL" in op.opname and holds_age:
            may_be_negative |= any(f.__name__.startswith("log") for f in called)
        if "LOAD_" in op.opname and "CONST" not in op.opname:
            is_attribute = op.opname in ("LOAD_ATTR", "LOAD_METHOD")
            for name in names:
                if name == "age" if is_attribute else name in aged:
                    source = ".age" if is_attribute else name
                    if source in used:
                        return False
                    holds_age = True
                    used.add(source)
                loaded = name
    return True
