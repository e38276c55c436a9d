"""The table of rules: how each function compiles, for which types of argument."""

import inspect
import operator
from collections import defaultdict
from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, get_args, get_origin

from netevo.jit.kinds import Kind, Record

F = TypeVar("F", bound=Callable[..., Any])
FixedTuple = Annotated[tuple[Any, ...], "of a length that the compiler knows"]

COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul"
IN_PLACE = {
    getattr(operator, f"i{name.strip('_')}"): getattr(operator, name) for name in ARITHMETIC.split()
}


class CompiledOnly:
    """A function that exists only in compiled code, and only by its rules."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: Any) -> Any:
        raise NotImplementedError


class Rule(NamedTuple):
    """Python to inline, or else a function that writes LLVM code or returns None."""

    function: Any
    signature: inspect.Signature
    is_python: bool

    def bind(self, given: list[Any], named: dict[str, Any]) -> bool:
        """Whether values of these kinds fit the signature, its annotations included."""
        try:
            bound = self.signature.bind(*given, **named).arguments
        except TypeError:
            return False
        declared = self.signature.parameters
        return not self.is_python or all(
            isinstance(value, tuple) or _fits(value.kind, declared[name].annotation)
            for name, value in bound.items()
        )


RULES: defaultdict[Any, list[Rule]] = defaultdict(list)


def rule(*functions: Any) -> Callable[[F], F]:
    """Compile calls of `functions` as this Python, where the arguments fit its annotations.

    The first rule that fits is used. A first parameter named `operation` gets the function called.
    """
    return lambda function: _register(functions, function, is_python=True)


def emits(*functions: Any) -> Callable[[F], F]:
    """As `rule`, for `function(out, operation, *values)`. It returns None if it does not apply."""
    return lambda function: _register(functions, function, is_python=False)


def _register(functions: tuple[Any, ...], function: F, is_python: bool) -> F:
    for key in functions:
        RULES[key].append(Rule(function, inspect.signature(function), is_python))
    return function


def is_fixed_tuple(kind: Kind) -> bool:
    return isinstance(kind, Record) and issubclass(kind.cls, tuple)


def _fits(kind: Kind, annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return any(_fits(kind, option) for option in get_args(annotation))
    if annotation is FixedTuple:
        return is_fixed_tuple(kind)
    if annotation is int:
        return kind.cls is int  # NumPy reads a bool index as a mask, so rules must name it
    return annotation is Any or issubclass(kind.cls, origin or annotation or type(None))
