"""Views of the things that hold values. Each reads a shallow copy, and writes one back in place."""

import array
import io
import operator
import pickle
from collections import OrderedDict, deque
from collections.abc import Collection
from functools import lru_cache
from itertools import repeat
from types import MemberDescriptorType
from typing import Any

import numpy as np

ABSENT: Any = object()
SCALARS = {type(None), bool, int, float, complex, str, bytes, range, np.float64, np.int64}
SEQUENCES = (list, deque, bytearray, array.array)


class Holder:
    """A view of `target`, or of its variable `name`. Views of the same thing have one `key`.

    Objects are compared by identity, which tells a user's own assignment from what a run left.
    """

    def __init__(self, target: Any, name: str = "") -> None:
        self.target, self.name = target, name
        self.key = id(target), type(self).__name__, name

    def read(self) -> Any:
        raise NotImplementedError

    def write(self, contents: Any) -> None:
        raise NotImplementedError

    def equal(self, first: Any, second: Any) -> bool:
        return bool(first == second)

    def revert(self, left: Any, before: Any) -> None:
        """Go from `left` back to `before`, but keep whatever has been changed since."""
        now = self.read()
        if self.equal(now, left):
            self.write(before)
        elif (merged := self._merge(now, left, before)) is not None:
            self.write(merged)

    def _merge(self, now: Any, left: Any, before: Any) -> Any:
        return None

    def replaced(self, contents: Any, others: dict[int, Any]) -> Any:
        """The contents, with other objects in place of those that have these ids."""
        return contents


class Keyed(Holder):
    """Its contents are a dict."""

    def equal(self, first: Any, second: Any) -> bool:
        return are_identical(first.values(), second.values()) and list(first) == list(second)

    def _merge(self, now: Any, left: Any, before: Any) -> Any:
        def value(key: Any) -> Any:
            is_as_left = now.get(key, ABSENT) is left.get(key, ABSENT)
            return (before if is_as_left else now).get(key, ABSENT)

        return {key: value(key) for key in before | now if value(key) is not ABSENT}

    def replaced(self, contents: Any, others: dict[int, Any]) -> Any:
        return {key: others.get(id(value), value) for key, value in contents.items()}


class DictEntries(Keyed):
    def read(self) -> Any:
        return dict(self._kind.items(self.target))

    def write(self, contents: Any) -> None:
        self._kind.clear(self.target)
        self._kind.update(self.target, contents)

    @property
    def _kind(self) -> Any:
        """A subclass may give `update` another meaning, as Counter does."""
        return OrderedDict if isinstance(self.target, OrderedDict) else dict


class Named(Keyed):
    """Variables or attributes, which code reaches by name."""

    def write(self, contents: Any) -> None:
        now = self.read()
        for name in now | contents:
            if now.get(name, ABSENT) is not (value := contents.get(name, ABSENT)):
                self._put(name, value)

    def _put(self, name: str, value: Any) -> None:
        raise NotImplementedError


class Global(Named):
    def read(self) -> Any:
        return {self.name: self.target[self.name]} if self.name in self.target else {}

    def _put(self, name: str, value: Any) -> None:
        _put_entry(self.target, name, value)


class ClosureCell(Named):
    def read(self) -> Any:
        try:
            return {self.name: self.target.cell_contents}
        except ValueError:
            return {}

    def _put(self, name: str, value: Any) -> None:
        if value is ABSENT:
            del self.target.cell_contents
        else:
            self.target.cell_contents = value


class Defaults(Named):
    def read(self) -> Any:
        code = self.target.__code__
        names = reversed(code.co_varnames[: code.co_argcount])
        values = reversed(self.target.__defaults__ or ())
        return dict(zip(names, values, strict=False)) | (self.target.__kwdefaults__ or {})

    def _put(self, name: str, value: Any) -> None:
        function = self.target
        if function.__kwdefaults__ and name in function.__kwdefaults__:
            function.__kwdefaults__[name] = value
        else:
            values, code = list(function.__defaults__ or ()), function.__code__
            values[code.co_varnames.index(name) - code.co_argcount] = value
            function.__defaults__ = tuple(values)


class ObjectAttributes(Named):
    """An object's own attributes and slots, frozen or not."""

    def read(self) -> Any:
        return attributes_of(self.target)

    def _put(self, name: str, value: Any) -> None:
        slot = _slots(self.target.__class__).get(name)
        if slot is None:
            _put_entry(vars(self.target), name, value)
        elif value is ABSENT:
            slot.__delete__(self.target)
        else:
            slot.__set__(self.target, value)


class ClassAttributes(Named):
    def read(self) -> Any:
        return {name: v for name, v in vars(self.target).items() if not name.startswith("__")}

    def _put(self, name: str, value: Any) -> None:
        if value is ABSENT:
            type.__delattr__(self.target, name)
        else:
            type.__setattr__(self.target, name, value)


