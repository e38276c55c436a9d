"""Turns estimates into a model with the mechanisms' own keys, and an interval for each."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

from netevo.contract.parts import Part
from netevo.errors import InputError
from netevo.inference.kernels import SHIFTED, UNIFORM, Kernels, Selection, shared_offset
from netevo.inference.newcomers import edges_brought, law_of
from netevo.inference.optimum import Interval
from netevo.inference.processes import (
    EDGE_DELETION,
    EXTERNAL,
    INTERNAL,
    NODE_DELETION,
    PROCESSES,
    Split,
)
from netevo.inference.rates import Activity, EdgeLoss, Estimate, edge_loss, rate
from netevo.inference.timeline import Timeline
from netevo.model import Model

_KEYS = {
    EXTERNAL: {"offset": "a", "slope": "b", "alpha": "alpha"},
    INTERNAL: {"offset": "s", "slope": "t", "alpha": "alpha"},
    NODE_DELETION: {"alpha": "alpha"},
    EDGE_DELETION: {"alpha": "alpha"},
}


class Assembly:
    """The fitted `model`, with `estimates` and `intervals` keyed by flag and then by key."""

    def __init__(
        self,
        timeline: Timeline,
        events: Split,
        activity: Activity,
        selections: Mapping[str, Selection],
    ) -> None:
        self._values: dict[str, dict[str, Any]] = {}
        self.estimates: dict[str, dict[str, float]] = {}
        self.intervals: dict[str, dict[str, Interval]] = {}
        self.edge_loss = self._add_rates(timeline, events, activity)
        for process, selection in selections.items():
            self._add_kernel(process, selection)
        self._share_offset(selections)
        weights = self._add_weights(selections)
        parts = [
            Part.build(name, self._values[name], bundled=True)
            for name in PROCESSES
            if name in self._values
        ]
        log = timeline.log
        try:
            self.model = Model(parts + weights, simple=log.simple, directed=log.directed)
        except InputError as error:
            raise InputError(f"the model that fits this log could not run: {error}") from None

    def _set(self, flag: str, key: str, value: float, estimate: Estimate) -> None:
        """Record a value. The interval stretches to hold it, so that the two never disagree."""
        low, high = estimate.interval
        self._values.setdefault(flag, {})[key] = value = _rounded(value, high - low)
        self.estimates.setdefault(flag, {})[key] = float(estimate.value)
        self.intervals.setdefault(flag, {})[key] = (float(min(low, value)), float(max(high, value)))

    def _add_rates(self, timeline: Timeline, events: Split, activity: Activity) -> EdgeLoss | None:
        rates = {}
        for process, key, happens, counts in (
            (EXTERNAL, "c", events.arrivals, activity.external),
            (INTERNAL, "m", events.internal, activity.internal),
            (NODE_DELETION, "r", events.node_deletion, activity.node_deletion),
        ):
            if len(happens):
                rates[process] = found = rate(counts, activity.steps)
                self._set(process, key, found.value, found)
        if EXTERNAL in rates:
            self._values[EXTERNAL] |= law_of(edges_brought(timeline, events)) or {}
        if not len(events.edge_deletion):
            return None
        loss = edge_loss(activity, rates.get(INTERNAL), timeline.stepped)
        self._set(EDGE_DELETION, "q", loss.q.value, loss.q)
        self._set(EDGE_DELETION, "m", loss.m.value, loss.m)
        if loss.shares_m:
            del self._values[EDGE_DELETION]["m"]
        return loss

    def _add_kernel(self, process: str, selection: Selection) -> None:
        best = selection.simplest if selection.forms[process] is UNIFORM else selection.full
        for term, key in _KEYS[process].items():
            value = selection.simplest.values[process, term]
            self._values[process][key] = value
            if interval := selection.intervals.get((process, term)):
                self._set(process, key, value, Estimate(best.values[process, term], interval))
        if (by := selection.kernels.terms[process].by) != "total":
            self._values[process]["by"] = by
        if process == NODE_DELETION and self._values[process]["alpha"] < 0:
            self._values[process]["floor"] = 1

    def _share_offset(self, selections: Mapping[str, Selection]) -> None:
        """Use one offset for both additions if the data allow: some closed forms need a = s."""
        pair = {name: selections[name] for name in (EXTERNAL, INTERNAL) if name in selections}
        if len(pair) < 2 or any(
            each.forms[name] is not SHIFTED or each.kernels.factors for name, each in pair.items()
        ):
            return
        if (NODE_DELETION in self._values) == (EDGE_DELETION in self._values):
            return  # Those closed forms have exactly one kind of deletion.
        kernels = Kernels({name: each.kernels.terms[name] for name, each in pair.items()}, False)
        values = {**pair[EXTERNAL].simplest.values, **pair[INTERNAL].simplest.values}
        if (offset := shared_offset(kernels, values)) is not None:
            offset = _rounded(offset, offset)
            for name in pair:
                key = _KEYS[name]["offset"]
                own = Estimate(self.estimates[name][key], self.intervals[name][key])
                self._set(name, key, offset, own)

    def _add_weights(self, selections: Mapping[str, Selection]) -> list[Part]:
        parts = {}
        for selection in selections.values():
            for factor in selection.kernels.factors:
                for key in factor.free:
                    estimate = Estimate(selection.full.values[key], selection.intervals[key])
                    self._set(*key, selection.simplest.values[key], estimate)
                part = Part.build(factor.name, self._values.get(factor.name, {}), factor.part)
                parts[factor.name] = attrs.evolve(part, on=factor.on)
        return list(parts.values())


def _rounded(value: float, width: float) -> float:
    """Drop the digits that lie below a hundredth of the interval's width, but keep three."""
    scale = min(width, abs(value))
    return round(float(value), 2 - math.floor(math.log10(scale))) if scale > 0 else float(value)
