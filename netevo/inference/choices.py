"""What one process picked and what it could have picked: all that its likelihood needs."""

from collections.abc import Collection

import attrs
import numpy as np
from scipy import sparse

from netevo.inference.bins import renumber
from netevo.inference.exposure import Features, PickClasses, blocks_of
from netevo.inference.processes import EDGE_DELETION, EXTERNAL, INTERNAL, NODE_DELETION, Split
from netevo.inference.saturation import Saturation, saturation
from netevo.inference.timeline import Floats, Ints, Timeline

# Stands for zero under a logarithm, so that an impossible pick costs much, but not infinitely.
_TINY = 1e-100
# The total weight on offer drops sharply once a newcomer has taken a large hub. So picks go into
# separate blocks by how many such hubs it had already taken, counted in quarters of a hub.
_LEVELS_PER_HUB = 4
_LEVELS = 32


@attrs.frozen(eq=False)
class Choices:
    """The picks of one process, in blocks.

    Attributes:
        features: The degrees and age of each class of node. Those of `saturation` come last.
        outcomes: Outcomes by classes. Times the weights, it gives each outcome's weight.
        seen: Blocks by outcomes: how often each happened.
        exposure: Blocks by classes: the mean share of the nodes that could be picked.
        sizes: The number of picks in each block.
        position: Where each block stands in time, for putting them in order.
    """

    features: Features
    outcomes: sparse.csr_array
    seen: sparse.csr_array
    exposure: sparse.csr_array
    sizes: Floats
    position: Ints
    saturation: Saturation | None = None

    @property
    def count(self) -> int:
        return int(self.sizes.sum())

    def log_likelihoods(self, weights: Floats) -> Floats:
        """The log-likelihood of each block, up to a constant, given the weight of each class."""
        return self.log_picked(weights) - self.log_offered(weights)

    def log_picked(self, weights: Floats) -> Floats:
        picked = self.outcomes @ weights[: self.outcomes.shape[1]]
        return np.asarray(self.seen @ np.log(np.maximum(picked, _TINY)))

    def log_offered(self, weights: Floats) -> Floats:
        own = self.exposure.shape[1]
        # The larger floor keeps a pick impossible when nothing else has any weight either.
        offered = np.log(np.maximum(self.exposure @ weights[:own], _TINY**0.5))
        if self.saturation:
            offered += np.log(np.fmax(self.saturation.free_share(weights[own:]), 1e-9)) / 2
        return np.asarray(self.sizes * offered)


def choices(
    process: str, timeline: Timeline, events: Split, reads: Collection[str]
) -> Choices | None:
    """The picks of a process that tell something about its kernel, if there are any."""
    build, chosen = {
        EXTERNAL: (_external, events.external),
        INTERNAL: (_internal, events.internal),
        NODE_DELETION: (_node_deletion, events.node_deletion),
        EDGE_DELETION: (_edge_deletion, events.edge_deletion),
    }[process]
    # Without edges, every kernel picks uniformly.
    chosen = chosen[timeline.edge_counts[timeline.moment[chosen]] > 0]
    if process == NODE_DELETION:
        # k^alpha jumps at alpha = 0 for an isolated node, so only the others are compared.
        chosen = chosen[timeline.spans.degrees["degree"][timeline.spans.before[chosen, 0]] > 0]
    if not len(chosen):
        return None
    return _without_empty_classes(build(PickClasses(timeline, reads), chosen))


def _external(classes: PickClasses, events: Ints) -> Choices:
    timeline, log = classes.timeline, classes.timeline.log
    moments = timeline.moment[events]
    newcomer = np.maximum(log.source[events], log.target[events])
    older_end = (log.source[events] == newcomer).astype(np.int64)
    picked = classes.of(timeline.spans.before[events, older_end], moments)
    if not log.simple:
        return _of_nodes(classes, moments, picked)

    # A newcomer cannot pick a node twice, so its earlier targets are not on offer.
    share = 1 / timeline.node_counts[moments]
    if not log.exact:
        # Their order is unknown: each target comes before half of the others.
        others = np.bincount(newcomer)[newcomer] - 1
        return _less(_of_nodes(classes, moments, picked), moments, picked, share * others / 2)

    reach = classes.features["degree"][picked] * share
    earlier = np.cumsum(reach) - reach
    earlier -= earlier[np.searchsorted(moments, moments)]
    level = np.minimum(np.rint(earlier * _LEVELS_PER_HUB), _LEVELS)
    last = np.searchsorted(moments, moments, side="right") - 1
    strata = []
    for each in np.unique(level):
        inside = level == each
        count = np.cumsum(inside)
        follow = count[last] - count  # this newcomer's later picks in the stratum
        used = np.flatnonzero(follow)
        stratum = _of_nodes(classes, moments[inside], picked[inside])
        strata.append(_less(stratum, moments[used], picked[used], (share * follow)[used]))
    return attrs.evolve(
        strata[0],
        seen=sparse.vstack([each.seen for each in strata], format="csr"),
        exposure=sparse.vstack([each.exposure for each in strata], format="csr"),
        sizes=np.concatenate([each.sizes for each in strata]),
        position=np.concatenate([each.position for each in strata]),
    )


