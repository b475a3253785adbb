"""Prove, before an assignment is written, that its tests grade the students' work and no other."""

import ast
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from grader.authoring.formats.python_tests import uses_a_test_framework
from grader.authoring.project import ProvenLayout
from grader.authoring.recipe import Recipe
from grader.authoring.roles import Roles, is_among_the_tests
from grader.authoring.trying import passed_in, text_of_tests
from grader.core.errors import InputError
from grader.core.printable import first_few
from grader.core.sources import Sources
from grader.core.syntax import parse
from grader.core.uses import DEFINITIONS, IMPORTS, bound_by, nodes_in

# Each file that is emptied takes a run of the tests.
_MOST_EMPTIED = 4


def confirm_every_module_has_a_role(layout: ProvenLayout, roles: Roles, recipe: Recipe) -> None:
    """Stop at a module without a role: it could be a solution, and stand in for a student's."""
    root, read = layout.placing.root, layout.session.read or set(layout.project)
    given = set(map(layout.placing.name_of, roles.given))
    students = {name.partition("/")[0] for name in layout.trial.file_names}
    by_package: dict[str, list[str]] = {}
    for name in sorted(read & set(layout.project) - given - set(layout.plan.test_files)):
        is_code = name.endswith(".py") and layout.project[name].strip()
        if is_code and not is_among_the_tests(root / name, recipe):
            top = name.partition("/")[0]
            is_a_package = f"{top}/__init__.py" in layout.project and top not in students
            is_a_package &= not any(file.startswith(f"{top}/") for file in layout.plan.test_files)
            by_package.setdefault(top if is_a_package else name, []).append(name)
    unclear = [
        os.path.relpath(root / top)
        for top, names in by_package.items()
        if not any(uses_a_test_framework(layout.project[name]) for name in names)
    ]
    if unclear:
        first = unclear[0]
        raise InputError(
            f"the tests run {first_few(unclear)}, and no option says whose that is. For each, add"
            " one of these:\n"
            f"  --from {first}    if students write it\n"
            f"  --given {first}   if students get it as it is\n"
            f"  --hidden {first}  if only the tests may see it"
            + "".join(f"\n{note}" for note in imported_files(layout, roles, recipe))
        )


def imported_files(layout: ProvenLayout, roles: Roles, recipe: Recipe) -> Iterator[str]:
    """Yield a note on the files that students write, although --from does not name them."""
    named = [path.resolve() for path in recipe.solutions]
    paths = (path for path in roles.code if not any(map(path.is_relative_to, named)))
    if names := list(map(layout.placing.name_of, paths)):
        yield (
            f"Students must also write what the solution imports: {first_few(names)}. If they get"
            " one as it is, name it with --given."
        )


def fail_when_all_is_emptied(layout: ProvenLayout, tests: Collection[str]) -> bool:
    """Tell whether any of these tests fails once all of the students' files are empty."""
    return _fail_on(layout, tests, dict.fromkeys(_students_files(layout), ""))


def _students_files(layout: ProvenLayout) -> list[str]:
    return [*layout.trial.file_names, *dict(layout.trial.solution.others)]


def idle_files(layout: ProvenLayout, tests: Collection[str]) -> Iterator[str]:
    """Yield a note on the students' files whose emptying costs nothing."""
    names, read = _students_files(layout), layout.session.read
    if len(names) == 1:
        return
    if layout.trial.solution.files[0].cells:  # a notebook is sent, and not read
        read = read | {layout.trial.file_names[-1]}
    is_told = bool(layout.session.read) and not layout.plan.files.keys() & {"check50", "command"}
    unread = [name for name in names if is_told and name not in read]
    tried = [name for name in names if name not in unread]
    if len(tried) > _MOST_EMPTIED:
        words = set(re.findall(r"\w+", text_of_tests(layout.plan, layout.project)))
        tried = [name for name in tried if PurePosixPath(name).stem not in words][:_MOST_EMPTIED]
    if idle := [
        name
        for name in names
        if name in unread or (name in tried and not _fail_on(layout, tests, {name: ""}))
    ]:
        yield (
            f"No test fails if a student leaves this empty: {first_few(idle)}. If students get it"
            " as it is, name it with --given."
        )


def confirm_that_tests_can_fail(layout: ProvenLayout, tests: Collection[str]) -> None:
    """Stop at tests that only print what they find, and so pass any file that they can import."""
    trial = layout.trial
    if (
        not layout.plan.files.keys() <= {"pytest", "unittest", "command"}
        or trial.solution.files[0].cells
    ):
        return
    python: list[str | bytes] = [
        data for name, data in layout.project.items() if name.endswith(".py")
    ]
    trees = filter(None, map(parse, python + list(trial.given.values())))
    emptied = dict.fromkeys(dict(trial.solution.others), "")
    # None may be the right answer.
    gutted = (
        emptied | {name: _gutted(trial.source.body_of(name), answer) for name in trial.file_names}
        for answer in ("None", "'wrong'")
    )
    has_means = "command" in layout.plan.files or any(map(_can_fail, nodes_in(trees)))
    if not has_means or not any(_fail_on(layout, tests, texts) for texts in gutted):
        raise InputError(
            "these tests cannot fail for a wrong answer, so any file that they can import would"
            " earn full marks. If they print their results, give the command that runs them with"
            " --run, and the line that a pass prints with --result-line."
        )


def _fail_on(layout: ProvenLayout, tests: Collection[str], texts: dict[str, str]) -> bool:
    """Run the tests with these texts in the place of the solution's."""
    trial = layout.trial
    sections = (
        section._replace(text=texts.get(section.file, section.text))
        for section in trial.source.sections
    )
    others = tuple((name, b"" if name in texts else data) for name, data in trial.solution.others)
    session = trial.run(
        layout.plan,
        layout.project,
        Sources(tuple(sections)),
        replace(trial.solution, others=others),
        only=list(tests),
        stops_at_a_failure=True,
    )
    return not set(tests) <= passed_in(session)


def _can_fail(node: ast.AST) -> bool:
    """Tell whether this node may fail a test. A call may be a tool's way to, such as a mock's."""
    if isinstance(node, ast.Call):
        name = str(getattr(node.func, "attr", None) or getattr(node.func, "id", "")).lower()
        return any(word in name for word in ("assert", "fail", "raises", "warns", "check", "exit"))
    is_a_framework = isinstance(node, IMPORTS) and "pytest_" in ast.unparse(node)
    return is_a_framework or isinstance(node, ast.Assert | ast.Raise)


def _gutted(body: list[ast.stmt], answer: str, indent: str = "") -> str:
    """Return code with the same names, in which every function and variable gives the answer."""
    lines = []
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            members = _gutted(statement.body, answer, indent + "    ")
            lines += [f"{indent}class {statement.name}:", f"{indent}    pass", members]
        elif isinstance(statement, DEFINITIONS):
            lines.append(f"{indent}def {statement.name}(*arguments, **options): return {answer}")
        elif isinstance(statement, IMPORTS):
            lines.append(indent + ast.unparse(statement))
        else:
            lines += [f"{indent}{name} = {answer}" for name in sorted(bound_by(statement) - {"*"})]
    return "\n".join(lines)
