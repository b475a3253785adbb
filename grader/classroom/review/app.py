"""Defines the routes, which only a browser on this machine with the printed address may use."""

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

from grader.classroom.folder import DECISIONS, digest
from grader.classroom.instructor.files import RUBRIC, RULINGS, columns_of
from grader.classroom.instructor.sheet import Conflict, figure
from grader.classroom.review import comments, edits, pages
from grader.classroom.review.edits import SheetEdit
from grader.classroom.review.listening import listen
from grader.classroom.review.view import View
from grader.classroom.scores.results import Results
from grader.core.errors import InputError
from grader.feedback.reports.html import page

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(view: View, token: str, port: int) -> Starlette:
    hosts = (f"{_LOOPBACK}:{port}", f"localhost:{port}")
    keys = {
        DECISIONS: {"student"},
        RULINGS: {"group"},
        RUBRIC: {"item"},
        view.marks_name: {"student", "item", "on_lines"},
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
        text = page(f"review/{template}.html", view=view, url=url, figure=figure, **values)
        return HTMLResponse(text, status)

    def showing(
        template: str, values: Callable[[View, Results, str], pages.Values]
    ) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            with contextlib.suppress(FileNotFoundError):  # a run has just replaced a record
                return rendered(request.query_params.get("id", ""))
            return rendered(request.query_params.get("id", ""))

        def rendered(name: str) -> Response:
            state, now = state_now(), view.results()
            own = values(view, now, name)
            return html(template, 200, now=now, progress=pages.progress(now), **state, **own)

        return show

    def state_now() -> dict[str, str]:
        """The stamp changes with anything that a page shows."""
        files = view.files()
        trouble = view.trouble(files)
        return {"stamp": digest([view.stored().stamp, files.digest, trouble]), "trouble": trouble}

    def to_mark(request: Request) -> Response:
        """Find the next student at the last moment, as another marker may have been there."""
        name = pages.next_unmarked(view.results(), request.query_params.get("id", ""))
        return RedirectResponse(url("/student", name) if name else url("/"), 303)

    async def edit_in(request: Request) -> SheetEdit:
        try:
            edit = SheetEdit(**await request.json())
            tables = [
                {column: text.strip() for column, text in table.items()}
                for table in (edit.key, edit.was, edit.cells)
            ]
            editable = set(columns_of(edit.name)) - keys[edit.name]
            if edit.key.keys() == keys[edit.name] and edit.cells.keys() <= editable:
                return SheetEdit(
                    edit.name, tables[0], tables[1], tables[2], str(edit.version), bool(edit.new)
                )
        except (AttributeError, LookupError, TypeError, ValueError):
            pass
        raise HTTPException(400, "That is no change that this page makes.")

    async def preview(request: Request) -> Response:
        before, after = await run_in_threadpool(edits.preview, view, await edit_in(request))
        return JSONResponse({"changes": pages.changes(before, after)})

    async def save(request: Request) -> Response:
        edit = await edit_in(request)
        now = await run_in_threadpool(edits.save, view, edit)
        return JSONResponse(pages.after_saving(now, edit.key.get("student")))

    async def change_comment(request: Request) -> Response:
        try:
            asked = await request.json()
            given = asked["cells"]
            cells = {name: given[name].strip() for name in comments.CELLS} if given else {}
            was = {name: text.strip() for name, text in asked["was"].items()}
            edit = comments.CommentEdit(str(asked["student"]), str(asked["version"]), was, cells)
            if not (was.get("on_lines") if was else cells):
                raise ValueError
        except (AttributeError, LookupError, TypeError, ValueError):
            raise HTTPException(400, "That is no change that this page makes.") from None
        await run_in_threadpool(comments.save, view, edit)
        return JSONResponse({})

    async def change_item(request: Request) -> Response:
        """Rename the item if a `name` is given, and otherwise remove it."""
        try:
            asked = await request.json()
            item, name = str(asked["item"]), asked.get("name")
        except (LookupError, TypeError, ValueError):
            raise HTTPException(400, "That is no change that this page makes.") from None
        if name is None:
            await run_in_threadpool(edits.remove_item, view, item)
        else:
            await run_in_threadpool(edits.rename_item, view, item, str(name).strip())
        return JSONResponse({})

    def refuse(request: Request, error: Exception) -> Response:
        status, message = 409 if isinstance(error, Conflict) else 422, str(error)
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        if request.method == "POST" or request.url.path == "/state":
            return JSONResponse({"error": message}, status)
        return html("error", status, message=message, progress="", stamp="", trouble="")

    routes = [
        Route("/", showing("overview", pages.overview)),
        Route("/group", showing("group", pages.group_page)),
        Route("/student", showing("student", pages.student_page)),
        Route("/notebook", showing("notebook", pages.notebook_page)),
        Route("/comment", change_comment, methods=["POST"]),
        Route("/next", to_mark),
        Route("/state", lambda request: JSONResponse(state_now())),
        Route("/item", change_item, methods=["POST"]),
        Route("/preview", preview, methods=["POST"]),
        Route("/save", save, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers=dict.fromkeys((HTTPException, InputError, OSError), refuse),
    )


def review_forever(view: View, port: int, announce: Callable[[str], None]) -> None:
    """Serve the page until Ctrl-C or SIGTERM."""
    # Uvicorn raises the signal again once it has stopped; both then end the `with` in order.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listen(_LOOPBACK, port) as listener, contextlib.suppress(KeyboardInterrupt):
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        config = uvicorn.Config(create_app(view, token, port), log_level="warning", lifespan="off")
        announce(f"http://{_LOOPBACK}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])
