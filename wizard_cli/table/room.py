"""A sitting as the browser table runs it: who is told what, and when the bots move."""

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
from wizard_cli.table.scenes import Scene
from wizard_cli.table.session import BadNameError, GameSession
from wizard_env import WizardError
from wizard_env.support.processes import start_workers

_KEPT = 120  # scenes for each seat; one who is further behind skips to the present
_POLL_SECONDS = 20
# The cause stays with the host, because a bot's error may name its cards.
_STOPPED = "The game has stopped. The host's terminal says why, and it can be resumed."


class RefusedError(WizardError):
    """A request that changes nothing. The message is fit for the seat that made it."""


@contextmanager
def _saving() -> Iterator[None]:
    try:
        yield
    except BadNameError as error:
        raise RefusedError(f"Not changed: {error}.") from None
    except WizardError as error:
        terminal.say(f"wizard: {error}")
        raise RefusedError("The host could not save that, so nothing changed.") from None


def _in_daemon(work: Callable[[], str]) -> asyncio.Future[str]:
    """Unlike `asyncio.to_thread`, so that a bot which hangs cannot keep the server from ending."""
    result = Future[str]()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)


class Room:
    def __init__(self, sitting: GameSession) -> None:
        self._sitting, self._changed, self._trouble = sitting, asyncio.Event(), ""
        self._scenes = {seat: deque[Scene](maxlen=_KEPT) for seat in sitting.people}
        self._workers: dict[int, Any] = {}  # by seat, so that nobody waits for another's hint
        self._jobs: dict[int, tuple[object, asyncio.Future[Any]]] = {}  # each seat's latest
        self._closed = False

    def seat_of(self, token: str) -> int | None:
        given, seats = token.encode(errors="replace"), self._sitting.seats
        fitting = (
            s for s in self._scenes if secrets.compare_digest(seats[s].token.encode(), given)
        )
        return next(fitting, None)

    async def news(self, seat: int, after: int | None, wait: bool) -> dict[str, Any]:
        """The scenes since step `after`, perhaps waiting for one. Without it, the present."""
        sitting, kept = self._sitting, self._scenes[seat]
        if wait and after == sitting.step and not self._closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
        if after is not None and (after == sitting.step or any(s["step"] == after for s in kept)):
            shown = [scene for scene in kept if scene["step"] > after]
        else:
            shown = [scenes.standing(sitting.view(seat), sitting.names) | {"step": sitting.step}]
        return {
            "scenes": shown,
            "names": sitting.names,
            "title": sitting.rules.title,
            "reviews": coach.can_review(sitting.rules),
            "trouble": self._trouble,
        }

    def move(self, seat: int, step: int, action: str) -> None:
        """`step` is the moves that its sender had seen, so that no move counts twice."""
        self._check_turn(seat)
        if step != self._sitting.step:
            raise RefusedError("The table has moved on since then.")
        if action not in self._sitting.rules.vocabulary.legal_names(
            self._sitting.view(seat).legal[0]
        ):
            raise RefusedError("That move is not legal now.")
        with _saving():
            self._make(action)

    def _check_turn(self, seat: int) -> None:
        if self._sitting.mover != seat:
            raise RefusedError("It is not your turn.")

    def _make(self, action: str) -> None:
        sitting = self._sitting
        before, after = sitting.move(action)
        for seat, kept in self._scenes.items():
            if not kept:  # marks the step that the next scenes follow
                kept.append({"step": sitting.step - 1})
            views = before.view(seat=seat), after.view(seat=seat), sitting.view(seat)
            shown = scenes.of_move(views[0], action, *views[1:], sitting.names)
            kept.extend(scene | {"step": sitting.step} for scene in shown)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def rename(self, seat: int, name: str) -> None:
        with _saving():
            self._sitting.rename(seat, name)
        self._wake()

    async def move_bot(self) -> None:
        self._make(await _in_daemon(self._sitting.bot_action))

    async def run_bots(self) -> None:
        sitting = self._sitting
        try:
            while (mover := sitting.mover) is not None:
                if mover in self._scenes:
                    await self._changed.wait()
                else:
                    await self.move_bot()
        except WizardError as error:
            terminal.say(f"wizard: {error}")
            self._trouble = _STOPPED
            self._wake()

    async def hint(self, seat: int) -> Any:
        self._check_turn(seat)
        return await self._work(seat, coach.hint, self._sitting.view(seat))

    async def review(self, seat: int) -> Any:
        self._check_over()
        return await self._work(seat, coach.review, self._sitting.record, seat)

    async def replay(self, seat: int) -> dict[str, Any]:
        self._check_over()
        shown = await asyncio.to_thread(scenes.of_record, self._sitting.record, seat, True)
        return {"scenes": shown}

    def _check_over(self) -> None:
        if self._sitting.mover is not None:
            raise RefusedError("That comes after the game.")

    async def _work(self, seat: int, task: Callable[..., Any], *arguments: Any) -> Any:
        """In the seat's own process: a thread would slow the bots. Asking again costs nothing."""
        key = task, self._sitting.step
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
        self._closed = True
        self._wake()
        for workers in self._workers.values():
            workers.shutdown(wait=False, kill_workers=True)
