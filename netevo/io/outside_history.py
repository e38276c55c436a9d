"""From timed rows of outside data to events: repeats, ties, arrivals and departures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from netevo.data.events import Event, EventLog, Treatment
from netevo.data.pairs import (
    Ints,
    pair_ends,
    pair_keys,
    previous,
    running_total,
    starts,
    take_labels,
)
from netevo.errors import InputError
from netevo.io.tables.rows import EdgeTable
from netevo.io.tables.values import as_changes, as_times


def outside_history(rows: EdgeTable) -> EventLog:
    source, target, labels = rows.ends()
    time, dates = _times(rows)
    # A tick is the rank of a time stamp.
    stamps, tick, rows_per_tick = np.unique(time, return_inverse=True, return_counts=True)
    change = np.ones(len(time), dtype=np.int64)
    if rows.layout == "changes":
        change = as_changes(rows.table, rows.place["change"])
    merge = not rows.reading.keep_repeats
    pair, loop = pair_keys(source, target, rows.directed), source == target
    loops = int(np.count_nonzero(loop & (change > 0)))
    if merge and loop.any():
        pair, tick, change = pair[~loop], tick[~loop], change[~loop]
    if len(pair) == 0:
        raise InputError(f"{rows.table.name} has no edge between two nodes")
    if rows.layout == "snapshots":
        pair, tick, change = _lasting_one_tick(pair, tick, len(stamps))

    pair, tick, change = _net_changes(pair, tick, change)
    first = starts(pair)
    if rows.layout == "edges" and rows.reading.layout is None:
        refuse_likely_panel(rows, first, tick, len(stamps))
    copies, strays = _copies(change, first)
    repeats = np.maximum(copies - np.maximum(previous(copies, first), 1), 0).sum()
    if merge:
        copies = np.minimum(copies, 1)
    change = copies - previous(copies, first)
    pair, tick, change = (np.repeat(x, np.abs(change)) for x in (pair, tick, np.sign(change)))
    if len(pair) == 0:
        raise InputError(f"{rows.table.name} never adds an edge")

    ends = np.stack(pair_ends(pair))
    if rows.reading.keep_isolated or change.min() > 0:
        ends, names, born, died = _single_lives(ends, tick, len(labels))
    else:
        ends, names, born, died = _lives(ends, tick, change, len(stamps))
    tick, kind, source, target = _in_order(ends, tick, change, born, died, rows.directed)
    start = int(np.searchsorted(tick, tick[0], side="right"))
    start_nodes = int(np.count_nonzero(born == tick[0]))
    treatment = Treatment(
        layout=rows.layout,
        columns=rows.roles,
        rows=len(time),
        merged=merge,
        repeats=int(repeats),
        loops=loops,
        stray_removals=strays,
        times=len(stamps),
        tied_rows=int(rows_per_tick[rows_per_tick > 1].sum()),
        start_nodes=start_nodes,
        start_edges=start - start_nodes,
        departures=int(np.count_nonzero(died >= 0)),
        returns=len(names) - int(np.count_nonzero(np.bincount(names))),
        dates=dates,
    )
    return EventLog(
        time=stamps[tick],
        kind=kind,
        source=source,
        target=target,
        labels=take_labels(labels, names),
        start=start,
        exact=False,
        directed=rows.directed,
        simple=merge or not (repeats or loops),
        mechanism=np.full(len(kind), -1, dtype=np.int16),
        mechanisms=(),
        treatment=treatment,
    )


def refuse_panel(rows: EdgeTable, source: Ints, target: Ints) -> None:
    """For the reader of static networks, which needs no times unless they make a panel."""
    try:
        time, _ = _times(rows)
    except InputError:
        return  # The third column of a static edge list can hold anything.
    stamps, tick = np.unique(time, return_inverse=True)
    pair, tick, _ = _net_changes(pair_keys(source, target, rows.directed), tick, tick)
    refuse_likely_panel(rows, starts(pair), tick, len(stamps))


def refuse_likely_panel(rows: EdgeTable, first: NDArray[np.bool_], tick: Ints, ticks: int) -> None:
    """Refuse to guess when most edges are listed again at the very next time."""
    again = np.count_nonzero(~first[1:] & (np.diff(tick) == 1))
    if len(tick) >= 3 * ticks and 2 * again > np.count_nonzero(tick < ticks - 1):
        raise InputError(
            f"{rows.table.name} lists most edges again at the next time: add --layout snapshots if "
            "an edge that is not listed is gone, or --layout edges if it stays"
        )


def _times(rows: EdgeTable) -> tuple[NDArray[Any], bool]:
    if "time" in rows.place:
        return as_times(rows.table, rows.place["time"], rows.reading.date_format)
    if rows.layout == "changes" or rows.reading.layout == "edges":
        return np.arange(len(rows.table)), False
    raise InputError(
        f"{rows.table.name} has no column of times: name it, as in --columns source,target,-,time, "
        "or add --layout edges if the rows are in order of time; with no history, use `netevo tail`"
    )


def _lasting_one_tick(pair: Ints, tick: Ints, ticks: int) -> tuple[Ints, Ints, Ints]:
    """Each row of a snapshot adds its edge, and removes it at the next time."""
    ending = tick < ticks - 1
    change = np.repeat([1, -1], [len(pair), int(ending.sum())])
    return np.concatenate([pair, pair[ending]]), np.concatenate([tick, tick[ending] + 1]), change


def _net_changes(pair: Ints, tick: Ints, change: Ints) -> tuple[Ints, Ints, Ints]:
    """Sum the changes to each pair at each time, so that their order cannot matter."""
    order = np.lexsort((tick, pair))
    pair, tick = pair[order], tick[order]
    first = np.flatnonzero(starts(pair, tick))
    return pair[first], tick[first], np.add.reduceat(change[order], first)


def _copies(change: Ints, first: NDArray[np.bool_]) -> tuple[Ints, int]:
    """How many edges join a pair after each change, and how many removals found none."""
    total = running_total(change, first)
    if total.min() >= 0:
        return total, 0
    # Each pair is shifted below all earlier ones, so one running minimum serves them all.
    shift = np.cumsum(first) * (1 - total.min())
    deficit = -(np.minimum.accumulate(np.minimum(total, 0) - shift) + shift)
    return total + deficit, int(deficit[np.roll(first, -1)].sum())


def _single_lives(ends: Ints, tick: Ints, name_count: int) -> tuple[Ints, Ints, Ints, Ints]:
    """A faster `_lives`, for histories in which no node leaves."""
    never = np.iinfo(np.int64).max
    born = np.full(name_count, never)
    for side in ends:
        np.minimum.at(born, side, tick)
    names = np.argsort(born, kind="stable")[: np.count_nonzero(born < never)]
    number = np.empty(name_count, dtype=np.int32)
    number[names] = np.arange(len(names))
    return number[ends], names, born[names], np.full(len(names), -1)


def _lives(ends: Ints, tick: Ints, change: Ints, ticks: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Give a number, in order of birth, to each spell in which a name has edges.

    Returns the renumbered ends, and each node's name, tick of birth, and tick of death or -1.
    """
    moments, moment_of_end = np.unique(ends.astype(np.int64) * ticks + tick, return_inverse=True)
    name, when = np.divmod(moments, ticks)
    gain = np.bincount(moment_of_end.ravel(), np.tile(change, 2)).astype(np.int64)
    degree = running_total(gain, starts(name))
    arrives, leaves = degree == gain, degree == 0
    order = np.argsort(when[arrives], kind="stable")
    number = np.empty(len(order), dtype=np.int32)
    number[order] = np.arange(len(order))
    node = number[np.cumsum(arrives) - 1]
    died = np.full(len(order), -1)
    died[node[leaves]] = when[leaves]
    renumbered = node[moment_of_end].reshape(ends.shape)
    return renumbered, name[arrives][order], when[arrives][order], died


def _in_order(
    ends: Ints, tick: Ints, change: Ints, born: Ints, died: Ints, directed: bool
) -> tuple[Ints, NDArray[np.int8], NDArray[np.int32], NDArray[np.int32]]:
    """All events by time, kind and node, without the edges that go with a departing node."""
    listed = (change > 0) | ((died[ends[0]] != tick) & (died[ends[1]] != tick))
    nodes = np.concatenate([np.arange(len(born)), np.flatnonzero(died >= 0)])
    kind = np.concatenate(
        [
            np.where(change[listed] > 0, Event.ADD_EDGE, Event.REMOVE_EDGE),
            np.repeat([Event.ADD_NODE, Event.REMOVE_NODE], [len(born), len(nodes) - len(born)]),
        ]
    ).astype(np.int8)
    tick = np.concatenate([tick[listed], born, died[died >= 0]])
    # A node's event has all bits of its target set, which reads back as -1.
    source, target = ends[:, listed]
    pair = np.concatenate([pair_keys(source, target, directed), nodes << 32 | 0xFFFFFFFF])
    order = np.lexsort((pair, tick * len(Event) + kind))
    return tick[order], kind[order], *pair_ends(pair[order])
