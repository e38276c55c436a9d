"""Telling the user's own code, which is followed, from a library's, which is not."""

import os
import sys
from collections.abc import Container
from types import FunctionType, ModuleType
from typing import Any

_BUNDLED = "netevo_plugins"  # installed as a library, but treated as anyone's plugin is
_STANDARD = (os.path.dirname(os.__file__), "<frozen", "built-in", "frozen")


def package_of(value: Any) -> str:
    """The top-level package of a module, or of the module that defines a value."""
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0]


def is_own_file(file: str, package: str, homes: Container[str]) -> bool:
    """Whether it is of a package that holds the hooks (`homes`), or is not installed at all."""
    is_installed = "-packages" in file or file.startswith(_STANDARD)
    return package in homes or package == _BUNDLED or not is_installed


def is_own(value: Any, homes: Container[str]) -> bool:
    """Whether a function, class or module is the user's."""
    if isinstance(value, FunctionType):
        code, space = value.__code__, value.__globals__
        if code.co_qualname.startswith("__") and code.co_qualname == code.co_name:
            return False  # a method that attrs wrote
    else:
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        space = getattr(module, "__dict__", None) or {"__name__": value.__module__}
    # Not the code's own file name, which is lost on the way to a worker.
    package, file = str(space.get("__name__")).partition(".")[0], space.get("__file__")
    if package in ("netevo", "numpy") or (package in sys.stdlib_module_names and not file):
        return False
    return is_own_file(file or "", package, homes)


def helper_function(value: Any, home: str) -> FunctionType | None:
    """The Python function behind a value, if it is the plugin's own code, to compile with it."""
    if package_of(type(value)) == "numba":
        value = getattr(value, "py_func", None)
    if not isinstance(value, FunctionType):
        return None
    return value if is_own_file(value.__code__.co_filename, package_of(value), [home]) else None
