"""Tells a player who has taken their seals. A view shows only what each seat took and holds."""

import numpy as np

from wizard_env.games.extreme.cards import SUPPLY, WHITE
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.games.extreme.wording.rulebook import SEAL_WORDS
from wizard_env.games.phrases import Seats, listed
from wizard_env.support.text import counted


def tell_losses(view: ExtremeView, seats: Seats) -> list[str]:
    """Sentences on the seals taken from the view's seat. They hold until one is given back."""
    me = int(view.seat[0])
    lost = view.predicted[0, me] - view.seals[0, me, :WHITE]
    if not lost.any():
        return []
    takings = [
        f"{_takers(view, suit, seats)} took {counted(lost[suit], f'{SEAL_WORDS[suit]} seal')}"
        for suit in lost.nonzero()[0].tolist()
    ]
    gets, whites = seats.does(me, "get"), view.seals[0, me, WHITE]
    paid = f"{gets} {counted(whites, 'white seal')}, good for any trick."
    return [
        f"{listed(takings)} from {seats.name(me)}.",
        paid if whites else "No white seal was left in return.",
    ]


def _takers(view: ExtremeView, suit: int, seats: Seats) -> str:
    """Who took this colour from the view's seat, or who may have, if the seals leave a doubt."""
    players, me = view.rules.players, view.seat[0]
    order = (view.dealer[0] + 1 + np.arange(players)) % players
    taken = view.predicted[0, order, suit]
    robbed = np.clip(taken.cumsum() - SUPPLY[suit], 0, taken)  # [turn] seals from other players
    robbed[: order.tolist().index(me) + 1] = 0
    all_from_me = robbed.sum() == view.predicted[0, me, suit] - view.seals[0, me, suit]
    names = [seats.name(seat) for seat in order[robbed > 0].tolist()]
    return listed(names, "and" if all_from_me else "or")
