"""Write down what the tests do to the solution, in their process and any that they start.

The solution's text is never changed, since tests may read it. An audit hook sees it being run, and
its functions and classes are then wrapped. Only a call that no other call of it holds is noted.
"""

import contextlib
import enum
import functools
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

from grader.authoring.recording.standins import Replayed, StandIns
from grader.authoring.recording.surroundings import Watch
from grader.authoring.recording.variants import (
    GAVE_UP,
    PROGRAM,
    Variant,
    Varier,
    is_mutable,
    varied,
)
from grader.core.values import Do, Let, Named, On, pack
from grader.core.values.operators import SPELLINGS
from grader.sandbox.child.packages import preload
from grader.sandbox.harness.request import CURRENT_TEST

MAX_EVENTS_IN_A_TEST = 500
# Of the solution's functions and attributes in one process, its own uses among them.
MAX_USES = 300_000
_ROOM = 10**8
_SETTING_UP = ("setUp", "setUpClass", "setUpModule", "pytest_fixture_setup")
_CHANCE = {"random", "secrets"}
_SPECIAL = {*SPELLINGS, "__call__", "__setitem__"}

_recorders: list["Recorder"] = []


def install(settings: str) -> None:
    _recorders.append(Recorder(**json.loads(settings)))
    sys.addaudithook(_recorders[-1].audit)
    sys.setrecursionlimit(3000)  # the wrappers take frames too


def watch(namespace: dict[str, Any]) -> None:
    """Wrap a notebook's functions and classes, after one of its cells has run."""
    _recorders[-1].wrap_all(namespace)


