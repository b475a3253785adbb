"""Make the template and instructions of an assignment with tests, where the author gave none."""

import ast
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from grader.assignment.checks_file import Checks
from grader.assignment.course_tests import TESTS, Plan
from grader.assignment.settings import Settings
from grader.authoring.formats import doctests, markers, nbgraders, notebooks, otter_masters, otters
from grader.authoring.formats.notebooks import Cell, Notebook, text_of, with_text
from grader.authoring.public_copy import Subset
from grader.authoring.template import bare_template
from grader.authoring.trying import Trial
from grader.authoring.wanted_names import taken_from
from grader.core.imports import module_name
from grader.core.printable import in_figures
from grader.core.record import total
from grader.core.syntax import parse, replaced
from grader.core.uses import DEFINITIONS, IMPORTS, PROGRAM
from grader.submission.intake.notebooks import as_python

_PLACEHOLDER = "_Type your answer here, replacing this text._"
_OTTERS_OWN = re.compile(r"(?m)^(grader|ok)\b")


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
