"""What runs have changed in plugins' objects.

A finished run leaves its changes in place, for the user to read. They are undone only when
something that can reach them is about to run.
"""

import sys
from typing import Any, Generic, Protocol, TypeVar

import attrs


class Revertible(Protocol):
    """A view of an object, `target`, that can put back its earlier contents."""

    key: tuple[int, str, str]
    target: Any

    def revert(self, left: Any, before: Any) -> None: ...


H = TypeVar("H", bound=Revertible)


@attrs.define(eq=False)
class Change(Generic[H]):
    """An object's contents `before` a run, and as the run `left` them: None until it ends."""

    holder: H
    before: Any
    left: Any = None


changes: dict[tuple[int, str, str], Change[Any]] = {}
# Objects that a run may have changed and that nothing can put back, by id.
spent: dict[int, Any] = {}


def undo(holder: Revertible) -> Change[Any] | None:
    """Take back what a finished run did to this holder, and return that."""
    change = changes.get(holder.key)
    if change is None or change.left is None:
        return None
    holder.revert(change.left, change.before)
    return changes.pop(holder.key)


def redo(change: Change[Any]) -> None:
    change.holder.revert(change.before, change.left)
    changes[change.holder.key] = change


def original(owner: Any, values: dict[str, Any]) -> dict[str, Any]:
    """Some of an object's attributes, as they would be had no run changed them."""
    change = changes.get((id(owner), "ObjectAttributes", ""))
    if change is None:
        return values
    before, left = change.before, values if change.left is None else change.left
    by_run = {name for name, value in values.items() if name in left and left[name] is value}
    return {
        name: before[name] if name in by_run else value
        for name, value in values.items()
        if name in before or name not in by_run
    }


def forget_unused() -> None:
    """Let go of the objects that only this ledger holds. Lists and dicts have no weak reference."""
    for key in [key for key, c in changes.items() if sys.getrefcount(c.holder.target) <= 2]:
        del changes[key]
    for number in [number for number in spent if sys.getrefcount(spent[number]) <= 2]:
        del spent[number]
