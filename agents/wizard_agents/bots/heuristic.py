"""`heuristic`, which maximizes hand-made estimates of its points, and the bidders built on it.

Each card has a `low` probability of taking a later trick if the bot tries to lose with it, and a
`high` one if it tries to win. Their sums are the fewest and the most tricks that the hand can be
steered to, and a bid between them can be met. The estimates run in compiled loops.
"""

import math
from typing import NamedTuple

import numpy as np

from wizard_agents.bots.simple import Bot, best_bid, nearest_bid
from wizard_agents.compiling import compiled
from wizard_agents.counting.base import (
    Count,
    Counts,
    above,
    below,
    copies_held,
    count_cards,
    later_seats,
    size,
    suit_to_follow,
    takes_lead,
)
from wizard_env import NO_BID, NO_SEAT, NO_SUIT, Rules, View
from wizard_env.cards import (
    BID,
    CARDS,
    FIRST_BID,
    FIRST_TRUMP,
    JESTER,
    PLAY,
    RANK_OF,
    SUIT_OF,
    WIZARD,
)
from wizard_env.points import points_of
from wizard_env.support.arrays import Bools, Floats, Ints

_FOLLOWS, _LEADS = range(2)  # what the bot does in the next trick
_MOMENTS = 4
_STANDARD = points_of("standard").table
_POINTS_IF_EXACT, _POINTS_A_TRICK_OFF = int(_STANDARD[0, 0]), int(_STANDARD[1, 0])
_POINTS_A_TRICK = int(_STANDARD[1, 1]) - _POINTS_IF_EXACT
_NO_TABLE = np.zeros((0, 0))
# The constants of `listener` were fitted to single rounds at tables of `heuristic-v1`, and rounded.
# A Wizard takes a trick, and then leads to the next. A Jester is a card that will not take one.
_WIZARD, _JESTER = 1.3, -0.2
_FIRST_LEAD = 0.1
_CAUTION = 0.65  # It is easier to lose a trick on purpose than to win one.


class HeuristicParams(NamedTuple):
    """The constants of the `heuristic` bot. Changing one changes its play, so it needs a new name.

    To *duck* is to try to lose a trick, and to *ruff* is to trump a trick of another suit. A
    *side* suit is one that is not trump.
    """

    # How readily an opponent beats a card when it can, if it has too few tricks, enough or too many
    eager_short: float = 0.2
    eager_done: float = 0.07
    eager_over: float = 0.22
    eager_wizard: float = 0.34  # the share of that readiness that applies to spending a Wizard
    # A later trick that the bot tries to win
    threat_trump: float = 0.56  # a higher trump's chance to be used against its own
    guard: float = 0.39  # how much each lower card of its own draws the higher ones out
    depth: float = 0.65  # how much likelier a ruff gets with each round of the suit
    wizard: float = 0.16  # a Wizard's readiness to be spent on this very card
    short_suit: float = 0.78  # what short suits add to a trump's chance
    reach_lead: float = 0.49  # how a side suit's chance to be led moves with the tricks left,
    reach_follow: float = 0.2  # when the bot leads next and when it does not
    # A later trick that it tries to lose
    stuck: float = 0.42  # the share of a side card's wins that it cannot avoid
    stuck_high: float = 0.17  # a high card's chance of a trick because the others duck
    escape: float = 0.16  # what each lower card of its own takes from that danger
    escape_jester: float = 0.05  # and what each of its Jesters takes
    # From each card's probability to the distribution of the hand's tricks
    spread: float = 1.45  # the scale of the logistic tails, in standard deviations
    spread_floor: float = 0.007  # variance added to every hand
    slack: float = 0.08  # what the tricks to go add to the range that a hand can be steered in
    read_bids: float = 0.25  # tricks given up for each trick that the others have overbid
    lean_no_trump: float = 0.07  # added to the estimate without trump, as a share of it
    blur: float = 0.01  # variance added before bidding, for each card
    # Other scorings need the whole distribution. These were tuned on oh_hell, quadratic and a table
    # for two cards. A *share* moves the fewest tricks towards the most, by that part of the gap.
    table_share: float = 0.25
    table_slack: float = 0.16
    # A bid is chosen by a distribution of its own. The one for cards is so wide that a hand seems
    # able to make almost any bid, which does harm where a miss costs little.
    bid_share: float = 0.63
    bid_slack: float = 0.42  # It applies only to the fewest tricks.
    bid_caution: float = 0.22  # taken from the most tricks
    bid_growth: float = 0.145  # tricks added for each further card, as long hands are underrated
    bid_spread: float = 0.41  # in place of `spread`
    bid_doubt: float = 0.8  # what the tricks to go add to that, for the most tricks
    # Bonuses, in standard points
    feed: float = 13.5  # for leaving a trick with a seat that wants none
    shorten: float = 5.3  # for playing from a short side suit


