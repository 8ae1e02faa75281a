"""The games that a clone learns from, kept on disk and replayed a few at a time."""

import hashlib
import logging
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wizard_agents.arena.recorded import games_in, survey
from wizard_agents.features.inputs import Inputs
from wizard_agents.naming import spec_text
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.runtime import send
from wizard_agents.specs.registry import with_version
from wizard_agents.specs.syntax import split_halves, split_settings
from wizard_env import NO_BID, Record, Rules, View, WizardError
from wizard_env.engine.scoring import margins
from wizard_env.records.values import batches, deal_again, steps
from wizard_env.rules import same_cards
from wizard_env.support.arrays import Array, Bools, Ints
from wizard_env.support.errors import unknown

_MOST_HELD_OUT = 500  # deals; more would cost time at each epoch, and show nothing new
_TOLD_EVERY = 5000  # games that are read between two lines of progress
_Aliases = dict[str, set[str]]  # by its name, all that a player is known as
_log = logging.getLogger("wizard_agents")  # The command shows this logger's lines.


@dataclass(frozen=True)
class Examples:
    """The teacher's decisions in some games. Turns with only one legal action are left out.

    Attributes:
        batch: What the network reads.
        actions: [decision] The action that the teacher took.
        returns: [decision] Its margin in that round over the game's reward scale, which is what
            PPO's value estimates by default. It is NaN if the record stops within the round.
    """

    batch: Batch
    actions: Tensor
    returns: Tensor

    def __len__(self) -> int:
        return len(self.actions)

    def select(self, decisions: Ints) -> "Examples":
        (indices,) = send([decisions], self.actions.device)
        return Examples(self.batch.select(indices), self.actions[indices], self.returns[indices])


class Dataset:
    """Reads the games of `paths` into a temporary database, leaving out repeats.

    Args:
        paths: Records files, folders of them, or results folders.
        teacher: The player whose decisions are kept, or None for all players.
        held_out: The share of the deals that are kept for testing.
        trust_code: Whether a results folder without records may run code that is new to the user.

    Attributes:
        teacher: The teacher's name in the records, or None.
        rules: The rules that most of the games were played under.
        training: [game] The numbers of the games to learn from.
        held_out: [game] The numbers of the others. No deal has games in both.
        moves: The mean number of moves in a game.
        taught: The mean number of them that the teacher made.
        digest: A SHA-256 hash of all that is kept.
    """

    def __init__(
        self, paths: Sequence[Path], teacher: str | None, held_out: float, trust_code: bool
    ) -> None:
        by_rules, players = _surveyed(paths)
        self.rules, self._all_rules = by_rules.most_common(1)[0][0], list(by_rules)
        self.teacher = teacher = None if teacher is None else _name_of(teacher, players)
        # SQLite keeps a nameless database in a file, which not even a kill leaves behind.
        self._database = database = sqlite3.connect("")
        database.execute("CREATE TABLE games (key UNIQUE, deal, moves, taught, game)")
        digest = hashlib.sha256()
        games = ((game, players[path]) for path in paths for game in games_in(path, trust_code))
        for count, (game, aliases) in enumerate(games, 1):
            digest.update(self._add(game, aliases))
            if count % _TOLD_EVERY == 0:
                _log.info(f"Read {count:,} of {by_rules.total():,} games.")
        self.digest = digest.hexdigest()

        query = "SELECT count(DISTINCT deal), avg(moves), avg(taught) FROM games"
        deals, self.moves, self.taught = database.execute(query).fetchone()
        if not deals:
            raise WizardError(f"the records hold no move of {teacher or 'any player'}")
        if held_out and deals == 1:
            _log.warning("Warning: all games are of one deal, so none is held out for testing.")
        # A deal's key is a hash, so the first few in that order are a random sample.
        count = min(ceil(held_out * deals), deals - 1, _MOST_HELD_OUT)
        sample = f"(SELECT DISTINCT deal FROM games ORDER BY deal LIMIT {count})"
        self.training, self.held_out = (
            np.fromiter((number for (number,) in database.execute(query)), np.int64)
            for side in ("NOT IN", "IN")
            for query in [f"SELECT rowid FROM games WHERE deal {side} {sample} ORDER BY rowid"]
        )

    def close(self) -> None:
        self._database.close()

    def _add(self, game: Record, aliases: _Aliases) -> bytes:
        """Keeps the game if the teacher moved in it, and returns its key."""
        names = game.names or [""] * game.rules.players
        seats = [self.teacher is None or self.teacher in aliases.get(name, ()) for name in names]
        moves, rules = game.moves, self._all_rules.index(game.rules)
        deals = [round_.deal for round_ in game.rounds]
        played = rules, seats, game.opening_scores, deals, [move.action for move in moves]
        # The first round identifies the deal, because a record may stop after any round.
        key, deal = (hashlib.sha256(repr(it).encode()).digest() for it in (played, deals[0]))
        if taught := sum(seats[move.seat] for move in moves):
            stored = pickle.dumps((replace(game, note=""), seats))
            row = key, deal, len(moves), taught, stored
            self._database.execute("INSERT OR IGNORE INTO games VALUES (?, ?, ?, ?, ?)", row)
        return key

    def examples(self, numbers: Ints, inputs: Inputs, device: torch.device) -> Examples | None:
        """The decisions of the games with these `numbers`, or None if all moves were forced."""
        query = "SELECT game FROM games WHERE rowid = ?"
        stored = (self._database.execute(query, [it]).fetchone()[0] for it in numbers.tolist())
        games, seats = zip(*map(pickle.loads, stored), strict=True)
        unit = self.rules.reward_scale  # A network's values have one unit under all rules.
        parts = [
            part
            for alike in batches(games)
            for part in _decisions(
                [games[i] for i in alike], np.array([seats[i] for i in alike]), unit
            )
        ]
        if not parts:
            return None
        views, *columns = zip(*parts, strict=True)
        batch = [Batch.of(view, device, inputs) for view in views]
        actions, returns = send([np.concatenate(it) for it in columns], device)
        return Examples(Batch.join(batch) if batch[1:] else batch[0], actions, returns)


