"""Operations that a compiled hook hands over to Python.

Compiled code does the ordinary cases. When it meets any other, such as a zero divisor, an index out
of range or a root of a negative number, Python does that one operation on the same values. So the
result, or the error, is Python's own.
"""

import ctypes
from collections.abc import Callable
from types import FunctionType
from typing import Any

import attrs

from netevo.errors import PluginError
from netevo.jit.kinds import Kind, Record
from netevo.jit.words import Codec, words_at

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
        result = handover.function(*values[:count], **named)
        words = codec.encode_result(handover.result, result)
        words_at(address, len(words))[:] = words

    # A frame with the hook's file and line, for error messages and tracebacks.
    code = _IN_HOOK.replace(co_filename=handover.file, co_firstlineno=handover.line)
    FunctionType(code, {})(call)


_IN_HOOK = (lambda call: call()).__code__.replace(co_name="<compiled hook>")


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