class HeuristicBot(Bot):
    """The heuristic for the base game."""

    name = "heuristic-v1"
    params = HeuristicParams()

    def values(self, view: View) -> Floats:
        """[table, action] the points that it expects: 0 for each trump suit, -inf where illegal.

        They are divided by the scoring's scale, so that its bonuses suit any scoring.
        """
        counts, values = count_cards(view), np.where(view.legal, 0.0, -np.inf)
        room = np.zeros((CARDS + 1, 2, _MOMENTS))
        legal, table = np.ascontiguousarray(view.legal), view.rules.points.table
        _value_all(counts, legal, self.params, scaled_table(view.rules), room, values)
        if (blind := counts["blind"].nonzero()[0]).size:
            wins, bids = counts["blind_win_prob"][blind, None], slice(FIRST_BID, FIRST_BID + 2)
            exact = (wins * table[:2, 1] + (1 - wins) * table[:2, 0]) / view.rules.points_scale
            values[blind, bids] = np.where(view.legal[blind, bids], exact, -np.inf)
        return values

    def name_trump(self, view: View, noise: Floats) -> Ints:
        # Only number cards have a suit, and they come first in the editions too.
        worth = view.hand[:, :WIZARD] * (10 + RANK_OF[:WIZARD])
        own = worth.reshape(len(view), NO_SUIT, -1).sum(2)
        return (own - (SUIT_OF[view.shown][..., None] == np.arange(NO_SUIT)).sum(1)).argmax(1)

    def bid(self, view: View, noise: Floats) -> Ints:
        return best_bid(view, self.values(view)[:, FIRST_BID:FIRST_TRUMP])

    def play(self, view: View, noise: Floats) -> Ints:
        return self.values(view).argmax(1)


def scaled_table(rules: Rules) -> Floats:
    """[bid, tricks] the points over the scoring's scale. It is empty for the standard scoring."""
    return _NO_TABLE if rules.points.is_standard else rules.points.table / rules.points_scale


@compiled
def _value_all(
    counts: Counts,
    legal: Bools,
    params: HeuristicParams,
    points: Floats,
    moments: Floats,
    values: Floats,
) -> None:
    """Fills in the `[table, action]` values of legal bids and cards."""
    for table in range(len(counts)):
        count = counts[table]
        _add_up(count, count.left - (count.phase == PLAY), params, moments)
        if count.phase == BID:
            _value_bids(count, moments, legal[table], params, points, values[table])
        elif count.phase == PLAY:
            for card in range(CARDS):
                if legal[table, card]:
                    # Single precision lets equally good cards tie, so that the first is played.
                    value = _value_card(count, moments, card, params, points)
                    values[table, card] = np.float32(value)


def _add_up(count: Count, tricks: int, params: HeuristicParams, moments: Floats) -> None:
    """Fills `[card, follows or leads, moment]` for the cards held. The last card is the hand."""
    for role in range(2):
        for moment in range(_MOMENTS):
            moments[CARDS, role, moment] = 0
    for card in range(CARDS):
        copies = copies_held(count, card)
        if copies:
            probs = wins_later(count, card, tricks, params)
            for role in range(2):
                for aim in range(2):  # to lose, or to win
                    prob = probs[2 * role + aim]
                    moments[card, role, aim], moments[card, role, 2 + aim] = prob, prob * (1 - prob)
                for moment in range(_MOMENTS):
                    moments[CARDS, role, moment] += copies * moments[card, role, moment]


def _value_bids(
    count: Count,
    moments: Floats,
    legal: Bools,
    params: HeuristicParams,
    points: Floats,
    values: Floats,
) -> None:
    role = _LEADS if count.dealer == count.players - 1 else _FOLLOWS
    low, high = moments[CARDS, role, 0], moments[CARDS, role, 1]
    middle = (low + high) / 2
    lean = params.lean_no_trump * (count.trump == NO_SUIT) * middle * (count.left > 1)
    lean -= params.read_bids * overbid(count, middle) * min(high, 1.0)
    blur = params.blur * (count.left - 1)
    hand = low + lean, high + lean, moments[CARDS, role, 2] + blur, moments[CARDS, role, 3] + blur
    for bid in range(count.left + 1):
        if legal[FIRST_BID + bid]:
            values[FIRST_BID + bid] = points_of_bid(hand, bid, count.left, params, points)


