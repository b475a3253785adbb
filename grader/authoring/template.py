"""Derive the students' file from the reference by cutting the solutions out."""

import ast
import itertools
import re
from collections.abc import Collection, Sequence

from grader.assignment.assignment import Assignment
from grader.authoring.deriving.sources.classes import is_given, own_fields, public_methods
from grader.authoring.deriving.sources.reach import obstacle
from grader.authoring.formats import markers
from grader.core.arguments import Start
from grader.core.errors import InputError
from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line, promises
from grader.core.uses import DEFINITIONS, IMPORTS, bound_by, file_of, globals_read, needed

Definition = ast.FunctionDef | ast.ClassDef
_TO_DO = "# Write your code here, in place of the next line."


def make_templates(assignment: Assignment, reference: Sources) -> dict[str, str]:
    """Return the template of each of the reference's files, by name."""
    functions = {part.function for part in assignment.parts if part.start != Start.RUN}
    defined = [node for node in reference.body if isinstance(node, Definition)]
    if missing := functions - {node.name for node in defined}:
        raise InputError(f"the reference needs a top-level `def {min(missing)}`")
    has_a_program = len(functions) < len(assignment.parts)
    files = [*reference.files, *assignment.setup.given]

    def is_to_write(definition: Definition) -> bool:
        """What could not be made a Part is still the students' to write."""
        name, file = definition.name, file_of(definition)
        if name in functions:
            return assignment.setup.home_of(name) == file
        return name[0] != "_" and bool(obstacle(needed(reference.body, [name], file), files))

    templates = {}
    for name, text, _ in reference.sections:
        if markers.has_markers(text):
            templates[name] = markers.without_solutions(text)
            continue
        own = {node.name for node in defined if file_of(node) == name and is_to_write(node)}
        templates[name] = _template(
            assignment, text, own, has_a_program and name == assignment.file_name
        )
    return templates


def _template(assignment: Assignment, reference: str, functions: set[str], is_program: bool) -> str:
    """Cut a file down to each Part's parameters and docstring, and the main block's helpers."""
    lines = reference.split("\n")
    tree = ast.parse(reference)
    stubs = [node for node in tree.body if isinstance(node, Definition) and node.name in functions]
    rest = [node for node in tree.body if node not in stubs]
    described = " ".join(filter(None, (ast.get_docstring(node) for node in (tree, *stubs))))
    mentioned = {word for word in re.findall(r"\w+", described) if word.isupper()}
    mentioned |= set(assignment.settings.keep)
    kept = [
        node for node in rest if is_given(node) or _defines(node) & mentioned or not _defines(node)
    ]
    if is_program:  # then the code outside the functions is a solution too
        kept = [node for node in kept if _defines(node) or _is_preamble(node)]
    pieces = {stub: _stub(stub, lines) for stub in stubs}
    in_stubs = _reads([ast.parse(piece) for piece in pieces.values()])
    while more := [
        node for node in rest if node not in kept and _defines(node) & (in_stubs | _reads(kept))
    ]:
        kept += more

    header = "\n".join(f"# {line}" for line in assignment.settings.header)
    text, end, spacious = header, 0, False
    for statement in tree.body:
        first = first_line(statement) - 1
        comments = itertools.takewhile(lambda line: line.startswith("#"), lines[end:first][::-1])
        start = first - len(list(comments))
        end = last_line(statement)
        if isinstance(statement, Definition) and statement in stubs:
            piece = pieces[statement]
        elif statement in kept:
            piece = "\n".join(lines[first if start == 0 and header else start : end])
        else:
            continue
        block = isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.If)
        gap = 3 if block or spacious else 1 if text != header and lines[start - 1] else 2
        text, spacious = text + "\n" * gap + piece, block
    if is_program:
        text += "\n\n# Write your program here."
    return text.lstrip("\n") + "\n"


