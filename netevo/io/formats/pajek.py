"""Pajek's `.net`. Nodes count from 1, and a comment at the top holds netevo's record."""

import re
from pathlib import Path
from typing import IO

import polars as pl

from netevo.io.formats import fields
from netevo.io.graphs import Graph
from netevo.io.streams import edge_pieces, pieces, read_bytes, write_rows

RECORD = b"% netevo "


def write(data: fields.FileView, file: IO[bytes]) -> None:
    record = data.table_record.to_json()
    file.write(RECORD + f"{record}\n*Vertices {data.node_count}\n".encode())
    names = fields.escaped(data.name_column, _escape)
    for piece in pieces(data.node_count):
        numbers = pl.int_range(piece.start + 1, piece.stop + 1, eager=True)
        quoted = '"' + names[piece].cast(pl.String)
        write_rows(file, {"number": numbers, "name": quoted}, " ", '"\n')
    file.write(b"*Arcs\n" if data.directed else b"*Edges\n")
    for source, target in edge_pieces(data.edges):
        write_rows(file, {"source": source + 1, "target": target + 1}, " ", "\n")


def read(path: Path) -> Graph:
    content = read_bytes(path, growth=14)
    graph = fields.parse_with_igraph(content, "Pajek", path)
    fields.unescape_node_text(graph)
    if not {"name", "id"} & set(graph.vs.attributes()):
        graph.vs["id"] = range(1, graph.vcount() + 1)
    if record := re.match(RECORD + rb"([^\r\n]*)", content):
        graph["netevo"] = record[1]
    return Graph(graph, path)


def _escape(text: str) -> str:
    return re.sub(rf'{fields.REFERENCE_START}|["\\\x01-\x1f]', fields.reference, text)
