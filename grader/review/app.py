"""The routes, and who may use them: a browser on this machine that has the printed address."""

import contextlib
import secrets
import signal
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from grader.classroom.folder import DECISIONS
from grader.classroom.own_files import RUBRIC, RULINGS, columns_of
from grader.classroom.reckoning import Reckoning
from grader.classroom.sheet import figure
from grader.errors import InputError
from grader.reports.html import page
from grader.review import pages
from grader.review.desk import Desk, Edit
from grader.review.editing import Conflict
from grader.server.listening import listen

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(desk: Desk, token: str, port: int) -> Starlette:
    hosts = (f"{_LOOPBACK}:{port}", f"localhost:{port}")
    keys = {
        DECISIONS: {"student"},
        RULINGS: {"group"},
        RUBRIC: {"item"},
        desk.marks_name: {"student", "item"},
    }

    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        host, given = request.headers.get("host"), request.query_params.get("token", "")
        is_ours = host in hosts and request.headers.get("origin") in (None, f"http://{host}")
        if is_ours and secrets.compare_digest(given.encode(), token.encode()):
            response = await answer(request)
        else:
            response = PlainTextResponse("Open the address that `grade review` printed.", 403)
        response.headers.update(_HEADERS)
        return response

    def url(path: str, name: str = "") -> str:
        return f"{path}?{urlencode({'id': name, 'token': token} if name else {'token': token})}"

    def html(template: str, status: int = 200, **values: object) -> Response:
        text = page(f"review/{template}.html", desk=desk, url=url, figure=figure, **values)
        return HTMLResponse(text, status)

    def showing(
        template: str, values: Callable[[Desk, Reckoning, str], pages.Values]
    ) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            now = desk.reckoning()
            own = values(desk, now, request.query_params.get("id", ""))
            return html(template, now=now, progress=pages.progress(now), **own)

        return show

    def to_mark(request: Request) -> Response:
        """Asked at the last moment, because another marker may have been there."""
        name = pages.next_unmarked(desk.reckoning(), request.query_params.get("id", ""))
        return RedirectResponse(url("/student", name) if name else url("/"), 303)

    async def edit_in(request: Request) -> Edit:
        try:
            edit = Edit(**await request.json())
            tables = [
                {it: text.strip() for it, text in table.items()}
                for table in (edit.key, edit.was, edit.cells)
            ]
            editable = set(columns_of(edit.name)) - keys[edit.name]
            if edit.key.keys() == keys[edit.name] and edit.cells.keys() <= editable:
                return Edit(edit.name, *tables)
        except (AttributeError, LookupError, TypeError, ValueError):
            pass
        raise HTTPException(400, "That is no change that this page makes.")

    async def preview(request: Request) -> Response:
        before, after = await run_in_threadpool(desk.preview, await edit_in(request))
        return JSONResponse({"changes": pages.changes(before, after)})

    async def save(request: Request) -> Response:
        edit = await edit_in(request)
        now = await run_in_threadpool(desk.save, edit)
        return JSONResponse(pages.after_saving(now, edit.key.get("student")))

    def refuse(request: Request, error: Exception) -> Response:
        status, message = 409 if isinstance(error, Conflict) else 422, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        if request.method == "POST":
            return JSONResponse({"error": message}, status)
        return html("error", status, message=message, progress="")

    routes = [
        Route("/", showing("overview", pages.overview)),
        Route("/group", showing("group", pages.group_page)),
        Route("/student", showing("student", pages.student_page)),
        Route("/next", to_mark),
        Route("/preview", preview, methods=["POST"]),
        Route("/save", save, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers=dict.fromkeys((HTTPException, InputError, OSError), refuse),
    )


def review_forever(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    # Uvicorn raises the signal again once it has stopped; both then end the `with` in order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        listen(_LOOPBACK, port) as listener,
        contextlib.closing(desk),
        contextlib.suppress(KeyboardInterrupt),
    ):
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        config = uvicorn.Config(create_app(desk, token, port), log_level="warning", lifespan="off")
        announce(f"http://{_LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])
