"""A set of weighted nodes with O(1) updates and draws.

Level l holds weights up to 2^(l - 1022). A draw takes a node in proportion to that ceiling, and the
caller accepts it with chance weight / ceiling, which is over a half. Masses are integers, so no
error builds up however long the run.
"""

from netevo.engine.core.layout import LEVELS, Block, Core, Levels
from netevo.engine.core.lists import append, clear
from netevo.engine.core.primitives import binary_exponent
from netevo.engine.core.routines import reserve

# The top level stays about this far above the base: 2^30 members of it still fit in 63 bits.
HEADROOM = 30


def reset(core: Core, levels: Levels) -> None:
    reserve(core, levels.members.blocks, LEVELS)
    for level in range(LEVELS):
        clear(levels.members.blocks[level])
    levels.members.used = levels.count = levels.mass = 0


def move(core: Core, levels: Levels, node: int, level: int) -> None:
    """Put a node in a level; level 0 takes it out."""
    members, entry = levels.members, levels.entries[node]
    if entry.level > 0:
        block = members.blocks[entry.level]
        block.length -= 1
        last = members.pool[block.start + block.length]
        members.pool[block.start + entry.position] = last
        levels.entries[last].position = entry.position
        levels.mass -= 1 << max(entry.level - levels.base, 0)
        levels.count -= 1
    entry.level = level
    if level > 0:
        if level > levels.top or levels.count == 0:
            set_top(levels, level)
        block = members.blocks[level]
        entry.position = block.length
        append(core, members, block, node)
        levels.mass += 1 << max(level - levels.base, 0)
        levels.count += 1


def set_top(levels: Levels, top: int) -> None:
    levels.top = top
    if abs(top - levels.base - HEADROOM) > 2:
        levels.base = top - HEADROOM
        levels.mass = levels.count
        for level in range(max(levels.base, 0) + 1, top + 1):
            levels.mass += levels.members.blocks[level].length * ((1 << (level - levels.base)) - 1)


def settle(levels: Levels) -> None:
    """Lower the top to the highest level in use. There must be one."""
    top = levels.top
    while levels.members.blocks[top].length == 0:
        top -= 1
    if top != levels.top:
        set_top(levels, top)


def level_at(levels: Levels, fraction: float) -> int:
    """The level that lies this far through the total mass."""
    remaining = min(int(fraction * levels.mass), levels.mass - 1)
    level = levels.top + 1
    while remaining >= 0:
        level -= 1
        remaining -= levels.members.blocks[level].length << max(level - levels.base, 0)
    return level


def span(block: Block) -> int:
    """A length rounded up to seven bits, so that a draw's address can be foreseen."""
    coarse = max(binary_exponent(float(block.length)) - 1022 - 7, 0)
    return ((block.length - 1) >> coarse) + 1 << coarse
