"""How long each node's bound lasts, for weights that read age with degree or state.

A bound starts out lasting for the whole epoch. Its term is cut when it proves loose, and grows
again each time it runs out, so work goes only to the nodes whose bounds waste draws.

A term of order j ends just before the next multiple of 2^j. So all terms of one order end together,
and the calendar is one list for each order. A node that has left a list is skipped when met there.
"""

from netevo.core.layout import ORDERS, Calendar, Core, Sampler
from netevo.core.lists import append, clear
from netevo.core.primitives import float_bits
from netevo.core.routines import reserve, routine

NEVER = 2**62
GROWTH = 2  # orders gained when a term runs out
FIRST_CUT = 2  # a cut leaves a term at most this many orders above the node's age


def empty(calendar: Calendar) -> None:
    if calendar.until != NEVER:
        for order in range(ORDERS):
            block = calendar.lists.blocks[order]
            for position in range(block.length):
                calendar.marks[calendar.lists.pool[block.start + position]] = 0
            block.length = 0
        calendar.until = NEVER


def end_of(core: Core, order: int) -> int:
    return core.step | ((1 << order) - 1)


def last_step(core: Core, sampler: Sampler, node: int) -> int:
    """The step through which the node's bound must hold."""
    marks = sampler.calendar.marks
    if node >= marks.capacity or marks[node] == 0:
        return sampler.epoch.horizon
    return min(sampler.epoch.horizon, end_of(core, marks[node] - 1))


def top_bit(number: int) -> int:
    return (float_bits(float(number)) >> 52) - 1023


def enter(core: Core, sampler: Sampler, node: int, order: int) -> None:
    calendar, end = sampler.calendar, end_of(core, order)
    if end >= sampler.epoch.horizon:
        calendar.marks[node] = 0
    else:
        calendar.marks[node] = order + 1
        append(core, calendar.lists, calendar.lists.blocks[order], node)
        calendar.until = min(calendar.until, end)


@routine
def cut(core: Core, sampler: Sampler, node: int) -> None:
    """Shorten a term that lasts beyond this step."""
    reserve(core, sampler.calendar.marks, core.node_slots)
    if sampler.calendar.lists.blocks.capacity == 0:
        reserve(core, sampler.calendar.lists.blocks, ORDERS)
        for order in range(ORDERS):
            clear(sampler.calendar.lists.blocks[order])
    shorter = top_bit(core.step ^ last_step(core, sampler, node))
    age = core.step - core.born[node] + 1
    enter(core, sampler, node, min(shorter, top_bit(age) + FIRST_CUT))


@routine
def renew(core: Core, sampler: Sampler) -> int:
    """Give longer terms to the nodes whose own have run out. Returns how many are now in `due`."""
    calendar, count = sampler.calendar, 0
    longest = top_bit(core.step ^ calendar.until)
    calendar.until = NEVER
    for order in range(longest + 1, ORDERS):
        if calendar.lists.blocks[order].length > 0:
            calendar.until = end_of(core, order)
            break
    for order in range(longest, -1, -1):  # downwards, since nodes move up
        block = calendar.lists.blocks[order]
        reserve(core, calendar.due, count + block.length)
        for position in range(block.length):
            node = calendar.lists.pool[block.start + position]
            if calendar.marks[node] == order + 1:
                enter(core, sampler, node, order + GROWTH)
                calendar.due[count] = node
                count += 1
        block.length = 0
    return count
