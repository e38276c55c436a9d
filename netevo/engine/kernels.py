"""Choosing and setting up the sampler for a kernel."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from netevo.engine.core import layout
from netevo.engine.core.layout import BATCH, TABULATED_DEGREES, Proposal, Sampler
from netevo.engine.core.randomness import scatter
from netevo.engine.memory import Memory
from netevo.fields import Kernel

BY = {"total": layout.TOTAL, "in": layout.IN, "out": layout.OUT}
# Past this ratio of offset to slope, or its inverse, sums lose the smaller term.
WIDEST_RATIO = 1e15


def stream_key(*names: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:8], signed=True)


def seek(proposal: Proposal, key: int, counter: int = 0) -> None:
    """Put a sampler's stream at a position, with the draws that it would have made ahead."""
    proposal.stream.key, proposal.stream.counter = key, counter
    counters = np.arange(counter, counter + -counter % BATCH + BATCH)
    np.frombuffer(proposal.ahead)[counters % (2 * BATCH)] = scatter(counters, key)  # type: ignore[arg-type,call-overload]


def configure(sampler: Sampler, kernel: Kernel, has_factors: bool, memory: Memory) -> None:
    is_flat = kernel.slope == 0 or kernel.power == 0
    sampler.offset, sampler.slope, sampler.floor = kernel.offset, kernel.slope, kernel.floor
    sampler.power = 0.0 if is_flat else kernel.power
    sampler.by = BY[kernel.by]
    terms = sampler.offset, sampler.slope, sampler.power, sampler.floor
    memory.assign(sampler.table, _table(*terms, kernel.connected))

    ratio = 0.0 if is_flat else kernel.offset / kernel.slope
    drops_isolated = kernel.connected and kernel.reaches(0)
    irregular = has_factors or drops_isolated or kernel.is_zero or ratio > WIDEST_RATIO
    if irregular or (kernel.floor and not is_flat) or not 0 <= sampler.power <= 1:
        sampler.method = layout.LEVELLED
    elif sampler.power in (0, 1):
        sampler.method = layout.LINEAR
    else:
        sampler.method = layout.CONCAVE if sampler.power > 1 / WIDEST_RATIO else layout.LEVELLED

    proposal = sampler.proposal
    proposal.end = -1
    proposal.end_mass = 0.0 if is_flat else 1.0
    proposal.node_mass = 1.0 if is_flat else ratio * (1 if kernel.by == "total" else 2)
    proposal.set_bits = int(kernel.by == "in")
    proposal.kept_bits = ~int(kernel.by == "out")
    sampler.levels.stale = True


@lru_cache(maxsize=256)
def _table(
    offset: float, slope: float, power: float, floor: float, connected: bool
) -> NDArray[np.float64]:
    def weight(k: int) -> float:
        try:
            return float(offset + slope * max(float(k), floor) ** power)
        except (ZeroDivisionError, OverflowError):
            return np.inf  # an error only if a node ever has that degree

    table = np.array([weight(k) for k in range(TABULATED_DEGREES)])
    table[0] = 0 if connected else table[0]
    return table
