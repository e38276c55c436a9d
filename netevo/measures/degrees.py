"""Degree distributions, each as an array whose entry k is the number of nodes of degree k."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]


def stacked(distributions: Sequence[Counts | Sequence[int]]) -> Counts:
    """A row for each distribution, padded with zeros to the longest."""
    rows = np.zeros((len(distributions), max(map(len, distributions))), dtype=np.int64)
    for row, counts in zip(rows, distributions, strict=True):
        row[: len(counts)] = counts
    return rows


def ks_distance(first: Counts, second: Counts) -> float:
    """The largest gap between the two cumulative distributions."""
    one, two = (counts.cumsum() / max(counts.sum(), 1) for counts in stacked([first, second]))
    return float(np.abs(one - two).max())
