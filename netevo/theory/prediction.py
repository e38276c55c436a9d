"""A model's predicted degree distribution."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from netevo.contract.composition import Composition
from netevo.errors import InputError
from netevo.support.results import Result, Section
from netevo.theory.audit import all_bundled, audit
from netevo.theory.entries import TheoryEntry, describe
from netevo.theory.equation import DEGREE_NAMES, is_targeted, solve_for
from netevo.theory.law import Floats, Law, NoTheory
from netevo.theory.rates import Ledger, collect

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LARGEST_K = 10**6
SIMPLE_CAVEAT = (
    "The theory is for a multigraph. A simple graph denies hubs their repeated edges, "
    "which matters most when gamma is below 3."
)
OTHER_PAST = "other-past"  # the phase of a prediction that is withheld from a run
DIRECTED_NAMES = {"in": "in-degree", "out": "out-degree", "total": "total degree"}
_PHASE_WORDS = {
    "power-law": "power law",
    "critical": "critical: a stretched exponential, at the end of the power law",
    "exponential": "exponential",
    "geometric": "geometric",
    "poisson-like": "Poisson-like: it falls faster than an exponential",
    "stretched-exponential": "stretched exponential",
    "mixture": "a mixture of narrow laws, with a tail set by that of the node state",
    "fixed": "fixed at birth",
}
_SAME_MEAN = 1e-4  # relative: well above the solver's error
_DEGREE_KEYS = ("degree", "phase", "regime", "mean_degree", "gamma", "k0", "k_shift", "omega")
_MODEL_KEYS = ("label", "table", "row", "formula", "range", "source", "available", "exact")


@attrs.frozen(eq=False, repr=False)
class Prediction(Result):
    """The degree distribution of a large network. What is undefined or infinite is None.

    If it is not `available`, or not `exact`, `reasons` says why. For a directed model it is about
    one `degree` (the in-degree if possible), and `directions` holds each one that has a theory.
    """

    model: Composition
    label: str
    phase: str
    reasons: tuple[str, ...] = ()
    degree: str = "total"
    law: Law | None = None
    directions: Mapping[str, Prediction] = attrs.Factory(dict)
    entry: TheoryEntry | None = None
    a_c: float | None = None
    a_c_star: float | None = None
    r_c: float | None = None
    threshold: tuple[str, float] | None = None

    @property
    def available(self) -> bool:
        return self.law is not None

    @property
    def exact(self) -> bool:
        return self.available and not self.reasons

    @property
    def linear(self) -> bool:
        """Whether the model is in the linear family, where the exponent can be measured."""
        return self.law is not None and self.law.linear is not None

    @property
    def mean_degree(self) -> float | None:
        return self.law.mean_degree if self.law else None

    @property
    def gamma(self) -> float | None:
        return self.law.gamma if self.law else None

    @property
    def k0(self) -> float | None:
        """The tail is Gamma(k + k0) / Gamma(k + k0 + gamma)."""
        return self.law.k0 if self.law else None

    @property
    def k_shift(self) -> float | None:
        """The tail is (k + k_shift)^-gamma, to second order."""
        return None if self.k0 is None or self.gamma is None else self.k0 + (self.gamma - 1) / 2

    @property
    def omega(self) -> float | None:
        """A hub's rate of gaining edges over its rate of losing them."""
        return self.law.omega if self.law else None

    @property
    def regime(self) -> str | None:
        """The region of the phase diagram; on a border or outside all three, the phase."""
        if self.gamma is not None:
            return "gamma<=3" if self.gamma <= 3 + 1e-9 else "gamma>3"
        if self.phase in ("geometric", "poisson-like"):
            return "exponential"
        return self.phase if self.available else None

    @property
    def table(self) -> int | None:
        return self.entry.table if self.entry else None

    @property
    def row(self) -> int | None:
        return self.entry.row if self.entry else None

    @property
    def formula(self) -> str | None:
        return self.entry.formula if self.entry else None

    @property
    def range(self) -> str | None:
        return (self.entry.range or None) if self.entry else None

    @property
    def source(self) -> str | None:
        return (self.entry.source or None) if self.entry else None

    @property
    def title(self) -> str:
        """The label, and where the registry has it."""
        if self.entry is None:
            return self.label
        place = f"Table {self.table}, row {self.row}" if self.table else self.entry.label
        return f"{self.label} ({place})"

    @property
    def form(self) -> str:
        """The form of the distribution in words, or that there is no theory."""
        if not self.available:
            settles = self.phase == "no-theory"
            return "no theory" if settles else f"no stationary state ({self.phase})"
        if self.gamma is None:
            return _PHASE_WORDS[self.phase]
        return f"power law, gamma = {self.gamma:.5g}"

    @property
    def withheld(self) -> str | None:
        """If the model has a theory that a run's past rules out, the reason."""
        return self.reasons[0] if self.phase == OTHER_PAST else None

    def p_k(self, k_max: int) -> Floats:
        """The shares of nodes with degree 0, 1, ..., k_max. They are not renormalised."""
        if self.law is None:
            raise NoTheory(f"no theory: {' '.join(self.reasons)}", self.phase)
        if not 0 <= k_max <= LARGEST_K or k_max != int(k_max):
            raise InputError(f"p_k takes a whole degree from 0 to {LARGEST_K:,}, not {k_max}")
        return self.law.shares(int(k_max))

    def of(self, degree: str) -> Prediction:
        """The prediction for the `"total"`, `"in"` or `"out"` degree."""
        if degree not in DEGREE_NAMES:
            raise InputError(f"degree must be one of total, in, out, not {degree!r}")
        if degree == self.degree or not (self.model.directed and self.available):
            return self
        reason = f"The {DEGREE_NAMES[degree]} has no equation of its own in this model."
        missing = Prediction(self.model, self.label, "no-theory", (reason,), degree)
        return self.directions.get(degree, missing)

    def to_dict(self, k_max: int | None = None) -> dict[str, Any]:
        """What `netevo theory --json` prints; `p_k` is there only if `k_max` is given."""

        def of_degree(one: Prediction) -> dict[str, Any]:
            shares = one.p_k(k_max).tolist() if one.available and k_max is not None else None
            return {key: getattr(one, key) for key in _DEGREE_KEYS} | {"p_k": shares}

        threshold = self.threshold and dict(
            zip(("parameter", "value"), self.threshold, strict=True)
        )
        return {
            "model": self.model.to_dict(),
            **{key: getattr(self, key) for key in _MODEL_KEYS},
            "reasons": list(self.reasons),
            **{key: getattr(self, key) for key in ("a_c", "a_c_star", "r_c")},
            "threshold": threshold,
            **of_degree(self),
            "directions": {name: of_degree(one) for name, one in self.directions.items()} or None,
        }

    def summary(self) -> dict[str, Any]:
        """The prediction in words and numbers, for people."""
        why = " ".join(self.reasons)
        fields: dict[str, Any] = {"model": str(self.model), "label": self.title}
        if not self.available:
            return fields | {"prediction": self.form, "why": why}
        if self.directions:
            for degree, name in DIRECTED_NAMES.items():
                one = self.of(degree)
                mean = f"; mean {one.mean_degree:.5g}" if one.available else ""
                fields[name] = one.form + mean
        else:
            fields["phase"] = _PHASE_WORDS[self.phase]
            if self.gamma is not None:
                fields["phase"] += (
                    ", 2 < gamma <= 3" if self.regime == "gamma<=3" else ", gamma > 3"
                )
            fields |= {"mean degree": self.mean_degree, "gamma": self.gamma}
        fields |= {"k0": self.k0, "Omega": self.omega}
        for name, value, meaning in (
            ("a_c", self.a_c, "the power law ends when a/b = s/t reaches it"),
            ("a_c*", self.a_c_star, "gamma <= 3 while a/b = s/t is at most this"),
            ("r_c", self.r_c, "above it gamma > 3, whatever a and s are"),
        ):
            fields[name] = None if value is None else f"{value:.5g}  ({meaning})"
        if self.threshold:
            fields["threshold"] = "{} = {:.5g}  (the power law ends there)".format(*self.threshold)
        if entry := self.entry:
            fields |= {"formula": f"gamma = {entry.formula}", "where": entry.where}
            fields |= {"range": entry.range, "source": entry.source}
        fields["accuracy"] = f"approximate. {why}" if why else "exact for a large network"
        return {name: value for name, value in fields.items() if value not in (None, "")}

    def sections(self, k_max: int | None = None) -> Iterator[Section]:
        """What `netevo theory` prints; p_0 to p_`k_max` are there only if `k_max` is given."""
        yield Section(fields=self.summary())
        if k_max is not None and self.available:
            named = {f"p_k ({d})": one for d, one in self.directions.items()} or {"p_k": self}
            by_degree = enumerate(zip(*(one.p_k(k_max) for one in named.values()), strict=True))
            rows = [[str(k), *(f"{p:.8g}" for p in shares)] for k, shares in by_degree]
            yield Section(columns=["k", *named], rows=rows)

    def __repr__(self) -> str:
        gamma = f", gamma {self.gamma:.5g}" if self.gamma else ""
        return f"<Prediction {self.label}: {self.phase}{gamma}>"


