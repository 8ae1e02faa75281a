"""Runs a game session for the browser: it moves the bots and queues each seat's scenes."""

import asyncio
import secrets
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from wizard_cli.output import terminal
from wizard_cli.table import coach, replays, scenes
from wizard_cli.table.adviser import Adviser
from wizard_cli.table.names import BadNameError
from wizard_cli.table.scenes import RoundEnd, Scene
from wizard_cli.table.session import GameSession
from wizard_env import Tables, WizardError
from wizard_env.games.phrases import Seats

_KEPT = 120  # scenes kept for each seat; a browser that is further behind skips to the present
_POLL_SECONDS = 20
# Only the host is told the cause, because a bot's error may name its cards.
_STOPPED = "The game has stopped. The host's terminal says why, and it can be resumed."
_ILLEGAL = "That move is not legal now."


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
    """One game session, and what each person's browser has yet to be told of it.

    With `hints_ahead`, a person's hint is worked out as soon as their turn comes.
    """

    def __init__(self, session: GameSession, hints_ahead: bool = False) -> None:
        self.rules = session.rules
        self._session, self._changed, self._trouble = session, asyncio.Event(), ""
        self._revision = 0  # counts the changes that are not moves, such as a new name
        self._scenes = {seat: deque[Scene](maxlen=_KEPT) for seat in session.people}
        self._rounds: dict[int, list[RoundEnd]] = {seat: [] for seat in session.people}
        # Each seat's review has an adviser of its own, so that nobody waits for another's. Only one
        # seat is to act at a time, so the first adviser can give all the hints.
        self._advisers = defaultdict[int, Adviser](Adviser)
        self._hinter, self._hints_ahead = self._advisers[session.people[0]], hints_ahead
        self._closed = False

    def seat_of(self, token: str) -> int | None:
        """The seat whose link has this token, if there is one."""
        given, seats = token.encode(errors="replace"), self._session.seats
        fitting = (
            s for s in self._scenes if secrets.compare_digest(seats[s].token.encode(), given)
        )
        return next(fitting, None)

    async def news(
        self, seat: int, after: int | None, wait: bool, revision: int | None = None
    ) -> dict[str, Any]:
        """The scenes since step `after`, or only the present one if that step is not known.

        With `wait`, a browser that is up to date waits a while for the next change (long polling).
        One that gives the `revision` of its latest news misses no change between two requests.
        """
        session, kept = self._session, self._scenes[seat]
        if wait and after == session.step and revision in (None, self._revision):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), 0 if self._closed else _POLL_SECONDS)
        current = after == session.step and revision in (None, self._revision)
        if after is not None and after < session.step and any(s["step"] == after for s in kept):
            shown = [scene for scene in kept if scene["step"] > after]
        else:
            shown = [] if current else [self._standing(seat, session.tables)]
        rounds = self._rounds[seat]
        for end in session.round_ends[len(rounds) :]:
            rounds.append(scenes.round_end(end.view(seat=seat)))
        return {
            "scenes": shown,
            "names": session.names,
            "title": session.rules.title,
            "reviews": coach.can_review(session.rules),
            "trouble": self._trouble,
            "revision": self._revision,
            "rounds": rounds,
        }

    def _standing(self, seat: int, tables: Tables) -> Scene:
        shown = scenes.standing(tables.view(seat=seat), Seats(self._session.names, you=seat))
        return shown | {"step": self._session.step}

    def preview(self, seat: int, step: int, draft: Sequence[str]) -> Scene:
        """The table as it would be after the `draft` of a turn. Nothing changes."""
        return self._standing(seat, self._drafted(seat, step, draft))

    def move(self, seat: int, step: int, action: str, draft: Sequence[str] = ()) -> None:
        """Makes a person's move, after those of their `draft`, or else none of them.

        `step` counts the moves that they had seen, so that none is made twice.
        """
        if action not in self.rules.vocabulary.legal_names(
            self._drafted(seat, step, draft).mask()[0]
        ):
            raise RefusedError(_ILLEGAL)
        with _saving():
            self._make(*draft, action)

    def _drafted(self, seat: int, step: int, draft: Sequence[str]) -> Tables:
        self._check_turn(seat)
        if step != self._session.step:
            raise RefusedError("The table has moved on since then.")
        try:
            return self._session.drafted(draft)
        except WizardError:
            raise RefusedError(_ILLEGAL) from None

    def _check_turn(self, seat: int) -> None:
        if self._session.mover != seat:
            raise RefusedError("It is not your turn.")

    def _make(self, *actions: str) -> None:
        session = self._session
        for seat, kept in self._scenes.items():
            if not kept:  # `news` looks for the scene that a browser saw before this move
                kept.append(self._standing(seat, session.tables))
        first = session.step + 1
        for step, move in enumerate(session.move(*actions), first):
            for seat, kept in self._scenes.items():
                shown = scenes.of_move(move, seat, Seats(session.names, you=seat))
                kept.extend(scene | {"step": step} for scene in shown)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _revise(self) -> None:
        self._revision += 1
        self._wake()

    def rename(self, seat: int, name: str) -> None:
        with _saving():
            self._session.rename(seat, name)
        self._revise()

    async def move_bot(self) -> None:
        self._make(await _in_daemon_thread(self._session.bot_action))

    async def run_bots(self) -> None:
        """Moves each bot in its turn, until the game ends or a bot fails."""
        session = self._session
        try:
            while (mover := session.mover) is not None:
                if mover in self._scenes:
                    if self._hints_ahead:
                        self._hinter.prepare(coach.hint_job(session))
                    await self._changed.wait()
                else:
                    await self.move_bot()
            await _in_daemon_thread(session.tell_bots)
        except WizardError as error:
            terminal.say(f"wizard: {error}")
            self._trouble = _STOPPED
            self._revise()

    async def hint(self, seat: int) -> Any:
        self._check_turn(seat)
        return await _answer(self._hinter.ask(coach.hint_job(self._session)))

    async def review(self, seat: int) -> Any:
        self._check_over()
        return await _answer(self._advisers[seat].ask(coach.review_job(self._session, seat)))

    async def replay(self, seat: int) -> dict[str, Any]:
        self._check_over()
        game = self._session.record
        return await asyncio.to_thread(replays.replay, game, seat, open_hands=True, played=True)

    def _check_over(self) -> None:
        if self._session.mover is not None:
            raise RefusedError("That comes after the game.")

    def close(self) -> None:
        """Ends the waiting requests and the advisers."""
        self._closed = True
        self._wake()
        for adviser in self._advisers.values():
            adviser.close()


async def _answer(job: Future[Any]) -> Any:
    """An adviser's answer. Other requests may share it, so one that is given up cancels nothing."""
    try:
        return await asyncio.shield(asyncio.wrap_future(job))
    except WizardError as error:
        raise RefusedError(str(error)) from None
