"""Geometric bins for degrees, ages and runs of picks."""

import math

import numpy as np

from netevo.inference.timeline import Floats, Ints


class Bins:
    """Bins of the whole numbers up to `largest`, each about `ratio` times as far out as the last.

    Numbers below 2 / (ratio - 1) have a bin each. Widths are odd, so that rounding to the middle
    of a narrow bin goes up as often as down.
    """

    def __init__(self, largest: int, ratio: float) -> None:
        edges = [0]
        while edges[-1] <= largest:
            edges.append(edges[-1] + 2 * math.floor(edges[-1] * (ratio - 1) / 2) + 1)
        self.edges: Ints = np.minimum(edges, largest + 1)
        self.count = len(edges) - 1
        self.middles: Ints = middles(self.edges[:-1], self.edges[1:])
        self.index: Ints = np.repeat(np.arange(self.count), np.diff(self.edges))


def middles(first: Ints, end: Ints) -> Ints:
    """The whole number nearest the geometric middle of each range."""
    return np.asarray(np.rint(np.sqrt(first * (end - 1.0))), dtype=np.int64)


def renumber(keys: Ints) -> tuple[Ints, Ints]:
    """Number the distinct keys from 0. Returns a position of each, and each entry's number."""
    if keys.max(initial=0) > 4 * len(keys):
        _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
        return examples, numbers
    where = np.full(keys.max(initial=0) + 1, -1)
    where[keys] = np.arange(len(keys))
    return where[where >= 0], (np.cumsum(where >= 0) - 1)[keys]


def equal_groups(sizes: Floats | Ints, count: int) -> Ints:
    """Gather consecutive items into at most `count` groups of about equal total size."""
    centres = np.cumsum(sizes) - sizes / 2
    return renumber(np.minimum(centres * count / sizes.sum(), count - 1).astype(np.int64))[1]
