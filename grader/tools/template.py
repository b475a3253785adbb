"""Derive the students' file from the reference by cutting the solutions out."""

import ast
import itertools
import re

from grader.authoring.assignment import Assignment
from grader.child.calling import PROGRAM
from grader.deriving.mutants import Definition, promises
from grader.deriving.solution import is_given
from grader.errors import InputError
from grader.syntax import first_line, last_line

_TO_DO = "# Write your code here, in place of the next line."


def make_template(assignment: Assignment, reference: str) -> str:
    """Each Part keeps its parameters and docstring. Helpers go, unless the main block uses them."""
    lines = reference.split("\n")
    tree = ast.parse(reference)
    functions = {part.function for part in assignment.parts}
    is_program = PROGRAM in functions
    functions = functions - {PROGRAM}
    stubs = [it for it in tree.body if isinstance(it, Definition) and it.name in functions]
    if missing := functions - {stub.name for stub in stubs}:
        raise InputError(f"the reference needs a top-level `def {min(missing)}`")
    rest = [it for it in tree.body if it not in stubs]
    described = " ".join(filter(None, (ast.get_docstring(it) for it in (tree, *stubs))))
    mentioned = {word for word in re.findall(r"\w+", described) if word.isupper()}
    kept = [it for it in rest if is_given(it) or _defines(it) & mentioned or not _defines(it)]
    if is_program:  # then the code outside the functions is a solution too
        kept = [it for it in kept if _defines(it) or _is_preamble(it)]
    while more := [it for it in rest if it not in kept and _defines(it) & _reads(kept)]:
        kept += more

    header = "\n".join(f"# {line}" for line in assignment.settings.header)
    text, end, spacious = header, 0, False
    for statement in tree.body:
        first = first_line(statement) - 1
        comments = itertools.takewhile(lambda line: line.startswith("#"), lines[end:first][::-1])
        start = first - len(list(comments))
        end = last_line(statement)
        if isinstance(statement, Definition) and statement in stubs:
            piece = _stub(statement, lines)
        elif statement in kept:
            piece = "\n".join(lines[first if start == 0 and header else start : end])
        else:
            continue
        block = isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.If)
        gap = 3 if block or spacious else 1 if text != header and lines[start - 1] else 2
        text, spacious = text + "\n" * gap + piece, block
    return (text + "\n\n# Write your program here." * is_program).lstrip("\n") + "\n"


def _is_preamble(statement: ast.stmt) -> bool:
    text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return text or isinstance(statement, ast.Import | ast.ImportFrom)


def _stub(definition: Definition, lines: list[str]) -> str:
    """The heading and docstring; then the promises, or for a class a stub of each public method."""
    first = definition.body[0]
    outer, indent = (re.split(r"\S", lines[it.lineno - 1])[0] for it in (definition, first))
    indent = indent if first.lineno > definition.lineno else outer + "    "
    has_docstring = ast.get_docstring(definition) is not None
    described = [indent + (ast.get_source_segment("\n".join(lines), first) or "")] * has_docstring
    if isinstance(definition, ast.ClassDef):
        methods = (it for it in definition.body if isinstance(it, ast.FunctionDef))
        own = [_stub(it, lines) for it in methods if it.name[0] != "_" or it.name.endswith("__")]
        bases = ", ".join(it for it in map(ast.unparse, definition.bases) if it[0] != "_")
        heading = f"class {definition.name}{f'({bases})' * bool(bases)}:"
        return "\n\n".join(["\n".join([heading, *described]), *own])
    # Annotations go too: they would tie a beginner's file to names that it may not import.
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    marks = [f"{outer}@{ast.unparse(it)}" for it in definition.decorator_list if outer]
    heading = f"{outer}def {definition.name}({ast.unparse(definition.args)}):"
    promised = [f"# You may count on this: {ast.unparse(it.test)}" for it in promises(definition)]
    body = [indent + line for line in (*promised, _TO_DO, "return None")]
    return "\n".join([*marks, heading, *described, *body])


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
