"""The games of one table of people and bots, kept in a folder after every move."""

import secrets
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from wizard_agents import Agent, folders, levels, load
from wizard_agents.hosting.agent import close_bots, user_agents
from wizard_agents.seating import OPEN, Follower
from wizard_agents.specs import versions
from wizard_agents.specs.loading import require_trust
from wizard_agents.specs.syntax import split_label
from wizard_agents.transfer import warn_of_transfer
from wizard_cli.reporting.contests import about_answers
from wizard_cli.reporting.terminal import printable, say
from wizard_env import Record, Rules, Tables, View, WizardError, load_records, save_records
from wizard_env.engine import scoring
from wizard_env.records.values import Move, Round, current_deal, record
from wizard_env.support.errors import IllegalActionError, check_int
from wizard_env.support.settings import Section, validate
from wizard_env.text import narration

MANIFEST, RECORD = "table.json", "record.jsonl"
# Version 2 adds `agent_versions`. Version 3 adds `host`, and its record may hold several games.
FORMAT, VERSION = "wizard-table", 3
MAX_NAME = 24
_LEVEL_NAME = "bot"  # with its seat's number, the name of a bot that plays at a level
_RECENT = 120  # moves that are kept with their tables, for a browser that is behind
# Joiners, which some scripts and emoji need, and blank letters. A name needs more than these.
_INVISIBLE = dict.fromkeys(map(ord, "\u200c\u200d\u115f\u1160\u2800\u3164\uffa0"))


class BadNameError(WizardError):
    """A name that is blank, too long, unprintable or taken."""


def _clean_name(name: str) -> str:
    """`name` with single spaces between its words, unless it is unfit to show."""
    name = " ".join(name.split())
    seen = name.translate(_INVISIBLE)
    if not seen.strip() or len(name) > MAX_NAME or not seen.isprintable():
        raise BadNameError(f"a name is 1 to {MAX_NAME} printable characters, not {name[:40]!r}")
    return name


class Seat(Section):
    """A person or a bot at the table."""

    name: Annotated[str, AfterValidator(_clean_name)]
    agent: str | None
    """A bot's agent spec, or None for a person."""
    token: str
    """The secret in a person's link. A bot's is empty."""


def _distinct(seats: Sequence[Seat]) -> tuple[Seat, ...]:
    """The `seats`, unless two of their names are the same or differ only in case."""
    for name, count in Counter(seat.name.casefold() for seat in seats).items():
        if count > 1:
            raise BadNameError(f"two seats cannot both be called {name!r}")
    return tuple(seats)


class Manifest(Section):
    """The contents of table.json: what is needed beside the record to resume a game."""

    model_config = ConfigDict(extra="ignore")

    rules: Rules
    seed: Annotated[str, Field(pattern="^[0-9a-fA-F]+$")]
    """The seed of the deals in hexadecimal, as it is too large for many JSON readers."""
    port: Annotated[int, Field(strict=True, ge=0, le=65535)] | None
    """Where the game was last served, so that the same links work after a resume."""
    host: str | None = None
    """The address that the user last chose to serve it on, if any."""
    seats: tuple[Seat, ...]
    agent_versions: dict[str, int] = Field(default_factory=dict)
    """The version that a bare name such as `champion` stands for, where that is not the first."""

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        check_int("the number of seats", len(self.seats), self.rules.players, self.rules.players)
        if not all(seat.agent or seat.token for seat in self.seats):
            raise WizardError("a seat has a name, and an agent or a token")
        return self

    @property
    def specs(self) -> list[str]:
        """The bots' agent specs, each once."""
        return list(dict.fromkeys(seat.agent for seat in self.seats if seat.agent is not None))


def manifest_beside(path: Path) -> Path:
    """Where the manifest lies, if `path` is a saved table's folder or its record."""
    return (path.parent if path.name == RECORD else path) / MANIFEST


def is_from_a_pile(view: View, action: str) -> bool:
    """Whether `action` takes a token, such as a seal. A person drafts those until the turn ends."""
    return any(action in pile.actions for pile in view.rules.spec.guide.piles(view))


class MadeMove(NamedTuple):
    """A move with the table around it."""

    before: Tables
    action: str
    after: Tables
    """If the move ends a round, this shows that round's end."""
    now: Tables
    """The same as `after`, except that it has dealt the next round."""


def make_move(before: Tables, action: str) -> MadeMove:
    """Makes a move on a copy of a single table."""
    now = before.select([0])
    return MadeMove(before, action, narration.advance(now, action), now)


class Standing(NamedTuple):
    """A seat's line in the tally of a table's finished games."""

    seat: int
    wins: int  # A shared win counts for each winner.
    points: int


