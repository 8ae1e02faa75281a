"""`heuristic` in the anniversary editions and in Extreme."""

from functools import partial
from typing import cast

import numpy as np

from wizard_agents.agent import Chooser
from wizard_agents.bots.heuristic import (
    HeuristicBot,
    HeuristicParams,
    expected_points,
    overbid,
    points_of_bid,
    scaled_table,
    wins_later,
    wins_now,
)
from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Counts, pick, where
from wizard_agents.counting.editions import STAND_IN, SealCount, SpecialCount
from wizard_env import NO_SEAT, View, games
from wizard_env.cards import BID, JESTER, PLAY, RETURN, SHIFT, TAKE, TRUMP
from wizard_env.games.anniversary import game as special
from wizard_env.games.anniversary.game import BOMB, CARD_OF, CLOUD, DRAGON, FAIRY
from wizard_env.games.anniversary.observation import AnniversaryView
from wizard_env.games.extreme import game as extreme
from wizard_env.games.extreme.game import BLACK, BLACK_WIZARD, DONE, SUITS, WHITE, seal_costs
from wizard_env.games.extreme.observation import ExtremeView
from wizard_env.support.arrays import Bools, Floats, Ints

_SPOIL = 6  # The bonus in points for playing the Bomb on a trick that its winner needs.
# In Extreme, likely tricks are scaled by these when the bot tries to win them, and to lose them.
_ATTACK, _DUCK = 1.1, 0.6
_SAFE_TRICKS = 1.0  # A hand with more likely tricks than this takes the Black Wizard.
_SEAL_FROM = 0.2  # It takes a seal while a suit's likely tricks exceed its seals by this much.


class AnyEditionBot(Chooser):
    """The `heuristic` agent, which passes each decision to the bot of the game being played."""

    name = HeuristicBot.name
    _interchangeable = True

    def choose(self, view: View, noise: Floats) -> Ints:
        return _BOTS[view.rules.spec.name].choose(view, noise)


class AnniversaryBot(HeuristicBot):
    """With special cards, each decision maximizes the estimated points.

    A card that can be declared counts as its weakest meaning when ducking and its strongest when
    attacking, so it widens the range of tricks that the hand can be steered to.
    """

    params = HeuristicParams(bid_growth=0.08)  # tuned on the 30-year edition

    def choose(self, view: View, noise: Floats) -> Ints:
        count = SpecialCount(cast(AnniversaryView, view))
        rows, actions = where(view.legal)
        values = np.full(view.legal.shape, -np.inf)
        values[rows, actions] = self._expected_points(count, rows, actions)
        suits = special.FIRST_TRUMP + self.name_trump(view, noise)
        return np.where(view.phase == TRUMP, suits, values.argmax(1))

    def _expected_points(self, count: SpecialCount, rows: Ints, actions: Ints) -> Floats:
        """[choice] expected points."""
        view, phase, in_trick = count.view, count.view.phase[rows], count.in_trick[rows]
        base, tricks = count.stand_ins, count.left - count.in_trick
        held_rows, held = where(view.hand > 0)
        outlook = self._by_special_card(count, held_rows, held, tricks)
        hand = _total(view, held_rows, held, outlook)  # [moment, follows or leads, table]
        moved = (actions < special.CARDS) * np.where(phase == TAKE, 1, -1)
        hand = hand[..., rows] + moved * self._by_special_card(count, rows, actions, tricks)

        shift = (actions == special.BID_UP).astype(np.int64) - (actions == special.BID_DOWN)
        bid = np.where(phase == BID, actions - special.FIRST_BID, base["bids"][rows, 0] + shift)
        needs = bid - view.tricks[rows, view.seat[rows]]
        plan = np.where(
            view.phase == BID,
            hand[:2, 0, np.searchsorted(rows, count.tables)].mean(0),
            base["needs"][:, 0],
        )
        overbids = _overbids(base, plan)
        hand[1] -= self.params.read_bids * overbids[rows] * (tricks[rows] > 1)

        owes = count.owes_shift[rows, 0] & (phase != SHIFT)
        first = np.where(phase == BID, (view.dealer[rows] + 1) % count.players, view.winner[rows])
        shifted = partial(self._shifted, scaled_table(view.rules), phase == BID)
        lose = shifted(hand[:, 0], bid, needs, tricks[rows], owes)
        best = np.full(len(rows), -np.inf)
        for meanings in count.meanings(rows, actions):
            bombed = count.trick_has(BOMB)[rows] | (meanings == BOMB)
            scores = in_trick & ~bombed
            clouded = scores & (count.trick_has(CLOUD)[rows] | (CARD_OF[meanings] == CLOUD))
            win = shifted(hand[:, 1], bid, needs - scores, tricks[rows], owes ^ clouded)
            leads = np.where(
                in_trick, self._on_top(count, rows, meanings), first == view.seat[rows]
            )
            spoils = in_trick & (meanings == BOMB) & self._winner_needs(count)[rows]
            best = np.maximum(best, leads * win + (1 - leads) * lose + _SPOIL * spoils)
        return best

    def _by_special_card(
        self, count: SpecialCount, rows: Ints, cards: Ints, tricks: Ints
    ) -> Floats:
        """[moment, follows or leads next, card] what each card adds to its hand's moments."""
        weak, strong = count.meanings(rows, cards)
        ducking = np.where(weak == strong, STAND_IN[weak], JESTER)
        base = count.stand_ins
        low = _win_later(base, rows, ducking, tricks, self.params)[:, 0]
        high = _win_later(base, rows, STAND_IN[strong], tricks, self.params)[:, 1]
        return np.stack([low, high, low * (1 - low), high * (1 - high)])

    def _on_top(self, count: SpecialCount, rows: Ints, meanings: Ints) -> Floats:
        """The chance that each meaning ends on top of this trick."""
        sure = (meanings == DRAGON) | (meanings == FAIRY) & count.trick_has(DRAGON)[rows]
        sure |= count.position[rows] == count.players - 1
        probs = _win_now(count.stand_ins, rows, STAND_IN[meanings], self.params)
        return np.where(sure, 1, probs) * count.ahead(rows, meanings)

    def _winner_needs(self, count: SpecialCount) -> Bools:
        """[table] whether the seat that is winning this trick still needs tricks."""
        base = count.stand_ins
        return (base["winner"] != NO_SEAT) & (base["needs"][count.tables, base["winner"]] > 0)

    def _shifted(
        self,
        table: Floats,
        bidding: Bools,
        hand: Floats,
        bid: Ints,
        needs: Ints,
        tricks: Ints,
        owes: Bools,
    ) -> Floats:
        """The points, after the better move of the bid where the seat `owes` one to the Cloud."""
        up, down = owes.astype(np.int64), np.where(bid > 0, -1, 1) * owes
        hands = np.ascontiguousarray(hand.T)
        return np.maximum(
            *(
                _points(hands, bid + by, needs + by, tricks, bidding, self.params, table)
                for by in (up, down)
            )
        )


