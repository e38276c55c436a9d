"""Names and attributes as the text of a file, and igraph as the parser of graph formats."""

from __future__ import annotations

import html
import re
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.io.description import Description, kind_of
from netevo.io.files import reporting
from netevo.io.formulas import first_formula

if TYPE_CHECKING:
    import igraph

# An ampersand that a reader would take for the start of a character reference.
REFERENCE_START = r"&(?=#?\w+;)"


@attrs.frozen(eq=False, slots=False)
class FileView(NetworkData):
    """A network as files see it. A pass over a million names is slow, so each is made once."""

    @classmethod
    def of(cls, data: NetworkData) -> FileView:
        return cls(*attrs.astuple(data, recurse=False))

    @cached_property
    def text_labels(self) -> Sequence[str]:
        """The labels, unless they are whole numbers, which any file can hold."""
        labels = self.labels
        if labels is None or (isinstance(labels, np.ndarray) and kind_of(labels) == "i"):
            return ()
        is_text = isinstance(labels, list) and set(map(type, labels)) == {str}
        return cast(list[str], labels) if is_text else self.names

    @cached_property
    def texts(self) -> list[str]:
        """All the text that a file must hold: labels, and attributes' names and values."""
        worded = (
            each.tolist() for each in self.node_attributes.values() if each.dtype.kind in "OSU"
        )
        return [*self.text_labels, *self.node_attributes, *map(str, chain(*worded))]

    @cached_property
    def name_column(self) -> pl.Series:
        """Each node's name: integers if they all are, since those need no escaping."""
        if self.labels is None:
            return pl.int_range(self.node_count, dtype=pl.Int32, eager=True)
        if isinstance(self.labels, np.ndarray) and kind_of(self.labels) == "i":
            return pl.Series(self.labels)
        return pl.Series(self.text_labels, dtype=pl.String)

    @cached_property
    def table_record(self) -> Description:
        """Its record, if it is written as tables, wholly or in part."""
        escaped = first_formula(self.texts) is not None
        return attrs.evolve(
            Description.of(self), escaped=escaped, empty_name="" in self.text_labels
        )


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
