"""Does a new copy of a user's bot, sitting through games that were played, make the same moves?"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from wizard_agents.agent import Agent
from wizard_agents.hosting.agent import UserAgent, user_agents
from wizard_agents.seating import OPEN, Seating
from wizard_env import Tables
from wizard_env.support.arrays import Ints


class Game(NamedTuple):
    """One game of a contest, finished or not."""

    number: int
    deal: int
    seats: Ints  # [seat] the entrant that sits there
    moves: Sequence[int] = ()


class Recheck(NamedTuple):
    asked: int  # the decisions with a choice that the bot made again
    differences: list[tuple[int, int, int]]  # the step, the table and the action of each


def ask_again(
    bot: UserAgent,
    agents: Sequence[Agent],
    tables: Tables,
    games: Sequence[Game],
    *,
    most: float = inf,
    most_differences: float = inf,
    firsts: Ints | int = 0,
) -> Recheck:
    """Makes the moves of the `games` again, and asks `bot` before each of its own.

    No other agent is asked. So a slow one costs nothing, and a network's rounding, which depends
    on the size of its batch, cannot be taken for a change of the bot.

    Args:
        bot: One of the `agents`, or a half of one.
        agents: The entrants.
        tables: The deals of the games, at their start.
        games: The games.
        most, most_differences: It stops after this many decisions, or this many that differ.
        firsts: [table] the step from which on the bot is asked.
    """
    for other in user_agents(agents):
        other.prepare_for(tables.games)
    seating = Seating(agents, np.array([game.seats for game in games]), tables.games)
    asked, differences = 0, list[tuple[int, int, int]]()
    with bot.uncounted():
        for step, made in enumerate(seating.follow(tables, [game.moves for game in games])):
            has_choice = tables.forced() < 0
            is_due = seating.is_to_act(bot, tables) & (made >= 0) & (step >= firsts)
            is_asked = is_due & (has_choice | bot.remembers)
            is_asked &= (is_asked & has_choice).cumsum() <= most - asked
            actions = seating.actions(tables, np.where(is_asked, seating.movers(tables), OPEN))
            asked += int((is_asked & has_choice).sum())
            differs = np.flatnonzero(is_asked & (actions != made)).tolist()
            differences += [(step, table, int(actions[table])) for table in differs]
            if asked >= most or len(differences) >= most_differences:
                break
    seating.leave(np.arange(len(games)))
    return Recheck(asked, differences)
