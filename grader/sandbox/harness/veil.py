"""Let a student's tests run a solution, and not read it.

Each of its files on the disk is the same few words for every version, and has the real code run
from here. An audit hook then refuses the ways in which Python lets code look at other code.
"""

import ast
import os
import random
import sys
import unittest
from collections.abc import MutableMapping
from types import FrameType, FunctionType, ModuleType
from typing import Any

_MODULE = "_solution"
_NEVER = frozenset(
    ("sys.settrace", "sys.setprofile", "sys.addaudithook", "sys.monitoring.register_callback")
) | {"gc.get_objects", "gc.get_referents", "gc.get_referrers"}
_CODE = ("__code__", "f_code", "gi_code", "cr_code", "ag_code")
# mock and functools ask these about a function, and they give back none of its code.
_HARMLESS = ("_has_code_flag", "_signature_from_function", "_signature_is_functionlike")
_ballast: list[bytes] = []


def stand_in(name: str) -> bytes:
    return f"__import__({_MODULE!r}).run({name!r}, globals())\n".encode()


def install(texts: MutableMapping[str, str], tests: str, salt: int) -> None:
    """Hide the solution's `texts`, and empty that dict. `tests` is the student's file's path."""
    # Objects then lie at other addresses in each run, and not only for each version.
    chance = random.Random(salt)
    _ballast.extend(bytes(size) for size in range(0, 600, 8) for _ in range(chance.randrange(32)))
    # Held as functions, since the hook guards their code.
    bodies = {
        name: FunctionType(compile(ast.parse(text), f"<{name}>", "exec", dont_inherit=True), {})
        for name, text in texts.items()
    }
    own = frozenset(f"<{name}>" for name in texts)
    texts.clear()
    execute = exec  # a test may replace the built-in one

    def run(name: str, namespace: dict[str, Any]) -> None:
        execute(bodies[name].__code__, namespace)

    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    vars(module)["run"] = run
    # A file of tests often ends in this call, with no main block around it.
    vars(unittest)["main"] = lambda *arguments, **options: None
    sys.addaudithook(_guard(own, os.path.abspath(tests), sys._getframe(1).f_code.co_filename))


def _guard(own: frozenset[str], tests: str, start: str) -> Any:
    """Return the audit hook that keeps the tests from looking inside the solution.

    `start` is the file at the foot of pytest's own stack. A new thread has no such foot.
    """
    is_looking = False

    def is_asked_by_the_tests(frame: FrameType | None) -> bool:
        """Say whether the tests ask, and not the solution, or pytest once a test has ended."""
        if (
            frame
            and frame.f_code.co_name in _HARMLESS
            and frame.f_globals.get("__name__") == "inspect"
        ):
            return False
        while frame and frame.f_code.co_filename != tests:
            if frame.f_code.co_filename in (*own, __file__, start):
                return False
            frame = frame.f_back
        return True

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal is_looking
        reads_code = event == "object.__getattr__" and arguments[1] in _CODE
        if is_looking or not (reads_code or event in _NEVER):
            return
        is_looking = True
        try:
            is_ours = not reads_code or getattr(*arguments).co_filename in own
            if is_ours and is_asked_by_the_tests(sys._getframe(1)):
                raise AttributeError("a test may call the solution, and not look inside it")
        finally:
            is_looking = False

    return hook
