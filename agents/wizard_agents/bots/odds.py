"""The `heuristic` bot's estimates: how likely a card is to take this trick, or a later one."""

from dataclasses import dataclass

import numpy as np

from wizard_agents.counting.base import Count, pick
from wizard_env import NO_SUIT
from wizard_env.cards import CARDS, JESTER, SUIT_OF, SUITS, WIZARD
from wizard_env.games.base.tricks import FOLLOW_AFTER, overtakes
from wizard_env.support.arrays import Floats, Ints


@dataclass(frozen=True)
class HeuristicParams:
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
    # Bonuses, in points
    feed: float = 13.5  # for leaving a trick with a seat that wants none
    shorten: float = 5.3  # for playing from a short side suit


def wins_now(count: Count, rows: Ints, cards: Ints, params: HeuristicParams) -> Floats:
    """The chance that each card, played now at its table, takes the trick."""
    left, needs = np.maximum(count.left, 1)[:, None], count.needs[:, 1:]
    keen = np.select(
        [needs > 0, needs == 0], [params.eager_short, params.eager_done], params.eager_over
    )
    keen = np.where(count.has_bid[:, 1:], keen, params.eager_over)
    urgency = np.clip(needs / left, 1 / left**2, 1)  # The last card is forced.
    eager = (keen + (1 - keen) * urgency)[rows]  # [card, other]
    spends = params.eager_wizard * keen + (1 - params.eager_wizard * keen) * urgency

    # [table] the probability that a given opponent does not hold a given unseen card
    lacks = 1 - np.minimum(count.left / count.pool, 0.999)
    no_wizard = 1 - spends * (1 - lacks ** count.unseen[:, WIZARD])[:, None]

    def holds(suit: Ints, copies: Ints) -> Floats:
        """[card, other] the chance of holding any of `copies` unseen cards of `suit`."""
        return ~count.voids[rows, :, suit] * (1 - lacks[rows] ** copies)[:, None]

    suit, trump = SUIT_OF[cards], count.trump[rows]
    follow = np.minimum(FOLLOW_AFTER.take(count.follow[rows] * CARDS + cards), NO_SUIT)
    above, below = count.unseen_ranks.around(rows, cards)
    higher, lower = holds(suit, above), holds(suit, below)
    free = 1 - holds(follow, pick(count.unseen_ranks.length, rows, follow))
    trumps = holds(trump, pick(count.unseen_ranks.length, rows, trump) * (suit != trump))
    beaten = np.where(
        (suit == follow)[:, None],
        higher * (eager + (1 - eager) * (1 - lower)) + free * trumps * eager,
        free * higher * eager,
    )
    survives = np.where(count.behind[rows], (1 - beaten) * no_wizard[rows], 1).prod(1)
    survives = np.select([cards == WIZARD, cards == JESTER], [1, 0], survives)
    return survives * overtakes(count.view.trump[rows], count.best[rows], cards)


def wins_later(
    count: Count, rows: Ints, cards: Ints, tricks: Ints, params: HeuristicParams
) -> tuple[Floats, Floats]:
    """Each card's probability of taking one of the next `tricks` tricks.

    Returns:
        Two `[follows or leads next, card]` arrays: the probabilities if the bot tries to lose with
        the card, and if it tries to win.
    """
    others = count.players - 1
    tricks = np.maximum(tricks, 1)
    # [table] the probability that an unseen card is played in those tricks
    share = np.minimum(others * tricks / count.pool, 0.999)
    lacks = 1 - share[:, None] / others

    # [table, suit] the chance that a given opponent is out of the suit, and that it has a trump
    out = np.maximum(lacks**count.unseen_ranks.length, count.voids.mean(1))
    has_trump = 1 - pick(out, count.tables, count.trump)
    shortness = (0.5 ** count.own_ranks.length[:, :NO_SUIT]).sum(1)

    # With one trick to go nobody has a choice, and each constant gives way to the exact chance.
    choice = (1 - 1 / tricks)[rows]
    suit, share, tricks = SUIT_OF[cards], share[rows], tricks[rows]
    is_trump = suit == count.trump[rows]
    above, below = count.unseen_ranks.around(rows, cards)
    own_above, own_below = count.own_ranks.around(rows, cards)

    threat = 1 - choice * is_trump * (1 - params.threat_trump)
    threat /= 1 + params.guard * own_below + is_trump * choice * params.short_suit * shortness[rows]
    void = 1 - (1 - pick(out, rows, suit)) / (1 + params.depth * (own_above + above * choice))
    ruffed = ~is_trump * void * has_trump[rows]
    wizard, wizards = (
        share / tricks * (1 - choice * (1 - params.wizard)),
        count.unseen[rows, WIZARD],
    )
    safe = (1 - ruffed) ** others * (1 - wizard) ** wizards * (1 - share * threat) ** above

    follows = 1 - (1 - 1 / len(SUITS)) * np.exp(-params.reach_follow * (tricks - 1))
    leads = follows + (1 - follows) / (1 + params.reach_lead * (tricks - 1))
    high = np.where(is_trump, 1, np.stack([follows, leads])) * safe

    stuck = 1 - choice * ~is_trump * (1 - params.stuck)
    height = ((below + 0.5) / (above + below + 1)) ** others
    escapes = params.escape * own_below + params.escape_jester * count.hand[rows, JESTER] * choice
    low = (high * stuck + (1 - high) * choice * height * params.stuck_high) * np.exp(-escapes)
    # A low card rarely wins by accident, because the others have no lower card to duck with.
    low *= 1 - choice * (1 - share) ** below * (above > 0)

    # A Wizard loses only to an earlier one, and a Jester is taken never to win.
    first = np.stack([(1 - wizard / 2) ** wizards, np.ones(len(cards))])
    special = (first + (1 - first) * choice) * (cards == WIZARD)
    return np.where(cards < WIZARD, low, special), np.where(cards < WIZARD, high, special)
