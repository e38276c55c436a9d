"""The general sampler: exact for any weight of degree, state and age."""

from netevo.engine.core.indices import index_degrees
from netevo.engine.core.layout import FORESIGHT, LEVELLED, Core, Sampler
from netevo.engine.core.levels import level_at, move, reset, settle, span
from netevo.engine.core.primitives import binary_exponent, prefetch
from netevo.engine.core.randomness import scatter, uniform
from netevo.engine.core.routines import fail, reserve, routine
from netevo.engine.core.slots import birth_number, is_dead
from netevo.engine.core.weighing import ROUNDING, survey_ages, weigh

CREDIT_PER_PICK = 8
FITS_IN_CACHE = 20_000
NEAR_UNDERFLOW = 100
UNFOLLOWED = (
    "the weight of node {} became {} in a way that the sampler cannot follow. A weight may depend "
    "only on the node's degree, age and state. If it peaks at some age, move the age part into a "
    "mechanism that reads only age. Write anything else to node state in netevo_snapshot"
)


@routine
def place(core: Core, sampler: Sampler, node: int) -> None:
    entry, level = sampler.levels.entries[node], 0
    if not is_dead(core, node):
        entry.weight = weigh(core, sampler, node, True)
        level = binary_exponent(sampler.bound)
    if level != entry.level:
        move(core, sampler.levels, node, level)


@routine
def refresh(core: Core) -> None:
    """Bring the levels of every sampler up to date."""
    if not core.has_degrees:
        index_degrees(core)
    for number in range(core.samplers.capacity):
        sampler = core.samplers[number]
        if sampler.method != LEVELLED:
            continue
        levels, epoch = sampler.levels, sampler.epoch
        if sampler.reads_age and core.step > epoch.horizon and core.node_slots > core.dead_nodes:
            epoch.length = min(2 * epoch.length + 1, core.node_slots + 64)
            epoch.horizon = core.step + epoch.length
            epoch.credit = core.node_slots + 64
            epoch.may_rise = survey_ages(core, sampler)
            levels.stale = levels.stale or epoch.may_rise
        first_new = core.placed
        if levels.stale:
            reset(core, levels)
            first_new, levels.stale = 0, False
        else:
            for position in range(core.changed_count):
                place(core, sampler, core.changed[position])
        reserve(core, levels.entries, core.node_slots)
        for node in range(first_new, core.node_slots):
            levels.entries[node].level = 0
            place(core, sampler, node)
    core.placed, core.changed_count = core.node_slots, 0


@routine
def draw_by_level(core: Core, sampler: Sampler, start: int, excluded: int) -> int:
    """A node other than the `excluded` ones from `start` in the scratch buffer, or -1."""
    levels, epoch = sampler.levels, sampler.epoch
    while True:
        expired = sampler.reads_age and core.step > epoch.horizon
        if core.changed_count > 0 or core.placed < core.node_slots or levels.stale or expired:
            refresh(core)
        if sampler.audited and epoch.audited_step != core.step and core.node_slots > 0:
            audit(core, sampler)
        for position in range(start, start + excluded):
            move(core, levels, core.scratch[position], 0)
        node = -1
        while levels.count > 0 and epoch.credit >= 0 and node < 0:
            node = try_member(core, sampler)
        for position in range(start, start + excluded):
            place(core, sampler, core.scratch[position])
        if epoch.credit >= 0:
            if levels.count == 0 and 0 < levels.top < NEAR_UNDERFLOW:
                core.actor = sampler.part
                fail(core, "every weight in its kernel has fallen below 1e-308", 0, 0)
            return node
        # The bounds are too loose: shorten the epoch, down to a single step if need be.
        epoch.length //= 4
        epoch.horizon = min(epoch.horizon, core.step + epoch.length)
        epoch.credit, levels.stale = core.node_slots + 64, True


def try_member(core: Core, sampler: Sampler) -> int:
    """Draw a node by its level's ceiling, and accept it by its weight. Returns -1 if rejected."""
    levels, stream = sampler.levels, sampler.proposal.stream
    settle(levels)
    if stream.counter % (2 * FORESIGHT) == 0 and levels.count > FITS_IN_CACHE:
        look_ahead(core, sampler)
    level = level_at(levels, uniform(stream))
    block = levels.members.blocks[level]
    position = uniform(stream) * span(block)
    while position >= block.length:
        position = uniform(core.stream) * block.length
    node = levels.members.pool[block.start + int(position)]
    weight = levels.entries[node].weight
    if sampler.reads_age:
        weight = weigh(core, sampler, node, False)
        if weight * core.halves[level] > ROUNDING:
            blame(core, sampler, node, weight)
    # The position's fraction is a uniform number of its own.
    if position - int(position) < weight * core.halves[max(level, levels.base)]:
        sampler.epoch.credit += CREDIT_PER_PICK * sampler.reads_age
        return node
    if sampler.reads_age:
        sampler.epoch.credit -= 1
        if weight * core.halves[level] <= 0.5:
            if sampler.epoch.may_rise:
                place(core, sampler, node)
            else:
                move(core, levels, node, binary_exponent(weight))
    return -1


@routine
def look_ahead(core: Core, sampler: Sampler) -> None:
    """Fetch the members that draws two batches on will meet, and the data of the batch before."""
    levels, stream = sampler.levels, sampler.proposal.stream
    members = levels.members
    for turn in range(FORESIGHT):
        node = members.pool[min(levels.foreseen[turn], members.used - 1)]
        prefetch(levels.entries, node)
        prefetch(core.degrees, node)
        if sampler.reads_age:
            prefetch(core.born, node)
        for number in range(core.states.capacity):
            prefetch(core.states[number].values, node)
    for turn in range(FORESIGHT):
        counter = stream.counter + 4 * FORESIGHT + 2 * turn
        block = members.blocks[level_at(levels, scatter(counter + 1, stream.key))]
        levels.foreseen[turn] = block.start + int(scatter(counter + 2, stream.key) * span(block))
        prefetch(members.pool, levels.foreseen[turn])


@routine
def audit(core: Core, sampler: Sampler) -> None:
    """Check one node a step, so that a weight that the levels hold as zero is not overlooked."""
    sampler.epoch.audited_step = core.step
    fraction = scatter(core.step, 0)
    # Young nodes are few, and change the most, so every other audit leans towards them.
    back = core.node_slots**fraction - 1 if core.step & 1 else core.node_slots * fraction
    node = core.node_slots - 1 - int(back)
    if not is_dead(core, node):
        entry, weight = sampler.levels.entries[node], weigh(core, sampler, node, False)
        too_high = weight * core.halves[entry.level] > ROUNDING
        if too_high if sampler.reads_age else weight != entry.weight:
            blame(core, sampler, node, weight)


def blame(core: Core, sampler: Sampler, node: int, weight: float) -> None:
    core.actor = sampler.part
    for number in range(sampler.factors.capacity):
        if sampler.factors[number].suspect:
            core.actor = sampler.factors[number].hook.part
    fail(core, UNFOLLOWED, birth_number(core, node), weight)
