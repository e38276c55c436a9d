"""All that a hook's code can reach: what it may call, read and change, on any of its branches.

Nothing is run. Where the code does not show what happens, the answer errs towards "it may".
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from netevo.contract.fields import Kernel, NodeState
from netevo.contract.parts import argument_names
from netevo.core.network import Network
from netevo.introspection.bytecode import helper_function, package_of, resolve, scan
from netevo.introspection.uses import Use, uses

# Listed this way round, so that a new method of `net` counts as a change until it is added here.
_LOOKS = {
    *("step", "stage_step", "node_count", "edge_count", "simple", "directed"),
    *("degree", "in_degree", "out_degree", "age", "birth_number", "ends", "has_edge"),
    *("neighbors", "successors", "predecessors", "edges_of", "count_skip", "count_redraw"),
    *("random_node", "random_edge", "random_edge_of", "random_neighbor"),
    *("random", "normal", "round", "pick", "pick_many", "pick_edge"),
}
_CHANGES = {name for name in dir(Network) if name[0] != "_" and name not in _LOOKS} | {"_core"}
# These know no method of `net`, so they can call one only if they are given its name.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "igraph", "attr", "attrs", "netevo"}
_INERT = {"_io", "_csv", "logging", "pathlib", "random", "re", "numpy", "scipy", "igraph", "netevo"}
_BY_NAME = {"getattr", "attrgetter", "methodcaller", "getmembers", "__getattribute__", "__dict__"}
_ANYTHING = {"eval", "exec", "locals", "globals", "vars", "_getframe", "currentframe"}
_IMPORTS = {"import_module", "__import__", "modules"}
_RECORDS = ("append", "extend")
_MUTATORS = {
    *(name for kind in (list, dict, set, deque) for name in dir(kind) if name[0] != "_"),
    *("fill", "put", "partition", "resize", "at", "copyto", "putmask", "place", "fill_diagonal"),
    *("shuffle", "heappush", "heappop", "heapify", "insort", "setitem", "__setitem__"),
} - {*dir(frozenset), *dir(tuple), *dir(Mapping)}
_WRAPPED = ("__func__", "__wrapped__", "py_func", "fget", "fset", "func", "args", "keywords")
_WRAPPERS = (MethodType, staticmethod, classmethod, property, functools.cached_property)
_PARTIALS = (functools.partial, functools.partialmethod)
_CONSTANTS = (int, float, complex, str, bytes, type(None), np.generic, range, Kernel)
_CONTAINERS = (tuple, list, set, frozenset, deque, dict)
_MUTABLE = (NodeState, np.ndarray, list, dict, set, deque)
_BUILDERS = {"__new__", "__init__", "__post_init__", "__attrs_post_init__"}
_NEVER_GIVEN_NET = {
    *("__repr__", "__eq__", "__ne__", "__hash__", "__getstate__", "__setstate__"),
    *("__replace__", "__annotate__", "__annotate_func__"),
}


class Reach:
    """One hook, with every helper, method and object that it can get to.

    `reads` and `writes` map places to their names. A place is a node state, an object that can be
    changed in place, or a variable or attribute that can be assigned.
    """

    def __init__(self, hook: Callable[..., Any]) -> None:
        self.attributes: set[str] = set()
        self.reads: dict[Hashable, str] = {}
        self.writes: dict[Hashable, str] = {}
        self._home = package_of(getattr(hook, "__func__", hook))
        self._uses: set[Use] = set()
        self._assigned: set[str] = set()
        self._in_place = False
        self._names: set[str] = set()  # of the library functions that it reaches
        self._unknown: list[str] = []
        self._seen: dict[tuple[str, int], Any] = {}
        self._holders: dict[int, Any] = {}
        self._take("", hook)
        size = 0
        while size < (size := len(self._seen) + len(self.attributes)):
            for holder in list(self._holders.values()):
                self._open(holder)
        self._note_objects()
        own = getattr(getattr(hook, "__code__", None), "co_varnames", ())
        wrapped = "net" in argument_names(hook) and "net" not in own
        self.hands_on_net = wrapped or any(use.names == ("net",) for use in self._uses)

    @property
    def asked_of_net(self) -> set[str]:
        return {use.names[1] for use in self._uses if use.names[0] == "net" and use.names[1:]}

    @property
    def change(self) -> str | None:
        """A call that plainly changes the network."""
        return min((f"net.{name}" for name in self.asked_of_net & _CHANGES), default=None)

    def doubt(self, net_is_loose: bool) -> str | None:
        """Why the hook may change the network all the same, if `net` can go by other names."""
        names = self._names | self.attributes
        if hidden := (self._names & _ANYTHING) | (self.asked_of_net - _LOOKS):
            return f"uses {min(hidden)}"
        if not net_is_loose:
            return None
        of_others = {n for use in self._uses for n in use.names[1 + (use.names[0] == "self") :]}
        if calls := (of_others | self._names) & _CHANGES:
            return f"calls {min(calls)}"
        unseen = [*sorted(names & (_BY_NAME | _IMPORTS | _ANYTHING)), *self._unknown]
        return f"may hand net to {unseen[0]}" if unseen and self.hands_on_net else None

    def can_name(self, attribute: str) -> bool:
        return attribute in self.attributes or self._looks_up_by_name

    @property
    def _looks_up_by_name(self) -> bool:
        return bool(self._names & (_BY_NAME | _ANYTHING) or self.attributes & _BY_NAME)

    def _take(self, name: str, value: Any) -> None:
        """Follow a value. Its name is "" if it comes out of a container or a wrapper."""
        if isinstance(value, _CONSTANTS) or (name, id(value)) in self._seen:
            return
        self._seen[name, id(value)] = value
        if isinstance(value, MethodType | BuiltinMethodType):
            owner = value.__self__
            if not isinstance(owner, ModuleType):
                self._take("", owner)
        if isinstance(value, _CONTAINERS):
            self._take_all([*value, *value.values()] if isinstance(value, dict) else value)
        if isinstance(value, FunctionType):
            self._take_function(value)
        elif isinstance(value, _WRAPPERS + _PARTIALS) or _is_decorated(value):
            self._take_all([getattr(value, inner, None) for inner in _WRAPPED])
        elif not isinstance(value, NodeState):
            self._take_object(value)

    def _take_all(self, items: Iterable[Any]) -> None:
        if not all(issubclass(kind, _CONSTANTS) for kind in set(map(type, items))):
            for item in items:
                self._take("", item)

    def _take_object(self, value: Any) -> None:
        is_named = isinstance(value, type | ModuleType | BuiltinMethodType)
        source = value if is_named else type(value)
        if not self._is_own(source):
            self._note_library(source)
            if not is_named and _may_hide_code(value):
                self._unknown.append(f"what a {source.__name__} holds")
        if not is_named or self._is_own(source):
            self._holders[id(value)] = value

    def _is_own(self, source: Any) -> bool:
        """Whether a class or a module is the plugin's own, and not a library's."""
        package = package_of(source)
        if package == self._home:
            return True
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package not in {*_LIBRARIES, "None"} and "-packages" not in file

    def _note_library(self, value: Any) -> None:
        self._names.add(getattr(value, "__name__", ""))
        if package_of(value) not in {*_LIBRARIES, "None"}:  # a method in C has no module
            self._unknown.append(package_of(value))

    def _take_function(self, function: FunctionType) -> None:
        code = function.__code__
        if code.co_filename.startswith("<attrs"):
            return
        if package_of(function) == "netevo" or not helper_function(function, self._home):
            self._note_library(function)
            self._take("", getattr(function, "__wrapped__", None))
            self._take_all(list(getattr(function, "registry", {}).values()))  # singledispatch
            return
        found, used = scan(code), uses(code)
        self.attributes |= found.attributes | {n for u in used.variables for n in u.names[1:]}
        self._assigned |= found.stored
        self._uses |= used.variables
        self._in_place |= used.in_place
        self._holders[id(function)] = function
        self._unknown += [m for m in used.imported if m.partition(".")[0] not in _LIBRARIES]
        self._names |= set(code.co_names) & _BY_NAME if used.imported else set()
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

        def place(variable: str) -> Hashable:
            return id(cells.get(variable, function.__globals__)), variable

        self.writes |= {place(name): name for name in found.stored}
        for reference, value in resolve(function):
            first, last = reference.names[0], reference.names[-1]
            self.reads[place(first)] = first
            if first != "__class__":  # `super()`; the bases' methods are found through `self`
                self._take(last, value)
                self._take(first, function.__globals__.get(first) if first != last else None)
        self._take_all([*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()])

    def _open(self, holder: Any) -> None:
        """Follow each attribute of an object that the code could be asking for."""
        for space, name, value in _members(holder, self._is_own):
            is_special = name.startswith("__")
            if is_special and isinstance(value, FunctionType | staticmethod):
                builds = name in _BUILDERS and not isinstance(holder, type)
                wanted = not builds and name not in _NEVER_GIVEN_NET
            else:
                wanted = name in self.attributes or (self._looks_up_by_name and not is_special)
            if wanted:
                self.reads[space, name] = name
                self._take(name, value)
            if name in self._assigned:
                self.writes[space, name] = name

    def _note_objects(self) -> None:
        """Decide which of the node states, arrays and containers it reads, and which it writes."""
        ends = {use.names[-1] for use in self._uses}
        recorded = {u.names[-2] for u in self._uses if u.names[1:] and u.names[-1] in _RECORDS}
        changed = {use.names[-1] for use in self._uses if use.how == "stored"}
        changed |= {u.names[-2] for u in self._uses if u.names[1:] and u.names[-1] in _MUTATORS}
        objects = [(name, v) for (name, _), v in self._seen.items() if isinstance(v, _MUTABLE)]
        # A change to something without a known name may hit anything that goes by another one.
        blind = bool(changed - {n for n, _ in objects if n} or self._names & _MUTATORS)
        blind |= self._in_place or bool(self._unknown)
        for name, value in objects:
            place = state_place(name, value) if isinstance(value, NodeState) else id(value)
            hows = {use.how for use in self._uses if name in use.names[-2:]}
            has_views = isinstance(value, np.ndarray) and (value.ndim > 1 or "sliced" in hows)
            has_alias = not name or has_views or "other" in hows or self._looks_up_by_name
            if name in ends or name not in recorded:
                self.reads[place] = name or self.reads.get(place, "")
            if name in changed or (blind and has_alias):
                self.writes[place] = name or self.writes.get(place, "")


def state_place(name: str, state: NodeState) -> Hashable:
    return ("shared", name) if state.shared else id(state)


def _may_hide_code(value: Any) -> bool:
    """Whether a library's object may hold functions that are neither items nor attributes."""
    if isinstance(value, np.ndarray):
        return bool(value.dtype.hasobject)
    if isinstance(value, np.vectorize | defaultdict):
        return not isinstance(getattr(value, "default_factory", value), type | None)
    is_open = isinstance(value, (*_CONTAINERS, SimpleNamespace))
    return not is_open and package_of(type(value)) not in _INERT


def _is_decorated(value: Any) -> bool:
    """Whether it is a function under a cache, or under numba."""
    return package_of(type(value)) in ("functools", "numba") and hasattr(value, "__wrapped__")


def _members(holder: Any, is_own: Callable[[type], bool]) -> Iterator[tuple[int, str, Any]]:
    """An object's attributes and those of all its classes, each with the id of where it is kept."""
    classes = holder.__mro__ if isinstance(holder, type) else type(holder).__mro__
    if not isinstance(holder, type):
        own = getattr(holder, "__dict__", {})
        yield from ((id(own), name, value) for name, value in list(own.items()))
    for cls in filter(is_own, classes):
        for name, value in vars(cls).items():
            if not inspect.ismemberdescriptor(value):
                yield id(cls), name, value
            elif not isinstance(holder, type):
                yield id(holder), name, getattr(holder, name, None)
