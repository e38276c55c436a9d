"""A model: mechanisms in the order in which they act."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Unpack

import attrs

from netevo import model_files
from netevo.errors import InputError, unknown
from netevo.fields import Kernel
from netevo.hook_state import ledger
from netevo.parts import Part
from netevo.plan import Plan

if TYPE_CHECKING:
    from netevo.engine.simulation import RunOptions
    from netevo.experiments.seeds import Seed
    from netevo.run import Run
    from netevo.theory import Comparison, Prediction


@attrs.frozen(init=False, repr=False)
class Model:
    """Mechanisms that act on a network, in order, once a step.

    `simple` forbids loops and parallel edges; if it is not stated, a later stage keeps the earlier
    one's. `directed` keeps each edge's direction.
    `parts` holds the mechanisms with their defaults resolved, and `given` as they were passed.
    """

    parts: tuple[Part, ...]
    given: tuple[Part, ...] = attrs.field(eq=False)
    simple: bool
    directed: bool
    stated_simple: bool | None = attrs.field(eq=False)

    def __init__(
        self, mechanisms: Iterable[Any], *, simple: bool | None = None, directed: bool = False
    ) -> None:
        if not isinstance(mechanisms, Iterable) or isinstance(mechanisms, str):
            raise InputError("Model takes a list of mechanisms; for a name, use Model.load")
        given = tuple(map(Part.of, mechanisms))
        if not given:
            raise InputError("a model needs a mechanism, such as --external c=3 or --model ba")
        names = [part.name for part in given]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"--{name} is given twice; a mechanism can appear only once")
        with _as_given(given):
            parts = Plan(given, bool(simple), directed).prepare()
        self.__attrs_init__(parts, given, bool(simple), bool(directed), simple)
        self._check_kernels()

    def prepared_by(self, plan: Plan) -> Model:
        """This model as its mechanisms resolve it for one particular run."""
        prepared = copy.copy(self)
        object.__setattr__(prepared, "parts", plan.prepare())
        return prepared

    def _check_kernels(self) -> None:
        targets = []
        for part in self.parts:
            for field, kernel in part.kernels.items():
                targets += [part.name, f"{part.name}.{field}"]
                if kernel.by != "total" and not self.directed:
                    raise InputError(f"--{part.name}: by={kernel.by} needs --directed")
        for part in self.parts:
            if not part.hook("netevo_weight"):
                continue
            for target in part.on or ():
                if target not in targets:
                    error = unknown("target", target, dict.fromkeys(targets))
                    raise InputError(f"--{part.name} multiplies no kernel there: {error}")
            if not any(part in self.factors(k) for p in self.parts for k in p.kernels.values()):
                raise InputError(
                    f"--{part.name} multiplies no kernel: add a mechanism that adds edges by a "
                    "kernel, or name another with on="
                )

    @property
    def mechanisms(self) -> tuple[Any, ...]:
        return tuple(part.mechanism for part in self.parts)

    def factors(self, kernel: Kernel) -> tuple[Part, ...]:
        """The weight mechanisms that multiply one of this model's kernels."""
        names = {
            name
            for part in self.parts
            for field, own in part.kernels.items()
            if own is kernel
            for name in (part.name, f"{part.name}.{field}")
        }
        return tuple(
            part
            for part in self.parts
            if part.hook("netevo_weight")
            and (names.intersection(part.on) if part.on else not kernel.removes)
        )

    def kernel_formulas(self) -> dict[str, str]:
        """The weight with which each kernel picks a node, as text."""
        formulas = {}
        for part in self.parts:
            for field, kernel in part.kernels.items():
                factors = [factor.name for factor in self.factors(kernel)]
                base = f"({kernel})" if factors and kernel.offset else str(kernel)
                name = part.name if len(part.kernels) == 1 else f"{part.name}.{field}"
                formulas[name] = " x ".join([base, *factors])
        return formulas

    def with_values(self, values: Mapping[str, Any]) -> Model:
        """A copy with keys such as `"external.a"` changed. A mechanism not yet there is added."""
        changes: dict[str, dict[str, Any]] = {}
        for path, value in values.items():
            name, dot, key = path.partition(".")
            if not dot:
                raise InputError(f"{path!r} must be MECHANISM.KEY, such as external.a")
            changes.setdefault(name, {})[key] = value
        with _as_given(self.given):
            parts = model_files.merge(self.given, changes)
        return Model(parts, simple=self.stated_simple, directed=self.directed)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Every value, by flag and then by key."""
        return {part.name: part.values() for part in self.parts}

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Model:
        """A model from a TOML file, or a bundled one by name."""
        parts, options = model_files.read(source)
        return cls(parts, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as TOML, for `--model` and `Model.load`."""
        model_files.write(self, path)

    def fingerprint(self) -> str:
        """A digest that changes with the model's values, its hooks' code, or what they read."""
        from netevo.engine.fingerprint import model_digest

        return model_digest(self)

    def run(
        self,
        nodes: int | None = None,
        *,
        steps: int | None = None,
        seed: Seed | None = None,
        start: Any = None,
        start_nodes: int | None = None,
        start_edges: int | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """Simulate until the network has `nodes` living nodes, or for `steps` steps.

        `start` is a graph or a file to begin from; `start_nodes` and `start_edges` ask for a random
        one. Without a seed, a fresh one is drawn and kept in the result. See `RunOptions` for
        `compile`, `progress`, `events`, `observers` and `patience`.
        """
        from netevo.engine.simulation import begin
        from netevo.hook_state.watch import Watch

        with Watch(self.given) as watch:
            return begin(
                watch, self, nodes, steps, seed, start, start_nodes, start_edges, **options
            )

    def theory(self) -> Prediction:
        """The degree distribution that the rate equation predicts."""
        from netevo.theory import predict

        return predict(self)

    def compare(self, **options: Any) -> Comparison:
        """Simulate an ensemble and set it against the theory: see `netevo.theory.compare`."""
        from netevo.theory import compare

        return compare(self, **options)

    def solve(self, parameter: str, **target: Any) -> Any:
        """The value of `parameter` that gives a target: see `netevo.theory.solve`."""
        from netevo.theory import solve

        return solve(self, parameter, **target)

    def __str__(self) -> str:
        switches = ["--simple"] * self.simple + ["--directed"] * self.directed
        return " ".join([*map(str, self.parts), *switches])

    def __repr__(self) -> str:
        return f"<Model {self}>"


def _as_given(parts: tuple[Part, ...]) -> AbstractContextManager[None]:
    """Copies of mechanisms must not take along what a run left in them."""
    if not ledger.changes:
        return nullcontext()
    from netevo.hook_state.watch import as_given

    return as_given(parts)
