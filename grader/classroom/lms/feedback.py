"""Packs students' feedback as each LMS takes it back in bulk. docs/formats.md describes it."""

import html
import io
import json
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.classroom.lms import brightspace
from grader.classroom.lms.model import Learner

# Starts each text that grade puts in a feedback cell, which tells it from an instructor's own.
OURS = "<p>Autograder: "
_LONGEST_CELL = 6000
# Where a semicolon starts a new cell, a spreadsheet would run the rest of "&lt;= 9".
_LIKE_A_FORMULA = re.compile(r"(?<=;)[ =+@-]+")


class Feedback(NamedTuple):
    """Holds a student's page, and the same as plain text. `participants` are Moodle's numbers."""

    student: Learner
    page: bytes
    text: str
    participants: Sequence[str]


def moodle_zip(feedback: Iterable[Feedback]) -> bytes:
    files = {}
    for student, page, _, participants in feedback:
        # Moodle splits the folder's name at its underscores, and reads the id and the plugin.
        name = re.sub(r"[\W_]+", " ", student.name).strip() or "Participant"
        for number in participants:
            files[f"{name}_{number}_assignsubmission_file/feedback.html"] = page
    return _zipped(files)


def brightspace_zip(feedback: Iterable[Feedback]) -> bytes:
    """Return the zip, in which Brightspace finds each student by its own name for their attempt."""
    files = {}
    for student, page, _, _ in feedback:
        paths = (student.entry, *(entry.path for entry in student.entries))
        if folder := next(filter(None, map(brightspace.folder_of, paths)), None):
            files[re.sub(r"[\\:]", "_", folder) + "/feedback.html"] = page
    return _zipped(files)


def canvas_zip(feedback: Iterable[Feedback]) -> tuple[bytes, list[str]]:
    """Return the zip, and the students left out as no report opens as their upload's kind of file.

    Canvas shows each file under the upload's own name.
    """
    files, left_out = {}, []
    for student, page, text, _ in feedback:
        if not (entry := _canvas_name(student)):
            continue
        ending = PurePosixPath(entry).suffix.lower()
        if ending == ".zip":
            files[entry] = _zipped({"feedback.html": page})
        elif ending == ".ipynb":
            cell = {"cell_type": "raw", "metadata": {}, "source": text}
            notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
            files[entry] = json.dumps(notebook).encode()
        elif ending in ("", ".py", ".pyw", ".txt", ".md"):
            comments = "".join(f"# {line}".rstrip() + "\n" for line in text.split("\n"))
            files_given = student.submission.files if student.submission else ()
            code = files_given[0].text if files_given else ""
            files[entry] = f"{comments}\n{code}".encode(errors="replace")
        else:
            left_out.append(student.id)
    return _zipped(files), left_out


def feedback_cell(lines: Sequence[str]) -> str:
    """Return the lines as one line of HTML in ASCII, which fits a gradebook in any encoding."""
    text = ""
    for line in lines:
        escaped = html.escape(" ".join(line.split())).encode("ascii", "xmlcharrefreplace").decode()
        escaped = _LIKE_A_FORMULA.sub(lambda found: _as_entities(found[0]), escaped)
        if len(text) + len(escaped) < _LONGEST_CELL:
            text += f"{'<p>' if text else OURS}{escaped}</p>"
    return text


def _as_entities(text: str) -> str:
    return "".join(char if char == " " else f"&#{ord(char)};" for char in text)


def _canvas_name(student: Learner) -> str | None:
    """Return the name that Canvas gave, by whose numbers it finds the student and the upload."""
    names = (part for part in student.entry.split("/") if re.search(rf"_{student.id}_", part))
    return next((re.sub(r"[\\:]", "_", name) for name in names), None)


def _zipped(files: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=3)
    return archive.getvalue()
