"""Runs a game session for the browser: it moves the bots and tells each seat its scenes."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from anyio.to_thread import run_sync

from wizard_cli.reporting.terminal import say
from wizard_cli.table import coach, scenes
from wizard_cli.table.scenes import Scene
from wizard_cli.table.session import BadNameError, GameSession
from wizard_env import Record, Tables, WizardError
from wizard_env.text.phrases import Seats

_RECALLED = 24  # moves that a browser is reminded of when it skips to the present
_POLL_SECONDS = 20
# Only the host is told the cause, because a bot's error may name its cards.
_STOPPED = "The game has stopped. The host's terminal says why, and it can be resumed."
_ILLEGAL = "That move is not legal now."


class RefusedError(WizardError):
    """A request was refused and changed nothing. Its sender may be shown the message."""


def _tell_host(error: WizardError) -> None:
    """Prints an error, which may have several lines, such as a bot's last output."""
    for line in f"wizard: {error}".split("\n"):
        say(line)


@contextmanager
def _saving() -> Iterator[None]:
    """Turns a failure to change the saved game into a refusal that gives nothing away."""
    try:
        yield
    except BadNameError as error:
        raise RefusedError(f"Not changed: {error}.") from None
    except WizardError as error:
        _tell_host(error)
        raise RefusedError("The host could not save that, so nothing changed.") from None


