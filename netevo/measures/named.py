"""Numbers that describe a network, by name, for sweeps, histories and scorecards."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from netevo.errors import InputError, unknown

if TYPE_CHECKING:
    import igraph

    from netevo.data.networks import NetworkData
    from netevo.run import Run
    from netevo.theory import Prediction

Measure: TypeAlias = "Callable[[Run], float | None]"
Measures: TypeAlias = "str | Iterable[str | Measure] | Mapping[str, Measure]"
M = TypeVar("M", bound="Measure")

MEASURES: dict[str, Measure] = {}


class Undirected:
    """A network that need not be a run's, with its directions ignored, ready to be measured."""

    def __init__(self, network: NetworkData) -> None:
        from netevo.data.networks import NetworkData

        self.degrees = network.degrees()
        self.graph = NetworkData(network.node_count, network.edges).to_igraph()


def _named(measure: M) -> M:
    MEASURES[measure.__name__] = measure
    return measure


@_named
def gamma(run: Run) -> float | None:
    """Degree exponent, fitted within the family of linear models."""
    return fitted_gamma(run.model.theory(), run)


@_named
def drift(run: Run) -> float | None:
    """Fitted 1/(gamma - 1), which carries on below 0 in the exponential phase."""
    return _fitted_drift(run.model.theory(), run)


@_named
def max_degree(run: Run | Undirected) -> int:
    """Largest degree."""
    return int(run.degrees.max(initial=0))


@_named
def degree_variance(run: Run) -> float:
    """Variance of the degrees."""
    return float(run.degrees.var())


@_named
def isolated(run: Run) -> float:
    """Share of nodes with no edge."""
    return float((run.degrees == 0).mean())


@_named
def clustering(run: Run | Undirected) -> float:
    """Share of connected triples that are closed (transitivity)."""
    return float(_simple(run).transitivity_undirected())


@_named
def local_clustering(run: Run) -> float:
    """Mean clustering coefficient of the nodes with two or more neighbours."""
    return float(_simple(run).transitivity_avglocal_undirected())


@_named
def assortativity(run: Run | Undirected) -> float:
    """Correlation of the degrees at the ends of an edge; out with in, if directed."""
    return float(run.graph.assortativity_degree(directed=run.graph.is_directed()))


@_named
def giant_component(run: Run) -> float:
    """Share of nodes in the largest (weakly) connected component."""
    return int(max(run.graph.connected_components("weak").sizes())) / run.node_count


@_named
def components(run: Run) -> int:
    """Number of (weakly) connected components."""
    return len(run.graph.connected_components("weak"))


@_named
def max_core(run: Run) -> int:
    """Largest k for which there is a k-core."""
    return int(max(_simple(run).coreness()))


@_named
def mean_distance(run: Run) -> float:
    """Mean length of shortest paths, ignoring direction. Takes nodes x edges time."""
    return float(_simple(run).average_path_length())


@_named
def diameter(run: Run) -> int:
    """Longest shortest path, ignoring direction. Takes nodes x edges time."""
    return int(_simple(run).diameter())


@_named
def reciprocity(run: Run) -> float | None:
    """Share of directed edges that are returned."""
    return float(run.graph.reciprocity()) if run.model.directed else None


def fitted_gamma(prediction: Prediction, run: Run) -> float | None:
    """Return the exponent of the degree that the prediction is about, if it has a power law."""
    fitted = _fitted_drift(prediction, run) if prediction.gamma else None
    return 1 + 1 / fitted if fitted is not None and fitted > 0 else None


def _fitted_drift(prediction: Prediction, run: Run) -> float | None:
    import numpy as np

    from netevo.theory.exponent import estimate_drift
    from netevo.theory.pasts import has_other_stages

    if prediction.law is None or prediction.law.linear is None or has_other_stages(run, prediction):
        return None
    if prediction.degree == "total":
        return estimate_drift(prediction.law.linear, run.degree_counts)
    degrees = run.in_degrees if prediction.degree == "in" else run.out_degrees
    return estimate_drift(prediction.law.linear, np.bincount(degrees))


def _simple(run: Run | Undirected) -> igraph.Graph:
    """Return the network without directions, loops or parallel edges."""
    if not isinstance(run, Undirected) and run.model.simple and not run.model.directed:
        return run.graph
    return run.graph.as_undirected(combine_edges=None).simplify()


def resolve(measures: Measures, columns: Iterable[str]) -> dict[str, Measure]:
    """Return the measures by name. Those that are among the table's own columns are left out."""
    columns = set(columns)
    if isinstance(measures, str) or callable(measures):
        measures = [measures]
    elif not isinstance(measures, Iterable | None):
        raise InputError(f"measures={measures!r} is not allowed: give names or functions")
    measures = () if measures is None else measures
    named = measures.items() if isinstance(measures, Mapping) else map(_with_name, measures)
    resolved: dict[str, Measure] = {}
    for name, measure in named:
        if isinstance(measure, str):
            if measure in columns:
                continue
            if measure not in MEASURES:
                raise unknown("measure", measure, MEASURES)
            measure = MEASURES[measure]
        elif not callable(measure):
            raise InputError(f"the measure {measure!r} is neither a name nor a function")
        if name in columns or resolved.setdefault(name, measure) is not measure:
            raise InputError(f"two columns would be called {name!r}: name the measures in a dict")
    return resolved


def _with_name(measure: str | Measure) -> tuple[str, str | Measure]:
    if isinstance(measure, str):
        return measure, measure
    function = measure.func if isinstance(measure, functools.partial) else measure
    return getattr(function, "__name__", type(function).__name__), measure


def own_digests(measures: Mapping[str, Measure]) -> dict[str, str]:
    """A digest of the code and data of each measure that is not built in."""
    from netevo.hook_state.fingerprint import value_digest

    return {n: value_digest(one) for n, one in measures.items() if one is not MEASURES.get(n)}


def take(name: str, measure: Measure, run: Run) -> int | float | None:
    """Return a measure as a plain number, or None where it is undefined."""
    value: object = measure(run) if run.node_count else None
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return None if math.isnan(value) else float(value)
    if value is None:
        return None
    raise InputError(f"the measure {name} must give a number, not {type(value).__name__}")
