"""One game of people and bots, kept in a folder after every move."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from wizard_agents import load
from wizard_agents.hosting.agent import close_bots, user_agents
from wizard_agents.hosting.options import BotKeywords
from wizard_agents.seating import OPEN, Follower
from wizard_agents.specs import versions
from wizard_agents.specs.syntax import split_label
from wizard_cli.output.terminal import printable
from wizard_cli.table.manifest import Manifest, Seat
from wizard_cli.table.names import MAX_NAME, check_distinct, clean_name
from wizard_env import Record, Rules, Tables, View, WizardError, load_records, save_records
from wizard_env.records.values import Move, Round, current_deal, record
from wizard_env.render import narration
from wizard_env.support.errors import IllegalActionError

MANIFEST, RECORD = "table.json", "record.jsonl"


class MadeMove(NamedTuple):
    """A move with the table around it."""

    before: Tables
    action: str
    after: Tables
    """If the move ends a round, this shows that round's end."""
    now: Tables
    """The same as `after`, except that it has dealt the next round."""


class GameSession:
    """A game in progress: its seats, its table and its record, which is saved in `folder`."""

    def __init__(
        self,
        folder: Path,
        rules: Rules,
        seed: int,
        seats: Sequence[Seat],
        options: BotKeywords | None = None,
    ) -> None:
        self.folder, self.rules, self.seats, self._seed = folder, rules, list(seats), seed
        self.port: int | None = None
        """The port on which it was last served, so that the same links work after a resume."""
        # Sealing costs nothing here, as no deal is repeated. So no bot sees two hands.
        options = {"sealed": not (options or {}).get("in_process"), **(options or {})}
        specs = list(dict.fromkeys(seat.agent for seat in seats if seat.agent is not None))
        self._agents = [load(spec, rules, **options) for spec in specs]
        self._versions = versions.current()
        self._agent_at = [OPEN if seat.agent is None else specs.index(seat.agent) for seat in seats]
        self.tables = Tables(1, rules, seed)
        self.round_ends: list[Tables] = []
        """The table as it stood at the end of each finished round."""
        self._bots = Follower(self._agents, self._agent_at, self.tables)
        self.record = replace(record(self.tables)[0], names=self.names)

    @classmethod
    def new(
        cls,
        folder: Path,
        rules: Rules,
        people: Sequence[str],
        bots: Sequence[str],
        seed: int | None,
        options: BotKeywords | None = None,
    ) -> Self:
        """Seats the named `people`, and then the `bots`, which are agent specs.

        Without a `seed`, a secret one is drawn. `options` say how users' bots are run. Nothing is
        written until `save`.
        """
        seats = [
            Seat(name=clean_name(name), agent=None, token=secrets.token_urlsafe(24))
            for name in people
        ]
        for number, spec in enumerate(bots, len(people) + 1):
            label = split_label(spec)[0]
            name = printable(label or Path(spec.partition("(")[0]).name or spec)
            if not label or [split_label(other)[0] for other in bots].count(label) > 1:
                name = f"{name[: MAX_NAME - 2]} {number}"
            seats.append(Seat(name=name[:MAX_NAME], agent=spec, token=""))
        check_distinct([seat.name for seat in seats])
        return cls(folder, rules, secrets.randbits(128) if seed is None else seed, seats, options)

    @classmethod
    def open(cls, folder: Path, options: BotKeywords | None = None) -> Self:
        """The game that is saved in `folder`, at the point where it stopped."""
        stored = _read_manifest(folder)
        try:
            seats = [_renamed(seat, seat.name) for seat in stored.seats]
            with versions.as_in(dict(stored)):
                session = cls(folder, stored.rules, int(stored.seed, 16), seats, options)
        except WizardError as error:
            raise WizardError(f"{folder / MANIFEST}: {error}") from None
        session.port = stored.port
        session._catch_up(load_records(folder / RECORD)[0])
        return session

    def _catch_up(self, game: Record) -> None:
        """Makes the recorded moves, after checking that the record fits the rules and seed."""
        if game.rules != self.rules:
            raise WizardError(f"{RECORD} has {game.rules}, and {MANIFEST} has {self.rules}")
        for round_ in game.rounds:
            if round_.deal != current_deal(self.tables):
                raise WizardError(f"{self.folder / RECORD} is of another game than {MANIFEST}")
            for move in round_.moves[:-1]:
                self.tables.step([self.rules.vocabulary.action_number(move.action)])
            for move in round_.moves[-1:]:
                if (after := narration.advance(self.tables, move.action)).done[0]:
                    self.round_ends.append(after)
        self.record = replace(game, names=self.names)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.seats)

    @property
    def people(self) -> list[int]:
        """The seats in which people sit."""
        return [number for number, seat in enumerate(self.seats) if seat.agent is None]

    @property
    def mover(self) -> int | None:
        """The seat that is to act, or None once the game is over."""
        return None if self.record.finished else int(self.tables.seat[0])

    @property
    def step(self) -> int:
        """How many moves have been made."""
        return sum(len(round_.moves) for round_ in self.record.rounds)

    def view(self, seat: int) -> View:
        return self.tables.view(seat=seat)

    def bot_action(self) -> str:
        """What the bot that is to act chooses."""
        action = self._bots.action(self.tables, self._agent_at[self.tables.seat[0]])
        return self.rules.action_names[action]

    def tell_bots(self) -> None:
        """Lets bots with a memory hear the game's end. They hear the rest before they move."""
        self._bots.catch_up(self.tables)

    def answers(self) -> dict[str, Counter[str]]:
        """The counts of each user's bot since the game was opened, as in `Results.answers`."""
        return {bot.name: bot.counts for bot in user_agents(self._agents)}

    def close(self) -> None:
        """Ends the bots' processes."""
        close_bots(self._agents)

    def drafted(self, draft: Sequence[str]) -> Tables:
        """A copy of the table, on which the seat to act has tried the actions of a `draft`.

        Only taking from the guide's piles may be tried, as any other move could reveal a card.
        """
        tables = self.tables.select([0])
        for action in draft:
            piles = self.rules.spec.guide.piles(tables.view())
            if not any(action in pile.actions for pile in piles):
                raise IllegalActionError(f"{action!r} cannot be tried and taken back")
            tables.step([self.rules.vocabulary.action_number(action)])
        return tables

    def move(self, *actions: str) -> list[MadeMove]:
        """Makes and saves the `actions`. If one is illegal, or saving fails, nothing changes."""
        now, rounds, made = self.tables, list(self.record.rounds), []
        for action in actions:
            before, now = now, now.select([0])
            after = narration.advance(now, action)
            made.append(MadeMove(before, action, after, now))
            last = rounds.pop()
            rounds.append(Round(last.deal, (*last.moves, Move(int(before.seat[0]), action))))
            if after.done[0] and not now.done[0]:
                rounds.append(Round(current_deal(now), ()))
        scores, finished = tuple(now.scores[0].tolist()), bool(now.done[0])
        game = replace(self.record, rounds=tuple(rounds), scores=scores, finished=finished)
        save_records(game, self.folder / RECORD)
        self.tables, self.record = now, game
        self.round_ends += [move.after for move in made if move.after.done[0]]
        return made

    def rename(self, seat: int, name: str) -> None:
        """Gives `seat` a new name. A name that is refused or cannot be saved changes nothing."""
        before = self.seats, self.record
        self.seats = list(self.seats)
        self.seats[seat] = _renamed(self.seats[seat], name)
        try:
            check_distinct(self.names)
            self.record = replace(self.record, names=self.names)
            self.save()
        except WizardError:
            self.seats, self.record = before
            raise

    def save(self) -> None:
        """Writes the record and the manifest."""
        # The record is written first, because a folder with a manifest counts as a saved game.
        save_records(self.record, self.folder / RECORD)
        manifest = Manifest(
            rules=self.rules,
            seed=f"{self._seed:x}",
            port=self.port,
            seats=tuple(self.seats),
            agent_versions=self._versions,
        )
        manifest.write(self.folder / MANIFEST)


def stored_specs(folder: Path) -> list[str]:
    """The agents that opening the game in `folder` would load."""
    return [seat.agent for seat in _read_manifest(folder).seats if seat.agent is not None]


def _read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise WizardError(f"{folder} is not a saved game: it has no {MANIFEST}")
    return Manifest.read(folder / MANIFEST)


def _renamed(seat: Seat, name: str) -> Seat:
    return seat.model_copy(update={"name": clean_name(name)})
