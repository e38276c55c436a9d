"""Every combination of some varied values, and the model at each."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import attrs

from netevo.contract.parameters import Parameter, format_value, parameters
from netevo.errors import InputError, NetevoError
from netevo.experiments.variations import SIZES, Variation
from netevo.model import Model
from netevo.simulation.provenance import flag, model_flags, plugin_flags, words

MOST_POINTS = 10**6
_TRIES = 300
_USE_RUNS = "for more runs at each point, use --runs"


@attrs.frozen
class Grid:
    """Points are numbered as in nested loops, with the last variation innermost.

    If the points were `listed`, there are only those, in their order.
    `model` already holds every varied mechanism, so that a worker needs no plugin files.
    """

    model: Model
    variations: tuple[Variation, ...]
    listed: tuple[tuple[Any, ...], ...] | None = None

    @classmethod
    def of(cls, model: Model, variations: Sequence[Variation]) -> "Grid":
        """The grid of every combination of the values, each converted to its parameter's type."""
        model = first_model(_checked(model).with_values, variations)
        typed = [Variation(one.name, _typed(one, model)) for one in variations]
        for one in typed:
            if len(set(one.values)) < len(one.values):
                raise one.error(f"a value is repeated; {_USE_RUNS}")
        return cls(model, tuple(typed))

    @classmethod
    def of_points(cls, model: Model, points: Sequence[Mapping[str, Any]]) -> "Grid":
        """A key that a point leaves out keeps the model's value."""
        given = {part.name: part for part in _checked(model).given}

        def value(point: Mapping[str, Any], name: str) -> Any:
            if name in point:
                return point[name]
            mechanism, _, key = name.partition(".")
            if mechanism not in given or key not in parameters(given[mechanism].kind):
                raise InputError(f"the point {point} needs {name}, which other points give")
            return given[mechanism].values().get(key)

        names = dict.fromkeys(name for point in points for name in point)
        columns = [Variation(name, tuple(value(p, name) for p in points)) for name in names]
        rows = zip(*(column.values for column in columns), strict=True)
        model = _first_of(model.with_values, columns, islice(rows, _TRIES))
        typed = [_typed(column, model) for column in columns]
        listed = tuple(zip(*typed, strict=True))
        if len(set(listed)) < len(listed):
            raise InputError(f"vary lists a point twice; {_USE_RUNS}")
        distinct = (tuple(dict.fromkeys(values)) for values in typed)
        return cls(model, tuple(map(Variation, names, distinct)), listed)

    @property
    def names(self) -> list[str]:
        """The name of each variation."""
        return [variation.name for variation in self.variations]

    def __len__(self) -> int:
        return len(self.listed) if self.listed else _count(self.variations)

    def values(self, point: int) -> list[Any]:
        """One value for each variation."""
        return list(self.listed[point]) if self.listed else _values(self.variations, point)

    def flags(self) -> str | None:
        """The model and what is varied, as a command takes them, if one can."""
        if self.listed or any(None in one.values for one in self.variations):
            return None
        # A comma marks a list, where a lone value with colons would be a range.
        lists = (
            f"{one.name}={','.join(map(format_value, one.values))}{',' * (len(one.values) == 1)}"
            for one in self.variations
        )
        varied = (flag("vary", text) for text in lists)
        return words(plugin_flags(self.model), model_flags(self.model, self.model.given), *varied)

    def model_with(self, values: Sequence[Any]) -> Model:
        """The model at the point that has these values."""
        changes = _settings(self.variations, values, sizes=False)
        return self.model.with_values(changes) if changes else self.model

    def sizes_with(self, values: Sequence[Any]) -> dict[str, int]:
        """The sizes of a run, such as `nodes`, that are among a point's values."""
        return _settings(self.variations, values, sizes=True)


def first_model(
    build: Callable[[Mapping[str, Any]], Model], variations: Sequence[Variation]
) -> Model:
    """The model at an early point that has one. If none has, raise the first point's error."""
    count = _count(variations)
    if count > MOST_POINTS:
        raise InputError(f"--vary gives {count:,} points, and the limit is {MOST_POINTS:,}")
    early = sorted({*range(min(count, _TRIES)), *range(0, count, count // _TRIES + 1)})
    return _first_of(build, variations, (_values(variations, point) for point in early))


def _first_of(
    build: Callable[[Mapping[str, Any]], Model],
    variations: Sequence[Variation],
    points: Iterable[Sequence[Any]],
) -> Model:
    errors = []
    for values in points:
        try:
            return build(_settings(variations, values, sizes=False))
        except NetevoError as error:
            errors.append(error)
    raise errors[0]


def _checked(model: Model) -> Model:
    if not isinstance(model, Model):
        raise InputError(f"expected a netevo.Model, not {type(model).__name__}")
    return model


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


def _typed(variation: Variation, model: Model) -> tuple[Any, ...]:
    """Give the values their parameter's type. One that is out of range fails later, alone."""
    try:
        by_key = [_convert(key, variation.values, model) for key in variation.keys]
    except InputError as error:
        raise variation.error(error) from None
    values = by_key[0]
    if not all(type(value) in (bool, int, float) for value in values):
        values = [None if value is None else format_value(value) for value in values]
    return tuple(values)


def _convert(key: str, values: Sequence[Any], model: Model) -> list[Any]:
    if key in SIZES:
        parameter = Parameter(key, None, int)
    else:
        name, _, field = key.partition(".")
        kind: type = next(type(part.mechanism) for part in model.parts if part.name == name)
        parameter = parameters(kind).get(field, Parameter(field, None, str))
    unbounded = attrs.evolve(parameter, min=None, max=None)
    return [unbounded.convert(value) for value in values]
