"""Choosing and setting up the sampler for a kernel."""

import hashlib
import logging
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from netevo.engine.binding import Binding
from netevo.engine.core import layout
from netevo.engine.core.layout import TABULATED_DEGREES, Factor, Sampler
from netevo.engine.core.weighing import MOST_NODES_STEPWISE, STEPWISE
from netevo.engine.memory import Memory
from netevo.engine.monotony import is_monotone_in_age
from netevo.errors import PluginError
from netevo.fields import Kernel

log = logging.getLogger("netevo")
NOTICEABLY_STEPWISE = 1000  # nodes
BY = {"total": layout.TOTAL, "in": layout.IN, "out": layout.OUT}
# Past this ratio of offset to slope, or its inverse, sums lose the smaller term.
WIDEST_RATIO = 1e15


def stream_key(*names: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:8], signed=True)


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
    proposal.end_mass = 0.0 if is_flat else 1.0
    proposal.node_mass = 1.0 if is_flat else ratio * (1 if kernel.by == "total" else 2)
    proposal.set_bits = int(kernel.by == "in")
    proposal.kept_bits = ~int(kernel.by == "out")
    sampler.levels.stale, sampler.epoch.horizon = True, -1


def configure_factor(sampler: Sampler, factor: Factor, weight: Binding, final_size: float) -> None:
    factor.reads_age, factor.reads_only_age = "age" in weight.reads, weight.reads == {"age"}
    factor.survey.turn = np.inf
    factor.suspect = not weight.code  # compiled code is a pure function of what it reads
    if factor.reads_age and not factor.reads_only_age:
        proven = is_monotone_in_age(weight.part)
        promised = getattr(weight.part.mechanism, "monotone_in_age", False)
        factor.stepwise = not (proven or promised)
        factor.suspect |= not (proven or factor.stepwise)
        if factor.stepwise and final_size > MOST_NODES_STEPWISE:
            raise PluginError(f"plugin {weight.part.name}: {STEPWISE}")
        if factor.stepwise and final_size > NOTICEABLY_STEPWISE:
            log.warning(f"plugin {weight.part.name} is slow: {STEPWISE}")
    sampler.reads_age |= factor.reads_age
    sampler.audited |= factor.suspect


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
