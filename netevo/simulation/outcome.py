"""The network that a simulation has reached, with all that is needed to go on from it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from netevo.contract.composition import Composition
from netevo.data.networks import NetworkData
from netevo.hook_state.codec import HookState
from netevo.runtime import census
from netevo.runtime.state import Saved
from netevo.simulation.provenance import Origin

if TYPE_CHECKING:
    import igraph
    import typing_extensions

    M = typing_extensions.TypeVar("M", bound=Composition, default=Any)
else:
    M = TypeVar("M")  # Python 3.11 has no default for it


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
class Outcome(Generic[M]):
    """The values of a `netevo.Run`, which adds what can be done with them."""

    model: M
    origin: Origin
    saved: Saved
    edges: NDArray[np.int32] = attrs.field(converter=_read_only)
    hook_state: HookState | None = None

    @property
    def seed(self) -> int:
        """The seed of the last stage."""
        return self.origin.seed

    @property
    def steps(self) -> int:
        """The steps taken, in all stages."""
        return self.saved.slots.step

    @property
    def node_count(self) -> int:
        """The number of living nodes."""
        return len(self.saved.slots.born) - self.saved.slots.dead_nodes

    @property
    def edge_count(self) -> int:
        """The number of living edges."""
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
        """The edges that arrive at each node. Undirected, its degree."""
        return self._degrees("in")

    @cached_property
    def out_degrees(self) -> NDArray[np.int64]:
        """The edges that leave each node. Undirected, its degree."""
        return self._degrees("out")

    @cached_property
    def degree_counts(self) -> NDArray[np.int64]:
        """Entry k is the number of nodes of degree k."""
        return histogram(self.degrees)

    @cached_property
    def _loops_and_repeats(self) -> tuple[int, int]:
        model = self.model
        return (0, 0) if model.simple else census.loops_and_repeats(self.edges, model.directed)

    @property
    def loops(self) -> int:
        """The edges that join a node to itself."""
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


def histogram(degrees: NDArray[np.int64]) -> NDArray[np.int64]:
    # bincount copies an array that is read-only, so it gets the one behind the view.
    return np.bincount(degrees if degrees.base is None else degrees.base)


R = TypeVar("R", bound=Outcome)
