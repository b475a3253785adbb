"""Read an upload from a request, within limits of size and time."""

import asyncio
import hashlib
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from grader.intake import MAX_FILE_BYTES

UPLOAD_SECONDS = 30
_MAX_BODY_BYTES = 2 * MAX_FILE_BYTES + 16 * 1024  # a file, code in the box, and the form
_TOO_LARGE = f"The upload is larger than {MAX_FILE_BYTES // 1024} KB. Send just your Python file."


class Upload(NamedTuple):
    """`name` is empty for pasted code."""

    name: str
    data: bytes


def fingerprint(code: str) -> str:
    """Tells whether code is still what the page was sent with. A browser changes line ends."""
    return hashlib.sha256("".join(code.split()).encode(errors="replace")).hexdigest()[:16]


async def read_upload(request: Request) -> Upload:
    """Raises HTTPException, with a sentence for the student."""
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > _MAX_BODY_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > _MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    try:
        async with (
            asyncio.timeout(UPLOAD_SECONDS),
            Request(request.scope, counted).form(max_files=2, max_fields=4) as form,
        ):
            file, code = form.get("file"), form.get("code") or form.get("file")
            # Without scripts, a file that was chosen earlier stays in the form beside new code.
            typed = code.strip() if isinstance(code, str) else ""
            is_new = typed and form.get("shown") not in (None, fingerprint(typed))
            if isinstance(file, UploadFile) and (file.filename or file.size) and not is_new:
                upload = Upload(file.filename or "", await file.read())
            elif isinstance(code, str) and code.strip():
                upload = Upload("", code.encode(errors="replace"))
            else:
                raise HTTPException(
                    400, "Choose a file (the form field `file`) or paste your code."
                )
    except TimeoutError:
        raise HTTPException(408, f"The upload took more than {UPLOAD_SECONDS} seconds.") from None
    except (ClientDisconnect, LookupError, ValueError):
        raise HTTPException(400, "The upload is not a complete web form.") from None
    if len(upload.data) > MAX_FILE_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    return upload
