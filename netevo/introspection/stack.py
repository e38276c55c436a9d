"""Following a loaded value along the interpreter's stack, to see what the code does with it."""

import dis
from collections.abc import Sequence
from typing import Literal

How = Literal["indexed", "sliced", "stored", "other"]
FILLING_METHODS = {"append", "appendleft", "extend", "add", "update", "clear"}
ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
ITEM_STORES = {"STORE_SUBSCR": 1, "DELETE_SUBSCR": 1, "STORE_SLICE": 2}  # and the index's size


def how_used(following: Sequence[dis.Instruction], above: int) -> How:
    """What becomes of a value that lies on the stack under `above` others."""
    sliced = False
    for op in following:
        is_augmented = op.opname == "COPY" and above > 0 and op.arg == above + 1
        if op.is_jump_target or op.opcode in dis.hasjrel:
            break
        if is_augmented or ITEM_STORES.get(op.opname) == above:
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


def only_fills_local(ops: list[dis.Instruction], name: str, aliases: tuple[str, ...] = ()) -> bool:
    """Whether a local variable is only written to, wherever it is loaded."""
    for at, op in enumerate(ops):
        # Newer Pythons load two variables at once, and the last ends on top.
        names = op.argval if isinstance(op.argval, tuple) else (op.argval,)
        if "LOAD_FAST" in op.opname and name in names:
            loaded = names[-1:] if op.opname.startswith("STORE") else names
            if name in loaded[:-1] or (
                name in loaded and not only_fills(ops, at, (*aliases, name))
            ):
                return False
    return True


def only_fills(ops: list[dis.Instruction], at: int, aliases: tuple[str, ...] = ()) -> bool:
    """Whether the value that an instruction leaves is only written to. In doubt, it is read."""
    after = ops[at + 1]
    if after.opname in ("STORE_FAST", "STORE_FAST_LOAD_FAST"):
        alias = after.argval if isinstance(after.argval, str) else after.argval[0]
        return alias not in aliases and only_fills_local(ops, alias, aliases)
    is_attribute = after.opname in ATTRIBUTE_LOADS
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
            return above == 0 and gives_item and only_fills(ops, position, aliases)
    return False
