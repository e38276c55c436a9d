"""Digests that tell whether two models, or two measures, would give the same results."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from netevo.engine.source import Reading
from netevo.hooks import MechanismHooks, hook_names

if TYPE_CHECKING:
    from netevo.model import Model


def function_digest(function: Callable[..., Any]) -> str:
    """A digest of a function's code, with its helpers and the global values that they read."""
    return Reading(function).digest


def model_digest(model: Model) -> str:
    digest = hashlib.sha256(repr((model.to_dict(), model.simple, model.directed)).encode())
    for part in model.parts:
        for hook in filter(None, map(part.hook, hook_names(MechanismHooks))):
            digest.update(function_digest(hook).encode())
    return digest.hexdigest()
