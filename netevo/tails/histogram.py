"""Degrees as distinct values and their counts, so that no fit costs more for more nodes."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@attrs.frozen(eq=False)
class Histogram:
    """The distinct `values` that were seen, in rising order, and their `counts`."""

    values: Floats
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, degrees: NDArray[Any]) -> "Histogram":
        values, counts = np.unique(degrees, return_counts=True)
        return cls(values.astype(float), counts)

    @classmethod
    def joined(cls, *parts: "Histogram") -> "Histogram":
        """Join histograms of consecutive ranges, and drop the values whose count is 0."""
        counts = np.concatenate([part.counts for part in parts])
        return cls(np.concatenate([part.values for part in parts])[counts > 0], counts[counts > 0])

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def at_least(self) -> NDArray[np.int64]:
        """How many degrees are as large as each value."""
        return np.cumsum(self.counts[::-1])[::-1]

    def from_degree(self, k: float) -> "Histogram":
        return Histogram(self.values[self.values >= k], self.counts[self.values >= k])

    def below_degree(self, k: float) -> "Histogram":
        return Histogram(self.values[self.values < k], self.counts[self.values < k])

    def resampled(self, size: int, rng: np.random.Generator) -> "Histogram":
        if size == 0:
            return self.below_degree(0)
        counts = rng.multinomial(size, self.counts / self.size)
        return Histogram.joined(Histogram(self.values, counts))
