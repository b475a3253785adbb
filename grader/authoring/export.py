"""The grader and an assignment as files that can grade elsewhere.

They hold the solution only where students' own tests are graded, and are then not public.
"""

import tempfile
from pathlib import Path

from grader.authoring import frozen
from grader.authoring.assignment import PACKAGE
from grader.authoring.suite import Suite, load_suite
from grader.errors import InputError

_FOR_PEOPLE = """
    assignments student_template expected_output tools formats deriving recording server classroom
    course
"""


def exported(suite: Suite, is_public: bool) -> dict[str, bytes]:
    """By path, under grader/ and assignment/. Only what grading loads is taken.

    What `is_public` has no hidden test, and has what a page needs.
    """
    assignment, files = suite.assignment, {frozen.FILE_NAME: suite.drawn_text.encode()}
    suffixes = (".py", ".ini", ".html", ".css") if is_public else (".py", ".ini")
    for path in assignment.sources:
        if is_public and path.is_relative_to(assignment.folder / "reference"):
            continue
        if path.name in assignment.file_names and not assignment.tests:
            raise InputError(f"the rules import {path.name}, and a solution must not be handed out")
        files[path.relative_to(assignment.folder).as_posix()] = path.read_bytes()
    for name, data in assignment.handouts().items():
        is_output = name == assignment.expected_output.name
        files[f"{'expected_output' if is_output else 'student_template'}/{name}"] = data
    _confirm_complete(files)
    own = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in suffixes)
    return {f"assignment/{name}": data for name, data in files.items()} | {
        f"grader/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes()
        for path in own
        if path.relative_to(PACKAGE).parts[0] not in _FOR_PEOPLE.split()
    }


def _confirm_complete(files: dict[str, bytes]) -> None:
    """Load the assignment from only the files that are taken."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        try:
            load_suite(folder)
        except InputError as error:
            raise InputError(
                "the rules do not load away from their folder. List the files that they read under"
                f" `data` in assignment.toml. ({error})"
            ) from None
