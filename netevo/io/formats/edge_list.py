"""Edge lists: one row of `source` and `target` per edge."""

import re
from typing import IO

import polars as pl

from netevo.io import formulas
from netevo.io.formats.fields import FileView, escaped
from netevo.io.streams import edge_pieces, write_rows


def write(data: FileView, file: IO[bytes], separator: str) -> None:
    names = None if data.labels is None else data.name_column
    if separator != " ":
        file.write(f"source{separator}target\n".encode())
        names = None if names is None else cells(names, data.table_record.escaped)
    for source, target in edge_pieces(data.edges, names):
        write_rows(file, {"source": source, "target": target}, separator, "\n")


def cells(column: pl.Series, escape_formulas: bool) -> pl.Series:
    """A column as the fields of a CSV or TSV file."""
    return escaped(column, lambda text: quote(formulas.escape(text) if escape_formulas else text))


def quote(text: str) -> str:
    """Quote what a reader could take for a separator, a comment or an empty field."""
    if text and not re.search(r'[\s,;|"{\ufeff]|^[#%]', text):
        return text
    return '"' + text.replace('"', '""') + '"'
