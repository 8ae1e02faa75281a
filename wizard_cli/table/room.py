"""Runs a game session for the browser: it moves the bots and queues each seat's scenes."""

import asyncio
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from wizard_cli.output import terminal
from wizard_cli.table import coach, scenes
from wizard_cli.table.names import BadNameError
from wizard_cli.table.scenes import Scene
from wizard_cli.table.session import GameSession
from wizard_env import WizardError
from wizard_env.support.processes import start_workers

_KEPT = 120  # scenes kept for each seat; a browser that is further behind skips to the present
_POLL_SECONDS = 20
# Only the host is told the cause, because a bot's error may name its cards.
_STOPPED = "The game has stopped. The host's terminal says why, and it can be resumed."


class RefusedError(WizardError):
    """A request was refused and changed nothing. Its sender may be shown the message."""


@contextmanager
def _saving() -> Iterator[None]:
    """Turns a failure to change the saved game into a refusal that gives nothing away."""
    try:
        yield
    except BadNameError as error:
        raise RefusedError(f"Not changed: {error}.") from None
    except WizardError as error:
        terminal.say(f"wizard: {error}")
        raise RefusedError("The host could not save that, so nothing changed.") from None


def _in_daemon_thread(work: Callable[[], Any]) -> asyncio.Future[Any]:
    """Runs `work` in a daemon thread, so that a bot which hangs cannot keep the server alive."""
    result = Future[Any]()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)


class Room:
    """One game session, and what each person's browser has yet to be told of it."""

    def __init__(self, session: GameSession) -> None:
        self._session, self._changed, self._trouble = session, asyncio.Event(), ""
        self._scenes = {seat: deque[Scene](maxlen=_KEPT) for seat in session.people}
        self._workers: dict[int, Any] = {}  # by seat, so that nobody waits for another's hint
        self._jobs: dict[int, tuple[object, asyncio.Future[Any]]] = {}  # each seat's latest job
        self._closed = False

    def seat_of(self, token: str) -> int | None:
        """The seat whose link has this token, if there is one."""
        given, seats = token.encode(errors="replace"), self._session.seats
        fitting = (
            s for s in self._scenes if secrets.compare_digest(seats[s].token.encode(), given)
        )
        return next(fitting, None)

    async def news(self, seat: int, after: int | None, wait: bool) -> dict[str, Any]:
        """The scenes since step `after`, or only the present one if that step is not known.

        With `wait`, a browser that is up to date waits a while for the next move (long polling).
        """
        session, kept = self._session, self._scenes[seat]
        if wait and after == session.step and not self._closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
        if after is not None and (after == session.step or any(s["step"] == after for s in kept)):
            shown = [scene for scene in kept if scene["step"] > after]
        else:
            shown = [scenes.standing(session.view(seat), session.names) | {"step": session.step}]
        return {
            "scenes": shown,
            "names": session.names,
            "title": session.rules.title,
            "reviews": coach.can_review(session.rules),
            "trouble": self._trouble,
        }

    def move(self, seat: int, step: int, action: str) -> None:
        """Makes a person's move. `step` counts the moves they had seen, so none is made twice."""
        self._check_turn(seat)
        if step != self._session.step:
            raise RefusedError("The table has moved on since then.")
        if action not in self._session.rules.vocabulary.legal_names(
            self._session.view(seat).legal[0]
        ):
            raise RefusedError("That move is not legal now.")
        with _saving():
            self._make(action)

    def _check_turn(self, seat: int) -> None:
        if self._session.mover != seat:
            raise RefusedError("It is not your turn.")

    def _make(self, action: str) -> None:
        session = self._session
        before, after = session.move(action)
        for seat, kept in self._scenes.items():
            views = before.view(seat=seat), after.view(seat=seat), session.view(seat)
            shown = scenes.of_move(views[0], action, *views[1:], session.names)
            if not kept:  # `news` looks for the scene that a browser saw before this move
                kept.append(scenes.standing(views[0], session.names) | {"step": session.step - 1})
            kept.extend(scene | {"step": session.step} for scene in shown)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def rename(self, seat: int, name: str) -> None:
        with _saving():
            self._session.rename(seat, name)
        self._wake()

    async def move_bot(self) -> None:
        self._make(await _in_daemon_thread(self._session.bot_action))

    async def run_bots(self) -> None:
        """Moves each bot in its turn, until the game ends or a bot fails."""
        session = self._session
        try:
            while (mover := session.mover) is not None:
                if mover in self._scenes:
                    await self._changed.wait()
                else:
                    await self.move_bot()
            await _in_daemon_thread(session.tell_bots)
        except WizardError as error:
            terminal.say(f"wizard: {error}")
            self._trouble = _STOPPED
            self._wake()

    async def hint(self, seat: int) -> Any:
        self._check_turn(seat)
        return await self._in_worker(seat, coach.hint, self._session.view(seat))

    async def review(self, seat: int) -> Any:
        self._check_over()
        return await self._in_worker(seat, coach.review, self._session.record, seat)

    async def replay(self, seat: int) -> dict[str, Any]:
        self._check_over()
        shown = await asyncio.to_thread(scenes.of_record, self._session.record, seat, True)
        return {"scenes": shown}

    def _check_over(self) -> None:
        if self._session.mover is not None:
            raise RefusedError("That comes after the game.")

    async def _in_worker(self, seat: int, task: Callable[..., Any], *arguments: Any) -> Any:
        """Runs `task` in the seat's own process, because a thread would slow the bots.

        A repeated request at the same step shares the first one's result.
        """
        key = task, self._session.step
        if seat not in self._jobs or self._jobs[seat][0] != key:
            if seat not in self._workers:
                self._workers[seat] = start_workers(1)
            self._jobs[seat] = (
                key,
                asyncio.wrap_future(self._workers[seat].submit(task, *arguments)),
            )
        try:
            return await asyncio.shield(self._jobs[seat][1])
        except WizardError as error:
            raise RefusedError(str(error)) from None
        except RuntimeError:  # the process died
            self._workers.pop(seat, None)
            self._jobs.pop(seat, None)
            raise RefusedError("The adviser has stopped; please ask again.") from None

    def close(self) -> None:
        """Ends the waiting requests and the workers."""
        self._closed = True
        self._wake()
        for workers in self._workers.values():
            workers.shutdown(wait=False, kill_workers=True)
