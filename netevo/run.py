"""The result of a simulation."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import attrs
import numpy as np
from numpy.typing import NDArray

from netevo.data.networks import NetworkData
from netevo.runtime import census
from netevo.simulation.provenance import Recipe, model_flags, python_values
from netevo.support.notebook import fields_html
from netevo.version import __version__

if TYPE_CHECKING:
    import igraph

    from netevo.data.seeds import Seed
    from netevo.hook_state.codec import HookState
    from netevo.model import Model
    from netevo.runtime.state import Saved
    from netevo.simulation.driver import RunOptions


@attrs.frozen
class Origin:
    """Where a run came from. Each stage is its first step, its model and its seed."""

    stages: tuple[tuple[int, str, int], ...]
    start_nodes: int
    start_edges: int
    start_labels: tuple[str, ...] | None = attrs.field(repr=False)
    recipe: Recipe | None = attrs.field(repr=False)  # a checkpoint of release 0.1 has none

    @property
    def seed(self) -> int:
        return self.stages[-1][2]

    def stopping(self, stop: str) -> Origin:
        """With another end to the last stage, as a flag."""
        return attrs.evolve(self, recipe=self.recipe and attrs.evolve(self.recipe, stop=stop))

    def then(self, step: int, model: Model, seed: int, stop: str) -> Origin:
        """With a further stage."""
        flags = model_flags(model, model.parts)
        recipe = self.recipe and self.recipe.then(model, flags, seed, stop, len(self.stages))
        return attrs.evolve(self, stages=(*self.stages, (step, flags, seed)), recipe=recipe)

    def metadata(self) -> dict[str, Any]:
        *earlier, (_, model, seed) = self.stages
        metadata = {"model": model, "seed": seed, "netevo_version": __version__}
        if earlier:
            lines = (
                f"from step {step}: {model} --seed {seed}" for step, model, seed in self.stages
            )
            metadata["stages"] = "; ".join(lines)
        return metadata | (self.recipe.metadata() if self.recipe else {})

    def record(self, model: Model) -> dict[str, Any]:
        """The metadata for a file. It adds what would take too long to gather for every graph."""
        values = python_values(model)
        return self.metadata() | ({"python_values": json.dumps(values)} if values else {})


def state_names(full_names: Iterable[str]) -> dict[str, str]:
    """`mechanism.field` to the name in results: the field's own, unless two share it."""
    fields = {name: name.rpartition(".")[2] for name in full_names}
    taken = [*fields.values(), "name", "id", "label", "node"]
    return {
        name: field if taken.count(field) == 1 else re.sub(r"\W", "_", name)
        for name, field in fields.items()
    }


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    # A run can be continued, so its arrays must stay as they are.
    view = array.view()
    view.flags.writeable = False
    return view