def bare_template(
    text: str, names: Collection[str], words: Collection[str] | None, imports: Sequence[str] = ()
) -> str:
    """Keep only what tests ask for by name: all else, a constant too, may be part of the solution.

    Where `words` are given, a class keeps just the methods among them. The lines of `imports` stay.
    """
    lines, tree, pieces = text.split("\n"), ast.parse(text), dict[str, str]()
    for statement in tree.body:
        if isinstance(statement, ast.ClassDef) and statement.name in names and is_given(statement):
            pieces[statement.name] = "\n".join(
                lines[first_line(statement) - 1 : last_line(statement)]
            )
        elif isinstance(statement, Definition) and statement.name in names:
            if isinstance(statement, ast.ClassDef):
                asked = [
                    member for member in statement.body if _is_asked_for(member, statement, words)
                ]
                statement.body = asked or [ast.copy_location(ast.Pass(), statement.body[0])]
            pieces[statement.name] = _stub(statement, lines)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            pieces |= {
                name: f"{name} = ..." for name in sorted(bound_by(statement)) if name in names
            }
    read = _reads([ast.parse(piece) for piece in pieces.values()]) - set(pieces)
    opening = [_as_written(node, lines) for node in tree.body[:1] if ast.get_docstring(tree)]
    opening += ["\n".join(imports)] if imports else []
    for statement in (node for node in tree.body if bound_by(node) & read):
        is_an_import = isinstance(statement, IMPORTS)
        is_a_base = isinstance(statement, ast.ClassDef)
        blank = [
            f"class {name}:\n    pass" if is_a_base else f"{name} = ..."
            for name in sorted(bound_by(statement))
        ]
        opening += [ast.unparse(statement)] if is_an_import else blank
    return "\n\n\n".join(filter(None, ["\n\n".join(opening), *pieces.values()])) + "\n"


def _is_asked_for(member: ast.stmt, owner: ast.ClassDef, words: Collection[str] | None) -> bool:
    if isinstance(member, ast.FunctionDef):
        return words is None or member.name in words or member.name.endswith("__")
    return member in own_fields(owner) or (member is owner.body[0] and _is_preamble(member))


def _is_preamble(statement: ast.stmt) -> bool:
    text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return text or isinstance(statement, IMPORTS)


def _stub(definition: Definition, lines: list[str]) -> str:
    """Return the heading and docstring, then the promises or a stub of each public method."""
    first = definition.body[0]
    outer, indent = (re.split(r"\S", lines[node.lineno - 1])[0] for node in (definition, first))
    indent = indent if first.lineno > definition.lineno else outer + "    "
    described = []
    if ast.get_docstring(definition) is not None:
        described.append(indent + _as_written(first, lines))
    marks = [f"{outer}@{ast.unparse(decorator)}" for decorator in definition.decorator_list]
    if isinstance(definition, ast.ClassDef):
        bases = ", ".join(base for base in map(ast.unparse, definition.bases) if base[0] != "_")
        heading = f"class {definition.name}({bases}):" if bases else f"class {definition.name}:"
        opening = "\n".join([*marks, heading, *described])
        gap = "\n\n" if described else "\n"
        return opening + gap + "\n\n".join(_members(definition, lines, indent))
    # Annotations go too: they would tie a beginner's file to names that it may not import.
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    heading = f"{outer}def {definition.name}({ast.unparse(definition.args)}):"
    promised = [
        f"# You may count on this: {ast.unparse(promise.test)}" for promise in promises(definition)
    ]
    body = [indent + line for line in (*promised, _TO_DO, "return None")]
    return "\n".join([*(marks if outer else ()), heading, *described, *body])


def _members(definition: ast.ClassDef, lines: list[str], indent: str) -> list[str]:
    """Return a class's constants, fields and methods' stubs. If it has only fields, they are the
    task.
    """
    declared = [
        member for member in definition.body if isinstance(member, ast.Assign | ast.AnnAssign)
    ]
    fields = own_fields(definition)
    to_write = [] if public_methods(definition, {}) else fields
    given = [
        member
        for member in declared
        if member in fields or any(name[0] != "_" for name in bound_by(member))
    ]
    methods = [member for member in definition.body if isinstance(member, ast.FunctionDef)]
    # A line such as `name = property(get_name)` cannot stand above the methods that it names.
    given = [
        member
        for member in given
        if globals_read(member).isdisjoint(method.name for method in methods)
    ]
    head = [_as_written(member, lines) for member in given if member not in to_write]
    if to_write:
        names = ", ".join(ast.unparse(field.target) for field in to_write)
        head += [f"# Its fields, in this order: {names}.", _TO_DO, "pass"]
    stubs = [
        _stub(method, lines)
        for method in methods
        if method.name[0] != "_" or method.name.endswith("__")
    ]
    if not (head or stubs):
        head = [_TO_DO, "pass"]
    return ["\n".join(indent + line for line in head), *stubs] if head else stubs


def _as_written(statement: ast.stmt, lines: list[str]) -> str:
    return ast.get_source_segment("\n".join(lines), statement) or ""


def _defines(statement: ast.stmt) -> set[str]:
    """Return the names that a helper or constant provides, and none for code that must stay."""
    if isinstance(statement, (*DEFINITIONS, ast.Assign, ast.AnnAssign, ast.AugAssign)):
        return bound_by(statement) or set(globals_read(statement))
    return set()


def _reads(nodes: Sequence[ast.AST]) -> set[str]:
    return {name for node in nodes for name in globals_read(node)}