def _value_card(
    count: Count, moments: Floats, card: int, params: HeuristicParams, points: Floats
) -> float:
    wins, later = wins_now(count, card, params), count.left - 1
    # The others compete for the tricks that this seat still needs, not for all it could take.
    mine = float(max(0, min(count.needs[0], count.left)))
    lost = params.read_bids * overbid(count, mine) * (1 - 1 / max(later, 1))
    value = 0.0
    for role in range(2):  # The bot leads next if it takes this trick.
        prob = wins if role == _LEADS else 1 - wins
        if prob > 0:
            rest = (
                moments[CARDS, role, 0] - moments[card, role, 0],
                moments[CARDS, role, 1] - moments[card, role, 1] - lost,
                moments[CARDS, role, 2] - moments[card, role, 2],
                moments[CARDS, role, 3] - moments[card, role, 3],
            )
            needs = count.needs[0] - (role == _LEADS)
            value += prob * expected_points(rest, count.bids[0], needs, later, params, points)

    winner, suit = count.winner, SUIT_OF[card]
    if winner != NO_SEAT and count.bids[winner] != NO_BID and count.needs[winner] == 0:
        value -= wins * (params.feed / math.sqrt(count.left))
    # A short suit is of no use in the last trick. The standard scoring keeps its tuned bonus there.
    if suit != NO_SUIT and suit != count.trump and (later > 1 or not len(points)):
        value += params.shorten / size(count.own[suit])
    return value


def wins_now(count: Count, card: int, params: HeuristicParams) -> float:
    """The probability that the card, played now, takes the trick."""
    if card == JESTER or not takes_lead(count, card):
        return 0.0
    if card == WIZARD:
        return 1.0
    suit, trump, follow = SUIT_OF[card], count.trump, suit_to_follow(count, card)
    # These are the probabilities that an opponent holds a higher card of the suit and so on,
    # unless it is known to lack that suit.
    lacks = 1 - min(count.left / count.pool, 0.999)
    has_higher = 1 - lacks ** above(count.unseen[suit], card)
    has_lower = 1 - lacks ** below(count.unseen[suit], card)
    can_follow = 1 - lacks ** size(count.unseen[follow])
    can_ruff = (1 - lacks ** size(count.unseen[trump])) * (suit != trump)
    has_wizard = 1 - lacks**count.unseen_wizards

    left, survives = max(count.left, 1), 1.0
    for seat in later_seats(count):
        needs, keen = count.needs[seat], params.eager_over
        if count.bids[seat] != NO_BID and needs >= 0:
            keen = params.eager_short if needs else params.eager_done
        urgency = max(1 / (left * left), min(needs / left, 1.0))  # The last card is forced.
        eager = keen + (1 - keen) * urgency
        spends = params.eager_wizard * keen + (1 - params.eager_wizard * keen) * urgency

        in_suit = not count.voids[seat, suit]
        free = 1 - (not count.voids[seat, follow]) * can_follow
        if suit == follow:
            beaten = in_suit * has_higher * (eager + (1 - eager) * (1 - in_suit * has_lower))
            beaten += free * ((not count.voids[seat, trump]) * can_ruff) * eager
        else:
            beaten = free * (in_suit * has_higher) * eager
        survives *= (1 - beaten) * (1 - spends * has_wizard)
    return survives


