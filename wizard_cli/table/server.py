"""The browser table over HTTP. Only the secret token in its link gives access to a seat."""

import asyncio
import errno
import html
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BaseModel, ValidationError

from wizard_cli.reporting.terminal import printable
from wizard_env import Record, Rules, WizardError
from wizard_env.support.errors import require

if not TYPE_CHECKING:
    require("fastapi", "web")
    require("uvicorn", "web")

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from wizard_cli.table import scenes
from wizard_cli.table.room import RefusedError, Room
from wizard_cli.table.session import GameSession

_STATIC = Path(__file__).with_name("static")
_MAX_BODY = 1024  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows takes these types from its registry, which often calls scripts plain text.
_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml", "html": "text/html"}
_BAD_LINK = "This link leads to no seat or game here. It may be cut off, or from another game."
_ASK_AGAIN = "Copy the whole link from the host's terminal, or ask the host for it."
_FAULT = "Something went wrong at the table. The host's terminal says what; please try again."
_Body = TypeVar("_Body", bound=BaseModel)


class _Draft(BaseModel, extra="forbid", strict=True):
    step: int
    draft: tuple[str, ...] = ()


class _Move(_Draft):
    action: str


class _Again(BaseModel, extra="forbid", strict=True):
    step: int
    level: int | None


class _Name(BaseModel, extra="forbid", strict=True):
    name: str


def table_app(session: GameSession) -> FastAPI:
    """The app for a game in progress. The bots move while it runs."""
    room = Room(session)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        bots = asyncio.create_task(room.run_bots())
        yield
        bots.cancel()
        room.close()

    async def seat_of(token: str) -> int:
        if (seat := room.seat_of(token)) is None:
            raise HTTPException(404, "This link is not for any seat at this table.")
        return seat

    seated = Depends(seat_of)
    routes = APIRouter(prefix="/seat/{token}", dependencies=[seated])

    @routes.get("/news")
    async def news(
        seat: Annotated[int, seated],
        after: int | None = None,
        wait: bool = True,
        revision: int | None = None,
    ) -> Response:
        return JSONResponse(await room.news(seat, after, wait, revision))

    @routes.post("/move", status_code=204)
    async def move(seat: Annotated[int, seated], request: Request) -> None:
        body = await _read(request, _Move)
        room.move(seat, body.step, body.action, body.draft)

    @routes.post("/draft")
    async def draft(seat: Annotated[int, seated], request: Request) -> Response:
        body = await _read(request, _Draft)
        return JSONResponse(room.preview(seat, body.step, body.draft))

    @routes.post("/name", status_code=204)
    async def name(seat: Annotated[int, seated], request: Request) -> None:
        room.rename(seat, (await _read(request, _Name)).name)

    @routes.post("/again", status_code=204)
    async def again(seat: Annotated[int, seated], request: Request) -> None:
        body = await _read(request, _Again)
        room.ask_for_another(seat, body.step, body.level)

    @routes.get("/hint")
    async def hint(
        seat: Annotated[int, seated], draft: Annotated[tuple[str, ...], Query()] = ()
    ) -> Response:
        return JSONResponse(await room.hint(seat, draft))

    @routes.get("/review")
    async def review(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.review(seat))

    @routes.get("/rating")
    async def rating(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.rating(seat))

    @routes.get("/replay")
    async def replay(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.replay(seat))

    app = _app(routes, session.rules, lifespan=lifespan)
    app.state.room = room
    return app


def record_app(game: Record, seat: int | None, number: int = 0) -> tuple[FastAPI, str]:
    """An app that only steps through `game`, which has this `number`, and the path of its page."""
    routes = APIRouter(prefix=f"/record/{secrets.token_urlsafe(24)}")
    whole = scenes.replay(game, seat or 0, open_hands=seat is None) | {"game": number}
    routes.get("/replay")(lambda: JSONResponse(whole))
    return _app(routes, game.rules), routes.prefix


async def _read(request: Request, model: type[_Body]) -> _Body:
    """A request's JSON body. As a route's parameter, it would be read before the token's check."""
    # Other origins need a CORS preflight to send this type, and none is granted.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send JSON.")
    body = b""
    try:
        async for part in request.stream():
            if len(body := body + part) > _MAX_BODY:
                raise HTTPException(413, f"A request has at most {_MAX_BODY} bytes.")
        return model.model_validate_json(body)
    except (ValidationError, ClientDisconnect):
        required = [name for name, field in model.model_fields.items() if field.is_required()]
        raise HTTPException(422, f"Expected {' and '.join(required)}.") from None


def _app(routes: APIRouter, rules: Rules, **options: Any) -> FastAPI:
    """An app with `routes`, the page and its files, a check of the origin, and error pages."""
    routes.get("")(lambda: FileResponse(_STATIC / "table.html"))
    routes.get("/rules")(lambda: JSONResponse(scenes.rulebook(rules)))
    # Where OpenTelemetry is set up, FastAPI would send it every path, and so the tokens.
    off: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=off, **options)
    app.include_router(routes)
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, f".{suffix}")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/")(lambda: Response("Open the link that the host gave you.", media_type="text/plain"))
    app.middleware("http")(_guard)
    for error in (RefusedError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(error, _problem)
    return app


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        return JSONResponse({"detail": "Pages of other origins may not act here."}, 403)
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response


async def _problem(request: Request, error: Exception) -> Response:
    """An error as a page for a person who has opened a link, and otherwise as JSON."""
    status, detail, headers = 500, _FAULT, _HEADERS  # The cause may name cards; the log has it.
    if isinstance(error, RefusedError):
        status, detail = 409, str(error)
    elif isinstance(error, RequestValidationError):
        status, detail = 422, _BAD_LINK
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
        headers = {**_HEADERS, **(error.headers or {})}
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": detail}, status, headers)
    words = f"{_BAD_LINK} {_ASK_AGAIN}" if status == 404 else detail
    page = (_STATIC / "problem.html").read_text("utf-8").replace("{problem}", html.escape(words))
    return HTMLResponse(page, status, headers)


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. It is opened early, so that a busy port is reported at once."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise WizardError(f"port {port} is in use; choose another with --port") from None
        raise WizardError(f"cannot listen on {host!r}, port {port}: {error}") from None


def serve(
    app: FastAPI, listener: socket.socket, links: Sequence[tuple[str, str]], browser: bool
) -> None:
    """Serves until Ctrl-C. Prints `links`, each a name and a path; `browser` opens the first."""
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    addresses = [f"http://{host}:{port}{path}" for _, path in links]
    for (name, _), address in zip(links, addresses, strict=True):
        print(printable(f"{name}: {address}"))
    print("Ctrl-C stops the server.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=addresses[:1], daemon=True).start()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            if hasattr(app.state, "room"):
                app.state.room.close()  # lets the waiting requests end
            await super().shutdown(sockets)

    # There is no access log, because every path holds a token.
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=3)
    Server(settings).run([listener])
