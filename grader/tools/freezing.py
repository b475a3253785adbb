"""Generate an assignment's frozen cases, template and expected output from its reference."""

import marshal
from pathlib import Path

from grader.authoring import frozen
from grader.authoring.assignment import Assignment
from grader.authoring.drawing import draw_all
from grader.authoring.settings import read_text
from grader.authoring.suite import Suite
from grader.errors import InputError
from grader.grading.pipeline import grade
from grader.intake import Submission
from grader.record import Record, checks_of
from grader.reports.text import render
from grader.runner.confined import ConfinedRunner
from grader.runner.packing import Batch
from grader.tools.template import make_template


def handouts(assignment: Assignment, reference: Path) -> dict[Path, str]:
    """The text of each generated file that students see."""
    settings, source = assignment.settings, read_text(reference)
    files = {assignment.template_folder / settings.file: make_template(assignment, source)}
    for name in filter(None, (settings.support, *settings.handed_out)):
        if name == settings.file or Path(name).name != name:
            raise InputError(f"handed_out cannot hold {name!r}: list other files beside it")
        if not reference.with_name(name).is_file():
            raise InputError(f"{name} must lie beside {reference}")
        files[assignment.template_folder / name] = read_text(reference.with_name(name))
    with ConfinedRunner(assignment.setup) as runner:
        ran = runner.load(source, as_main=True)
    if ran.stop:
        raise InputError(f"run as a program, the reference {ran.stop.message}")
    return files | {assignment.expected_output: ran.printed}


def freeze(name_or_folder: str, reference: Path, seed: int) -> list[Path]:
    """Nothing is written unless all is well. Returns the files that changed."""
    assignment = Assignment(name_or_folder, reference.parent)
    suite = Suite(assignment, draw_all(assignment, seed))
    confirm_reference(suite, read_text(reference))
    files = handouts(assignment, reference)
    confirm_template(suite, files[assignment.template_folder / assignment.file_name])
    files[assignment.folder / frozen.FILE_NAME] = suite.drawn_text
    changed = [
        path for path in files if not path.is_file() or path.read_bytes() != files[path].encode()
    ]
    for path in changed:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[path].encode())
    return changed


def confirm_reference(suite: Suite, source: str) -> None:
    record = _grade(suite, source)
    if record["score"] != record["max_score"]:
        raise InputError(f"the reference does not earn full marks.\n\n{render(record)}")
    for name, batch in suite.batches.items():
        if _plain(Batch(batch.cases, suite.assignment.classes)) != _plain(batch):
            raise InputError(f"the rule {name} changes its arguments; let it work on a copy")


def confirm_template(suite: Suite, source: str) -> None:
    record = _grade(suite, source)
    if record["status"] != "graded":
        raise InputError(f"the template cannot be graded.\n\n{render(record)}")
    for check in checks_of(record):
        if check["score"]:
            raise InputError(f"the template, which does nothing, passes {check['id']}")


def _grade(suite: Suite, source: str) -> Record:
    name = suite.assignment.file_name
    return grade(suite, Submission(name=name, data=source.encode(), text=source, problem=None))


def _plain(batch: Batch) -> object:
    """What a batch holds, without marshal's marks of which objects are shared."""
    return [
        (fixed, [marshal.loads(data) if type(data) is bytes else data for *_, data in slots])
        for fixed, slots, _ in batch.unpacked()
    ]
