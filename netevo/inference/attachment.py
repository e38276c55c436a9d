"""The attachment function as measured, with no formula assumed, beside the fitted one."""

from collections.abc import Callable

import attrs
import numpy as np
from scipy import special

from netevo.inference.bins import Bins
from netevo.inference.likelihood import ProcessTerm
from netevo.inference.optimum import Values
from netevo.inference.timeline import Floats, Ints
from netevo.support.intervals import Z_95

BIN_RATIO = 1.5
FEWEST_EXPECTED = 10
FEWEST_BINS = 6


@attrs.frozen(eq=False)
class Attachment:
    """A kernel, in bins of degree. Weight plugins are divided out.

    Attributes:
        degree: The mean degree of the nodes on offer in each bin.
        picks: How many picks fell in it.
        fitted: The fitted kernel at that degree.
        measured, low, high: The weight that fits the bin best, on the same scale, with a
            95% interval relative to the other bins.
        curve: Degrees and the fitted kernel, finely enough to draw.
    """

    degree: Floats
    picks: Floats
    fitted: Floats
    measured: Floats
    low: Floats
    high: Floats
    curve: tuple[Floats, Floats] = attrs.field(repr=False)


def measure(term: ProcessTerm, values: Values) -> Attachment:
    """Give each bin of degree a free factor on the kernel, and maximise the likelihood."""
    weights, bins = term.weights(values), _bins(term, values)
    factors = np.ones(bins.max() + 1)
    for _ in range(100):
        seen, expected = _seen_and_expected(term, weights * factors[bins], bins)
        change = np.maximum(seen, 1e-3) / np.maximum(expected, 1e-3)
        factors *= change
        if np.abs(change - 1).max() < 1e-3:
            break
    factors /= np.exp(np.average(np.log(factors), weights=seen))

    own = term.choices.exposure.shape[1]
    offer = term.choices.sizes @ term.choices.exposure
    mass = np.bincount(bins[:own], offer, len(factors))
    information = _information(term, weights * factors[bins], bins)
    shown = (mass > 0) & (seen > 0.5)
    degree = np.bincount(bins[:own], offer * term.degrees[:own], len(factors))[shown] / mass[shown]
    fitted = term.kernel(values, degree)
    measured = fitted * factors[shown]
    spread = np.exp(Z_95 * np.sqrt(term.dispersion / np.fmax(information[shown], 0.25)))
    grid = np.geomspace(degree[0] + 1, max(degree[-1], degree[0] + 1) + 1, 200) - 1
    curve = grid, term.kernel(values, grid)
    return Attachment(
        degree, seen[shown], fitted, measured, measured / spread, measured * spread, curve
    )


def misfit(term: ProcessTerm, values: Values) -> str | None:
    """Say where the kernel's shape fails, if it does so beyond chance and by over a quarter."""
    bins = _bins(term, values)
    seen, expected = _seen_and_expected(term, term.weights(values), bins)
    expected = np.maximum(expected, 1e-3)
    residuals = (seen - expected) / np.sqrt(np.maximum(expected, FEWEST_EXPECTED) * term.dispersion)
    residuals[np.abs(np.log(np.maximum(seen, 1e-3) / expected)) < np.log(1.25)] = 0
    worst = int(np.abs(residuals).argmax())
    if abs(residuals[worst]) < -special.ndtri(0.0005 / len(seen)):
        return None
    degrees = term.degrees[bins == worst]
    low, high = int(degrees.min()), int(degrees.max())
    where = f"{low:,}" if low == high else f"{low:,} to {high:,}"
    return (
        f"nodes of degree {where} got {seen[worst]:,.0f} picks, "
        f"where it expects {expected[worst]:,.0f}"
    )


def _bins(term: ProcessTerm, values: Values) -> Ints:
    """Each class's bin of degree. Bins in which few picks are expected are merged."""
    degrees = term.degrees.astype(np.int64)
    bins = Bins(int(degrees.max()), BIN_RATIO).index[degrees]
    expected = _slopes(term.choices.log_offered, term.weights(values), bins)
    enough = min(FEWEST_EXPECTED * term.dispersion, expected.sum() / FEWEST_BINS)
    merged, gathered = np.zeros(len(expected), np.int64), 0.0
    for each in range(1, len(expected)):  # degree 0 stays alone
        opens = each == 1 or min(gathered, expected[each:].sum()) >= enough
        merged[each] = merged[each - 1] + opens
        gathered = expected[each] + (0.0 if opens else gathered)
    return merged[bins]


def _seen_and_expected(term: ProcessTerm, weights: Floats, bins: Ints) -> tuple[Floats, Floats]:
    choices = term.choices
    return _slopes(choices.log_picked, weights, bins), _slopes(choices.log_offered, weights, bins)


def _information(term: ProcessTerm, weights: Floats, bins: Ints) -> Floats:
    """How sharply the log-likelihood falls as each bin's log weight moves."""
    step = 0.05

    def around(each: int) -> float:
        scaled = (weights * np.exp(way * step * (bins == each)) for way in (-1, 0, 1))
        down, level, up = (term.choices.log_likelihoods(w).sum() for w in scaled)
        return float(2 * level - down - up)

    return np.array([around(each) / step**2 for each in range(bins.max() + 1)])


def _slopes(part: Callable[[Floats], Floats], weights: Floats, bins: Ints) -> Floats:
    """The derivative of one side of the log-likelihood by the log weight of each bin.

    For the picked side it is the bin's number of picks, and for the other the expected number.
    """
    step = 1e-5
    with np.errstate(all="ignore"):
        level = part(weights)
        nudged = (weights * np.where(bins == each, 1 + step, 1) for each in range(bins.max() + 1))
        return np.array([np.sum(part(each) - level) / np.log1p(step) for each in nudged])
