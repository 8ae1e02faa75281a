"""Records as arrays, for learning from games already played."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wizard_env.cards import MAX_PLAYERS
from wizard_env.records.values import Record, batches, deal_again, steps
from wizard_env.rules import Rules
from wizard_env.support.arrays import Array, Bools, Ints
from wizard_env.support.errors import WizardError, check_flag

MAX_DECISIONS = 20_000_000  # about 9 GB


class _Arrays(NamedTuple):
    observations: Ints  # [decision, feature] int8
    masks: Bools  # [decision, action]
    actions: Ints  # [decision]
    returns: Ints  # [decision] the seat's points from here to the end of the record
    round_returns: Ints  # [decision] its points in this round; 0 if the record stops in it
    games: Ints  # [decision] an index into the records
    seats: Ints  # [decision]


class Dataset(_Arrays):
    """Every decision of some games, game by game and in playing order.

    It unpacks as the seven arrays above. `deals` and `agents` are attributes beside them.
    """

    deals: Ints  # [decision] the same for all games with the same cards, so split by this
    agents: Array  # [decision] the name of who made it, or "" if the record has no names


def to_arrays(records: Sequence[Record], *, repeats: bool = True) -> Dataset:
    """Replays games, keeping what each seat saw when it decided.

    Args:
        records: Games of one family of rules, such as `load_records` returns.
        repeats: Whether to keep a game with the rules, cards and moves of an earlier one. A match
            plays each deal once for each seat, so an agent against itself can repeat whole games.

    Returns:
        Arrays with an entry for each decision: `observations`, `masks`, `actions`, `returns`,
            `round_returns`, `games` and `seats`, to which it unpacks, and the attributes `deals`
            and `agents`, which has the name of the player who decided.
    """
    if not isinstance(records, Iterable) or not all(isinstance(it, Record) for it in records):
        raise WizardError("to_arrays takes a list of records, such as load_records returns")
    kept = np.arange(len(records))
    if not check_flag("repeats", repeats):
        kept = np.unique(_firsts((g.rules, g.opening_scores, g.rounds) for g in records))
    deals = _firsts(tuple(round_.deal for round_ in game.rounds) for game in records)
    data = _replay([records[index] for index in kept.tolist()], kept)
    data.deals = deals[data.games]
    names = np.full((len(records), MAX_PLAYERS), "", object)
    for row, game in zip(names, records, strict=True):
        row[: len(game.names)] = game.names
    data.agents = names[data.games, data.seats]
    return data


def _firsts(keys: Iterable[Hashable]) -> Ints:
    """[key] the index of the first key that equals each."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, index) for index, key in enumerate(keys)], np.int64)


def _replay(records: Sequence[Record], numbers: Ints) -> Dataset:
    """The decisions of `records`, whose `[record]` `numbers` become the entries of `games`."""
    lengths = np.array([len(game.moves) for game in records], np.int64)
    if (total := int(lengths.sum())) > MAX_DECISIONS:
        raise WizardError(f"{total:,} decisions are over the limit of {MAX_DECISIONS:,} at once")
    starts = lengths.cumsum() - lengths
    rules = records[0].rules if records else Rules()
    for game in records:
        if game.rules.spec is not rules.spec:
            raise WizardError(
                f"records of {rules.title} and of {game.rules.title} "
                "have other observations and actions; convert each kind on its own"
            )
    observations = np.zeros((total, rules.spec.layout.size), np.int8)
    masks = np.zeros((total, len(rules.action_names)), np.bool_)
    actions, returns, round_returns, seats, rounds = np.zeros((5, total), np.int64)
    games = np.arange(len(records)).repeat(lengths)

    for batch in batches(records):
        chosen = [records[i] for i in batch]
        tables = deal_again(chosen)
        for step, (rows, played) in enumerate(steps(chosen, tables)):
            at, view = starts[batch[rows]] + step, tables.view(rows)
            observations[at], masks[at], actions[at] = view.observations, view.legal, played
            seats[at], rounds[at] = view.seat, view.round - 1

        earned = tables.sheet().points  # [table, round, seat]
        (at,) = np.isin(games, batch).nonzero()
        cells = np.searchsorted(batch, games[at]), rounds[at], seats[at]
        round_returns[at] = earned[cells]
        returns[at] = earned[:, ::-1].cumsum(1)[:, ::-1][cells]
    return Dataset(observations, masks, actions, returns, round_returns, numbers[games], seats)
