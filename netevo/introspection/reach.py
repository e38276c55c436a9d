"""Everything that some functions can get at: their objects, classes, globals and closures."""

import enum
import functools
import importlib
import importlib.util
import inspect
import io
import numbers
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any

import numpy as np

from netevo.contract.hooks import hook_attributes
from netevo.contract.loading import FILE_MODULE
from netevo.contract.parts import Part
from netevo.introspection import holders
from netevo.introspection.bytecode import WHOLESALE, scan
from netevo.introspection.holders import SCALARS, Holder, container_holders
from netevo.introspection.ownership import is_own, is_own_file, package_of
from netevo.introspection.sealed import Sealed
from netevo.introspection.stack import FILLING_METHODS
from netevo.support.generators import is_generator

# Objects of these packages are output or machinery, and never a model's state.
DEVICES = {
    *("_io", "io", "gzip", "tempfile", "logging", "pathlib", "os", "sqlite3"),
    *("_thread", "threading", "multiprocessing", "concurrent", "contextvars", "_contextvars"),
    *("matplotlib", "mpl_toolkits", "tqdm", "rich", "IPython", "ipywidgets", "h5py"),
    *("unittest", "_pytest", "typing", "pluggy", "netevo"),
}
# Objects of these packages keep everything in attributes, so they can be put back in place.
TRANSPARENT = {"types", "argparse", "collections", "queue", "networkx"}
CONTAINERS = (dict, set, np.ndarray, *holders.SEQUENCES)
_CONTAINER_PACKAGES = ("builtins", "collections", "numpy", "array")
LARGE = 200
CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "__attrs_post_init__"}
_OPERATORS = {
    f"__{name}__"
    for name in (
        *("call", "getitem", "setitem", "delitem", "missing", "contains", "len", "bool", "iter"),
        *("next", "enter", "exit", "getattr", "get", "set", "add", "iadd", "sub", "isub", "mul"),
        *("float", "int", "index", "lt"),
    )
}
_WRAPPERS: tuple[tuple[Any, tuple[str, ...]], ...] = (
    (MethodType, ("__self__", "__func__")),
    (staticmethod | classmethod, ("__func__",)),
    (property, ("fget", "fset")),
    (functools.cached_property, ("func",)),
    (functools.partial | functools.partialmethod, ("func", "args", "keywords")),
    (np.vectorize, ("pyfunc",)),
)
CACHED_FUNCTION = type(functools.cache(len))

# A link's label is a whole path, or begins with one of these and extends its owner's.
_RELATIVE = (".", "[")
Link = tuple[str, Any]


