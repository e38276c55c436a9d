"""Starting each run from plugins' objects as their user left them, and noting what it changes."""

from __future__ import annotations

import inspect
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from netevo.contract import ledger
from netevo.contract.fields import Kernel, state_columns
from netevo.contract.hooks import hook_attributes
from netevo.contract.ledger import Change
from netevo.errors import InputError, PluginError
from netevo.hook_state.codec import ADVICE, Decoder, Encoder, HookState
from netevo.introspection import holders
from netevo.introspection.bytecode import WHOLESALE, scan
from netevo.introspection.ownership import package_of
from netevo.introspection.reach import Link, Reach
from netevo.introspection.sealed import Sealed
from netevo.jit.hook_code import HookCode
from netevo.support.generators import Generators

if TYPE_CHECKING:
    from netevo.contract.parts import Part

RUN_HOOKS = ("netevo_step", "netevo_node_added", "netevo_weight", "netevo_snapshot")
_DRAWS = {"random", "normal", "pick", "random_node", "random_neighbor", "random_edge"}
_NEVER_DRAW = {"builtins", "math", "collections", "attr", "attrs", "netevo", "netevo_plugins"}
_CONSTANT = {*holders.SCALARS, Kernel}
_one_run = threading.RLock()


def roots(parts: Iterable[Part], hooks: Iterable[str] | None = None) -> list[Link]:
    """The mechanisms and these hooks of theirs, or else all, by path."""
    found: list[Link] = []
    for part in parts:
        found.append((part.name, part.mechanism))
        for name in hook_attributes(part.kind):
            if hooks is None or name in hooks:
                hook = part.hook(name)
                found.append((f"{part.name}.{name}", getattr(hook, "__func__", hook)))
    return found


def _alone() -> Any:
    """Runs on other threads may share the objects. A run inside a hook has its caller's turn."""
    return _one_run if state_columns.get(None) is None else nullcontext()


def as_given(parts: Iterable[Part]) -> AbstractContextManager[None]:
    """For the length of the block, what the hooks reach is as if no run had changed it."""
    return undone_for(roots(part for part in parts if not part.is_bundled))


@contextmanager
def undone_for(found: list[Link]) -> Iterator[None]:
    if not found or not ledger.changes:
        yield
        return
    with _alone():
        undone: list[Change[holders.Holder] | None] = []
        try:
            Reach(found, lambda holder: undone.append(ledger.undo(holder)))
            yield
        finally:
            for change in filter(None, reversed(undone)):
                ledger.redo(change)


@contextmanager
def untouched(parts: Iterable[Part]) -> Iterator[None]:
    """Hooks called in the block find their objects as given, and leave only their records."""
    found = roots(part for part in parts if not part.is_bundled)
    if not found:
        yield
        return
    with _alone(), undone_for(found):
        reach = Reach(found)
        baseline = _Baseline(reach)
        try:
            yield
        finally:
            for _, change in baseline.differences(baseline.copies_for(baseline.altered())):
                change.holder.write(change.before)


class _Baseline:
    """What a walk found, as it was then."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.contents = {path: holder.read() for path, holder in reach.holders.items()}
        self.copies = {path: Sealed.of(v, reach.knows) for path, v in reach.sealed.items()}

    def altered(self) -> dict[str, Any]:
        """The sealed objects that have changed. An iterator that cannot be copied may have."""
        altered = {}
        for path, value in self.reach.sealed.items():
            then = self.copies[path]
            now = then and Sealed.of(value, self.reach.knows)
            if (not now or now.content != then.content) if then else isinstance(value, Iterator):
                altered[path] = value
        return altered

    def copies_for(self, altered: dict[str, Any]) -> dict[int, Any]:
        """Each altered object's id, with a new object that is as it was."""
        return {id(v): copy.open() for path, v in altered.items() if (copy := self.copies[path])}

    def differences(self, copies: dict[int, Any]) -> Iterator[tuple[str, Change[holders.Holder]]]:
        """Each holder that has changed, or holds an object for which there is a copy."""
        for path, holder in self.reach.holders.items():
            before, now = self.contents[path], holder.read()
            if copies:
                before = holder.replaced(before, copies)
            if not holder.equal(before, now):
                yield path, Change(holder, before, now)

    def lost(self, altered: dict[str, Any]) -> dict[str, Any]:
        """Those of the altered objects that no copy can take the place of."""
        pinned = self.reach.pinned
        return {p: v for p, v in altered.items() if not self.copies[p] or id(v) in pinned}


