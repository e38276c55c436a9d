"""Learning the type of an operation's result by doing it in Python, on sample values."""

import math
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from netevo.introspection.bytecode import MISSING
from netevo.jit import kinds
from netevo.jit.compiler.hooks.emitter import Emitter, Refusal, Value
from netevo.jit.kinds import HUGE, Array, Either, Kind, Known, ListOf, Record, Scalar, Series

MOST_SAMPLES = 5000
LONGEST_SAMPLE = 4096
WRITES = "it writes to an array or list that it did not create; compiled hooks use node state"
WRONG_INDEX = "integer|scalar variable|too many indices"
PLAIN_OBJECTS = (str, type, np.dtype, type(...))


def by_python(
    out: Emitter, function: Any, given: Sequence[Value], named: Mapping[str, Value] = {}
) -> Value:
    """Hand a call over to Python, in every case."""
    result = result_kind(function, given, named)
    return out.hand_over(function, [*given, *named.values()], result, named)


def result_kind(
    function: Callable[..., Any], given: Sequence[Value], named: Mapping[str, Value] = {}
) -> Kind:
    """NEVER if the types alone make the call fail, or a number is past 64 bits."""
    found: set[Kind] = set()
    only_types_fail = True
    for result in outcomes(function, given, named):
        if isinstance(result, Exception):
            if "read-only" in str(result):
                raise Refusal(WRITES)
            is_index_type = isinstance(result, IndexError) and re.search(WRONG_INDEX, str(result))
            only_types_fail &= isinstance(result, TypeError) or bool(is_index_type)
        elif kind := kinds.kind_of(result):
            found.add(kind)
        else:
            raise Refusal(f"{describe(function, given, named)} gives a {type(result).__name__}")
    dimensions = {kind.ndim for kind in found if isinstance(kind, Array)}
    if len(dimensions) > 2 or not (found or only_types_fail):
        raise Refusal(f"the type of {describe(function, given, named)} cannot be told in advance")
    return kinds.either(*found)


def outcomes(
    function: Callable[..., Any], given: Sequence[Value], named: Mapping[str, Value]
) -> list[Any]:
    """What the call returns or raises, for each sample."""
    values, results = [*given, *named.values()], []
    for value in values:
        check_passable(value.kind)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for length in _lengths(values):
            choices = [
                _of(v.kind, length) if v.constant is MISSING else [v.constant] for v in values
            ]
            for row in _combinations(choices):
                keywords = dict(zip(named, row[len(given) :], strict=True))
                try:
                    results.append(function(*row[: len(given)], **keywords))
                except Exception as error:
                    results.append(error)
    return results


def check_passable(kind: Kind) -> None:
    """Refuse what Python could not be given as it would have had it."""
    match kind:
        case Known() if isinstance(kind.value, PLAIN_OBJECTS):
            pass
        case Scalar() | Array():
            pass
        case Series() | ListOf():
            check_passable(kind.item)
        case Either():
            for option in kind.options:
                check_passable(option)
        case Record() if issubclass(kind.cls, tuple | range | slice):
            for item in kind.items:
                check_passable(item)
        case Record() if kind.cls in (set, frozenset):
            raise Refusal("it may depend on the order of a set, which sorted() would fix")
        case _:
            raise Refusal(f"it uses {name_of(kind)} as a value")


def describe(function: Any, given: Sequence[Value], named: Iterable[str]) -> str:
    arguments = [*(name_of(value.kind) for value in given), *(f"{name}=" for name in named)]
    return f"{name_of(Known(type(function), function))}({', '.join(arguments)})"


def name_of(kind: Kind) -> str:
    if isinstance(kind, Known) and hasattr(kind.value, "__name__"):
        module = str(getattr(kind.value, "__module__", "")).partition(".")[0]
        return f"{module}." * (module in ("math", "numpy", "scipy")) + str(kind.value.__name__)
    if isinstance(kind, kinds.Address):
        return str(getattr(kind.target, "label", "self"))
    return " or ".join(option.cls.__name__ for option in kind.alternatives)


def _lengths(values: Sequence[Value]) -> list[int]:
    """For sample lists and arrays. Some must fit the call's own numbers, such as a shape."""
    if all(isinstance(value.kind, Scalar | Known) for value in values):
        return [0]
    constants = (v.constant if isinstance(v.constant, tuple) else [v.constant] for v in values)
    sizes = [abs(number) for row in constants for number in row if type(number) is int]
    ndim = max(getattr(value.kind, "ndim", 1) or 1 for value in values)
    fitting = {math.prod(sizes), *(size + 1 for size in sizes)}
    return sorted({0, 1, 2, 3} | {size for size in fitting if size**ndim <= LONGEST_SAMPLE})


def _combinations(choices: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    if math.prod(map(len, choices)) > MOST_SAMPLES:
        raise Refusal("one operation has too many combinations of types")
    return product(*choices)


def _of(kind: Kind, length: int, most: int | None = None) -> list[Any]:
    cls: Any = kind.cls
    match kind:
        case Known():
            return [kind.value]
        case Either():
            return [sample for option in kind.options for sample in _of(option, length, most)]
        case Record():
            rows = _combinations([_of(item, length, 1) for item in kind.items])
            return [row if cls is tuple else cls(*row) for row in rows]
        case Series() | ListOf():
            items = _of(kind.item, length, 1)
            if any(isinstance(option, Series | ListOf) for option in kind.item.alternatives):
                items += _of(kind.item, 0, 1)
            uniform = [cls([item] * length) for item in items]
            return [*uniform, cls((items * length)[:length])]
        case Array():
            array = (np.arange(length**kind.ndim) % max(length, 1)).astype(kind.dtype)
            array = array.reshape((length,) * kind.ndim)
            # Whether a result is a view or a copy can depend on the layout.
            layouts = [array, np.stack([array, array], axis=-1)[..., 0], array.T]
            layouts += [array[:1]] * (kind.ndim > 1) if kind.ndim else []
            for one in layouts:
                one.flags.writeable = kind.writeable
            return layouts[:most]
    if kind == HUGE:
        return []
    if cls is str or not kind.width:
        return ["text" if cls is str else None]
    if issubclass(cls, float | complex | np.floating):
        return [cls(number) for number in (1.5, 0.5, 0, -2.5)][:most]
    last = 3 if issubclass(cls, np.unsignedinteger) else -1
    return [cls(number) for number in (1, 2, 0, last)][:most]
