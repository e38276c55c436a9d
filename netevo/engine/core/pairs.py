"""Whether two nodes are joined."""

from netevo.engine.core.layout import STAMPS, Core, Pair
from netevo.engine.core.randomness import GOLDEN
from netevo.engine.core.routines import reserve, routine

LONGEST_SCAN = 2048


def stamp(core: Core, u: int, v: int) -> None:
    core.stamps[(u ^ v) & (STAMPS - 1)] = core.newest


def has_edge(core: Core, u: int, v: int) -> bool:
    # Most questions are about the newest node, and its stamps rule those out without a table.
    newest = core.newest
    if (u == newest or v == newest) and core.stamps[(u ^ v) & (STAMPS - 1)] != newest:
        return False
    return look_up(core, u, v)


@routine
def look_up(core: Core, u: int, v: int) -> bool:
    if not core.has_pairs:
        is_recent = u == core.newest or v == core.newest
        if is_recent and core.edge_slots - core.newest_from <= LONGEST_SCAN:
            for edge in range(core.newest_from, core.edge_slots):
                source, target = core.ends[2 * edge], core.ends[2 * edge + 1]
                if source == u and target == v:
                    return True
                if source == v and target == u and not core.directed:
                    return True
            return False
        index_pairs(core)
    return find(core, u, v, 0).count > 1


def find(core: Core, u: int, v: int, change: int) -> Pair:
    """The pair's cell in an open-addressed table, after adding `change` edges to it."""
    first, second = (v, u) if v > u and not core.directed else (u, v)
    position = (((first << 30) | second) * GOLDEN) >> 32
    while True:
        cell = core.pairs[position & core.pair_mask]
        if cell.count == 0 or (cell.first == first and cell.second == second):
            break
        position += 1
    if change != 0:
        if cell.count == 0:
            cell.first, cell.second, cell.count = first, second, 1
            core.pairs_used += 1
        cell.count += change
    return cell


def count_pair(core: Core, u: int, v: int, change: int) -> None:
    find(core, u, v, change)
    if 3 * core.pairs_used > 2 * core.pair_mask:
        core.has_pairs = False  # the next question builds a larger table


@routine
def index_pairs(core: Core) -> None:
    size = 64
    while size < 2 * core.edge_slots:
        size *= 2
    reserve(core, core.pairs, size)
    for position in range(size):
        core.pairs[position].count = 0
    core.pair_mask, core.pairs_used = size - 1, 0
    for edge in range(core.edge_slots):
        if core.ends[2 * edge] >= 0:
            find(core, core.ends[2 * edge], core.ends[2 * edge + 1], 1)
    core.has_pairs = core.observed = True
