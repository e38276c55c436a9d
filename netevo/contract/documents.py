"""Models as documents: the tables of a model file, of a checkpoint and of a named model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from netevo.contract import loading
from netevo.contract.composition import Composition
from netevo.contract.parts import Part
from netevo.errors import InputError

FORMAT = 1
# The table that says whose a flag is, where a plugin has taken a bundled one. It is no valid flag.
ORIGINS = "_from"


def to_document(model: Composition) -> dict[str, Any]:
    tables = {part.name: part.values() for part in model.given}
    loaded = loading.default()
    origins = {
        part.name: "bundled" if part.is_bundled else "plugin"
        for part in model.given
        if part.lost_its_name
        or (
            part.name in loaded.bundled_mechanisms
            and part.kind is loaded.mechanism(part.name)
            and not part.is_bundled
        )
    }
    tables |= {ORIGINS: origins} if origins else {}
    return {"format": FORMAT, "simple": model.simple, "directed": model.directed, **tables}


def from_document(
    document: Mapping[str, Any], bundled: Collection[str] = ()
) -> tuple[list[Part], dict[str, bool]]:
    """The parts of a model, and its keyword options.

    The flags in `bundled` mean the bundled mechanisms, even if a plugin has taken their names.
    """
    tables = dict(document)
    version = tables.pop("format", FORMAT)
    if version != FORMAT:
        raise InputError(f"format = {version!r}, but this netevo reads format {FORMAT}")
    switches: list[str] = ["simple", "directed"]
    options = {key: tables.pop(key) for key in switches if key in tables}
    for key, value in options.items():
        if not isinstance(value, bool):
            raise InputError(f"{key} = {value!r} is not allowed: it must be true or false")
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{name} must be a table, such as [external], or simple or directed")
    origins = dict.fromkeys(bundled, "bundled") | tables.pop(ORIGINS, {})
    return [_part(name, table, origins.get(name)) for name, table in tables.items()], options


def _part(name: str, values: Mapping[str, Any], origin: str | None) -> Part:
    if origin not in (None, "bundled", "plugin"):
        raise InputError(f"{ORIGINS}.{name} = {origin!r} is not allowed: it is bundled or plugin")
    loaded = loading.default()
    if origin == "plugin" and loaded.mechanism(name) is loaded.bundled_mechanisms.get(name):
        raise InputError(f"its --{name} is a plugin's, not the bundled one: load it with --plugin")
    return Part.build(name, values, bundled=origin == "bundled")


def read_bundled(name: str) -> tuple[list[Part], dict[str, bool]]:
    """A bundled model of bundled mechanisms, whatever names plugins have taken."""
    loaded = loading.default()
    return from_document(loaded.bundled_models[name], loaded.bundled_mechanisms)
