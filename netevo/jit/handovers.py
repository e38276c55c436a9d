"""Operations that a compiled hook hands over to Python.

Compiled code does the ordinary cases. When it meets any other, such as a zero divisor, an index out
of range or a root of a negative number, Python does that one operation on the same values. So the
result, or the error, is Python's own.
"""

import ctypes
import logging
from collections import Counter
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import attrs

from netevo.errors import PluginError
from netevo.jit.interrupts import obey_stop
from netevo.jit.kinds import Kind, Record
from netevo.jit.words import Codec, words_at

log = logging.getLogger("netevo")
NOTICEABLE = 50_000  # calls, which take about a second
_calls: Counter[int] = Counter()
HANDOVERS: dict[int, "Handover"] = {}  # those of all loaded code, by the number that it passes


@attrs.frozen
class Handover:
    """One call in a hook. The last of the `arguments` go by the names in `keywords`."""

    function: Callable[..., Any]
    arguments: Record
    keywords: tuple[str, ...]
    result: Kind
    file: str
    line: int


def perform(number: int, address: int) -> None:
    """Read the arguments from the words at `address`, and write the result over them."""
    handover, codec = HANDOVERS[number], Codec()

    def call() -> None:
        values = codec.decode(handover.arguments, words_at(address, handover.arguments.width)[:])
        count = len(values) - len(handover.keywords)
        named = dict(zip(handover.keywords, values[count:], strict=True))
        words = codec.encode_result(handover.result, handover.function(*values[:count], **named))
        words_at(address, len(words))[:] = words

    _from_line(handover.file, handover.line)(call)
    _calls[number] += 1
    if _calls[number] == NOTICEABLE and handover.function not in (print, obey_stop):
        name, place = handover.function.__name__, f"{handover.file}, line {handover.line}"
        log.warning(
            f"Python does {name}() for a compiled hook, which is slow if frequent ({place})"
        )


@cache
def _from_line(file: str, line: int) -> Any:
    """A function that calls another from a frame with this place, for messages and tracebacks."""
    code = (lambda call: call()).__code__
    return FunctionType(code.replace(co_name="<hook>", co_filename=file, co_firstlineno=line), {})


def throw(error: Any, *arguments: Any) -> None:
    raise error(*arguments)


def as_float(value: Any) -> float:
    """A number as the engine stores it."""
    return ctypes.c_double(value).value


def unpack(value: Any, count: int) -> None:
    """Raise what `a, b, ... = value` raises."""
    exec(f"({'_, ' * count}) = value", {"value": value})


def sorted_position(items: list[Any], place: int, reverse: bool) -> int:
    """Where the item comes from that sorting puts at a place. With NaN, the method decides."""
    if any(isinstance(item, list | tuple) for item in items):
        refuse_nan()
    return sorted(range(len(items)), key=items.__getitem__, reverse=reverse)[place]


def refuse_nan() -> None:
    # `nan in [nan]` is true only for one and the same object, and compiled floats are not objects.
    raise PluginError("compiled code cannot tell one NaN from another: use --no-compile")
