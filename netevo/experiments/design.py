"""What a sweep is to do, in a form that can travel to a worker."""

from __future__ import annotations

import copy
import functools
import hashlib
import inspect
import sys
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

import netevo
from netevo.experiments import measures as measuring
from netevo.experiments import seeds
from netevo.experiments.grid import Grid

if TYPE_CHECKING:
    from netevo.io.data import NetworkData
    from netevo.model import Model
    from netevo.run import Run

COUNTS = ("nodes", "edges", "steps", "mean_degree")
PREDICTIONS = ("mean_degree_theory", "gamma_theory", "phase")
OWN_COLUMNS = ("run", "seed", *COUNTS, *PREDICTIONS, "error")


@attrs.frozen
class Design:
    """Rows are numbered through the runs of the first point, then those of the second, and so on.

    `sizes` and `start` are arguments of `Model.run`.
    """

    grid: Grid
    runs: int
    sizes: Mapping[str, int | None]
    start: NetworkData | None
    measures: Mapping[str, measuring.Measure]
    compile: bool = True
    keeps_degrees: bool = False

    def __len__(self) -> int:
        return len(self.grid) * self.runs

    @property
    def columns(self) -> list[str]:
        named = [*self.grid.names, "run", "seed", *COUNTS, *self.measures, *PREDICTIONS, "error"]
        return list(dict.fromkeys(named))

    def seeds(self, seed: int) -> list[int]:
        """Each row's seed. They are dealt a round at a time, so more runs only add rows."""
        dealt, points = seeds.spawn(seed, len(self)), len(self.grid)
        return [one for point in range(points) for one in dealt[point::points]]

    def simulate(self, model: Model, values: Sequence[Any], seed: int) -> Run:
        sizes: dict[str, Any] = {**self.sizes, **self.grid.sizes_with(values)}
        if any(map(_can_change, model.mechanisms)):
            model = copy.deepcopy(model)  # Or a run would inherit what the worker's last one left.
        return model.run(**sizes, start=self.start, seed=seed, compile=self.compile, progress=False)

    def identity(self) -> dict[str, Any]:
        """All that decides the table but the seed, keyed by words that an error can quote."""
        model = self.grid.model
        return {
            "netevo version": netevo.__version__,
            "--vary": {variation.name: variation.values for variation in self.grid.variations},
            "model": str(model),
            "model or plugin code": [model.fingerprint(), *map(_file_digest, model.mechanisms)],
            "number of runs": self.runs,
            "size": dict(self.sizes),
            "starting graph": self.start and _graph_digest(self.start),
            "list of measures": [
                name if one is measuring.MEASURES.get(name) else [name, _code_digest(one)]
                for name, one in self.measures.items()
            ]
            + ["degree_counts"] * self.keeps_degrees,
        }


def drawable(measures: Sequence[str], parameters: Sequence[str]) -> list[str]:
    """The columns of a sweep that can be drawn against its parameters."""
    numeric = dict.fromkeys([*COUNTS, *measures, "mean_degree_theory", "gamma_theory"])
    return [name for name in numeric if name not in parameters]


def _can_change(mechanism: Any) -> bool:
    if not attrs.has(type(mechanism)):
        return True
    held = attrs.astuple(mechanism, recurse=False)
    return not all(isinstance(value, Hashable) for value in (mechanism, *held))


def _file_digest(mechanism: Any) -> str | None:
    """The fingerprint sees hooks, but not the tables and classes beside them in their file."""
    module = type(mechanism).__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or file is None or not Path(file).is_file():
        return None
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _code_digest(measure: Any) -> str:
    from netevo.engine.fingerprint import function_digest

    if isinstance(measure, functools.partial):
        return f"{_code_digest(measure.func)} {measure.args} {measure.keywords}"
    return function_digest(measure if inspect.isroutine(measure) else measure.__call__)


def _graph_digest(graph: NetworkData) -> str:
    digest = hashlib.sha256(f"{graph.node_count} {graph.directed}".encode())
    digest.update(graph.edges.tobytes())
    for name, values in sorted(graph.node_attributes.items()):
        digest.update(repr((name, values.tolist())).encode())
    return digest.hexdigest()
