"""The memory that this process may still take: the machine's, or less under a limit."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from netevo.errors import InputError

SMALL = 2**26  # bytes that are not worth asking the system about
OWN_GROUPS = Path("/proc/self/cgroup")
GROUP_FOLDER = Path("/sys/fs/cgroup")
# By controller, for cgroups 2 and 1: the files of the limit and of the use, and the prefix of sums.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_M_ARENA_MAX = -8
# Megabytes of address space that each takes. Short of them, some hang or abort as they load.
_LIBRARIES = {
    "numpy": 90,
    "scipy.linalg": 90,
    "scipy.special": 60,
    "polars": 180,
    "llvmlite": 170,
    "numba": 60,
}


class OutOfMemory(InputError):
    pass


def require_memory(size: float, purpose: str) -> None:
    """Refuse work that would not fit. Native code aborts, or is killed, without a word."""
    if address_limit():
        size += SMALL / 2  # for threads' stacks and the like, which count in full
    elif size <= SMALL:
        return
    free, limit = min(_allowances())
    if size > free:
        raise OutOfMemory(
            f"{purpose} needs about {_amount(size)} of memory; {_amount(free)} is free{limit}"
        )


def available_memory() -> int:
    return max(min(_allowances())[0], 0)


@cache  # Asking costs a small run 2% of its time.
def address_limit() -> int | None:
    """The lower of `ulimit -v` and `ulimit -d`, which count memory that is only reserved too."""
    return min(_ulimits().values(), default=None)


def spare_address_space() -> None:
    """Under such a limit, keep libraries from reserving several times what they use.

    They read these settings as they load.
    """
    if not address_limit():
        return
    import ctypes

    sys.meta_path.insert(0, _ImportCheck())
    os.environ.setdefault("_RJEM_MALLOC_CONF", "retain:false,background_thread:false,narenas:1")
    os.environ.setdefault("POLARS_MAX_THREADS", "2")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(AttributeError):  # Only glibc has it, and reserves 64 MB for each thread.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def space_to_load(library: str) -> int:
    """The bytes that importing a library will yet take from a limit on address space."""
    return 0 if library in sys.modules or not address_limit() else _LIBRARIES[library] * 10**6


class _ImportCheck:
    def find_spec(self, name: str, *_: object) -> None:
        if name in _LIBRARIES:
            require_memory(space_to_load(name), f"loading {name}")


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size, 0) / 1e6:.0f} MB"


def _allowances() -> Iterator[tuple[int, str]]:
    """Bytes that are left, each with the words for what sets that limit."""
    import psutil

    yield int(psutil.virtual_memory().available), ""
    used = psutil.Process().memory_info()
    for flag, limit in _ulimits().items():
        yield limit - (used.vms if flag == "-v" else used.data), f" under ulimit {flag}"
    for free in _free_in_groups():
        yield free, " under the limit of this container or job (its cgroup)"
    if limit := _slurm_limit():
        yield limit - used.rss, " in this SLURM job"


def _ulimits() -> dict[str, int]:
    if sys.platform != "linux":  # macOS does not enforce them.
        return {}
    import resource

    kinds = {"-v": resource.RLIMIT_AS, "-d": resource.RLIMIT_DATA}
    limits = {flag: resource.getrlimit(kind)[0] for flag, kind in kinds.items()}
    return {flag: limit for flag, limit in limits.items() if limit != resource.RLIM_INFINITY}


def _free_in_groups() -> Iterator[int]:
    """What is left in this process's control group, and in each group above it."""
    try:
        lines = OWN_GROUPS.read_text(errors="replace").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        for controller in _GROUP_FILES.keys() & controllers.split(","):
            limit, use, prefix = _GROUP_FILES[controller]
            group = Path(path.lstrip("/"))
            # A container sees its own group at the top, whatever the path says.
            for folder in (GROUP_FOLDER / controller / above for above in (group, *group.parents)):
                with suppress(OSError, ValueError):  # No such group, or the limit "max".
                    free = int((folder / limit).read_text()) - int((folder / use).read_text())
                    yield free + _cached(folder, prefix)


def _cached(group: Path, prefix: str) -> int:
    """Files in memory count as used, but give way."""
    with suppress(OSError):
        sums = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        return sum(int(sums.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
    return 0


def _slurm_limit() -> int:
    """The job's share, or 0. Some clusters enforce it by polling, with no control group."""

    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    processors = number("CPUS_ON_NODE") or number("CPUS_PER_TASK") or 1
    return (number("MEM_PER_NODE") or number("MEM_PER_CPU") * processors) * 2**20