class Room:
    """One game session, and what each person's browser has yet to be told of it.

    Each scene that it sends has a `step`, as the session counts them.
    """

    def __init__(self, session: GameSession) -> None:
        self._session, self._changed, self._trouble = session, asyncio.Event(), ""
        self._revision = 0  # counts the changes that are not moves, such as a new name
        # The level of each person who wants another game, with the latest wish last
        self._wishes: dict[int, int | None] = {}
        self._rounds = defaultdict[int, list[dict[str, Any]]](list)
        # For each of the coach's functions and each seat, the latest question and its answer
        self._jobs: dict[object, tuple[object, asyncio.Task[Any]]] = {}
        self._closed = False

    def seat_of(self, token: str) -> int | None:
        """The seat whose link has this token, if there is one."""
        given, seats = token.encode(errors="replace"), self._session.manifest.seats
        for seat in self._session.people:
            if secrets.compare_digest(seats[seat].token.encode(), given):
                return seat
        return None

    async def news(
        self, seat: int, after: int | None, wait: bool, revision: int | None
    ) -> dict[str, Any]:
        """The scenes since step `after`, or only the present one if that step is not recent.

        With `wait`, a browser that is up to date waits a while for the next change (long polling).
        One that gives the `revision` of its latest news misses no change between two requests.
        """
        session = self._session

        def is_up_to_date() -> bool:
            return after == session.step and revision in (None, self._revision)

        if wait and is_up_to_date() and not self._closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
        if after is not None and 0 < session.step - after <= len(session.recent):
            shown = self._latest_scenes(seat, session.step - after)
        else:
            shown = [] if is_up_to_date() else [self._present(seat)]
        rounds = self._rounds[seat]
        rounds += [scenes.round_end(end, seat) for end in session.round_ends[len(rounds) :]]
        return {
            "scenes": shown,
            "names": session.names,
            "title": session.rules.title,
            "finished": session.record.finished,
            "trouble": self._trouble,
            "revision": self._revision,
            "rounds": rounds,
            "number": len(session.earlier) + 1,
            "tally": [line._asdict() for line in session.tally()],
            "levels": self._levels(),
            "level": self._level_to_offer(seat),
            "people": session.people,
            "wishes": [{"seat": one, "level": level} for one, level in self._wishes.items()],
        }

    def _latest_scenes(self, seat: int, count: int) -> list[Scene]:
        """The scenes of that many of the latest moves."""
        session, moves = self._session, list(self._session.recent)[-count:]
        return [
            scene | {"step": step}
            for step, move in enumerate(moves, session.step - len(moves) + 1)
            for scene in scenes.of_move(move, seat, Seats(session.names, you=seat))
        ]

    def _present(self, seat: int) -> Scene:
        """The present scene with some `earlier` ones, so that a reload loses nothing."""
        latest = self._latest_scenes(seat, _RECALLED)
        *earlier, present = latest or [self._standing(seat, self._session.tables)]
        return present | {"earlier": earlier}

    def _standing(self, seat: int, tables: Tables) -> Scene:
        shown = scenes.standing(tables.view(seat=seat), Seats(self._session.names, you=seat))
        return shown | {"step": self._session.step}

    def preview(self, seat: int, step: int, draft: Sequence[str]) -> Scene:
        """The table as it would be after the `draft` of a turn. Nothing changes.

        `step` counts the moves that the person had seen, so that none is made twice.
        """
        self._check_turn(seat)
        self._check_step(step)
        return self._standing(seat, self._drafted(draft))

    def _drafted(self, draft: Sequence[str]) -> Tables:
        try:
            return self._session.drafted(draft)
        except WizardError:
            raise RefusedError(_ILLEGAL) from None

    def move(self, seat: int, step: int, action: str, draft: Sequence[str] = ()) -> None:
        """Makes a person's move, after those of their `draft`, or else none of them."""
        if action not in self.preview(seat, step, draft)["legal"]:
            raise RefusedError(_ILLEGAL)
        with _saving():
            self._make(*draft, action)

    def _make(self, *actions: str) -> None:
        self._session.move(*actions)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def rename(self, seat: int, name: str) -> None:
        with _saving():
            self._session.rename(seat, name)
        self._revision += 1
        self._wake()

    def ask_for_another(self, seat: int, step: int, level: int | None) -> None:
        """Notes a wish for another game, which begins once all people want it at one `level`."""
        self._finished()
        self._check_step(step)
        if level not in self._levels():
            raise RefusedError("That level cannot be played at this table.")
        self._wishes.pop(seat, None)
        self._wishes[seat] = level
        self._revision += 1
        self._wake()

    def _level_to_offer(self, seat: int) -> int | None:
        """The seat's own wish, or else the latest of the others', or else the present level."""
        return self._wishes.get(seat, next(reversed(self._wishes.values()), self._session.level))

    def _levels(self) -> list[int | None]:
        """The choices for the next game. None stands for the same bots, if they are of no level."""
        return list(dict.fromkeys([*self._session.levels, self._session.level]))

    async def _play_again(self) -> None:
        """Waits until all people want another game at the same level, and begins it."""
        await run_sync(self._session.tell_bots, abandon_on_cancel=True)
        wishes = self._wishes
        while len(wishes) < len(self._session.people) or len(set(wishes.values())) > 1:
            await self._changed.wait()
        (level,) = set(wishes.values())
        wishes.clear()
        self._rounds.clear()
        self._session.play_again(level)
        self._wake()

    async def move_bot(self) -> None:
        # AnyIO's threads are daemons, so a bot that hangs cannot keep the server alive.
        self._make(await run_sync(self._session.bot_action, abandon_on_cancel=True))

    async def run_bots(self) -> None:
        """Moves each bot in its turn, in game after game, until a bot fails."""
        session = self._session
        try:
            while True:
                if session.mover is None:
                    await self._play_again()
                elif session.mover in session.people:
                    await self._changed.wait()
                else:
                    await self.move_bot()
        except WizardError as error:
            _tell_host(error)
            self._trouble, self._revision = _STOPPED, self._revision + 1
            self._wake()

    async def hint(self, seat: int, draft: Sequence[str] = ()) -> Any:
        self._check_turn(seat)
        self._drafted(draft)
        session = self._session
        return await self._coached(coach.hint, seat, session.tables, session.names, draft)

    async def review(self, seat: int) -> Any:
        return await self._coached(coach.review, seat, self._finished(), seat)

    async def rating(self, seat: int) -> Any:
        return await self._coached(coach.rating, seat, self._finished(), seat)

    async def _coached(self, function: Callable[..., Any], seat: int, *given: Any) -> Any:
        """`function(*given)` from a thread, so that slow rollouts hold up no other seat.

        Asking again shares the answer, and starts no further thread, unless it has failed.
        """
        asked, job = self._jobs.get((function, seat), (None, None))
        if not job or asked != given or (job.done() and (job.cancelled() or job.exception())):
            # The server waits for this thread at its end: torch aborts in one that is cut off.
            job = asyncio.create_task(asyncio.to_thread(function, *given))
            self._jobs[function, seat] = given, job
        await asyncio.wait([job])
        if job.cancelled():
            raise RefusedError("The table has closed.")
        try:
            return job.result()
        except WizardError as error:
            raise RefusedError(str(error)) from None

    async def replay(self, seat: int) -> dict[str, Any]:
        game = self._finished()
        return await asyncio.to_thread(scenes.replay, game, seat, open_hands=True, played=True)

    def _check_turn(self, seat: int) -> None:
        if self._session.mover != seat:
            raise RefusedError("It is not your turn.")

    def _check_step(self, step: int) -> None:
        if step != self._session.step:
            raise RefusedError("The table has moved on since then.")

    def _finished(self) -> Record:
        """The game's record, which shows every hand, and so is refused until the game is over."""
        if not self._session.record.finished:
            raise RefusedError("That comes after the game.")
        return self._session.record

    def close(self) -> None:
        """Ends the waiting requests."""
        self._closed = True
        self._wake()
        for _, job in self._jobs.values():
            job.cancel()
