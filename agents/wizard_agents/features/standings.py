"""Who is likely to win the game, and the features of version 2 that describe the game so far.

Each opponent's habits come from the score sheet, and are zero where it is blank. The chances of
winning come from the totals, and are zero where no seat has any points.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Count, Counts
from wizard_agents.features.arithmetic import tanh
from wizard_agents.features.layout import Fields, opponent_fields, slot_of
from wizard_env import NO_BID, Rules, View
from wizard_env.points import points_of
from wizard_env.support.arrays import Array, Floats, Ints

_PRIOR_ROUNDS = 3  # A habit is shrunk towards zero, as if this many usual rounds had come first.
_USUAL_MISSES = 0.25  # the share of bids that a strong player misses


def win_probs(scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] A rough probability of winning the game, if all players are equally strong.

    The points of the remaining rounds count as noise on the [table, seat] `scores` that were
    reached after [table] `rounds_over` rounds.
    """
    leads = (scores - scores.max(1, keepdims=True)) / rules.points_scale
    odds = np.exp(leads / temperatures(rules)[rounds_over, None])
    return odds / odds.sum(1, keepdims=True)


def win_prob_gains(points: Ints, scores: Ints, rounds_over: Ints, rules: Rules) -> Floats:
    """[table, seat] How much the round that paid `points` has raised each seat's `win_probs`."""
    before = win_probs(scores - points, rounds_over - 1, rules)
    return win_probs(scores, rounds_over, rules) - before


@cache
def temperatures(rules: Rules) -> Floats:
    """[rounds over] The lead, in standard points, that multiplies a seat's odds of winning by e."""
    # Rounds with larger hands add more noise.
    variances = (8 + 10 * np.sqrt(np.array(rules.hand_sizes) / rules.players)) ** 2  # [round]
    to_come = np.append(variances[::-1].cumsum()[::-1], 0)
    # A softmax is exact for Gumbel noise, whose scale is 0.78 standard deviations.
    return 0.78 * rules.spec.luck * np.sqrt(to_come) + 0.1


def in_standard_points(counts: Counts, rules: Rules) -> Counts:
    """The counts with the totals that would be as good under the standard scoring.

    The features' constants are in those points, and a network can then read any scoring's totals.
    """
    if rules.points.is_standard and rules.score_unit == 10:
        return counts
    counts = counts.copy()
    totals = counts["scores"][:, : rules.players]  # They were read as if their unit were 10.
    scaled = totals / 10 * rules.score_unit / rules.points_scale
    scored = totals.any(1, keepdims=True)
    totals[:] = np.rint(scaled + _par_gaps(rules)[counts["round"] - 1, None]) * scored
    return counts


@cache
def _par_gaps(rules: Rules) -> Floats:
    """[rounds over] A usual total under the standard scoring, less a scaled one under this."""
    standard, own = (
        np.array([0, *(points.usual(size, rules.players)[0] for size in rules.hand_sizes)])
        for points in (points_of("standard"), rules.points)
    )
    return (standard - own / rules.points_scale).cumsum()


_HABITS = opponent_fields(
    "habits",
    misses=1,  # how much more often than usual it has missed its bid
    long_misses=1,  # the same, with each round weighted by its hand size
    wide_misses=1,  # by two tricks or more
    overshoot=1,  # how much more often it has taken too many tricks than too few
    bid_bias=1,  # its bids less an even share of the tricks
    bid_spread=1,  # their distance from that share
)


def _habits(count: Count, bids: Ints, tricks: Ints, hand_sizes: Ints, out: Any) -> int:
    """Reads one seat's `[round]` bids and tricks. Returns the number of rounds on the sheet."""
    rounds = cards = misses = long_misses = wide_misses = overshoot = 0
    bias = spread = 0.0
    for number in range(count.round - 1):
        bid = bids[number]
        if bid == NO_BID:
            continue
        hand_size, error = hand_sizes[number], tricks[number] - bid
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


_CHANCES = opponent_fields(
    "chances",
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
TABLE = _HABITS + _CHANCES + _GAME


def _chances(count: Count, temperatures: Floats, odds: Floats, out: Any) -> None:
    """The chances are those of `win_probs`, before this round. `odds` is `[seat]` scratch space."""
    scores, now, later = count.scores, temperatures[count.round - 1], temperatures[count.round]
    top, scored = scores[0], False
    for seat in range(count.players):
        top, scored = max(top, scores[seat]), scored or scores[seat] != 0
    if not scored:
        return
    total = own = math.exp((scores[0] - top) / now)
    for seat in range(1, count.players):
        odds[seat] = math.exp((scores[seat] - top) / now)
        total += odds[seat]
    own /= total
    out.win_prob, out.stake = own, 200 / now * own * (1 - own)
    for number in range(2):
        out.last_rounds[number] = count.round == len(temperatures) - 1 - number
    for seat in range(1, count.players):
        chances = out.chances[slot_of(seat, count.players)]
        chances.win_prob = prob = odds[seat] / total
        chances.stake = 200 / now * own * prob
        chances.lead_next_round = tanh((scores[0] - scores[seat]) / (later + 30))


def describe(view: View, counts: Counts, tables: Array) -> None:
    """Fills the records `tables`, which have the fields of `TABLE`."""
    rules, seats = view.rules, np.ascontiguousarray(view.seat, np.int64)
    bids, tricks = (
        np.ascontiguousarray(it, np.int8) for it in (view.sheet_bids, view.sheet_tricks)
    )
    hand_sizes, odds = np.array(rules.hand_sizes), np.empty(rules.players)
    _describe_all(counts, seats, bids, tricks, hand_sizes, temperatures(rules), odds, tables)
    if rules.dealer_bid == "no_even_sum":
        tables["dealer_always_restricted"] = 1
    if rules.bids == "delayed":
        tables["bids_delayed"] = 1


@compiled
def _describe_all(
    counts: Counts,
    observers: Ints,
    bids: Ints,
    tricks: Ints,
    hand_sizes: Ints,
    temperatures: Floats,
    odds: Floats,
    tables: Array,
) -> None:
    """`bids` and `tricks` are `[table, round, seat]`, with the tables' own seat numbers."""
    for table in range(len(counts)):
        count, out = counts[table], tables[table]
        for seat in range(1, count.players):
            at = observers[table] + seat
            at -= count.players * (at >= count.players)
            habits = out.habits[slot_of(seat, count.players)]
            rounds = _habits(count, bids[table, :, at], tricks[table, :, at], hand_sizes, habits)
            out.rounds_on_sheet = min(rounds, 20) / 8
        _chances(count, temperatures, odds, out)