def predict(model: Composition) -> Prediction:
    """Solve the model's rate equation. A model without a theory gets a Prediction that says why."""
    if all_bundled(model.parts):
        return _predict(model)
    from netevo.hook_state.watch import untouched  # it needs NumPy

    with untouched(model.parts):
        return _predict(model)


def _predict(model: Composition) -> Prediction:
    ledger = collect(model)
    refusals = audit(model, ledger) or _declared_refusals(ledger) or _unmet_conditions(ledger)
    label = _label(model, ledger)
    if refusals:
        return Prediction(model, label, refusals[0].phase, tuple(map(str, refusals)))
    solved = {}
    for degree in ("in", "total", "out") if model.directed else ("total",):
        try:
            law = solve_for(degree, model, ledger)
        except NoTheory as refusal:
            refusals.append(refusal)
            continue
        reasons = dict.fromkeys([*ledger.caveats, *law.caveats, *[SIMPLE_CAVEAT] * model.simple])
        solved[degree] = Prediction(model, label, law.phase, tuple(reasons), degree, law)
    unsettled = [refusal for refusal in refusals if refusal.phase != "no-theory"]
    if unsettled or (all(one.phase == "fixed" for one in solved.values()) and refusals):
        first = (unsettled or refusals)[0]
        return Prediction(model, label, first.phase, (str(first),))
    if len(solved) > 1 and (reason := _contradiction(solved)):
        return Prediction(model, label, "no-theory", (reason,))
    main = next(iter(solved.values()))
    return describe(attrs.evolve(main, directions=solved if model.directed else {}), ledger.active)


