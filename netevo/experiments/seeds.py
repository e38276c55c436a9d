"""Seeds for runs that must be independent of each other, yet repeatable one by one."""

import numbers
import secrets

from netevo.errors import InputError

# Spreadsheets keep 15 digits and JSON readers 53 bits: a longer seed would be silently rounded.
_BITS = 48


def fresh() -> int:
    """Return a seed from the operating system's entropy."""
    return secrets.randbits(_BITS)


def spawn(seed: int, count: int) -> list[int]:
    """Return ``count`` distinct seeds derived from one. A larger count extends the same list."""
    import numpy as np

    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    # Words of a SeedSequence, unlike a Generator's methods, are the same in every NumPy release.
    sequence = np.random.SeedSequence(seed)
    distinct: dict[int, None] = {}
    drawn = 0
    while len(distinct) < count:
        drawn += count - len(distinct)
        words = sequence.generate_state(drawn, np.uint64) >> np.uint64(64 - _BITS)
        distinct = dict.fromkeys(words.tolist())
    return list(distinct)
