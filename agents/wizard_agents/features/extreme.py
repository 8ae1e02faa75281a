"""The encoder for Wizard Extreme. `suits` has the suit at each place, and `places` the reverse."""

from functools import cache, partial
from typing import cast

import numpy as np

from wizard_agents.counting.editions import SealCount
from wizard_agents.features.layout import Columns, Encoder, Fields, as_matrix, opponent_columns
from wizard_agents.features.standings import temperatures, win_probs
from wizard_env import Rules, Tables, View
from wizard_env.cards import BID, NO_BID, PLAY, RETURN
from wizard_env.games.extreme.game import (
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
from wizard_env.games.extreme.observation import ExtremeView
from wizard_env.support.arrays import Floats, Ints

_PLACES = range(len(SUITS))


def sorted_suits(view: View) -> Ints:
    """[table, place] the suit there: red, the trump; then by length, and then by the ranks held."""
    holding = view.hand.reshape(-1, len(SUITS), RANKS) @ (1 << RANKS | 1 << np.arange(RANKS))
    holding[:, RED] = holding.max(initial=0) + 1
    return (-holding).argsort(1, kind="stable")


def _suits(count: SealCount, suits: Ints, places: Ints) -> Columns:
    held = rows, own_suits, _ = count.own.nonzero()
    hand = np.zeros((len(SUITS), RANKS, len(suits)), np.float32)
    hand[places[rows, own_suits], count.above[held] + count.own_above[held], rows] = 1
    at = count.tables, suits.T  # [place, table]
    own, unseen, likely = (a.sum(2)[at] for a in (count.own, count.unseen, count.later))
    seals = count.seals[:, 0][at]
    return {
        # For each place, whether the seat holds the highest card left, the next, and so on.
        "hand": hand.reshape(CARDS, len(suits)),
        "suit_length": own / 3,
        "suit_void": own == 0,
        "suit_unseen": unseen / 6,
        "suit_likely_tricks": likely,
        "suit_seals": seals,
        "suit_has_seal": seals > 0,
        "suit_seals_in_middle": count.view.middle[at] / 3,
        "suit_to_follow": count.view.follow == suits.T,
    }


def _opponents(count: SealCount, suits: Ints) -> Columns:
    view, seals = count.view, count.seals[:, 1:]
    values: Columns = {
        "present": np.ones_like(count.behind),
        "has_predicted": count.clockwise(view.bids)[:, 1:] != NO_BID,
        "is_black_wizard": count.black_wizard[:, 1:],
        "yet_to_play": count.behind & (view.phase == PLAY)[:, None],
        "is_winning": count.seats[:, 1:] == view.winner[:, None],
        "white_seals": seals[..., WHITE],
        "black_seals": seals[..., BLACK] / 2,
        "seals": seals[count.tables, :, suits.T] / 2,  # one column for each place
        "void": count.voids[count.tables, :, suits.T],
    }
    return opponent_columns(count.players, MAX_PLAYERS - 1, values)


def _situation(count: SealCount) -> Columns:
    view, own = count.view, count.seals[:, 0]
    turn = (view.seat - view.dealer - 1) % count.players
    return {
        "phase": [view.phase == phase for phase in (BID, PLAY, RETURN)],
        "players": np.full(len(view), count.players - 4),
        "tricks_left": count.left / 8,
        "inverse_tricks_left": 1 / np.maximum(count.left, 1),
        "white_seals": own[:, WHITE],
        "black_seals": own[:, BLACK] / 2,
        "seals_to_return": own[:, :BLACK].sum(1) / 3,
        # The seals that the opponents must return, less the tricks left.
        "excess_demand": count.seals[:, 1:, :BLACK].sum((1, 2)) / 6 - count.left / 6,
        "is_black_wizard": count.black_wizard[:, 0],
        "black_wizard_taken": count.black_wizard.sum(1),
        "white_seals_in_middle": view.middle[:, WHITE] / 4,
        "black_seals_in_middle": view.middle[:, BLACK] / 3,
        "no_black_seal_in_middle": view.middle[:, BLACK] == 0,
        "leads_trick": count.position == 0,
        "ends_trick": count.position == count.players - 1,
        "best_is_trump": view.best // RANKS == RED,
        "bidding_position": turn / (count.players - 1),
        "bids_first": turn == 0,
    }


def _optional(count: SealCount, version: int) -> Columns:
    """The optional rules, and from version 2 the standings, which are zero without totals."""
    view, rules = count.view, count.view.rules
    options: Columns = {
        "seal_penalty": np.full(len(view), rules.seal_penalty - 2),
        "black_wizard_penalty": np.full(len(view), rules.black_wizard - 4),
    }
    if version == 1:
        return options
    scores = count.clockwise(view.scores)  # [table, me and others]
    scored, to_come = scores.any(1), len(rules.hand_sizes) - view.round
    probs = win_probs(scores, view.round - 1, rules) * np.reshape(scored, (-1, 1))
    # These are the observer's leads, against the luck that is left after this round.
    leads = np.tanh((scores[:, :1] - scores[:, 1:]) / (temperatures(rules)[view.round, None] + 5))
    opponents: Columns = {"win_prob": probs[:, 1:], "lead_over": leads}
    return {
        **options,
        **opponent_columns(count.players, MAX_PLAYERS - 1, opponents),
        "win_prob": probs[:, 0],
        "lead_over_rival": leads.min(1),
        "last_round": scored & (to_come == 0),
        "rounds_to_come": scored * np.minimum(to_come, 6) / 3,
    }


def _cards(count: SealCount, places: Ints, rows: Ints, cards: Ints) -> Columns:
    suit, rank = np.divmod(cards, RANKS)
    at = rows, suit, rank
    above, below, later = count.above[at], count.below[at], count.later[at]
    own_above, own_below = count.own_above[at], count.own_below[at]
    ahead, wins = count.ahead(rows, cards), count.wins_now(rows, cards)
    wanted = np.where(count.fits(rows, cards).any(1), 1, -1)
    seals, led = count.seals[rows, 0, suit], count.led(rows, cards)
    return {
        "place": [places[rows, suit] == place for place in _PLACES],
        "takes_lead": ahead,  # it beats the cards in the trick so far
        "win_prob": wins,
        "takes_lead_and_wanted": ahead * wanted,  # 1 if a seal fits the trick, -1 if none does
        "win_prob_and_wanted": wins * wanted,
        "unseen_above": above / 5,
        "none_unseen_above": above == 0,
        "unseen_below": below / 5,
        "none_unseen_below": below == 0,
        "rank_among_unseen": (below + 0.5) / (above + below + 1),
        "own_above": own_above / 2,
        "own_highest": own_above == 0,
        "own_below": own_below / 2,
        "own_lowest": own_below == 0,
        "later_win_prob": later,
        "later_win_prob_with_seal": later * (seals > 0),
        "seals_of_suit": seals,
        "suit_surplus": count.later.sum(2)[rows, suit] - seals,  # its likely tricks less its seals
        "follows_suit": suit == led,
        "later_seats_void": (count.voids[rows, :, led] & count.behind[rows]).sum(1),
        "later_seats_with_seal": ((count.seals[rows, 1:, led] > 0) & count.behind[rows]).sum(1),
    }


def _calls(count: SealCount, places: Ints, rows: Ints, actions: Ints) -> Columns:
    """The actions that are not cards: the steps of a prediction, and returning a seal."""
    returning = actions >= FIRST_RETURN
    taking, white = (actions >= FIRST_SEAL) & ~returning, actions == FIRST_RETURN + WHITE
    source, suit = np.divmod(actions - FIRST_SEAL, len(SUITS))
    coloured, source = taking | returning & ~white, source * taking
    seals, likely = count.seals[rows, 0, suit], count.later.sum(2)[rows, suit]
    return {
        "ends_prediction": actions == DONE,
        "takes_black_wizard": actions == BLACK_WIZARD,
        "takes_seal": taking,
        "returns_white": white,
        "seal_place": [coloured & (places[rows, suit] == place) for place in _PLACES],
        "taken_suit_surplus": taking * (likely - seals),  # the suit's likely tricks less its seals
        "taken_suit_seals": taking * seals,
        "returned_suit_surplus": (coloured & returning) * (likely - seals),
        "seal_suit_length": coloured * count.own.sum(2)[rows, suit] / 3,
        "from_opponent": source > 0,
        "from_left": source == 1,
        "from_right": source == count.players - 1,
        # The source is the opponent that the seal is taken from.
        "source_seals": (source > 0) * count.seals[rows, source, suit] / 2,
        "source_white_seals": (source > 0) * count.seals[rows, source, WHITE],
    }


def _describe(version: int, view: View, rows: Ints, actions: Ints) -> list[Columns]:
    """The columns of the tables, the optional ones, those of the cards and those of the calls."""
    count, suits = SealCount(cast(ExtremeView, view)), sorted_suits(view)
    places, is_card = suits.argsort(1), actions < CARDS
    return [
        _suits(count, suits, places) | _opponents(count, suits) | _situation(count),
        _optional(count, version),
        _cards(count, places, rows[is_card], actions[is_card]),
        _calls(count, places, rows[~is_card], actions[~is_card]),
    ]


def _encode(version: int, view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    table, optional, cards, calls = map(as_matrix, _describe(version, view, rows, actions))
    choices = np.zeros((len(rows), cards.shape[1] + calls.shape[1]), np.float32)
    choices[actions < CARDS, : cards.shape[1]] = cards
    choices[actions >= CARDS, cards.shape[1] :] = calls
    return np.ascontiguousarray(np.hstack([table, optional])), choices


@cache
def encoder(version: int) -> Encoder:
    view = Tables(1, Rules(edition="extreme")).view()
    table, optional, card, call = map(Fields.of, _describe(version, view, *view.legal.nonzero()))
    return Encoder(table + optional, card + call, optional.size, partial(_encode, version))
