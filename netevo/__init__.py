"""Write a mechanism once: get a compiled simulation, a predicted degree distribution and a fit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netevo.contract.fields import Kernel, NodeState, kernel, node_state, param
from netevo.contract.hooks import hookimpl
from netevo.contract.loading import load_plugin
from netevo.contract.parts import Part, on
from netevo.contract.plan import Plan
from netevo.errors import InputError, NetevoError, PluginError
from netevo.io import forks as _forks  # noqa: F401  It must watch every fork from now on.
from netevo.model import Model
from netevo.support.limits import spare_address_space
from netevo.version import __version__ as __version__

if TYPE_CHECKING:
    from netevo.core.network import Network as Network
    from netevo.experiments.ensembles import ensemble as ensemble
    from netevo.experiments.history import History as History
    from netevo.experiments.phases import phase_diagram as phase_diagram
    from netevo.experiments.sweeps import sweep as sweep
    from netevo.inference.fitting import fit as fit
    from netevo.io.event_log import replay as replay
    from netevo.io.events import read_events as read_events
    from netevo.io.networks import read_network as read_network
    from netevo.model import load_checkpoint as load_checkpoint
    from netevo.run import Run as Run
    from netevo.tails import tail as tail
    from netevo.theory.entries import TheoryEntry as TheoryEntry
    from netevo.theory.prediction import Prediction as Prediction
    from netevo.theory.rates import Rates as Rates
    from netevo.validation.all_entries import validate as validate


spare_address_space()

# Imported on first use, so that `netevo --help` does not wait for NumPy, SciPy or polars.
_LAZY = {
    "History": "netevo.experiments.history",
    "Network": "netevo.core.network",
    "Prediction": "netevo.theory.prediction",
    "Rates": "netevo.theory.rates",
    "Run": "netevo.run",
    "TheoryEntry": "netevo.theory.entries",
    "ensemble": "netevo.experiments.ensembles",
    "fit": "netevo.inference.fitting",
    "load_checkpoint": "netevo.model",
    "phase_diagram": "netevo.experiments.phases",
    "read_events": "netevo.io.events",
    "read_network": "netevo.io.networks",
    "replay": "netevo.io.event_log",
    "sweep": "netevo.experiments.sweeps",
    "tail": "netevo.tails",
    "validate": "netevo.validation.all_entries",
}

__all__ = [
    "InputError",
    "Kernel",
    "Model",
    "NetevoError",
    "NodeState",
    "Part",
    "Plan",
    "PluginError",
    "hookimpl",
    "kernel",
    "load_plugin",
    "node_state",
    "on",
    "param",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'netevo' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return [*__all__, *_LAZY]