def _internal(classes: PickClasses, events: Ints) -> Choices:
    timeline = classes.timeline
    moments = np.repeat(timeline.moment[events], 2)
    found = _of_nodes(classes, moments, classes.of(timeline.spans.before[events].ravel(), moments))
    if not timeline.log.simple:
        return found
    refusals = saturation(timeline, classes.features, moments, blocks_of(moments))
    return attrs.evolve(found, saturation=refusals)


def _node_deletion(classes: PickClasses, events: Ints) -> Choices:
    moments = classes.timeline.moment[events]
    picked = classes.of(classes.timeline.spans.before[events, 0], moments)
    return _connected_only(_of_nodes(classes, moments, picked))


def _edge_deletion(classes: PickClasses, events: Ints) -> Choices:
    """An edge goes if either end is picked and then picks it: w_u / k_u + w_v / k_v."""
    moments = classes.timeline.moment[events]
    spans = classes.timeline.spans.before[events]
    ends = np.sort([classes.of(spans[:, side], moments) for side in (0, 1)], axis=0)
    examples, outcome = renumber(ends[0] * classes.count + ends[1])
    kinds = ends[:, examples].ravel()
    outcomes = sparse.csr_array(
        (1 / classes.features["degree"][kinds], (np.tile(np.arange(len(examples)), 2), kinds)),
        shape=(len(examples), classes.count),
    )
    return _connected_only(_tabulate(classes, moments, outcome, outcomes))


def _of_nodes(classes: PickClasses, moments: Ints, picked: Ints) -> Choices:
    return _tabulate(classes, moments, picked, sparse.eye_array(classes.count, format="csr"))


def _tabulate(
    classes: PickClasses, moments: Ints, outcome: Ints, outcomes: sparse.csr_array
) -> Choices:
    blocks = blocks_of(moments)
    sizes = np.diff(blocks).astype(np.float64)
    seen = sparse.csr_array(
        (np.ones(len(outcome)), outcome, blocks), shape=(len(sizes), outcomes.shape[0]), copy=True
    )
    seen.sum_duplicates()
    exposure = sparse.diags_array(1 / sizes) @ classes.exposure(moments, blocks)
    return Choices(classes.features, outcomes, seen, exposure, sizes, moments[blocks[:-1]])


def _less(found: Choices, moments: Ints, kinds: Ints, shares: Floats) -> Choices:
    """Remove nodes that could not be picked from the exposure."""
    block = np.searchsorted(found.position, moments, side="right") - 1
    taken = sparse.csr_array(
        (shares / found.sizes[block], (block, kinds)), shape=found.exposure.shape
    )
    left = found.exposure - taken
    # What rounding leaves of a hub that was always taken would outweigh all the other nodes.
    return attrs.evolve(found, exposure=left.multiply(left > 1e-7 * found.exposure).tocsr())


def _connected_only(found: Choices) -> Choices:
    connected = sparse.diags_array((found.features["degree"] > 0).astype(np.float64))
    return attrs.evolve(found, exposure=found.exposure @ connected)


def _without_empty_classes(found: Choices) -> Choices:
    happened = np.flatnonzero(found.seen.sum(axis=0))
    outcomes = found.outcomes[happened]
    kept = np.flatnonzero(found.exposure.sum(axis=0) + outcomes.sum(axis=0))
    features = {name: values[kept] for name, values in found.features.items()}
    if found.saturation:
        extra = found.saturation.features
        features = {name: np.append(values, extra[name]) for name, values in features.items()}
    return attrs.evolve(
        found,
        features=features,
        outcomes=outcomes[:, kept],
        seen=found.seen[:, happened],
        exposure=found.exposure[:, kept],
    )
