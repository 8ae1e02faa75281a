"""`heuristic` in Extreme: it takes a seal for each likely trick, then minimizes its penalty."""

from typing import cast

import numpy as np

from wizard_agents.agent import Chooser
from wizard_agents.counting.arrays import where
from wizard_agents.counting.seals import SealCount
from wizard_env import View
from wizard_env.cards import BID, PLAY, RETURN
from wizard_env.games.extreme.cards import (
    BLACK,
    BLACK_WIZARD,
    DONE,
    FIRST_RETURN,
    FIRST_SEAL,
    RANKS,
    SUITS,
    WHITE,
)
from wizard_env.games.extreme.scoring import seal_costs
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.support.arrays import Floats, Ints

# A hand's likely tricks are scaled by these when the bot tries to win them, and to lose them.
_ATTACK, _DUCK = 1.1, 0.6
_SAFE_TRICKS = 1.0  # A hand with more likely tricks than this takes the Black Wizard.
_SEAL_FROM = 0.2  # It takes a seal while a suit's likely tricks exceed its seals by this much.


class ExtremeBot(Chooser):
    def choose(self, view: View, noise: Floats) -> Ints:
        count, values = SealCount(cast(ExtremeView, view)), np.full(view.legal.shape, -np.inf)
        for phase, rate in ((BID, _predictions), (PLAY, _cards), (RETURN, _returns)):
            rows, actions = where(view.legal & (view.phase == phase)[:, None])
            values[rows, actions] = rate(count, rows, actions)
        return values.argmax(1)


def _predictions(count: SealCount, rows: Ints, actions: Ints) -> Floats:
    view, likely = count.view, count.later.sum(2)
    places, suits = np.divmod(np.maximum(actions - FIRST_SEAL, 0), len(SUITS))
    # A robbed seat gets a white seal, which may cost it points, so ties go against the leader.
    leading = count.clockwise(view.scores)[rows, places] - view.scores.max(1)[rows]
    seal = likely[rows, suits] - count.seals[rows, 0, suits] - _SEAL_FROM + 1e-4 * leading
    wizard = 100 * (likely.sum(1)[rows] - _SAFE_TRICKS)
    return np.select([actions == DONE, actions == BLACK_WIZARD], [0, wizard], seal)


def _cards(count: SealCount, rows: Ints, cards: Ints) -> Floats:
    (suits, ranks), each = np.divmod(cards, RANKS), np.arange(len(rows))
    likely, seals = count.later.sum(2)[rows], count.seals[rows, 0, :BLACK]
    likely[each, suits] -= count.later[rows, suits, ranks]
    lose, fits = _penalty(count, likely, seals), count.fits(rows, cards)
    after = [_penalty(count, likely, seals - spent) for spent in np.eye(BLACK)]
    unwanted = lose + seal_costs(count.view.rules)[BLACK]
    win = np.where(fits.T, after, unwanted).min(0)
    wins = count.wins_now(rows, cards)
    return -(wins * win + (1 - wins) * lose)


def _returns(count: SealCount, rows: Ints, actions: Ints) -> Floats:
    seals = count.seals[rows, 0, :BLACK] - np.eye(BLACK)[actions - FIRST_RETURN]
    return -_penalty(count, count.later.sum(2)[rows], seals)


def _penalty(count: SealCount, likely: Floats, seals: Floats) -> Floats:
    """[choice] what `[choice, seal]` seals cost a hand with `[choice, suit]` likely tricks."""
    costs, coloured, white = seal_costs(count.view.rules), seals[:, :WHITE], seals[:, WHITE]
    spare = _ATTACK * likely - coloured
    forced = np.maximum(_DUCK * likely - coloured, 0).sum(1)
    return (
        np.maximum(-spare, 0) @ costs[:WHITE]
        + np.maximum(white - np.maximum(spare, 0).sum(1), 0) * costs[WHITE]
        + np.maximum(forced - white, 0) * costs[BLACK]
    )