class Reach:
    """A walk from named roots. It follows only the attributes that the code names.

    Hook state, fingerprints and the theory's audit all see a plugin through this walk.
    `on_holder` is called before a holder is first read. With `constructors`, every class's are
    followed, and not only those of a class that the code names.

    Attributes:
        holders: The views of all that can change, by path.
        objects: What each path leads to. `paths` has the first path of each object, by id.
        sealed: The objects that can only be copied whole, by path.
        pinned: The ids of the objects that are held by something that cannot be given another.
        skips_data: Whether it stays out of large tables of plain values, and out of the user's
            records: containers that the code fills and never reads.
    """

    skips_data = True

    def __init__(
        self,
        roots: Iterable[Link],
        on_holder: Callable[[Holder], object] = lambda _: None,
        constructors: bool = False,
    ) -> None:
        self.holders: dict[str, Holder] = {}
        self.objects: dict[str, Any] = {}
        self.paths: dict[int, str] = {}
        self.sealed: dict[str, Any] = {}
        self.pinned: set[int] = set()
        self.generators: list[Any] = []
        self.mentioned = {"every"}  # the engine reads this one
        self.assigned: set[str] = set()
        self._popped: set[str] = set()
        self._only_filled: dict[str, bool] = {}
        self._words: set[str] = set()
        self._constructors, self._built = constructors, set[int]()
        self._on_holder, self._keys = on_holder, set[Any]()
        self._waiting: deque[Link] = deque()
        self._by_name: list[Link] = []
        roots = list(roots)
        self._homes = {package_of(getattr(root, "__func__", root)) for _, root in roots}
        self._homes = {*self._homes.difference(sys.stdlib_module_names), "__main__"}
        for path, root in roots:
            self._meet(path, root)
        self._walk()

    def _walk(self) -> None:
        while self._waiting:
            while self._waiting:
                self._enter(*self._waiting.popleft())
            for path, value in self._by_name:  # code that was met later may name more of them
                self._follow(path, value)

    def _meet(self, path: str, value: Any) -> None:
        if type(value) in SCALARS or (type(value) is tuple and is_flat(value)):
            return
        while self.objects.setdefault(path, value) is not value:
            path += "'"
        if id(value) not in self.paths:
            self.paths[id(value)] = path
            self._waiting.append((path, value))

    def _enter(self, path: str, value: Any) -> None:
        if type(value) in (dict, list):
            self._on_holder(holders.Tree(value))  # first, since a run may have changed its size
            self._on_holder(container_holders(value)[0])
        if self.skips_data and _is_large_table(value):
            self._hold(path + "[]", holders.Tree(value))
            return
        if isinstance(value, io.IOBase):
            self._by_name.append((path, value))
        elif is_generator(value):
            self.generators.append(value)
        elif self.is_sealed(value):
            self.sealed[path] = value
        elif isinstance(value, ModuleType | type) or self.has_attributes(value):
            self._by_name.append((path, value))
        self._follow(path, value)

    def _follow(self, path: str, value: Any) -> None:
        for label, holder in self._holders(value):
            self._hold(_join(path, label), holder)
        if isinstance(value, FunctionType) and self.is_own(value):
            self._note_names(value)
        is_fixed = not isinstance(value, (*CONTAINERS, FunctionType, ModuleType, type))
        is_fixed = is_fixed and not self.has_attributes(value)
        for label, child in self.links(value, scalars=False):
            if is_fixed:
                self.pinned.add(id(child))
            if isinstance(child, type) and not label.endswith("__class__"):
                self._built.update(map(id, child.__mro__))  # code that names a class may build one
            self._meet(_join(path, label), child)

    def _hold(self, path: str, holder: Holder) -> None:
        if holder.key not in self._keys:
            self._keys.add(holder.key)
            self._on_holder(holder)
            while self.holders.setdefault(path, holder) is not holder:
                path += "'"

    def _note_names(self, function: FunctionType) -> None:
        found = scan(function.__code__)
        self.mentioned |= found.mentioned
        self.assigned |= found.assigned_attributes | found.texts
        self._words |= found.words
        self._popped |= found.popped
        for (owner, name), fills in found.fields.items():
            base = function.__globals__.get(owner)
            if not isinstance(base, ModuleType) or self.is_own(base):
                self._only_filled[name] = self._only_filled.get(name, True) and fills

    def is_own(self, value: Any) -> bool:
        """Whether a function, class or module is the user's, and not a library's."""
        return is_own(value, self._homes)

    @property
    def is_wholesale(self) -> bool:
        """Whether the code may reach names that it does not spell out."""
        return not self._words.isdisjoint(WHOLESALE)

    def has_attributes(self, value: Any) -> bool:
        """Whether the walk looks into an object's attributes."""
        kind = type(value)
        if isinstance(value, enum.Enum | type) or kind.__module__ == "builtins":
            return False
        return package_of(kind) in TRANSPARENT or self.is_own(kind)

    def is_sealed(self, value: Any) -> bool:
        """Whether an object may change, and can only be copied whole."""
        if isinstance(value, (*CONTAINERS, tuple, frozenset)) or self.has_attributes(value):
            return False
        package = package_of(type(value))
        if package in ("builtins", "_csv", "csv"):
            return isinstance(value, Iterator)
        if package in DEVICES or isinstance(value, numbers.Number | np.generic | enum.Enum):
            return False
        is_code = isinstance(value, type | np.ufunc) or inspect.isroutine(value)
        return not (is_code or is_wrapper(value) or is_generator(value))

    def is_read(self, holder: Holder, name: Any) -> bool:
        """Whether the code can read this entry of a holder, so that later steps depend on it."""
        if not isinstance(holder, holders.ObjectAttributes | holders.ClassAttributes):
            return True
        return name in self.mentioned or self.is_wholesale or self.is_foreign(holder.target)

    def is_popped(self, path: str, value: Any) -> bool:
        """Whether this is a set whose order the code depends on. No copy has the same order."""
        if not (isinstance(value, set) and self._popped):
            return False
        paths = [path, *(other for other, one in self.objects.items() if one is value)]
        return not self._popped.isdisjoint(["", *(one.rpartition(".")[2] for one in paths)])

    def is_foreign(self, value: Any) -> bool:
        """Whether a library's code, which is not followed, works on an object's attributes."""
        bases = () if isinstance(value, type | FunctionType) else type(value).__mro__
        return any(package_of(base) in TRANSPARENT for base in bases)

    def _holders(self, value: Any) -> Iterator[tuple[str, Holder]]:
        for holder in container_holders(value):
            yield "[]", holder
        if isinstance(value, io.IOBase) and not value.closed and value.seekable():
            if not value.writable() or self.mentioned & {"read", "readline"}:
                yield "[]", holders.Position(value)
        elif isinstance(value, CACHED_FUNCTION) and self.is_own(_wrapped(value)):
            yield "[]", holders.Cache(value)
        elif isinstance(value, FunctionType) and self.is_own(value):
            yield from self._variables(value)
            yield ".", holders.ObjectAttributes(value)
            yield ".<defaults>", holders.Defaults(value)
        elif isinstance(value, ModuleType) and self.is_own(value):
            space = vars(value)
            for name in sorted(self.assigned | (self.mentioned & space.keys())):
                yield _global_path(space, name), holders.Global(space, name)
        elif isinstance(value, type) and self.is_own(value):
            yield ".", holders.ClassAttributes(value)
        elif self.has_attributes(value):
            yield ".", holders.ObjectAttributes(value)

    def _variables(self, function: FunctionType) -> Iterator[tuple[str, Holder]]:
        code, space = function.__code__, function.__globals__
        found = scan(code)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            yield f".{name}", holders.ClosureCell(cell, name)
        names = found.assigned_variables | (found.variables.keys() & space.keys())
        if "globals" in found.variables:
            names |= {text for text in code.co_consts if isinstance(text, str)}
        for name in sorted(names.difference(code.co_freevars, code.co_cellvars)):
            yield _global_path(space, name), holders.Global(space, name)

    def links(self, value: Any, scalars: bool = True) -> Iterator[Link]:
        """What a value leads to. Without `scalars`, a container of nothing else may be skipped."""
        if isinstance(value, dict | MappingProxyType):
            if scalars or not (is_flat(value.values()) and is_flat(value)):
                yield from _entries(value)
        elif isinstance(value, (*holders.SEQUENCES, tuple, set, frozenset, np.ndarray)):
            items = value
            if isinstance(value, np.ndarray):
                items = value.ravel().tolist() if value.dtype.hasobject else ()
            if scalars or not is_flat(items):
                yield from ((f"[{number}]", item) for number, item in enumerate(items))
        if factory := isinstance(value, dict) and getattr(value, "default_factory", None):
            yield ".default_factory", factory
        if isinstance(value, FunctionType) and self.is_own(value):
            yield from self._function_links(value)
        elif isinstance(value, ModuleType | type):
            yield from self._definition_links(value) if self.is_own(value) else ()
        elif self.has_attributes(value):
            yield from self._named(holders.attributes_of(value), self.is_foreign(value))
            yield f"{type(value).__name__}.__class__", type(value)
        else:
            yield from self._wrapper_links(value)

    def _function_links(self, function: FunctionType) -> Iterator[Link]:
        found = scan(function.__code__)
        for label, holder in self._variables(function):
            for name, child in holder.read().items():
                is_read = name in found.variables or name == "__class__"
                is_read |= "globals" in found.variables
                if is_read and not (found.variables.get(name) and self._is_record(child)):
                    yield label, child
        for name, child in holders.Defaults(function).read().items():
            if not (found.arguments[name] and self._is_record(child)):
                yield f".{name}", child
        yield from self._named(vars(function))
        for name in sorted(found.imports):
            for module in self._imported(name, function.__globals__.get("__package__")):
                yield module.__name__, module

    def _imported(self, name: str, package: str | None) -> Iterator[ModuleType]:
        """The user's modules that an `import` inside a function brings in."""
        with suppress(Exception):  # the hook will report it, if it ever gets there
            name = importlib.util.resolve_name(name, package)
            top = name.partition(".")[0]
            spec = None if top in sys.modules else importlib.util.find_spec(top)
            if spec and not is_own_file(spec.origin or "<frozen", top, self._homes):
                return
            if self.is_own(first := importlib.import_module(top)):
                yield from (first, importlib.import_module(name))

    def _definition_links(self, value: ModuleType | type) -> Iterator[Link]:
        if isinstance(value, ModuleType):
            space = vars(value)
            yield from ((_global_path(space, n[1:]), v) for n, v in self._named(space))
            return
        is_built = self._constructors or id(value) in self._built
        members = vars(value)
        special = self._operators(members) | (CONSTRUCTORS if is_built else set())
        yield from self._named(members)
        for name in sorted(members.keys() & (special | self.assigned)):
            if name in special or isinstance(members[name], property):
                yield f".{name}", members[name]
        for field in members.get("__attrs_attrs__", ()) if is_built else ():
            yield f".<{field.name}>", getattr(field.default, "factory", None)
        yield from ((f"{base.__name__}.__class__", base) for base in value.__bases__)

    def _operators(self, members: Mapping[str, Any]) -> set[str]:
        """The special methods that code may call without naming them."""
        return _OPERATORS

    def _named(self, members: Mapping[str, Any], all_read: bool = False) -> Iterator[Link]:
        for name in sorted(members if all_read or self.is_wholesale else self.mentioned):
            if name not in members or (name.startswith("__") and name not in self.mentioned):
                continue
            if not (self._only_filled.get(name) and self._is_record(members[name])):
                yield f".{name}", members[name]

    def _is_record(self, value: Any) -> bool:
        """Whether a filled value can be skipped. Not if `add` on an item may run user code."""
        is_plain = isinstance(value, CONTAINERS) and package_of(type(value)) in _CONTAINER_PACKAGES
        if not (self.skips_data and is_plain):
            return False
        items = value.values() if isinstance(value, dict) else value
        first = None if isinstance(value, np.ndarray) else next(iter(items), None)
        return package_of(type(first)) in _CONTAINER_PACKAGES or not any(
            hasattr(first, name) for name in (*FILLING_METHODS, "__setitem__")
        )

    def _wrapper_links(self, value: Any) -> Iterator[Link]:
        for kind, names in _WRAPPERS:
            if isinstance(value, kind):
                yield from ((f".{name}", getattr(value, name)) for name in names)
                return
        if isinstance(value, BuiltinMethodType | MethodWrapperType):
            if not (self.skips_data and value.__name__ in FILLING_METHODS):
                yield ".__self__", value.__self__
        elif function := _wrapped(value):
            yield ".__wrapped__", function
        elif isinstance(value, Iterator) and self.is_sealed(value):
            copy = Sealed.of(value, self.knows)
            yield from ((f"[{n}]", item) for n, item in enumerate(copy.shared if copy else ()))

    def knows(self, value: Any) -> bool:
        """Whether the walk has met this object."""
        return id(value) in self.paths