class Recorder:
    def __init__(
        self,
        solution: str,
        modules: list[str],
        packages: list[str],
        log: str,
        variant: str,
        names: list[str],
    ) -> None:
        """`modules` are the paths of the solution's other files."""
        texts = [Path(path).read_bytes() for path in (solution, *modules)]
        self._code, *self._modules = (
            compile(text, solution, "exec", dont_inherit=True) for text in texts
        )
        words = set(re.findall(r"\w+", b" ".join(texts).decode(errors="replace")))
        self._of_results = Variant.OF_RESULTS + (Variant.OF_DRAWS if words & _CHANCE else ())
        # Here, so that the files which they read as they are imported are no part of a case.
        preload(packages)
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._scratch = os.path.dirname(log)
        self._is_plain = not variant
        self._varier = Varier(variant, names)
        self._values = StandIns()
        self._depth = 0
        self._counts: dict[str, int] = {}
        self._opened: set[str] = set()
        # By id, how each plain value looked when the solution last made or changed it.
        self._as_left: dict[int, str] = {}
        self._iterating: set[int] = set()
        self._uses = 0
        # Each class with its own ways to read and to set an attribute.
        self._accessors: list[tuple[Any, Any, Any]] = []

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec" and not self._depth and args[0] == self._code:
            self._follow(args[0])
        elif event == "exec" and args[0] in self._modules:
            self._follow_a_module(args[0])
        elif event == "open" and not self._depth and isinstance(args[0], str | os.PathLike):
            name = os.path.basename(args[0])
            if "r" in str(args[1]) and name not in self._opened and ".py" not in name:
                self._opened.add(name)
                self._write({"opened": name})
        elif event == "open" and Watch.current and isinstance(args[0], str):
            # A package may open a file through its own hold on `open`.
            is_near = os.path.abspath(args[0]).startswith(self._scratch)
            if is_near and ".py" not in os.path.basename(args[0]):
                Watch.current.opens(args[0], args[1] or "w")

    def _write(self, event: dict[str, Any], watch: Watch | None = None) -> None:
        test = os.environ.get(CURRENT_TEST, "")
        count = self._counts[test] = self._counts.get(test, 0) + 1
        if watch:
            event |= {
                field: getattr(watch, field) for field in ("typed", "files", "written", "ran_out")
            }
            event["argv"] = watch.argv
            event["variants"] += [Variant.QUIET, Variant.LINES_REVERSED][: watch.printed]
        if self._is_plain and count <= MAX_EVENTS_IN_A_TEST:
            callers = {frame.f_code.co_name for frame, _ in traceback.walk_stack(None)}
            is_setup = not test or not callers.isdisjoint(_SETTING_UP)
            event |= {"test": test, "is_setup": is_setup, "process": os.getpid()}
            os.write(self._log, f"{pack(event, room=_ROOM)}\n".encode())

    def _watch(self, name: str, namespace: dict[str, Any]) -> Watch:
        applies = self._varier.applies
        return Watch(namespace, applies(Variant.QUIET, name), applies(Variant.LINES_REVERSED, name))

    def _follow(self, code: CodeType) -> None:
        @contextlib.contextmanager
        def running(namespace: dict[str, Any]) -> Iterator[None]:
            watch = self._watch(PROGRAM, namespace)
            with watch.watching():
                yield
            self.wrap_all(namespace)
            as_main = namespace.get("__name__") == "__main__"
            self._write({"name": PROGRAM, "as_main": as_main, "variants": []}, watch)

        self._around(code, running)

    def _follow_a_module(self, code: CodeType) -> None:
        @contextlib.contextmanager
        def running(namespace: dict[str, Any]) -> Iterator[None]:
            yield
            self.wrap_all(namespace)

        self._around(code, running)

    def _around(self, code: CodeType, running: Callable[[dict[str, Any]], Any]) -> None:
        """Trace just the file's own frame, and be `running` from its start to its end."""
        earlier = sys.gettrace()

        def on_call(frame: FrameType, event: str, _: object) -> Any:
            if frame.f_code is not code:
                return None
            frame.f_trace_lines = False
            block = running(frame.f_globals)
            block.__enter__()
            self._depth += 1

            def on_return(frame: FrameType, event: str, _: object) -> Any:
                if event == "return":
                    sys.settrace(earlier)
                    block.__exit__(None, None, None)
                    self._depth -= 1
                return on_return

            return on_return

        sys.settrace(on_call)

    def wrap_all(self, namespace: dict[str, Any]) -> None:
        for name, value in list(namespace.items()):
            if not callable(value) or getattr(value, "__module__", "") != namespace.get("__name__"):
                continue
            if isinstance(value, type):
                if not issubclass(value, BaseException | enum.Enum):
                    self._wrap_class(value, namespace)
            elif inspect.isfunction(inspect.unwrap(value)) and value not in self._values.functions:
                namespace[name] = self._wrapped(value, name, namespace)
                self._values.functions.add(namespace[name])

    def _wrap_class(self, cls: Any, namespace: dict[str, Any]) -> None:
        if cls in self._values.classes:
            return
        self._values.classes.add(cls)
        for name, member in list(vars(cls).items()):
            if isinstance(member, staticmethod | classmethod) and name[0] != "_":
                dotted, skipped = f"{cls.__name__}.{name}", int(isinstance(member, classmethod))
                wrapped = self._wrapped(member.__func__, dotted, namespace, skipped)
                setattr(cls, name, type(member)(wrapped))
            elif type(member) is FunctionType and (name[0] != "_" or name in _SPECIAL):
                setattr(cls, name, self._wrapped(member, name, namespace, 1, is_method=True))
        init = cls.__init__
        if init is object.__init__ and cls.__new__ is not object.__new__:  # as in a named tuple
            init = _no_init
        cls.__init__ = self._wrapped(init, "__init__", namespace, 1, is_method=True)
        self._wrap_attributes(cls, namespace)

    def _wrap_attributes(self, cls: Any, namespace: dict[str, Any]) -> None:
        get, put = cls.__getattribute__, cls.__setattr__
        self._accessors.append((cls, get, put))

        def is_data(owner: Any, name: str) -> bool:
            member = inspect.getattr_static(type(owner), name, None)
            is_method = callable(member) or isinstance(member, classmethod)
            return not (name.startswith("_") or is_method)

        def getter(owner: Any, name: str) -> Any:
            if self._is_own_call(namespace) or not is_data(owner, name):
                return self._unnoted(get, (owner, name), {})
            return self._method(owner, f".{name}", namespace, lambda: get(owner, name), [], {})

        def setter(owner: Any, name: str, value: Any) -> None:
            if self._is_own_call(namespace) or not is_data(owner, name):
                self._unnoted(put, (owner, name, value), {})
            else:
                call = functools.partial(put, owner, name)
                self._method(owner, f".{name}=", namespace, call, [value], {})

        cls.__getattribute__, cls.__setattr__ = getter, setter

    def _wrapped(
        self,
        function: Callable[..., Any],
        name: str,
        namespace: dict[str, Any],
        skipped: int = 0,
        is_method: bool = False,
    ) -> Callable[..., Any]:
        """Wrap a function to note its calls. Its first `skipped` arguments are its owner."""

        @functools.wraps(function)
        def wrapper(*args: Any, **named: Any) -> Any:
            is_in_a_loop = name == "__next__" and id(args[0]) in self._iterating
            if self._is_own_call(namespace) or is_in_a_loop:
                return self._unnoted(function, args, named)
            call = functools.partial(function, *args[:skipped])
            given, named = _by_position(call, args[skipped:], named)
            if is_method:
                return self._method(args[0], name, namespace, call, given, named)
            return self._noted(name, Do(name), namespace, call, given, named)

        return wrapper

    def _is_own_call(self, namespace: dict[str, Any]) -> bool:
        """Tell whether the solution is calling itself, as a generator does long after its call."""
        self._uses += 1
        if self._uses == MAX_USES and self._is_plain:
            self._give_up()
        caller = sys._getframe(2)
        is_a_test_cell = caller.f_code.co_filename == "<test>"
        return bool(self._depth) or (caller.f_globals is namespace and not is_a_test_cell)

    def _give_up(self) -> None:
        """Let the tests end at their usual speed, with nothing more written down."""
        os.write(self._log, f"{GAVE_UP}\n".encode())
        self._depth += 1
        for cls, get, put in self._accessors:
            cls.__getattribute__, cls.__setattr__ = get, put

    def _unnoted(self, function: Callable[..., Any], args: Any, named: Any) -> Any:
        self._depth += 1
        try:
            return function(*args, **named)
        finally:
            self._depth -= 1

    def _method(self, owner: Any, name: str, namespace: dict[str, Any], *call: Any) -> Any:
        cls = type(owner).__name__
        if name == "__init__":
            known = self._values.remember(owner) if type(owner) in self._values.classes else None
            return self._noted(cls, Let(known.name, Do(cls)) if known else None, namespace, *call)
        head = On(name, self._values.of(owner))
        result = self._noted(f"{cls}.{name}", head, namespace, *call)
        if name == "__iter__":
            self._iterating.add(id(result))
        return result

    def _noted(
        self,
        name: str,
        head: Do | None,
        namespace: dict[str, Any],
        call: Callable[..., Any],
        given: list[Any],
        named: dict[str, Any],
    ) -> Any:
        """Make the call, and write it down. `head` is the step without its arguments."""
        self._depth += 1
        try:
            given = [self._passed(name, value) for value in given]
            named = {key: self._passed(name, value) for key, value in named.items()}
            if self._counts.get(os.environ.get(CURRENT_TEST, ""), 0) >= MAX_EVENTS_IN_A_TEST:
                return call(*given, **named)
            mutable = [value for value in (*given, *named.values()) if is_mutable(value)]
            before = list(map(self._text_of, mutable))
            event: dict[str, Any] = {"name": name, "head": head, "variants": []}
            event["args"] = [
                *map(self._argument, given),
                *(Named(key, self._argument(value)) for key, value in named.items()),
            ]
            event["carried"] = [
                self._values.remember(value).name
                for value, text in zip(mutable, before, strict=True)
                if self._as_left.get(id(value)) == text
            ]
            watch = self._watch(name, namespace)
            try:
                with watch.watching():
                    result = call(*given, **named)
                self._note_result(event, result)
            finally:
                self._note_changes(event, mutable, before)
                self._write(event, watch)
            if type(result) in self._values.classes or isinstance(result, Iterator):
                return result
            return result if result is None else self._varier.result(name, result)
        finally:
            self._depth -= 1

    def _passed(self, name: str, value: Any) -> Any:
        if isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
            return Replayed(value)
        return self._varier.argument(name, value)

    def _argument(self, value: Any) -> Any:
        """Return its stand-in. A list or its like gets a name, in case later steps share it."""
        stand_in = self._values.of(value)
        return Let(self._values.remember(value).name, stand_in) if is_mutable(value) else stand_in

    def _text_of(self, value: Any) -> str:
        return pack(self._values.of(value))

    def _note_result(self, event: dict[str, Any], result: Any) -> None:
        if type(result) in self._values.classes or is_mutable(result):
            event["result"] = self._values.remember(result)
        if is_mutable(result):
            self._as_left[id(result)] = self._text_of(result)
        if type(result) not in self._values.classes and result is not None:
            event["yields"] = isinstance(result, Iterator)
            if not event["yields"]:
                differing = (
                    variant for variant in self._of_results if varied(variant, result) is not result
                )
                event["variants"] += differing

    def _note_changes(self, event: dict[str, Any], mutable: list[Any], before: list[str]) -> None:
        event["changed"] = []
        for value, text in zip(mutable, before, strict=True):
            if (after := self._text_of(value)) != text:
                self._as_left[id(value)] = after
                event["changed"].append(self._values.remember(value).name)
                event["variants"].append(Variant.HIDDEN_CHANGE)
            elif value and event.get("result") is not self._values.remember(value):
                event["variants"].append(Variant.SPOILS)
                if self._varier.applies(Variant.SPOILS, event["name"]):
                    value.clear()


def _no_init(*args: Any, **named: Any) -> None:
    """Do nothing, for a class whose `__new__` does all the work."""


def _by_position(
    call: Callable[..., Any], args: tuple[Any, ...], named: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Make arguments positional where possible, so students may name parameters as they like."""
    if not named:
        return list(args), named
    try:
        bound = inspect.signature(call).bind(*args, **named)
    except (TypeError, ValueError):
        return list(args), named
    return list(bound.args), bound.kwargs
