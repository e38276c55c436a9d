"""The theory registry: known closed forms, each for a combination of mechanisms."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from netevo.contract import loading
from netevo.contract.composition import Composition
from netevo.contract.parts import Part
from netevo.errors import PluginError
from netevo.theory.audit import all_bundled, keeps_behaviour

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
    optional: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    directed: bool = False
    when: Callable[[Mechanisms, Prediction], bool] | None = None
    # Gives any of a_c, a_c_star, r_c, and `threshold`: (parameter, value) where the power law ends.
    critical: Callable[[Mechanisms, Prediction], Mapping[str, Any]] | None = None
    # Values by flag and key, which `netevo validate` simulates.
    example: Mapping[str, Mapping[str, Any]] | None = None

    @property
    def name(self) -> str:
        return f"T{self.table}.{self.row} {self.label}" if self.table else self.label

    def example_model(self) -> Composition | None:
        if self.example is None:
            return None
        meant, bundled = _classes_meant(self), loading.default().bundled_mechanisms
        parts = [
            Part.build(flag, values, bundled=flag in bundled and meant[flag] is bundled[flag])
            for flag, values in self.example.items()
        ]
        from netevo.model import Model

        return Model(parts, directed=self.directed)

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self, filter=lambda field, _: field.name not in ("when", "critical"))


def registered() -> list[TheoryEntry]:
    """Every registered entry: the table rows, and then the rest as their plugins were loaded."""
    try:
        found = [e for answer in reversed(loading.default().hook.netevo_theories()) for e in answer]
    except Exception as error:
        raise PluginError(f"netevo_theories: {loading.describe_error(error)}") from error
    for entry in found:
        if not isinstance(entry, TheoryEntry):
            raise PluginError(
                f"netevo_theories must return netevo.TheoryEntry items, not {entry!r}"
            )
    return sorted(found, key=lambda entry: (entry.table is None, entry.table, entry.row))


def _classes_meant(entry: TheoryEntry) -> dict[str, type]:
    """What an entry means by each flag: its own plugin's class, or else the bundled one."""
    loaded = loading.default()
    meant = loaded.mechanisms | loaded.bundled_mechanisms
    for hook in loaded.hook.netevo_theories.get_hookimpls():
        offered: Any = hook.function()
        if any(entry.name == one.name for one in offered or ()):
            return meant | loaded.plugins[hook.plugin_name].mechanisms
    return meant


def _is_about(entry: TheoryEntry, parts: Sequence[Part]) -> bool:
    meant = _classes_meant(entry)
    return all(keeps_behaviour(part, meant.get(part.name, part.kind)) for part in parts)


def describe(prediction: Prediction, active: set[str]) -> Prediction:
    """Add the most specific entry that applies, and the critical values of all that do."""
    model = prediction.model
    parts = [part for part in model.parts if part.name in active]
    acting = {part.name: part.mechanism for part in parts}
    candidates = [
        entry
        for entry in registered()
        if entry.directed == model.directed
        and active.issuperset(entry.mechanisms)
        and active.issubset(entry.mechanisms + entry.optional)
    ]
    # A flag is only a name, which a user's class may carry too.
    if not (all_bundled(parts) and all(p.bundled for p in loading.default().plugins.values())):
        candidates = [entry for entry in candidates if _is_about(entry, parts)]
    found: dict[str, Any] = {}
    for entry in sorted(candidates, key=lambda entry: len(entry.optional)):
        try:
            if entry.when is None or entry.when(acting, prediction):
                critical = entry.critical(acting, prediction) if entry.critical else {}
                found = {"entry": entry, **critical, **found}
                prediction = attrs.evolve(prediction, **found)
        except Exception as error:
            raise PluginError(f"theory {entry.name}: {loading.describe_error(error)}") from error
    return prediction
