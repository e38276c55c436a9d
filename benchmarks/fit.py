"""Reading and fitting a history, beside NumPy reading as many rows of three floats."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import netevo
from benchmarks.harness import Case, process
from netevo.cli.options import parse_model

EVENTS_PER_STEP = 6.4
SIMPLE = "--external c=3,a=1 --internal m=3,alpha=0.8 --simple"
LOADTXT = "import sys, numpy; numpy.loadtxt(sys.argv[1])"


def cases(large: bool) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as name:
        for events in (10**5, 10**6) if large else (10**4,):
            yield from _cases(Path(name), events, target=0.1 if events == 10**6 else None)


def _cases(folder: Path, events: int, target: float | None) -> Iterator[Case]:
    floats, log, edges = folder / "floats.txt", folder / "log.csv", folder / "edges.txt"
    np.savetxt(floats, np.random.default_rng(1).random((events, 3)))
    loadtxt = partial(np.loadtxt, floats)

    parse_model(SIMPLE).run(steps=events // 6, seed=1, events=log)
    grown = netevo.read_events(log)
    rows = np.column_stack([grown.source, grown.target, grown.time])
    np.savetxt(edges, rows[grown.target >= 0], fmt="%d")
    netevo.Model.load("fig2b").run(steps=round(events / EVENTS_PER_STEP), seed=1, events=log)

    for title, path in (("timed edge list", edges), ("log with deletion", log)):
        name = f"fit, {title}, {events:,} events"
        yield Case(name, partial(_report, path), "numpy.loadtxt", loadtxt, target)
        command = process("-m", "netevo", "fit", path, "--json")
        yield Case(
            f"{name}, CLI", command, "numpy.loadtxt script", process("-c", LOADTXT, floats), target
        )

    aging = partial(netevo.fit, log, weights=["aging"])
    yield Case(f"fit --aging, {events:,} events", aging, "numpy.loadtxt", loadtxt, None)
    twins = partial(netevo.fit(log).with_twin, runs=5, seed=1)
    yield Case(f"5 twins, scored, {events:,} events", twins, "numpy.loadtxt", loadtxt, None)


def _report(path: Path) -> object:
    """Everything that the command prints, some of which is computed on first use."""
    return netevo.fit(path).to_dict()
