"""Load the student's file, and the support module that it imports, from text."""

from __future__ import annotations

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import CodeType, ModuleType
    from typing import Any


class Loader:
    def __init__(self, file_name: str, support_name: str, support_source: str) -> None:
        self.file_name = file_name
        self.support_name = support_name
        self.support_source = support_source
        self.compiled: dict[str, list[CodeType]] = {}
        self.namespace: dict[str, Any] = {}
        self.classes: dict[str, type] = {}

    def load(self, code: str | bytes, module_name: str) -> None:
        """Run the file afresh, from its text or compiled pieces. Raises whatever it raises."""
        named = "random" in code if isinstance(code, str) else b"random" in code
        if named or "random" in self.support_source:
            import random

            random.seed(0)
        support = self.execute(self.support_source, self.support_name, f"{self.support_name}.py")
        sys.argv = [self.file_name]
        sys.modules[self.file_name.removesuffix(".py")] = _own_name(support, module_name)
        self.namespace = self.execute(code, module_name, self.file_name)
        for name, value in list(self.namespace.items()):
            if type(value) is _DefinedLater and value.name == name:
                del self.namespace[name]
        self.classes = classes_of(support)
        for name, ours in self.classes.items():
            theirs = self.namespace.get(name)
            if isinstance(theirs, type) and theirs is not ours:
                self.classes[name] = self.namespace[name] = _merged(ours, theirs)

    def execute(self, code: str | bytes, module_name: str, file_name: str) -> dict[str, Any]:
        if isinstance(code, bytes):
            pieces = marshal.loads(code)
        elif (pieces := self.compiled.get(file_name + code)) is None:
            pieces = [compile(code, file_name, "exec", dont_inherit=True)]
            self.compiled[file_name + code] = pieces
        module = sys.modules[module_name] = type(sys)(module_name)
        module.__file__ = file_name
        for piece in pieces:
            exec(piece, vars(module))
        intern_strings(vars(module))
        return vars(module)


class _DefinedLater:
    """A function that the file imports from itself before its `def` has run."""

    def __init__(self, module_name: str, name: str) -> None:
        self.module_name = module_name
        self.name = name

    def __call__(self, *args: object, **keywords: object) -> object:
        function = getattr(sys.modules[self.module_name], self.name, self)
        if type(function) is _DefinedLater:
            raise NameError(f"name {self.name!r} is not defined")
        return function(*args, **keywords)


def _own_name(support: dict[str, Any], module_name: str) -> ModuleType:
    """What the file gets when it imports itself: the support module's names, then its own."""

    def find(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(sys.modules[module_name], name, _DefinedLater(module_name, name))

    module = type(sys)(module_name)
    vars(module).update({name: support[name] for name in support if name[0] != "_"})
    vars(module)["__getattr__"] = find
    return module


def _merged(ours: type, theirs: type) -> type:
    """One class in place of ours and the copy that the student pasted in, with their methods."""
    if "__slots__" in vars(theirs):
        return ours
    bases = (theirs,) if issubclass(theirs, ours) else (ours, theirs)
    own_init = {key: value for key, value in vars(theirs).items() if key == "__init__"}
    try:
        return type(ours.__name__, bases, own_init)
    except TypeError:
        return ours


def intern_strings(namespace: dict[str, Any]) -> None:
    """Make a module's text constants the same objects as the equal texts inside arguments.

    In a real program `cell is SHIP` works, because every cell holds the constant itself.
    """
    for name, value in list(namespace.items()):
        if type(value) is str:
            namespace[name] = sys.intern(value)


def classes_of(namespace: Mapping[str, Any]) -> dict[str, type]:
    """The classes that a module defines."""
    return {
        name: value
        for name, value in namespace.items()
        if isinstance(value, type) and value.__module__ == namespace["__name__"]
    }
