"""Networks held by igraph or NetworkX, which are read and never altered."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from netevo.data.networks import NetworkData
from netevo.errors import InputError
from netevo.io.description import Description
from netevo.io.tables.table import RawTable, table_in_memory

DTYPES = {"f": np.float64, "i": np.int64, "b": np.bool_}


def is_graph(source: Any) -> bool:
    """By its methods, so that neither library is imported to find out."""
    return hasattr(source, "get_edgelist") or hasattr(source, "is_multigraph")


@attrs.frozen(eq=False)
class Graph:
    """An igraph or NetworkX graph, and the file that it came from."""

    graph: Any
    path: Path | None = None

    @property
    def name(self) -> str:
        return str(self.path or "the graph")

    def record(self) -> Description | None:
        """What netevo saved in an igraph graph's file, if it wrote that file."""
        if "netevo" not in self.graph.attributes():
            return None
        return Description.from_json(self.graph["netevo"], self.name)

    def network(self) -> NetworkData:
        try:
            if hasattr(self.graph, "get_edgelist"):
                return _of_igraph(self)
            return _of_networkx(self.graph)
        except UnicodeDecodeError as error:
            raise InputError(f"cannot read {self.name}: its text is not UTF-8") from error

    def table(self) -> RawTable:
        """The edges with their attributes, among which a history has its times."""
        graph, data = self.graph, self.network()
        if hasattr(graph, "get_edgelist"):
            attributes = {key: graph.es[key] for key in graph.es.attributes()}
        else:
            attributes = _by_key([values for _, _, values in graph.edges(data=True)])
        ends = np.array(data.names, dtype=object)[data.edges]
        ends_first = {"source": ends[:, 0], "target": ends[:, 1]}
        return attrs.evolve(table_in_memory(ends_first | attributes | ends_first), name=self.name)


def _of_igraph(opened: Graph) -> NetworkData:
    graph = opened.graph
    columns = {key: graph.vs[key] for key in graph.vs.attributes()}
    if graph.vcount() == 0:
        columns.pop("id", None)
    labels = None
    for key in ("name", "label", "id"):
        names = [value if type(value) is str else _text(value) for value in columns.get(key, ())]
        if any(names) and names.count("") > 1 and _are_numbering(columns.get("id", ())):
            names = [name or f"unnamed-{index}" for index, name in enumerate(names)]
        if any(names) and len(set(names)) == len(names):
            labels = names
            del columns[key]
            columns.pop("id", None)
            break
    description = opened.record()
    kinds = description.node_attributes if description else {}
    # A copy: igraph gives edges only as a list of tuples.
    edges = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    return NetworkData(
        graph.vcount(),
        edges,
        graph.is_directed(),
        labels,
        {key: _array(values, kinds.get(key)) for key, values in columns.items()},
        description.metadata if description else {},
    )


def _are_numbering(ids: Iterable[Any]) -> bool:
    """Whether ids say less than names would, even with some names missing."""
    return all(re.fullmatch(r"n?\d+", _text(value)) for value in ids)


def _of_networkx(graph: Any) -> NetworkData:
    number = {node: index for index, node in enumerate(graph)}
    labels = [str(node) for node in number]
    if len(set(labels)) < len(labels):
        raise InputError("two nodes of the graph have the same name as text, such as 1 and '1'")
    edges = [(number[source], number[target]) for source, target in graph.edges()]
    columns = _by_key([values for _, values in graph.nodes(data=True)])
    attributes = {key: _array(values, None) for key, values in columns.items()}
    return NetworkData(len(labels), edges, graph.is_directed(), labels, attributes)


def _by_key(records: list[dict[Any, Any]]) -> dict[str, list[Any]]:
    keys = dict.fromkeys(key for record in records for key in record)
    return {str(key): [record.get(key) for record in records] for key in keys}


def _text(value: Any) -> str:
    """A name as text, or nothing if it is missing. igraph reads every number as a float."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


def _array(values: list[Any], kind: str | None) -> NDArray[Any]:
    if not all(value is None or isinstance(value, int | float | np.number) for value in values):
        return np.array(["" if value is None else str(value) for value in values], dtype=object)
    array = np.array([np.nan if value is None else value for value in values])
    return array.astype(DTYPES[kind]) if kind in DTYPES and np.isfinite(array).all() else array
