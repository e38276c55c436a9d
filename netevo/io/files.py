"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netevo.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot be written, before any work is spent on its content."""
    with reporting("write", path):
        _create_temporary(Path(path)).unlink()


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write to, and move it to `path` if the block succeeds.

    The temporary name ends like `path`, for writers that go by the extension. On any failure,
    Ctrl-C included, it is removed and what was at `path` stays as it was.
    """
    with reporting("write", path):
        temporary = _create_temporary(Path(path))
        try:
            yield temporary
            # Resolved, so that a symbolic link is written through and not replaced.
            target = Path(path).resolve()
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def reporting(action: str, path: PathLike) -> Iterator[None]:
    """Turn an operating system's error into one line that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise  # About standard output, not about this file.
    except OSError as error:
        raise InputError(f"cannot {action} {path}: {error.strerror or error}") from error


def _create_temporary(path: Path) -> Path:
    target = path.resolve()
    if target.is_dir():
        raise OSError("it is a folder")
    if not target.parent.is_dir():
        raise OSError(f"there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise OSError("it is not a regular file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError("it is read-only")
    temporary = target.with_name(f".partial-{secrets.token_hex(4)}-{path.name[-50:]}")
    temporary.touch(exist_ok=False)
    return temporary
