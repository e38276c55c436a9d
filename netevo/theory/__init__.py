"""Predict a model's degree distribution. Nothing here simulates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netevo.theory.entries import TheoryEntry, registered
from netevo.theory.law import NoTheory, SolverError
from netevo.theory.prediction import Prediction, estimate_gamma, predict
from netevo.theory.rates import Rates

if TYPE_CHECKING:
    from netevo.theory.inverse import Solution as Solution
    from netevo.theory.inverse import solve as solve

__all__ = [
    "NoTheory",
    "Prediction",
    "Rates",
    "SolverError",
    "TheoryEntry",
    "estimate_gamma",
    "predict",
    "registered",
]

# These need SciPy, which a linear prediction does not wait for.
_LAZY = {
    "Solution": "inverse",
    "solve": "inverse",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
