"""What does this function use? The one answer, read from a program's top-level statements."""

import ast
import functools
import posixpath
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

# The name under which a file defines itself, as a whole program. It uses every statement.
PROGRAM = "the program"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_CHANGING = """
    append appendleft extend insert add update setdefault pop popleft popitem remove discard clear
    sort reverse
"""
_REMEMBERED = 2000
# The import statements of each file of a program.
_Imports = Mapping[str, Sequence[ast.AST]]
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def needed(body: Sequence[ast.stmt], names: Collection[str], file: str = "") -> list[ast.stmt]:
    """Return the top-level statements that define the names, in `file` or any, and all that those
    use.
    """
    if PROGRAM in names:
        return list(body)
    binders: dict[tuple[str, str], list[ast.stmt]] = {}
    imports: dict[str, list[ast.AST]] = {}
    homes: dict[ast.stmt, str] = {}
    home = ""
    for statement in body:
        home = homes[statement] = file_of(statement) or home  # an edit's own statement has none
        imports.setdefault(home, [])
        if not is_main_block(statement):
            for name, is_definition in _bindings(statement):
                # A later `board = ...` is test code; a later `def` replaces the earlier one.
                if is_definition or (home, name) not in binders:
                    binders.setdefault((home, name), []).append(statement)
    has_several = len(imports) > 1
    for node, home in homes.items() if has_several else ():
        imports[home] += _imports_in(node)

    found: dict[ast.stmt, None] = {}
    wanted = [(home, name) for name in names for home in imports if file in ("", home)]
    met = set()
    while wanted:
        if (key := wanted.pop()) in met:
            continue
        met.add(key)
        home, name = key
        wanted += _imported_as(name, home, imports) if home in imports else ()
        for statement in binders.get(key, ()):
            if statement not in found:
                found[statement] = None
                wanted += ((home, read) for read in sorted(globals_read(statement)))
                wanted += _through_modules(statement, home, imports) if has_several else ()
    return list(found)


@functools.lru_cache(maxsize=_REMEMBERED)
def _imports_in(statement: ast.stmt) -> tuple[ast.AST, ...]:
    return tuple(node for node in ast.walk(statement) if isinstance(node, IMPORTS))


def file_of(statement: ast.AST) -> str:
    """Return the file that a top-level statement of a program stands in."""
    return str(getattr(statement, "file", ""))


def homes_in(body: Sequence[ast.stmt]) -> dict[str, str]:
    """Map each function and class to the first file that defines it."""
    return {node.name: file_of(node) for node in reversed(body) if isinstance(node, DEFINITIONS)}


def _file_named(module: str, level: int, home: str, files: Collection[str]) -> str:
    """Return the file that an import in `home` means, if it is one of these.

    `level` counts the import's leading dots. Without any, Python may search any folder.
    """
    steps = [posixpath.dirname(home), *[".."] * (level - 1)] if level else []
    stem = posixpath.normpath(posixpath.join("", *steps, *module.split(".")))
    paths = (f"{stem}/__init__.py", f"{stem}.py")
    if found := next((path for path in paths if path in files), ""):
        return found
    if level or module.partition(".")[0] in sys.stdlib_module_names:
        return ""
    deeper = (file for file in files if file.endswith((f"/{paths[0]}", f"/{paths[1]}")))
    return min(deeper, key=lambda file: file.count("/"), default="")


def _modules_named(node: ast.AST) -> Iterator[tuple[str, str, int]]:
    """Yield each name that an import binds, the module that this may be, and its level."""
    match node:
        case ast.Import(names):
            yield from ((alias.asname or alias.name, alias.name, 0) for alias in names)
        case ast.ImportFrom(module, names, level):
            for alias in names:
                yield alias.asname or alias.name, f"{module or ''}.{alias.name}".lstrip("."), level


def _source_of(node: ast.ImportFrom, home: str, files: Collection[str]) -> str:
    return _file_named(node.module or "", node.level, home, files)


def files_imported(statement: ast.stmt, files: Collection[str]) -> set[str]:
    """Return those of the files that a top-level statement imports, at any depth."""
    found, home = set(), file_of(statement)
    for node in ast.walk(statement):
        found |= {_file_named(name, level, home, files) for _, name, level in _modules_named(node)}
        if isinstance(node, ast.ImportFrom):
            found.add(_source_of(node, home, files))
    return found - {""}


def _imported_as(name: str, home: str, imports: _Imports) -> Iterator[tuple[str, str]]:
    """Yield the file and name that `from ... import` may have made this name of."""
    for node in imports[home]:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name) in (name, "*"):
                    yield _source_of(node, home, imports), name if alias.name == "*" else alias.name


