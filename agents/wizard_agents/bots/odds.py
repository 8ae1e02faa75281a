"""The `heuristic` bot's estimates: how likely a card is to take this trick, or a later one."""

from dataclasses import dataclass

import numpy as np

from wizard_agents.counting import Count, pick
from wizard_env import NO_SUIT
from wizard_env._types import Floats, Ints
from wizard_env.cards import CARDS, JESTER, SUIT_OF, WIZARD
from wizard_env.tricks import FOLLOW_AFTER, overtakes


@dataclass(frozen=True)
class Temper:
    """The constants of the estimates. Changing one changes the play, and so needs a new name."""

    # How readily an opponent beats a card when it can, by what it still needs
    eager_short: float = 0.3
    eager_done: float = 0.096
    eager_over: float = 0.5
    eager_wizard: float = 0.49
    # A later trick that the bot tries to win
    threat: float = 0.95  # a higher side card's chance to be used against it
    threat_trump: float = 0.74  # the same in trumps
    guard: float = 0.32  # how much each lower card of its own draws those out
    draw: float = 0.081
    stray: float = 0.03  # a high card's chance of a trick that nobody else wants
    ruff: float = 0.81
    depth: float = 0.43  # how much likelier a ruff gets with each higher card of its own
    wizard: float = 0.39
    short_suit: float = 0.73  # what a short side suit adds to a trump's chance
    reach_lead: float = 0.19  # how a side suit's chance to be led moves with the tricks left,
    reach_follow: float = 0.13  # when the bot leads next and when it does not
    # A later trick that it tries to lose
    stuck: float = 0.54
    stuck_trump: float = 0.95
    stuck_wizard: float = 0.91
    escape: float = 0.08  # what each lower card of its own takes from that danger
    escape_jester: float = 0.031
    stuck_high: float = 0.1  # a high card's chance of a trick because the others duck
    # From cards to tricks
    spread: float = 1.1
    slack: float = 0.0  # what each trick to go adds to the range that a hand can be steered in
    spread_floor: float = 0.015
    read_bids: float = 0.2  # tricks given up for each trick that the others have overbid
    read_high: float = 0.38  # the same in play, for the most and the fewest tricks it can take
    read_low: float = 0.0
    lean: float = 0.061  # added to the estimate before bidding, as a share of it
    lean_no_trump: float = -0.059
    lean_fair: float = 0.053  # how far the estimate is drawn to an even share of the tricks
    blur: float = 0.011  # variance added before bidding, for each card
    # In points
    spoil: float = 0.0  # for keeping a trick from a seat that needs it
    feed: float = 8.2  # for leaving a trick with a seat that wants none
    dump: float = 0.0  # for losing with a high card when it needs nothing more
    lead_low: float = 0.0  # for leading a low card
    shorten: float = 3.0  # for playing from a short side suit


def wins_now(count: Count, rows: Ints, cards: Ints, temper: Temper) -> Floats:
    """The chance that each card, played now at its table, takes the trick."""
    view, t = count.view, temper
    left, needs = count.left[:, None], count.needs[:, 1:]
    keen = np.select([needs > 0, needs == 0], [t.eager_short, t.eager_done], t.eager_over)
    keen = np.where(count.has_bid[:, 1:], keen, t.eager_over)
    urgency = np.clip(needs / left, 1 / left**2, 1)  # with one card left, nobody has a choice
    eager = (keen + (1 - keen) * urgency)[rows]  # [card, other]
    spends = t.eager_wizard * keen + (1 - t.eager_wizard * keen) * urgency

    lacks = 1 - np.minimum(count.left / count.pool, 0.999)  # [table] one seat, one unseen card
    no_wizard = 1 - spends * (1 - lacks ** view.unseen[:, WIZARD])[:, None]

    def holds(suit: Ints, copies: Ints) -> Floats:
        """[card, other] the chance of holding any of `copies` unseen cards of `suit`."""
        return ~count.voids[rows, :, suit] * (1 - lacks[rows] ** copies)[:, None]

    suit, trump = SUIT_OF[cards], count.trump[rows]
    follow = np.minimum(FOLLOW_AFTER.take(view.follow[rows] * CARDS + cards), NO_SUIT)
    above, below = count.unseen.around(rows, cards)
    higher, lower = holds(suit, above), holds(suit, below)
    free = 1 - holds(follow, pick(count.unseen.length, rows, follow))
    trumps = holds(trump, pick(count.unseen.length, rows, trump) * (suit != trump))
    beaten = np.where(
        (suit == follow)[:, None],
        higher * (eager + (1 - eager) * (1 - lower)) + free * trumps * eager,
        free * higher * eager,
    )
    survives = np.where(count.behind[rows], (1 - beaten) * no_wizard[rows], 1).prod(1)
    survives = np.select([cards == WIZARD, cards == JESTER], [1, 0], survives)
    return survives * overtakes(view.trump[rows], view.best[rows], cards)


