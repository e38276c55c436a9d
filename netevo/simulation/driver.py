"""Driving a run from its start, or from an earlier result, to its target."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypedDict, Unpack

import attrs
import numpy as np

from netevo.contract.plan import Plan
from netevo.core.compaction import compact
from netevo.core.indices import drop_degrees
from netevo.core.layout import ADD_EDGE, ADD_NODE
from netevo.core.loop import advance, decorate_all
from netevo.data import seeds
from netevo.errors import InputError, unknown
from netevo.hook_state.codec import HookState
from netevo.hook_state.watch import Watch
from netevo.io.clashes import check_distinct, network_files
from netevo.jit.interrupts import interruptible
from netevo.model import Model
from netevo.run import Origin, Run, state_names
from netevo.runtime import state, trial
from netevo.runtime.machine import EVENTS_PER_CHUNK, Machine
from netevo.simulation import snapshots, targets
from netevo.simulation.observers import Moment, Observer
from netevo.simulation.provenance import Recipe, Start, flag, model_flags, python_values, words
from netevo.simulation.starts import starting_graph
from netevo.support import progress

EDGES_COUNTED_PER_STEP = 100  # counting this many afresh costs what keeping degrees costs a step
UNCOMPILED_CHUNK = 1000  # steps between updates of the progress bar


class RunOptions(TypedDict, total=False):
    """How a run is carried out and watched. None of these changes the network."""

    compile: bool  # False runs every hook, and the engine, as plain Python
    progress: bool  # show a bar on a terminal; True by default
    events: str | os.PathLike[str] | None  # stream the event log to this CSV file
    observers: Sequence[Observer]
    patience: int  # steps without a new largest size before a node target is given up


def begin(
    watch: Watch,
    model: Model,
    nodes: int | None,
    steps: int | None,
    seed: seeds.Seed | None,
    start: Any,
    start_nodes: int | None,
    start_edges: int | None,
    **options: Unpack[RunOptions],
) -> Run:
    plan, prepared = _plan(watch, model, nodes, steps, 0)
    seed = seeds.given_or_fresh(seed)
    if options.get("events"):
        check_distinct(
            {"start": network_files(start)}, {"events": network_files(options["events"])}
        )
    if plan.nodes is not None:
        targets.check_target(plan.nodes, plan)
    sizes = targets.count("start_nodes", start_nodes), targets.count("start_edges", start_edges)
    graph = starting_graph(plan, seed, start, *sizes)
    target = targets.Target.of(plan, 0, 0, graph.node_count, graph.edge_count, _patience(options))
    labels = None if graph.labels is None else tuple(graph.names)
    flags = model_flags(model, model.parts)
    given_start = None if start is None else Start(start, graph)
    start_flags = words(flag("start_nodes", sizes[0]), flag("start_edges", sizes[1]))
    start_flags = given_start.flags if given_start else start_flags
    recipe = Recipe.of(model, flags, start_flags, seed, _stop(plan), given_start)
    origin = Origin(((1, flags, seed),), graph.node_count, graph.edge_count, labels, recipe)
    simulation = Simulation(model, prepared, origin, target, options, watch)

    def load(machine: Machine) -> None:
        state.restore_slots(machine, state.Slots.starting(graph.node_count, graph.edges))
        given = {
            full: graph.node_attributes[short]
            for full, short in state_names(machine.states).items()
            if short in graph.node_attributes
        }
        for name, values in given.items():
            if values.dtype.kind not in "biuf":
                raise InputError(f"the starting graph's values for {name} are not numbers")
        simulation.open_stage(given)

    return simulation.run(load, graph.node_count, graph.edges)


def resume(
    watch: Watch,
    run: Run,
    model: Model,
    nodes: int | None,
    steps: int | None,
    seed: seeds.Seed | None,
    **options: Unpack[RunOptions],
) -> Run:
    seed, saved = seeds.given(seed), run.saved
    if run.model.simple and model.stated_simple is None:
        model = Model(model.given, simple=True, directed=model.directed)
    is_same = model.to_dict() == run.model.to_dict() and str(model) == str(run.model)
    is_same = is_same and seed in (None, run.seed)
    is_same = is_same and (model is run.model or python_values(model) == python_values(run.model))
    if model.directed != run.model.directed:
        raise InputError("a later stage cannot change whether the network is directed")
    if model.simple and not run.model.simple and (run.loops or run.parallel_edges):
        raise InputError("a --simple stage cannot follow a network with loops or parallel edges")
    if not run.node_count:
        raise InputError("the network has died out, so there is nothing to continue")
    stage_start = saved.draws.stage_start if is_same else run.steps
    plan, prepared = _plan(watch, model, nodes, steps, run.steps - stage_start)
    sizes = run.node_count, run.edge_count
    target = targets.Target.of(plan, run.steps, stage_start, *sizes, _patience(options))
    origin, stop = run.origin, _stop(plan)
    if is_same:
        origin = origin.stopping(stop)
    else:
        origin = origin.then(run.steps + 1, model, run.seed if seed is None else seed, stop)
    simulation = Simulation(model, prepared, origin, target, options, watch, tuple(saved.states))

    def load(machine: Machine) -> None:
        if run.hook_state:
            watch.restore(run.hook_state, must_fit=is_same)
        if is_same:
            state.seed_streams(machine, origin.seed, stage_start)
            try:
                state.restore(machine, saved)
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(
                    "the saved run is damaged, or its plugins now have other kernels or weights "
                    f"({error!r}); give a new seed to go on as a new stage"
                ) from error
            return
        state.restore_slots(machine, saved.slots)
        state.restore_counts(machine, saved.counts)
        simulation.open_stage(saved.states, saved.slots)

    return simulation.run(load, run.node_count, run.edges)


def _stop(plan: Plan) -> str:
    return f"--steps {plan.steps}" if plan.nodes is None else f"--nodes {plan.nodes}"


def _plan(
    watch: Watch, model: Model, nodes: Any, steps: Any, steps_done: int
) -> tuple[Plan, Model]:
    nodes, steps = targets.count("nodes", nodes), targets.count("steps", steps)
    if nodes is not None and steps is not None:
        raise InputError("give either --nodes or --steps, not both")
    in_stage = None if steps is None else steps_done + steps
    plan = Plan(model.given, model.simple, model.directed, nodes, in_stage, running=True)
    watch.reset()
    return plan, model.prepared_by(plan)


def _patience(options: RunOptions) -> int:
    for name in options.keys() - RunOptions.__annotations__.keys():
        raise unknown("option", name, RunOptions.__annotations__)
    return targets.count("patience", options.get("patience")) or targets.PATIENCE


@attrs.define
class Simulation:
    model: Model
    prepared: Model
    origin: Origin
    target: targets.Target
    options: RunOptions
    watch: Watch
    earlier_states: tuple[str, ...] = ()
    machine: Machine = attrs.field(init=False)

    def run(self, load: Callable[[Machine], None], node_count: int, edges: Any) -> Run:
        """`load` puts the network in. It has this many nodes, and these edges."""
        with ExitStack() as stack:
            write = stack.enter_context(self._event_log())
            shown = stack.enter_context(
                progress.bar("Simulating", 1, self.options.get("progress", True))
            )
            compiled = self.options.get("compile", True)
            machine = self.machine = Machine(self.prepared, compiled, self.earlier_states)
            machine.expected_nodes = self.target.expected_nodes
            machine.compile()
            trial.try_new_hooks(machine, node_count, edges, self.origin.seed)
            machine.assemble()
            machine.generators.add(self.watch.begin(self.prepared.parts, machine.parts_in_python))
            load(machine)
            self.target.arm(machine.core)
            if write:
                _log_network(self._network(), write)
                machine.log_events(write)
            self._step_to_target(lambda: shown(self.target.fraction(machine.core)))
            machine.flush_events()
            result = self.result(copy=False)
        machine.close()
        return result

    def open_stage(self, states: dict[str, Any], slots: state.Slots | None = None) -> None:
        """Start this model's streams, and give the nodes any state that they do not bring."""
        machine, core = self.machine, self.machine.core
        core.stage_start = core.step
        state.seed_streams(machine, self.origin.seed, core.step)
        if slots:
            states = {name: slots.living(values) for name, values in states.items()}
            for column in machine.states.values():
                machine.memory.allocate(column.values, core.node_slots)
            compact(core)
        if any(len(machine.sharers[key]) > 1 for key in states):
            self._decorate_around(states)
        elif core.decorated:
            self._in_hooks(lambda: decorate_all(core), lambda: None)
        state.restore_states(machine, states)

    def _decorate_around(self, states: dict[str, Any]) -> None:
        """Hook by hook, so that none reads what another drew in place of a given value."""
        machine, core = self.machine, self.machine.core
        defaults = {key: np.full(core.node_slots, s.default) for key, s in machine.states.items()}
        state.restore_states(machine, defaults | states)
        core.in_node_added = True
        for binding in (b for b in machine.bindings if b.name == "netevo_node_added"):
            core.actor = machine.position(binding.part)
            with machine.running():
                for node in range(core.node_slots):
                    core.scratch_used = 0
                    binding.python(node)
            state.restore_states(machine, states)
        core.in_node_added = False

    def _step_to_target(self, tick: Callable[[], None]) -> None:
        machine, core = self.machine, self.machine.core
        observers = list(self.options.get("observers", ()))
        due = [observer.next_step(core.step - 1) for observer in observers]
        intervals = [snapshots.interval(binding) for binding in machine.snapshots]
        while True:
            finished, had_degrees = self.target.is_met(core), core.has_degrees
            for number, observer in enumerate(observers):
                if finished or ((step := due[number]) is not None and step <= core.step):
                    observer.observe(Moment(machine, self.result))
                    due[number] = observer.next_step(core.step)
            if finished:
                return
            stops = [self.target.last_step, *(step for step in due if step is not None)]
            stops += [(core.step // every + 1) * every for every in intervals]
            stops += [core.step + UNCOMPILED_CHUNK] * (not machine.compiled)
            last_step = max(min(stops), core.step + 1)
            if not had_degrees and last_step - core.step > core.edge_slots / EDGES_COUNTED_PER_STEP:
                drop_degrees(core)
            self._in_hooks(lambda: advance(core, last_step), tick)  # noqa: B023
            for binding, every in zip(machine.snapshots, intervals, strict=True):
                if core.step % every == 0:
                    snapshots.take(machine, binding, self.origin.seed, self._network)
            tick()

    def _in_hooks(self, work: Callable[[], None], tick: Callable[[], None]) -> None:
        with self.machine.running():
            if self.machine.compiled:
                interruptible(work, tick, lambda: setattr(self.machine.core, "stop", True))
            else:
                work()

    def result(self, copy: bool = True) -> Run:
        """The run so far. Without `copy`, it is over."""
        core = self.machine.core
        origin = self.origin
        if copy:
            origin = origin.stopping(f"--steps {core.step - core.stage_start}")
        return self._network(copy, origin, self.watch.capture())

    def _network(
        self, copy: bool = True, origin: Origin | None = None, kept: HookState | None = None
    ) -> Run:
        saved = state.capture(self.machine, copy)
        edges = state.living_edges(self.machine, saved.slots)
        return Run(self.model, origin or self.origin, saved, edges, kept)

    @contextmanager
    def _event_log(self) -> Iterator[Callable[[Any], None] | None]:
        path, model = self.options.get("events"), self.model
        if path is None:
            yield None
            return
        from netevo.io.event_log import event_writer

        metadata = {**self.origin.record(model), "directed": model.directed, "simple": model.simple}
        with event_writer(path, [part.name for part in model.parts], metadata) as write:
            yield write


def _log_network(run: Run, write: Callable[[Any], None]) -> None:
    """Write a network as the events of time 0."""
    ids = run.node_ids
    for kind, rows in ((ADD_NODE, np.arange(run.node_count)[:, None]), (ADD_EDGE, run.edges)):
        for first in range(0, len(rows), EVENTS_PER_CHUNK):
            piece = ids[rows[first : first + EVENTS_PER_CHUNK]]
            events = np.tile(np.array([0, kind, -1, -1, -1], np.int64), (len(piece), 1))
            events[:, 2 : 2 + piece.shape[1]] = piece
            write(events)
