"""Splits the events of a log into the four elementary processes."""

import attrs
import numpy as np

from netevo.data.events import Event
from netevo.inference.timeline import Ints, Timeline

EXTERNAL = "external"
INTERNAL = "internal"
NODE_DELETION = "node-deletion"
EDGE_DELETION = "edge-deletion"
PROCESSES = (EXTERNAL, INTERNAL, NODE_DELETION, EDGE_DELETION)


@attrs.frozen(eq=False)
class Split:
    """The events after the starting graph, as positions in the log, by what they do.

    Attributes:
        arrivals: New nodes.
        external: Edges between a new node and an older one.
        among_newcomers: Edges between nodes that arrive at the same time. They count towards c,
            but say nothing about a kernel.
        internal: Edges between older nodes.
    """

    arrivals: Ints
    external: Ints
    among_newcomers: Ints
    internal: Ints
    node_deletion: Ints
    edge_deletion: Ints

    def counts(self) -> dict[str, int]:
        return {name: len(events) for name, events in attrs.asdict(self, recurse=False).items()}


def split(timeline: Timeline) -> Split:
    log, added = timeline.log, timeline.events(Event.ADD_EDGE)
    now = timeline.moment[added]
    new_ends = (timeline.born[log.source[added]] == now).astype(np.int8)
    new_ends += timeline.born[log.target[added]] == now
    return Split(
        arrivals=timeline.events(Event.ADD_NODE),
        external=added[new_ends == 1],
        among_newcomers=added[new_ends == 2],
        internal=added[new_ends == 0],
        node_deletion=timeline.events(Event.REMOVE_NODE),
        edge_deletion=timeline.events(Event.REMOVE_EDGE),
    )
