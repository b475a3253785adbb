"""Derive the students' files from the reference by cutting the solutions out.

An assignment with tests also gets its instructions here, where the author has given none.
"""

import ast
import itertools
import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from grader.assignment.assignment import Assignment
from grader.assignment.checks_file import Checks
from grader.assignment.course_tests import TESTS, Plan
from grader.assignment.settings import Settings
from grader.authoring.deriving.sources.classes import is_given, own_fields, public_methods
from grader.authoring.deriving.sources.reach import obstacle
from grader.authoring.formats import doctests, markers, nbgraders, notebooks, otter_masters, otters
from grader.authoring.formats.notebooks import Cell, Notebook, text_of, with_text
from grader.authoring.public_copy import Subset
from grader.authoring.trying import Trial, taken_from
from grader.core.arguments import Start
from grader.core.errors import InputError
from grader.core.imports import module_name
from grader.core.printable import in_figures
from grader.core.record import total
from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line, parse, promises, replaced
from grader.core.uses import DEFINITIONS, IMPORTS, PROGRAM, bound_by, file_of, globals_read, needed
from grader.submission.intake.notebooks import as_python

Definition = ast.FunctionDef | ast.ClassDef
_TO_DO = "# Write your code here, in place of the next line."

_PLACEHOLDER = "_Type your answer here, replacing this text._"
_OTTERS_OWN = re.compile(r"(?m)^(grader|ok)\b")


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


def templates_for(
    folder: Path, settings: Settings, trial: Trial, plan: Plan, public: Subset, checks: Checks
) -> dict[str, bytes]:
    files, whole = {}, folder / "reference" / TESTS
    tests = "\n".join(path.read_text("utf-8", "replace") for path in whole.rglob("*.py"))
    words = set(re.findall(r"\w+", tests))
    listing = json.loads((whole / "doctest.json").read_bytes()) if "doctest" in plan.files else {}
    shown = json.loads(public.project.get("doctest.json", b"{}"))
    words |= set(re.findall(r"\w+", json.dumps(listing).replace("\\n", " ")))
    hidden = [text for name, (_, text, *_) in listing.items() if name not in shown]
    for name in trial.file_names:
        notebook = name.removesuffix(".py") + ".ipynb"
        if notebook in settings.handed_out:
            made = _notebook(folder / "reference" / notebook, whole, plan, public, checks)
            files[notebook] = notebooks.dumps(made)
        elif not {name, notebook} & set(settings.starter):
            text = doctests.without_examples(trial.source.text_of(name), hidden)
            wanted = [key for key in plan.names if key != PROGRAM or plan.names[key] == name]
            passed_on = _passed_on(trial, name, plan, taken_from(name, tests))
            files[name] = _python(text, wanted, words, passed_on).encode()
    if not settings.handout:
        hands_in = [*settings.modules, handed_in_as(trial), *settings.own_data]
        lines = _instructions(settings.title, hands_in, checks)
        files["INSTRUCTIONS.md"] = "".join(f"{line}\n" for line in lines).encode()
    return files


def handed_in_as(trial: Trial) -> str:
    """Return the path of the main file, or of the notebook that stands for it."""
    name = trial.file_names[-1]
    return name.removesuffix(".py") + ".ipynb" if trial.solution.files[0].cells else name


def _passed_on(trial: Trial, file: str, plan: Plan, taken: Collection[str]) -> list[str]:
    """Return the file's imports of what tests take from it, and another of the files defines."""
    modules = {step for name in trial.file_names for step in module_name(name).split(".")}
    lines = []
    for statement in trial.source.body_of(file):
        if not isinstance(statement, ast.ImportFrom):
            continue
        is_own = statement.level or str(statement.module).partition(".")[0] in modules
        names = [
            alias
            for alias in statement.names
            if alias.name == "*"
            or ((alias.asname or alias.name) in taken and alias.name in (*plan.names, *modules))
        ]
        if is_own and names and taken:
            lines.append(ast.unparse(replaced(statement, names=names)))
    return lines