def wins_later(
    count: Count, card: int, tricks: int, params: HeuristicParams
) -> tuple[float, float, float, float]:
    """The card's probability of taking one of the next `tricks` tricks.

    Returns:
        The low and the high one if the bot follows to the next trick, and then if it leads.
    """
    others, tricks = count.players - 1, max(tricks, 1)
    # This is the probability that a given unseen card is played in those tricks.
    share = min(others * tricks / count.pool, 0.999)
    # With one trick to go nobody has a choice, and each constant gives way to the exact chance.
    choice = 1 - 1 / tricks
    wizard = share / tricks * (1 - choice * (1 - params.wizard))
    if card == JESTER:  # It is taken never to win.
        return 0.0, 0.0, 0.0, 0.0
    if card == WIZARD:  # It loses only to an earlier one.
        first = (1 - wizard / 2) ** count.unseen_wizards
        return first + (1 - first) * choice, first + (1 - first) * choice, 1.0, 1.0

    suit = SUIT_OF[card]
    higher, lower = above(count.unseen[suit], card), below(count.unseen[suit], card)
    own_higher, own_lower = above(count.own[suit], card), below(count.own[suit], card)
    if suit == count.trump:
        shortness = 0.0
        for other in range(NO_SUIT):
            shortness += 1 / (1 << size(count.own[other]))
        threat = 1 - choice * (1 - params.threat_trump)
        threat /= 1 + params.guard * own_lower + choice * params.short_suit * shortness
        ruffed, stuck, follows, leads = 0.0, 1.0, 1.0, 1.0
    else:
        threat, lacks = 1 / (1 + params.guard * own_lower), 1 - share / others
        rounds = 1 + params.depth * (own_higher + higher * choice)
        ruffed = (1 - _holds(count, suit, lacks) / rounds) * _holds(count, count.trump, lacks)
        stuck = 1 - choice * (1 - params.stuck)
        # These are the probabilities that the suit is led in time.
        follows = 1 - (1 - 1 / NO_SUIT) * math.exp(-params.reach_follow * (tricks - 1))
        leads = follows + (1 - follows) / (1 + params.reach_lead * (tricks - 1))
    safe = (1 - ruffed) ** others * (1 - wizard) ** count.unseen_wizards
    safe *= (1 - share * threat) ** higher
    follows, leads = follows * safe, leads * safe

    height = ((lower + 0.5) / (higher + lower + 1)) ** others
    stays = math.exp(-(params.escape * own_lower + params.escape_jester * count.jesters * choice))
    # A low card rarely wins by accident, because the others have no lower card to duck with.
    by_accident = 1 - choice * (1 - share) ** lower * (higher > 0)
    low_follows = (follows * stuck + (1 - follows) * choice * height * params.stuck_high) * stays
    low_leads = (leads * stuck + (1 - leads) * choice * height * params.stuck_high) * stays
    return low_follows * by_accident, follows, low_leads * by_accident, leads


def _holds(count: Count, suit: int, lacks: float) -> float:
    """The probability that an opponent has the suit, if it `lacks` each card with that one."""
    void = 0
    for seat in range(1, count.players):
        void += count.voids[seat, suit]
    return 1 - max(lacks ** size(count.unseen[suit]), void / (count.players - 1))


def overbid(count: Count, mine: float) -> float:
    """How many more tricks the others want than are left if this seat takes `mine`.

    A seat whose bid is not known is taken to want an even share.
    """
    needed = known = 0
    for seat in range(1, count.players):
        needed += max(count.needs[seat], 0)
        known += count.bids[seat] != NO_BID
    return needed - known * ((count.left - mine) / (count.players - 1))


def points_of_bid(
    hand: Floats | tuple[float, ...], bid: int, tricks: int, params: HeuristicParams, points: Floats
) -> float:
    """The `expected_points` of a bid that is yet to be made."""
    if not len(points):
        return expected_points(hand, bid, bid, tricks, params, points)
    growth, steering = params.bid_growth * (tricks - 1), math.sqrt(tricks - 1)
    fewest = hand[0] + params.bid_share * (hand[1] - hand[0]) - params.bid_slack * steering
    low = fewest + growth, params.bid_spread * _deviation(hand[2], params)
    spread = params.bid_spread + params.bid_doubt * steering
    high = hand[1] - params.bid_caution + growth, spread * _deviation(hand[3], params)
    return _with_best_target(points, bid, 0, tricks, low, high)


def _deviation(variance: float, params: HeuristicParams) -> float:
    return math.sqrt(max(variance, 0.0) + params.spread_floor)


def expected_points(
    hand: Floats | tuple[float, ...],
    bid: int,
    needs: int,
    tricks: int,
    params: HeuristicParams,
    points: Floats,
) -> float:
    """The points expected of a hand that `needs` some of `tricks` more.

    `hand` holds its *moments*: the sums of its cards' low and high probabilities, and the sums of
    the Bernoulli variances of each. `points` is a `scaled_table`.
    """
    steering = math.sqrt(max(tricks - 1, 0))
    slack = (params.table_slack if len(points) else params.slack) * steering
    low_scale = params.spread * _deviation(hand[2], params)
    high_scale = params.spread * _deviation(hand[3], params)
    if len(points):
        fewest = hand[0] + params.table_share * (hand[1] - hand[0])
        low, high = (fewest - slack, low_scale), (hand[1] + slack, high_scale)
        return _with_best_target(points, bid, bid - needs, tricks, low, high)
    # Under the standard scoring the bid is always the best target, and the sum has a closed form.
    # The tails are logistic: the chance of being forced over, and of falling short.
    over = _softplus((hand[0] - slack - max(needs, 0) - 0.5) / low_scale)
    short = 0.0
    if needs > 0:
        short = _softplus((min(needs, tricks) - 0.5 - (hand[1] + slack)) / high_scale)
    made = math.exp(-over - short) if 0 <= needs <= tricks else 0.0
    miss = (1 - made) / 2 + over * low_scale + short * high_scale
    miss += max(-needs, 0) + max(needs - tricks, 0)
    return made * (_POINTS_IF_EXACT + _POINTS_A_TRICK * max(bid, 0)) + miss * _POINTS_A_TRICK_OFF


