"""Names and attributes as the text of a file, and igraph as the parser of graph formats."""

from __future__ import annotations

import html
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.io.description import kind_of
from netevo.io.files import reporting

if TYPE_CHECKING:
    import igraph

# An ampersand that a reader would take for the start of a character reference.
REFERENCE_START = r"&(?=#?\w+;)"


def name_column(data: NetworkData) -> pl.Series:
    """Each node's name: integers if they all are, since those need no escaping."""
    if data.labels is None:
        return pl.int_range(data.node_count, dtype=pl.Int32, eager=True)
    if isinstance(data.labels, np.ndarray) and kind_of(data.labels) == "i":
        return pl.Series(data.labels)
    return pl.Series(data.names, dtype=pl.String)


def value_column(values: NDArray[Any]) -> pl.Series:
    if kind_of(values) == "U":
        return pl.Series([str(value) for value in values.tolist()], dtype=pl.String)
    return pl.Series(values)


def escaped(column: pl.Series, escape: Callable[[str], str]) -> pl.Series:
    """Apply `escape` to the texts that hold more than ASCII letters, digits and `_.-`."""
    if column.dtype != pl.String:
        return column
    unusual = column.str.contains(r"[^A-Za-z0-9_.-]|^$").arg_true()
    if unusual.is_empty():
        return column
    return column.clone().scatter(unusual, [escape(text) for text in column.gather(unusual)])


def reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def unescape(text: str) -> str:
    """Decode character references, such as `&#233;`, and leave other ampersands alone."""

    def decode(match: re.Match[str]) -> str:
        # html.unescape would drop or replace control characters.
        if match[1] and int(match[1]) < 0xD800:
            return chr(int(match[1]))
        return html.unescape(match[0])

    return re.sub(r"&(?:#([0-9]{1,7})|#?\w+);", decode, text)


def unescape_node_text(graph: igraph.Graph) -> None:
    for name in graph.vs.attributes():
        values = graph.vs[name]
        if values and isinstance(values[0], str) and any("&" in value for value in values):
            graph.vs[name] = [unescape(value) for value in values]


def parse_with_igraph(content: bytes, kind: str, path: Path) -> igraph.Graph:
    import igraph

    # igraph reads only real files, and neither gzip nor a byte-order mark.
    with reporting("read", path), tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "graph")
        plain.write_bytes(content.removeprefix(b"\xef\xbb\xbf"))
        try:
            with warnings.catch_warnings():
                # About layout attributes that it skips, and references that `unescape` decodes.
                warnings.simplefilter("ignore", RuntimeWarning)
                return igraph.Graph.Read(str(plain), format=kind.lower())
        except igraph.InternalError as error:
            cause = " ".join(re.sub(r"^Error at \S+ | -- .*$", "", str(error)).split())
            raise InputError(f"cannot read {path} as {kind}: {cause}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"cannot read {path}: its text is not UTF-8") from error
