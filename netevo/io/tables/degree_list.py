"""Tables that list degrees and not edges."""

import numpy as np
from numpy.typing import NDArray

from netevo.errors import InputError
from netevo.io.options import ReadOptions
from netevo.io.tables.columns import named_roles
from netevo.io.tables.table import RawTable
from netevo.io.tables.values import as_numbers
from netevo.support.limits import require_memory

MOST_NODES = 2**31 - 1


def degrees_listed(table: RawTable, reading: ReadOptions) -> NDArray[np.int64] | None:
    """The degrees in one column, one long row or a histogram. None for a table of edges."""
    roles = named_roles(table, reading)
    if len(roles) == 1 and (len(table) or table.path is None):
        return _counts(table, 0, "degree")
    if len(table) == 1 and len(roles) > 4 and not any(roles):
        return np.concatenate([_counts(table, index, "degree") for index in range(len(roles))])
    if "degree" not in roles or "source" in roles:
        return None
    degrees = _counts(table, roles.index("degree"), "degree")
    if "count" not in roles:
        return degrees
    counts = _counts(table, roles.index("count"), "count")
    if counts.sum(dtype=float) > MOST_NODES:
        raise InputError(f"{table.name} counts more than {MOST_NODES:,} nodes")
    require_memory(24 * counts.sum(), f"reading {table.name}")
    return np.repeat(degrees, counts)


def _counts(table: RawTable, index: int, what: str) -> NDArray[np.int64]:
    numbers = as_numbers(table, index)
    good = ((numbers >= 0) & (numbers % 1 == 0) & (numbers < 2**53)).fill_null(False)
    table.check(~good, f"the {what} {{}} is not a whole number, 0 or more", table.columns[index])
    return numbers.to_numpy().astype(np.int64)
