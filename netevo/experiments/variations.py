"""What `--vary` says: a parameter, or several tied together, and the values to give it."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

import attrs

from netevo.errors import InputError
from netevo.parameters import Parameter, as_number, format_value

MOST_VALUES = 10**6
SIZES = ("nodes", "steps", "start_nodes", "start_edges")
_FORMS = "write start:stop:count, start:stop:count:log or a list such as 1,2,5"

Vary: TypeAlias = "str | Iterable[str | Variation] | Mapping[str, str | Iterable[Any]]"


@attrs.frozen
class Variation:
    """`name` is a key such as `external.a`, keys joined by `+`, or the name of a run's size."""

    name: str
    values: tuple[Any, ...]

    @property
    def keys(self) -> list[str]:
        return self.name.split("+")

    def __attrs_post_init__(self) -> None:
        for key in self.keys:
            mechanism, _, field = key.partition(".")
            if not (mechanism and field) and key not in SIZES:
                raise self.error(f"name MECHANISM.KEY, such as external.a, or {', '.join(SIZES)}")
        if not self.values:
            raise self.error("there are no values")

    def error(self, problem: object) -> InputError:
        return InputError(f"--vary {self.name}: {problem}")


def variations_of(vary: Vary, default_count: int | None = None) -> list[Variation]:
    """Read `"external.a=0:2:5"`, a list of such texts, or a dict of names and values.

    With a `default_count`, a range may leave its count out.
    """
    if isinstance(vary, Mapping):
        variations = [_variation(name, values, default_count) for name, values in vary.items()]
    else:
        texts = [vary] if isinstance(vary, str) else vary
        variations = [t if isinstance(t, Variation) else _parse(t, default_count) for t in texts]
    keys = [key for variation in variations for key in variation.keys]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"--vary names {key} twice")
    return variations


def _parse(text: str, default_count: int | None) -> Variation:
    name, equals, values = text.partition("=")
    if not equals:
        raise InputError(f"--vary {text!r} is not NAME=VALUES, as in external.a=0:2:5")
    return _variation(name, values, default_count)


def _variation(name: str, values: str | Iterable[Any], default_count: int | None) -> Variation:
    if not isinstance(name, str) or not isinstance(values, Iterable):
        raise InputError(f'cannot vary {name} over {values}: write {{"external.a": [0, 1, 2]}}')
    name = "+".join(key.strip() for key in name.split("+"))
    if not isinstance(values, str):
        return Variation(name, tuple(values))
    if "," in values or ":" not in values:
        return Variation(name, tuple(filter(None, map(str.strip, values.split(",")))))
    try:
        numbers = _range(values, default_count)
    except InputError as error:
        raise InputError(f"--vary {name}: {error}") from None
    return Variation(name, tuple(map(round, numbers) if name in SIZES else numbers))


def _range(text: str, default_count: int | None) -> list[float]:
    fields = [field.strip() for field in text.split(":")]
    logarithmic = fields[-1] == "log"
    if logarithmic:
        fields.pop()
    if len(fields) == 2 and default_count:
        fields.append(str(default_count))
    if len(fields) != 3:
        raise InputError(f"{text!r} is not a range: {_FORMS}")
    start, stop, count = map(as_number, fields, (float, float, int))
    if start is None or stop is None:
        raise InputError(f"{text!r} must start and stop at finite numbers: {_FORMS}")
    if count is None or not 2 <= count <= MOST_VALUES:
        raise InputError(f"the count in {text!r} must be a whole number from 2 to {MOST_VALUES:,}")
    if not logarithmic:
        return linear(start, stop, count)
    if min(start, stop) <= 0:
        raise InputError(f"a logarithmic range needs positive ends, not {text!r}")
    inner = linear(math.log10(start), math.log10(stop), count)[1:-1]
    try:
        return [start, *(float(f"{10**power:.12g}") for power in inner), stop]
    except OverflowError:
        raise InputError(f"the numbers in {text!r} are too large") from None


def linear(start: float, stop: float, count: int) -> list[float]:
    """Evenly spaced values, worked out in decimals so that 0.3 is not 0.30000000000000004."""
    first, last = Fraction(format_value(start)), Fraction(format_value(stop))
    step = (last - first) / (count - 1)
    return [float(first + step * position) for position in range(count)]


def whole_number(name: str, value: Any, least: int = 0) -> Any:
    """An option's value as an int, or None if it is not given."""
    return Parameter(name, None, int, optional=True, min=least).convert(value)


def is_numeric(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def is_geometric(values: Iterable[float]) -> bool:
    """Whether numbers span a factor of ten, more evenly on a logarithmic axis than a linear one."""
    ordered = sorted(values)
    if len(ordered) < 3 or ordered[0] <= 0 or ordered[-1] < 10 * ordered[0]:
        return False

    def unevenness(scale: list[float]) -> float:
        return max(b - a for a, b in pairwise(scale)) / (scale[-1] - scale[0])

    return unevenness(list(map(math.log, ordered))) < unevenness(ordered)
