"""How a function uses each name: whether it reads the value, or only fills it with records."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

import attrs

FILLING_METHODS = {"append", "appendleft", "extend", "add", "update", "clear"}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_BY_TEXT = {"getattr", "hasattr", "setattr", "__setattr__", "attrgetter", "methodcaller"}
_WHOLESALE = {"getattr", "vars", "__dict__", "asdict", "astuple", "globals", "eval", "exec"}
_HOOK_ARGUMENTS = ("net", "graph", "plan", "rates")


@attrs.define
class Usage:
    """A name that is loaded maps to whether every load only fills the value."""

    variables: dict[str, bool] = attrs.Factory(dict)  # globals and closure variables
    arguments: dict[str, bool] = attrs.Factory(dict)
    attributes: dict[tuple[str, str], bool] = attrs.Factory(dict)  # by global owner, and name
    mentioned: set[str] = attrs.Factory(set)  # also the methods, and what `net` is asked for
    assigned_variables: set[str] = attrs.Factory(set)
    assigned_attributes: set[str] = attrs.Factory(set)
    imports: set[str] = attrs.Factory(set)
    is_wholesale: bool = False  # it may reach names that it does not spell out


@lru_cache(maxsize=4096)
def usage_of(code: CodeType) -> Usage:
    usage = Usage()
    for inner in _with_nested(code):
        _add(inner, usage)
    ops = _instructions(code)
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        usage.arguments[name] = usage.variables.get(name, True) and _fills_local(ops, name, ())
    return usage


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]


def _add(code: CodeType, usage: Usage) -> None:
    ops = _instructions(code)
    for at, op in enumerate(ops):
        name = op.argval
        if op.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME"):
            usage.variables[name] = usage.variables.get(name, True) and _fills(ops, at)
        elif op.opname in _ATTRIBUTE_LOADS:
            usage.mentioned.add(name)
            base = ops[at - 1]
            is_call = op.opname == "LOAD_METHOD" or "NULL" in op.argrepr
            if not is_call and not ("LOAD_FAST" in base.opname and base.argval in _HOOK_ARGUMENTS):
                key = base.argval if base.opname == "LOAD_GLOBAL" else "", name
                usage.attributes[key] = usage.attributes.get(key, True) and _fills(ops, at)
        elif op.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF"):
            usage.assigned_variables.add(name)
        elif op.opname in ("STORE_ATTR", "DELETE_ATTR"):
            usage.assigned_attributes.add(name)
        elif op.opname == "IMPORT_NAME":
            usage.imports.add("." * ops[at - 2].argval + name)
    if _BY_TEXT.intersection(code.co_names):
        texts = {constant for constant in code.co_consts if isinstance(constant, str)}
        usage.mentioned |= texts
        usage.assigned_attributes |= texts
        usage.attributes |= {("", text): False for text in texts}
    usage.is_wholesale |= bool(_WHOLESALE.intersection(code.co_names))


def _fills_local(ops: list[dis.Instruction], name: str, aliases: tuple[str, ...]) -> bool:
    for at, op in enumerate(ops):
        # Newer Pythons load two variables at once, and the last ends on top.
        names = op.argval if isinstance(op.argval, tuple) else (op.argval,)
        if "LOAD_FAST" in op.opname and name in names:
            loaded = names[-1:] if op.opname.startswith("STORE") else names
            if name in loaded[:-1] or (name in loaded and not _fills(ops, at, (*aliases, name))):
                return False
    return True


def _fills(ops: list[dis.Instruction], at: int, aliases: tuple[str, ...] = ()) -> bool:
    """Whether the value that an instruction leaves is only written to. In doubt, it is read."""
    after = ops[at + 1]
    if after.opname in ("STORE_FAST", "STORE_FAST_LOAD_FAST"):
        alias = after.argval if isinstance(after.argval, str) else after.argval[0]
        return alias not in aliases and _fills_local(ops, alias, aliases)
    is_attribute = after.opname in _ATTRIBUTE_LOADS
    if is_attribute and after.argval != "setdefault":
        return after.argval in FILLING_METHODS
    is_augmented = ops[at - 1].opname == "COPY" and ops[at - 1].arg == 1
    above = 0
    for position, op in enumerate(ops[at + 1 :], at + 1):
        if op.opcode in dis.hasjrel or op.opname in ("COPY", "SWAP"):
            return False
        if above == 1 and op.opname == "STORE_SUBSCR":
            return True
        if above == 1 and op.argrepr == "+=":
            return is_augmented and ops[at].opname == "LOAD_ATTR"
        above += dis.stack_effect(op.opcode, op.arg)
        if above <= 0:
            gives_item = op.opname == "BINARY_SUBSCR" or op.argrepr == "[]"
            gives_item |= is_attribute and op.opname == "CALL"
            return above == 0 and gives_item and _fills(ops, position, aliases)
    return False
