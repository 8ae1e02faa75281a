"""The browser table over HTTP. Only the secret token in its link gives access to a seat."""

import asyncio
import errno
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field

from wizard_cli.output.terminal import printable
from wizard_cli.table import replays, scenes
from wizard_cli.table.guards import STATIC, JsonRoute, guarded_app, seat_of
from wizard_cli.table.room import Room
from wizard_env import Record, WizardError
from wizard_env.support.errors import require

if not TYPE_CHECKING:
    require("uvicorn", "web")

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Response
from fastapi.responses import FileResponse, JSONResponse


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Move(_Body):
    step: int
    action: str
    draft: list[str] = Field(default_factory=list)


class _Draft(_Body):
    step: int
    draft: list[str]


class _Name(_Body):
    name: str


def table_app(room: Room) -> FastAPI:
    """The app for the game in `room`. The bots move while it runs."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        bots = asyncio.create_task(room.run_bots())
        yield
        bots.cancel()
        room.close()

    app, seated = guarded_app(lifespan=lifespan), Depends(seat_of)
    app.state.room = room
    posts = APIRouter(route_class=JsonRoute)

    @app.get("/seat/{token}", dependencies=[seated])
    async def page() -> Response:
        return FileResponse(STATIC / "table.html")

    @app.get("/seat/{token}/news")
    async def news(
        seat: Annotated[int, seated],
        after: int | None = None,
        wait: bool = True,
        revision: int | None = None,
    ) -> Response:
        return JSONResponse(await room.news(seat, after, wait, revision))

    @app.get("/seat/{token}/rules", dependencies=[seated])
    async def rules() -> Response:
        return JSONResponse(scenes.rulebook(room.rules))

    @posts.post("/seat/{token}/move", status_code=204)
    async def move(seat: Annotated[int, seated], body: _Move) -> None:
        room.move(seat, body.step, body.action, body.draft)

    @posts.post("/seat/{token}/draft")
    async def draft(seat: Annotated[int, seated], body: _Draft) -> Response:
        return JSONResponse(room.preview(seat, body.step, body.draft))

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


def record_app(game: Record, seat: int | None, number: int = 0) -> tuple[FastAPI, str]:
    """An app that only steps through `game`, which has this `number`, and the path of its page."""
    app, path = guarded_app(), f"/record/{secrets.token_urlsafe(24)}"
    whole = replays.replay(game, seat or 0, open_hands=seat is None) | {"game": number}
    app.get(path)(lambda: FileResponse(STATIC / "table.html"))
    app.get(f"{path}/replay")(lambda: JSONResponse(whole))
    app.get(f"{path}/rules")(lambda: JSONResponse(scenes.rulebook(game.rules)))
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
