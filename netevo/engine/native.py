"""Machine code: cached on disk, loaded without importing numba, and called through ctypes.

Importing numba takes longer than most runs, so a warm start needs only llvmlite's loader.
"""

import ctypes
import hashlib
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from netevo.engine.interrupts import interruptible
from netevo.engine.structs import Struct
from netevo.errors import NetevoError

log = logging.getLogger("netevo")
# Status codes of numba's calling convention: int f(result *, exception **, arguments...).
SUCCESS = (0, -2)
PYTHON_ERROR = -1
_lock = threading.RLock()
_addresses: dict[str, int] = {}


class Uncompilable(Exception):
    """A hook has to run as plain Python. The message says why, and where."""


class Object(NamedTuple):
    """An object file. `portable` says that it holds no address of this process."""

    code: bytes
    needs_numba: bool
    portable: bool


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NETEVO_CACHE_DIR") or user_cache_path("netevo"))


@cache
def target_machine() -> Callable[[], Any]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    cpu, features = _processor()
    return lambda: target.create_target_machine(cpu, features, opt=2, jit=True)


@cache
def _processor() -> tuple[str, str]:
    import llvmlite.binding as llvm

    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def _loader() -> Any:
    import llvmlite.binding as llvm

    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine()())


@cache
def _environment() -> bytes:
    """Whatever, besides a function's own source, decides its machine code."""
    versions = [metadata.version(package) for package in ("numba", "llvmlite", "numpy")]
    digest = hashlib.sha256(repr((sys.version, versions, _processor())).encode())
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.digest()


def _cache_file(key: str) -> Path:
    return cache_folder() / f"{hashlib.sha256(_environment() + key.encode()).hexdigest()[:32]}.o"


def warm_up(functions: list[Callable[..., Any]]) -> None:
    """Fill the cache at the first run, so that no later choice of values waits for the compiler."""
    for function in functions:
        if loaded(key_of(function)) is None:
            engine_address(function)


def loaded(key: str) -> int | None:
    return _addresses.get(key)


def address(key: str, build: Callable[[str], Object], portable: bool = True) -> int:
    """The address of a function's code. `build(symbol)` runs only if no cache has it."""
    with _lock:
        if key not in _addresses:
            import llvmlite.binding as llvm

            file = _cache_file(key)
            symbol = f"netevo_{file.stem}"
            found = _read(file) if portable else None
            if found is None:
                _announce()
                # LLVM calls back into Python, where a KeyboardInterrupt would be swallowed.
                found = interruptible(lambda: build(symbol))
                if portable and found.portable:
                    _write(file, found)
            if found.needs_numba:
                from netevo.engine.compiler import link

                link.start_runtime()
            _loader().add_object_file(llvm.ObjectFileRef.from_data(found.code))
            _loader().finalize_object()
            _addresses[key] = _loader().get_function_address(symbol)
        return _addresses[key]


@cache
def _announce() -> None:
    log.warning("compiling to machine code, which takes a few seconds the first time")


def _read(file: Path) -> Object | None:
    with suppress(OSError):
        content = file.read_bytes()
        checksum, body = content[:32], content[32:]
        if hashlib.sha256(body).digest() == checksum:
            return Object(body[1:], bool(body[0]), True)
    return None


def _write(file: Path, built: Object) -> None:
    from netevo.io.files import whole_file

    body = bytes([built.needs_numba]) + built.code
    with suppress(OSError, NetevoError):  # without a cache, runs are only slower to start
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with whole_file(file) as temporary:
            temporary.write_bytes(hashlib.sha256(body).digest() + body)


class Signature:
    """How a function with annotated arguments is called by address, in either direction."""

    def __init__(self, arguments: list[Any], result: Any) -> None:
        self.arguments = [getattr(kind, "__origin__", kind) for kind in arguments]
        self.result = result
        plain = {float: ctypes.c_double, str: ctypes.c_char_p}
        self._slot: Any = plain.get(result, ctypes.c_int64)
        self.prototype = ctypes.CFUNCTYPE(
            ctypes.c_int,
            ctypes.c_void_p,
            ctypes.c_void_p,
            *(plain.get(kind, ctypes.c_int64) for kind in self.arguments),
        )

    def call(self, code: int, *arguments: Any) -> Any:
        slot, exception = self._slot(), ctypes.c_void_p()
        values = (ctypes.addressof(a) if isinstance(a, Struct) else a for a in arguments)
        status = self.prototype(code)(ctypes.byref(slot), ctypes.byref(exception), *values)
        if status == PYTHON_ERROR:
            raise _pending.__dict__.pop("error")
        if status not in SUCCESS:
            from netevo.engine.compiler.exceptions import raise_again

            raise_again(status, exception.value or 0)
        return bool(slot.value) if self.result is bool else slot.value

    def callback(self, function: Callable[..., Any]) -> Any:
        """`function` as C code. An exception travels up through compiled frames to `call`."""

        def enter(slot: int, _: int, *arguments: Any) -> int:
            try:
                result = function(*arguments)
                if self.result in (int, float, bool):
                    self._slot.from_address(slot).value = result
            except BaseException as error:
                _pending.error = error
                return PYTHON_ERROR
            return 0

        return self.prototype(enter)


_pending = threading.local()


@cache
def signature_of(function: Callable[..., Any]) -> Signature:
    *arguments, result = get_type_hints(function).values()
    return Signature(arguments, result)


def key_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def engine_address(function: Callable[..., Any]) -> int:
    """The address of one of the engine's own functions."""

    def build(symbol: str) -> Object:
        from netevo.engine.compiler import compile_engine_function

        built: Object = compile_engine_function(function, symbol)
        return built

    return address(key_of(function), build)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call the compiled form of one of the engine's own functions."""
    return signature_of(function).call(engine_address(function), *arguments)


def address_of(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0
