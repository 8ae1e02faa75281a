"""One game of people and bots, kept in a folder after every move."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from wizard_agents import Agent, load
from wizard_cli.output.terminal import printable
from wizard_env import Record, Rules, Tables, View, WizardError, load_records, save_records
from wizard_env.records.values import Move, Round, current_deal, record
from wizard_env.render import narration
from wizard_env.support import folders
from wizard_env.support.checks import check_int

FORMAT, VERSION = "wizard-table", 1
MANIFEST, RECORD = "table.json", "record.jsonl"
MAX_NAME = 24
# Joiners, which some scripts and emoji need, and blank letters
_INVISIBLE = dict.fromkeys(map(ord, "\u200c\u200d\u115f\u1160\u2800\u3164\uffa0"))


class BadNameError(WizardError):
    pass


@dataclass
class Seat:
    name: str
    agent: str | None  # a spec; None for a person
    token: str  # the secret in a person's link


class GameSession:
    def __init__(self, folder: Path, rules: Rules, seed: int, seats: Sequence[Seat]) -> None:
        self.folder, self.rules, self.seats, self._seed = folder, rules, list(seats), seed
        self.port: int | None = None
        """Where it was last served, so that the links work again."""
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
        """Nothing is written until `save`."""
        seats = [Seat(_clean_name(name), None, secrets.token_urlsafe(24)) for name in people]
        for number, spec in enumerate(bots, len(people) + 1):
            short = Path(spec.partition("(")[0]).name or spec
            seats.append(Seat(f"{printable(short)[: MAX_NAME - 2]} {number}", spec, ""))
        _check_distinct([seat.name for seat in seats])
        return cls(folder, rules, secrets.randbits(128) if seed is None else seed, seats)

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise WizardError(f"{folder} is not a saved game: it has no {MANIFEST}")
        stored = folders.read_manifest(folder / MANIFEST, FORMAT, VERSION)
        try:
            rules, seats = Rules.from_dict(stored["rules"]), list(map(_read_seat, stored["seats"]))
            check_int("the number of seats", len(seats), rules.players, rules.players)
            sitting = cls(folder, rules, int(stored["seed"], 16), seats)
            sitting.port = stored["port"] and check_int("the port", stored["port"], 1, 65535)
        except WizardError as error:
            raise WizardError(f"{folder / MANIFEST}: {error}") from None
        except (KeyError, TypeError, ValueError) as error:
            raise WizardError(f"{folder / MANIFEST} is damaged: {error!r}") from None
        sitting._catch_up(load_records(folder / RECORD)[0])
        return sitting

    def _catch_up(self, game: Record) -> None:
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
        return [number for number, seat in enumerate(self.seats) if seat.agent is None]

    @property
    def mover(self) -> int | None:
        return None if self.record.finished else int(self.tables.seat[0])

    @property
    def step(self) -> int:
        """The moves made."""
        return sum(len(round_.moves) for round_ in self.record.rounds)

    def view(self, seat: int) -> View:
        return self.tables.view(seat=seat)

    def bot_action(self) -> str:
        """What the bot that is to act chooses."""
        agent = self._agents[str(self.seats[self.tables.seat[0]].agent)]
        return self.rules.action_names[agent.act(self.tables.view(), self.tables.noise())[0]]

    def move(self, action: str) -> tuple[Tables, Tables]:
        """Returns the table before the move, and after it as `narration.advance` has it.

        A move that is illegal or cannot be saved changes nothing.
        """
        before, tables = self.tables, self.tables.select([0])
        still = narration.advance(tables, action)
        *earlier, last = self.record.rounds
        rounds = [*earlier, Round(last.deal, (*last.moves, Move(int(before.seat[0]), action)))]
        if still.done[0] and not tables.done[0]:
            rounds.append(Round(current_deal(tables), ()))
        scores, finished = tuple(tables.scores[0].tolist()), bool(tables.done[0])
        game = replace(self.record, rounds=tuple(rounds), scores=scores, finished=finished)
        save_records(game, self.folder / RECORD)
        self.tables, self.record = tables, game
        return before, still

    def rename(self, seat: int, name: str) -> None:
        """A name that is refused or cannot be saved changes nothing."""
        before = self.seats, self.record
        self.seats = list(self.seats)
        self.seats[seat] = replace(self.seats[seat], name=_clean_name(name))
        try:
            _check_distinct(self.names)
            self.record = replace(self.record, names=self.names)
            self.save()
        except WizardError:
            self.seats, self.record = before
            raise

    def save(self) -> None:
        save_records(self.record, self.folder / RECORD)  # first, as the manifest marks a game
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "rules": self.rules.to_dict(),
            "seed": f"{self._seed:x}",
            "port": self.port,
            "seats": list(map(asdict, self.seats)),
        }
        folders.write_manifest(self.folder / MANIFEST, manifest)


def _clean_name(name: str) -> str:
    name = " ".join(name.split())
    seen = name.translate(_INVISIBLE)
    if not seen.strip() or len(name) > MAX_NAME or not seen.isprintable():
        raise BadNameError(f"a name is 1 to {MAX_NAME} printable characters, not {name[:40]!r}")
    return name


def _check_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise BadNameError(f"two seats cannot both be called {name!r}")


def _read_seat(entry: Any) -> Seat:
    seat = Seat(**entry)
    texts = seat.name, seat.agent or "", seat.token
    if not all(isinstance(text, str) for text in texts) or not (seat.agent or seat.token):
        raise WizardError("a seat has a name, and an agent or a token")
    return replace(seat, name=_clean_name(seat.name))
