"""Sets a real network beside its twins, and says what the model misses."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from scipy import special

from netevo.data.networks import NetworkData
from netevo.inference.timeline import Floats, Ints
from netevo.measures import named
from netevo.measures.degrees import ks_distance, stacked
from netevo.model import Model
from netevo.support.results import Result, Section

LEVEL = 0.01
MOSTLY_COPIED = 0.5
FEWEST_EDGES = 100
Measured = tuple[Ints, dict[str, float]]  # a network's nodes by degree, and its measures by name


@attrs.frozen
class _Rule:
    """How far off a measure must be to be missed, and to make a fit poor: a gap, or a ratio."""

    title: str
    missed: float
    poor: float
    by_ratio: bool
    if_higher: str
    if_lower: str

    def distance(self, data: float, twin: float) -> float:
        if not self.if_lower:  # already a distance
            return data if data > twin else 0.0
        return max(data, twin) / max(min(data, twin), 1) if self.by_ratio else abs(data - twin)


_RULES = {
    "degree_ks": _Rule(
        "degree KS distance", 0.03, 0.1, False, "the degree distribution differs", ""
    ),
    "edges": _Rule("edges", 1.1, 1.5, True, "more edges survive", "fewer edges survive"),
    "max_degree": _Rule(
        "largest degree", 1.25, 3, True, "the largest hub is bigger", "the largest hub is smaller"
    ),
    "clustering": _Rule(
        "clustering", 0.01, 0.2, False, "there are more triangles", "there are fewer triangles"
    ),
    "assortativity": _Rule(
        "assortativity",
        0.05,
        0.3,
        False,
        "nodes of like degree are joined more often",
        "hubs are joined to small nodes more often",
    ),
}


@attrs.frozen
class Score:
    """One measure of the `data`, its mean (`twin`) and `spread` over twins, and if they `missed`.

    For `degree_ks`, `data` is the distance from the data to all twins pooled, and `twin` that
    from one twin to the others. `spread` is a standard deviation.
    """

    data: float
    twin: float
    spread: float
    missed: bool


@attrs.frozen(eq=False)
class Twin(Result):
    """The scorecard of a fitted model, simulated on the data's own schedule.

    Attributes:
        verdict: `poor` if a measure is missed by far, `partial` if one is missed, else `good`.
            What would be good is `untested` with under 100 edges, or if most were copied.
        model: The kernels and weights that were simulated. The schedule replaces its rates.
        scores: By measure: `degree_ks`, `edges`, `max_degree`, `clustering`, `assortativity`.
        misses: A sentence for each measure that is missed.
        copied: The share of the data's edges that the twins were given: those of the starting
            graph, and those between nodes that arrive together.
        runs, seed: The number of twins, and the seed that repeats them.
        network: The first twin.
        data_degrees, twin_degrees: Nodes by degree, in the data and in each twin.
    """

    verdict: str
    model: Model
    scores: Mapping[str, Score]
    misses: Sequence[str]
    copied: float
    runs: int
    seed: int
    network: NetworkData = attrs.field(repr=False)
    data_degrees: Ints = attrs.field(repr=False)
    twin_degrees: Sequence[Ints] = attrs.field(repr=False)

    @property
    def degree_ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the data's degrees and the twins'."""
        return self.scores["degree_ks"].data

    def sections(self) -> Iterator[Section]:
        """The scorecard, as `netevo fit --twin` prints it."""
        rows = [
            (_RULES[name].title, *_texts(s.data, s.twin, s.spread), "missed" if s.missed else "ok")
            for name, s in self.scores.items()
        ]
        yield Section(
            heading=f"Twin: {self.verdict} fit",
            aside=f"({self.runs} runs, seed {self.seed}; {self.copied:.0%} of edges copied)",
            text=f"simulated at the estimates: {self.model}",
            columns=("measure", "data", "twins", "s.d.", "result"),
            rows=rows,
        )
        if self.misses:
            yield Section(heading="What the model misses", bullets=self.misses)

    def to_dict(self) -> dict[str, Any]:
        """What `netevo fit --twin --json` prints under `twin`."""
        return {
            "verdict": self.verdict,
            "model": self.model.to_dict(),
            "degree_ks": self.degree_ks,
            "scores": {name: attrs.asdict(score) for name, score in self.scores.items()},
            "misses": list(self.misses),
            "copied": self.copied,
            "runs": self.runs,
            "seed": self.seed,
        }


def scorecard(
    data: Measured,
    twins: Sequence[Measured],
    first: NetworkData,
    model: Model,
    copied: float,
    seed: int,
) -> Twin:
    """Score the data against its twins, of which `first` is kept whole."""
    data_degrees, real = data
    degrees, measured = [counts for counts, _ in twins], [measures for _, measures in twins]
    padded = stacked(degrees)
    pooled = padded.sum(axis=0)
    real["degree_ks"] = ks_distance(data_degrees, pooled)
    for counts, measures in zip(padded, measured, strict=True):
        measures["degree_ks"] = ks_distance(counts, pooled - counts)
    scores = {
        name: _score(rule, real[name], np.array([each[name] for each in measured]))
        for name, rule in _RULES.items()
    }
    missed = [(_RULES[name], score) for name, score in scores.items() if score.missed]
    misses = [_sentence(rule, score) for rule, score in missed]
    tested = copied <= MOSTLY_COPIED and real["edges"] >= FEWEST_EDGES
    if any(rule.distance(score.data, score.twin) > rule.poor for rule, score in missed):
        verdict = "poor"
    else:
        verdict = "partial" if misses else "good" if tested else "untested"
    return Twin(
        verdict, model, scores, misses, copied, len(degrees), seed, first, data_degrees, degrees
    )


def measure(network: NetworkData, isolated: bool) -> Measured:
    """What a scorecard compares. Nodes of degree 0 count only if data can show `isolated` ones."""
    undirected = named.Undirected(network)
    counts = np.bincount(undirected.degrees, minlength=1)
    counts[0] *= isolated
    taken = (named.max_degree, named.clustering, named.assortativity)
    return counts, {"edges": network.edge_count} | {one.__name__: one(undirected) for one in taken}


def _score(rule: _Rule, data: float, twins: Floats) -> Score:
    twins = twins[~np.isnan(twins)]
    if len(twins) < 2 or math.isnan(data):
        return Score(data, math.nan, math.nan, missed=False)
    mean, spread, gap = float(twins.mean()), float(twins.std(ddof=1)), data - twins.mean()
    # The data are missed if they lie outside the range in which one more twin would fall.
    reach = special.stdtrit(len(twins) - 1, 1 - LEVEL / 2) * spread * math.sqrt(1 + 1 / len(twins))
    matters = rule.distance(data, mean) > rule.missed
    return Score(data, mean, spread, missed=bool(matters and abs(gap) > reach))


def _sentence(rule: _Rule, score: Score) -> str:
    finding = rule.if_higher if score.data > score.twin else rule.if_lower
    data, twin = _texts(score.data, score.twin)
    return f"In the data {finding} ({rule.title} {data}, against {twin} among the twins)."


def _texts(*values: float) -> list[str]:
    return [f"{v:,.0f}" if v >= 100 else "-" if math.isnan(v) else f"{v:.3g}" for v in values]
