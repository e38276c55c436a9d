"""Models as documents: TOML files, bundled names, and flags laid over either."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netevo import registry
from netevo.errors import InputError, unknown
from netevo.parts import Part

if TYPE_CHECKING:
    from netevo.model import Model

FORMAT = 1
# The table that says whose a flag is, where a plugin has taken a bundled one. It is no valid flag.
ORIGINS = "_from"


def merge(parts: Iterable[Part], changes: Mapping[str, Mapping[str, Any]]) -> list[Part]:
    """Override keys of the parts that `changes` names, and add the others at the end."""
    merged = {part.name: part for part in parts}
    for name, values in changes.items():
        merged[name] = Part.build(name, values, merged.get(name))
    return list(merged.values())


def to_document(model: Model) -> dict[str, Any]:
    tables = {part.name: part.values() for part in model.given}
    loaded = registry.default()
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
    loaded = registry.default()
    if origin == "plugin" and loaded.mechanism(name) is loaded.bundled_mechanisms.get(name):
        raise InputError(f"its --{name} is a plugin's, not the bundled one: load it with --plugin")
    return Part.build(name, values, bundled=origin == "bundled")


def read(source: str | os.PathLike[str]) -> tuple[list[Part], dict[str, bool]]:
    loaded = registry.default()
    named = loaded.models
    path = Path(source)
    if isinstance(source, str) and source in named:
        is_bundled = loaded.is_bundled_model(source)
        return read_bundled(source) if is_bundled else from_document(named[source])
    if not os.path.exists(path) and not path.suffix:
        raise InputError(f"{unknown('model', str(source), named)}, or a TOML file")
    try:
        return from_document(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read model file {source}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"model file {source}: {error}") from None
    except RecursionError:
        raise InputError(f"model file {source} is nested too deeply") from None


def read_bundled(name: str) -> tuple[list[Part], dict[str, bool]]:
    """A bundled model of bundled mechanisms, whatever names plugins have taken."""
    loaded = registry.default()
    return from_document(loaded.bundled_models[name], loaded.bundled_mechanisms)


def write(model: Model, path: str | os.PathLike[str]) -> None:
    import tomli_w

    from netevo.io.files import whole_file

    with whole_file(path) as temporary:
        temporary.write_text(tomli_w.dumps(to_document(model)), encoding="utf-8")