def wins_later(
    count: Count, rows: Ints, cards: Ints, tricks: Ints, temper: Temper
) -> tuple[Floats, Floats]:
    """[follows or leads next, card] each card's chance to take one of the next `tricks` tricks.

    Once if the bot tries to lose with it, and once if it tries to win.
    """
    view, t, others = count.view, temper, count.players - 1
    tricks = np.maximum(tricks, 1)
    share = np.minimum(
        others * tricks / count.pool, 0.999
    )  # [table] of an unseen card being played
    lacks = 1 - share[:, None] / others

    # [table, suit] the chance that a given opponent is out of the suit, and that it has a trump
    out = np.maximum(lacks**count.unseen.length, count.voids.mean(1))
    has_trump = 1 - pick(out, count.tables, count.trump)
    shortness = (0.5 ** count.own.length[:, :NO_SUIT]).sum(1)

    # With one trick to go nobody has a choice, and each constant gives way to the exact chance.
    choice = (1 - 1 / tricks)[rows]
    suit, share, tricks = SUIT_OF[cards], share[rows], tricks[rows]
    is_trump = suit == count.trump[rows]
    above, below = count.unseen.around(rows, cards)
    own_above, own_below = count.own.around(rows, cards)

    threat = 1 - choice * (1 - np.where(is_trump, t.threat_trump, t.threat))
    threat /= 1 + t.guard * own_below + is_trump * choice * t.short_suit * shortness[rows]
    void = pick(out, rows, suit)
    void = 1 - (1 - void) / (1 + t.depth * (own_above + above * choice))
    ruffed = ~is_trump * void * has_trump[rows] * (1 - choice * (1 - t.ruff))
    wizard = share / tricks * (1 - choice * (1 - t.wizard))
    safe = (1 - ruffed) ** others * (1 - wizard) ** view.unseen[rows, WIZARD]

    led = 1 / NO_SUIT
    follows = 1 - (1 - led) * np.exp(-t.reach_follow * (tricks - 1))
    leads = follows + (1 - follows) / (1 + t.reach_lead * (tricks - 1))
    reach = np.where(is_trump, 1, np.stack([follows, leads]))
    # Its own higher cards use up the opponents' cards of the suit, and then long suits win.
    drawn = np.exp(-t.draw * others * own_above / (1 + share * (above + below)))
    high = reach * safe * (1 - share * threat) ** (above * drawn)
    height = ((below + 0.5) / (above + below + 1)) ** others

    escapes = t.escape * own_below + t.escape_jester * view.hand[rows, JESTER] * choice
    stuck = 1 - choice * (1 - np.where(is_trump, t.stuck_trump, t.stuck))
    low = (high * stuck + (1 - high) * choice * height * t.stuck_high) * np.exp(-escapes)
    high += (1 - high) * choice * height * t.stray
    low *= 1 - choice * (1 - share) ** below * (above > 0)  # nobody can stay under a low card

    special = [cards == WIZARD, cards == JESTER]
    first = np.stack([(1 - wizard / 2) ** view.unseen[rows, WIZARD], np.ones(len(cards))])
    first += (1 - first) * choice
    low = np.select(special, [first * (1 - choice * (1 - t.stuck_wizard)), 0], low)
    return low, np.select(special, [first, 0], high)
