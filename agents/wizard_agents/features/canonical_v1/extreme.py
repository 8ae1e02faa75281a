"""The encoder for Wizard Extreme. Each group of fields precedes its code."""

from typing import cast

import numpy as np

from wizard_agents.counting.seals import SealCount
from wizard_agents.features.layout import Encoder, Fields, OpponentFields
from wizard_env import View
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

_PLACES = range(len(SUITS))


_HAND = Fields(hand=CARDS)


def _hand(count: SealCount, places: Ints) -> Floats:
    """[table, place and rank] whether the seat holds the highest, second highest, ... card left."""
    held = rows, suits, _ = count.own.nonzero()
    plane = np.zeros((len(places), len(SUITS), RANKS), np.float32)
    plane[rows, places[rows, suits], count.above[held] + count.own_above[held]] = 1
    return plane.reshape(len(places), CARDS)


_SUITS = Fields(
    suit_length=len(SUITS),  # one column for each place
    suit_void=len(SUITS),
    suit_unseen=len(SUITS),
    suit_likely_tricks=len(SUITS),
    suit_seals=len(SUITS),
    suit_has_seal=len(SUITS),
    suit_seals_in_middle=len(SUITS),
    suit_to_follow=len(SUITS),
)


def _suits(count: SealCount, suits: Ints) -> list[Array]:
    """[table, place] the values of each field."""
    at = count.tables[:, None], suits
    own, unseen, likely = (a.sum(2)[at] for a in (count.own, count.unseen, count.later))
    seals = count.seals[:, 0][at]
    return _SUITS.blocks(
        suit_length=own / 3,
        suit_void=own == 0,
        suit_unseen=unseen / 6,
        suit_likely_tricks=likely,
        suit_seals=seals,
        suit_has_seal=seals > 0,
        suit_seals_in_middle=count.view.middle[at] / 3,
        suit_to_follow=suits == count.view.follow[:, None],
    )


_OPPONENTS = OpponentFields(
    "opponents",
    MAX_PLAYERS - 1,
    present=1,
    has_predicted=1,
    is_black_wizard=1,
    yet_to_play=1,
    is_winning=1,
    white_seals=1,
    black_seals=1,
    seals=len(SUITS),  # one column for each place
    void=len(SUITS),
)


def _others(count: SealCount, suits: Ints) -> Floats:
    view, seals = count.view, count.seals[:, 1:]
    return _OPPONENTS.by_slot(
        count,
        present=np.ones_like(count.behind),
        has_predicted=count.clockwise(view.bids)[:, 1:] != NO_BID,
        is_black_wizard=count.black_wizard[:, 1:],
        yet_to_play=count.behind & (view.phase == PLAY)[:, None],
        is_winning=count.seats[:, 1:] == view.winner[:, None],
        white_seals=seals[..., WHITE],
        black_seals=seals[..., BLACK] / 2,
        seals=[seals[count.tables, :, suit] / 2 for suit in suits.T],
        void=[count.voids[count.tables, :, suit] for suit in suits.T],
    )


_SITUATION = Fields(
    phase=3,  # predicting, playing, returning a seal
    players=1,
    tricks_left=1,
    inverse_tricks_left=1,
    white_seals=1,
    black_seals=1,
    seals_to_return=1,
    excess_demand=1,  # the seals that the opponents must return, less the tricks left
    is_black_wizard=1,
    black_wizard_taken=1,
    white_seals_in_middle=1,
    black_seals_in_middle=1,
    no_black_seal_in_middle=1,
    leads_trick=1,
    ends_trick=1,
    best_is_trump=1,
    bidding_position=1,
    bids_first=1,
)


def _situation(count: SealCount) -> Floats:
    view, own = count.view, count.seals[:, 0]
    turn = (view.seat - view.dealer - 1) % count.players
    return _SITUATION.columns(
        phase=[view.phase == phase for phase in (BID, PLAY, RETURN)],
        players=np.full(len(view), count.players - 4),
        tricks_left=count.left / 8,
        inverse_tricks_left=1 / np.maximum(count.left, 1),
        white_seals=own[:, WHITE],
        black_seals=own[:, BLACK] / 2,
        seals_to_return=own[:, :BLACK].sum(1) / 3,
        excess_demand=count.seals[:, 1:, :BLACK].sum((1, 2)) / 6 - count.left / 6,
        is_black_wizard=count.black_wizard[:, 0],
        black_wizard_taken=count.black_wizard.sum(1),
        white_seals_in_middle=view.middle[:, WHITE] / 4,
        black_seals_in_middle=view.middle[:, BLACK] / 3,
        no_black_seal_in_middle=view.middle[:, BLACK] == 0,
        leads_trick=count.position == 0,
        ends_trick=count.position == count.players - 1,
        best_is_trump=view.best // RANKS == RED,
        bidding_position=turn / (count.players - 1),
        bids_first=turn == 0,
    )


_OPTIONS = Fields(seal_penalty=1, black_wizard_penalty=1)


def _options(view: ExtremeView) -> Floats:
    rules = view.rules
    return _OPTIONS.columns(
        seal_penalty=np.full(len(view), rules.seal_penalty - 2),
        black_wizard_penalty=np.full(len(view), rules.black_wizard - 4),
    )


