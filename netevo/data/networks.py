"""What the readers give and the writers take: a network, and the history of one."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from netevo.errors import InputError

if TYPE_CHECKING:
    import igraph

Labels = Sequence[str] | NDArray[Any]


def _as_edges(edges: Any) -> NDArray[np.int32]:
    return np.asarray(edges, dtype=np.int32).reshape(-1, 2)


def _as_text(labels: Labels) -> list[str]:
    return list(map(str, labels.tolist() if isinstance(labels, np.ndarray) else labels))


@attrs.frozen(eq=False)
class NetworkData:
    """A network at one moment, with nodes numbered from 0 to `node_count` - 1.

    Attributes:
        edges: One row of two node numbers per edge. Loops and parallel edges are allowed.
        labels: What files call each node, all distinct: text, or an array of integers (which
            is far cheaper to write). Without them a node is called by its number.
        node_attributes: One array per attribute, with an entry per node.
        metadata: Where the network came from (model, seed, version), as JSON values.
    """

    node_count: int
    edges: NDArray[np.int32] = attrs.field(converter=_as_edges, repr=lambda e: f"<{len(e)}>")
    directed: bool = False
    labels: Labels | None = attrs.field(default=None, repr=False)
    node_attributes: Mapping[str, NDArray[Any]] = attrs.field(factory=dict, repr=False)
    metadata: Mapping[str, Any] = attrs.field(factory=dict, repr=False)

    @property
    def edge_count(self) -> int:
        return len(self.edges)

    @property
    def names(self) -> list[str]:
        """Each node's name, as text."""
        return _as_text(np.arange(self.node_count) if self.labels is None else self.labels)

    def text_labels(self) -> Sequence[str]:
        """The labels, unless they are whole numbers, which any file can hold."""
        labels = self.labels
        if labels is None or (isinstance(labels, np.ndarray) and labels.dtype.kind in "iu"):
            return ()
        return (
            labels if isinstance(labels, list) and set(map(type, labels)) == {str} else self.names
        )

    def texts(self) -> list[str]:
        """All the text that a file must hold: labels, and attributes' names and values."""
        worded = (values for values in self.node_attributes.values() if values.dtype.kind in "OSU")
        return [*self.text_labels(), *self.node_attributes, *chain(*map(_as_text, worded))]

    def degrees(self, by: str = "total") -> NDArray[np.int64]:
        """Each node's `total`, `in` or `out` degree. A loop adds two to the total."""
        if by not in ("total", "in", "out"):
            raise InputError(f"a degree is total, in or out, not {by!r}")
        if by != "total" and not self.directed:
            raise InputError(f"an undirected network has no {by}-degree: read it with --directed")
        ends = self.edges.ravel() if by == "total" else self.edges[:, int(by == "in")]
        return np.bincount(ends, minlength=self.node_count).astype(np.int64, copy=False)

    def to_igraph(self) -> igraph.Graph:
        """An igraph graph. Labels become the vertex attribute `name`."""
        import igraph

        # igraph reads an iterator of pairs three times as fast as it reads an array.
        pieces = np.array_split(self.edges, self.edge_count // 2**16 + 1)
        pairs = chain.from_iterable(zip(*piece.T.tolist(), strict=True) for piece in pieces)
        graph = igraph.Graph(n=self.node_count, edges=pairs, directed=self.directed)
        if self.labels is not None:
            graph.vs["name"] = self.names
        for name, values in self.node_attributes.items():
            graph.vs[name] = values.tolist()
        for key, value in self.metadata.items():
            graph[key] = value
        return graph

    def to_networkx(self) -> Any:
        """A NetworkX graph, keyed by the labels: a multigraph only if an edge is repeated."""
        networkx = optional("networkx")
        pairs = self.edges if self.directed else np.sort(self.edges, axis=1)
        repeats = len(np.unique(np.ascontiguousarray(pairs).view(np.int64))) < len(pairs)
        kind = ("Multi" if repeats else "") + ("DiGraph" if self.directed else "Graph")
        graph = getattr(networkx, kind)()
        graph.graph.update(self.metadata)
        keys = self._keys()
        graph.add_nodes_from(keys.tolist())
        for name, values in self.node_attributes.items():
            by_node = dict(zip(keys.tolist(), values.tolist(), strict=True))
            networkx.set_node_attributes(graph, by_node, name)
        graph.add_edges_from(keys[self.edges].tolist())
        return graph

    def to_pandas(self) -> Any:
        """The edges as a pandas data frame with the columns `source` and `target`."""
        return optional("pandas").DataFrame(self._keys()[self.edges], columns=["source", "target"])

    def _keys(self) -> NDArray[Any]:
        if self.labels is None:
            return np.arange(self.node_count)
        if isinstance(self.labels, np.ndarray):
            return self.labels
        return np.array(self.labels, dtype=object)


def optional(package: str) -> Any:
    """Import a package that netevo converts to but does not depend on."""
    import importlib

    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise InputError(f"this conversion needs {package}: pip install {package}") from error


class Event(enum.IntEnum):
    """The kinds of event. Their names in lower case are the words of an event log."""

    ADD_NODE = 0
    ADD_EDGE = 1
    REMOVE_EDGE = 2
    REMOVE_NODE = 3


@attrs.frozen
class Treatment:
    """What reading made of the rows of a history.

    Attributes:
        layout: `netevo` (its own log), `edges` (timed edge list), `changes` (+1 and -1) or
            `snapshots` (every edge listed again at every time).
        columns: What each column was taken for, with `-` for one that was not used.
        rows: Rows of data read.
        merged: Whether repeats were merged and loops dropped, or both kept.
        repeats: Rows that add an edge that is already there.
        loops: Rows that join a node to itself.
        stray_removals: Removals of an edge that was not there, which were ignored.
        times: Distinct time stamps.
        tied_rows: Rows that share their time stamp with another row.
        start_nodes, start_edges: The size of the starting graph.
        departures: Nodes that left. In outside data, those that lost their last edge.
        returns: Nodes that came back after leaving. Each counts as a new node.
        dates: Whether the times were dates, which are now seconds since 1970 in UTC.
    """

    layout: str
    columns: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    rows: int
    merged: bool
    repeats: int
    loops: int
    stray_removals: int
    times: int
    tied_rows: int
    start_nodes: int
    start_edges: int
    departures: int
    returns: int
    dates: bool

    def describe(self) -> dict[str, str]:
        """One phrase for each decision, keyed by its subject."""
        exact = self.layout == "netevo"
        layouts = {
            "netevo": "a netevo event log",
            "edges": "a timed edge list",
            "changes": "additions (+1) and removals (-1)",
            "snapshots": "a panel of snapshots",
        }
        order = "taken in the order of the log" if exact else "taken as simultaneous"
        phrases = {
            "read as": f"{layouts[self.layout]}: {self.rows:,} rows at {self.times:,} times",
            "columns": ",".join(self.columns),
            "repeats": f"{self.repeats:,} {'merged' if self.merged else 'kept as parallel edges'}",
            "loops": f"{self.loops:,} {'dropped' if self.merged else 'kept'}",
            "ties": f"{self.tied_rows:,} rows share a time, {order}",
            "start": f"{self.start_nodes:,} nodes and {self.start_edges:,} edges "
            f"{'at time 0' if exact else 'at the first time stamp'} are the starting graph",
        }
        if self.departures and not exact:
            phrases["departures"] = (
                f"{self.departures:,} nodes left with their last edge; "
                f"{self.returns:,} returns count as new nodes"
            )
        if self.stray_removals:
            phrases["stray removals"] = f"{self.stray_removals:,} of absent edges ignored"
        return phrases

    def to_dict(self) -> dict[str, Any]:
        return {**attrs.asdict(self), "description": self.describe()}


@attrs.frozen(eq=False)
class EventLog:
    """The history of a network as a valid sequence of events, one array entry per event.

    Whatever the source:

    - Times never fall. The first `start` events only add, and build the starting graph.
    - Nodes are numbered 0, 1, 2, ... in the order of their ADD_NODE events, which come before
      any other use. A node has one life: if it returns, it has a new number and the old label.
    - REMOVE_EDGE names an edge that is there, with its ends in the order of its ADD_EDGE.
    - REMOVE_NODE takes the node's edges with it. They have no events of their own.

    If `exact` (netevo's own format), events are in the order in which they happened, times are
    steps, the starting graph is what stands at time 0, and loops and parallel edges are kept.

    Otherwise (outside data), the events of one time are simultaneous: they are the net change
    from the network before that time to the network after it. They stand in a canonical order
    (by kind, then by node) that does not depend on the order of the rows. A node arrives with
    its first edge and leaves with its last; the edges that it loses as it leaves go with its
    REMOVE_NODE. The starting graph is all that the first time stamp holds. Undirected edges
    have the younger node, the higher number, as their source.

    Attributes:
        time: int64, or float64 if some time is fractional.
        kind: An `Event` value.
        source, target: Node numbers. The target of a node's event is -1.
        labels: Each node number's name in the data.
        simple: Whether the network never held a loop or a parallel edge.
        mechanism: Index into `mechanisms`, or -1 for the starting graph and where not known.
        mechanisms: The flags named in a netevo log. Empty if it has no such column.
        treatment: How repeats, loops, ties, the first time and departures were treated.
        metadata: What was saved beside a netevo log: model, seed, version.
    """

    time: NDArray[Any] = attrs.field(repr=False)
    kind: NDArray[np.int8] = attrs.field(repr=False)
    source: NDArray[np.int32] = attrs.field(repr=False)
    target: NDArray[np.int32] = attrs.field(repr=False)
    labels: Labels = attrs.field(repr=False)
    start: int
    exact: bool
    directed: bool
    simple: bool
    mechanism: NDArray[np.int16] = attrs.field(repr=False)
    mechanisms: tuple[str, ...]
    treatment: Treatment
    metadata: Mapping[str, Any] = attrs.field(factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.time)

    def network(self, time: float | None = None) -> NetworkData:
        """The network after the events up to and including `time`, by default all of them.

        Nodes are in order of birth, with the attribute `birth_time`, and edges in order of
        addition.
        """
        from netevo.data.replay import network_after

        count = len(self) if time is None else int(np.searchsorted(self.time, time, side="right"))
        return network_after(self, count)
