"""Models as documents: TOML files, bundled names, and flags laid over either."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from netevo import registry
from netevo.errors import InputError, unknown
from netevo.parts import Part

if TYPE_CHECKING:
    from netevo.model import Model

FORMAT = 1


def merge(parts: Iterable[Part], changes: Mapping[str, Mapping[str, Any]]) -> list[Part]:
    """Override keys of the parts that `changes` names, and add the others at the end."""
    merged = {part.name: part for part in parts}
    for name, values in changes.items():
        merged[name] = Part.build(name, values, merged.get(name))
    return list(merged.values())


def to_document(model: Model) -> dict[str, Any]:
    tables = {part.name: part.values() for part in model.given}
    return {"format": FORMAT, "simple": model.simple, "directed": model.directed, **tables}


def from_document(document: Mapping[str, Any]) -> tuple[list[Part], dict[str, bool]]:
    """The parts of a model, and its keyword options."""
    tables = dict(document)
    version = tables.pop("format", FORMAT)
    if version != FORMAT:
        raise InputError(f"format = {version!r}, but this netevo reads format {FORMAT}")
    options = {key: tables.pop(key, False) for key in ("simple", "directed")}
    for key, value in options.items():
        if not isinstance(value, bool):
            raise InputError(f"{key} = {value!r} is not allowed: it must be true or false")
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{name} must be a table, such as [external], or simple or directed")
    return merge([], tables), options


def read(source: str | os.PathLike[str]) -> tuple[list[Part], dict[str, bool]]:
    bundled = registry.default().models
    path = Path(source)
    if isinstance(source, str) and source in bundled:
        return from_document(bundled[source])
    if not os.path.exists(path) and not path.suffix:
        raise InputError(f"{unknown('model', str(source), bundled)}, or a TOML file")
    try:
        return from_document(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read model file {source}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"model file {source}: {error}") from None
    except RecursionError:
        raise InputError(f"model file {source} is nested too deeply") from None


def write(model: Model, path: str | os.PathLike[str]) -> None:
    import tomli_w

    from netevo.io.files import whole_file

    with whole_file(path) as temporary:
        temporary.write_text(tomli_w.dumps(to_document(model)), encoding="utf-8")
