"""Generate an assignment's frozen cases, template and expected output from its reference."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.assignment import frozen
from grader.assignment.assignment import BUILT_IN, Assignment, folder_of
from grader.assignment.drawing import draw_all
from grader.assignment.settings import read_text
from grader.assignment.suite import Suite
from grader.authoring.bugs import choose_bugs
from grader.authoring.deriving.derive import Derived, derive
from grader.authoring.deriving.task import Material
from grader.authoring.formats.markers import has_markers
from grader.authoring.freezing_tests import private_additions
from grader.authoring.recording import recording
from grader.authoring.template import make_templates
from grader.authoring.writing import note_frozen, staged, write_files, write_templates
from grader.core.cases.case import Given
from grader.core.cases.files import file_bytes, inner_path
from grader.core.errors import InputError
from grader.core.record import Record, checks_of
from grader.core.sources import Sources
from grader.feedback.reports.text import render
from grader.grading.output import run_program
from grader.grading.pipeline import Options, grade
from grader.sandbox.runner.confined import ConfinedRunner
from grader.submission.intake import Submission

Answers = Mapping[str, Sequence[Given]]


def handouts(assignment: Assignment, reference: Path) -> dict[Path, str]:
    """Return the text of each generated file that students see."""
    settings, source = assignment.settings, assignment.solution(reference)
    templates = make_templates(assignment, source)
    starters = {name.replace(".ipynb", ".py") for name in settings.starter}
    files = {
        assignment.template_folder / name: templates[name] for name in templates.keys() - starters
    }
    data = assignment.data_files()
    for name in filter(None, (settings.support, *settings.given, *settings.handed_out)):
        if name in assignment.file_names or not _is_inside(name):
            raise InputError(f"handed_out cannot hold {name!r}: list other files beside it")
        if not (path := reference.parent / name).is_file():
            raise InputError(f"{name} must lie beside {reference}")
        files[assignment.template_folder / name] = data[name] if name in data else read_text(path)
    texts = {
        path.relative_to(assignment.template_folder).as_posix(): text
        for path, text in files.items()
    }
    given = {name: text for name, text in texts.items() if not name.endswith(".py")}
    printed, stop = run_program(assignment, source, ConfinedRunner(assignment.setup), given)
    is_derived = any(check.group for check in assignment.checks)
    if stop and not (stop.ran_out_of_lines or is_derived):
        raise InputError(f"run as a program, the reference {stop.message}")
    return files | {assignment.expected_output: printed}


def _is_inside(name: str) -> bool:
    try:
        return inner_path(name) == name
    except ValueError:
        return False


def answers_of(derived: Sequence[Derived]) -> Answers:
    return {
        f"{part.unit.id}.{group.name}": group.cases for part in derived for group in part.groups
    }


def _answers(assignment: Assignment, reference: Path, seed: int) -> tuple[Answers, list[str]]:
    """Return the reference's answers to each `like_solution` rule's cases, and remarks on them."""
    if not (named := [check.id for check in assignment.checks if check.group]):
        return {}, []
    if not reference.is_file():
        raise InputError(f"new cases need the solution's answers, and {reference} is missing")
    settings = assignment.settings
    given = Sources.of({name: assignment.setup.given[name] for name in settings.given})
    source = Sources(given.sections + assignment.solution(reference).sections)
    material = Material(
        file_name=settings.file,
        typed=settings.typed,
        args=settings.args,
        files=assignment.data_files(),
        recording=recording.stored_in(reference.parent),
        modules=settings.modules,
        given=settings.given,
        packages=assignment.setup.packages,
    )
    earlier: Answers = {}
    with contextlib.suppress(InputError):  # a freeze is how a damaged file is mended
        earlier = frozen.loads(read_text(assignment.folder / frozen.FILE_NAME), {}).answered
    derived = derive(source, material, seed, {name: earlier.get(name, ()) for name in named})
    return answers_of(derived), [remark for one in derived for remark in one.remarks]


def private_cases(assignment: Assignment, seed: int) -> str:
    reference = assignment.folder / "reference" / assignment.file_name
    if assignment.tests:
        return private_additions(assignment, seed)
    return draw_all(assignment, seed, _answers(assignment, reference, seed)[0])


def freeze_whole(name_or_folder: str, reference: Path, seed: int) -> list[str]:
    """Freeze an assignment that has rules, with its bugs, as one change. Say what was written."""
    if (folder := folder_of(name_or_folder)).parent == BUILT_IN:  # its files lie all over ours
        return freeze(name_or_folder, reference, seed)
    with staged(folder, []) as copy:
        if (path := reference.resolve()).is_relative_to(folder):
            inner = copy / path.relative_to(folder)
            reference = inner if inner.exists() else reference  # no hidden folder is copied
        lines = freeze(str(copy), reference, seed) + choose_bugs(copy)
    return [line.replace(str(copy), str(folder)) for line in lines]


def freeze(
    name_or_folder: str, reference: Path, seed: int, answers: Answers | None = None
) -> list[str]:
    """Write the generated files, only if all is well. Return a line on each that has changed."""
    assignment = Assignment(name_or_folder, reference.parent)
    answers, remarks = (answers, []) if answers else _answers(assignment, reference, seed)
    suite = Suite(assignment, draw_all(assignment, seed, answers))
    confirm_reference(suite, solution := assignment.solution(reference))
    files = {path: file_bytes(text) for path, text in handouts(assignment, reference).items()}
    folder, names = assignment.template_folder, assignment.file_names
    if all(folder / name in files for name in names) and not has_markers("\n".join(solution.lines)):
        confirm_template(suite, Sources.of({name: files[folder / name].decode() for name in names}))
    files[assignment.folder / frozen.FILE_NAME] = suite.drawn_text.encode()
    before = {path: path.read_bytes() for path in files if path.is_file()}
    kept, editable = [], {}
    if assignment.folder.parent != BUILT_IN:
        own = (
            path
            for path in files
            if path.parent == folder and (path.name in names or path.suffix == ".md")
        )
        editable = {path.name: files[path] for path in own}
        kept = write_templates(assignment.folder, editable)
        beside = (*names[:-1], *assignment.setup.given, *assignment.settings.data_names)
        note_frozen(assignment.folder, [reference, *(reference.parent / name for name in beside)])
    for path, data in files.items():
        if data != before.get(path) and path not in (folder / name for name in editable):
            write_files(path.parent, {path.name: data})
    wrote = [f"wrote {path}" for path in files if path.read_bytes() != before.get(path)]
    return [*wrote, *(remarks if wrote else ()), *kept]


def confirm_reference(suite: Suite, source: Sources) -> None:
    record = _grade(suite, source)
    if record["score"] != record["max_score"]:
        raise InputError(f"the reference does not earn full marks.\n\n{render(record)}")


def confirm_template(suite: Suite, source: Sources) -> None:
    record = _grade(suite, source)
    if record["status"] != "graded":
        raise InputError(f"the template cannot be graded.\n\n{render(record)}")
    for check in checks_of(record):
        if check["score"]:
            raise InputError(f"the template, which does nothing, passes {check['id']}")


def _grade(suite: Suite, source: Sources) -> Record:
    return grade(suite, Submission.of_sources(source), Options(code_only=True))
