"""Build the zip that Gradescope takes: the grader, its pinned needs, and the assignment."""

import json
from pathlib import Path

from grader.apps.gradescope.results import not_graded
from grader.assignment.export import THIS_PYTHON, exported, requirement_files, zipped
from grader.assignment.frozen import python_of
from grader.assignment.suite import Suite

FORMAT = 1
_SCRIPTS = ("setup.sh", "run_autograder")


def build(suite: Suite, visibility: str) -> bytes:
    here = Path(__file__).parent
    files = {name: (here / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS}
    python = python_of(suite.drawn_text) or THIS_PYTHON
    files["python.txt"] = f"{python}\n".encode()
    # The versions that are installed here need not exist for another Python.
    files |= requirement_files(suite, are_pinned=python == THIS_PYTHON)
    files["bundle.json"] = json.dumps({"format": FORMAT, "visibility": visibility}).encode()
    stopped = not_graded("It did not start, or had no result after its 9 minutes.")
    files["not_graded.json"] = json.dumps(stopped).encode()
    return zipped(files | exported(suite, is_public=False), _SCRIPTS)