def _decisions(
    games: list[Record], taught: Bools, unit: float
) -> Iterator[tuple[View, Ints, Array]]:
    """The views, actions and returns at the `[game, seat]` `taught` seats, if there are any."""
    tables, views, columns = deal_again(games), [], []
    for rows, actions in steps(games, tables):
        kept = taught[rows, tables.seat[rows]] & (tables.forced(rows) < 0)
        if kept.any():
            views.append(tables.view(rows[kept]))
            columns.append((rows[kept], actions[kept]))
    if views:
        view, sheet = views[0].join(views), tables.sheet()
        rows, actions = map(np.concatenate, zip(*columns, strict=True))
        returns = margins(sheet.points) / unit
        returns[sheet.bids == NO_BID] = np.nan
        yield view, actions, returns[rows, view.round - 1, view.seat].astype(np.float32)


def _surveyed(paths: Sequence[Path]) -> tuple[Counter[Rules], dict[Path, _Aliases]]:
    """The games by their rules, and their players, if one network can learn from them all."""
    games, players = Counter[Rules](), dict[Path, _Aliases]()
    for path in paths:  # A label may stand for another agent in each.
        found, players[path] = survey(path)
        if not found.total():
            raise WizardError(f"{path} holds no finished game yet")
        games += found
        for rules in found:
            first = next(iter(games))
            if not (same_cards(first, rules) and first.points.agrees_with(rules.points)):
                raise WizardError(
                    f"one network learns one game with one deck and one scoring, but {path} has "
                    f"games with {rules}, and there are others with {first}; "
                    "clone each kind on its own"
                )
    return games, players


def _name_of(teacher: str, players: dict[Path, _Aliases]) -> str:
    """What `teacher` is known as: this very name, or else its label or its spec in full."""
    known = {alias for aliases in players.values() for own in aliases.values() for alias in own}
    if teacher in known:
        return teacher
    label, halves = split_halves(teacher)
    full = label or "+".join(name or _full_name(half) for name, half in halves)
    if full in known:
        return full
    if not known:
        raise WizardError(f"the records do not name their players, so {teacher} is not in them")
    raise unknown("player in the records", teacher, sorted(known))


def _full_name(spec: str) -> str:
    target, settings = split_settings(spec)
    return spec_text(with_version(str(Path(target))), settings)