class Watch(ExitStack):
    """Enter it before `netevo_prepare`, and call `begin` before any other hook runs."""

    def __init__(self, parts: Iterable[Part]) -> None:
        super().__init__()
        self._parts = [part for part in parts if not part.is_bundled]
        self._baseline: _Baseline | None = None
        self._turn = ExitStack()
        self._watched: list[tuple[_Baseline, set[Any]]] = []

    def __enter__(self) -> Watch:
        if self._parts:
            self.enter_context(self._turn).enter_context(_alone())
            self.callback(self._leave)
        return self

    def reset(self, *seed: object) -> AbstractContextManager[None]:
        """Undo what earlier runs left, and watch what `netevo_prepare` can change.

        Call that hook within the result, so that what it draws follows from `seed`.
        """
        if not self._parts:
            return nullcontext()
        ledger.forget_unused()
        if ledger.changes:
            Reach(roots(self._parts), ledger.undo)
        if reach := _reach_of_prepare(self._parts):
            self._watch(reach)
        return _seeded(reach, *seed)

    def begin(self, prepared: Iterable[Part], in_python: Iterable[Part]) -> list[Any]:
        """Watch the other hooks, unless all compile. Returns the random generators they reach."""
        if all(part.is_bundled for part in in_python):
            self._leave()
            if not ledger.changes:
                self._turn.close()
            return []
        reach = Reach(roots((p for p in prepared if not p.is_bundled), RUN_HOOKS), ledger.undo)
        for holder in reach.holders.values():
            if isinstance(holder, holders.Members) and "pop" in reach.mentioned:
                holder.write(sorted(holder.read(), key=repr))  # so that each run pops alike
        self._baseline = self._watch(reach)
        return reach.generators

    def _watch(self, reach: Reach) -> _Baseline:
        for path, value in reach.sealed.items():
            if id(value) in ledger.spent:
                raise PluginError(_cannot_reset(path, value))
        baseline = _Baseline(reach)
        keys = set()
        for path, holder in reach.holders.items():
            if holder.key not in ledger.changes:
                ledger.changes[holder.key] = Change(holder, baseline.contents[path])
                keys.add(holder.key)
        self._watched.append((baseline, keys))
        return baseline

    def _leave(self) -> None:
        """Enter in the ledger what the run, finished or not, leaves behind."""
        watched, self._watched = self._watched, []
        copies: dict[int, Any] = {}
        for baseline, keys in watched:
            for key in keys:
                del ledger.changes[key]
            altered = baseline.altered()
            copies = baseline.copies_for(altered) | copies
            ledger.spent |= {id(value): value for value in baseline.lost(altered).values()}
        for baseline, keys in watched:
            found = (change for _, change in baseline.differences(copies))
            ledger.changes |= {c.holder.key: c for c in found if c.holder.key in keys}

    def capture(self) -> HookState | None:
        """What the hooks have changed since `begin`."""
        if (baseline := self._baseline) is None:
            return None
        altered = baseline.altered()
        encoder = Encoder(baseline.reach, set(map(id, altered.values())))
        # A set that is empty again looks unchanged, but remembers where its last `pop` ended.
        sets = {p: v for p, v in baseline.reach.objects.items() if isinstance(v, set) and not v}
        emptied = {path: v for path, v in sets.items() if baseline.reach.is_popped(path, v)}
        for path, value in (baseline.lost(altered) | emptied).items():
            encoder.refuse(path, value)
        for path, change in baseline.differences(baseline.copies_for(altered)):
            if not isinstance(holder := change.holder, holders.Cache):
                encoder.add(path, holder, change.before, change.left)
            elif _remembers_draws(holder.target):
                encoder.refuse(path.removesuffix("[]"), holder.target)
        return encoder.state if encoder.state.changed or encoder.state.live else None

    def restore(self, state: HookState, must_fit: bool) -> None:
        """Take up the state of the run that this one continues."""
        try:
            Decoder(state, self._baseline.reach if self._baseline else Reach([])).apply(must_fit)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"what the hooks had kept does not fit the plugins as they are now: {error}. "
                "Go back to their earlier code, or give a new seed to go on as a new stage"
            ) from error


