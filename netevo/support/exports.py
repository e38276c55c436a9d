"""A package's public names, from the one list that editors and type checkers read too."""

import ast
from collections.abc import Callable
from importlib import import_module
from typing import Any


def of(spec: Any) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """`__all__`, `__getattr__` and `__dir__` for the module with this `__spec__`.

    Its public names are those that it imports as `from module import name as name`. One that it
    imports only under `TYPE_CHECKING` is imported when it is first asked for.
    """
    modules = {
        alias.name: str(node.module)
        for node in ast.walk(ast.parse(spec.loader.get_source(spec.name)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname == alias.name and not alias.name.startswith("_")
    }

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {spec.name!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return sorted(modules), get, lambda: list(modules)