def left_whole(settings: Settings, trial: Trial, plan: Plan) -> Iterator[str]:
    """Yield the tested definitions that students get as they are, for want of markers in them."""
    for name in trial.file_names if not settings.starter else ():
        if markers.has_markers(trial.source.text_of(name)):
            for statement in trial.source.body_of(name):
                text = "\n".join(
                    trial.source.lines[max(0, statement.lineno - 2) : statement.end_lineno]
                )
                if (
                    isinstance(statement, DEFINITIONS)
                    and statement.name in plan.names
                    and not markers.has_markers(text)
                ):
                    yield statement.name


def _python(text: str, names: Collection[str], words: Collection[str], imports: list[str]) -> str:
    if markers.has_markers(text):
        return markers.without_solutions(text)
    template = bare_template(text, names, words, imports)
    if PROGRAM in names:
        template += "\n\n# Write your program here.\n"
    return template.lstrip("\n").replace("\n\n\n\n", "\n\n\n")


def _notebook(path: Path, whole: Path, plan: Plan, public: Subset, checks: Checks) -> Notebook:
    """Return the students' notebook. `whole` is the folder of all tests."""

    def listing(name: str) -> dict[str, Any]:
        return dict(json.loads((whole / name).read_bytes())) if name in plan.test_files else {}

    if otter_masters.is_a_master(notebook := notebooks.read(path)):
        included = listing(otters.LISTING).get("", {}).get("included") or {}
        hidden = {row.test for row in checks.rows if row.visibility != "visible"}
        return otter_masters.Master(path, included).for_students(hidden)
    if nbgraders.is_a_source(notebook):
        shown = json.loads(public.project.get("nbgrader.json", b"{}"))
        return nbgraders.for_students(path, listing("nbgrader.json"), shown)
    tests = json.loads(public.project.get(otters.LISTING, b"{}"))
    metadata = {"otter": otters.metadata_for(tests)} if "otter" in plan.files else {}
    return notebooks.with_cells(notebook, _emptied(notebook["cells"], plan.names), **metadata)


def _emptied(cells: list[Cell], names: Collection[str]) -> Iterator[Cell]:
    """Yield the cells without their solutions.

    Without markers, any code may be a solution, and so may the text within a question.
    """
    has_markers, is_inside = any(markers.has_markers(text_of(other)) for other in cells), False
    for cell in cells:
        text = text_of(cell)
        if cell["cell_type"] != "code":
            marks = re.findall(r"<!--\s*(BEGIN|END) QUESTION", text)
            text = _PLACEHOLDER if is_inside and not marks else text
            is_inside = marks[-1] == "BEGIN" if marks else is_inside
            text = markers.without_regions(text, "SOLUTION", [_PLACEHOLDER])
        elif has_markers:
            text = markers.without_solutions(text)
        elif not _only_prepares(code := as_python(text)[0]):
            text = (
                bare_template(code, names, None).strip() if parse(code) else ""
            ) or "# Write your code here."
        yield with_text(cell, text)


def _only_prepares(code: str) -> bool:
    """Tell whether the code only imports, or calls otter."""
    lines, tree = code.split("\n"), parse(code)
    return bool(tree and tree.body) and all(
        isinstance(statement, IMPORTS) or _OTTERS_OWN.match(lines[statement.lineno - 1])
        for statement in (tree.body if tree else ())
    )


def _instructions(title: str, files: list[str], checks: Checks) -> Iterator[str]:
    named = " and ".join(f"`{file}`" for file in files)
    yield from (
        f"# {title}",
        "",
        f"Fill in {named}.",
        "",
        "| Part | Check | Points |",
        "|---|---|---|",
    )
    for part, rows in checks.parts:
        listed = [
            (row.title, row.points)
            for row in rows
            if row.visibility == "visible" and (row.points or not row.is_added)
        ]
        if hidden := [
            row.points
            for row in rows
            if row.visibility != "visible" and not (row.is_added and not row.points)
        ]:
            listed.append(("Hidden tests", total(hidden)))
        yield from (_row(part, *entry) for entry in listed)
    yield from (_row(entry.item, "Marked by hand", entry.points) for entry in checks.manual)
    yield _row(
        "Total",
        "",
        total([*(row.points for row in checks.rows), *(entry.points for entry in checks.manual)]),
    )


def _row(part: str, check: str, points: float) -> str:
    cells = (re.sub(r"([\\|*<\[])", r"\\\1", text) for text in (part, check))
    return f"| {' | '.join(cells)} | {in_figures(points)} |"
