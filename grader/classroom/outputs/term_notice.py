"""A class folder that belongs to a course tells when the term no longer agrees with it."""

import contextlib
import html
import json
import re

from grader.classroom.folder import ClassFolder, digest, stem_of
from grader.classroom.scores.results import Results
from grader.core.staging import write

MEMORY = "term.json"
# Where the term's page has room for notices.
CURRENT = "<!-- current -->"


def taken_by_the_term(results: Results) -> str:
    """Return a digest of all that a term reads of a class."""
    grades = [
        (grade.student.id, grade.status, grade.score, grade.penalty, grade.free_days)
        for grade in results.grades
    ]
    waiting = [grade.decision.due for grade in results.grades if grade.score is None]
    return digest([results.most, grades, waiting])


def notice(folder: ClassFolder, results: Results) -> str:
    """Return what to say if the term has other results of this class, or else nothing."""
    path, course = folder.path.resolve(), results.choices.course
    if not course:
        return ""
    with contextlib.suppress(LookupError, OSError, TypeError, ValueError):
        taken = json.loads((path.parent / MEMORY).read_bytes())["taken"][path.name]
        if taken == taken_by_the_term(results):
            return ""
    command = f"grade course {course.file} --out {path.parent}"
    return f"The term must be run again, to follow what has changed in {path.name}: {command}"


def tell_the_term(folder: ClassFolder, results: Results) -> None:
    """Put this class's notice on the term's page, or take it off."""
    path = folder.path.resolve()
    index = path.parent / "index.html"
    if not (results.choices.course and index.exists()):
        return
    start = f'<p class="note doubt" id="old-{stem_of(path.name)}">'
    old = index.read_bytes().decode(errors="replace")
    new = re.sub(f"{re.escape(start)}.*?</p>", "", old)
    if said := notice(folder, results):
        new = new.replace(CURRENT, f"{CURRENT}{start}{html.escape(said)}</p>")
    if new != old:
        write(index, new)
