"""The files that hooks name and may open during a run, whose contents no fingerprint has seen."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from netevo.contract.parts import Part
from netevo.hook_state.watch import as_given, roots
from netevo.introspection.reach import CONTAINERS, Reach

_READING = ("load", "read", "safe_load", "genfromtxt", "Read", "DictReader")
_WRITING = ("write", "dump", "save", "to_csv", "touch")


def data_file_digests(parts: Iterable[Part]) -> dict[str, str]:
    """By file name. A file that is named by code that writes is taken for an output."""
    own = [part for part in parts if not part.is_bundled]
    with as_given(own):
        reach = Reach(roots(own))
        holders = [one for one in reach.objects.values() if not isinstance(one, CONTAINERS)]
        functions = [one for one in holders if isinstance(one, FunctionType) and reach.is_own(one)]
        if not any(_uses(function, _READING) for function in functions):
            return {}
        named = [(one, label, name) for one in holders for label, name in _names(one, reach)]
    writers = [function for function in functions if _writes(function)]
    written = {word for writer in writers for word in writer.__code__.co_names}
    writing = set(map(id, writers))
    outputs = {name for one, label, name in named if id(one) in writing or label[1:] in written}
    folders = {Path(), *(Path(f.__globals__.get("__file__") or "x").parent for f in functions)}
    paths = {folder / name for _, _, name in named if name not in outputs for folder in folders}
    files = sorted({path.resolve() for path in paths if path.suffix and os.path.isfile(path)})
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def _uses(function: FunctionType, beginnings: tuple[str, ...]) -> bool:
    return any(name.startswith(beginnings) for name in function.__code__.co_names)


def _writes(function: FunctionType) -> bool:
    opens_to_write = not {"a", "w", "ab", "wb"}.isdisjoint(function.__code__.co_consts)
    return _uses(function, _WRITING) or (opens_to_write and _uses(function, ("open",)))


def _names(value: Any, reach: Reach) -> Iterator[tuple[str, str]]:
    """The text and the paths that a function or an object holds, each with its label."""
    links = list(reach.links(value))
    if isinstance(value, FunctionType) and reach.is_own(value):
        links += [("", constant) for constant in _constants(value.__code__)]
    for label, one in links:
        if isinstance(one, str | Path):
            yield label, str(one)


def _constants(code: CodeType) -> Iterator[Any]:
    for constant in code.co_consts:
        yield from _constants(constant) if isinstance(constant, CodeType) else [constant]
