"""Let pytest and doctest find their own tests, in a confined run on the solution."""

import json
from pathlib import Path

from grader.assignment.course_tests import Plan
from grader.authoring.formats import doctests
from grader.authoring.formats.found import Source
from grader.authoring.trying import Project, Trial


def discovered(source: Source, root: Path, trial: Trial, plan: Plan, project: Project) -> Source:
    """Return the source with the tests that its tool finds.

    Where it finds none, the source stays as it is, and the run of its tests then tells why.
    """
    if source.tool == "pytest" and source.searched:
        folder = Path(*source.searched)
        if not folder.is_relative_to(root):
            return source
        names = [folder.relative_to(root).as_posix()]
        run = plan._replace(files={"pytest": names})
        steps = trial.run(run, project, only=None, seconds=2, only_finds=True).results
        found = [name for step in steps if (name := step.partition("::")[0]) in project]
        files = [root / name for name in found]
        # A folder is a step only if its conftest.py fails.
        broken = {root / step for step in steps}
        files += [file.resolve() for file in source.files if broken & {*file.resolve().parents}]
        return source._replace(files=list(dict.fromkeys(files)) or source.files)
    if source.tool == "doctest" and source.searched:
        project = {**project, "doctest.json": json.dumps(list(source.searched)).encode()}
        run = plan._replace(files={"doctest": ["doctest.json"]})
        steps = trial.run(run, project, only=None, seconds=2, only_finds=True).results
        if all(module in steps and steps[module].passed for module in source.searched):
            docstrings = {module: steps[module].about["found"] for module in source.searched}
            return doctests.with_docstrings(source, docstrings)
    return source
