"""The result of `netevo.fit`."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from netevo import tails, theory
from netevo.data.events import EventLog
from netevo.data.networks import NetworkData
from netevo.data.seeds import Seed, given_or_fresh
from netevo.errors import InputError, NetevoError, unknown
from netevo.inference.attachment import Attachment, measure
from netevo.inference.ingredients import MEANINGS, Ingredient
from netevo.inference.kernels import Selection
from netevo.inference.optimum import Interval
from netevo.inference.processes import NODE_DELETION, PROCESSES, Split
from netevo.inference.rates import Activity
from netevo.inference.scorecard import Twin
from netevo.inference.search import RankedWeight
from netevo.inference.timeline import Floats, Timeline
from netevo.model import Model
from netevo.support.results import Result, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By default, as many twins as make this many events in all, within these limits.
TWIN_EVENTS, FEWEST_TWINS, MOST_TWINS = 2_000_000, 5, 30
_RATE_LABELS = {
    "c": "c: edges of new nodes",
    "m": "m: internal edges",
    "r": "r: deleted nodes",
    "qm": "q m: deleted edges",
}


@attrs.frozen(eq=False, repr=False, slots=False)
class Fit(Result):
    """The processes that built a network.

    Attributes:
        model: The simplest model that the data allow, ready to run. An offset stays 0 and a
            power stays at its default unless the data reject that.
        estimates: The maximum-likelihood values with offset and power both free, by flag and key.
        intervals: Their 95% intervals, stretched where needed to hold the model's value.
        ingredients: Pe, Pi, Re, Ri, Dn and Dl, each with its evidence.
        weights: The weight plugins that were tried, best first.
        notes: What the data cannot settle.
        misfits: Ways in which the data break the model's assumptions.
        twin: The scorecard, if a twin was asked for.
    """

    model: Model
    estimates: Mapping[str, Mapping[str, float]]
    intervals: Mapping[str, Mapping[str, Interval]]
    ingredients: Mapping[str, Ingredient]
    weights: Sequence[RankedWeight]
    notes: Sequence[str]
    misfits: Sequence[str]
    _timeline: Timeline
    _split: Split
    _activity: Activity
    _selections: Mapping[str, Selection]
    twin: Twin | None = None

    @functools.cached_property
    def full_model(self) -> Model:
        """The model at the `estimates`, with the offsets and powers that `model` can do without."""
        rates = {(flag, key) for flag in PROCESSES for key in ("c", "m", "r", "q")}
        values = {
            f"{flag}.{key}": float(f"{value:.4g}")
            for flag, estimates in self.estimates.items()
            for key, value in estimates.items()
            if (flag, key) not in rates
        }
        fitted = self.model.to_dict()
        if NODE_DELETION in fitted and fitted[NODE_DELETION]["alpha"] == 0:
            values[f"{NODE_DELETION}.floor"] = 1  # isolated nodes stay as likely to go as the rest
        return self.model.with_values(values)

    @property
    def log(self) -> EventLog:
        """The history as it was read."""
        return self._timeline.log

    @functools.cached_property
    def network(self) -> NetworkData:
        """The network at the end of the log."""
        return self.log.network()

    @property
    def nodes(self) -> int:
        """The number of nodes at the end of the log."""
        return int(self._timeline.node_counts[-1])

    @property
    def edges(self) -> int:
        """The number of edges at the end of the log."""
        return int(self._timeline.edge_counts[-1])

    @property
    def steps(self) -> int:
        """The number of the model's steps that the log spans."""
        return self._timeline.steps

    @property
    def events(self) -> dict[str, int]:
        """The number of events after the starting graph, by what they do."""
        return self._split.counts()

    @property
    def label(self) -> str:
        """The supported ingredients, as `Pe+Pi+Dn`. Empty if there are none."""
        return "+".join(label for label, each in self.ingredients.items() if each.supported)

    @functools.cached_property
    def prediction(self) -> theory.Prediction:
        """The fitted model's theory, with its table row and exponent."""
        try:
            return theory.predict(self.model)
        except NetevoError as error:
            return theory.Prediction(self.model, self.label, "no-theory", (str(error),))

    @property
    def gamma(self) -> float | None:
        """The exponent of the final degrees.

        If the model is linear and the data do not break it, this is fitted to the whole
        distribution, as `compare` does. Otherwise it is that of `tail`, which tends to be low.
        """
        return self._gamma_of_family or (self.tail["gamma"] if self.tail else None)

    @functools.cached_property
    def _gamma_of_family(self) -> float | None:
        if not self.prediction.linear or self.misfits:
            return None
        counts = np.bincount(self.network.degrees(self.prediction.degree))
        return theory.estimate_gamma(self.model, counts, self.prediction.degree)

    @functools.cached_property
    def tail(self) -> dict[str, float] | None:
        """A plain power law fitted to the largest final degrees, if there are enough."""
        found = tails.tail(self.network.degrees(self.prediction.degree))
        keys = ("gamma", "gamma_error", "k_min")
        return None if found.gamma is None else {key: getattr(found, key) for key in keys}

    def attachment(self, process: str) -> Attachment:
        """A process's kernel as measured in bins of degree, beside the fitted one."""
        if process not in self._selections:
            raise unknown("process with picks", process, self._selections)
        selection = self._selections[process]
        return measure(selection.kernels.terms[process], selection.simplest.values)

    @property
    def kernels(self) -> dict[str, str]:
        """The fitted kernel, as a formula, of each process that has picks."""
        return {name: self.model.kernel_formulas()[name] for name in self._selections}

    def rates(self, periods: int = 40) -> dict[str, Floats]:
        """Columns `c`, `m`, `r` and `qm` by period, with the `step` and `time` of its end."""
        return self._activity.over_time(periods)

    def with_twin(
        self,
        *,
        runs: int | None = None,
        seed: Seed | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> Fit:
        """A copy with a `twin`: the model, run on the data's own schedule and scored against it.

        Each twin starts from the data's starting graph and does in each step what the data did,
        but the kernels of `full_model` choose the nodes. So a miss is one of the four processes
        themselves, not of a small term that `model` leaves out. `workers` and `scheduler` are as
        for `Model.compare`.
        """
        from netevo.experiments.runner import Workers
        from netevo.inference.twin import simulate

        if runs is None:
            runs = min(max(TWIN_EVENTS // len(self.log), FEWEST_TWINS), MOST_TWINS)
        check_twin_runs(runs)
        seed, pool = given_or_fresh(seed), Workers(workers, scheduler)
        history = self._timeline, self._split, self.network
        twin = simulate(*history, self.full_model, runs, seed, pool, progress)
        return attrs.evolve(self, twin=twin)

    def plot(self) -> Figure:
        """Each kernel as measured and as fitted, the rates over time, and the twins' degrees."""
        from netevo.plots import canvas
        from netevo.plots.fit import draw_attachment, draw_rates, draw_twins

        count = len(self.kernels) + 1 + (self.twin is not None)
        panels = canvas.panels(count, columns=2 if count == 4 else min(count, 3), size=(4.4, 3.5))
        for (process, formula), ax in zip(self.kernels.items(), panels, strict=False):
            bins = self.attachment(process)
            interval = bins.low, bins.high
            draw_attachment(ax, process, bins.degree, bins.measured, interval, bins.curve, formula)
        rates = self.rates()
        named = {label: rates[key] for key, label in _RATE_LABELS.items()}
        draw_rates(panels[len(self.kernels)], rates["step"], named)
        if twin := self.twin:
            title = f"twin: {twin.verdict} fit, KS {twin.degree_ks:.3f}"
            draw_twins(panels[-1], title, twin.data_degrees, twin.twin_degrees)
        return canvas.figure_of(panels[0])

    def to_dict(self) -> dict[str, Any]:
        """What `netevo fit --json` prints."""
        return {
            **{key: getattr(self, key) for key in ("nodes", "edges", "steps", "events", "label")},
            "model": self.model.to_dict(),
            "simple": self.model.simple,
            "directed": self.model.directed,
            "estimates": self.estimates,
            "intervals": self.intervals,
            "ingredients": {name: attrs.asdict(each) for name, each in self.ingredients.items()},
            "weights": [attrs.asdict(each) for each in self.weights],
            **{key: getattr(self.prediction, key) for key in ("table", "row", "phase")},
            "gamma_theory": self.prediction.gamma,
            "gamma": self.gamma,
            "tail": self.tail,
            "notes": list(self.notes),
            "misfits": list(self.misfits),
            "reading": self.log.treatment.to_dict(),
            "twin": self.twin and self.twin.to_dict(),
        }

    def summary(self) -> dict[str, str]:
        """The findings, for people."""
        prediction = self.prediction
        predicted = f"none ({prediction.phase})"
        if prediction.gamma is not None:
            predicted = f"{prediction.gamma:.3g}" + ("" if prediction.exact else " (approximate)")
        observed = [f"{self.gamma:.3g} (whole distribution)"] if self._gamma_of_family else []
        if tail := self.tail:
            observed.append(
                "{gamma:.3g} +- {gamma_error:.2g} (tail from k = {k_min})".format(**tail)
            )
        row = f"Table {prediction.table}, row {prediction.row}" if prediction.table else "none"
        return {
            "network": f"{self.nodes:,} nodes and {self.edges:,} edges after {self.steps:,} steps",
            "ingredients": self.label or "none is supported",
            "model": str(self.model),
            "table row": row,
            "predicted gamma": predicted,
            "observed gamma": "; ".join(observed) or "too little data",
        }

    def sections(self) -> Iterator[Section]:
        """What `netevo fit` prints."""
        yield Section(fields=self.log.treatment.describe())
        yield Section(fields=self.summary())
        yield from (table for table in self._tables() if table.rows)
        if self.misfits:
            yield Section(heading="Where the data break the model", bullets=self.misfits)
        if self.notes:
            yield Section(heading="Notes", bullets=self.notes)
        if self.twin:
            yield from self.twin.sections()

    def _tables(self) -> list[Section]:
        parameters = [
            (f"{flag}.{key}", f"{own[key]:.4g}", f"{best:.4g}", _span(self.intervals[flag][key]))
            for flag, own in self.model.to_dict().items()
            for key, best in self.estimates.get(flag, {}).items()
        ]
        ingredients = [
            (
                f"{label}  {MEANINGS[label]}",
                each.supported,
                each.events,
                "-" if each.evidence is None else f"{each.evidence:,.1f}",
            )
            for label, each in self.ingredients.items()
        ]
        weights = [
            (each.name, f"{each.gain:,.1f}", f"{each.needed:.1f}", each.kept, _values(each))
            for each in self.weights
        ]
        return [
            Section(columns=("parameter", "model", "estimate", "95% interval"), rows=parameters),
            Section(columns=("ingredient", "supported", "events", "evidence"), rows=ingredients),
            Section(columns=("weight", "evidence", "needed", "kept", "fitted alone"), rows=weights),
        ]

    def __repr__(self) -> str:
        return f"<Fit {self.label}: {self.model}>"


def _span(interval: Interval) -> str:
    """Both ends, with enough digits to tell them apart."""
    low, high = interval
    digits = 3
    if math.isfinite(high - low) and high > low:
        digits = max(3, math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))) + 2)
    return f"{low:.{digits}g} to {high:.{digits}g}"


def _values(weight: RankedWeight) -> str:
    def describe(key: str) -> str:
        error = weight.binning_error.get(key)
        binning = "" if error is None else f"; age bins add {error:.1g}"
        return f"{key} = {weight.values[key]:.4g} ({_span(weight.intervals[key])}{binning})"

    return ", ".join(map(describe, weight.values)) or "-"


def check_twin_runs(runs: int) -> None:
    if runs < 3:
        raise InputError(f"a twin needs at least 3 runs to tell a miss from chance, not {runs}")
