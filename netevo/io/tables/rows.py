"""A table's rows as numbered edges, with what the table says about its own meaning."""

from typing import Any

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray

from netevo.data.networks import Labels
from netevo.errors import InputError
from netevo.io.description import Description
from netevo.io.options import ROLES, ReadOptions
from netevo.io.tables.columns import edge_columns
from netevo.io.tables.table import RawTable
from netevo.io.tables.values import as_names, number_nodes, spelled_alike


@attrs.frozen(eq=False)
class EdgeTable:
    """A table whose layout and columns are settled.

    Attributes:
        layout: `netevo`, `edges`, `changes` or `snapshots`.
        place: The column of each role that the table has.
        description: netevo's record beside the file, if it wrote this one.
    """

    table: RawTable
    reading: ReadOptions
    layout: str
    place: dict[str, int]
    description: Description | None

    @classmethod
    def of(cls, table: RawTable, reading: ReadOptions) -> "EdgeTable":
        description = Description.beside(table.path, len(table)) if table.path else None
        if len(table) == 0:
            if description is None:
                raise InputError(f"{table.name} has no rows of data")
            if not table.columns:
                table = attrs.evolve(table, columns=[pl.Series(dtype=pl.String)] * 2)
        table = table.as_recorded()
        return cls(table, reading, *edge_columns(table, reading), description)

    @property
    def directed(self) -> bool:
        if self.reading.directed is not None:
            return self.reading.directed
        return self.description is not None and self.description.directed

    @property
    def metadata(self) -> dict[str, Any]:
        return self.description.metadata if self.description else {}

    @property
    def roles(self) -> tuple[str, ...]:
        """What each column was taken for, in the words of `--columns`."""
        role_at = {index: role for role, index in self.place.items() if role in ROLES}
        return tuple(role_at.get(index, "-") for index in range(len(self.table.columns)))

    def ends(
        self, has_target: NDArray[np.bool_] | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], Labels]:
        source = as_names(self.table, self.place["source"])
        target = as_names(self.table, self.place["target"], has_target)
        if self.description is None:
            source, target = spelled_alike(source, target)
        if "bip" in self.table.declared:  # KONECT numbers each side of such a network from 1.
            source, target = "left:" + source.cast(pl.String), "right:" + target.cast(pl.String)
        return number_nodes(source, target)