_CARD = Fields(
    place=len(SUITS),
    takes_lead=1,  # it beats the cards in the trick so far
    win_prob=1,
    takes_lead_and_wanted=1,  # 1 if a seal fits the trick, and -1 if none does
    win_prob_and_wanted=1,
    unseen_above=1,
    none_unseen_above=1,
    unseen_below=1,
    none_unseen_below=1,
    rank_among_unseen=1,
    own_above=1,
    own_highest=1,
    own_below=1,
    own_lowest=1,
    later_win_prob=1,
    later_win_prob_with_seal=1,
    seals_of_suit=1,
    suit_surplus=1,  # the suit's likely tricks less its seals
    follows_suit=1,
    later_seats_void=1,
    later_seats_with_seal=1,
)


def _cards(count: SealCount, places: Ints, rows: Ints, cards: Ints) -> Floats:
    suit, rank = np.divmod(cards, RANKS)
    above, below, own_above, own_below, later = (
        a[rows, suit, rank]
        for a in (count.above, count.below, count.own_above, count.own_below, count.later)
    )
    ahead, wins = count.ahead(rows, cards), count.wins_now(rows, cards)
    wanted = np.where(count.fits(rows, cards).any(1), 1, -1)
    seals, led = count.seals[rows, 0, suit], count.led(rows, cards)
    return _CARD.columns(
        place=[places[rows, suit] == place for place in _PLACES],
        takes_lead=ahead,
        win_prob=wins,
        takes_lead_and_wanted=ahead * wanted,
        win_prob_and_wanted=wins * wanted,
        unseen_above=above / 5,
        none_unseen_above=above == 0,
        unseen_below=below / 5,
        none_unseen_below=below == 0,
        rank_among_unseen=(below + 0.5) / (above + below + 1),
        own_above=own_above / 2,
        own_highest=own_above == 0,
        own_below=own_below / 2,
        own_lowest=own_below == 0,
        later_win_prob=later,
        later_win_prob_with_seal=later * (seals > 0),
        seals_of_suit=seals,
        suit_surplus=count.later.sum(2)[rows, suit] - seals,
        follows_suit=suit == led,
        later_seats_void=(count.voids[rows, :, led] & count.behind[rows]).sum(1),
        later_seats_with_seal=((count.seals[rows, 1:, led] > 0) & count.behind[rows]).sum(1),
    )


_CALL = Fields(
    ends_prediction=1,
    takes_black_wizard=1,
    takes_seal=1,
    returns_white=1,
    seal_place=len(SUITS),
    taken_suit_surplus=1,  # the suit's likely tricks less its seals
    taken_suit_seals=1,
    returned_suit_surplus=1,
    seal_suit_length=1,
    from_opponent=1,
    from_left=1,
    from_right=1,
    source_seals=1,  # of this suit, at the opponent that it is taken from
    source_white_seals=1,
)


def _calls(count: SealCount, places: Ints, rows: Ints, actions: Ints) -> Floats:
    """The actions that are not cards: the steps of a prediction, and returning a seal."""
    returning = actions >= FIRST_RETURN
    taking, white = (actions >= FIRST_SEAL) & ~returning, actions == FIRST_RETURN + WHITE
    source, suit = np.divmod(actions - FIRST_SEAL, len(SUITS))
    coloured, source = taking | returning & ~white, source * taking
    seals, likely = count.seals[rows, 0, suit], count.later.sum(2)[rows, suit]
    return _CALL.columns(
        ends_prediction=actions == DONE,
        takes_black_wizard=actions == BLACK_WIZARD,
        takes_seal=taking,
        returns_white=white,
        seal_place=[coloured & (places[rows, suit] == place) for place in _PLACES],
        taken_suit_surplus=taking * (likely - seals),
        taken_suit_seals=taking * seals,
        returned_suit_surplus=(coloured & returning) * (likely - seals),
        seal_suit_length=coloured * count.own.sum(2)[rows, suit] / 3,
        from_opponent=source > 0,
        from_left=source == 1,
        from_right=source == count.players - 1,
        source_seals=(source > 0) * count.seals[rows, source, suit] / 2,
        source_white_seals=(source > 0) * count.seals[rows, source, WHITE],
    )


_TABLE = _HAND + _SUITS + _OPPONENTS + _SITUATION + _OPTIONS
_CHOICE = _CARD + _CALL


def sorted_suits(view: View) -> Ints:
    """[table, place] the suit there: red, the trump; then by length, and then by the ranks held."""
    holding = view.hand.reshape(-1, len(SUITS), RANKS) @ (1 << RANKS | 1 << np.arange(RANKS))
    holding[:, RED] = holding.max(initial=0) + 1
    return (-holding).argsort(1, kind="stable")


def encode(view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    count, suits = SealCount(cast(ExtremeView, view)), sorted_suits(view)
    places = suits.argsort(1)  # [table, suit]

    choices = np.zeros((len(rows), _CHOICE.size), np.float32)
    (cards,), (calls,) = (actions < CARDS).nonzero(), (actions >= CARDS).nonzero()
    choices[cards, : _CARD.size] = _cards(count, places, rows[cards], actions[cards])
    choices[calls, _CARD.size :] = _calls(count, places, rows[calls], actions[calls])
    blocks = [_hand(count, places), *_suits(count, suits), _others(count, suits)]
    blocks += [_situation(count), _options(count.view)]
    return np.concatenate(blocks, axis=1, dtype=np.float32), choices


ENCODER = Encoder(_TABLE, _CHOICE, _OPTIONS.size, encode)
