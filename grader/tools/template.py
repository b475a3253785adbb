"""Derive the students' file from the reference by cutting the solutions out."""

import ast
import itertools

from grader.authoring.assignment import Assignment
from grader.errors import InputError
from grader.syntax import first_line, last_line

_TO_DO = "    # Write your code here, in place of the next line.\n    return None"


def make_template(assignment: Assignment, reference: str) -> str:
    """Each Part keeps its parameters and docstring. Helpers go, unless the main block uses them."""
    lines = reference.split("\n")
    tree = ast.parse(reference)
    functions = {part.function for part in assignment.parts}
    stubs = [it for it in tree.body if isinstance(it, ast.FunctionDef) and it.name in functions]
    if missing := functions - {stub.name for stub in stubs}:
        raise InputError(f"the reference needs a top-level `def {min(missing)}`")
    rest = [it for it in tree.body if it not in stubs]
    kept = [it for it in rest if not _defines(it)]
    while more := [it for it in rest if it not in kept and _defines(it) & _reads(kept)]:
        kept += more

    header = "\n".join(f"# {line}" for line in assignment.settings.header)
    text, end, spacious = header, 0, False
    for statement in tree.body:
        first = first_line(statement) - 1
        comments = itertools.takewhile(lambda line: line.startswith("#"), lines[end:first][::-1])
        start = first - len(list(comments))
        end = last_line(statement)
        if isinstance(statement, ast.FunctionDef) and statement in stubs:
            piece = _stub(statement, lines)
        elif statement in kept:
            piece = "\n".join(lines[first if start == 0 and header else start : end])
        else:
            continue
        block = isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.If)
        gap = 3 if block or spacious else 1 if text != header and lines[start - 1] else 2
        text, spacious = text + "\n" * gap + piece, block
    return text.lstrip("\n") + "\n"


def _stub(function: ast.FunctionDef, lines: list[str]) -> str:
    # Annotations go too: they would tie a beginner's file to names that it may not import.
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    if ast.get_docstring(function) is None:
        raise InputError(f"the reference's {function.name} needs a docstring for the template")
    docstring = function.body[0]
    described = "\n".join(lines[docstring.lineno - 1 : docstring.end_lineno])
    to_do = _TO_DO.replace("    ", lines[docstring.lineno - 1][: docstring.col_offset])
    return f"def {function.name}({ast.unparse(function.args)}):\n{described}\n{to_do}"


def _defines(statement: ast.stmt) -> set[str]:
    """The names that a helper, constant or import provides. Empty for code that must stay."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            targets = getattr(statement, "targets", None) or [statement.target]  # type: ignore[union-attr]
            return _reads(targets)
    return set()


def _reads(nodes: list[ast.stmt]) -> set[str]:
    return {it.id for node in nodes for it in ast.walk(node) if isinstance(it, ast.Name)}
