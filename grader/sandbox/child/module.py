"""Import the student's files, one module for each, from the code that the judge sent.

A program is `(sections, own files, data files, late annotations)`, as `Sources` has them.
A section is `(file, label, rows before it, text, compiled statements or None)`.
"""

from __future__ import annotations

import marshal
import os
import sys

from grader.sandbox.child import notebook
from grader.sandbox.child.notebook import LATE_ANNOTATIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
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
        self.names: dict[str, str] = {}
        self.namespace: dict[str, Any] = {}
        self.classes: dict[str, type] = {}
        self.take(([], {}, {}, False), "")

    def take(self, program: Program, file: str) -> None:
        """Replace the program. `file` is the one that `load` runs."""
        self.forget()
        sections, own_files, self.data, self.late_annotations = program
        self.file = file
        # By the name that a traceback gives each of the student's sections.
        self.offsets = {label: offset for _, label, offset, _, _ in sections}
        by_file: dict[str, list[Section]] = {
            name: [(name, name, 0, text, None)] for name, text in self.given.items()
        }
        for name in dict.fromkeys(section[0] for section in sections):
            by_file[name] = [section for section in sections if section[0] == name]
        self.sections = {module_of(name): own for name, own in by_file.items()}
        texts = {name: "\n".join(section[3] for section in own) for name, own in by_file.items()}
        self.names_random = any("random" in text for text in texts.values())
        written = [section[3] for section in sections]
        self.has_own_texts = any("__str__" in text or "__repr__" in text for text in written)
        # These are in the folder of every case.
        self.files = own_files | {
            name: text.encode(errors="replace") for name, text in texts.items()
        }
        self.names = module_names(self.files)

    @property
    def own_modules(self) -> tuple[str, ...]:
        return tuple(name for name in self.sections if name != self.support)

    def forget(self) -> None:
        """Drop the program's modules, so that each runs afresh when it is next imported."""
        for name in self.names:
            sys.modules.pop(name, None)

    def load(self, as_main: bool = False) -> None:
        """Run the file afresh. Raises whatever it raises."""
        self.forget()
        if self not in sys.meta_path:
            sys.meta_path = [self, *sys.meta_path]
        self.classes = classes_of(vars(__import__(self.support))) if self.support else {}
        name = module_of(self.file)
        if name not in self.sections:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if as_main:
            module = sys.modules["__main__"] = type(sys)("__main__")
            self.namespace = vars(module)
            if package := self.file.rpartition("/")[0].replace("/", "."):  # as with `python -m`
                module.__package__ = package
            self.execute(name, module)
        else:
            self.namespace = vars(_imported(name))
        for name, ours in self.classes.items():
            theirs = self.namespace.get(name)
            if isinstance(theirs, type) and theirs is not ours:
                self.classes[name] = self.namespace[name] = _merged(ours, theirs)

    def find(self, name: str) -> Any:
        """Look up a graded name in its own file; any other in the file that ran, then the rest."""
        home = self.homes.get(name, self.file)
        if home == self.file and name in self.namespace:
            return self.namespace[name]
        for module in [module_of(home)] if name in self.homes else self.own_modules:
            if module in self.sections and name in vars(found := _imported(module)):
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
        if is_screen or self.names.get(name, name) != name:
            return spec(name, self)
        folder = os.path.join(self.folder, *name.split("."))
        if name in self.sections:
            is_a_package = self.sections[name][0][0].endswith("/__init__.py")
        elif not (is_a_package := any(other.startswith(f"{name}.") for other in self.sections)):
            return None
        found = spec(name, self)
        found.submodule_search_locations = [folder] if is_a_package else None
        return found

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in self.sections:
            self.execute(name, module)
        elif name not in self.names:
            notebook.fill(module)
        elif self.names[name] != name:
            del sys.modules[name]  # or a circular import would find this empty one
            sys.modules[name] = _imported(self.names[name])

    def execute(self, name: str, module: ModuleType) -> None:
        module.__file__ = os.path.join(self.folder, *self.sections[name][0][0].split("/"))
        namespace, late = vars(module), self.late_annotations
        for section in self.sections[name]:
            if section[0] != section[1]:
                namespace.setdefault("display", notebook.display)
            pieces = self.pieces(section, late)
            # A file that imports its own name was written inside a copy of the support module.
            if self.support and any(name in piece.co_names for piece in pieces):
                support = vars(__import__(self.support))
                namespace.update({key: value for key, value in support.items() if key[0] != "_"})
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


def module_of(path: str) -> str:
    """Return the name under which the file is imported from the project's folder."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def module_names(files: Iterable[str]) -> dict[str, str]:
    """Return each name that imports one of the files or their packages, with its full name.

    A project may have Python search any of its folders, so `helper` also finds `src.helper`.
    """
    full: dict[str, str] = {}
    for file in files:
        name = module_of(file) if file.endswith(".py") else ""
        while name:
            full[name] = name
            name = name.rpartition(".")[0]
    names = dict(full)
    for name in sorted(full, key=lambda name: name.count(".")):
        short = name
        while short := short.partition(".")[2]:
            top = short.partition(".")[0]
            is_taken = (
                top in full or top in sys.stdlib_module_names or top in ("grader", "__main__")
            )
            if not (is_taken or _is_installed(top)):
                names.setdefault(short, name)
    return names


def _imported(name: str) -> ModuleType:
    __import__(name)
    return sys.modules[name]


def _compiled(section: Section, flags: int) -> list[CodeType]:
    """Compile a file as a whole, and a cell statement by statement as IPython does."""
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
    """Say whether the assignment names this package."""
    return any(package in getattr(finder, "folders", ()) for finder in sys.meta_path)


def _merged(ours: type, theirs: type) -> type:
    """Return one class, with their methods, for ours and the copy that the student pasted in."""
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
    """Return the classes that a module defines."""
    return {
        name: value
        for name, value in namespace.items()
        if isinstance(value, type) and value.__module__ == namespace["__name__"]
    }
