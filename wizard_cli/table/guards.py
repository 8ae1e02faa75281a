"""What every request to the browser table passes: its checks, and answers to what goes wrong."""

import html
import mimetypes
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from wizard_cli.table.room import RefusedError, Room
from wizard_env.support.errors import require

if not TYPE_CHECKING:
    require("fastapi", "web")

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

MAX_BODY = 1024
STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows takes these types from its registry, which often calls scripts plain text.
_FILE_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_NO_SEAT = "This link is not for any seat at this table."
_BAD_LINK = "This link leads to no seat or game here. It may be cut off, or from another game."
_ASK_AGAIN = "Copy the whole link from the host's terminal, or ask the host for it."
_FAULT = "Something went wrong at the table. The host's terminal says what; please try again."


class _SmallRequest(Request):
    """A request that stops reading as soon as its body exceeds `MAX_BODY`."""

    async def stream(self) -> AsyncGenerator[bytes, None]:
        size = 0
        async for part in super().stream():
            if (size := size + len(part)) > MAX_BODY:
                raise HTTPException(413, f"A request has at most {MAX_BODY} bytes.")
            yield part


async def seat_of(request: Request) -> int:
    room: Room = request.app.state.room
    if (seat := room.seat_of(request.path_params["token"])) is None:
        raise HTTPException(404, _NO_SEAT)
    return seat


class JsonRoute(APIRoute):
    """A seat's route that takes a JSON body.

    FastAPI reads and parses a body before it runs any dependency, so the checks that must come
    first are made here. A wrong token gets the same answer whatever is sent with it.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        fields = get_type_hints(self.endpoint)["body"].model_fields
        required = [name for name, field in fields.items() if field.is_required()]
        malformed = f"Expected {' and '.join(required)}."

        async def checked(request: Request) -> Response:
            await seat_of(request)
            # Other origins need a CORS preflight to send this type, and none is granted.
            if request.headers.get("content-type", "").partition(";")[0] != "application/json":
                raise HTTPException(415, "Send JSON.")
            try:
                return await handle(_SmallRequest(request.scope, request.receive))
            except RequestValidationError:
                raise HTTPException(422, malformed) from None
            except HTTPException as error:
                if error.status_code == 400:  # FastAPI's answer to a body that it cannot decode
                    raise HTTPException(422, malformed) from None
                raise

        return checked


def guarded_app(**options: Any) -> FastAPI:
    """An app with the static files, security headers, a check of the origin and error pages."""
    app = FastAPI(openapi_url=None, **options)
    for suffix, kind in _FILE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
            return JSONResponse({"detail": "Pages of other origins may not act here."}, 403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(RefusedError)
    async def refuse(request: Request, error: RefusedError) -> Response:
        return _problem(request, 409, str(error))

    @app.exception_handler(HTTPException)
    async def reject(request: Request, error: HTTPException) -> Response:
        answer = _problem(request, error.status_code, error.detail)
        answer.headers.update(error.headers or {})
        return answer

    @app.exception_handler(RequestValidationError)
    async def misread(request: Request, error: RequestValidationError) -> Response:
        if _wants_a_page(request):
            return _problem(request, 422, _BAD_LINK)
        return await request_validation_exception_handler(request, error)

    @app.exception_handler(Exception)
    async def fail(request: Request, _: Exception) -> Response:
        return _problem(request, 500, _FAULT)  # The cause may name cards, so only the log has it.

    @app.get("/")
    async def home() -> Response:
        return Response("Open the link that the host gave you.", media_type="text/plain")

    return app


def _wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _problem(request: Request, status: int, detail: str) -> Response:
    """An error as a page for a person who has opened a link, and otherwise as JSON."""
    if not _wants_a_page(request):
        return JSONResponse({"detail": detail}, status, _HEADERS)
    words = f"{_BAD_LINK} {_ASK_AGAIN}" if status == 404 else detail
    page = (STATIC / "problem.html").read_text("utf-8").replace("{problem}", html.escape(words))
    return HTMLResponse(page, status, _HEADERS)
