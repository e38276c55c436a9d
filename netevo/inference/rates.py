"""How often each process acts: c, m, r, and q with its own m."""

import math

import attrs
import numpy as np
from scipy import special

from netevo.inference.bins import equal_groups, renumber
from netevo.inference.likelihood import PERIODS, excess
from netevo.inference.optimum import Interval
from netevo.inference.processes import Split
from netevo.inference.timeline import Floats, Ints, Timeline

FEW = 5


@attrs.frozen
class Estimate:
    """A best value and its 95% interval."""

    value: float
    interval: Interval


def rate(counts: Ints, steps: Ints) -> Estimate:
    """The mean count per step, from the counts of consecutive stretches of so many steps.

    The model's amounts are a whole number plus a coin toss, which has an exact interval. Any
    other series gets the t interval of its means over a few long periods, which allows for
    bursts and drift.
    """
    total, length = int(counts.sum()), int(steps.sum())
    mean = total / length
    period = equal_groups(steps, PERIODS)
    lengths = np.bincount(period, steps)
    errors, freedom = np.bincount(period, counts) - mean * lengths, len(lengths) - 1

    whole, heads = divmod(total, length)
    if (counts >= whole * steps).all() and (counts <= (whole + 1) * steps).all():
        if not heads:
            slack = 1 - 0.025 ** (1 / length)
            return Estimate(mean, (max(mean - slack, 0.0), mean + slack))
        variance = heads / length * (1 - heads / length)
        if not freedom or excess(np.sum(errors**2 / lengths) / variance, freedom) == 1:
            return Estimate(mean, _binomial(heads, length, whole))
    if freedom < 2 or not total:
        low = special.gammaincinv(total, 0.025) if total else 0.0
        return Estimate(mean, (float(low / length), special.gammaincinv(total + 1, 0.975) / length))
    error = math.sqrt(np.sum(errors**2) * len(lengths) / freedom) / total
    factor = math.exp(special.stdtrit(freedom, 0.975) * error)
    return Estimate(mean, (mean / factor, mean * factor))


def _binomial(heads: int, tosses: int, whole: int) -> Interval:
    """Jeffreys' interval, which covers close to 95% where Clopper and Pearson's covers more."""
    low, high = special.betaincinv(heads + 0.5, tosses - heads + 0.5, [0.025, 0.975])
    # A handful of short steps can be a young simple graph running out of free pairs.
    return whole + float(low), whole + (1.0 if tosses - heads <= FEW else float(high))


@attrs.frozen(eq=False)
class Activity:
    """The events of each process, counted in stretches that end at each new step.

    A stretch is one step, unless several nodes arrive at one time or nothing happens for a while.
    """

    steps: Ints
    time: Floats
    external: Ints
    internal: Ints
    node_deletion: Ints
    edge_deletion: Ints

    @classmethod
    def of(cls, timeline: Timeline, events: Split) -> "Activity":
        # What happens before the first arrival counts towards the first step that is seen.
        steps = np.maximum(timeline.step, timeline.step[timeline.step > 0][0])
        if timeline.stepped and timeline.steps <= 4 * len(timeline.log):
            stretch, ends = steps - 1, np.arange(1, timeline.steps + 1)
        else:
            examples, stretch = renumber(steps)
            ends = steps[examples]
        time = timeline.time[np.searchsorted(steps, ends, side="right") - 1].astype(np.float64)

        def count(*groups: Ints) -> Ints:
            moments = timeline.moment[np.concatenate(groups)]
            return np.bincount(stretch[moments], minlength=len(ends))

        return cls(
            steps=np.diff(ends, prepend=0),
            time=time,
            external=count(events.external, events.among_newcomers),
            internal=count(events.internal),
            node_deletion=count(events.node_deletion),
            edge_deletion=count(events.edge_deletion),
        )

    def over_time(self, periods: int) -> dict[str, Floats]:
        """Each rate in periods of about equal length, with the step and time at which they end."""
        period = equal_groups(self.steps, periods)
        lengths = np.bincount(period, self.steps)
        table = {"step": np.cumsum(lengths), "time": self.time[np.bincount(period).cumsum() - 1]}
        counts = {
            "c": self.external,
            "m": self.internal,
            "r": self.node_deletion,
            "qm": self.edge_deletion,
        }
        return table | {name: np.bincount(period, n) / lengths for name, n in counts.items()}


@attrs.frozen
class EdgeLoss:
    """Edge deletion's two parameters. Unless `separable`, the data give only their product."""

    q: Estimate
    m: Estimate
    product: Estimate
    separable: bool
    shares_m: bool


def edge_loss(activity: Activity, internal: Estimate | None, stepped: bool) -> EdgeLoss:
    """Tell q from m by the size of each step's batch, where the log shows batches."""
    removed, steps = activity.edge_deletion, activity.steps
    product = rate(removed, steps)
    if stepped and removed.max() > 1:
        batches = removed[removed > 0]
        size = rate(batches, np.ones_like(batches))
        chance = rate((removed > 0).astype(np.int64), steps)
        if internal and size.interval[0] <= internal.value <= size.interval[1]:
            return EdgeLoss(chance, Estimate(internal.value, size.interval), product, True, True)
        return EdgeLoss(chance, size, product, separable=True, shares_m=False)

    # Batches of one edge could be any m up to 1. Without batches, m could be anything.
    largest = 1.0 if stepped else math.inf
    shares_m = internal is not None and product.value <= internal.value <= largest
    m = internal.value if internal and shares_m else max(product.value, 1.0)
    low, high = product.interval
    q = Estimate(product.value / m, (low / m, min(high / m, 1.0)))
    return EdgeLoss(q, Estimate(m, (low, largest)), product, False, shares_m)
