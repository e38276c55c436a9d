"""Samplers that keep no structure of their own: for linear kernels, and those under a line."""

from netevo.engine.core.indices import degree, index_degrees
from netevo.engine.core.layout import BATCH, CONCAVE, TOTAL, Core, Proposal, Sampler
from netevo.engine.core.primitives import prefetch, trailing_ones
from netevo.engine.core.randomness import scatter, uniform
from netevo.engine.core.routines import routine
from netevo.engine.core.slots import is_dead, is_live_end
from netevo.engine.core.weighing import kernel_weight

WORTH_SIFTING = 2**16  # ends


def propose(core: Core, proposal: Proposal) -> int:
    """One draw. Returns -1 if it fell on an empty or dead slot."""
    counter = proposal.stream.counter
    if counter & (BATCH - 1) == 0:
        draw_ahead(core, proposal)
    if core.dead_nodes > 0:
        counter += trailing_ones(proposal.known_dead >> (counter & (BATCH - 1)))
    proposal.stream.counter = counter + 1
    position = proposal.ahead[counter & (2 * BATCH - 1)] * proposal.total
    if position < proposal.ends:
        end = (int(position) | proposal.set_bits) & proposal.kept_bits
        proposal.end = end
        return core.ends[end] if end < 2 * core.edge_slots and is_live_end(core, end) else -1
    proposal.end = -1
    if position >= proposal.total:
        return -1
    node = int((position - proposal.ends) / proposal.node_mass)
    return node if node < core.node_slots and not is_dead(core, node) else -1


@routine
def draw_ahead(core: Core, proposal: Proposal) -> None:
    """Draw the batch after this one and fetch its ends, so that the cache misses overlap."""
    now, total = proposal.stream.counter, proposal.total
    for counter in range(now + BATCH, now + 2 * BATCH):
        fraction = scatter(counter, proposal.stream.key)
        proposal.ahead[counter & (2 * BATCH - 1)] = fraction
        prefetch(core.ends, int(min(fraction * total, proposal.ends)))
    proposal.known_dead = 0
    if core.dead_nodes > 0 and proposal.ends > WORTH_SIFTING:
        sift(core, proposal)


def sift(core: Core, proposal: Proposal) -> None:
    """Mark this batch's draws of dead edges. Done here, without branches, they cost far less."""
    filled, known_dead = 2.0 * core.edge_slots, 0
    first = proposal.stream.counter & BATCH
    for turn in range(BATCH - 1):  # the last stays unmarked, so that no skip leaves the batch
        position = proposal.ahead[first + turn] * proposal.total
        end = int(min(position, filled - 1))
        u, v = max(core.ends[end], 0), max(core.ends[end ^ 1], 0)
        marks = (core.dead[u >> 3] >> (u & 7)) | (core.dead[v >> 3] >> (v & 7))
        dead = (marks | (core.ends[end] < 0)) & (position < filled)
        known_dead |= dead << turn
        core.waste += dead
    proposal.known_dead = known_dead


def aim(core: Core, sampler: Sampler) -> None:
    """Follow a change of the spans."""
    proposal = sampler.proposal
    if sampler.method == CONCAVE:
        fit_tangent(core, sampler)
    proposal.ends = proposal.end_mass * core.end_span
    proposal.total = proposal.ends + proposal.node_mass * core.node_span
    proposal.known_dead = 0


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
    core.has_degrees = had_degrees  # keeping them would slow the rest of the run
    sampler.proposal.end = -1
    return chosen
