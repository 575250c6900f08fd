"""The variables, attributes and items through which a function reaches what it captures.

A trace holds the objects that those were bound to, so it is outdated once one is bound anew.
"""

import collections
import functools
import operator
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ._core import Traced, TraceError, are_as_bound

_ABSENT = object()
_PLAIN = (types.NoneType, bool, int, float, complex, str, bytes, range, slice)
_CONTAINERS = (list, dict, collections.deque)
# Code that has one of these names may read any attribute.
_REFLECTION = frozenset(["getattr", "vars", "__dict__"])


class _Binding(NamedTuple):
    holder: Any
    key: Any
    is_attribute: bool
    value: object


def is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _package_of(namespace: dict[str, Any]) -> str:
    return str(namespace.get("__name__")).partition(".")[0]


class Reach:
    """What can be reached from some objects, by the names that occur in the code on the way."""

    def __init__(self, roots: Iterable[object]) -> None:
        self.bindings: dict[tuple[int, object], _Binding] = {}
        self.lengths: dict[int, tuple[Any, int]] = {}
        self.arrays: dict[int, Any] = {}
        self._seen: dict[int, object] = {}
        self._names = {"__call__", "__getitem__", "__getattr__", "__iter__", "__wrapped__"}
        self._packages: set[str] = set()
        self._attributes: dict[str, list[_Binding]] = collections.defaultdict(list)
        self._pending = list(roots)
        self._packages.update(
            _package_of(root.__globals__)
            for root in self._pending
            if isinstance(root, types.FunctionType)
        )
        while self._pending:
            self._visit(self._pending.pop())

    def _is_program(self, namespace: dict[str, Any]) -> bool:
        """Not an installed library, unless the function or one of its objects comes from that."""
        package = _package_of(namespace)
        if package == "opnum" or (package in sys.stdlib_module_names and package != "__main__"):
            return False
        return package in self._packages or "-packages" not in str(namespace.get("__file__"))

    def _follow(self, binding: _Binding) -> None:
        value = binding.value
        if not isinstance(value, types.ModuleType) or self._is_program(vars(value)):
            self.bindings[id(binding.holder), binding.key] = binding
            self._pending.append(value)

    def _add_attribute(self, name: str, binding: _Binding) -> None:
        if name in self._names or not self._names.isdisjoint(_REFLECTION):
            self._follow(binding)
        else:
            self._attributes[name].append(binding)

    def _visit(self, value: Any) -> None:
        if isinstance(value, _PLAIN) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if is_array(value):
            self.arrays[id(value)] = value
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, types.MethodType):
            self._pending += value.__func__, value.__self__
        elif isinstance(value, functools.partial):
            self._pending += value.func, value.args, value.keywords
        elif isinstance(value, property | staticmethod | classmethod):
            self._pending.append(value.fget if isinstance(value, property) else value.__func__)
        else:
            self._visit_items(value)
            self._visit_attributes(value)

    def _visit_function(self, function: types.FunctionType) -> None:
        if not self._is_program(function.__globals__):
            self._pending.append(getattr(function, "__wrapped__", None))
            return
        names = set(_names_in(function.__code__))
        for name in names & function.__globals__.keys():
            self._follow(_Binding(function.__globals__, name, False, function.__globals__[name]))
        for cell in function.__closure__ or ():
            try:
                self._follow(_Binding(cell, "cell_contents", True, cell.cell_contents))
            except ValueError:  # the variable is not set yet
                continue
        self._pending += function.__defaults__, function.__kwdefaults__
        self._names |= names
        for name in list(self._attributes) if names & _REFLECTION else names:
            for binding in self._attributes.pop(name, ()):
                self._follow(binding)

    def _visit_items(self, value: Any) -> None:
        if isinstance(value, tuple):
            self._pending += tuple.__iter__(value)
        elif isinstance(value, _CONTAINERS):
            self.lengths[id(value)] = value, len(value)
            for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
                self._follow(_Binding(value, key, False, item))

    def _visit_attributes(self, value: Any) -> None:
        if isinstance(value, type):
            module = sys.modules.get(value.__module__)
            if module is not None and not self._is_program(vars(module)):
                return
            self._pending += value.__bases__
            namespace: Any = vars(value)
        elif isinstance(value, types.ModuleType):
            namespace = vars(value)
        else:
            self._packages.add(type(value).__module__.partition(".")[0])
            self._pending.append(type(value))
            namespace = vars(value) if type(value).__dictoffset__ else {}
            if type(value).__dictoffset__:  # a new attribute may hide one of the class
                self.lengths[id(namespace)] = namespace, len(namespace)
            for base in type(value).__mro__:
                for name in vars(base) if "__slots__" in vars(base) else ():
                    if isinstance(vars(base)[name], types.MemberDescriptorType):
                        slot = _Binding(value, name, True, getattr(value, name, _ABSENT))
                        self._add_attribute(name, slot)
        for name, item in list(namespace.items()):
            # A class shows its own namespace only through a proxy, which cannot be written.
            by_name = isinstance(value, type) and not hasattr(type(item), "__get__")
            self._add_attribute(
                name, _Binding(value if by_name else namespace, name, by_name, item)
            )


def _current(binding: _Binding) -> object:
    try:
        return (getattr if binding.is_attribute else operator.getitem)(binding.holder, binding.key)
    except (LookupError, AttributeError, ValueError):
        return _ABSENT


def refuse_rebound_arrays(before: Reach) -> None:
    """Raises if a captured array was replaced, and restores it: traced values do not last."""
    rebound = [
        binding
        for binding in before.bindings.values()
        if is_array(binding.value)
        and not isinstance(binding.value, Traced)
        and _current(binding) is not binding.value
    ]
    for binding in rebound:
        if _current(binding) is not _ABSENT:
            (setattr if binding.is_attribute else operator.setitem)(*binding[:2], binding.value)
    if rebound:
        name = (
            "a variable" if isinstance(rebound[0].holder, types.CellType) else repr(rebound[0].key)
        )
        raise TraceError(
            f"the function puts another array in place of {name}, which later calls would not do;"
            " pass that array as an argument, and return the new one"
        )


class Bindings:
    """The bindings that tracing left unchanged, which excludes a counter of calls, say."""

    def __init__(self, before: Reach) -> None:
        resized = {key for key, (each, length) in before.lengths.items() if len(each) != length}
        kept = [
            binding
            for binding in before.bindings.values()
            if _current(binding) is binding.value
            and (id(binding.holder) not in resized or isinstance(binding.holder, dict))
        ]
        self._items = tuple((b.holder, b.key, b.value) for b in kept if not b.is_attribute)
        self._attributes = tuple((b.holder, b.key, b.value) for b in kept if b.is_attribute)
        self._lengths = tuple(each for key, each in before.lengths.items() if key not in resized)

    def __bool__(self) -> bool:
        return bool(self._items or self._attributes or self._lengths)

    def checker(self) -> Callable[[], bool]:
        """A test that all still hold the same objects, which runs in each fused call."""
        return functools.partial(are_as_bound, self._items, self._attributes, self._lengths)
