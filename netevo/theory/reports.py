"""Predictions and comparisons in words, for the terminal and for notebooks."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netevo.theory.prediction import Prediction
    from netevo.validation.comparison import Check, Comparison, Data

_COARSE = 0.1  # a test that cannot see this much of an error in gamma has not resolved it
_SMALL = 100_000  # below this many nodes, size alone can shift the exponent
_DIRECTED_NAMES = {"in": "in-degree", "out": "out-degree", "total": "total degree"}
_TAILS = {
    "power-law": "power law",
    "critical": "critical: a stretched exponential, at the end of the power law",
    "exponential": "exponential",
    "geometric": "geometric",
    "poisson-like": "Poisson-like: it falls faster than an exponential",
    "stretched-exponential": "stretched exponential",
    "mixture": "a mixture of narrow laws, with a tail set by that of the node state",
    "fixed": "fixed at birth",
}


def title(prediction: Prediction) -> str:
    """The label, and where the registry has it."""
    entry = prediction.entry
    if entry is None:
        return prediction.label
    place = f"Table {entry.table}, row {entry.row}" if entry.table else entry.label
    return f"{prediction.label} ({place})"


def tail(prediction: Prediction) -> str:
    """The form of the tail, or that there is no theory."""
    if not prediction.available:
        settles = prediction.phase == "no-theory"
        return "no theory" if settles else f"no stationary state ({prediction.phase})"
    if prediction.gamma is None:
        return _TAILS[prediction.phase]
    return f"power law, gamma = {prediction.gamma:.5g}"


def prediction_fields(prediction: Prediction) -> dict[str, Any]:
    fields: dict[str, Any] = {"model": str(prediction.model), "label": title(prediction)}
    if not prediction.available:
        return fields | {"prediction": tail(prediction), "why": " ".join(prediction.reasons)}
    if prediction.directions:
        for degree, name in _DIRECTED_NAMES.items():
            one = prediction.of(degree)
            mean = f"; mean {one.mean_degree:.5g}" if one.available else ""
            fields[name] = tail(one) + mean
    else:
        fields["phase"] = _TAILS[prediction.phase]
        if prediction.gamma is not None:
            fields["phase"] += (
                ", 2 < gamma <= 3" if prediction.regime == "gamma<=3" else ", gamma > 3"
            )
        fields |= {"mean degree": prediction.mean_degree, "gamma": prediction.gamma}
    fields |= {"k0": prediction.k0, "Omega": prediction.omega}
    for name, value, meaning in (
        ("a_c", prediction.a_c, "the power law ends when a/b = s/t reaches it"),
        ("a_c*", prediction.a_c_star, "gamma <= 3 while a/b = s/t is at most this"),
        ("r_c", prediction.r_c, "above it gamma > 3, whatever a and s are"),
    ):
        fields[name] = None if value is None else f"{value:.5g}  ({meaning})"
    if prediction.threshold:
        fields["threshold"] = "{} = {:.5g}  (the power law ends there)".format(
            *prediction.threshold
        )
    if entry := prediction.entry:
        fields |= {"formula": f"gamma = {entry.formula}", "where": entry.where}
        fields |= {"range": entry.range, "source": entry.source}
    fields["accuracy"] = accuracy(prediction.reasons)
    return {name: value for name, value in fields.items() if value not in (None, "")}


def accuracy(reasons: tuple[str, ...]) -> str:
    return f"approximate. {' '.join(reasons)}" if reasons else "exact for a large network"


def comparison_fields(comparison: Comparison) -> dict[str, Any]:
    prediction, runs = comparison.prediction, comparison.replicates
    fields = {"model": str(comparison.model)}
    if prediction.model != comparison.model:
        fields["against"] = str(prediction.model)
    fields["theory"] = f"{title(prediction)}: {tail(prediction)}"
    if runs:
        fields["simulation"] = f"{len(runs.seeds)} runs of {runs.nodes:,} nodes, seed {runs.seed}"
    for check in comparison.checks:
        prefix = (
            f"{_DIRECTED_NAMES[check.prediction.degree]}: " if comparison.model.directed else ""
        )
        fields |= {prefix + name: text for name, text in _check_fields(check).items()}
    if comparison.data:
        fields["data"] = _data_text(comparison.data)
    verdict = {
        "agree": "agree",
        "disagree": "disagree",
        "approximate": f"approximate, to within {comparison.distance or 0:.2%} of the nodes",
        "no-theory": "no theory",
    }[comparison.verdict]
    fields["verdict"] = verdict + " (for the simulation, not the data)" * bool(comparison.data)
    if comparison.verdict == "disagree" and runs and runs.nodes < _SMALL:
        fields["note"] = "The theory is for large networks: repeat a near miss with more nodes."
    return fields | ({"why": " ".join(comparison.reasons)} if comparison.reasons else {})


def measured(value: float, error: float) -> str:
    """A value and its error, to two figures of the error."""
    if error < 1e-9:
        return f"{value:.5g}"
    places = min(max(1 - math.floor(math.log10(error)), 0), 4)
    return f"{value:.{places}f} +/- {error:.{places}f}"


def _check_fields(check: Check) -> dict[str, str]:
    means, shape = check.mean_degrees, check.shape
    mean = measured(means.mean(), means.std(ddof=1) / math.sqrt(len(means)))
    degrees, excess = shape.worst_bin
    bins = f"all {len(shape.edges)} degree bins are within noise"
    if shape.failed_bins:
        bins = f"{shape.failed_bins} of {len(shape.edges)} degree bins off"
        bins += f", most clearly k = {degrees} ({excess:+.1%})"
    return {
        "mean degree": f"{mean} measured, {check.prediction.mean_degree:.5g} predicted",
        "gamma": _exponent_text(check),
        "shape": f"{bins}; the cumulative distributions differ by at most {shape.distance:.2g}",
    }


def _exponent_text(check: Check) -> str:
    fitted, gamma = check.exponent, check.prediction.gamma
    if fitted is None:
        return "not measured, as that needs a linear model: the shape alone is tested"
    outcome = (
        "not tested" if fitted.expected is None else "off" if fitted.failed else "within noise"
    )
    predicted = f"{gamma:.5g} predicted" if gamma else "no power law predicted"
    if fitted.gamma is None or fitted.gamma_error is None or fitted.resolution is None:
        drift = f"g - l is {measured(fitted.drift, fitted.error)}"
        against = "" if fitted.expected is None else f" against {round(fitted.expected, 4) + 0:g}"
        return f"no power law measured, {predicted}; {drift}{against}: {outcome}"
    text = f"{measured(fitted.gamma, fitted.gamma_error)} measured, {predicted}: {outcome}"
    if fitted.resolution > _COARSE:
        return f"{text} (unresolved: only an error of {fitted.resolution:.2g} would show)"
    return f"{text} (an error of {fitted.resolution:.2g} would show)"


def _data_text(data: Data) -> str:
    near = data.distance <= data.sampling_distance
    return (
        f"{data.nodes:,} nodes of mean degree {data.mean_degree:.4g}; KS distance "
        f"{data.distance:.3g} from the theory, {'within' if near else 'beyond'} the "
        f"{data.sampling_distance:.2g} that sampling alone can give"
    )
