"""The network that a sequence of events leaves."""

import numpy as np
from numpy.typing import NDArray

from netevo.data.networks import Event, EventLog, NetworkData
from netevo.data.pairs import Ints, pair_keys, starts, take_labels


def node_ends(log: EventLog) -> NDArray[np.int64]:
    """For each node, the position of the event that removes it, or `len(log)` if none does."""
    ends = np.full(np.count_nonzero(log.kind == Event.ADD_NODE), len(log))
    removals = np.flatnonzero(log.kind == Event.REMOVE_NODE)
    ends[log.source[removals]] = removals
    return ends


def edge_ends(log: EventLog) -> NDArray[np.int64]:
    """For each ADD_EDGE, the position of the event that ends the edge, or `len(log)`."""
    ends = np.full(len(log), len(log))
    matches = match_removals(log.kind, log.source, log.target, directed=True)
    assert matches is not None  # The readers have checked every removal.
    ends[matches[1]] = matches[0]
    added, death = log.kind == Event.ADD_EDGE, node_ends(log)
    with_node = np.minimum(death[log.source[added]], death[log.target[added]])
    return np.asarray(np.minimum(ends[added], with_node))


def network_after(log: EventLog, count: int) -> NetworkData:
    """The network after the first `count` events."""
    births = np.flatnonzero(log.kind == Event.ADD_NODE)
    alive = (births < count) & (node_ends(log) >= count)
    additions = np.flatnonzero(log.kind == Event.ADD_EDGE)
    standing = additions[(additions < count) & (edge_ends(log) >= count)]
    number = np.cumsum(alive, dtype=np.int32) - 1
    return NetworkData(
        node_count=int(alive.sum()),
        edges=np.column_stack([number[log.source[standing]], number[log.target[standing]]]),
        directed=log.directed,
        labels=take_labels(log.labels, np.flatnonzero(alive)),
        node_attributes={"birth_time": log.time[births[alive]]},
        metadata=log.metadata,
    )


def match_removals(
    kind: NDArray[np.int8], source: Ints, target: Ints, directed: bool
) -> tuple[Ints, Ints] | None:
    """The positions of the edge removals, and of the addition that each undoes.

    Of parallel edges the oldest goes first. Returns None if some removal has no edge.
    """
    removals = np.flatnonzero(kind == Event.REMOVE_EDGE)
    if len(removals) == 0:
        return removals, removals

    def by_pair(events: Ints) -> tuple[Ints, Ints]:
        keys = pair_keys(source[events], target[events], directed)
        order = np.argsort(keys, kind="stable")
        return events[order], keys[order]

    additions, added = by_pair(np.flatnonzero(kind == Event.ADD_EDGE))
    removals, removed = by_pair(removals)
    first = starts(removed)
    earlier_removals = np.arange(len(removed)) - np.flatnonzero(first)[np.cumsum(first) - 1]
    found = np.searchsorted(added, removed) + earlier_removals
    if found.max() >= len(added) or (added[found] != removed).any():
        return None
    return (removals, additions[found]) if (additions[found] < removals).all() else None
