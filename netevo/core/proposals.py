"""Samplers that keep no structure of their own: for linear kernels, and those under a line."""

from netevo.core.indices import degree, drop_degrees, index_degrees
from netevo.core.layout import BATCH, CONCAVE, LEVELLED, MAX_SLOTS, TOTAL, Core, Proposal, Sampler
from netevo.core.primitives import prefetch
from netevo.core.randomness import scatter, uniform
from netevo.core.routines import routine
from netevo.core.slots import death_mark, is_dead, is_live_end
from netevo.core.weighing import kernel_weight

WORTH_SIFTING = 2**16  # ends


def propose(core: Core, proposal: Proposal) -> int:
    """One draw. Returns -1 if it fell on an empty or dead slot."""
    if proposal.waiting == 0:
        draw_batch(core, proposal)
    proposal.waiting -= 1
    slot = proposal.queue[proposal.waiting]
    if slot >= 0:
        return core.ends[slot] if slot >> 1 < core.edge_slots and is_live_end(core, slot) else -1
    return ~slot if ~slot < core.node_slots and not is_dead(core, ~slot) else -1


def last_end(sampler: Sampler) -> int:
    """The edge end through which the last draw went; negative if it went through none."""
    proposal = sampler.proposal
    return -1 if sampler.method == LEVELLED else proposal.queue[proposal.waiting]


@routine
def draw_batch(core: Core, proposal: Proposal) -> None:
    """Queue the batch that was drawn last time, and draw the next."""
    if not proposal.primed:
        draw_ahead(core, proposal)
    if core.dead_nodes > 0 and proposal.ends > WORTH_SIFTING:
        sift(core, proposal)
    else:
        for turn in range(BATCH):
            proposal.queue[turn] = proposal.coming[turn]
        proposal.waiting = BATCH
    draw_ahead(core, proposal)


def draw_ahead(core: Core, proposal: Proposal) -> None:
    """Cache misses are the main cost of a draw. Fetched early and together, they overlap."""
    first, key = proposal.stream.counter, proposal.stream.key
    ends, total = proposal.ends, proposal.total
    for turn in range(BATCH):
        position = scatter(first + turn, key) * total
        if position < ends:
            slot = (int(position) | proposal.set_bits) & proposal.kept_bits
            prefetch(core.ends, slot)
        elif position < total:
            slot = ~int(min((position - ends) / proposal.node_mass, MAX_SLOTS))
        else:
            slot = ~MAX_SLOTS
        proposal.coming[turn] = slot
    proposal.stream.counter, proposal.primed = first + BATCH, True


def sift(core: Core, proposal: Proposal) -> None:
    """Queue all but the draws of dead edges. Dropped here, without branches, they cost far less."""
    proposal.queue[0], kept = proposal.coming[0], 1  # the queue must not be left empty
    for turn in range(1, BATCH):
        slot = proposal.queue[kept] = proposal.coming[turn]
        end = min(max(slot, 0), 2 * core.edge_slots - 1)
        u, v = max(core.ends[end], 0), max(core.ends[end ^ 1], 0)
        dead = death_mark(core, u) | death_mark(core, v) | (core.ends[end] < 0)
        kept += 1 - (dead & (end == slot))
    core.waste += BATCH - kept
    proposal.waiting = kept


def aim(core: Core, sampler: Sampler) -> None:
    """Follow a change of the spans, which makes queued draws void."""
    proposal = sampler.proposal
    if sampler.method == CONCAVE:
        fit_tangent(core, sampler)
    proposal.ends = proposal.end_mass * core.end_span
    proposal.total = proposal.ends + proposal.node_mass * core.node_span
    proposal.waiting, proposal.primed = 0, False


def is_among(core: Core, node: int, start: int, count: int) -> bool:
    position = start
    while position < start + count and core.scratch[position] != node:
        position += 1
    return position < start + count


@routine
def draw_by_rejection(core: Core, sampler: Sampler, start: int, excluded: int) -> int:
    """A node other than the `excluded` ones from `start` in the scratch buffer, or -1."""
    proposal = sampler.proposal
    if core.edge_slots == 0 and sampler.table[0] == 0:
        return -1
    for _ in range(core.node_slots + 64):
        node = propose(core, proposal)
        if node < 0:
            core.waste += 1
        elif excluded > 0 and is_among(core, node, start, excluded):
            pass
        elif sampler.method != CONCAVE:
            return node
        else:
            k = degree(core, node, sampler.by)
            line = proposal.tangent_offset + proposal.tangent_slope * k
            if uniform(core.stream) * line < kernel_weight(sampler, k):
                return node
    return draw_by_scan(core, sampler, start, excluded)


def fit_tangent(core: Core, sampler: Sampler) -> None:
    """Propose by the kernel's tangent at the mean degree, which lies above it everywhere."""
    proposal = sampler.proposal
    ends_per_degree = 1 if sampler.by == TOTAL else 2
    pivot = (core.end_span / ends_per_degree + 1) / (core.node_span + 1)
    height = sampler.slope * pivot**sampler.power
    proposal.tangent_offset = sampler.offset + (1 - sampler.power) * height
    proposal.tangent_slope = sampler.power * height / pivot
    proposal.node_mass = ends_per_degree * proposal.tangent_offset / proposal.tangent_slope


@routine
def draw_by_scan(core: Core, sampler: Sampler, start: int, excluded: int) -> int:
    """The last resort, when hardly any slot is eligible: visit them all."""
    had_degrees = core.has_degrees
    if not had_degrees:
        index_degrees(core)
    chosen, total = -1, 0.0
    for node in range(core.node_slots):
        weight = kernel_weight(sampler, degree(core, node, sampler.by))
        if weight > 0 and not is_dead(core, node) and not is_among(core, node, start, excluded):
            total += weight
            if uniform(core.stream) * total < weight:
                chosen = node
    if not had_degrees:
        drop_degrees(core)
    sampler.proposal.queue[sampler.proposal.waiting] = -1  # for `last_end`
    return chosen
