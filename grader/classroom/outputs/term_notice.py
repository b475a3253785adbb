"""A class folder that belongs to a course tells the term when it has changed."""

import contextlib
import html

from grader.classroom.choices import InCourse
from grader.classroom.folder import ClassFolder
from grader.staging import write

# Where the term's page has room for the notice.
CURRENT = "<!-- current -->"


def notice(folder: ClassFolder, course: InCourse) -> str:
    path = folder.path.resolve()
    command = f"grade course {course.file} --out {path.parent}"
    return f"The term must be run again, to follow what changes in {path.name}: {command}"


def mark_term_as_old(folder: ClassFolder, course: InCourse) -> None:
    path = folder.path.resolve().parent / "index.html"
    with contextlib.suppress(FileNotFoundError):
        page = path.read_bytes()
        if CURRENT.encode() in page:
            said = f'<p class="note doubt">{html.escape(notice(folder, course))}</p>'
            write(path, page.replace(CURRENT.encode(), said.encode()))
