"""The weights of an equation as arrays: a row for each class of node, a column for each degree."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Set

import attrs
import numpy as np

from netevo import weights
from netevo.errors import NetevoError
from netevo.parts import Part
from netevo.registry import describe_error
from netevo.theory.equation import DEGREE_READS, Equation
from netevo.theory.law import Floats, NoTheory
from netevo.theory.rates import Weight
from netevo.theory.states import gauss_classes, representatives, sample_states

FAR = np.array([2.0**49, 2.0**50])  # degrees at which a weight has reached its final form
_CEILING = 1e150
_MOST_CLASSES = 3000
_RANKING_DEGREES = (1000, 30, 3)


@attrs.frozen(eq=False)
class _Factor:
    """A weight plugin's factor by degree, in each of its classes."""

    shares: Floats
    at: Callable[[Floats], Floats]


class Classes:
    """Nodes sorted by the fixed states that the equation's weight plugins read.

    A class with no share stands for the highest state that a plugin can draw.
    """

    def __init__(self, equation: Equation, recorders: Set[str]) -> None:
        self._equation, self._recorders = equation, recorders
        self._lowest = (
            0 if equation.total("loss") or equation.total("death") else min(equation.births)
        )
        self.caveats: list[str] = []
        parts = {part.name: part for weight in equation.weights for part in weight.factors}
        several = sum(bool(part.states) for part in parts.values()) > 1
        self._factors = {name: self._factor(part, several) for name, part in parts.items()}
        sizes = [len(factor.shares) for factor in self._factors.values()]
        if math.prod(sizes) > _MOST_CLASSES:
            flags = ", ".join(f"--{name}" for name, part in parts.items() if part.states)
            raise NoTheory(f"The node states of {flags} make too many classes of node to solve.")
        rows = np.indices(sizes).reshape(len(sizes), math.prod(sizes))
        self._rows = dict(zip(parts, rows, strict=True))
        self.shares: Floats = np.ones(math.prod(sizes))
        for name, factor in self._factors.items():
            self.shares = self.shares * factor.shares[self._rows[name]]

    def tabulate(self, degrees: Floats) -> dict[Weight, Floats]:
        """Each weight of the equation at these degrees, in each class."""
        factors = {
            name: self._on_grid(factor.at, degrees, name)[self._rows[name]]
            for name, factor in self._factors.items()
        }
        table = {}
        for weight in dict.fromkeys(self._equation.weights):
            values = self._on_grid(functools.partial(self._kernel, weight), degrees, weight.owner)
            for part in weight.factors:
                values = np.minimum(values * factors[part.name], _CEILING)
            table[weight] = values
        return table

    def _on_grid(self, function: Callable[[Floats], Floats], degrees: Floats, owner: str) -> Floats:
        """Evaluate at the degrees that nodes can have, and continue past `FAR` as a power."""
        near = degrees[(degrees >= self._lowest) & (degrees <= FAR[1])]
        try:
            with np.errstate(all="ignore"):
                values = np.atleast_2d(function(np.append(near, FAR)))
        except NoTheory:
            raise
        except Exception as error:
            said = str(error) if isinstance(error, NetevoError) else describe_error(error)
            raise NoTheory(f"The weight of --{owner} fails at some degree: {said}") from error
        if not np.all(values >= 0):
            raise NoTheory(f"The weight of --{owner} is negative or undefined at some degree.")
        if np.isinf(values[:, 0]).any():
            raise NoTheory(f"--{owner} gives a node of degree {self._lowest} an infinite weight.")
        values = np.minimum(values, _CEILING)
        with np.errstate(over="ignore"):
            growth = (degrees[degrees > FAR[1]] / FAR[1]) ** final_power(values[:, -2:])[:, None]
        beyond = np.minimum(values[:, -1:] * np.minimum(growth, _CEILING), _CEILING)
        below = np.zeros((len(values), np.count_nonzero(degrees < self._lowest)))
        return np.hstack([below, values[:, :-2], beyond])

    def _kernel(self, weight: Weight, degrees: Floats) -> Floats:
        if weight.function:
            return np.array([float(weight.function(int(k))) for k in degrees])
        kernel = weight.kernel
        if 0 in (kernel.slope, kernel.power) and not kernel.connected:
            return np.full_like(degrees, kernel.offset + kernel.slope)
        k = self._seen_as(kernel.by, degrees, weight.owner)
        values = kernel.offset + kernel.slope * np.maximum(k, kernel.floor) ** kernel.power
        return np.where(k > 0, values, 0) if kernel.connected else values

    def _seen_as(self, degree: str, degrees: Floats, reader: str) -> Floats:
        coefficient, constant = self._equation.seen_as(degree, reader)
        return coefficient * degrees + constant

    def _factor(self, part: Part, several: bool) -> _Factor:
        reads = weights.reads(part.mechanism)
        if "age" in reads:
            raise NoTheory(f"The weight of --{part.name} reads the node's age.")
        if not reads - set(DEGREE_READS):
            return _Factor(np.ones(1), lambda degrees: self._evaluate(part, degrees, {}))
        writers = [name for name in ("netevo_step", "netevo_snapshot") if part.hook(name)]
        if writers and part.name not in self._recorders:
            raise NoTheory(f"The weight of --{part.name} reads state that {writers[0]} can change.")
        sample = sample_states(part)
        if sample.sampled:
            self.caveats.append(
                f"The state of --{part.name} was sampled, to about 1%: for an exact "
                "distribution, compute it from one call of net.random() or net.normal()."
            )
        if reads.isdisjoint(DEGREE_READS):
            values = self._evaluate(part, np.ones(1), sample.states)[:, 0]
            values, shares = gauss_classes(values, sample.shares, order=2 if several else 5)
            return _Factor(shares, lambda degrees: np.outer(values, np.ones_like(degrees)))
        ranking = np.array(_RANKING_DEGREES, dtype=float) + self._lowest
        scores = self._evaluate(part, ranking, sample.states)
        chosen, shares = representatives(scores, sample.shares, count=24 if several else 96)
        states = {name: column[chosen] for name, column in sample.states.items()}
        return _Factor(shares, lambda degrees: self._evaluate(part, degrees, states))

    def _evaluate(self, part: Part, degrees: Floats, states: Mapping[str, Floats]) -> Floats:
        """The plugin's weight hook for each state (rows) at each degree (columns)."""
        rows = max(map(len, states.values()), default=1)
        k = np.tile(degrees, rows)
        inputs = {
            name: self._seen_as(DEGREE_READS[name], k, part.name).astype(np.int64)
            for name in weights.reads(part.mechanism) & set(DEGREE_READS)
        }
        state = {name: np.repeat(column, len(degrees)) for name, column in states.items()}
        inputs.setdefault("degree", k.astype(np.int64))
        evaluate = functools.partial(weights.evaluate, part.mechanism, state=state, **inputs)
        try:
            values = evaluate(compile=False)
        except NetevoError:  # plain Python raises on an overflow, where a run computes with inf
            values = evaluate(compile=True)
        return np.asarray(values, dtype=float).reshape(rows, len(degrees))


def final_power(far_values: Floats) -> Floats:
    """The power of k that each row follows, given its values at `FAR`; 0 for a row of zeros."""
    positive = np.all(far_values > 0, axis=1)
    ratio = np.divide(*far_values.T[::-1], out=np.ones(len(far_values)), where=positive)
    powers: Floats = np.round(np.log2(ratio), 6)
    return powers
