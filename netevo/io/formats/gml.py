"""GML, in ASCII as its specification asks. A node's name is its `label`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

from netevo.io.description import Description, graph_attributes
from netevo.io.formats import fields
from netevo.io.graphs import Graph
from netevo.io.streams import edge_pieces, pieces, read_bytes, write_rows


def write(data: fields.FileView, file: IO[bytes]) -> None:
    head = ["graph [", f"directed {int(data.directed)}"]
    if not data.metadata.get("simple"):
        head.append("multigraph 1")  # NetworkX refuses parallel edges without it.
    about = graph_attributes(data)
    for name, key in _keys(about).items():
        value = about[name]
        head.append(f'{key} "{_escape(value)}"' if isinstance(value, str) else f"{key} {value}")
    file.write(("\n".join(head) + "\n").encode())

    names = data.name_column
    keys = _keys(data.node_attributes)
    columns = {key: fields.value_column(data.node_attributes[name]) for name, key in keys.items()}
    for piece in pieces(data.node_count):
        row = {
            "(open)": "node [ id",
            "(id)": pl.int_range(piece.start, piece.stop, eager=True),
            "(label)": "label",
            "label": _values(names[piece].cast(pl.String)),
        }
        for key, values in columns.items():
            row |= {f"({key} key)": key, key: _values(values[piece])}
        write_rows(file, row, " ", " ]\n")
    for source, target in edge_pieces(data.edges):
        row = {"open": "edge [ source", "source": source, "then": "target", "target": target}
        write_rows(file, row, " ", " ]\n")
    file.write(b"]\n")


def read(path: Path) -> Graph:
    graph = fields.parse_with_igraph(read_bytes(path, growth=18), "GML", path)
    fields.unescape_node_text(graph)
    if "netevo" in graph.attributes():
        graph["netevo"] = fields.unescape(str(graph["netevo"]))
        record = Description.from_json(graph["netevo"], path)
        for name, key in _keys(record.node_attributes).items():
            if key != name and key in graph.vs.attributes():
                graph.vs[name] = graph.vs[key]
                del graph.vs[key]
    return Graph(graph, path)


def _keys(names: Iterable[str]) -> dict[str, str]:
    """A distinct key for each name: GML allows only letters, digits and underscores."""
    keys: dict[str, str] = {}
    for name in names:
        key = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"[^A-Za-z0-9]", "_", name))
        while key in ("id", "label", "name", "node", "edge", "multigraph", *keys.values()):
            key += "_"
        keys[name] = key
    return keys


def _values(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return '"' + fields.escaped(column, _escape) + '"'
    if column.dtype.is_float():
        # A real number needs its point, even before an exponent.
        text = column.cast(pl.String).str.replace(r"^(-?\d+)e", "${1}.0e")
        return text.replace({"NaN": "NAN", "inf": "+INF", "-inf": "-INF"})
    return column.cast(pl.Int64)


def _escape(text: str) -> str:
    # igraph decodes `&amp;` but not `&#38;`, so a literal reference survives `unescape` this way.
    special = rf'{fields.REFERENCE_START}|[^ -~]|(["&])'
    named = {'"': "&quot;", "&": "&amp;"}
    return re.sub(special, lambda found: named.get(found[1]) or fields.reference(found), text)
