"""What does this function use? The one answer, read from a file's top-level statements."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.sections import MARK

# The name under which a file defines itself, as a whole program. It uses every statement.
PROGRAM = "the program"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_CHANGING = """
    append appendleft extend insert add update setdefault pop popleft popitem remove discard clear
    sort reverse
"""
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def needed(body: Sequence[ast.stmt], names: Collection[str]) -> list[ast.stmt]:
    """The top-level statements that define the names, and whatever those use."""
    if PROGRAM in names:
        return list(body)
    binders: dict[str, list[ast.stmt]] = {}
    in_this_file: set[str] = set()
    for statement in body:
        if starts_a_file(statement):
            in_this_file.clear()
        elif not is_main_block(statement):
            for name, is_definition in _bindings(statement):
                # A later `board = ...` is test code; a later `def` replaces the earlier one.
                if is_definition or name not in in_this_file:
                    binders.setdefault(name, []).append(statement)
                in_this_file.add(name)
    has_several = any(map(starts_a_file, body))
    found: dict[ast.stmt, None] = {}
    wanted = list(names)
    while wanted:
        for statement in binders.pop(wanted.pop(), ()):
            if statement not in found:
                found[statement] = None
                wanted += sorted(globals_read(statement))
                wanted += _from_other_files(statement, body) if has_several else ()
    return list(found)


def _from_other_files(statement: ast.stmt, body: Sequence[ast.stmt]) -> list[str]:
    """The names that it reaches as `shapes.area`, or imports under another."""
    modules = {name for it in body if isinstance(it, ast.Import) for name in bound_by(it)}
    names = []
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ast.Name(owner), name) if owner in modules:
                names.append(name)
            case ast.alias(name, str()):
                names.append(name)
    return names


def imported(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """In a text of several files, what must stay for their `from ... import` lines to work."""
    if not any(map(starts_a_file, body)):
        return []
    return needed(body, words_in(it for it in body if isinstance(it, ast.ImportFrom)))


def bound_by(statement: ast.AST) -> set[str]:
    """The names that it gives a value in its own scope."""
    return {name for name, _ in _bindings(statement)}


def globals_read(node: ast.AST, local: frozenset[str] = frozenset()) -> set[str]:
    """The top-level and built-in names that it reads, or declares `global`."""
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
                read |= globals_read(child, local if isinstance(child, ast.arguments) else inner)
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


def starts_a_file(statement: ast.AST) -> bool:
    """In a text of several files."""
    return isinstance(statement, ast.Import) and statement.names[0].name.startswith(MARK)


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