def roots(parts: Iterable[Part], hooks: Iterable[str] | None = None) -> list[Link]:
    """Where a walk starts: the mechanisms and their hooks, by default all of them."""
    found: list[Link] = []
    for part in parts:
        found.append((part.name, part.mechanism))
        for name in hook_attributes(part.kind):
            if hooks is None or name in hooks:
                hook = part.hook(name)
                found.append((f"{part.name}.{name}", getattr(hook, "__func__", hook)))
    return found


def is_wrapper(value: Any) -> bool:
    """Whether it stands in for a function, as a method, a property or a cache does."""
    return any(isinstance(value, kind) for kind, _ in _WRAPPERS) or bool(_wrapped(value))


def _wrapped(value: Any) -> Any:
    """The function that a decorator, such as numba's or a cache, stands in for."""
    own = getattr(value, "__dict__", {})
    return own.get("py_func") or own.get("__wrapped__")


def _is_large_table(value: Any) -> bool:
    if type(value) not in (dict, list) or len(value) < LARGE:
        return False
    inner = value.values() if type(value) is dict else value
    return not (is_flat(inner) and is_flat(value)) and bool(holders.plain_pickle(value))


def _entries(entries: Mapping[Any, Any]) -> Iterator[Link]:
    for number, (key, value) in enumerate(entries.items()):
        if type(key) in SCALARS or (type(key) is tuple and is_flat(key)):
            yield f"[{key!r}]", value
        else:
            yield from ((f"[key {number}]", key), (f"[value {number}]", value))


def is_flat(values: Iterable[Any]) -> bool:
    """Whether they are all numbers, text or the like."""
    return SCALARS.issuperset(map(type, values))


def _global_path(space: Mapping[str, Any], name: str) -> str:
    module = str(space.get("__name__")).removeprefix(FILE_MODULE).strip("_")
    return f"{module}.{name}"


def _join(path: str, label: str) -> str:
    return path + label if label.startswith(_RELATIVE) else label.removesuffix(".__class__")
