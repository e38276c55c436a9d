"""What one function's bytecode refers to."""

from __future__ import annotations

import builtins
import dis
import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs

MISSING = object()
STANDARD_LIBRARY = (str(Path(dis.__file__).parent), "<frozen")


@attrs.frozen
class Reference:
    """A global or closure variable, with the attributes taken from it, as in `np.linalg.norm`."""

    names: tuple[str, ...]
    line: int


@attrs.frozen
class Scan:
    references: tuple[Reference, ...]
    attributes: frozenset[str]
    stored: frozenset[str]
    digest: bytes
    lines: bytes  # where each instruction stands in its file


@lru_cache(maxsize=4096)
def scan(code: CodeType) -> Scan:
    references: list[Reference] = []
    attributes, stored, chained = set(), set(), False
    for op in dis.get_instructions(code):
        is_attribute = op.opname in ("LOAD_ATTR", "LOAD_METHOD")
        is_variable = op.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
        if is_variable:
            line = op.positions.lineno if op.positions else None
            references.append(Reference((op.argval,), line or code.co_firstlineno))
        elif is_attribute:
            attributes.add(op.argval)
            if chained:
                references[-1] = Reference((*references[-1].names, op.argval), references[-1].line)
        elif op.opname in ("STORE_ATTR", "STORE_GLOBAL") or (
            op.opname == "STORE_DEREF" and op.argval in code.co_freevars
        ):
            stored.add(op.argval)
        chained = is_variable or (chained and (is_attribute or op.opname == "EXTENDED_ARG"))
    if {"setattr", "__setattr__"}.intersection(code.co_names):
        stored.update(constant for constant in code.co_consts if isinstance(constant, str))
    variables = (code.co_names, code.co_varnames, code.co_freevars, code.co_argcount)
    digest = hashlib.sha256(code.co_code + code.co_exceptiontable + repr(variables).encode())
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = scan(constant)
            references += inner.references
            attributes |= inner.attributes
            stored |= inner.stored
            digest.update(inner.digest)
        else:
            ordered = sorted(constant, key=repr) if isinstance(constant, frozenset) else constant
            digest.update(repr(ordered).encode())
    lines = str(code.co_firstlineno).encode() + code.co_linetable
    return Scan(tuple(references), frozenset(attributes), frozenset(stored), digest.digest(), lines)


def variables_of(function: FunctionType) -> dict[str, Any]:
    """The function's closure variables that have a value."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            continue
    return values


def resolve(function: FunctionType) -> Iterator[tuple[Reference, Any]]:
    """Each value that a function reads from outside, followed through modules."""
    scopes = (variables_of(function), function.__globals__, vars(builtins))
    for reference in scan(function.__code__).references:
        first, *rest = reference.names
        value = next((scope[first] for scope in scopes if first in scope), MISSING)
        names = [first]
        while rest and isinstance(value, ModuleType):
            names.append(rest.pop(0))
            value = getattr(value, names[-1], MISSING)
        if value is not MISSING:
            yield Reference(tuple(names), reference.line), value


def package_of(value: Any) -> str:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0]


def helper_function(value: Any, home: str) -> FunctionType | None:
    """The Python function behind a value, if it is the plugin's own code, to compile with it."""
    if package_of(type(value)) == "numba":
        value = getattr(value, "py_func", None)
    if not isinstance(value, FunctionType):
        return None
    file = value.__code__.co_filename
    installed = "site-packages" in file or "dist-packages" in file
    standard = file.startswith(STANDARD_LIBRARY) and not installed
    is_own = package_of(value) in (home, "netevo_plugins") or not (installed or standard)
    return value if is_own else None
