"""What does this function use? The one answer, read from a program's top-level statements."""

import ast
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence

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
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def needed(body: Sequence[ast.stmt], names: Collection[str], file: str = "") -> list[ast.stmt]:
    """The top-level statements that define the names, in this file or any, and what those use."""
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
        imports[home] += (inner for inner in ast.walk(node) if isinstance(inner, IMPORTS))

    found: dict[ast.stmt, None] = {}
    wanted = [(home, name) for name in names for home in imports if file in ("", home)]
    met = set()
    while wanted:
        if (key := wanted.pop()) in met:
            continue
        met.add(key)
        home, name = key
        wanted += _imported_as(name, imports[home]) if home in imports else ()
        for statement in binders.get(key, ()):
            if statement not in found:
                found[statement] = None
                wanted += ((home, read) for read in sorted(globals_read(statement)))
                wanted += _through_modules(statement, imports[home]) if has_several else ()
    return list(found)


def file_of(statement: ast.AST) -> str:
    """Of a top-level statement of a program."""
    return str(getattr(statement, "file", ""))


def homes_in(body: Sequence[ast.stmt]) -> dict[str, str]:
    """For each function and class, the first file that defines it."""
    return {it.name: file_of(it) for it in reversed(body) if isinstance(it, DEFINITIONS)}


def _imported_as(name: str, imports: Sequence[ast.AST]) -> Iterator[tuple[str, str]]:
    """The file and name that `from ... import` may have made this name of."""
    for node in imports:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name) in (name, "*"):
                    yield f"{node.module}.py", name if alias.name == "*" else alias.name


def _through_modules(statement: ast.stmt, imports: Sequence[ast.AST]) -> Iterator[tuple[str, str]]:
    """The file and name of each thing that it reaches as `shapes.area`, or imports itself."""
    aliases = (alias for node in imports if isinstance(node, ast.Import) for alias in node.names)
    modules = {alias.asname or alias.name: alias.name for alias in aliases}
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in modules:
                yield f"{modules[owner]}.py", name
            case ast.ImportFrom(module, names):
                yield from ((f"{module}.py", alias.name) for alias in names)


def imported(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """What must stay for one file's `from ... import` of another to work."""
    files = set(map(file_of, body))
    return [
        statement
        for node in body
        if isinstance(node, ast.ImportFrom) and f"{node.module}.py" in files
        for statement in needed(body, [alias.name for alias in node.names], f"{node.module}.py")
    ]


def bound_by(statement: ast.AST) -> set[str]:
    """The names that it gives a value in its own scope."""
    return {name for name, _ in _bindings(statement)}


@functools.lru_cache(maxsize=_REMEMBERED)  # the versions of a program share most of their nodes
def globals_read(node: ast.AST) -> frozenset[str]:
    """The top-level and built-in names that it reads, or declares `global`."""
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
    """Every name, attribute and module that they mention. A dotted name counts by each part."""
    words = set()
    for node in nodes_in(statements):
        for field in ("id", "attr", "name", "module"):
            if isinstance(word := getattr(node, field, None), str):
                words.update(word.split("."))
    return words


def modules_in(statements: Iterable[ast.AST]) -> set[str]:
    """The top-level modules that they import, at any depth."""
    modules: set[str] = set()
    for node in nodes_in(statements):
        if isinstance(node, ast.Import):
            modules.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            modules.add((node.module or "").partition(".")[0])
    return modules


def dotted_imports(statements: Iterable[ast.AST]) -> list[str]:
    """In full, all that they import: "scipy.stats" for `from scipy import stats`."""
    names = []
    for node in nodes_in(statements):
        if isinstance(node, IMPORTS):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names += [(module + alias.name).removesuffix(".*") for alias in node.names]
    return list(dict.fromkeys(names))


def changes_in(definition: ast.AST, names: Collection[str]) -> bool:
    """Whether a function or class in it changes what one of these names holds."""
    if not isinstance(definition, DEFINITIONS):
        return False
    for function in ast.walk(definition):
        if isinstance(function, ast.FunctionDef):
            declared = [it for it in ast.walk(function) if isinstance(it, ast.Global)]
            if declared or changed_by(function) & set(names) - _locals_of(function):
                return True
    return False


def changed_by(function: ast.AST) -> set[str]:
    """The names through which it changes an object, as in `self.items.append(item)`."""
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
    """Each name, and whether a `def` or `class` binds it."""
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