def seeded_for_building(parts: Iterable[Part]) -> AbstractContextManager[None]:
    """No run has a seed yet, so `netevo_prepare` draws the same whenever a model is built."""
    return _seeded(_reach_of_prepare([part for part in parts if not part.is_bundled]))


def _reach_of_prepare(parts: list[Part]) -> Reach | None:
    if any(_may_change_state(part, part.hook("netevo_prepare")) for part in parts):
        return Reach(roots(parts, ["netevo_prepare"]))
    return None


def _seeded(reach: Reach | None, *seed: object) -> AbstractContextManager[None]:
    """Seeding takes as long as a small run, so it is left out where nothing can draw."""
    if reach is None or not any(_may_draw(value, reach) for value in reach.objects.values()):
        return nullcontext()
    generators = Generators(reach.generators, active=True)
    generators.seed("prepare", *seed)
    return generators.lent()


def _may_draw(value: Any, reach: Reach) -> bool:
    """Any library may, but for a few that are known."""
    if value is np or isinstance(value, np.ndarray):
        return value is np and "random" in reach.mentioned
    code = (
        value if isinstance(value, type | ModuleType) or inspect.isroutine(value) else type(value)
    )
    if isinstance(code, FunctionType | type | ModuleType) and reach.is_own(code):
        return isinstance(code, FunctionType) and bool(scan(code.__code__).imports)
    return package_of(code) not in _NEVER_DRAW


def _may_change_state(part: Part, hook: Any) -> bool:
    """False for a hook that assigns nothing and names only constants, which saves a walk."""
    function = getattr(hook, "__func__", None)
    if not isinstance(function, FunctionType):
        return hook is not None
    usage = scan(function.__code__)
    assigns = usage.assigned_attributes or usage.assigned_variables or "setattr" in usage.variables
    if assigns or usage.imports or usage.words & WHOLESALE or usage.mentioned & {"parts", "find"}:
        return True
    named = [function.__globals__.get(name) for name in usage.variables]
    for name in usage.mentioned:
        member = getattr(part.kind, name, None)
        is_data = type(member) in (MemberDescriptorType, *holders.SCALARS)
        named.append(getattr(part.mechanism, name, None) if is_data else member)
    is_constant = all(
        type(value) in _CONSTANT or value is math or value is attrs for value in named
    )
    return bool(function.__closure__ or function.__defaults__) or not is_constant


def _remembers_draws(cached: Any) -> bool:
    reading = HookCode(cached.__wrapped__)
    return reading.draws_elsewhere or bool(reading.attributes & _DRAWS)


def _iterators(parts: Iterable[Part]) -> Iterator[tuple[str, Any, Reach]]:
    """The iterators that a run would use as they stand."""
    own = [part for part in parts if not part.is_bundled]
    if own:
        with as_given(own):
            reach, renewed = Reach(roots(own, RUN_HOOKS)), Reach(roots(own, ["netevo_prepare"]))
        variables = {holder.name for holder in renewed.holders.values()}
        for path, value in reach.sealed.items():
            is_renewed = path.rpartition(".")[2] in renewed.assigned | variables
            if isinstance(value, Iterator) and not is_renewed:
                yield path, value, reach


def _cannot_reset(path: str, value: Any) -> str:
    return (
        f"{path} holds a {type(value).__name__} that a run uses up, and that cannot be put back "
        "for the next. Make it in netevo_prepare, or count with a number"
    )


def check_repeatable(parts: Iterable[Part]) -> None:
    """Refuse, before the first of several runs, what the second would be refused for."""
    for path, value, reach in _iterators(parts):
        if id(value) in reach.pinned or not Sealed.of(value, reach.knows):
            raise PluginError(_cannot_reset(path, value))


def check_savable(parts: Iterable[Part]) -> None:
    """Refuse, before the run, state that no checkpoint could hold."""
    for path, value, reach in _iterators(parts):
        if type(value).__name__ != "count" or id(value) in reach.pinned:
            raise cannot_save(path, type(value).__name__)


def cannot_save(path: str, kind: str) -> InputError:
    return InputError(f"no checkpoint can be written: {path} holds a {kind}, {ADVICE}")