def _with_best_target(
    points: Floats,
    bid: int,
    taken: int,
    tricks: int,
    low: tuple[float, float],
    high: tuple[float, float],
) -> float:
    """The points expected of a hand that aims at the best number of `tricks` more.

    That need not be its bid: where tricks pay, a hand that is over its bid takes all that it can.
    `low` and `high` are the location and scale of the fewest and of the most that it can take.
    """
    # The editions also ask about moves after which no such bid or trick is possible.
    row, last = max(0, min(bid, len(points) - 1)), points.shape[1] - 1
    # Each further trick is a step in the row. The hand takes the steps up to its target if it is
    # able to, and then those beyond if it is forced to. Both sums run from the last step down.
    if_able, if_forced, best = 0.0, 0.0, -math.inf
    for target in range(min(tricks, last - taken), 0, -1):
        able = _logistic((high[0] + 0.5 - target) / high[1])
        forced = _logistic((low[0] + 0.5 - target) / low[1])
        best = max(best, able * if_forced - if_able)
        step = points[row, taken + target] - points[row, taken + target - 1]
        if_able, if_forced = if_able + able * step, if_forced + forced * step
    return points[row, min(taken, last)] + max(best + if_able, if_forced)


def _logistic(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


class ZeroBidder(HeuristicBot):
    """Always bids 0, or 1 where 0 is barred."""

    name = "zero-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, np.zeros(len(view)))


class FairBidder(HeuristicBot):
    """Bids an even share of the tricks, whatever it holds."""

    name = "fair-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        return nearest_bid(view, view.hand_size / view.rules.players)


class ListeningBidder(HeuristicBot):
    """Counts the tricks in its hand, and then heeds what the others have bid."""

    name = "listener-v1"

    def bid(self, view: View, noise: Floats) -> Ints:
        tricks = _tricks_in_hand(view)
        bids = nearest_bid(view, tricks - 0.95 * _overbid(view, tricks) / view.rules.players)
        # With one card there is nothing to steer, and `heuristic` knows the odds of that card.
        if (single := (view.hand_size == 1).nonzero()[0]).size:
            bids[single] = super().bid(view.select(single), noise[single])
        return bids


def _tricks_in_hand(view: View) -> Floats:
    """[table] the sum of what its cards are worth."""
    players, trump = view.rules.players, view.trump[:, None]
    # [card] roughly the chance that a number card is higher than one card of each other seat
    tops = np.minimum(RANK_OF[:WIZARD] / view.rules.ranks, 1) ** (players - 1)
    # The fewer cards are dealt, the likelier it is that the higher trumps are not in play.
    undealt = 1 - view.hand_size[:, None] * players / view.rules.deck_size
    as_trump = (0.1 + 1 / players + 0.65 * np.sqrt(tops)) * (1 + 0.45 * undealt)
    as_side_card = np.where(trump == NO_SUIT, 1, 0.35 + 1 / players) * tops  # It may be trumped.
    worth = np.where(SUIT_OF[:WIZARD] == trump, as_trump, as_side_card)  # [table, card]

    leads = view.seat == (view.dealer + 1) % players
    specials = _WIZARD * view.hand[:, WIZARD] + _JESTER * view.hand[:, JESTER]
    return (view.hand[:, :WIZARD] * worth).sum(1) + specials + _FIRST_LEAD * leads - _CAUTION


def _overbid(view: View, own_tricks: Floats) -> Floats:
    """[table] how far the known bids exceed an even share of the tricks that this seat leaves."""
    share = (view.hand_size - own_tricks) / (view.rules.players - 1)
    return np.where(view.bids != NO_BID, view.bids - share[:, None], 0).sum(1)
