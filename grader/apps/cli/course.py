"""The command for a whole course."""

import sys
from pathlib import Path

import click

from grader.apps.cli import common

_CHANGES_PRINTED = 40


@click.command()
@click.argument("file", metavar="COURSE.toml", type=common.EXISTING_FILE)
@click.option("--out", type=common.FOLDER, required=True, metavar="DIR", help="Where to write.")
@common.jobs_option
@common.unconfined_option
def course(file: Path, out: Path, jobs: int | None, allow_unconfined: bool) -> int:
    """Grade what is new in a course's assignments, and total the term."""
    from grader.classroom.course.course_file import read_course
    from grader.classroom.course.run import TermRun
    from grader.classroom.folder import ClassFolder
    from grader.core.printable import counted, status_in_words
    from grader.grading.workers import cores

    folder = ClassFolder(out)
    run = TermRun(read_course(file), folder, jobs or cores(), allow_unconfined)
    waiting = f"Another run is using {out}. This one starts when that has finished."
    with folder.locked(lambda: common.show([waiting], sys.stderr)):
        report = run.finish(lambda line: common.show([line]))
        term, changes = report.term, report.changes
        lines = [f"{term.course.title}: {counted(len(term.rows), 'student')}."]
        lines.append(f"Changed since the last run: {len(changes)}")
        for student, before, after, why in changes[:_CHANGES_PRINTED]:
            lines.append(
                f"  {student}: {status_in_words(before)} -> {status_in_words(after)} ({why})"
            )
        if changes[_CHANGES_PRINTED:]:
            lines.append("  changes.csv has the rest.")
        common.show([*lines, *report.notes, *(f"wrote {path}" for path in report.written)])
        folder.told()
    if failed := [one for one in term.classes if one.failure]:
        common.show([f"Error: {one.entry.name}: {one.failure}" for one in failed], sys.stderr)
        return 2
    return 3 if any(one.has_faults for one in term.classes) else 0
