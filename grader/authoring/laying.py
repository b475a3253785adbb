"""Copy a solution into `reference/`, with each file at its path in the project."""

import re
import shutil
from pathlib import Path

from grader.assignment.course_tests import FEEDBACK, TESTS, VISIBLE
from grader.authoring import data_files
from grader.authoring.project import STOOD_IN_FOR, Placing
from grader.authoring.recipe import Recipe
from grader.authoring.roles import Roles, is_among_the_tests
from grader.authoring.solution_files import read_data, read_solution
from grader.authoring.trying import Trial, solution_in
from grader.authoring.writing import write_files
from grader.core.cases.files import file_bytes
from grader.core.errors import InputError
from grader.sandbox.runner.packages import is_installed
from grader.submission.intake import MAX_NOTEBOOK_BYTES

# What `reference/` holds beside the solution.
_OURS = (TESTS, VISIBLE, FEEDBACK, "plan.json", "cases.json", "checks.toml", "sources.json")
# pandas imports matplotlib only as it draws.
_DRAWING = re.compile(r"%matplotlib|\.(plot|hist|boxplot)\b")


def notes_on_plots(roles: Roles, trial: Trial) -> list[str]:
    """Tell the author of a notebook that draws if matplotlib is not there to draw with."""
    draws = roles.main.suffix == ".ipynb" and any(map(_DRAWING.search, trial.source.lines))
    if not draws or "matplotlib" in trial.packages:
        return []
    return [
        f"{roles.main.name} draws plots, which need matplotlib. Without it those cells fail here,"
        " and markers see only the plots that students saved. Run `pip install matplotlib`, and"
        " then this command with --update."
    ]


def lay_solution(reference: Path, roles: Roles, recipe: Recipe, placing: Placing) -> Trial:
    """Replace what the folder holds, and return the means to run tests on it."""
    read = read_solution(roles, placing.name_of)
    is_a_notebook = roles.main.suffix == ".ipynb"
    copies = {name: text.encode() for name, text in read.texts.items()}
    if is_a_notebook:
        del copies[read.name]
        copies[placing.name_of(roles.main)] = roles.main.read_bytes()
    own_data = {placing.name_of(path): read_data(path, MAX_NOTEBOOK_BYTES) for path in roles.data}
    for name in (name for name in (*copies, *own_data) if name.partition("/")[0] in _OURS):
        raise InputError(
            f"{name} cannot be a part of the solution, since the assignment keeps its own"
            f" {name.partition('/')[0]} there. To grade tests that students write, use"
            " --student-tests."
        )

    folders = dict.fromkeys([placing.root, placing.home, *(path.parent for path in roles.code)])
    named = data_files.named_in(read.source, folders)
    explicit = [path.resolve() for path in recipe.given]
    given = [path for path in roles.given if any(map(path.is_relative_to, explicit))]
    paths = {
        placing.name_of(path): path
        for path in (*named, *given)
        if path.suffix != ".py" and path not in roles.data and not is_among_the_tests(path, recipe)
    }
    data = data_files.read_all(
        {name: path for name, path in paths.items() if name.partition("/")[0] not in _OURS}
    )
    shutil.rmtree(reference, ignore_errors=True)
    write_files(
        reference, copies | own_data | {name: file_bytes(text) for name, text in data.items()}
    )

    packages = tuple(name for name in read.packages if name not in STOOD_IN_FOR)
    draws = is_a_notebook and _DRAWING.search(read.texts[read.name])
    if draws and "matplotlib" not in packages and is_installed("matplotlib"):
        packages += ("matplotlib",)
    file_names = [*read.modules, read.name]
    modules = {name: read.texts[name] for name in read.given}
    return Trial(solution_in(reference, file_names, own_data), file_names, modules, data, packages)
