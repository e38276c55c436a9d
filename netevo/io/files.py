"""Output files that appear whole or not at all, alone or as a set."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from netevo.errors import InputError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot be written, before any work is spent on its content."""
    with reporting("write", path):
        _create_temporary(Path(path)).unlink()
        _check_replaceable(Path(path).resolve())


class FileSet:
    """Files that belong together. When the block succeeds, they all replace the old ones.

    On any failure, Ctrl-C included, what was there stays as it was. Add the main file first.
    """

    def __init__(self) -> None:
        self._written: list[tuple[PathLike, Path]] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> "FileSet":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._cleanup:
            if failure is None and self._written:
                self._move_in()

    @contextmanager
    def add(self, path: PathLike) -> Iterator[Path]:
        """Give a temporary path to write to. It ends like `path`, for writers that go by that."""
        with reporting("write", path):
            temporary = _create_temporary(Path(path))
            self._cleanup.callback(temporary.unlink, missing_ok=True)
            yield temporary
        self._written.append((path, temporary))

    def _move_in(self) -> None:
        # Resolved, so that a symbolic link is written through and not replaced.
        moves = [(path, new, Path(path).resolve()) for path, new in self._written]
        retired = []
        with ExitStack() as undo:
            # All old files leave before a new one arrives, so that not even a kill mixes the two.
            for path, new, target in moves:
                with reporting("write", path):
                    if target.is_file():
                        shutil.copymode(target, new)
                        if len(moves) > 1:
                            retired.append(_hidden_beside(target, "previous"))
                            undo.callback(_move_back, retired[-1], target)
                            target.replace(retired[-1])
            for path, new, target in reversed(moves):
                with reporting("write", path):
                    if len(moves) > 1:
                        undo.callback(_move_back, target, new)
                    new.replace(target)
            undo.pop_all()
        for old in retired:
            self._cleanup.callback(old.unlink, missing_ok=True)


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write to, and move it to `path` if the block succeeds."""
    with FileSet() as files, files.add(path) as temporary:
        yield temporary


@contextmanager
def reporting(action: str, path: PathLike) -> Iterator[None]:
    """Turn an operating system's error into one line that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise  # A closed pipe is standard output's failure, not this file's.
    except OSError as error:
        raise InputError(f"cannot {action} {path}: {error.strerror or error}") from error


def _create_temporary(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise OSError("it is a link that leads back to itself")
    if target.is_dir():
        raise OSError("it is a folder")
    if not target.parent.is_dir():
        raise OSError(f"there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise OSError("it is not a regular file")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError("it is read-only")
    temporary = _hidden_beside(target.with_name(path.name), "partial")
    temporary.touch(exist_ok=False)
    return temporary


def _hidden_beside(path: Path, word: str) -> Path:
    return path.with_name(f".{word}-{os.urandom(4).hex()}-{path.name[-50:]}")


def _move_back(moved: Path, origin: Path) -> None:
    """Undo a move, if it took place."""
    if moved.exists() and not origin.exists():
        moved.replace(origin)


def _check_replaceable(target: Path) -> None:
    if not target.exists():
        return
    if sys.platform == "win32":
        target.rename(target)  # Fails while another program holds it open.
    else:
        folder = target.parent.stat()
        owners = (0, folder.st_uid, target.stat().st_uid)  # Root owns everything.
        if folder.st_mode & stat.S_ISVTX and os.geteuid() not in owners:
            raise OSError("it belongs to another user")