def estimate_gamma(
    model: Composition, degree_counts: ArrayLike, degree: str = "total"
) -> float | None:
    """The exponent measured on one run of a linear model, from its number of nodes by degree.

    None outside the linear family, outside the power-law phase, or if the run is too small.
    """
    from netevo.theory.exponent import estimate_drift

    law = predict(model).of(degree).law
    if law is None or law.linear is None or law.gamma is None:
        return None
    drift = estimate_drift(law.linear, degree_counts)
    return 1 + 1 / drift if drift is not None and drift > 0 else None


def _label(model: Composition, ledger: Ledger) -> str:
    words = {word: at for own in ledger.labels.values() for word, at in own.items()}
    others = [p.name for p in model.parts if p.name in ledger.active - set(ledger.labels)]
    return "+".join([*sorted(words, key=words.__getitem__), *others])


def _declared_refusals(ledger: Ledger) -> list[NoTheory]:
    """A mechanism names a phase for itself, and others in the model may overturn that."""
    born, deleted = ledger.turnover
    refusals = []
    for name, refusal in ledger.refusals.items():
        others = ledger.active - {name}
        if refusal.phase == "accelerated" and len(ledger.refusals) == 1:
            # Nothing at a steady rate can keep up, unless it takes whole hubs or the last node.
            removals = [term for term in ledger.terms if term.kind != "gain"]
            others &= ledger.alone | {
                term.owner
                for term in removals
                if term.times or (term.kind == "death" and (deleted > born or is_targeted(term)))
            }
        if others and refusal.phase != "no-theory":
            refusal = NoTheory(f"{refusal} With --{min(others)}, that need not hold.")
        refusals.append(refusal)
    return refusals


def _contradiction(solved: Mapping[str, Prediction]) -> str | None:
    """Each edge has one end of each kind, which terms with a wrong or missing `end` break."""
    means = {name: one.mean_degree or 0.0 for name, one in solved.items()}
    edges = [mean / (1 + (name == "total")) for name, mean in means.items()]
    if math.isclose(min(edges), max(edges), rel_tol=_SAME_MEAN):
        return None
    listed = ", ".join(f"{name} {mean:.5g}" for name, mean in means.items())
    return (
        f"The declared rates give mean degrees that no directed network has ({listed}): "
        'each edge needs one end="in" and one end="out".'
    )


def _unmet_conditions(ledger: Ledger) -> list[NoTheory]:
    for name in sorted(ledger.alone):
        if others := ", ".join(f"--{other}" for other in sorted(ledger.active - {name})):
            return [NoTheory(f"--{name} has a theory only on its own, and so none with {others}.")]
    return []
