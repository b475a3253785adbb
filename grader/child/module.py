"""Import the student's files, one module for each, from the code that the judge sent.

A program is `(sections, own files, data files, late annotations)`, as `Sources` has them.
A section is `(file, label, rows before it, text, compiled statements or None)`.
"""

from __future__ import annotations

import marshal
import os
import sys

from grader.child import notebook
from grader.child.notebook import LATE_ANNOTATIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import CodeType, ModuleType
    from typing import Any

    Section = tuple[str, str, int, str, bytes | None]
    Program = tuple[list[Section], dict[str, bytes], dict[str, bytes], bool]

_ONLY_AST = 0x400
_MOST_REMEMBERED = 500


class Loader:
    """Python's import system finds the program's modules through this object."""

    def __init__(
        self, folder: str, support: str, given: Mapping[str, str], homes: Mapping[str, str]
    ) -> None:
        """`given` has the text of each file that is handed out, `support` among them if it is set.

        `homes` has, for each graded name, the file that must define it.
        """
        self.folder, self.support, self.given, self.homes = folder, support, given, homes
        self.compiled: dict[tuple[Section, bool], list[CodeType]] = {}
        # By a module's name.
        self.sections: dict[str, list[Section]] = {}
        self.files: dict[str, bytes] = {}
        self.namespace: dict[str, Any] = {}
        self.classes: dict[str, type] = {}
        self.take(([], {}, {}, False), "")

    def take(self, program: Program, file: str) -> None:
        """`file` is the one that `load` runs."""
        self.forget()
        sections, own_files, self.data, self.late_annotations = program
        self.file = file
        # By the name that a traceback gives each of the student's sections.
        self.offsets = {label: offset for _, label, offset, _, _ in sections}
        self.sections = {name[:-3]: [(name, name, 0, it, None)] for name, it in self.given.items()}
        for name in dict.fromkeys(section[0] for section in sections):
            self.sections[name[:-3]] = [section for section in sections if section[0] == name]
        texts = {name: "\n".join(it[3] for it in own) for name, own in self.sections.items()}
        self.names_random = any("random" in text for text in texts.values())
        modules = {f"{name}.py": text.encode(errors="replace") for name, text in texts.items()}
        # These are in the folder of every case.
        self.files = own_files | modules

    @property
    def own_modules(self) -> tuple[str, ...]:
        return tuple(name for name in self.sections if name != self.support)

    def forget(self) -> None:
        """Each of its modules runs afresh when it is next imported."""
        for name in self.files:
            if name.endswith(".py"):
                sys.modules.pop(name[:-3], None)

    def load(self, as_main: bool = False) -> None:
        """Run the file afresh. Raises whatever it raises."""
        self.forget()
        if self not in sys.meta_path:
            sys.meta_path = [self, *sys.meta_path]
        self.classes = classes_of(vars(__import__(self.support))) if self.support else {}
        name = self.file[:-3]
        if name not in self.sections:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if as_main:
            module = sys.modules["__main__"] = type(sys)("__main__")
            self.namespace = vars(module)
            self.execute(name, module)
        else:
            self.namespace = vars(__import__(name))
        for name, ours in self.classes.items():
            theirs = self.namespace.get(name)
            if isinstance(theirs, type) and theirs is not ours:
                self.classes[name] = self.namespace[name] = _merged(ours, theirs)

    def find(self, name: str) -> Any:
        """A graded name in its own file; any other in the file that ran, or else in another."""
        home = self.homes.get(name, self.file)
        if home == self.file and name in self.namespace:
            return self.namespace[name]
        for module in [home[:-3]] if name in self.homes else self.own_modules:
            if module in self.sections and name in vars(found := __import__(module)):
                return vars(found)[name]
        raise NameError(f"name {name!r} is not defined", name=name)

    def end(self) -> None:
        """Let go of the modules' variables, as Python does at exit. That closes their files."""
        modules = [vars(sys.modules[name]) for name in self.own_modules if name in sys.modules]
        for namespace in (self.namespace, *modules):
            for name in [name for name in namespace if not name.startswith("__")]:
                namespace.pop(name, None)

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        is_screen = name in notebook.SCREEN_MODULES and not _is_installed("IPython")
        spec: Any = type(sys.__spec__)
        return spec(name, self) if is_screen or name in self.sections else None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in self.sections:
            self.execute(module.__name__, module)
        else:
            notebook.fill(module)

    def execute(self, name: str, module: ModuleType) -> None:
        module.__file__ = os.path.join(self.folder, f"{name}.py")
        namespace, late = vars(module), self.late_annotations
        for section in self.sections[name]:
            if section[0] != section[1]:
                namespace.setdefault("display", notebook.display)
            pieces = self.pieces(section, late)
            # A file that imports its own name was written inside a copy of the support module.
            if self.support and any(name in piece.co_names for piece in pieces):
                support = vars(__import__(self.support))
                namespace.update({key: it for key, it in support.items() if key[0] != "_"})
            for piece in pieces:
                late |= bool(piece.co_flags & LATE_ANNOTATIONS)
                notebook.run(piece, namespace)
        intern_strings(namespace)

    def pieces(self, section: Section, late: bool) -> list[CodeType]:
        if statements := section[4]:
            return list(marshal.loads(statements))
        if (section, late) not in self.compiled:
            if len(self.compiled) > _MOST_REMEMBERED:
                self.compiled.clear()
            self.compiled[section, late] = _compiled(section, LATE_ANNOTATIONS if late else 0)
        return self.compiled[section, late]


def _compiled(section: Section, flags: int) -> list[CodeType]:
    """A file as a whole; a cell statement by statement, as IPython compiles it."""
    file, label, _, text, _ = section
    if file == label:
        return [compile(text, label, "exec", flags, dont_inherit=True)]
    tree: Any = compile(text, label, "exec", _ONLY_AST, dont_inherit=True)
    pieces = []
    for statement in tree.body:
        alone = type(tree)([statement], [])
        pieces.append(compile(alone, label, "exec", flags | notebook.TOP_LEVEL_AWAIT, True))
        flags |= pieces[-1].co_flags & LATE_ANNOTATIONS
    return pieces


def _is_installed(package: str) -> bool:
    """Whether the assignment names it."""
    return any(package in getattr(finder, "folders", ()) for finder in sys.meta_path)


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