def _through_modules(
    statement: ast.stmt, home: str, imports: _Imports
) -> Iterator[tuple[str, str]]:
    """Yield the file and name of each thing that it reaches as `shapes.area`, or imports itself."""
    named = (found for node in imports[home] for found in _modules_named(node))
    modules = {name: (module, level) for name, module, level in named}
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(owner, name):
                first, dot, rest = _dotted(owner).partition(".")
                is_imported = any(bound.partition(".")[0] == first for bound in modules)
                if first and is_imported:
                    module, level = modules.get(first, (first, 0))
                    yield _file_named(module + dot + rest, level, home, imports), name
            case ast.ImportFrom(_, names):
                yield from ((_source_of(node, home, imports), alias.name) for alias in names)


def _dotted(node: ast.AST) -> str:
    """Return `shop.prices` as that text. Of any other expression, the first name is missing."""
    steps = []
    while isinstance(node, ast.Attribute):
        steps.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(steps)])


def imported(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Return the statements that must stay for one file's `from ... import` of another to work."""
    files = dict.fromkeys(map(file_of, body))
    wanted: dict[str, list[str]] = {}
    for node in body:
        if isinstance(node, ast.ImportFrom) and (file := _source_of(node, file_of(node), files)):
            wanted.setdefault(file, []).extend(alias.name for alias in node.names)
    return [statement for file, names in wanted.items() for statement in needed(body, names, file)]


def bound_by(statement: ast.AST) -> set[str]:
    """Return the names that the statement gives a value in its own scope."""
    return {name for name, _ in _bindings(statement)}


@functools.lru_cache(maxsize=_REMEMBERED)  # the versions of a program share most of their nodes
def globals_read(node: ast.AST) -> frozenset[str]:
    """Return the top-level and built-in names that the node reads, or declares `global`."""
    return frozenset(_read(node, frozenset()))


def _read(node: ast.AST, local: frozenset[str]) -> set[str]:
    read: set[str] = set()
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, ast.Name):
            if isinstance(current.ctx, ast.Load) and current.id not in local:
                read.add(current.id)
        elif isinstance(current, ast.Global):
            read.update(current.names)
        elif isinstance(current, (*_FUNCTIONS, *_COMPREHENSIONS)):
            inner = local | _locals_of(current)
            for child in ast.iter_child_nodes(current):
                read |= _read(child, local if isinstance(child, ast.arguments) else inner)
        else:
            pending += ast.iter_child_nodes(current)
    return read


def nodes_in(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def words_in(statements: Iterable[ast.AST]) -> set[str]:
    """Return every name, attribute and module mentioned. A dotted name counts by each part."""
    words = set()
    for node in nodes_in(statements):
        for field in ("id", "attr", "name", "module"):
            if isinstance(word := getattr(node, field, None), str):
                words.update(word.split("."))
    return words


def modules_in(statements: Iterable[ast.AST]) -> set[str]:
    """Return the top-level modules that the statements import, at any depth."""
    modules: set[str] = set()
    for node in nodes_in(statements):
        if isinstance(node, ast.Import):
            modules.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules.add((node.module or "").partition(".")[0])
    return modules


def dotted_imports(statements: Iterable[ast.AST]) -> list[str]:
    """Return the full name of each import: "scipy.stats" for `from scipy import stats`."""
    names = []
    for node in nodes_in(statements):
        if isinstance(node, IMPORTS):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [(module + alias.name).removesuffix(".*") for alias in node.names]
    return list(dict.fromkeys(names))


def changes_in(definition: ast.AST, names: Collection[str]) -> bool:
    """Tell whether a function or class changes what one of these names holds."""
    if not isinstance(definition, DEFINITIONS):
        return False
    for function in ast.walk(definition):
        if isinstance(function, ast.FunctionDef):
            declared = [node for node in ast.walk(function) if isinstance(node, ast.Global)]
            if declared or changed_by(function) & set(names) - _locals_of(function):
                return True
    return False


def changed_by(function: ast.AST) -> set[str]:
    """Return the names through which it changes an object, as in `self.items.append(item)`."""
    names = set()
    for node in ast.walk(function):
        match node:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                target: ast.AST = node
            case ast.Call(ast.Attribute(owner, method)) if method in _CHANGING.split():
                target = owner
            case _:
                continue
        while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def is_main_block(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def _bindings(statement: ast.AST) -> Iterator[tuple[str, bool]]:
    """Yield each name that the statement binds, and whether a `def` or `class` does so."""
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, DEFINITIONS):
            yield node.name, True
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0], False
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, False
        elif isinstance(node, ast.arg):
            yield node.arg, False
        elif not isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
            pending += ast.iter_child_nodes(node)


def _locals_of(scope: ast.AST) -> set[str]:
    return {name for child in ast.iter_child_nodes(scope) for name in bound_by(child)}
