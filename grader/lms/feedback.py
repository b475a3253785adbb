"""Students' feedback in the form that each LMS takes back in bulk. docs/lms.md has the sources."""

import html
import io
import re
import zipfile
from collections.abc import Iterable, Sequence

from grader.lms.model import Learner, Lms

# Starts each text that grade puts in a feedback cell, which tells it from an instructor's own.
OURS = "<p>Autograder: "
_LONGEST_CELL = 6000


def feedback_zip(lms: Lms, feedback: Iterable[tuple[Learner, bytes, str]]) -> bytes:
    """Each student comes with a page, and with the same as plain text."""
    files = {}
    for student, page, text in feedback:
        if lms == "moodle":
            # Moodle splits the folder's name at its underscores, and reads the id and the plugin.
            name = re.sub(r"[\W_]+", " ", student.name).strip() or "Participant"
            files[f"{name}_{student.id}_assignsubmission_file/feedback.html"] = page
        elif entry := _canvas_name(student):
            # Canvas shows the file under the upload's own name, so it must be of that kind.
            is_zip = entry.lower().endswith(".zip")
            comments = "".join(f"# {line}".rstrip() + "\n" for line in text.split("\n"))
            code = student.submission.text if student.submission else ""
            files[entry] = (
                _zipped({"feedback.html": page})
                if is_zip
                else f"{comments}\n{code}".encode(errors="replace")
            )
    return _zipped(files)


def feedback_cell(lines: Sequence[str]) -> str:
    """HTML on one line, in ASCII, which fits a gradebook in any encoding."""
    text = ""
    for line in lines:
        escaped = html.escape(" ".join(line.split())).encode("ascii", "xmlcharrefreplace").decode()
        if len(text) + len(escaped) < _LONGEST_CELL:
            text += f"{'<p>' if text else OURS}{escaped}</p>"
    return text


def _canvas_name(student: Learner) -> str | None:
    """Canvas finds the student and the upload by the numbers in the name that it gave."""
    names = (it for it in student.entry.split("/") if re.search(rf"_{student.id}_", it))
    return next((re.sub(r"[\\:]", "_", name) for name in names), None)


def _zipped(files: dict[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=3)
    return archive.getvalue()
