"""The errors that netevo raises on purpose. The command line prints each as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class NetevoError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(NetevoError, ValueError):
    """A parameter, option, model or file that netevo cannot use."""


class PluginError(NetevoError):
    """A plugin failed to load, broke the contract, or raised during a run."""


class BadArgument(PluginError):
    """A hook gave `net` something that it cannot use, so the message gets the hook's line."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest match and what is allowed."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{hint}; allowed: {', '.join(names) or 'none'}")
