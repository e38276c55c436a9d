"""The network file formats. To add one, write a module here and give it a line in FORMATS."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import attrs

from netevo.io.data import NetworkData
from netevo.io.formats import edge_list, gml, graphml, npz, pajek

if TYPE_CHECKING:
    import igraph


@attrs.frozen
class Format:
    """How one kind of file is written and read.

    Attributes:
        write: Writes a network to an open file. Gzip and whole-file writing are done for it.
        read: Reads a path. None for tables, which all go through one reader.
        holds_nodes, holds_attributes: Whether it has room for isolated nodes and node order, and
            for node attributes. What does not fit goes into a node table beside it.
        holds_description: Whether it has room for the model, seed and version.
    """

    write: Callable[[NetworkData, IO[bytes]], None]
    read: "Callable[[Path], NetworkData | igraph.Graph] | None"
    holds_nodes: bool = True
    holds_attributes: bool = True
    holds_description: bool = True


def _table(separator: str, header: bool) -> Format:
    write = partial(edge_list.write, separator=separator, header=header)
    return Format(write, None, holds_nodes=False, holds_attributes=False, holds_description=False)


FORMATS = {
    ".csv": _table(",", header=True),
    ".tsv": _table("\t", header=True),
    ".txt": _table(" ", header=False),
    ".edges": _table(" ", header=False),
    ".edgelist": _table(" ", header=False),
    ".graphml": Format(graphml.write, graphml.read),
    ".gml": Format(gml.write, gml.read),
    ".net": Format(pajek.write, pajek.read, holds_attributes=False),
    ".pajek": Format(pajek.write, pajek.read, holds_attributes=False),
    ".npz": Format(npz.write, npz.read),
}
