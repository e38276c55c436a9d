"""The network file formats. To add one, write a module here and give it a line in FORMATS."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import attrs

from netevo.data.networks import NetworkData
from netevo.io.formats import edge_list, gml, graphml, npz, pajek
from netevo.io.formats.fields import FileView
from netevo.io.graphs import Graph


@attrs.frozen
class Format:
    """How one kind of file is written and read.

    Attributes:
        write: Writes a network to an open file. Gzip and whole-file writing are done for it.
        read: Reads a path. None for tables, which all go through one reader.
        is_table: Whether it is only a list of edges, with no room for isolated nodes and node
            order, or for the model, seed and version. Those go into files beside it.
        holds_attributes: Whether node attributes fit in, or go into a node table beside it.
        forbidden: A character that it cannot hold, as a regular expression.
        holds_empty_name: Whether a node's name can be empty.
    """

    write: Callable[[FileView, IO[bytes]], None]
    read: Callable[[Path], NetworkData | Graph] | None
    is_table: bool = False
    holds_attributes: bool = True
    forbidden: str = r"[\x00\ud800-\udfff]"
    holds_empty_name: bool = True


def _table(separator: str) -> Format:
    # Programs that read names between spaces know no quotes, and cut a line at a comment.
    bare = separator == " "
    return Format(
        partial(edge_list.write, separator=separator),
        None,
        is_table=True,
        holds_attributes=False,
        forbidden=r'[\x00-\x1f\ud800-\udfff\s#"\ufeff]' if bare else r"[\x00-\x1f\ud800-\udfff]",
        holds_empty_name=not bare,
    )


FORMATS = {
    ".csv": _table(","),
    ".tsv": _table("\t"),
    ".txt": _table(" "),
    ".edges": _table(" "),
    ".edgelist": _table(" "),
    ".graphml": Format(graphml.write, graphml.read, forbidden=graphml.FORBIDDEN),
    ".gml": Format(gml.write, gml.read),
    ".net": Format(pajek.write, pajek.read, holds_attributes=False),
    ".pajek": Format(pajek.write, pajek.read, holds_attributes=False),
    ".npz": Format(npz.write, npz.read),
}
