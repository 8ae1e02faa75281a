"""Extreme's features."""

import numpy as np

from wizard_agents.counting.seals import SealCount
from wizard_agents.features.base import by_other, columns
from wizard_env.cards import BID, NO_BID, PLAY, RETURN
from wizard_env.games.extreme.cards import (
    BLACK,
    BLACK_WIZARD,
    CARDS,
    DONE,
    FIRST_RETURN,
    FIRST_SEAL,
    MAX_PLAYERS,
    RANKS,
    RED,
    SUITS,
    WHITE,
)
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.support.arrays import Array, Floats, Ints

_CARD_SIZE, _CALL_SIZE = 25, 18
SIZES = 205, _CARD_SIZE + _CALL_SIZE, 2
_PLACES = range(len(SUITS))


def encode(view: ExtremeView, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    count = SealCount(view)
    holding = count.own @ (1 << RANKS | 1 << np.arange(RANKS))  # length first, then height
    holding[:, RED] = holding.max(initial=0) + 1
    suits = (-holding).argsort(1, kind="stable")  # [table, place] the suit there
    places = suits.argsort(1)  # [table, suit]

    choices = np.zeros((len(rows), SIZES[1]), np.float32)
    (cards,), (calls,) = (actions < CARDS).nonzero(), (actions >= CARDS).nonzero()
    choices[cards, :_CARD_SIZE] = columns(*_cards(count, places, rows[cards], actions[cards]))
    choices[calls, _CARD_SIZE:] = columns(*_calls(count, places, rows[calls], actions[calls]))
    blocks = [_hand(count, places), *_suits(count, suits), _others(count, suits)]
    return [*blocks, columns(*_situation(count))], choices


def _hand(count: SealCount, places: Ints) -> Floats:
    """[table, place and rank] holds the highest, second highest, ... card left in that suit."""
    held = rows, suits, _ = count.own.nonzero()
    plane = np.zeros((len(places), len(SUITS), RANKS), np.float32)
    plane[rows, places[rows, suits], count.above[held] + count.own_above[held]] = 1
    return plane.reshape(len(places), CARDS)


def _suits(count: SealCount, suits: Ints) -> list[Array]:
    """[table, place] each."""
    at = count.tables[:, None], suits
    own, unseen, likely = (a.sum(2)[at] for a in (count.own, count.unseen, count.later))
    seals = count.seals[:, 0][at]
    return [
        own / 3,
        own == 0,
        unseen / 6,
        likely,
        seals,
        seals > 0,
        count.view.middle[at] / 3,
        suits == count.view.follow[:, None],
    ]


def _others(count: SealCount, suits: Ints) -> Floats:
    view, seals = count.view, count.seals[:, 1:]
    return by_other(
        count,
        np.ones_like(count.behind),
        count.clockwise(view.bids)[:, 1:] != NO_BID,
        count.black_wizard[:, 1:],
        count.behind & (view.phase == PLAY)[:, None],
        count.seats[:, 1:] == view.winner[:, None],
        seals[..., WHITE],
        seals[..., BLACK] / 2,
        *(seals[count.tables, :, suit] / 2 for suit in suits.T),
        *(count.voids[count.tables, :, suit] for suit in suits.T),
        slots=MAX_PLAYERS - 1,
    )


def _situation(count: SealCount) -> list[Array]:
    view, rules, own = count.view, count.view.rules, count.seals[:, 0]
    turn = (view.seat - view.dealer - 1) % count.players
    return [
        *(view.phase == phase for phase in (BID, PLAY, RETURN)),
        np.full(len(view), count.players - 4),
        count.left / 8,
        1 / np.maximum(count.left, 1),
        own[:, WHITE],
        own[:, BLACK] / 2,
        own[:, :BLACK].sum(1) / 3,
        count.seals[:, 1:, :BLACK].sum((1, 2)) / 6 - count.left / 6,
        count.black_wizard[:, 0],
        count.black_wizard.sum(1),
        view.middle[:, WHITE] / 4,
        view.middle[:, BLACK] / 3,
        view.middle[:, BLACK] == 0,
        count.position == 0,
        count.position == count.players - 1,
        view.best // RANKS == RED,
        turn / (count.players - 1),
        turn == 0,
        np.full(len(view), rules.seal_penalty - 2),
        np.full(len(view), rules.black_wizard - 4),
    ]


def _cards(count: SealCount, places: Ints, rows: Ints, cards: Ints) -> list[Array]:
    suit, rank = np.divmod(cards, RANKS)
    above, below, own_above, own_below, later = (
        a[rows, suit, rank]
        for a in (count.above, count.below, count.own_above, count.own_below, count.later)
    )
    ahead, wins = count.ahead(rows, cards), count.wins_now(rows, cards)
    wanted = np.where(count.fits(rows, cards).any(1), 1, -1)
    seals, led = count.seals[rows, 0, suit], count.led(rows, cards)
    return [
        *(places[rows, suit] == place for place in _PLACES),
        ahead,
        wins,
        ahead * wanted,
        wins * wanted,
        above / 5,
        above == 0,
        below / 5,
        below == 0,
        (below + 0.5) / (above + below + 1),
        own_above / 2,
        own_above == 0,
        own_below / 2,
        own_below == 0,
        later,
        later * (seals > 0),
        seals,
        count.later.sum(2)[rows, suit] - seals,
        suit == led,
        (count.voids[rows, :, led] & count.behind[rows]).sum(1),
        ((count.seals[rows, 1:, led] > 0) & count.behind[rows]).sum(1),
    ]


def _calls(count: SealCount, places: Ints, rows: Ints, actions: Ints) -> list[Array]:
    """Predictions and returns."""
    returning = actions >= FIRST_RETURN
    taking, white = (actions >= FIRST_SEAL) & ~returning, actions == FIRST_RETURN + WHITE
    source, suit = np.divmod(actions - FIRST_SEAL, len(SUITS))
    coloured, source = taking | returning & ~white, source * taking
    seals, likely = count.seals[rows, 0, suit], count.later.sum(2)[rows, suit]
    return [
        actions == DONE,
        actions == BLACK_WIZARD,
        taking,
        white,
        *(coloured & (places[rows, suit] == place) for place in _PLACES),
        taking * (likely - seals),
        taking * seals,
        (coloured & returning) * (likely - seals),
        coloured * count.own.sum(2)[rows, suit] / 3,
        source > 0,
        source == 1,
        source == count.players - 1,
        (source > 0) * count.seals[rows, source, suit] / 2,
        (source > 0) * count.seals[rows, source, WHITE],
    ]
