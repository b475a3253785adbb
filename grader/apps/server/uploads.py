"""Read an upload from a request, within limits of size and time."""

import asyncio
import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from grader.assignment.assignment import Assignment
from grader.submission.intake import (
    MAX_FILE_BYTES,
    MAX_NOTEBOOK_BYTES,
    MAX_UPLOAD_BYTES,
    NOTEBOOK,
    ZIP,
    Submission,
    chosen_beside,
    kind_of,
    namesakes,
    uploaded,
)

UPLOAD_SECONDS = 120
MAX_FILES, MAX_BOXES = 1000, 200
_BOX_BYTES, _FORM_BYTES = 2 * MAX_FILE_BYTES, 16 * 1024
# Starts the field of each file but the one that is run.
_BOX = "code:"
_TOO_LARGE = (
    f"A Python file may have {MAX_FILE_BYTES // 1024} KB, a notebook {MAX_NOTEBOOK_BYTES >> 20} MB,"
    f" and all files together {MAX_UPLOAD_BYTES >> 20} MB. The upload is larger: send just your"
    " own work."
)


class Upload(NamedTuple):
    """`boxes` has the text that came in each of the form's boxes, by its file's name."""

    submission: Submission
    is_pasted: bool
    boxes: Mapping[str, str]


def fingerprint(texts: Mapping[str, str]) -> str:
    """Return what tells whether code is still what the page was sent with, but for line ends."""
    code = "".join(text for _, text in sorted(texts.items()))
    return hashlib.sha256("".join(code.split()).encode(errors="replace")).hexdigest()[:16]


async def read_upload(request: Request, assignment: Assignment) -> Upload:
    """Raises HTTPException, with a sentence for the student."""
    has_files = request.headers.get("content-type", "").startswith("multipart/")
    most = _FORM_BYTES + len(assignment.handed_in) * _BOX_BYTES + has_files * MAX_UPLOAD_BYTES
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > most:
        raise HTTPException(413, _TOO_LARGE)
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise HTTPException(413, _TOO_LARGE)
        return message

    try:
        async with (
            asyncio.timeout(UPLOAD_SECONDS),
            Request(request.scope, counted).form(
                max_files=MAX_FILES, max_fields=MAX_BOXES + len(assignment.handed_in)
            ) as form,
        ):
            given = form.getlist("file")
            files = [
                field
                for field in given
                if isinstance(field, UploadFile) and (field.filename or field.size)
            ]
            fields = {assignment.file_name: form.get("code") or form.get("file")}
            fields |= {key.removeprefix(_BOX): form[key] for key in form if key.startswith(_BOX)}
            typed = {
                name: _as_saved(name, text)
                for name, text in fields.items()
                if isinstance(text, str) and text.strip()
            }
            # Without scripts, a file that was chosen earlier stays in the form beside new code.
            is_new = typed and form.get("shown") not in (None, fingerprint(typed))
            empty = [name for name in assignment.handed_in if name not in typed]
            fills_gaps = all(namesakes(file.filename or "", empty) for file in files)
            is_for_the_api = request.url.path.startswith("/api/")
            if files and (fills_gaps or not is_new):
                read = ((file.filename or "", file.file.read()) for file in files)
                beside = None if is_for_the_api else typed
                taken = await asyncio.to_thread(_taken, read, beside, assignment)
                return Upload(taken, False, typed)
            if typed:
                pasted = ((name, text.encode(errors="replace")) for name, text in typed.items())
                taken = await asyncio.to_thread(_taken, pasted, None, assignment)
                return Upload(taken, True, typed)
            if is_for_the_api:
                raise HTTPException(400, "Send a file in the form field `file`.")
            raise HTTPException(400, "Choose a file, or paste your code.")
    except TimeoutError:
        raise HTTPException(408, f"The upload took more than {UPLOAD_SECONDS} seconds.") from None
    except (ClientDisconnect, LookupError, ValueError):
        raise HTTPException(400, "The upload is not a complete web form.") from None


def _as_saved(name: str, text: str) -> str:
    """Undo the CRLF with which a browser ends a box's lines. A data file would keep it."""
    return text if name.endswith(".py") else text.replace("\r\n", "\n")


def _taken(
    files: Iterable[tuple[str, bytes]], boxes: Mapping[str, str] | None, assignment: Assignment
) -> Submission:
    """Return only what is graded, so that a notebook's pictures do not wait in the queue."""
    files = list(files)
    for name, data in files:
        is_code = name.endswith((".py", ".ipynb")) or not files[1:]
        most = {NOTEBOOK: MAX_NOTEBOOK_BYTES, ZIP: MAX_UPLOAD_BYTES}
        if is_code and len(data) > MAX_FILE_BYTES and len(data) > most.get(kind_of(data) or "", 0):
            raise HTTPException(413, _TOO_LARGE)
    if boxes is None:
        return uploaded(files, *assignment.wanted)
    return chosen_beside(files, boxes, *assignment.wanted)
