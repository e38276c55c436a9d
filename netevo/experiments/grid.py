"""Every combination of some varied values, and the model at each."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from netevo.errors import InputError, NetevoError
from netevo.experiments.variations import SIZES, Variation
from netevo.model import Model
from netevo.parameters import Parameter, format_value, parameters

MOST_POINTS = 10**6
_TRIES = 300


@attrs.frozen
class Grid:
    """Points are numbered as in nested loops, with the last variation innermost.

    `model` already holds every varied mechanism, so that a worker needs no plugin files.
    """

    model: Model
    variations: tuple[Variation, ...]

    @classmethod
    def of(cls, model: Model, variations: Sequence[Variation]) -> "Grid":
        if not isinstance(model, Model):
            raise InputError(f"expected a netevo.Model, not {type(model).__name__}")
        model = first_model(model.with_values, variations)
        return cls(model, tuple(_typed(variation, model) for variation in variations))

    @property
    def names(self) -> list[str]:
        return [variation.name for variation in self.variations]

    def __len__(self) -> int:
        return _count(self.variations)

    def values(self, point: int) -> list[Any]:
        """One value for each variation."""
        return _values(self.variations, point)

    def model_with(self, values: Sequence[Any]) -> Model:
        changes = _settings(self.variations, values, sizes=False)
        return self.model.with_values(changes) if changes else self.model

    def sizes_with(self, values: Sequence[Any]) -> dict[str, int]:
        return _settings(self.variations, values, sizes=True)


def first_model(
    build: Callable[[Mapping[str, Any]], Model], variations: Sequence[Variation]
) -> Model:
    """The model at an early point that has one. If none has, raise the first point's error."""
    count = _count(variations)
    if count > MOST_POINTS:
        raise InputError(f"--vary gives {count:,} points, and the limit is {MOST_POINTS:,}")
    errors = []
    for point in sorted({*range(min(count, _TRIES)), *range(0, count, count // _TRIES + 1)}):
        try:
            return build(_settings(variations, _values(variations, point), sizes=False))
        except NetevoError as error:
            errors.append(error)
    raise errors[0]


def _count(variations: Sequence[Variation]) -> int:
    return math.prod(len(variation.values) for variation in variations)


def _values(variations: Sequence[Variation], point: int) -> list[Any]:
    values = []
    for variation in reversed(variations):
        point, position = divmod(point, len(variation.values))
        values.append(variation.values[position])
    return values[::-1]


def _settings(
    variations: Sequence[Variation], values: Sequence[Any], sizes: bool
) -> dict[str, Any]:
    pairs = zip(variations, values, strict=True)
    return {key: value for v, value in pairs for key in v.keys if (key in SIZES) == sizes}


def _typed(variation: Variation, model: Model) -> Variation:
    """Give the values their parameter's type. One that is out of range fails later, alone."""
    try:
        by_key = [_convert(key, variation.values, model) for key in variation.keys]
    except InputError as error:
        raise variation.error(error) from None
    values = by_key[0]
    if not all(type(value) in (bool, int, float) for value in values):
        values = [None if value is None else format_value(value) for value in values]
    if len(set(values)) < len(values):
        raise variation.error("a value is repeated; for more runs at each point, use --runs")
    return Variation(variation.name, tuple(values))


def _convert(key: str, values: Sequence[Any], model: Model) -> list[Any]:
    if key in SIZES:
        parameter = Parameter(key, None, int)
    else:
        name, _, field = key.partition(".")
        kind: type = next(type(part.mechanism) for part in model.parts if part.name == name)
        parameter = parameters(kind).get(field, Parameter(field, None, str))
    unbounded = attrs.evolve(parameter, min=None, max=None)
    return [unbounded.convert(value) for value in values]
