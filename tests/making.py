"""Every assignment that a test makes is made here, once for the whole run, and then copied."""

import hashlib
import json
import shutil

from filelock import FileLock

from grader.authoring import making
from grader.authoring.freezing_tests import AuthorNotes
from grader.authoring.recipe import Recipe, files_in
from tests.commands import ROOT

# The folder that all workers share. conftest.py names it when the session starts.
store = None


def made_once(folder, solution, tests=(), **options):
    """Put the assignment in `folder`, and return what its author is told.

    A refusal is never stored. To make the same assignment a second time, run `grade new`.
    """
    recipe = Recipe(solution if type(solution) is list else [solution], tests, **options)
    entry = store / _key(folder, recipe)
    if folder.exists():
        return making.make(folder, recipe)
    with FileLock(entry.with_suffix(".lock")):
        if entry.exists():
            shutil.copytree(entry / "assignment", folder)
            return AuthorNotes(*json.loads((entry / "said.json").read_text()))
        said = making.make(folder, recipe)
        shutil.copytree(folder, entry / "assignment")
        (entry / "said.json").write_text(json.dumps(said))
        return said


def _key(folder, recipe):
    """Digest the options and all files beside the solution, any of which it may import or read."""
    digest = hashlib.sha256(json.dumps(recipe.stored(folder)).encode())
    beside = recipe.cwd.resolve() if recipe.cwd.resolve() != ROOT else recipe.solutions[0].parent
    for path in files_in(beside):
        digest.update(repr((path.relative_to(beside), path.read_bytes())).encode())
    for path in (*recipe.originals(), *recipe.typed):
        digest.update(repr(path.is_file() and path.read_bytes()).encode())
    return digest.hexdigest()