class GameSession:
    """A game in progress: its seats, its table and its record, which is saved in `folder`.

    The record file also keeps the `earlier` games of these seats, and this one comes last.

    `options` are keywords of `wizard_agents.load`, which say how users' bots are run.
    """

    def __init__(
        self, folder: Path, manifest: Manifest, earlier: Sequence[Record] = (), **options: Any
    ) -> None:
        self.folder, self.manifest, self.rules = folder, manifest, manifest.rules
        self.people = [number for number, seat in enumerate(manifest.seats) if seat.agent is None]
        """The seats in which people sit."""
        # Sealing costs nothing here, as no deal is repeated. So no bot sees two hands.
        options.setdefault("sealed", not options.get("in_process"))
        with versions.as_in(dict(manifest)):
            agents = [load(spec, self.rules, **options) for spec in manifest.specs]
        warn_of_transfer(agents, self.rules)
        self._begin(agents, earlier)

    def _begin(self, agents: Sequence[Agent], earlier: Sequence[Record]) -> None:
        """Deals the game that follows the `earlier` ones. There is an agent for each spec."""
        seats, specs = self.manifest.seats, self.manifest.specs
        self._agents, self.earlier = agents, earlier
        self._agent_at = [specs.index(seat.agent) if seat.agent else OPEN for seat in seats]
        self.tables = Tables(1, self.rules, int(self.manifest.seed, 16), games=[len(earlier)])
        """The present table. A move replaces it with another, and leaves this one as it is."""
        self.step = sum(len(game.moves) + 1 for game in earlier)
        """Counts the moves and the changes of game, so that no two moments have the same step."""
        self.recent = deque[MadeMove](maxlen=_RECENT)
        """This game's latest moves."""
        self.round_ends: list[Tables] = []
        """The table as it stood at the end of each finished round."""
        self._bots = Follower(agents, self._agent_at, self.tables)
        note = f"The bots play at level {self.level}." if self.level else ""
        self.record = replace(record(self.tables)[0], names=self.names, note=note)

    @classmethod
    def new(
        cls,
        folder: Path,
        rules: Rules,
        people: Sequence[str],
        bots: Sequence[str],
        seed: int | None,
        **options: Any,
    ) -> Self:
        """Seats the named `people`, and then the `bots`, which are agent specs.

        Without a `seed`, a secret one is drawn. Nothing is written until `save`.
        """
        seats = [Seat(name=name, agent=None, token=secrets.token_urlsafe(24)) for name in people]
        for number, spec in enumerate(bots, len(people) + 1):
            label = split_label(spec)[0]
            name = printable(label or Path(spec.partition("(")[0]).name or spec)
            if len(set(bots)) == 1 and levels.level_of(spec, rules):
                name = _LEVEL_NAME
            if not label or [split_label(other)[0] for other in bots].count(label) > 1:
                name = f"{name[: MAX_NAME - 2]} {number}"
            seats.append(Seat(name=name[:MAX_NAME], agent=spec, token=""))
        manifest = Manifest(
            rules=rules,
            seed=f"{secrets.randbits(128) if seed is None else check_int('the seed', seed, 0):x}",
            port=None,
            seats=_distinct(seats),
            agent_versions=versions.current(),
        )
        return cls(folder, manifest, **options)

    @classmethod
    def open(cls, folder: Path, trust_code: bool = False, **options: Any) -> Self:
        """The game that is saved in `folder`, at the point where it stopped.

        Code that its bots name runs only with the user's consent, which `trust_code` gives.
        """
        if not (path := folder / MANIFEST).is_file():
            raise WizardError(f"{folder} is not a saved game: it has no {MANIFEST}")
        stored = folders.read_manifest(path, FORMAT, VERSION)
        manifest = validate(Manifest, stored, f"{path} is damaged")
        require_trust(manifest.specs, folder, trust_code)
        *earlier, game = games = load_records(folder / RECORD)
        for rules in {game.rules for game in games} - {manifest.rules}:
            raise WizardError(f"{RECORD} has {rules}, and {MANIFEST} has {manifest.rules}")
        try:
            session = cls(folder, manifest, earlier, **options)
        except WizardError as error:
            raise WizardError(f"{path}: {error}") from None
        session._catch_up(game)
        return session

    def _catch_up(self, game: Record) -> None:
        """Makes the recorded moves, after checking that their deals fit the seed."""
        for round_ in game.rounds:
            if round_.deal != current_deal(self.tables):
                raise WizardError(f"{self.folder / RECORD} is of another game than {MANIFEST}")
            for move in round_.moves:
                self._advance(make_move(self.tables, move.action))
        self.record = replace(game, names=self.names)

    def _advance(self, move: MadeMove) -> None:
        self.tables, self.step = move.now, self.step + 1
        self.recent.append(move)
        if move.after.done[0]:
            self.round_ends.append(move.after)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.manifest.seats)

    @property
    def mover(self) -> int | None:
        """The seat that is to act, or None once the game is over."""
        return None if self.record.finished else int(self.tables.seat[0])

    @property
    def level(self) -> int | None:
        """The level of the bots, if they all play at one."""
        found = {levels.level_of(agent.name, self.rules) for agent in self._agents}
        return found.pop() if len(found) == 1 else None

    @property
    def levels(self) -> tuple[int, ...]:
        """The levels that can be chosen for the next game."""
        return levels.LEVELS if self._agents and levels.has_levels(self.rules) else ()

    def tally(self) -> list[Standing]:
        """The wins and points of the finished games, with the leader first."""
        scores = [game.scores for game in (*self.earlier, self.record) if game.finished]
        wins = Counter(seat for totals in scores for seat in scoring.winners(totals))
        lines = [
            Standing(seat, wins[seat], sum(totals[seat] for totals in scores))
            for seat in range(self.rules.players)
        ]
        return sorted(lines, key=lambda line: (-line.wins, -line.points))

    def play_again(self, level: int | None = None) -> None:
        """Begins and saves the next game, with the same bots or with those of a `level`."""
        agents = self._agents
        if level is not None and level != self.level:
            spec = levels.level_spec(level, self.rules)
            agents, seats = [load(spec, self.rules)], list(self.manifest.seats)
            for number, seat in enumerate(seats):
                if seat.agent:
                    name = f"{_LEVEL_NAME} {number + 1}"
                    is_taken = name in map(str.casefold, self.names)
                    seats[number] = Seat(name=seat.name if is_taken else name, agent=spec, token="")
            self.close()
            self.manifest = self.manifest.model_copy(update={"seats": tuple(seats)})
        self._begin(agents, [*self.earlier, self.record])
        self.save()

    def bot_action(self) -> str:
        """What the bot that is to act chooses."""
        action = self._bots.action(self.tables, self._agent_at[self.tables.seat[0]])
        return self.rules.action_names[action]

    def tell_bots(self) -> None:
        """Lets bots with a memory hear the game's end. They hear the rest before they move."""
        self._bots.catch_up(self.tables)

    def close(self) -> None:
        """Ends the bots' processes, and says if any of their answers were illegal."""
        for line in about_answers({a.name: a.counts for a in user_agents(self._agents)}):
            say(line)
        close_bots(self._agents)

    def drafted(self, draft: Sequence[str]) -> Tables:
        """A copy of the table, on which the seat to act has tried the actions of a `draft`.

        Only taking from the guide's piles may be tried, as any other move could reveal a card.
        """
        tables = self.tables.select([0])
        for action in draft:
            if not is_from_a_pile(tables.view(), action):
                raise IllegalActionError(f"{action!r} cannot be tried and taken back")
            tables.step([self.rules.vocabulary.action_number(action)])
        return tables

    def move(self, *actions: str) -> list[MadeMove]:
        """Makes and saves the `actions`. If one is illegal, or saving fails, nothing changes."""
        now, rounds, made = self.tables, list(self.record.rounds), []
        for action in actions:
            made.append(move := make_move(now, action))
            last, now = rounds.pop(), move.now
            rounds.append(Round(last.deal, (*last.moves, Move(int(move.before.seat[0]), action))))
            if move.after.done[0] and not now.done[0]:
                rounds.append(Round(current_deal(now), ()))
        scores, finished = tuple(now.scores[0].tolist()), bool(now.done[0])
        game = replace(self.record, rounds=tuple(rounds), scores=scores, finished=finished)
        save_records([*self.earlier, game], self.folder / RECORD)
        self.record = game
        for move in made:
            self._advance(move)
        return made

    def rename(self, seat: int, name: str) -> None:
        """Gives `seat` a new name. A name that is refused or cannot be saved changes nothing."""
        seats = list(self.manifest.seats)
        seats[seat] = seats[seat].model_copy(update={"name": _clean_name(name)})
        self.save(seats=_distinct(seats))

    def save(self, **changes: Any) -> None:
        """Writes the record and the manifest. `changes` to the manifest count once both are."""
        manifest = self.manifest.model_copy(update=changes)
        game = replace(self.record, names=tuple(seat.name for seat in manifest.seats))
        # The record is written first, because a folder with a manifest counts as a saved game.
        save_records([*self.earlier, game], self.folder / RECORD)
        stored = {"format": FORMAT, "version": VERSION} | manifest.model_dump()
        folders.write_manifest(self.folder / MANIFEST, stored)
        self.manifest, self.record = manifest, game
