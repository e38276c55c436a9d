"""Pickling work for other processes, so that what shares memory here shares it there."""

import functools
import io
import sys
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np

from netevo.introspection.reach import CACHED_FUNCTION


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, *recipe: Any) -> None:
        self._recipe = recipe

    def __reduce__(self) -> Any:
        return self._recipe


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Gives a module and its functions one dict of globals.

    cloudpickle gives them two, so `helper.count` would not see what `helper.bump()` does.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._empty: dict[int, _Call] = {}
        registered = cloudpickle.list_registry_pickle_by_value() & sys.modules.keys()
        self._by_value = {"__main__", *registered}
        for name in registered:
            module = sys.modules[name]
            empty = self._empty[id(module)] = _Call(ModuleType, (name,))
            origin = {key: getattr(module, key, None) for key in ("__file__", "__package__")}
            self.globals_ref[id(vars(module))] = _Call(_namespace, (empty, origin))

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and _is_window(value):
            offset = value.ctypes.data - value.base.ctypes.data  # type: ignore[union-attr]
            return np.ndarray, (value.shape, value.dtype, value.base, offset, value.strides)
        if isinstance(value, CACHED_FUNCTION) and value.__module__ in self._by_value:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is functools.cached_property:  # it holds a lock
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        if id(value) not in self._empty:
            return super().reducer_override(value)
        members = {name: one for name, one in vars(value).items() if name != "__builtins__"}
        return _itself, (self._empty[id(value)],), members


def _is_window(array: Any) -> bool:
    """Whether writing to it changes another array, which a plain copy would not."""
    base = array.base
    is_view = type(base) is np.ndarray and base.flags.c_contiguous and not base.dtype.hasobject
    return bool(is_view and array.flags.writeable and array.size)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _namespace(module: ModuleType, origin: dict[str, Any]) -> dict[str, Any]:
    vars(module).update(origin)
    return vars(module)


def _itself(module: ModuleType) -> ModuleType:
    return module


def pack(value: object) -> bytes:
    """Pickle a value, with any code that a worker could not import."""
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()
