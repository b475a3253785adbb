"""Load the student's file, and the modules that it imports, from text.

Several files come as one text, in which a line such as `import __in_file_shapes__` starts each.
"""

from __future__ import annotations

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import CodeType, ModuleType
    from typing import Any

MODULE_NAME = "submission"
MARK = "__in_file_"
_ONLY_AST, _LATE_ANNOTATIONS = 0x400, 0x1000000


class Loader:
    def __init__(
        self, file_name: str, support_name: str, support_source: str, given: Mapping[str, str]
    ) -> None:
        """`given` has the text of each module that is handed out."""
        self.file_name = file_name
        self.support_name = support_name
        self.support_source = support_source
        self.compiled: dict[str, list[CodeType]] = {}
        self.given = {name: self.pieces(text, f"{name}.py") for name, text in given.items()}
        self.modules: dict[str, list[CodeType]] = {}
        self.namespace: dict[str, Any] = {}
        self.classes: dict[str, type] = {}

    @property
    def own_modules(self) -> tuple[str, ...]:
        return MODULE_NAME, *self.modules

    def names_random(self, code: str | bytes) -> bool:
        named = "random" in code if isinstance(code, str) else b"random" in code
        return named or "random" in self.support_source or bool(self.given)

    def load(self, code: str | bytes, module_name: str) -> None:
        """Run the file afresh, from its text or compiled pieces. Raises whatever it raises."""
        own_name, support_file = self.file_name.removesuffix(".py"), f"{self.support_name}.py"
        support = self.execute(self.pieces(self.support_source, support_file), self.support_name)
        sys.modules[own_name] = _own_name(support, module_name)
        files = _by_file(self.pieces(code, self.file_name), own_name)
        main = files.pop(own_name)
        self.offer(files | self.given)
        self.namespace = self.execute(main, module_name)
        for name, value in list(self.namespace.items()):
            if type(value) is _DefinedLater and value.name == name:
                del self.namespace[name]
        if self.modules and module_name == MODULE_NAME:  # a Part may lie in any of the files
            others = [pair for name in self.modules for pair in vars(__import__(name)).items()]
            self.namespace = dict(others) | self.namespace
        self.classes = classes_of(support)
        for name, ours in self.classes.items():
            theirs = self.namespace.get(name)
            if isinstance(theirs, type) and theirs is not ours:
                self.classes[name] = self.namespace[name] = _merged(ours, theirs)

    def pieces(self, code: str | bytes, file_name: str) -> list[CodeType]:
        if isinstance(code, bytes):
            return list(marshal.loads(code))
        if file_name + code not in self.compiled:
            self.compiled[file_name + code] = _compiled(code, file_name)
        return self.compiled[file_name + code]

    def execute(self, pieces: list[CodeType], module_name: str) -> dict[str, Any]:
        module = sys.modules[module_name] = type(sys)(module_name)
        module.__file__ = pieces[0].co_filename if pieces else self.file_name
        for piece in pieces:
            exec(piece, vars(module))
        intern_strings(vars(module))
        return vars(module)

    def offer(self, modules: dict[str, list[CodeType]]) -> None:
        """Each runs afresh when it is next imported, through the three methods below."""
        for name in (*self.modules, *modules):
            sys.modules.pop(name, None)
        self.modules = modules
        if modules and self not in sys.meta_path:
            sys.meta_path = [self, *sys.meta_path]

    def find_spec(self, name: str, path: object, target: object = None) -> Any:
        spec: Any = type(sys.__spec__)
        return spec(name, self) if name in self.modules else None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__file__ = f"{module.__name__}.py"
        for piece in self.modules[module.__name__]:
            exec(piece, vars(module))


def _compiled(text: str, file_name: str) -> list[CodeType]:
    if MARK not in text:
        return [compile(text, file_name, "exec", dont_inherit=True)]
    tree: Any = compile(text, file_name, "exec", _ONLY_AST, dont_inherit=True)
    flags = _LATE_ANNOTATIONS if text.startswith("from __future__") else 0
    return [compile(type(tree)([it], []), file_name, "exec", flags, True) for it in tree.body]


def _by_file(pieces: list[CodeType], main: str) -> dict[str, list[CodeType]]:
    files: dict[str, list[CodeType]] = {main: []}
    current = files[main]
    for piece in pieces:
        if len(piece.co_names) == 1 and piece.co_names[0].startswith(MARK):
            current = files.setdefault(piece.co_names[0][len(MARK) : -2], [])
        else:
            current.append(piece)
    return files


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