def _total(view: View, rows: Ints, cards: Ints, by_card: Floats) -> Floats:
    """[..., card] -> [..., table] sums over each hand."""
    weighted = (by_card * pick(view.hand, rows, cards)).reshape(8, len(cards))
    sums = [np.bincount(rows, weights, len(view)) for weights in weighted]
    return np.reshape(sums, (*by_card.shape[:-1], len(view))).astype(np.float64)


# The loops below apply the base game's estimates to arrays.


@compiled
def _win_now(counts: Counts, rows: Ints, cards: Ints, params: HeuristicParams) -> Floats:
    probs = np.empty(len(rows))
    for at in range(len(rows)):
        probs[at] = wins_now(counts[rows[at]], cards[at], params)
    return probs


@compiled
def _win_later(
    counts: Counts, rows: Ints, cards: Ints, tricks: Ints, params: HeuristicParams
) -> Floats:
    """[follows or leads next, low or high, card]"""
    probs = np.empty((4, len(rows)))
    for at in range(len(rows)):
        found = wins_later(counts[rows[at]], cards[at], tricks[rows[at]], params)
        for case in range(4):
            probs[case, at] = found[case]
    return probs.reshape(2, 2, len(rows))


@compiled
def _overbids(counts: Counts, mine: Floats) -> Floats:
    tricks = np.empty(len(counts))
    for table in range(len(counts)):
        tricks[table] = overbid(counts[table], mine[table])
    return tricks


@compiled
def _points(
    hands: Floats,
    bids: Ints,
    needs: Ints,
    tricks: Ints,
    bidding: Bools,
    params: HeuristicParams,
    table: Floats,
) -> Floats:
    points = np.empty(len(hands))
    for at in range(len(hands)):
        if bidding[at]:
            points[at] = points_of_bid(hands[at], bids[at], tricks[at], params, table)
        else:
            points[at] = expected_points(hands[at], bids[at], needs[at], tricks[at], params, table)
    return points


class ExtremeBot(Chooser):
    """In Extreme, it takes a seal for each likely trick, and then minimizes its penalty."""

    def choose(self, view: View, noise: Floats) -> Ints:
        count, values = SealCount(cast(ExtremeView, view)), np.full(view.legal.shape, -np.inf)
        for phase, rate in ((BID, _predictions), (PLAY, _cards), (RETURN, _returns)):
            rows, actions = where(view.legal & (view.phase == phase)[:, None])
            values[rows, actions] = rate(count, rows, actions)
        return values.argmax(1)


def _predictions(count: SealCount, rows: Ints, actions: Ints) -> Floats:
    view, likely = count.view, count.later.sum(2)
    places, suits = np.divmod(np.maximum(actions - extreme.FIRST_SEAL, 0), len(SUITS))
    # A robbed seat gets a white seal, which may cost it points, so ties go against the leader.
    leading = count.clockwise(view.scores)[rows, places] - view.scores.max(1)[rows]
    seal = likely[rows, suits] - count.seals[rows, 0, suits] - _SEAL_FROM + 1e-4 * leading
    wizard = 100 * (likely.sum(1)[rows] - _SAFE_TRICKS)
    return np.select([actions == DONE, actions == BLACK_WIZARD], [0, wizard], seal)


def _cards(count: SealCount, rows: Ints, cards: Ints) -> Floats:
    (suits, ranks), each = np.divmod(cards, extreme.RANKS), np.arange(len(rows))
    likely, seals = count.later.sum(2)[rows], count.seals[rows, 0, :BLACK]
    likely[each, suits] -= count.later[rows, suits, ranks]
    lose, fits = _penalty(count, likely, seals), count.fits(rows, cards)
    after = [_penalty(count, likely, seals - spent) for spent in np.eye(BLACK)]
    unwanted = lose + seal_costs(count.view.rules)[BLACK]
    win = np.where(fits.T, after, unwanted).min(0)
    wins = count.wins_now(rows, cards)
    return -(wins * win + (1 - wins) * lose)


def _returns(count: SealCount, rows: Ints, actions: Ints) -> Floats:
    seals = count.seals[rows, 0, :BLACK] - np.eye(BLACK)[actions - extreme.FIRST_RETURN]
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


_BOTS: dict[str, Chooser] = {
    games.BASE.name: HeuristicBot(),
    games.ANNIVERSARY.name: AnniversaryBot(),
    games.EXTREME.name: ExtremeBot(),
}
