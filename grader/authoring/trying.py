"""Run a course's tests on its solution or changed versions of it, and find the names they want."""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.assignment.course_tests import Plan
from grader.assignment.settings import read_bytes, read_text
from grader.authoring.formats import notebooks, otter_masters
from grader.core.errors import InputError
from grader.core.imports import module_name
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.uses import DEFINITIONS, PROGRAM, bound_by, file_of
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Setup
from grader.sandbox.runner.sessions import Result, Session
from grader.scoring.jobs import jobs_for
from grader.scoring.testing import run_jobs, share_of
from grader.submission.intake import SourceFile, Submission, read_notebook
from grader.submission.loading.cells import without_unreadable_cells

Project = Mapping[str, bytes]
# Before they have been timed, a test has ten times this many seconds, and so has a notebook's
# cell or a command.
_PATIENCE, _PATIENCE_WITH_LONG_STEPS = 2, 12


class Trial:
    """Runs a course's tests on the solution.

    `given` has the modules that are handed out, and `data` the data files. `source` has those
    modules too.
    """

    def __init__(
        self,
        solution: Submission,
        file_names: Sequence[str],
        given: Mapping[str, str],
        data: Mapping[str, str],
        packages: tuple[str, ...],
    ) -> None:
        self.solution, self.file_names, self.given, self.data = solution, file_names, given, data
        self.packages = packages
        own, _ = without_unreadable_cells(solution.sources(file_names))
        self.source = Sources(Sources.of(given).sections + own.sections, own.own_files)
        self._runner = ConfinedRunner(Setup(file_names[-1], packages=packages))
        self._hanging: dict[str, Result] = {}

    def run(
        self,
        plan: Plan,
        project: Project,
        source: Sources | None = None,
        solution: Submission | None = None,
        **changes: Any,
    ) -> Session:
        """Run the plan's tests, with these `changes` to the fields of each job."""
        jobs = jobs_for(plan, project, self.data, solution or self.solution, source or self.source)
        jobs = [job._replace(known_to_die=self._hanging, **changes) for job in jobs]
        return run_jobs(self._runner, jobs)

    def listed(self, plan: Plan, project: Project) -> Session:
        """Run all the tests that there are, so that each tells of itself."""
        has_long_steps = self.solution.files[0].cells or "command" in plan.files
        patience = _PATIENCE_WITH_LONG_STEPS if has_long_steps else _PATIENCE
        session = self.run(plan, project, only=None, seconds=patience)
        self._hanging = {
            step: result
            for step, result in session.results.items()
            if result.stop and result.stop.kind == "timeout"
        }
        if session.is_forged:
            raise InputError(
                "the tests change their own files, or how a test fails. That is how a student's"
                " forgery is known, so take it out of the tests."
            )
        return session

    def recorded(
        self, plan: Plan, project: Project, variant: str = "", names: Sequence[str] = ()
    ) -> Session:
        settings = {"packages": self.packages, "variant": variant, "names": list(names)}
        return self.run(plan, project, recording=settings, seconds=max(plan.seconds, 1))


def solution_in(
    reference: Path, file_names: Sequence[str], own_data: Iterable[str] = ()
) -> Submission:
    """Read the solution as a student would hand it in: of otter's master, without test cells."""
    files = []
    for name in reversed(file_names):
        if (path := reference / name).exists():
            files.append(SourceFile(name, (text := read_text(path)).encode(), text, name))
            continue
        notebook = notebooks.read(path := path.with_suffix(".ipynb"))
        if otter_masters.is_a_master(notebook):
            notebook = otter_masters.Master(path, included={}).solution()
        files.append(replace(read_notebook(path.name, notebooks.dumps(notebook))[0], role=name))
    others = tuple((name, read_bytes(reference / name)) for name in own_data)
    return Submission(files[0].name, tuple(files), others=others)


def passed_in(session: Session) -> set[str]:
    """Return the tests that passed with all the points that they state."""
    return {
        test
        for test, result in session.results.items()
        if "::" in test and result.passed and share_of(result, result.about.get("points")) >= 1
    }


def reason_for(result: Result) -> str:
    """Say in one line why a test failed."""
    if result.passed and result.score is not None:
        return f"it gives the solution only {result.score:g} points"
    values = f" (expected {result.expected}, got {result.got})" if result.expected else ""
    reason = " ".join(f"{result.message}{values}".split())
    # What a command has printed names its cause last.
    return printable(reason if len(reason) <= 300 else f"{reason[:120]} ... {reason[-175:]}", 300)


def confirm_installed(session: Session, own: Collection[str]) -> None:
    """Stop if the run lacked a package. `own` are the names of the author's modules."""
    for result in session.results.values():
        text = f"{result.message} {result.stop.detail if result.stop else ''}"
        for name in re.findall(r"No module named '(\w+)'", text):
            if name not in own and name not in sys.stdlib_module_names:
                raise InputError(
                    f"the tests or the solution import {name}, which is not installed where"
                    f" grade is. Run: pip install {name.replace('_', '-')}\nIf that is your own"
                    " file, give the solution the name under which the tests import it."
                )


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
