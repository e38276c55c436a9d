"""The theory registry: known closed forms, each for a combination of mechanisms."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from typing import TYPE_CHECKING, Any

import attrs

from netevo import registry
from netevo.errors import PluginError
from netevo.model import Model
from netevo.parts import Part

if TYPE_CHECKING:
    from netevo.theory.prediction import Prediction

Mechanisms = Mapping[str, Any]


@attrs.frozen(kw_only=True)
class TheoryEntry:
    """A closed form for the exponent. It describes a prediction, whose numbers come from the rates.

    It applies to a model whose acting mechanisms (those with a rate above 0) are all of
    `mechanisms` and any of `optional`, and that passes `when`. `when` and `critical` receive
    those mechanisms by flag name, and the prediction so far.
    """

    label: str
    mechanisms: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    formula: str  # gamma as text, or the form of the tail where there is no power law
    range: str = ""
    k0: str = ""
    where: str = ""  # what the symbols mean, beyond the mechanisms' own keys
    source: str = ""
    table: int | None = None
    row: int | None = None
    optional: tuple[str, ...] = ()
    directed: bool = False
    when: Callable[[Mechanisms, Prediction], bool] | None = None
    # Gives any of a_c, a_c_star, r_c, and `threshold`: (parameter, value) where the power law ends.
    critical: Callable[[Mechanisms, Prediction], Mapping[str, Any]] | None = None
    # Values by flag and key, which `netevo validate` simulates.
    example: Mapping[str, Mapping[str, Any]] | None = None

    @property
    def name(self) -> str:
        return f"T{self.table}.{self.row} {self.label}" if self.table else self.label

    def example_model(self) -> Model | None:
        if self.example is None:
            return None
        parts = [Part.build(flag, values) for flag, values in self.example.items()]
        return Model(parts, directed=self.directed)

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda field, _: field.name not in ("when", "critical"))


def registered() -> list[TheoryEntry]:
    """Every registered entry: the table rows, and then the rest as their plugins were loaded."""
    try:
        found = [
            e for answer in reversed(registry.default().hook.netevo_theories()) for e in answer
        ]
    except Exception as error:
        raise PluginError(f"netevo_theories: {registry.describe_error(error)}") from error
    for entry in found:
        if not isinstance(entry, TheoryEntry):
            raise PluginError(
                f"netevo_theories must return netevo.TheoryEntry items, not {entry!r}"
            )
    return sorted(found, key=lambda entry: (entry.table is None, entry.table, entry.row))


def describe(prediction: Prediction, active: Set[str]) -> Prediction:
    """Add the most specific entry that applies, and the critical values of all that do."""
    model = prediction.model
    acting = {part.name: part.mechanism for part in model.parts if part.name in active}
    candidates = [
        entry
        for entry in registered()
        if entry.directed == model.directed
        and set(entry.mechanisms) <= active <= {*entry.mechanisms, *entry.optional}
    ]
    found: dict[str, Any] = {}
    for entry in sorted(candidates, key=lambda entry: len(entry.optional)):
        try:
            if entry.when is None or entry.when(acting, prediction):
                critical = entry.critical(acting, prediction) if entry.critical else {}
                found = {"entry": entry, **critical, **found}
                prediction = attrs.evolve(prediction, **found)
        except Exception as error:
            raise PluginError(f"theory {entry.name}: {registry.describe_error(error)}") from error
    return prediction
