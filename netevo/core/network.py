"""`net`: what a plugin's hooks can see and do. Every id is checked here."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from netevo.core import changes, indices, pairs, sampling
from netevo.core.compaction import forget_weights
from netevo.core.layout import (
    ANY_EDGE,
    ANY_NODE,
    IN,
    OUT,
    REDRAWN,
    REFUSED,
    SKIPPED,
    TOTAL,
    Core,
    State,
)
from netevo.core.primitives import sampler_of, whole, window
from netevo.core.randomness import uniform
from netevo.core.routines import refuse
from netevo.core.slots import birth_number, checked_edge, checked_node, tally
from netevo.core.structs import Pointer, Struct, struct

if TYPE_CHECKING:
    from netevo.contract.fields import Kernel


@struct
class Network(Struct):
    """The network under way.

    Node and edge ids are valid within one step. A pick gives -1 when there is nothing to pick.
    The sequences that methods return are copies, so changing the network while you loop over one
    is safe.
    """

    _core: Pointer[Core]

    @property
    def step(self) -> int:
        """The current step. The first is 1."""
        return self._core.step

    @property
    def stage_step(self) -> int:
        """The step, counted from when this model took over the run."""
        return self._core.step - self._core.stage_start

    @property
    def node_count(self) -> int:
        """The number of living nodes."""
        return self._core.node_slots - self._core.dead_nodes

    @property
    def edge_count(self) -> int:
        """The number of living edges."""
        return indices.edge_count(self._core)

    @property
    def simple(self) -> bool:
        """Whether loops and parallel edges are forbidden."""
        return self._core.simple

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self._core.directed

    def random(self) -> float:
        """A uniform number in [0, 1), from the run's seed."""
        return uniform(self._core.stream)

    def normal(self) -> float:
        """A standard normal number."""
        return math.sqrt(-2 * math.log(1 - self.random())) * math.cos(math.tau * self.random())

    def round(self, amount: float) -> int:
        """The whole part of `amount`, plus one with the chance of its fraction."""
        if not 0 <= amount < 2.0**53:
            refuse(self._core, "cannot do something {} times", amount)
        count = int(amount)
        return count + 1 if amount > count and self.random() < amount - count else count

    def random_node(self) -> int:
        """A uniformly chosen node."""
        return sampling.draw(self._core, self._core.samplers[ANY_NODE])

    def random_edge(self) -> int:
        """A uniformly chosen edge."""
        return sampling.pick_edge(self._core, self._core.samplers[ANY_EDGE])

    def random_edge_of(self, node: int) -> int:
        """A uniformly chosen edge of a node."""
        return indices.random_end(self._core, checked_node(self._core, node), TOTAL) >> 1

    def random_neighbor(self, node: int) -> int:
        """The far end of a uniformly chosen edge of a node."""
        end = indices.random_end(self._core, checked_node(self._core, node), TOTAL)
        return self._core.ends[end ^ 1] if end >= 0 else -1

    def pick(self, kernel: "Kernel") -> int:
        """A node, in proportion to its weight. If all weights are zero, a uniform one."""
        return sampling.pick(self._core, sampler_of(self._core, kernel))

    def pick_many(self, kernel: "Kernel", count: int) -> Sequence[int]:
        """`count` picks. In a simple graph they are distinct, and fewer if too few have weight."""
        core = self._core
        start = sampling.pick_many(core, sampler_of(core, kernel), whole(count))
        return window(core.scratch, start, core.scratch_used - start)

    def pick_edge(self, kernel: "Kernel") -> int:
        """A uniformly chosen edge of a node picked by the kernel."""
        return sampling.pick_edge(self._core, sampler_of(self._core, kernel))

    def link(self, source: "Kernel", target: "Kernel") -> bool:
        """Join two picks. In a simple graph both are redrawn, and False means 100 tries failed."""
        core = self._core
        return sampling.link(core, sampler_of(core, source), sampler_of(core, target))

    def degree(self, node: int) -> int:
        """A node's edge ends: a loop counts twice."""
        return indices.degree(self._core, checked_node(self._core, node), TOTAL)

    def in_degree(self, node: int) -> int:
        """The edges that arrive at a node. Undirected, its degree."""
        return indices.degree(self._core, checked_node(self._core, node), IN)

    def out_degree(self, node: int) -> int:
        """The edges that leave a node. Undirected, its degree."""
        return indices.degree(self._core, checked_node(self._core, node), OUT)

    def age(self, node: int) -> int:
        """1 in the step of a node's birth, and one more in each step after."""
        return self._core.step - self._core.born[checked_node(self._core, node)] + 1

    def birth_number(self, node: int) -> int:
        """A node's permanent number, as in `run.node_ids` and the event log."""
        return birth_number(self._core, checked_node(self._core, node))

    def neighbors(self, node: int) -> Sequence[int]:
        """The far end of each of a node's edges, oldest edge first."""
        return self._list(node, TOTAL, False)

    def successors(self, node: int) -> Sequence[int]:
        """The targets of a node's outgoing edges."""
        return self._list(node, OUT, False)

    def predecessors(self, node: int) -> Sequence[int]:
        """The sources of a node's incoming edges."""
        return self._list(node, IN, False)

    def edges_of(self, node: int) -> Sequence[int]:
        """A node's edges, oldest first."""
        return self._list(node, TOTAL, True)

    def _list(self, node: int, by: int, as_edges: bool) -> Sequence[int]:
        core = self._core
        start = indices.list_ends(core, checked_node(core, node), by, as_edges)
        return window(core.scratch, start, core.scratch_used - start)

    def ends(self, edge: int) -> tuple[int, int]:
        """An edge's source and target."""
        slot = checked_edge(self._core, edge)
        return self._core.ends[2 * slot], self._core.ends[2 * slot + 1]

    def has_edge(self, u: int, v: int) -> bool:
        """Whether an edge joins u to v."""
        core = self._core
        return pairs.has_edge(core, checked_node(core, u), checked_node(core, v))

    def add_node(self) -> int:
        """Add a node without edges, and return it."""
        return changes.add_node(self._core)

    def add_edge(self, u: int, v: int) -> bool:
        """Join u to v. In a simple graph, a loop or a repeat is counted and gives False."""
        core = self._core
        source, target = checked_node(core, u), checked_node(core, v)
        if core.simple and (source == target or pairs.has_edge(core, source, target)):
            tally(core, REFUSED, 1)
            return False
        changes.add_edge(core, source, target)
        return True

    def remove_edge(self, edge: int) -> None:
        """Remove an edge."""
        changes.remove_edge(self._core, checked_edge(self._core, edge))

    def remove_node(self, node: int) -> None:
        """Remove a node and its edges."""
        changes.remove_node(self._core, checked_node(self._core, node))

    def count_skip(self, times: int = 1) -> None:
        """Record in the result that something could not be done."""
        tally(self._core, SKIPPED, whole(times))

    def count_redraw(self) -> None:
        """Record in the result that a pick was thrown away."""
        tally(self._core, REDRAWN, 1)


@struct
class Column(Struct):
    """A node-state field, as step hooks see it."""

    _core: Pointer[Core]
    _state: Pointer[State]

    def __getitem__(self, node: int) -> float:
        return self._state.values[checked_node(self._core, node)]

    def __setitem__(self, node: int, value: float) -> None:
        slot = checked_node(self._core, node)
        self._state.values[slot] = value
        if self._state.watched:
            changes.touch(self._core, slot)


class PythonColumn(Column):
    """In Python, `[:]` also reads or writes the values of all living nodes, oldest first."""

    def __getitem__(self, node: Any) -> Any:
        if not isinstance(node, slice):
            return super().__getitem__(node)
        values, slots = self._select(node)
        return values[slots]

    def __setitem__(self, node: Any, value: Any) -> None:
        if not isinstance(node, slice):
            return super().__setitem__(node, value)
        values, slots = self._select(node)
        values[slots] = value
        if self._state.watched:
            forget_weights(self._core)

    def _select(self, nodes: slice) -> tuple[Any, Any]:
        core, array = self._core, self._core.machine.memory.array
        dead = np.unpackbits(array(core.dead), count=core.node_slots, bitorder="little")
        return array(self._state.values), np.flatnonzero(dead == 0)[nodes]
