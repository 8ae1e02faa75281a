"""The browser table over HTTP. Only the secret token in its link gives access to a seat."""

import asyncio
import errno
import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict

from wizard_cli.output.terminal import printable
from wizard_cli.table import scenes
from wizard_cli.table.room import RefusedError, Room
from wizard_env import Record, WizardError
from wizard_env.render import text
from wizard_env.support.errors import require

if not TYPE_CHECKING:
    require("fastapi", "web"), require("uvicorn", "web")

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

MAX_BODY = 1024
_STATIC = Path(__file__).with_name("static")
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


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Move(_Body):
    step: int
    action: str


class _Name(_Body):
    name: str


class _SmallRequest(Request):
    """A request that stops reading as soon as its body exceeds `MAX_BODY`."""

    async def stream(self) -> AsyncGenerator[bytes, None]:
        size = 0
        async for part in super().stream():
            if (size := size + len(part)) > MAX_BODY:
                raise HTTPException(413, f"A request has at most {MAX_BODY} bytes.")
            yield part


async def _seat_of(request: Request) -> int:
    room: Room = request.app.state.room
    if (seat := room.seat_of(request.path_params["token"])) is None:
        raise HTTPException(404, _NO_SEAT)
    return seat


class _JsonRoute(APIRoute):
    """A seat's route that takes a JSON body.

    FastAPI reads and parses a body before it runs any dependency, so the checks that must come
    first are made here. A wrong token gets the same answer whatever is sent with it.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        fields = get_type_hints(self.endpoint)["body"].model_fields
        malformed = f"Expected {' and '.join(fields)}."

        async def checked(request: Request) -> Response:
            await _seat_of(request)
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


def _app(**options: Any) -> FastAPI:
    """An app with the static files, the security headers and the check of a request's origin."""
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
    """The app for the game in `room`. The bots move while it runs."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        bots = asyncio.create_task(room.run_bots())
        yield
        bots.cancel()
        room.close()

    app, seated = _app(lifespan=lifespan), Depends(_seat_of)
    app.state.room = room
    posts = APIRouter(route_class=_JsonRoute)

    @app.get("/seat/{token}", dependencies=[seated])
    async def page() -> Response:
        return FileResponse(_STATIC / "table.html")

    @app.get("/seat/{token}/news")
    async def news(
        seat: Annotated[int, seated], after: int | None = None, wait: bool = True
    ) -> Response:
        return JSONResponse(await room.news(seat, after, wait))

    @posts.post("/seat/{token}/move", status_code=204)
    async def move(seat: Annotated[int, seated], body: _Move) -> None:
        room.move(seat, body.step, body.action)

    @posts.post("/seat/{token}/name", status_code=204)
    async def name(seat: Annotated[int, seated], body: _Name) -> None:
        room.rename(seat, body.name)

    app.include_router(posts)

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
            if hasattr(app.state, "room"):
                app.state.room.close()  # lets the waiting requests end
            await super().shutdown(sockets)

    # There is no access log, because every path holds a token.
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=3)
    Server(settings).run([listener])
