"""Writing a new plugin package, from the templates beside this file."""

import keyword
import os
import re
import shutil
from importlib import resources
from pathlib import Path
from string import Template

from netevo.contract import loading
from netevo.errors import InputError
from netevo.io.files import reporting
from netevo.version import __version__

LONGEST_NAME = 40
TEMPLATES = {
    "pyproject.toml": "pyproject.toml.txt",
    "README.md": "README.md.txt",
    "src/$module/__init__.py": "mechanism.py.txt",
    "tests/test_$module.py": "test.py.txt",
}


def new_plugin(name: str, parent: str | os.PathLike[str] = ".") -> Path:
    """Write the package of the mechanism `--name` into a new folder of that name, and return it."""
    _check_name(name)
    words = {
        "flag": name,
        "module": "netevo_" + name.replace("-", "_"),
        "Class": _class_name(name),
        "version": __version__,
    }
    folder = Path(parent, name)
    with reporting("create", folder):
        if os.path.lexists(folder):
            raise InputError(f"{folder} already exists: move it away, or choose another name")
        folder.mkdir()
        try:
            for path, template in TEMPLATES.items():
                text = resources.files(__name__).joinpath("template", template).read_text("utf-8")
                file = folder / Template(path).substitute(words)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(Template(text).substitute(words), encoding="utf-8")
        except BaseException:
            shutil.rmtree(folder)
            raise
    return folder


def _class_name(name: str) -> str:
    joined = "".join(word.capitalize() for word in name.split("-"))
    return f"{joined}Mechanism" if keyword.iskeyword(joined) else joined


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > LONGEST_NAME:
        raise InputError(
            f"{name!r} cannot be a flag: use up to {LONGEST_NAME} lower-case letters, digits and "
            "inner hyphens, starting with a letter, as in triadic-closure"
        )
    # netevo_plugins holds the bundled mechanisms, and a folder called netevo would hide netevo.
    if name in (*loading.default().mechanisms, *loading.RESERVED, "plugins", "netevo"):
        raise InputError(f"the name {name!r} is already in use: choose another")
