"""What a mechanism declares in its class body: parameters, kernels and node state."""

import math
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from typing import Any, overload

import attrs

from netevo.contract.parameters import METADATA_KEY, REQUIRED, parameters
from netevo.errors import InputError, PluginError

DEGREES = ("total", "in", "out")


def param(
    default: Any = REQUIRED,
    help: str = "",
    *,
    min: float | None = None,
    max: float | None = None,
    choices: Iterable[str] | None = None,
) -> Any:
    """Declare a parameter: a Python argument, a key of the flag, its help and its check.

    The annotation gives the type: float, int, bool, str, or a tuple of numbers for a list.
    """
    declared = {"help": help, "min": min, "max": max, "choices": choices and tuple(choices)}
    return attrs.field(
        default=default,
        converter=attrs.Converter(_convert, takes_self=True, takes_field=True),
        metadata={METADATA_KEY: declared},
    )


def _convert(value: Any, mechanism: Any, field: Any) -> Any:
    kind: type = type(mechanism)
    return parameters(kind)[field.alias].convert(value)


@attrs.frozen(eq=False)
class Kernel:
    """Picks a node with weight `offset` + `slope` * k ** `power`, times the weight plugins.

    `by` says which degree k is. `removes` marks a kernel whose picks lose something, which weight
    plugins leave alone unless told. With `connected`, a node without edges has weight zero.
    A degree below `floor` counts as `floor`, which keeps a negative power finite.
    """

    offset: float = attrs.field(default=0.0, converter=float)
    slope: float = attrs.field(default=1.0, converter=float)
    power: float = attrs.field(default=1.0, converter=float)
    by: str = "total"
    removes: bool = False
    connected: bool = False
    floor: float = attrs.field(default=0.0, converter=float)

    def __attrs_post_init__(self) -> None:
        if self.by not in DEGREES:
            raise InputError(f"by={self.by} is not allowed: it must be one of total, in, out")
        numbers = (self.offset, self.slope, self.power, self.floor)
        if not all(map(math.isfinite, numbers)) or self.offset < 0 or self.slope < 0:
            raise InputError(f"the kernel {self} needs finite numbers, and no negative weight")

    @property
    def is_zero(self) -> bool:
        """Whether every node has weight zero."""
        return self.offset == self.slope == 0

    def reaches(self, degree: float) -> bool:
        """Whether a node of this degree has a positive weight."""
        return self.offset > 0 or (self.slope > 0 and (degree + self.floor > 0 or self.power <= 0))

    def __str__(self) -> str:
        k = "k" if self.by == "total" else f"k_{self.by}"
        k = f"max({k}, {self.floor:g})" if self.floor else k
        if self.power == 0 or self.slope == 0:
            return "0" if self.is_zero else "uniform"
        term = k if self.power == 1 else f"{k}^{self.power:g}"
        term = term if self.slope == 1 else f"{self.slope:g} {term}"
        return f"{self.offset:g} + {term}" if self.offset else term


def kernel(
    *,
    offset: str | float = 0,
    slope: str | float = 1,
    power: str | float = 1,
    by: str = "total",
    removes: bool = False,
    connected: bool = False,
    floor: str | float = 0,
) -> Any:
    """Declare a `Kernel`. Each of its terms is a value, or the name of a field declared above."""

    def build(mechanism: Any) -> Kernel:
        def look_up(term: str | float) -> Any:
            if isinstance(term, str) and not hasattr(mechanism, term):
                raise PluginError(f"its kernel names {term!r}, which is no field above the kernel")
            return getattr(mechanism, term) if isinstance(term, str) else term

        degree = by if by in DEGREES else look_up(by)
        terms = look_up(offset), look_up(slope), look_up(power)
        return Kernel(*terms, degree, removes, connected, look_up(floor))

    factory = attrs.Factory(build, takes_self=True)
    return attrs.field(default=factory, init=False, repr=False, eq=False)


@attrs.frozen(eq=False)
class NodeState:
    """One float for each node, read and written in hooks as `self.name[node]`.

    `node_state` declares one, with its `default` and whether it is `shared`. `has_default` is False
    if the declaration gave none.
    """

    default: float = attrs.field(converter=float)
    shared: bool = False
    has_default: bool = True

    @overload
    def __getitem__(self, node: int) -> float: ...
    @overload
    def __getitem__(self, node: slice) -> Any: ...
    def __getitem__(self, node: int | slice) -> Any:
        return self._column()[node]

    def __setitem__(self, node: int | slice, value: Any) -> None:
        self._column()[node] = value

    def _column(self) -> Any:
        try:
            return state_columns.get()[self]
        except LookupError:
            message = "node state exists only inside hooks; after a run, read run.state"
            raise PluginError(message) from None


# Mechanisms are frozen and shared between runs, so the values live with the run under way.
state_columns: ContextVar[Mapping[NodeState, Any]] = ContextVar("state_columns")


def node_state(default: float | None = None, *, shared: bool = False) -> NodeState:
    """Declare a number that each node carries, starting at `default`, or at 0.

    With `shared`, it is one column with every other shared state of the same name.
    """
    return NodeState(0.0 if default is None else default, shared, default is not None)
