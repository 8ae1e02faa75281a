"""The features of the game so far: each opponent's habits, and each seat's chance of winning.

The habits come from the score sheet, and are zero where it is blank. The chances come from the
totals, and are zero where no seat has any points.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wizard_agents.counting.base import Count
from wizard_agents.counting.standings import temperatures
from wizard_agents.features.layout import OPPONENT_SLOTS, Fields, OpponentFields, slot_of
from wizard_env import NO_BID, View
from wizard_env.support.arrays import Floats, Ints

_PRIOR_ROUNDS = 3  # A habit is shrunk towards zero, as if this many usual rounds had come first.
_USUAL_MISSES = 0.25  # the share of bids that a strong player misses


class Sheets(NamedTuple):
    """The score sheets, with the tables' own seat numbers, and the rules that go with them."""

    seat: Ints  # [table] the observer
    bids: Ints  # [table, round, seat]
    tricks: Ints  # [table, round, seat]
    hand_sizes: Ints  # [round]
    temperatures: Floats  # [rounds over]
    dealer_always_restricted: bool
    bids_delayed: bool


def sheets_of(view: View) -> Sheets:
    rules = view.rules
    return Sheets(
        np.ascontiguousarray(view.seat, np.int64),
        np.ascontiguousarray(view.sheet_bids, np.int8),
        np.ascontiguousarray(view.sheet_tricks, np.int8),
        np.array(rules.hand_sizes),
        temperatures(rules),
        rules.dealer_bid == "no_even_sum",
        rules.bids == "delayed",
    )


_HABITS = OpponentFields(
    "habits",
    OPPONENT_SLOTS,
    misses=1,  # how much more often than usual it has missed its bid
    long_misses=1,  # the same, with each round weighted by its hand size
    wide_misses=1,  # by two tricks or more
    overshoot=1,  # how much more often it has taken too many tricks than too few
    bid_bias=1,  # its bids less an even share of the tricks
    bid_spread=1,  # their distance from that share
)


def _habits(count: Count, sheets: Sheets, table: int, seat: int, out: Any) -> int:
    """Returns the number of rounds on the sheet."""
    column = (sheets.seat[table] + seat) % count.players
    rounds = cards = misses = long_misses = wide_misses = overshoot = 0
    bias = spread = 0.0
    for number in range(count.round - 1):
        bid = sheets.bids[table, number, column]
        if bid == NO_BID:
            continue
        hand_size, error = sheets.hand_sizes[number], sheets.tricks[table, number, column] - bid
        rounds, cards = rounds + 1, cards + hand_size
        misses += error != 0
        long_misses += (error != 0) * hand_size
        wide_misses += abs(error) > 1
        overshoot += max(-1, min(error, 1))
        surplus = bid - hand_size / count.players
        bias, spread = bias + surplus, spread + abs(surplus)
    by_rounds, by_cards = 3 / (rounds + _PRIOR_ROUNDS), 3 / (cards + 5 * _PRIOR_ROUNDS)
    out.misses = (misses - _USUAL_MISSES * rounds) * by_rounds
    out.long_misses = (long_misses - _USUAL_MISSES * cards) * by_cards
    out.wide_misses, out.overshoot = wide_misses * by_rounds, overshoot * by_rounds
    out.bid_bias, out.bid_spread = 3 * bias * by_cards, spread * by_cards
    return rounds


_CHANCES = OpponentFields(
    "chances",
    OPPONENT_SLOTS,
    win_prob=1,
    stake=1,  # how much the observer's chance rises with each point that this opponent loses
    lead_next_round=1,  # the observer's lead, against the luck that is left after this round
)
_GAME = Fields(
    rounds_on_sheet=1,
    win_prob=1,
    stake=1,  # how much that chance rises with each point that the observer gains
    last_rounds=2,  # this is the last round, or the one before it
    dealer_always_restricted=1,
    bids_delayed=1,
)
FIELDS = _HABITS + _CHANCES + _GAME


def _chances(count: Count, temperatures: Floats, out: Any) -> None:
    """The chances are those of `win_probs`, before this round."""
    scores, now, later = count.scores, temperatures[count.round - 1], temperatures[count.round]
    top, total, scored = scores[0], 0.0, False
    for seat in range(count.players):
        top, scored = max(top, scores[seat]), scored or scores[seat] != 0
    if not scored:
        return
    for seat in range(count.players):
        total += math.exp((scores[seat] - top) / now)
    own = math.exp((scores[0] - top) / now) / total
    out.win_prob, out.stake = own, 200 / now * own * (1 - own)
    for number in range(2):
        out.last_rounds[number] = count.round == len(temperatures) - 1 - number
    for seat in range(1, count.players):
        chances = out.chances[slot_of(seat, count.players, OPPONENT_SLOTS)]
        chances.win_prob = prob = math.exp((scores[seat] - top) / now) / total
        chances.stake = 200 / now * own * prob
        chances.lead_next_round = math.tanh((scores[0] - scores[seat]) / (later + 30))


def describe_players(count: Count, sheets: Sheets, table: int, out: Any) -> None:
    """Fills the fields of `FIELDS` in the record `out`, for one `table` of the sheets."""
    for seat in range(1, count.players):
        habits = out.habits[slot_of(seat, count.players, OPPONENT_SLOTS)]
        out.rounds_on_sheet = min(_habits(count, sheets, table, seat, habits), 20) / 8
    _chances(count, sheets.temperatures, out)
    out.dealer_always_restricted = sheets.dealer_always_restricted
    out.bids_delayed = sheets.bids_delayed
