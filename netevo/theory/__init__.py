"""Predict a model's degree distribution. Nothing here simulates."""

from netevo.theory.inverse import Solution, solve
from netevo.theory.law import NoTheory, SolverError
from netevo.theory.prediction import Prediction, TheoryEntry
from netevo.theory.predictor import estimate_gamma, predict
from netevo.theory.rates import Rates
from netevo.theory.registry import registered

__all__ = [
    "NoTheory",
    "Prediction",
    "Rates",
    "Solution",
    "SolverError",
    "TheoryEntry",
    "estimate_gamma",
    "predict",
    "registered",
    "solve",
]
