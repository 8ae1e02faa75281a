"""Records as arrays, for learning from games already played."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wizard_env import layout
from wizard_env._types import Bools, Ints
from wizard_env.cards import ACTIONS
from wizard_env.errors import WizardError
from wizard_env.records import Record, batches, deal_again, steps
from wizard_env.scoring import points

MAX_DECISIONS = 20_000_000  # about 9 GB


class Dataset(NamedTuple):
    """Every decision of some games, game by game and in playing order."""

    observations: Ints  # [decision, feature] int8
    masks: Bools  # [decision, action]
    actions: Ints  # [decision]
    returns: Ints  # [decision] the seat's points from here to the end of the record
    round_returns: Ints  # [decision] its points in this round; 0 if the record stops in it
    games: Ints  # [decision] an index into the records
    seats: Ints  # [decision]


def to_arrays(records: Sequence[Record]) -> Dataset:
    """Replays `records`, keeping what each seat saw when it decided."""
    lengths = np.array([len(game.moves) for game in records], np.int64)
    if (total := int(lengths.sum())) > MAX_DECISIONS:
        raise WizardError(f"{total:,} decisions are over the limit of {MAX_DECISIONS:,} at once")
    starts = lengths.cumsum() - lengths
    observations, masks = np.zeros((total, layout.SIZE), np.int8), np.zeros((total, ACTIONS), bool)
    actions, returns, round_returns, seats, rounds = np.zeros((5, total), np.int64)
    games = np.arange(len(records)).repeat(lengths)

    for batch in batches(records):
        chosen = [records[i] for i in batch]
        tables = deal_again(chosen)
        for step, (rows, played) in enumerate(steps(chosen, tables)):
            at, view = starts[batch[rows]] + step, tables.view(rows)
            observations[at], masks[at], actions[at] = view.observations, view.legal, played
            seats[at], rounds[at] = view.seat, view.round - 1

        sheet = tables.sheet()
        earned = points(sheet.bids, sheet.tricks) * (sheet.bids >= 0)  # [table, round, seat]
        (at,) = np.isin(games, batch).nonzero()
        cells = np.searchsorted(batch, games[at]), rounds[at], seats[at]
        round_returns[at] = earned[cells]
        returns[at] = earned[:, ::-1].cumsum(1)[:, ::-1][cells]
    return Dataset(observations, masks, actions, returns, round_returns, games, seats)
