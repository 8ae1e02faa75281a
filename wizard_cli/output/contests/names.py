"""Entrants' names as tables and plots show them."""

import re

from wizard_agents.arena import Results
from wizard_agents.specs.syntax import split_pair


def shared_card_player(results: Results) -> str | None:
    """The agent that plays the cards for all entrants, if they are pairs that have the same."""
    pairs = [split_pair(re.sub(r" #\d+$", "", name)) for name in _compared(results)]
    players = {pair[1] if len(pair) == 2 else None for pair in pairs}
    return players.pop() if len(players) == 1 else None


def short_names(results: Results) -> dict[str, str]:
    """Each entrant's name, without a card player that they share."""
    names = {name: name for name in results.settings["entrants"]}
    if player := shared_card_player(results):
        ending = re.compile(rf"\+{re.escape(player)}(?=( #\d+)?$)")
        short = names | {name: ending.sub("", name) for name in _compared(results)}
        return short if len(set(short.values())) == len(short) else names
    return names


def _compared(results: Results) -> list[str]:
    """All entrants, but for the table that a comparison's two sit at."""
    return results.settings["entrants"][: 2 if results.settings["kind"] == "comparison" else None]
