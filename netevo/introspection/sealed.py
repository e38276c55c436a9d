"""Objects that cannot be looked into or written in place, such as iterators and igraph graphs."""

import ast
import io
import itertools
import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Self

import attrs

from netevo.introspection.holders import SCALARS


@attrs.frozen(eq=False)
class Sealed:
    """A copy of such an object, which never leaves memory. `shared` is what it only points at."""

    content: bytes
    shared: list[Any]

    @classmethod
    def of(cls, value: Any, is_known: Callable[[Any], bool]) -> Self | None:
        """None if it cannot be copied. An iterator shares its items, and lists that are known."""
        file, shared = io.BytesIO(), []

        class Copier(pickle.Pickler):
            def reducer_override(self, part: Any) -> Any:
                if type(part) is itertools.count:
                    return itertools.count, count_arguments(part)
                return NotImplemented

        class IteratorCopier(Copier):
            def persistent_id(self, part: Any) -> int | None:
                is_inner = type(part) in (tuple, list) and not is_known(part)
                if is_inner or type(part) in SCALARS or isinstance(part, Iterator):
                    return None
                shared.append(part)
                return len(shared) - 1

        try:
            with warnings.catch_warnings(action="ignore"):  # itertools is to lose its pickling
                (IteratorCopier if isinstance(value, Iterator) else Copier)(file).dump(value)
        except Exception:  # any library's own refusal
            return None
        return cls(file.getvalue(), shared)

    def open(self) -> Any:
        """A new object, as the original was."""
        reader = _Reader(io.BytesIO(self.content))
        reader.shared = self.shared
        with warnings.catch_warnings(action="ignore"):
            return reader.load()


class _Reader(pickle.Unpickler):
    shared: list[Any]

    def persistent_load(self, number: int) -> Any:
        return self.shared[number]


def count_arguments(counter: Any) -> tuple[Any, ...]:
    """Where an `itertools.count` stands, and its step. Only its text tells."""
    return tuple(ast.literal_eval(f"[{repr(counter).removeprefix('count(')[:-1]}]"))
