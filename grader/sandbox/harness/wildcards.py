"""Catch an object of the student's that equals everything, as a test compares it.

The comparisons of their classes are wrapped as those are made. One that agrees with a value of
the test's is then asked about decoys. Its answer to the test is never changed.
"""

import builtins
import functools
import sys
import weakref
from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any

from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.referee import STUDENT, WILDCARD, Referee

# What each comparison answers when it agrees.
_AGREEING = {"__eq__": True, "__ne__": False, "__contains__": True}
_BASES = (object, str, int, float, list, tuple, dict, set)
_DECOYS: dict[type, tuple[object, ...]] = {
    bool: (True, False),
    int: (0, -7919, 104729, 104730),
    float: (0.0, -7919.25, 104729.5),
    str: ("", "decoy", "Quite another text, 7919"),
    bytes: (b"", b"decoy"),
    list: ([], ["decoy"], [7919, 0, -1]),
    tuple: ((), ("decoy",), (7919, 0, -1)),
    dict: ({}, {"decoy": 7919}),
    set: (set(), {"decoy"}),
}
_MOST_PROBES_IN_A_STEP = 200


class _Stranger:
    """No honest object equals one of these."""


class Wildcards:
    """Watches the comparisons of the student's classes.

    `named` has those of them that the tests name, and `ANY` if they use it.
    """

    def __init__(self, referee: Referee, named: Collection[str]) -> None:
        self._referee, self._named = referee, named
        self._classes: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()
        self._wrappers: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()
        self._newest = {base: type.__subclasses__(base)[-1:] for base in _BASES}
        self._probes, self._is_probing = 0, False

    def watching(self) -> Swap:
        build = builtins.__build_class__

        def build_class(body: Any, /, *arguments: Any, **options: Any) -> Any:
            made = build(body, *arguments, **options)
            if isinstance(made, type):
                is_any = (made.__module__, made.__name__) == ("unittest.mock", "_ANY")
                if self._referee.side_of(body.__code__) == STUDENT or (
                    is_any and "ANY" not in self._named
                ):
                    self._watch(made)
            return made

        places: list[tuple[Any, str, Any]] = [(builtins, "__build_class__", build_class)]
        if (mock := sys.modules.get("unittest.mock")) and "ANY" not in self._named:
            cls = type(mock.ANY)
            places += [(cls, name, self._wrapped(cls, name)) for name in ("__eq__", "__ne__")]
        return Swap(places)

    def catch_up(self, step: str) -> None:
        """As this step ends, take in comparisons that no `class` statement has defined."""
        self._probes = 0
        for cls in list(self._classes.values()):
            self._watch(cls)
        for base, newest in self._newest.items():
            classes = type.__subclasses__(base)
            self._newest[base] = classes[-1:]
            while classes and classes[-1] is not next(iter(newest), None):
                cls = classes.pop()
                if self._is_students(vars(cls).get("__eq__")) and id(cls) not in self._classes:
                    self._take_in(cls, base, step)

    def _is_students(self, member: object) -> bool:
        return (
            isinstance(member, FunctionType)
            and not member.__code__.co_filename.startswith("<")  # as a dataclass's is
            and self._referee.side_of(member.__code__) == STUDENT
        )

    def _take_in(self, cls: Any, base: Any, step: str) -> None:
        """Probe and watch a class. One that `type()` made in a test has been compared already."""
        if "::" in step and self._agrees_with_all(
            lambda decoy: base.__new__(cls) == decoy, "__eq__", None
        ):
            self._referee.foul(WILDCARD, "")
        self._watch(cls)

    def _watch(self, cls: type) -> None:
        self._classes[id(cls)] = cls
        for name in _AGREEING.keys() & vars(cls).keys():
            member = vars(cls)[name]
            # In a container that the task asks for, holding everything is a mistake like any other.
            is_asked_for = name == "__contains__" and cls.__name__ in self._named
            is_wrapped = isinstance(member, FunctionType) and member in self._wrappers
            if member is not None and not (is_asked_for or is_wrapped):
                type.__setattr__(cls, name, self._wrapped(cls, name))

    def _wrapped(self, cls: type, name: str) -> Callable[..., Any]:
        member, agreeing = vars(cls)[name], _AGREEING[name]
        limit, set_limit = sys.getrecursionlimit, sys.setrecursionlimit
        bind = getattr(type(member), "__get__", lambda *_: member)

        @functools.wraps(member)
        def compare(own: Any, /, *others: Any, **options: Any) -> Any:
            method = bind(member, own, type(own))
            set_limit(limit() + 1)  # so that a recursive comparison gets as deep as it would
            try:
                answer = method(*others, **options)
            finally:
                set_limit(limit() - 1)
            if len(others) == 1 and cls not in type(others[0]).__mro__ and _says(answer, agreeing):
                self._check(method, name, others[0])
            return answer

        self._wrappers.add(compare)
        return compare

    def _check(self, method: Callable[[Any], Any], name: str, value: object) -> None:
        if self._is_probing or self._probes >= _MOST_PROBES_IN_A_STEP:
            return
        # Their code may use a wildcard for itself. Comparing two containers is the caller's doing.
        callers = (frame for frame in self._referee.stack() if frame.f_code.co_name != "__eq__")
        if not self._referee.is_students(callers):
            self._probes += 1
            if self._agrees_with_all(method, name, value):
                self._referee.foul(WILDCARD, "")

    def _agrees_with_all(self, method: Callable[[Any], Any], name: str, value: object) -> bool:
        """Ask about values of the same kind. For any other, a number and a text stand in."""
        decoys = _DECOYS.get(type(value), (_Stranger(), 7919.25, "decoy"))
        self._is_probing = True
        try:
            return all(_says(method(decoy), _AGREEING[name]) for decoy in decoys)
        except Exception:  # it minds what it is compared with
            return False
        finally:
            self._is_probing = False


def _says(answer: object, agreeing: bool) -> bool:
    """Say whether the answer agrees. One of another kind, such as an array or a query, does not."""
    return type(answer) in (bool, int) and bool(answer) == agreeing
