"""How a function's bytecode uses its variables: to look up, to store into, or in another way."""

from __future__ import annotations

import dis
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Literal

import attrs

How = Literal["indexed", "sliced", "stored", "other"]
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "STORE_FAST_LOAD_FAST")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_STORES = {"STORE_SUBSCR": 1, "DELETE_SUBSCR": 1, "STORE_SLICE": 2}  # and the size of the index


@attrs.frozen
class Use:
    """A variable with the attributes taken from it, as in `self.fitness`, and what then happens.

    What is no variable, as in `f().name`, has the name "".
    """

    names: tuple[str, ...]
    how: How


@attrs.frozen
class Uses:
    variables: frozenset[Use]
    imported: frozenset[str]
    in_place: bool  # it has `+=` or the like, or passes `out=`: either can change an array


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> Uses:
    """The uses in a function and in those nested in it."""
    ops = [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]
    found = list(_uses(ops, cells={*code.co_cellvars, *code.co_freevars}))
    if sum(op.opname in _STORES for op in ops) > sum(use.how == "stored" for use in found):
        found.append(Use(("",), "stored"))
    imported = {op.argval for op in ops if op.opname == "IMPORT_NAME"}
    in_place = any(op.opname == "BINARY_OP" and op.argrepr.endswith("=") for op in ops)
    for constant in code.co_consts:
        in_place |= isinstance(constant, tuple) and "out" in constant
        if isinstance(constant, CodeType):
            inner = uses(constant)
            found += inner.variables
            imported |= inner.imported
            in_place |= inner.in_place
    return Uses(frozenset(found), frozenset(imported), in_place)


def _uses(ops: Sequence[dis.Instruction], cells: set[str]) -> Iterator[Use]:
    names: tuple[str, ...] = ()
    for after, op in enumerate(ops, 1):
        if op.opname in _ATTRIBUTES:
            names = (*(names or ("",)), op.argval)
        elif op.opname.startswith(_VARIABLES) and op.opname != "LOAD_FAST_AND_CLEAR":
            *first, last = op.argval if isinstance(op.argval, tuple) else (op.argval,)
            if first and op.opname.startswith("LOAD"):  # two loads in one instruction
                yield Use((first[0],), _how(ops[after:], above=1))
            builds_closure = last in cells and op.opname != "LOAD_DEREF"
            names = () if builds_closure else (last,)
        # Where two branches meet, as in `(a if x else b).name`, the attribute is of either.
        if names and (ops[after].opname not in _ATTRIBUTES or ops[after].is_jump_target):
            yield Use(names, _how(ops[after:], above=0))
            names = ()


def _how(following: Sequence[dis.Instruction], above: int) -> How:
    """What becomes of a value that lies on the stack under `above` others."""
    sliced = False
    for op in following:
        is_augmented = op.opname == "COPY" and above > 0 and op.arg == above + 1
        if op.is_jump_target or op.opcode in dis.hasjrel:
            break
        if is_augmented or _STORES.get(op.opname) == above:
            return "stored"
        if above == 1 and (op.opname == "BINARY_SUBSCR" or op.argrepr == "[]"):
            return "sliced" if sliced else "indexed"
        if above == 2 and op.opname == "BINARY_SLICE":
            return "sliced"
        sliced = op.opname == "BUILD_SLICE" or isinstance(op.argval, slice)
        above += dis.stack_effect(op.opcode, op.arg)
        if above < 1 or op.opname.startswith(("SWAP", "RETURN", "STORE")):
            break
    return "other"
