"""Nested tuples, lists and dicts, as the arguments and results of a fused function."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_DEEPEST = 100


class Stateful:
    """A container of one array, which is all that it depends on and all that it changes."""

    state: Any


def is_container(value: object) -> bool:
    """A subclass of tuple is a leaf unless it is a named tuple, since it cannot be rebuilt."""
    return (
        type(value) is tuple or isinstance(value, list | dict | Stateful) or _is_named_tuple(value)
    )


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_make")


def entries(container: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(container, dict):
        return container.items()
    if isinstance(container, Stateful):
        return [("state", container.state)]
    return zip(getattr(container, "_fields", range(len(container))), container, strict=True)


def check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise ValueError(
            f"a tuple, list or dict holds itself, or is nested more than {_DEEPEST} deep"
        )


def leaves(tree: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each item that is no container, after the keys that lead to it."""
    check_depth(len(path))
    if not is_container(tree):
        yield path, tree
        return
    for key, item in entries(tree):
        yield from leaves(item, (*path, key))


def mapped(tree: Any, function: Callable[[Any], Any]) -> Any:
    """New containers of the same types, which hold function(leaf) for each leaf in order."""
    if not is_container(tree):
        return function(tree)
    if isinstance(tree, tuple):
        return getattr(tree, "_make", tuple)([mapped(item, function) for item in tree])
    if isinstance(tree, Stateful):
        twin = object.__new__(type(tree))
        vars(twin).update(vars(tree), state=function(tree.state))
        return twin
    result = copy.copy(tree)
    for key, item in entries(tree):
        result[key] = mapped(item, function)
    return result
