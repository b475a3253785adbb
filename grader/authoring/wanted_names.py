"""Find the names that a course's tests want of the students' files."""

import ast
import re

from grader.assignment.course_tests import Plan
from grader.authoring.trying import Project
from grader.core.imports import module_name
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, PROGRAM, bound_by, file_of


def text_of_tests(plan: Plan, project: Project) -> str:
    code = (data for name, data in project.items() if name.endswith((".py", *plan.test_files)))
    return b"\n".join(code).decode(errors="replace").replace("\\n", " ")


def wanted_names(source: Sources, plan: Plan, project: Project) -> dict[str, str]:
    """Return each name that the tests want, with the first of the students' files to define it."""
    text = text_of_tests(plan, project)
    words = variables = set(re.findall(r"\w+", text))
    if not plan.files.keys() & {"doctest", "otter", "nbgrader"}:
        variables = {name for file in source.files for name in taken_from(file, text)}
    names: dict[str, str] = {}
    for statement in source.body:
        if isinstance(statement, DEFINITIONS):
            wanted = {statement.name} & words
        else:
            is_a_variable = isinstance(statement, ast.Assign | ast.AnnAssign)
            wanted = bound_by(statement) & variables if is_a_variable else set()
        names |= {name: file_of(statement) for name in sorted(wanted) if name not in names}
    if not names or plan.files.keys() & {"pairs", "check50"}:
        names[PROGRAM] = source.files[-1]
    return names


def taken_from(file: str, text: str) -> set[str]:
    """Return the names that the text imports from this file, or reads through its module."""
    module = re.escape(module_name(file).rpartition(".")[2])
    if re.search(rf"\b{module} import \*", text):
        return set(re.findall(r"\w+", text))
    names = set(re.findall(r"\w+", " ".join(re.findall(rf"\b{module} import (\([^)]*|.*)", text))))
    for alias in (module, *re.findall(rf"\b{module} as (\w+)", text)):
        names.update(re.findall(rf"\b{alias}\.(\w+)", text))
    return names
