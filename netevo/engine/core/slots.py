"""Which slots hold a living node or edge."""

from netevo.engine.core.layout import COUNTS, Core
from netevo.engine.core.primitives import whole
from netevo.engine.core.routines import fail

KINDS_OF_COUNT = len(COUNTS)


def is_dead(core: Core, node: int) -> bool:
    return core.dead_nodes > 0 and (core.dead[node >> 3] >> (node & 7)) & 1 == 1


def is_live_end(core: Core, end: int) -> bool:
    node = core.ends[end]
    return node >= 0 and not is_dead(core, node) and not is_dead(core, core.ends[end ^ 1])


def birth_number(core: Core, node: int) -> int:
    return core.ids[node] if node < core.numbered else node + core.swept


def checked_node(core: Core, node: int) -> int:
    slot = whole(node)
    if slot < 0 or slot >= core.node_slots:
        fail(core, "there is no node {} (ids last one step, and -1 means none)", slot, 0)
    if is_dead(core, slot):
        fail(core, "node {} is dead: it was removed", slot, 0)
    return slot


def checked_edge(core: Core, edge: int) -> int:
    slot = whole(edge)
    if slot < 0 or slot >= core.edge_slots:
        fail(core, "there is no edge {} (ids last one step, and -1 means none)", slot, 0)
    if not is_live_end(core, 2 * slot):
        fail(core, "edge {} is dead: it was already removed, alone or with its node", slot, 0)
    return slot


def tally(core: Core, kind: int, times: int) -> None:
    """Count something that the acting mechanism had to redraw or give up."""
    core.counts[core.actor * KINDS_OF_COUNT + kind] += times
