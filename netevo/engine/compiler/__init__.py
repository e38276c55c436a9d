"""Compiling the engine's routines and plugins' hooks with numba. Imported only on a cache miss."""

import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba.core import errors, types
from numba.core.compiler_lock import global_compiler_lock

from netevo.engine.compiler import link
from netevo.engine.compiler.calls import abi_type
from netevo.engine.compiler.diagnosis import explain
from netevo.engine.compiler.fidelity import PIPELINES
from netevo.engine.compiler.translate import ENGINE, Translator
from netevo.engine.native import Object, Uncompilable, signature_of
from netevo.engine.network import Column, Network
from netevo.engine.node_view import NodeView, OwnColumn, ThisNode
from netevo.engine.source import Reading


@global_compiler_lock
def compile_engine_function(function: Callable[..., Any], symbol: str) -> Object:
    assert isinstance(function, FunctionType)
    signature = signature_of(function)
    arguments = tuple(abi_type(kind, ENGINE.struct_type) for kind in signature.arguments)
    result = abi_type(signature.result, ENGINE.struct_type)
    return link.emit(ENGINE.unit(function).compile(arguments, result), symbol)


@global_compiler_lock
def compile_hook(reading: Reading, names: tuple[str, ...], is_weight: bool, symbol: str) -> Object:
    """Compile a hook, to be called as (mechanism, net, node) whichever of those it takes."""
    translator = Translator(reading.home, PIPELINES[is_weight])
    mechanism = translator.shape_type(reading.shape, OwnColumn if is_weight else Column)
    net = ENGINE.struct_type(NodeView if is_weight else Network)
    node = ENGINE.struct_type(ThisNode) if is_weight else types.int64
    passed = ", ".join(["mechanism"] * (reading.owner is not None) + list(names))
    body = f"return hook({passed})" if is_weight else f"hook({passed})"
    scope = {"hook": reading.function}
    exec(f"def entry(mechanism, net, node): {body}", scope)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", errors.NumbaWarning)
            entry = translator.unit(scope["entry"])
            compiled = entry.compile((mechanism, net, node), types.float64 if is_weight else None)
        return link.emit(compiled, symbol)
    except Exception as error:  # numba reports what it cannot compile in many ways
        function, cause = [*translator.failures, (reading.function, error)][0]
        raise Uncompilable(explain(function, cause, reading)) from error
