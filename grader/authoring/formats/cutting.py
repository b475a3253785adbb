"""Cut tests out of Python files, with the helpers and data that only they use."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping

from grader.core.syntax import first_line, parse
from grader.core.uses import DEFINITIONS, nodes_in

# A file, and the first line of a function in it, counting its decorators.
Place = tuple[str, int]
_SETTING_UP = ("setup", "teardown")


def without_functions(
    files: Mapping[str, bytes], places: Collection[Place], dropped: Collection[str]
) -> dict[str, bytes]:
    """Return the files without the functions at these places, and without the `dropped` files.

    One that loses anything also loses its comments.
    """
    trees = {
        name: tree for name, data in files.items() if name not in dropped and (tree := parse(data))
    }
    cut: list[ast.AST] = list(filter(None, (parse(files[name]) for name in dropped)))
    changed: set[str] = set()
    # Those of what has been cut, and the classes that it lay in.
    names: set[str] = set()
    while True:
        words = _words(cut) | names
        unused = words - _words(trees.values())
        doomed = [
            (name, owner, statement)
            for name, tree in trees.items()
            for owner, statement in _statements(tree)
            if (name, first_line(statement)) in places
            or _builds_on(statement, cut)
            or _is_idle(statement, unused)
        ]
        if not doomed:
            break
        for name, owner, statement in doomed:
            vars(owner)["body"] = [other for other in vars(owner)["body"] if other is not statement]
            names.add(getattr(owner, "name", "") if isinstance(owner, ast.ClassDef) else "")
            cut.append(statement)
            changed.add(name)
    kept = {name: data for name, data in files.items() if name not in dropped}
    return kept | {name: _text_of(trees[name]) for name in changed}


def _statements(owner: ast.AST) -> Iterator[tuple[ast.AST, ast.stmt]]:
    """Yield the statements of a file, of its classes, and of the methods that set its tests up."""
    for statement in vars(owner)["body"]:
        yield owner, statement
        if isinstance(statement, ast.ClassDef) or _sets_up(statement):
            yield from _statements(statement)


def _sets_up(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef) and statement.name.lower().startswith(_SETTING_UP)


def _builds_on(statement: ast.stmt, cut: Iterable[ast.AST]) -> bool:
    """Tell whether its decorator names a function that is cut, as one of check50's checks may."""
    gone = {node.name for node in cut if isinstance(node, ast.FunctionDef)}
    marks = (
        decorator
        for decorator in getattr(statement, "decorator_list", ())
        if "check(" in ast.unparse(decorator)
    )
    return any(isinstance(node, ast.Name) and node.id in gone for node in nodes_in(marks))


def _is_idle(statement: ast.stmt, unused: set[str]) -> bool:
    """Tell whether the statement only provides names that nothing uses any more."""
    match statement:
        case ast.ClassDef(name, body=body):
            has_tests = any(_is_a_test(member) for member in body)
            return name in unused and not has_tests and not _inherits_tests(statement)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return name in unused and not (_is_a_test(statement) or _sets_up(statement))
        case ast.Assign(targets):
            provided = {
                _name_of(element)
                for target in targets
                for element in getattr(target, "elts", [target])
            }
        case ast.AnnAssign(target) | ast.AugAssign(target):
            provided = {_name_of(target)}
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            provided = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        case _:
            return False
    return provided <= unused


def _is_a_test(statement: ast.stmt) -> bool:
    if not isinstance(statement, DEFINITIONS):
        return False
    is_a_check = any("check(" in ast.unparse(decorator) for decorator in statement.decorator_list)
    return is_a_check or statement.name.lower().startswith("test")


def _inherits_tests(definition: ast.ClassDef) -> bool:
    return any(not ast.unparse(base).endswith(("TestCase", "object")) for base in definition.bases)


def _name_of(target: ast.expr) -> str:
    if isinstance(target, ast.Subscript):
        return _name_of(target.value)
    return str(getattr(target, "id", None) or getattr(target, "attr", ""))


def _words(trees: Iterable[ast.AST]) -> set[str]:
    """Return the names that the trees read. A parameter or a string may name a fixture."""
    words = set()
    for node in nodes_in(trees):
        match node:
            case ast.Name(word, ast.Load()) | ast.Attribute(_, word, ast.Load()) | ast.arg(word):
                words.add(word)
            case ast.Constant(str(word)):
                words.add(word)
            case ast.ImportFrom(_, aliases):
                words.update(alias.name for alias in aliases if alias.asname)
    return words


def _text_of(tree: ast.Module) -> bytes:
    """Return the code without unused imports, which may name what has gone from another file."""
    used = _words([tree])
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module != "__future__":
            node.names = [
                alias for alias in node.names if (alias.asname or alias.name) in used
            ] or node.names
        if isinstance(node, ast.Module | ast.ClassDef) and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, DEFINITIONS) and not node.body:
            node.body = [ast.Pass()]
    return (ast.unparse(tree) + "\n").encode()
