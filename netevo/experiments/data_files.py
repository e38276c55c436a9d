"""The files that hooks and measures open during a sweep, whose contents no fingerprint has seen."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from netevo.introspection.ownership import is_own_file

# A path, with the digest of what was read, or None if it was opened for writing.
Opening = tuple[str, str | None]
_listeners: dict[object, tuple[set[Opening], Collection[str]]] = {}


@contextmanager
def noting_files(homes: Collection[str]) -> Iterator[set[Opening]]:
    """Gather what the user's code, or that of the packages `homes`, opens during the block."""
    _listen()
    _listeners[key := object()] = set(), homes
    try:
        yield _listeners[key][0]
    finally:
        del _listeners[key]


def changed_file(opened: Collection[Opening]) -> str | None:
    """One that is not as it was read. A file that the code also writes is an output."""
    outputs = {path for path, digest in opened if digest is None}
    inputs = ((path, digest) for path, digest in opened if path not in outputs)
    # One that is missing may be on the workers' machines only.
    return next((path for path, digest in inputs if _digest(path) not in (digest, "")), None)


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int):
        for opened, homes in list(_listeners.values()):
            if _is_for_user(sys._getframe().f_back, homes):
                path, here = Path(os.fsdecode(arguments[0])).absolute(), Path.cwd()
                name = str(path.relative_to(here) if path.is_relative_to(here) else path)
                if arguments[2] & (os.O_WRONLY | os.O_CREAT):
                    opened.add((name, None))
                elif digest := _digest(name):
                    opened.add((name, digest))


def _is_for_user(frame: FrameType | None, homes: Collection[str]) -> bool:
    """Whether the user's code asked, and not the sweep itself or an import."""
    while frame:
        name, file = (str(frame.f_globals.get(key, "")) for key in ("__name__", "__file__"))
        if name.startswith((str(__package__), "importlib._bootstrap")):
            return False
        package = name.partition(".")[0]
        has_source = file or name == "__main__"
        if package != "netevo" and has_source and is_own_file(file, package, homes):
            return True
        frame = frame.f_back
    return False


def _digest(path: str) -> str:
    """Empty for what is not a readable file with contents, such as a pipe."""
    try:
        status = os.stat(path)
        version = status.st_ino, status.st_size, status.st_mtime_ns
        return _read_digest(path, version) if status.st_size and os.path.isfile(path) else ""
    except OSError:
        return ""


@lru_cache(maxsize=1024)
def _read_digest(path: str, version: object) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