class Items(Holder):
    def read(self) -> Any:
        return list(self.target)

    def write(self, contents: Any) -> None:
        if isinstance(self.target, deque):
            self.target.clear()
        else:
            del self.target[:]
        self.target.extend(contents)

    def equal(self, first: Any, second: Any) -> bool:
        is_packed = isinstance(self.target, array.array)
        return bool(first == second) if is_packed else are_identical(first, second)

    def _merge(self, now: Any, left: Any, before: Any) -> Any:
        if not len(now) == len(left) == len(before):
            return None
        return [old if new is end else new for new, end, old in zip(now, left, before, strict=True)]

    def replaced(self, contents: Any, others: dict[int, Any]) -> Any:
        return [others.get(id(value), value) for value in contents]


class Members(Holder):
    def read(self) -> Any:
        return list(self.target)

    def write(self, contents: Any) -> None:
        # A set remembers where its last `pop` ended, even when cleared. This fixes that place.
        self.target.clear()
        self.target.add(0)
        self.target.pop()
        self.target.update(contents)

    def equal(self, first: Any, second: Any) -> bool:
        return set(first) == set(second)


class Elements(Holder):
    """A NumPy array."""

    def read(self) -> Any:
        return np.array(self.target)

    def write(self, contents: Any) -> None:
        self.target[...] = contents

    def equal(self, first: Any, second: Any) -> bool:
        return bool(first.tobytes() == second.tobytes())

    def _merge(self, now: Any, left: Any, before: Any) -> Any:
        return np.where((now == left) | ((now != now) & (left != left)), before, now)


class Cache(Holder):
    """A function under `functools.cache`. Its entries cannot be read, so it is emptied."""

    def read(self) -> Any:
        return self.target.cache_info().misses

    def write(self, contents: Any) -> None:
        self.target.cache_clear()

    def revert(self, left: Any, before: Any) -> None:
        self.write(before)


class Position(Holder):
    """Where a file is being read. A text file will not say so in the middle of a loop."""

    def read(self) -> Any:
        try:
            return [self.target.tell()]
        except (OSError, ValueError):
            return []

    def write(self, contents: Any) -> None:
        if contents and not self.target.closed:
            self.target.seek(*contents)


class Tree(Holder):
    """A large table of built-in values, with all that is inside it.

    Its contents are a pickle, which never leaves memory, and is far quicker than a walk.
    """

    def read(self) -> Any:
        return plain_pickle(self.target) or b""

    def write(self, contents: Any) -> None:
        if contents:
            _refill(self.target, pickle.loads(contents), set())


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        raise pickle.PicklingError  # only values that are not built in come here


def plain_pickle(value: Any) -> bytes | None:
    """A pickle of a value that is made of built-in types alone, or else None."""
    file = io.BytesIO()
    try:
        _PlainPickler(file).dump(value)
    except (pickle.PicklingError, RecursionError):
        return None
    return file.getvalue()


def _refill(target: Any, model: Any, used: set[int]) -> Any:
    """Make `target` equal `model`. Inner containers stay the same objects, for their aliases."""
    if type(target) is not type(model) or type(model) not in (dict, list) or id(target) in used:
        return model
    used.add(id(target))
    if isinstance(model, dict):
        model = {key: _refill(target.get(key), value, used) for key, value in model.items()}
    else:
        model[: len(target)] = map(_refill, target, model, repeat(used))
    container_holders(target)[0].write(model)
    return target


def are_identical(first: Collection[Any], second: Collection[Any]) -> bool:
    """Whether they hold the very same objects, in the same order."""
    return len(first) == len(second) and all(map(operator.is_, first, second))


def attributes_of(value: Any) -> dict[str, Any]:
    """An object's own attributes and slots."""
    contents = {}
    for name, slot in _slots(value.__class__).items():
        try:
            contents[name] = slot.__get__(value)
        except AttributeError:
            continue
    return contents | vars(value) if type(value).__dictoffset__ else contents


def container_holders(value: Any) -> list[Holder]:
    """The view of a container's contents, if it is one that can change."""
    for kinds, holder in ((dict, DictEntries), (SEQUENCES, Items), (set, Members)):
        if isinstance(value, kinds):
            return [holder(value)]
    return [Elements(value)] if isinstance(value, np.ndarray) and value.flags.writeable else []


def _put_entry(entries: dict[str, Any], name: str, value: Any) -> None:
    if value is ABSENT:
        del entries[name]
    else:
        entries[name] = value


@lru_cache(maxsize=256)
def _slots(kind: Any) -> dict[str, Any]:
    return {
        name: member
        for base in kind.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    }
