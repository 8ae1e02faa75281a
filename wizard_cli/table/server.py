"""The browser table over HTTP. A link's token is the only key to anything."""

import asyncio
import errno
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from wizard_cli.output.terminal import printable
from wizard_cli.table import scenes
from wizard_cli.table.room import RefusedError, Room
from wizard_env import Record, WizardError
from wizard_env.render import text
from wizard_env.support.errors import require

if not TYPE_CHECKING:
    require("fastapi", "web"), require("uvicorn", "web")

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

MAX_BODY = 1024
_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Windows takes these from its registry, where other programs often make scripts plain text.
_FILE_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_NO_SEAT = "This link is not for any seat at this table."


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Move(_Body):
    step: int
    action: str


class _Name(_Body):
    name: str


Body = TypeVar("Body", bound=_Body)


async def _read(request: Request, kind: type[Body]) -> Body:
    # Other origins cannot send this type without asking first, and nothing here says yes.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send JSON.")
    data = b""
    try:
        async for part in request.stream():
            if len(data := data + part) > MAX_BODY:
                raise HTTPException(413, f"A request has at most {MAX_BODY} bytes.")
        return kind.model_validate_json(data)
    except (ValidationError, ClientDisconnect):
        raise HTTPException(422, f"Expected {' and '.join(kind.model_fields)}.") from None


def _app(**options: Any) -> FastAPI:
    app = FastAPI(openapi_url=None, **options)
    for suffix, kind in _FILE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
            return JSONResponse({"detail": "Pages of other origins may not act here."}, 403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(RefusedError)
    async def refuse(_: Request, error: RefusedError) -> Response:
        return JSONResponse({"detail": str(error)}, 409)

    @app.get("/")
    async def home() -> Response:
        return Response("Open the link that the host gave you.", media_type="text/plain")

    return app


def table_app(room: Room) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        bots = asyncio.create_task(room.run_bots())
        yield
        bots.cancel()
        room.close()

    async def seat_of(token: str) -> int:
        if (seat := room.seat_of(token)) is None:
            raise HTTPException(404, _NO_SEAT)
        return seat

    app, seated = _app(lifespan=lifespan), Depends(seat_of)
    app.state.close = room.close

    @app.get("/seat/{token}", dependencies=[seated])
    async def page() -> Response:
        return FileResponse(_STATIC / "table.html")

    @app.get("/seat/{token}/news")
    async def news(
        seat: Annotated[int, seated], after: int | None = None, wait: bool = True
    ) -> Response:
        return JSONResponse(await room.news(seat, after, wait))

    @app.post("/seat/{token}/move", status_code=204)
    async def move(seat: Annotated[int, seated], request: Request) -> None:
        body = await _read(request, _Move)
        room.move(seat, body.step, body.action)

    @app.post("/seat/{token}/name", status_code=204)
    async def name(seat: Annotated[int, seated], request: Request) -> None:
        room.rename(seat, (await _read(request, _Name)).name)

    @app.get("/seat/{token}/hint")
    async def hint(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.hint(seat))

    @app.get("/seat/{token}/review")
    async def review(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.review(seat))

    @app.get("/seat/{token}/replay")
    async def replay(seat: Annotated[int, seated]) -> Response:
        return JSONResponse(await room.replay(seat))

    return app


def record_app(game: Record, seat: int | None) -> tuple[FastAPI, str]:
    """An app that only steps through `game`, and the path of its page."""
    app, path = _app(), f"/record/{secrets.token_urlsafe(24)}"
    whole = {
        "scenes": scenes.of_record(game, seat or 0, seat is None),
        "names": game.names or text.seat_names(game.rules),
        "title": game.rules.title,
    }
    app.get(path)(lambda: FileResponse(_STATIC / "table.html"))
    app.get(f"{path}/replay")(lambda: JSONResponse(whole))
    return app, path


def listen(host: str, port: int) -> socket.socket:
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
    """Prints each name's link from its path, opens the first, and serves until Ctrl-C."""
    host, port = listener.getsockname()[:2]
    host = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    addresses = [f"http://{host}:{port}{path}" for _, path in links]
    for (name, _), address in zip(links, addresses, strict=True):
        print(printable(f"{name}: {address}"))
    print("Ctrl-C stops the server.", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=addresses[:1], daemon=True).start()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            getattr(app.state, "close", lambda: None)()  # lets the waiting requests end
            await super().shutdown(sockets)

    # No access log, as every path holds a token.
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=3)
    Server(settings).run([listener])
