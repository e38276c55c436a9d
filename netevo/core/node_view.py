"""What a weight hook sees: one node's degree, age and state, and nothing else.

That limit is what makes exact sampling, automatic theory and fitting possible.
"""

import numbers
from typing import Any, NoReturn

from netevo.core.layout import State, Subject
from netevo.core.structs import Pointer, Struct, struct
from netevo.errors import PluginError

READABLE = ("degree", "in_degree", "out_degree", "age")


def out_of_reach(what: str) -> PluginError:
    return PluginError(
        f"netevo_weight cannot use {what}: it sees only its own node's degree, age and state. "
        "Compute anything else in netevo_snapshot and write it to node state"
    )


def as_weight(value: Any) -> float:
    if not isinstance(value, numbers.Real) and getattr(value, "shape", None) != ():
        raise PluginError(f"netevo_weight returned {value!r}, which is not a number")
    return float(value)


@struct
class ThisNode(Struct):
    """A weight hook's `node`. It is no number, since ids change as the network is compacted."""

    _subject: Pointer[Subject]

    def _refuse(self, *_: Any) -> NoReturn:
        raise out_of_reach("`node` as a number or a key")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __bool__ = _refuse
    __index__ = __int__ = __float__ = __neg__ = __and__ = __rshift__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = _refuse


def subject_of(node: ThisNode) -> Subject:
    if not isinstance(node, ThisNode):
        raise out_of_reach(f"node {node!r}")
    return node._subject


@struct
class NodeView(Struct):
    """A weight hook's `net`. It is laid out as `ThisNode`, so one address serves for both."""

    _subject: Pointer[Subject]

    def degree(self, node: ThisNode) -> int:
        return subject_of(node).degree

    def in_degree(self, node: ThisNode) -> int:
        subject = subject_of(node)
        return subject.in_degree if subject.in_degree >= 0 else subject.degree

    def out_degree(self, node: ThisNode) -> int:
        subject = subject_of(node)
        return subject.degree - max(subject.in_degree, 0)

    def age(self, node: ThisNode) -> int:
        return subject_of(node).age


class DeclaredView:
    """A `NodeView` for Python, which also refuses what the hook's code did not appear to read."""

    def __init__(self, view: NodeView, reads: frozenset[str]) -> None:
        for name in reads.intersection(READABLE):
            setattr(self, name, getattr(view, name))

    def __getattr__(self, name: str) -> NoReturn:
        if name in READABLE:
            raise PluginError(f"netevo_weight reaches net.{name} indirectly: call it in the hook")
        raise AttributeError(name) if name.startswith("__") else out_of_reach(f"net.{name}")


@struct
class OwnColumn(Struct):
    """A node-state field, as weight hooks see it."""

    _state: Pointer[State]

    def __getitem__(self, node: ThisNode) -> float:
        return self._state.values[subject_of(node).slot]

    def _refuse(self, *_: Any) -> NoReturn:
        raise PluginError("netevo_weight cannot change node state: do that in another hook")

    __setitem__ = _refuse
