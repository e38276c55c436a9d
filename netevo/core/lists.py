"""Growing lists in a shared pool. An outgrown block is abandoned until the next rebuild."""

from netevo.core.layout import Block, Core, Lists
from netevo.core.routines import reserve, routine


def clear(block: Block) -> None:
    block.length = block.capacity = 0


def append(core: Core, lists: Lists, block: Block, value: int) -> None:
    if block.length == block.capacity:
        enlarge(core, lists, block)
    lists.pool[block.start + block.length] = value
    block.length += 1


@routine
def enlarge(core: Core, lists: Lists, block: Block) -> None:
    capacity = min(2 * block.capacity + 4, 2**31 - 1)
    start = lists.used
    lists.used += capacity
    reserve(core, lists.pool, lists.used)
    offset = 0
    while offset < block.length:
        lists.pool[start + offset] = lists.pool[block.start + offset]
        offset += 1
    block.start, block.capacity = start, capacity
