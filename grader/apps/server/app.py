"""The routes, and the server around them."""

import asyncio
import contextlib
import io
import signal
import socket
import zipfile
from collections.abc import Callable, Mapping

import python_multipart  # noqa: F401 - Starlette would miss it only at the first upload
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from grader.apps.server.queue import Queue
from grader.apps.server.uploads import fingerprint, read_upload
from grader.assignment.suite import Suite
from grader.assignment.task import task_of
from grader.classroom.review.listening import listen
from grader.feedback.reports.html import instructions_html, page
from grader.grading.pipeline import Options
from grader.grading.workers import Workers
from grader.submission.intake import MOST_DATA_SHOWN

SHUTDOWN_SECONDS = 5
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# The student's own browser may keep a page, or Back could not show it without a new upload.
_PAGE_HEADERS = _HEADERS | {"Cache-Control": "private, no-cache"}


def create_app(suite: Suite, options: Options, queue: Queue) -> Starlette:
    assignment = suite.assignment
    handouts = assignment.handouts()
    always = {
        "title": assignment.title,
        "file_names": assignment.handed_in,
        "has_expected_output": assignment.has_expected_output,
        "examples_only": options.examples_only,
        "instructions": instructions_html(task_of(assignment)),
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, data in handouts.items():
            zipped.writestr(name, data)

    def html(status: int = 200, code: Mapping[str, str] = {}, **values: object) -> Response:
        blank = {"record": None, "comparison": None, "error": None, "shown": fingerprint(code)}
        data = assignment.settings.own_data[:MOST_DATA_SHOWN]
        boxes = list(dict.fromkeys([*reversed(assignment.handed_in), *data, *code]))
        text = page("upload.html", code=code, boxes=boxes, **always, **blank | values)
        return HTMLResponse(text, status, _PAGE_HEADERS)

    async def home(request: Request) -> Response:
        if request.method != "POST":
            return html()
        submission, is_pasted, typed = await read_upload(request, assignment)
        if submission.is_refused:
            return html(400, error=submission.problem, code=typed)
        code = {**typed, **submission.texts(assignment.file_names)}
        try:
            record, comparison = await queue.grade(submission, True, request.is_disconnected)
        except HTTPException as refusal:  # give the code back, so that nothing is lost
            response = html(refusal.status_code, error=refusal.detail, code=code)
            response.headers.update(refusal.headers or {})
            return response
        return html(record=record, comparison=comparison, code=code, from_a_file=not is_pasted)

    async def api(request: Request) -> Response:
        upload = await read_upload(request, assignment)
        record, _ = await queue.grade(upload.submission, False, request.is_disconnected)
        return JSONResponse(record, 500 if record["status"] == "grader_error" else 200, _HEADERS)

    async def template(request: Request) -> Response:
        saved_as = {"Content-Disposition": 'attachment; filename="template.zip"'}
        return Response(archive.getvalue(), media_type="application/zip", headers=saved_as)

    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok", "waiting": queue.waiting})

    async def refuse(request: Request, error: Exception) -> Response:
        if not isinstance(error, HTTPException):
            error = HTTPException(500, "The grader failed, which is not your fault.")
        response: Response = JSONResponse({"error": error.detail}, error.status_code, _HEADERS)
        if not request.url.path.startswith("/api/"):
            response = html(error.status_code, error=error.detail)
        response.headers.update(error.headers or {})
        return response

    routes = [
        Route("/", home, methods=["GET", "POST"]),
        Route("/api/grade", api, methods=["POST"]),
        Route("/template.zip", template),
        Route("/health", health),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: refuse, Exception: refuse})


def serve_forever(
    suite: Suite, options: Options, jobs: int, host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    listener = listen(host, port)
    # Uvicorn raises the signal again once it has stopped; both then end the `with` in order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, Workers(suite, jobs) as workers, contextlib.suppress(KeyboardInterrupt):
        queue = Queue(workers, jobs, options)

        class Server(uvicorn.Server):
            async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
                asyncio.get_running_loop().call_later(SHUTDOWN_SECONDS, queue.close)
                await super().shutdown(sockets)

        config = uvicorn.Config(
            create_app(suite, options, queue),
            log_level="warning",
            lifespan="off",
            timeout_graceful_shutdown=2 * SHUTDOWN_SECONDS,
        )
        shown = f"[{host}]" if listener.family == socket.AF_INET6 else host
        announce(f"Serving {suite.assignment.title} at http://{shown}:{listener.getsockname()[1]}/")
        Server(config).run([listener])
