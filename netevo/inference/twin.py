"""Simulates a fitted model on the data's own schedule of arrivals and removals."""

import attrs
import numpy as np

from netevo.contract.fields import Kernel
from netevo.contract.hooks import hookimpl
from netevo.contract.parts import Part
from netevo.core.network import Network
from netevo.data.networks import NetworkData
from netevo.data.seeds import spawn
from netevo.experiments.runner import SeededRuns, Workers, replicate
from netevo.inference.processes import PROCESSES, Split
from netevo.inference.scorecard import Measured, Twin, measure, scorecard
from netevo.inference.timeline import Ints, Timeline
from netevo.model import Model
from netevo.run import Run

# Within a moment they act in this order: in the data, what is added never touches what leaves.
_DELETE_NODE, _DELETE_EDGE, _LINK, _ARRIVE = range(4)


@attrs.frozen(eq=False)
class Schedule:
    """Does in each step what the data did, but lets the kernels choose the nodes.

    Edges between nodes that arrive together are copied, as no process makes them.

    Attributes:
        actions, amounts: What to do, and how many times or for how many newcomers.
        first_action: For each step, where its actions begin.
        first_node: For each action, the number of nodes that arrived before it.
        wanted: For each newcomer, its edges to older nodes.
        first_pair: For each action, where its edges among newcomers begin.
        pair_sources, pair_targets: Those edges, by rank among the action's newcomers.
    """

    external: Kernel
    internal: Kernel
    node_deletion: Kernel
    edge_deletion: Kernel
    actions: Ints
    amounts: Ints
    first_action: Ints
    first_node: Ints
    wanted: Ints
    first_pair: Ints
    pair_sources: Ints
    pair_targets: Ints

    @hookimpl
    def netevo_step(self, net: Network) -> None:
        """Carry out this step's actions."""
        for index in range(self.first_action[net.step - 1], self.first_action[net.step]):
            action = self.actions[index]
            if action == _ARRIVE:
                self._arrive(net, index)
                continue
            for _ in range(self.amounts[index]):
                if action == _LINK:
                    net.link(self.internal, self.internal)
                elif action == _DELETE_NODE and net.node_count:
                    net.remove_node(net.pick(self.node_deletion))
                elif action == _DELETE_EDGE and net.edge_count:
                    net.remove_edge(net.pick_edge(self.edge_deletion))

    def _arrive(self, net: Network, index: int) -> None:
        picks = []
        for rank in range(self.amounts[index]):
            wanted = self.wanted[self.first_node[index] + rank]
            if wanted and net.node_count:
                for target in net.pick_many(self.external, wanted):
                    picks.append((rank, target))
        newcomers = [net.add_node() for _ in range(self.amounts[index])]
        for rank, target in picks:
            net.add_edge(newcomers[rank], target)
        for pair in range(self.first_pair[index], self.first_pair[index + 1]):
            net.add_edge(newcomers[self.pair_sources[pair]], newcomers[self.pair_targets[pair]])


def schedule_of(timeline: Timeline, events: Split, model: Model) -> Schedule:
    """The data's schedule, with the model's kernels."""
    log = timeline.log
    groups = (events.node_deletion, events.edge_deletion, events.internal, events.arrivals)
    keys = np.concatenate([4 * timeline.moment[at] + action for action, at in enumerate(groups)])
    keys, amounts = np.unique(keys, return_counts=True)
    moments, actions = np.divmod(keys, 4)
    steps = np.maximum(timeline.step[moments], 1)

    pairs, pair_moments = events.among_newcomers, timeline.moment[events.among_newcomers]
    eldest = np.searchsorted(timeline.born, pair_moments)
    newcomers = np.maximum(log.source[events.external], log.target[events.external])
    kernels = {part.name: part.kernels.get("kernel") for part in model.parts}
    return Schedule(
        **{
            name.replace("-", "_"): kernels.get(name) or Kernel(offset=1, slope=0)
            for name in PROCESSES
        },
        actions=actions,
        amounts=amounts,
        first_action=np.searchsorted(steps, np.arange(1, timeline.steps + 2)),
        first_node=np.searchsorted(timeline.born, moments),
        wanted=np.bincount(newcomers, minlength=len(timeline.born)),
        first_pair=np.append(np.searchsorted(4 * pair_moments + _ARRIVE, keys), len(pairs)),
        pair_sources=log.source[pairs] - eldest,
        pair_targets=log.target[pairs] - eldest,
    )


def simulate(
    timeline: Timeline,
    events: Split,
    network: NetworkData,
    model: Model,
    runs: int,
    seed: int,
    workers: Workers,
    progress: bool,
) -> Twin:
    """Grow `runs` twins from the data's starting graph, and score its final `network` by them."""
    log = timeline.log
    isolated = log.exact or not network.degrees().all()
    weights = [
        attrs.evolve(part, on=tuple(f"twin.{name.replace('-', '_')}" for name in part.on or ()))
        for part in model.parts
        if part.name not in PROCESSES
    ]
    schedule = Part("twin", schedule_of(timeline, events, model))
    twin = Model([schedule, *weights], simple=model.simple, directed=model.directed)
    first = timeline.additions[timeline.additions < log.start]
    start = NetworkData(
        int(timeline.node_counts[1]),
        np.column_stack([log.source[first], log.target[first]]),
        directed=log.directed,
    )
    seeds = spawn(seed, runs)

    def keep(run: Run) -> tuple[Measured, list[NetworkData]]:
        grown = run.data
        return measure(grown, isolated), [grown] if run.seed == seeds[0] else []

    twins = SeededRuns(twin, {"steps": timeline.steps, "start": start}, seeds, keep)
    [kept] = replicate([twins], workers, "Twins", progress)
    measured, copied = [each for each, _ in kept], _copied_share(timeline, events)
    return scorecard(measure(network, isolated), measured, kept[0][1][0], model, copied, seed)


def _copied_share(timeline: Timeline, events: Split) -> float:
    """The share of the data's last edges that a twin is given rather than grows."""
    last = timeline.additions[timeline.edge_ends == len(timeline.log)]
    copied = (last < timeline.log.start) | np.isin(last, events.among_newcomers)
    return float(copied.mean()) if len(last) else 0.0