@attrs.frozen(eq=False, repr=False, slots=False)
class Run:
    """A finished network. Nodes are numbered from 0 in order of birth.

    `edges` is an (E, 2) array in order of addition. Everything else is computed on first use.
    """

    model: Model
    origin: Origin
    saved: Saved
    edges: NDArray[np.int32] = attrs.field(converter=_read_only)
    hook_state: HookState | None = None

    @property
    def seed(self) -> int:
        return self.origin.seed

    @property
    def steps(self) -> int:
        return self.saved.slots.step

    @property
    def node_count(self) -> int:
        return len(self.saved.slots.born) - self.saved.slots.dead_nodes

    @property
    def edge_count(self) -> int:
        return len(self.edges)

    @property
    def mean_degree(self) -> float:
        """Edge ends per node; in a directed run, the mean of in-degree plus out-degree."""
        return 2 * self.edge_count / self.node_count if self.node_count else float("nan")

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """By mechanism, the counts of `redrawn`, `skipped`, `refused` and `uniform` picks."""
        return self.saved.counts

    def _degrees(self, by: str) -> NDArray[np.int64]:
        bare = NetworkData(self.node_count, self.edges, self.model.directed)
        return _read_only(census.degrees(bare, by if bare.directed else "total"))

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        """Each node's edge ends: a loop counts twice."""
        return self._degrees("total")

    @cached_property
    def in_degrees(self) -> NDArray[np.int64]:
        return self._degrees("in")

    @cached_property
    def out_degrees(self) -> NDArray[np.int64]:
        return self._degrees("out")

    @cached_property
    def degree_counts(self) -> NDArray[np.int64]:
        """Entry k is the number of nodes of degree k."""
        return _histogram(self.degrees)

    @cached_property
    def _loops_and_repeats(self) -> tuple[int, int]:
        model = self.model
        return (0, 0) if model.simple else census.loops_and_repeats(self.edges, model.directed)

    @property
    def loops(self) -> int:
        return self._loops_and_repeats[0]

    @property
    def parallel_edges(self) -> int:
        """The edges that repeat an earlier one."""
        return self._loops_and_repeats[1]

    @cached_property
    def node_ids(self) -> NDArray[np.int64]:
        """Each node's permanent birth number, as in the event log."""
        return _read_only(self.saved.slots.birth_numbers())

    @cached_property
    def birth_steps(self) -> NDArray[np.int64]:
        """The step in which each node was added; 0 for the starting graph."""
        return self.saved.slots.living(self.saved.slots.born).astype(np.int64)

    @cached_property
    def state(self) -> dict[str, NDArray[np.float64]]:
        """The mechanisms' node state, such as `fitness`, by the name of its field."""
        states, living = self.saved.states, self.saved.slots.living
        return {
            name: _read_only(living(states[full])) for full, name in state_names(states).items()
        }

    @cached_property
    def labels(self) -> list[str] | None:
        """Node names, if the starting graph had any. Later nodes get numbers above its own."""
        given = self.origin.start_labels
        if given is None:
            return None
        numbers = (int(label) for label in given if re.fullmatch(r"[0-9]{1,18}", label))
        shift = max(max(numbers, default=0) + 1 - len(given), 0)
        return [given[n] if n < len(given) else str(n + shift) for n in self.node_ids.tolist()]

    @property
    def data(self) -> NetworkData:
        """The network as the writers take it: named by label, or else by birth number."""
        metadata = {**self.origin.metadata(), "steps": self.steps}
        labels = self.labels or (self.node_ids if self._has_gaps else None)
        directed = self.model.directed
        return NetworkData(self.node_count, self.edges, directed, labels, self.state, metadata)

    @property
    def _has_gaps(self) -> bool:
        return bool(self.saved.slots.swept or self.saved.slots.dead_nodes)

    @cached_property
    def graph(self) -> igraph.Graph:
        """An igraph graph, with node state as vertex attributes and any labels as `name`."""
        return attrs.evolve(self.data, labels=self.labels).to_igraph()

    def to_networkx(self) -> Any:
        """A NetworkX graph, keyed by label or birth number."""
        return self.data.to_networkx()

    def to_pandas(self) -> Any:
        """The edges as a data frame, by label or birth number."""
        return self.data.to_pandas()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network, in the format of the path's extension."""
        from netevo.io.networks import write_network

        metadata = {**self.origin.record(self.model), "steps": self.steps}
        write_network(attrs.evolve(self.data, metadata=metadata), path)

    def save_checkpoint(self, path: str | os.PathLike[str]) -> None:
        """Write all that `netevo.load_checkpoint` needs to give this run back, ready to resume."""
        from netevo.simulation.checkpoint import save_checkpoint

        save_checkpoint(self, path)

    def resume(
        self,
        model: Model | None = None,
        *,
        nodes: int | None = None,
        steps: int | None = None,
        seed: Seed | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """Go on to `nodes` living nodes, or for `steps` more steps. This run stays as it is.

        With the same model and seed the result equals an unbroken run. Another model, or another
        seed, begins a new stage.
        """
        from netevo.hook_state.watch import Watch
        from netevo.simulation.driver import resume

        model = model or self.model
        with Watch(model.given) as watch:
            return resume(watch, self, model, nodes, steps, seed, **options)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the degree distribution, with the theory's if there is one."""
        from netevo.plots.degrees import plot_degrees

        return plot_degrees(self, ax=ax, **options)

    def draw(self, ax: Any = None) -> Any:
        """Draw the network itself, if it is small."""
        from netevo.plots.network import draw_network

        return draw_network(self, ax=ax)

    def summary(self) -> dict[str, Any]:
        """What `netevo run --json` prints."""
        summary = {
            "nodes": self.node_count,
            "edges": self.edge_count,
            "steps": self.steps,
            "mean_degree": self.mean_degree,
            "max_degree": len(self.degree_counts) - 1 if self.node_count else None,
            "seed": self.seed,
            "model": self.model.to_dict(),
            "simple": self.model.simple,
            "directed": self.model.directed,
            "kernels": self.model.kernel_formulas(),
            "loops": self.loops,
            "parallel_edges": self.parallel_edges,
            "counts": self.counts,
            "version": __version__,
            "degree_counts": self.degree_counts.tolist(),
        }
        for key, text in self.origin.record(self.model).items():
            if key not in ("model", "seed", "netevo_version"):
                summary[key] = json.loads(text) if key in ("start", "python_values") else text
        if self.model.directed:
            summary["in_degree_counts"] = _histogram(self.in_degrees).tolist()
            summary["out_degree_counts"] = _histogram(self.out_degrees).tolist()
        return summary

    def describe(self) -> dict[str, Any]:
        """The summary for people, one line an entry."""
        kind = "directed " * self.model.directed + (
            "simple graph" if self.model.simple else "multigraph"
        )
        if not self.model.simple:
            kind += f" with {self.loops:,} loops and {self.parallel_edges:,} parallel edges"
        lines: dict[str, Any] = {
            "model": str(self.model),
            "kernels": "; ".join(f"{n}: {k}" for n, k in self.model.kernel_formulas().items())
            or None,
            "seed": str(self.seed),
            "graph": kind,
            "steps": f"{self.steps:,}" + ("" if self.node_count else " (the network died out)"),
            "nodes": self.node_count,
            "edges": self.edge_count,
        }
        if self.node_count:
            lines |= {"mean degree": self.mean_degree, "max degree": len(self.degree_counts) - 1}
        if self.node_count and self.model.directed:
            lines["max in-degree"] = int(self.in_degrees.max())
            lines["max out-degree"] = int(self.out_degrees.max())
        for kind, label in _COUNT_LABELS.items():
            rows = [f"{row[kind]:,} by {name}" for name, row in self.counts.items() if kind in row]
            if rows:
                lines[kind] = f"{', '.join(rows)} ({label})"
        return lines

    def __repr__(self) -> str:
        size = f"{self.node_count:,} nodes, {self.edge_count:,} edges"
        return f"<Run of {self.model} --seed {self.seed}: {size}>"

    def _repr_html_(self) -> str:
        return fields_html("netevo run", self.describe())


_COUNT_LABELS = {
    "redrawn": "picks that would have made a loop or a repeat",
    "skipped": "actions that were not possible; if many, the theory does not apply",
    "refused": "loops or repeats",
    "uniform": "picks made while every weight was zero",
}


def _histogram(degrees: NDArray[np.int64]) -> NDArray[np.int64]:
    # bincount copies an array that is read-only, so it gets the one behind the view.
    return np.bincount(degrees if degrees.base is None else degrees.base)
