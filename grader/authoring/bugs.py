"""Write the Part that grades students' own tests: its sources, its bugs and its template."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.assignment.settings import is_a_file_name, read_settings, read_text
from grader.assignment.student_tests import LISTED, STORED, Bug, Bugs
from grader.assignment.suite import load_suite
from grader.authoring.choosing_bugs import Chooser, definitions_in, plain
from grader.authoring.recipe import Recipe, as_toml, files_in
from grader.authoring.solution_files import read_plain
from grader.authoring.trying import solution_in
from grader.authoring.writing import write_files, write_templates
from grader.core.errors import InputError
from grader.core.printable import counted, printable
from grader.core.sources import Sources
from grader.core.syntax import syntax_error
from grader.core.uses import DEFINITIONS
from grader.sandbox.runner.confined import ConfinedRunner
from grader.scoring.catching import StudentTestRunner
from grader.submission.intake import MAX_FILE_BYTES

_MODEL, _BUGGY = "reference/model", "reference/buggy"
_HEADING = """\
# The bugs that students' tests are to catch, in their order. They share the Part's points.
# To strike one out, delete its entry. Students are told `function` and `shows`, which you may edit.
"""
_TEMPLATE = '''"""Write your tests here, with pytest or unittest. Try them with: pytest {name}

They are run on a right solution, and on solutions with one bug each. You earn points for each bug
that makes one of your tests fail. A test that fails on the right solution earns nothing.
"""

{imports}
# A test is a function whose name starts with test_, with an assert in it.
'''


def copy_sources(made: Path, recipe: Recipe) -> None:
    """Copy the author's model tests and faulty solutions into reference/."""
    assert recipe.student_tests
    path, settings = recipe.student_tests, read_settings(made / "assignment.toml")
    names = [*settings.modules, settings.file]
    if not is_a_file_name(path.name) or path.name in (*names, *settings.given):
        raise InputError(f"--student-tests {path} must be a file of its own, like test_{names[-1]}")
    files = {f"{_MODEL}/{path.name}": _python(path)}
    for faulty in recipe.buggy:
        for label, texts in _versions(faulty, names, made / "reference"):
            while any(written.startswith(f"{_BUGGY}/{label}/") for written in files):
                label += "_2"
            files |= {f"{_BUGGY}/{label}/{name}": text for name, text in texts.items()}
    write_files(made, {name: text.encode() for name, text in files.items()})
    with (made / "assignment.toml").open("a", encoding="utf-8", newline="\n") as file:
        file.write(as_toml({"student_tests": path.name}))


def _python(path: Path) -> str:
    if error := syntax_error(text := read_plain(path, MAX_FILE_BYTES)):
        raise InputError(f"{path}, line {error.lineno}: {error.msg}")
    return text


def _versions(
    path: Path, names: Sequence[str], reference: Path
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each faulty solution at this path, as a label and the texts of its files.

    A folder holds one if its files have the solution's names, and otherwise several.
    """
    if path.is_dir():
        if own := {name: _python(path / name) for name in names if (path / name).is_file()}:
            yield path.resolve().name, own
            return
        tops = {
            path / file.relative_to(path).parts[0]
            for file in files_in(path)
            if file.suffix == ".py"
        }
        if not tops:
            raise InputError(f"--buggy {path} holds no Python file")
        for top in sorted(tops):
            yield from _versions(top, names, reference)
        return
    text, right = _python(path), solution_in(reference, names).sources(names)

    def shared(name: str) -> tuple[bool, int]:
        return name == path.name, len(
            definitions_in(text).keys() & definitions_in(right.text_of(name))
        )

    label = path.resolve().parent.name if path.name in names else path.stem
    yield label, {max(reversed(names), key=shared): text}


def choose_bugs(folder: Path) -> list[str]:
    """Write the bugs and the students' template, if tests are asked for. Return what to say."""
    if not read_settings(folder / "assignment.toml").student_tests:
        return []
    suite = load_suite(str(folder))
    assignment, own = suite.assignment, suite.assignment.student_tests
    assert own
    reference, names = assignment.folder / "reference", assignment.file_names
    solution = solution_in(reference, names).sources(names)
    right = {name: plain(solution.text_of(name)) for name in names}
    model = read_text(assignment.folder / _MODEL / own.file_name)
    if own.file_name in assignment.settings.starter and plain(model) == plain(
        assignment.handouts()[own.file_name].decode("utf-8-sig", "replace")
    ):
        raise InputError(f"--starter would hand out your own {own.file_name}")
    earlier = own.bugs or Bugs({}, [], [])
    with ConfinedRunner(assignment.setup) as runner:
        chooser = Chooser(suite, StudentTestRunner(assignment, model, runner), runner, right)
        if faulty := sorted((assignment.folder / _BUGGY).glob("*/")):
            bugs = chooser.given(faulty)
        else:
            bugs = chooser.mutants(solution)
    edited = {bug.change: bug for bug in earlier.counting}
    bugs = [
        edited.get(bug.change, bug)._replace(files=bug.files)
        for bug in bugs
        if bug.change not in earlier.struck
    ]
    if not bugs:
        raise InputError(
            f"{own.file_name} catches no bug that could be graded. Name some with --buggy"
        )
    entries = (as_toml({key: getattr(bug, key) for key in Bug._fields[:3]}) for bug in bugs)
    listed = _HEADING + "".join(f"\n[[bugs]]\n{entry}" for entry in entries)
    write_files(
        folder,
        {STORED: Bugs(right, bugs, earlier.struck).dumps().encode(), LISTED: listed.encode()},
    )
    if own.file_name not in assignment.settings.starter:
        template = _TEMPLATE.format(name=own.file_name, imports=_imports(assignment.template))
        write_templates(folder, {own.file_name: template.encode()})
    lines = [
        f"Students' tests are to catch {counted(len(bugs), 'bug')}. To strike one out, edit"
        f" {LISTED}."
    ]
    lines += [printable(f"{at:>4}  {bug.change}", 160) for at, bug in enumerate(bugs, 1)]
    public = assignment.tests.public.project.values() if assignment.tests else ()
    if model.encode() in public:
        lines.append(
            f"Warning: {own.file_name} is among the public tests, so students can copy it. Give it"
            " with --hidden."
        )
    return [*lines, *chooser.notes]


def _imports(template: Sources) -> str:
    lines = []
    for file in template.files:
        if names := [node.name for node in template.body_of(file) if isinstance(node, DEFINITIONS)]:
            lines.append(f"from {file.removesuffix('.py')} import {', '.join(names)}\n")
    return "".join(lines)
