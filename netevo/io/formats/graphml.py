"""GraphML. A node's name is its `id`, and also its attribute `name` if the nodes have labels."""

from pathlib import Path
from typing import IO
from xml.sax import saxutils

import polars as pl

from netevo.data.networks import NetworkData
from netevo.io.description import graph_attributes, kind_of
from netevo.io.formats.fields import FileView, escaped, parse_with_igraph, value_column
from netevo.io.graphs import Graph
from netevo.io.streams import edge_pieces, pieces, read_bytes, write_rows

FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
TYPES = {"f": "double", "i": "long", "b": "boolean", "U": "string"}


def write(data: FileView, file: IO[bytes]) -> None:
    names = escaped(data.name_column, _escape)
    columns = {
        name: (TYPES[kind_of(values)], escaped(value_column(values), _escape))
        for name, values in data.node_attributes.items()
    }
    if data.labels is not None:
        columns["name"] = ("string", names)
        if names.dtype == pl.String and (names == "").any():  # An id cannot be empty.
            names = names.replace("", "_" * (1 + max(names.str.len_bytes(), default=0)))
    file.write(_head(data, {name: kind for name, (kind, _) in columns.items()}).encode())
    for piece in pieces(data.node_count):
        parts = [pl.lit('<node id="'), pl.lit(names[piece]), pl.lit('">')]
        for index, (_, values) in enumerate(columns.values()):
            parts += [pl.lit(f'<data key="n{index}">'), pl.lit(values[piece]), pl.lit("</data>")]
        write_rows(file, {"node": pl.select(pl.concat_str(parts)).to_series()}, " ", "</node>\n")
    for source, target in edge_pieces(data.edges, None if data.labels is None else names):
        row = {"open": "<edge source=", "source": source, "then": " target=", "target": target}
        write_rows(file, row, '"', '"/>\n')
    file.write(b"</graph>\n</graphml>\n")


def read(path: Path) -> Graph:
    graph = parse_with_igraph(read_bytes(path, growth=6), "GraphML", path)
    if "id" in graph.vs.attributes():
        # igraph's XML parser leaves an ampersand in an id encoded.
        graph.vs["id"] = [
            name.replace("&#38;", "&") if isinstance(name, str) else name for name in graph.vs["id"]
        ]
    return Graph(graph, path)


def _head(data: NetworkData, node_types: dict[str, str]) -> str:
    def key(id_: str, owner: str, name: str, kind: str) -> str:
        return f'<key id="{id_}" for="{owner}" attr.name="{_escape(name)}" attr.type="{kind}"/>'

    about = graph_attributes(data)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            key(f"g{index}", "graph", name, "string" if isinstance(value, str) else "long")
            for index, (name, value) in enumerate(about.items())
        ),
        *(key(f"n{index}", "node", *item) for index, item in enumerate(node_types.items())),
        f'<graph edgedefault="{"directed" if data.directed else "undirected"}">',
        *(
            f'<data key="g{index}">{_escape(str(value))}</data>'
            for index, value in enumerate(about.values())
        ),
    ]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    return saxutils.escape(text, {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
