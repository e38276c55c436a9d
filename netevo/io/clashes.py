"""Keeps a command from writing over a file that it reads, or writing one file twice."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from netevo.errors import InputError
from netevo.io.files import PathLike

Files = Mapping[str, Iterable[PathLike | None]]


def check_distinct(inputs: Files, outputs: Files) -> None:
    """Refuse a file that two options share, unless both only read it. Keys name the options."""
    users = {Path(path).resolve(): option for option, path in _each(inputs)}
    for option, path in _each(outputs):
        other = users.setdefault(Path(path).resolve(), option)
        if other != option:
            if other in inputs:
                raise InputError(f"{option} would be written over {path}, which {other} reads")
            raise InputError(f"two outputs would be written to {path}: {other} and {option}")


def network_files(path: PathLike | None) -> list[Path]:
    """A network's file, and those that can go beside it."""
    if not path or not Path(path).name:
        return []
    from netevo.io.description import description_path
    from netevo.io.node_table import node_table_path

    return [Path(path), node_table_path(Path(path)), description_path(Path(path))]


def _each(files: Files) -> list[tuple[str, PathLike]]:
    return [(option, path) for option, paths in files.items() for path in paths if path]
