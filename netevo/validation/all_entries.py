"""Every entry of the theory registry, simulated beside its prediction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any
from zlib import crc32

import attrs

from netevo.data import seeds
from netevo.errors import InputError, NetevoError
from netevo.experiments.runner import DEFAULT_NODES, Workers
from netevo.model import Model
from netevo.support.results import Result, Section
from netevo.theory.prediction import TheoryEntry
from netevo.theory.registry import example_parts, registered
from netevo.validation.checks import measured
from netevo.validation.comparison import Comparison, degrees_to_test, judge
from netevo.validation.replicates import ReplicatePlan, check_runs, simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("entry", "gamma (theory)", "gamma (measured)", "CDF gap", "bins off", "verdict")


@attrs.frozen(eq=False, repr=False)
class Validation(Result):
    """A comparison for each entry by name, and why any other entry could not be simulated.

    Attributes:
        comparisons, skipped: Those comparisons and those reasons.
        runs, nodes: How many runs each entry had, and their size.
        seed: The seed that repeats them all.
    """

    seed: int
    comparisons: Mapping[str, Comparison]
    skipped: Mapping[str, str]
    runs: int
    nodes: int

    @property
    def disagreeing(self) -> list[str]:
        """The names of the entries whose runs disagree with their theory."""
        return [name for name, one in self.comparisons.items() if one.verdict == "disagree"]

    def rows(self) -> list[list[str]]:
        """The table under `COLUMNS`."""
        rows = [[name, *_cells(one), one.verdict] for name, one in self.comparisons.items()]
        return rows + [[name, *"----", f"skipped: {why}"] for name, why in self.skipped.items()]

    def sections(self) -> Iterator[Section]:
        """What `netevo validate` prints."""
        yield Section(columns=COLUMNS, rows=self.rows())
        yield Section(
            text=f"{len(self.disagreeing)} of {len(self.comparisons)} disagree; "
            f"{self.runs} runs of {self.nodes:,} nodes each, seed {self.seed}."
        )

    def to_dict(self) -> dict[str, Any]:
        """What `netevo validate --json` prints."""
        entries = [{"entry": name, **one.to_dict()} for name, one in self.comparisons.items()]
        return {"seed": self.seed, "entries": entries, "skipped": dict(self.skipped)}

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """Draw a panel for each entry; save the figure if `path` is given."""
        from netevo.plots import canvas
        from netevo.plots.validation import draw_validation

        drawn = {
            name: (one.checks[0].counts, one.checks[0].prediction, one.verdict)
            for name, one in self.comparisons.items()
            if one.checks
        }
        if not drawn:
            raise InputError("no entry was simulated, so there is nothing to draw")
        figure = draw_validation(drawn)
        if path is not None:
            canvas.save(figure, path)
        return figure

    def __repr__(self) -> str:
        return f"<Validation of {len(self.comparisons)} entries: {len(self.disagreeing)} disagree>"


def validate(
    only: str | Sequence[str] = (),
    *,
    nodes: int = DEFAULT_NODES,
    runs: int = 8,
    seed: seeds.Seed | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Validation:
    """Compare each registry entry's example with its theory.

    `only` keeps the entries with one of these words in their name, such as `"T3"` or `"copying"`.
    An entry's runs depend on the seed and its own name alone, so any row can be repeated by itself.
    The other arguments are as for `Model.compare`.
    """
    chosen = _select([only] if isinstance(only, str) else only)
    seed = seeds.given_or_fresh(seed)
    runs, where = check_runs(runs), Workers(workers, scheduler)
    comparisons, skipped, plans = {}, {}, {}
    for entry in chosen:
        try:
            model = example_model(entry)
        except NetevoError as error:
            raise InputError(f"the example of the theory {entry.name!r}: {error}") from error
        if model is None:
            skipped[entry.name] = "it has no example"
            continue
        theory = model.theory()
        comparisons[entry.name] = Comparison(model, theory, theory.reasons)
        if theory.available:
            own_seed = seeds.spawn(seed, 1)[0] ^ crc32(entry.name.encode())
            degrees = degrees_to_test(model, theory)
            plans[entry.name] = ReplicatePlan(model, degrees, runs, own_seed, nodes=nodes)
    for name, replicates in zip(plans, simulate([*plans.values()], where, progress), strict=True):
        comparisons[name] = judge(comparisons[name].model, replicates, comparisons[name].prediction)
    return Validation(seed, comparisons, skipped, runs, nodes)


def example_model(entry: TheoryEntry) -> Model | None:
    """The model that `validate` simulates for an entry, if it has one."""
    return None if entry.example is None else Model(example_parts(entry), directed=entry.directed)


def _select(words: Sequence[str]) -> list[TheoryEntry]:
    def matches(entry: TheoryEntry, word: str) -> bool:
        names = [entry.name, f"T{entry.table}", *entry.name.replace(",", "").split()]
        return word.lower() in map(str.lower, names)

    entries = registered()
    for word in words:
        if not any(matches(entry, word) for entry in entries):
            raise InputError(f"no registry entry is named {word!r}: see `netevo theory --table`")
    return [entry for entry in entries if not words or any(matches(entry, w) for w in words)]


def _cells(one: Comparison) -> list[str]:
    if not one.checks:
        return [*"----"]
    shapes = [check.shape for check in one.checks]
    return [
        f"{one.gamma_theory:.4f}" if one.gamma_theory else "-",
        measured(one.gamma, one.gamma_error) if one.gamma and one.gamma_error else "-",
        f"{one.distance:.4f}",
        f"{sum(s.failed_bins for s in shapes)}/{sum(len(s.edges) for s in shapes)}",
    ]
