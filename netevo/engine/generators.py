"""Making `random` and `numpy.random` repeat with the run's seed, in hooks that run as Python."""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from netevo.engine.kernels import stream_key

_one_borrower = threading.RLock()


class Generators:
    """The run's own states for the global generators, and for those that hooks hold.

    They are in place only while hooks run, so nothing outside disturbs them, or is disturbed.
    """

    def __init__(self, found: list[Any], active: bool) -> None:
        self._generators: list[Any] = []
        self._states: list[Any] = []
        if active:
            shared = [random.random.__self__, np.random.rand.__self__]  # type: ignore[attr-defined]
            self.add([*shared, *found])

    def add(self, found: list[Any]) -> None:
        usable = (g for g in found if not isinstance(g, random.SystemRandom))
        self._generators = list({id(g): g for g in (*self._generators, *usable)}.values())

    def seed(self, *names: object) -> None:
        self._states = [
            _fresh(generator, stream_key(*names, number) % 2**64)
            for number, generator in enumerate(self._generators)
        ]

    @contextmanager
    def lent(self) -> Iterator[None]:
        if not self._generators:
            yield
            return
        from numpy.random import bit_generator

        with _one_borrower:
            outside = list(map(exchange_state, self._generators, self._states))
            entropy = bit_generator.randbits  # type: ignore[attr-defined]
            try:
                # Where `default_rng()` gets its seed, if it is given none.
                bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]
                yield
            finally:
                bit_generator.randbits = entropy  # type: ignore[attr-defined]
                self._states = list(map(exchange_state, self._generators, outside))

    def save(self) -> str:
        return json.dumps(self._states, default=np.ndarray.tolist)

    def restore(self, text: str) -> None:
        """Take up saved states. Hooks that compiled when they were saved drew from none."""
        saved = json.loads(text)
        self._states[: len(saved)] = saved[: len(self._generators)]


def is_generator(value: Any) -> bool:
    kinds = random.Random, np.random.RandomState, np.random.Generator
    return isinstance(value, kinds)


def _fresh(generator: Any, seed: int) -> Any:
    if isinstance(generator, random.Random):
        return random.Random(seed).getstate()
    if isinstance(generator, np.random.RandomState):
        return np.random.RandomState(np.random.MT19937(seed)).get_state(legacy=False)
    return type(generator.bit_generator)(seed).state


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.bit_generator.state


def exchange_state(generator: Any, state: Any) -> Any:
    """Set a generator's state, and return the one that it had."""
    before = state_of(generator)
    if isinstance(generator, random.Random):
        generator.setstate((state[0], tuple(state[1]), state[2]))
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state
    return before
