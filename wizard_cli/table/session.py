"""One game of people and bots, kept in a folder after every move."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from wizard_agents import Agent, load
from wizard_cli.output.terminal import printable
from wizard_cli.table.manifest import Manifest, Seat
from wizard_cli.table.names import MAX_NAME, check_distinct, clean_name
from wizard_env import Record, Rules, Tables, View, WizardError, load_records, save_records
from wizard_env.records.values import Move, Round, current_deal, record
from wizard_env.render import narration

MANIFEST, RECORD = "table.json", "record.jsonl"


class GameSession:
    """A game in progress: its seats, its table and its record, which is saved in `folder`."""

    def __init__(self, folder: Path, rules: Rules, seed: int, seats: Sequence[Seat]) -> None:
        self.folder, self.rules, self.seats, self._seed = folder, rules, list(seats), seed
        self.port: int | None = None
        """The port on which it was last served, so that the same links work after a resume."""
        specs = {seat.agent for seat in seats if seat.agent is not None}
        self._agents: dict[str, Agent] = {spec: load(spec, rules) for spec in specs}
        self.tables = Tables(1, rules, seed)
        self.record = replace(record(self.tables)[0], names=self.names)

    @classmethod
    def new(
        cls,
        folder: Path,
        rules: Rules,
        people: Sequence[str],
        bots: Sequence[str],
        seed: int | None,
    ) -> Self:
        """Seats the named `people`, and then the `bots`, which are agent specs.

        Without a `seed`, a secret one is drawn. Nothing is written until `save`.
        """
        seats = [
            Seat(name=clean_name(name), agent=None, token=secrets.token_urlsafe(24))
            for name in people
        ]
        for number, spec in enumerate(bots, len(people) + 1):
            short = Path(spec.partition("(")[0]).name or spec
            seats.append(
                Seat(name=f"{printable(short)[: MAX_NAME - 2]} {number}", agent=spec, token="")
            )
        check_distinct([seat.name for seat in seats])
        return cls(folder, rules, secrets.randbits(128) if seed is None else seed, seats)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """The game that is saved in `folder`, at the point where it stopped."""
        if not (folder / MANIFEST).is_file():
            raise WizardError(f"{folder} is not a saved game: it has no {MANIFEST}")
        stored = Manifest.read(folder / MANIFEST)
        try:
            seats = [_renamed(seat, seat.name) for seat in stored.seats]
            session = cls(folder, stored.rules, int(stored.seed, 16), seats)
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
            for move in round_.moves:
                self.tables.step([self.rules.vocabulary.action_number(move.action)])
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
        agent = self._agents[str(self.seats[self.tables.seat[0]].agent)]
        return self.rules.action_names[agent.act(self.tables.view(), self.tables.noise())[0]]

    def move(self, action: str) -> tuple[Tables, Tables]:
        """Makes and saves a move, and returns the table before and after it.

        If the move ends a round, the second table shows that round's end and not the next deal.
        A move that is illegal or cannot be saved changes nothing.
        """
        before, tables = self.tables, self.tables.select([0])
        after = narration.advance(tables, action)
        *earlier, last = self.record.rounds
        rounds = [*earlier, Round(last.deal, (*last.moves, Move(int(before.seat[0]), action)))]
        if after.done[0] and not tables.done[0]:
            rounds.append(Round(current_deal(tables), ()))
        scores, finished = tuple(tables.scores[0].tolist()), bool(tables.done[0])
        game = replace(self.record, rounds=tuple(rounds), scores=scores, finished=finished)
        save_records(game, self.folder / RECORD)
        self.tables, self.record = tables, game
        return before, after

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
            rules=self.rules, seed=f"{self._seed:x}", port=self.port, seats=tuple(self.seats)
        )
        manifest.write(self.folder / MANIFEST)


def _renamed(seat: Seat, name: str) -> Seat:
    return seat.model_copy(update={"name": clean_name(name)})
