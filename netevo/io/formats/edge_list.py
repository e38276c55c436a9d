"""Edge lists: one row of `source` and `target` per edge."""

import re
from typing import IO

from netevo.io.data import NetworkData
from netevo.io.formats.fields import escaped, name_column, refuse
from netevo.io.streams import edge_pieces, write_rows
from netevo.io.tables.columns import names_columns


def write(data: NetworkData, file: IO[bytes], separator: str, header: bool) -> None:
    names = None if data.labels is None else escaped(name_column(data), quote)
    first_edge = [] if names is None else [str(names[int(end)]) for end in data.edges[:1].ravel()]
    if header or names_columns(first_edge):  # Or that edge would be read back as the header.
        file.write(f"source{separator}target\n".encode())
    for source, target in edge_pieces(data.edges, names):
        write_rows(file, {"source": source, "target": target}, separator, "\n")


def quote(text: str) -> str:
    """Quote what a reader could take for a separator, a comment or an empty field."""
    refuse(r"[\x00-\x1f]", text, "a table")
    if text and not re.search(r'[\s,;|"{\ufeff]|^[#%]', text):
        return text
    return '"' + text.replace('"', '""') + '"'
