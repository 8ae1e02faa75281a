"""The line-ups that turn a contest into a larger tournament.

It is planned as if all entrants had been there from the start, on the deals that it already has.
Line-ups of that plan which were played before are kept, and only the others are played.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from wizard_agents.arena.running import schedule
from wizard_agents.arena.running.schedule import LineUps, Schedule
from wizard_env.engine import rng
from wizard_env.support.arrays import Array, Ints


class Design(NamedTuple):
    """The mixed tables that a tournament's standings count."""

    block: Ints  # [line-up, place] those of one deal
    counted: Ints  # [deal, line-up] their numbers among all line-ups of the contest

    @classmethod
    def of(cls, first: Schedule) -> "Design":
        """The design of a tournament that has not grown."""
        (mixed,) = (~first.lineups(0, len(first)).duels).nonzero()
        return cls(first.block, mixed.reshape(-1, len(first.block)))


def catch_up(played: LineUps, before: Design | None, target: Schedule) -> tuple[LineUps, Design]:
    """The line-ups to add to those `played`, and the design that they complete.

    Args:
        played: All line-ups of the earlier stages.
        before: Their design, or None after a match.
        target: The tournament that is wanted now.
    """
    entrants, players, games = target.entrants, target.players, target.games
    # Without duels, the games that are added all go to the mixed tables.
    mixed_games = max(games / 2, 0 if target.duels else games - players * played.duels.sum())
    if before and before.block.max() + 1 == entrants:
        block, fewest = before.block, len(before.counted)
    else:
        # Fewer deals than before would widen everyone's intervals.
        deals_before = len(before.counted) if before else 0
        block, fewest = schedule.balanced_block(entrants, players, mixed_games, deals_before), 1
    count = max(fewest, schedule.deals_for(mixed_games, block, target.duels))

    unused = int(played.deals.max()) + 1
    deals = _deals(played.deals[~played.duels], count, unused).repeat(len(block))
    mixed = schedule.mixed_tables(np.arange(len(deals)), deals, block, target.seed)
    numbers = np.arange((ceil(games / players) - len(deals)) * target.duels)
    duels, unused = schedule.duels_of(numbers, entrants, players), max(unused, deals.max() + 1)
    deals = _deals(played.deals[played.duels], duels.deals.max(initial=0) + 1, unused)
    wanted = LineUps.join(mixed, duels._replace(deals=deals[duels.deals]))

    added = wanted.select(~np.isin(_keys(wanted), _keys(played)))
    keys = np.concatenate([_keys(played), _keys(added)])
    order = keys.argsort()
    counted = order[np.searchsorted(keys, _keys(mixed), sorter=order)]
    return added, Design(block, counted.reshape(count, len(block)))


def _deals(used: Ints, count: int, unused: int) -> Ints:
    """`count` deals: first those `used`, and then new ones from `unused` on."""
    return np.concatenate([np.unique(used), unused + np.arange(count)])[:count]


def _keys(lineups: LineUps) -> Array:
    """[line-up] a hash of its deal and of who takes part, in whatever order they sit."""
    return rng.draw(0, lineups.deals, *np.sort(lineups.entrants).T)
