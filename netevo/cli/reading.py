"""The options of every command that reads a network, a history or a list of degrees."""

import functools
from collections.abc import Callable
from typing import Any

import attrs
import click

import netevo
from netevo.cli.options import stack
from netevo.io.options import ReadOptions
from netevo.simulation.provenance import READ_WITH, flag, words

_FIELDS = attrs.fields_dict(ReadOptions)
_SWITCHES = {
    "header": "--header/--no-header",
    "keep_repeats": "--keep-repeats/--merge-repeats",
    "keep_isolated": "--keep-isolated",
    "directed": "--directed/--undirected",
}


def _option(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    help, metavar = _FIELDS[name].metadata["help"], _FIELDS[name].metadata["metavar"]
    if name in _SWITCHES:
        return click.option(_SWITCHES[name], name, is_flag=True, default=None, help=help)
    flag = "--" + name.replace("_", "-")
    return click.option(flag, type=int if name == "skip" else str, metavar=metavar, help=help)


def reading_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the readers' options, and pass those given as the dict `reading`.

    `--directed` is left out, since a model has a flag of that name: see `directed_option`.
    """
    names = [name for name in _FIELDS if name != "directed"]

    @functools.wraps(function)
    def with_reading(*args: Any, **options: Any) -> Any:
        values = {name: options.pop(name) for name in names}
        reading = {name: value for name, value in values.items() if value is not None}
        return function(*args, reading=reading, **options)

    return stack(*map(_option, names))(with_reading)


def read_start(path: str | None, directed: bool, reading: dict[str, Any]) -> Any:
    """The graph that `--start` names, if it names one."""
    if path is None:
        return None
    graph = netevo.read_network(path, **{**reading, "directed": directed})
    flags = [flag("start", path)]
    for name, value in reading.items():
        is_switch = name in _SWITCHES
        flags.append(_SWITCHES[name].split("/")[not value] if is_switch else flag(name, value))
    return attrs.evolve(graph, metadata={READ_WITH: words(*flags)})


# Passes `directed`: True, False, or None to go by the file.
directed_option = _option("directed")
