"""The special cards, how they rank, and how a round is played with them.

In a trick, cards rank by their *meaning*: the card as it was copied and declared. Each
declaration, pass, change of bid and swap is a phase.
"""

import numpy as np

from wizard_env import cards as base
from wizard_env.cards import (
    BID,
    DECLARE,
    GIVE,
    MAX_DECK,
    MAX_HAND,
    NO_CARD,
    NO_SEAT,
    PASS,
    PLAY,
    SHIFT,
    SUITS,
    TAKE,
    TRUMP,
    UNDECIDED,
    Phase,
)
from wizard_env.engine.deals import DealArrays
from wizard_env.engine.state import VOIDS, State
from wizard_env.engine.tricks import JESTER_FACE, Face, Tricks
from wizard_env.games.base import game as base_game
from wizard_env.games.base.game import BaseGame
from wizard_env.names.vocabulary import Vocabulary
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints

_OF_20 = ("Dragon", "Fairy", "Bomb", "Werewolf", "Juggler", "Cloud")
SPECIALS = (*_OF_20, "Shapeshifter", "Witch", "Vampire")
EDITIONS = {"20": _OF_20, "25": (*_OF_20, "Shapeshifter"), "30": SPECIALS}
_GERMAN = {
    "drache": "dragon",
    "fee": "fairy",
    "bombe": "bomb",
    "werwolf": "werewolf",
    "jongleur": "juggler",
    "wolke": "cloud",
    "gestaltenwandler": "shapeshifter",
    "gestaltwandler": "shapeshifter",
    "hexe": "witch",
    "vampir": "vampire",
}

VOCABULARY = Vocabulary(
    base_game.VOCABULARY.suits,
    (*base.CARD_NAMES, *SPECIALS),
    (
        *(f"bid {bid}" for bid in range(MAX_HAND + 1)),
        *(f"trump {suit}" for suit in (*SUITS, "none")),
        *(f"as {kind}" for kind in (*SUITS, "W", "J")),
        "bid down",
        "bid up",
    ),
    "the anniversary editions, such as 'R7', 'Dragon' or 'bid 2'",
    base_game.SYNONYMS | _GERMAN | {"shifter": "shapeshifter"},
    american=True,
)
CARDS, ACTIONS = len(VOCABULARY.cards), len(VOCABULARY.actions)
_NUMBERS = range(base.CARDS, CARDS)
DRAGON, FAIRY, BOMB, WEREWOLF, JUGGLER, CLOUD, SHAPESHIFTER, WITCH, VAMPIRE = _NUMBERS
FIRST_BID, FIRST_TRUMP, NO_TRUMP, FIRST_AS, AS_WIZARD, BID_DOWN, BID_UP = map(
    VOCABULARY.action_number,
    ("bid 0", "trump R", "trump none", "as R", "as W", "bid down", "bid up"),
)
# The Witch acts once in a round, so the Juggler or the Cloud can act twice.
MOST_REPEATS = 2

_HEIGHTS = {DRAGON: 200, FAIRY: -1, WITCH: -2, BOMB: -3}  # the others never rank undeclared
_SUITED = {JUGGLER: 7.5, CLOUD: 9.75}
_DECLARED = [(card, suit) for card in _SUITED for suit in range(len(SUITS))]

# Meanings are numbered as the cards, and then the Juggler and the Cloud in each suit.
MEANING_NAMES = (*VOCABULARY.cards, *(f"{VOCABULARY.cards[c]} {SUITS[s]}" for c, s in _DECLARED))
_FACES = (
    *base_game.FACES,
    *(Face(None, _HEIGHTS.get(card, JESTER_FACE.height)) for card in _NUMBERS),
    *(Face(suit, _SUITED[card]) for card, suit in _DECLARED),
)
TRICKS = Tricks(VOCABULARY.suits, _FACES)
# [meaning] the card whose effect it has; the extra last entry answers for NO_CARD.
CARD_OF = np.array([*range(CARDS), *(card for card, _ in _DECLARED), NO_CARD])

# [card, action] the meaning that a declaration gives, or NO_CARD
DECLARATIONS = np.full((CARDS, ACTIONS), NO_CARD)
DECLARATIONS[SHAPESHIFTER, AS_WIZARD : AS_WIZARD + 2] = base.WIZARD, base.JESTER
for _meaning, (_card, _suit) in enumerate(_DECLARED, CARDS):
    DECLARATIONS[_card, FIRST_AS + _suit] = _meaning
NEEDS_DECLARING = np.isin(range(len(MEANING_NAMES)), (*_SUITED, SHAPESHIFTER))  # [meaning]


def top_turn(trump: Ints, trick: Ints) -> Ints:
    """[row] which of the `[turn, row]` meanings is on top. Turns to come are NO_CARD."""
    best, top = trick[0], np.zeros(len(trump), np.int64)
    for turn, meaning in enumerate(trick[1:], 1):
        ahead = (meaning != NO_CARD) & TRICKS.overtakes(trump, best, np.maximum(meaning, 0))
        best, top = np.where(ahead, meaning, best), np.where(ahead, turn, top)
    (dragons,) = (best == DRAGON).nonzero()
    turns, tamed = (trick[:, dragons] == FAIRY).nonzero()
    top[dragons[tamed]] = turns
    return top


def special_cards(rules: Rules) -> tuple[str, ...]:
    """The names of the special cards in the deck."""
    return tuple(map(str.title, rules.specials)) or EDITIONS.get(rules.edition, ())


def cloud_at_once(rules: Rules) -> bool:
    """Whether the Cloud moves a bid right after its trick, and not at the round's end."""
    return rules.edition == "30" if rules.cloud == "edition" else rules.cloud == "at_once"


# The bits of `effects`, and [meaning] the one that it sets
_BOMBS, _JUGGLES, _CLOUDS, _SWAPS, _TAMES = (np.int8(1 << bit) for bit in range(5))
_BITS = {BOMB: _BOMBS, JUGGLER: _JUGGLES, CLOUD: _CLOUDS, WITCH: _SWAPS, FAIRY: _TAMES}
_EFFECT = np.array([_BITS.get(card, 0) for card in CARD_OF], np.int8)
# Phases that last only within a step, so that all tables in one are handled together
_LANDING, _RESOLVING = -1, -2

# [phase, hand size, action] what is always legal, beside cards
_CALLS = np.zeros((len(Phase), MAX_HAND + 1, ACTIONS), np.bool_)
_CALLS[TRUMP, :, FIRST_TRUMP:NO_TRUMP] = _CALLS[SHIFT, :, BID_UP] = True
_CALLS[BID, :, FIRST_BID:FIRST_TRUMP] = np.tri(MAX_HAND + 1)
_FROM_HAND = np.isin(list(Phase), (PLAY, PASS, GIVE))  # [phase]


class AnniversaryState(State):
    """`AnniversaryView` documents the fields that it shares."""

    def __init__(self, count: int, rules: Rules) -> None:
        super().__init__(count, rules)

        def zeros(*shape: int) -> Ints:
            return np.zeros((count, *shape), np.int8)

        self.meanings = np.zeros_like(self.history)  # [table, play]
        self.first_turned, self.spare, self.werewolf = zeros(), zeros(), zeros()  # [table]
        self.witch, self.given, self.taken = zeros(), zeros(), zeros()  # [table]
        self.passed = zeros(rules.players, MOST_REPEATS)  # [table, seat, pass]
        self.passes = zeros()  # [table] those that all seats have made
        self.clouds, self.shifts = zeros(MOST_REPEATS), zeros(MOST_REPEATS)  # [table, Cloud]
        self.owed = zeros()  # [table] Clouds that have yet to move a bid
        self.effects = zeros()  # [table] a bit for each effect that this trick has yet to have

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        declarations, swap, second_trump = 5, 2, 1
        extra = MOST_REPEATS * (players + 1) + declarations + swap + second_trump
        return State.most_moves(hand_size, players) + extra


class AnniversaryGame(BaseGame):
    tricks = TRICKS
    state: AnniversaryState

    def legal(self) -> Bools:
        s = self.state
        legal = _CALLS.reshape(-1, ACTIONS).take(s.phase * (MAX_HAND + 1) + s.hand_size, axis=0)
        hand = s.hands.reshape(-1, CARDS).take(self._first_seat + s.seat, axis=0)
        held = hand > np.where(_FROM_HAND[s.phase], 0, MAX_HAND).astype(np.int8)[:, None]
        legal[:, :CARDS] = TRICKS.playable(held, np.where(s.phase == PLAY, s.follow, UNDECIDED))
        if self.rules.dealer_bid != "free":
            rows, bids = self._barred_bids()
            legal[rows, FIRST_BID + bids] = False

        if (rows := (s.phase == TRUMP).nonzero()[0]).size:
            legal[rows, NO_TRUMP] = (s.werewolf[rows] != NO_SEAT) & self._before_bids(rows)
        if (rows := (s.phase == DECLARE).nonzero()[0]).size:
            legal[rows] = DECLARATIONS[self._copied(rows)] != NO_CARD
        if (rows := (s.phase == SHIFT).nonzero()[0]).size:
            legal[rows, BID_DOWN] = s.bids[rows, s.seat[rows]] > 0
        if (rows := (s.phase == TAKE).nonzero()[0]).size:
            plays = s.plays[rows] - 1 - np.arange(self.rules.players)[:, None]  # [turn, row]
            legal[rows, s.history[rows, plays]] = s.meanings[rows, plays] != WITCH
        return legal

    def _apply(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        handlers = {
            TRUMP: self._choose_trump,
            PLAY: self._play,
            DECLARE: self._declare,
            PASS: self._pass,
            SHIFT: self._shift,
            GIVE: self._give,
            TAKE: self._take,
            BID: lambda rows, actions, _: self._bid(rows, actions - FIRST_BID),
        }
        self._by_phase(handlers, rows, actions, paid)
        for phase, go_on in ((_LANDING, self._land), (_RESOLVING, self._next_effect)):
            if (waiting := (self.state.phase == phase).nonzero()[0]).size:
                go_on(waiting, paid)

    # Trump

    def _open(self, rows: Ints, dealt: DealArrays) -> None:
        s = self.state
        s.first_turned[rows], s.spare[rows] = dealt.turned, dealt.spare
        s.meanings[rows] = s.passed[rows] = s.given[rows] = s.taken[rows] = NO_CARD
        s.werewolf[rows] = s.witch[rows] = s.clouds[rows] = NO_SEAT
        s.passes[rows] = s.shifts[rows] = s.owed[rows] = s.effects[rows] = 0
        super()._open(rows, dealt)

        holding, seats = dealt.hands[..., WEREWOLF].nonzero()
        rows = rows[holding]
        s.hands[rows, seats, WEREWOLF] = 0
        s.hands[rows, seats, s.turned[rows]] += 1
        s.turned[rows], s.trump[rows], s.phase[rows] = WEREWOLF, UNDECIDED, TRUMP
        s.werewolf[rows] = s.seat[rows] = seats

    def _trump_after(self, turned: Ints) -> Ints:
        weak = (turned == FAIRY) | (turned == BOMB) | (turned == WITCH)
        plain = super()._trump_after(np.minimum(turned, base.JESTER))
        return np.where((turned > base.JESTER) & ~weak, UNDECIDED, plain)

    def _before_bids(self, rows: Ints) -> Bools:
        return self.state.bids[rows, 0] == base.NO_BID

    def _choose_trump(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        suits, early = actions - FIRST_TRUMP, self._before_bids(rows)
        self._name_trump(rows[early], suits[early])
        if (rows := rows[~early]).size:  # by the Vampire's player
            self.state.trump[rows] = suits[~early]
            self._rank(rows)
            self._mean(rows, self._copied(rows))

    # Playing a card

    def _play(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s = self.state
        place = self._first_seat[rows] + s.seat[rows]
        s.hands.ravel()[place * CARDS + cards] -= 1
        self._show(rows, cards, place, s.follow[rows], s.plays[rows])

        if (biting := rows[(cards == VAMPIRE) & (s.turned[rows] == WEREWOLF)]).size:
            s.turned[biting] = s.spare[biting]
            s.trump[biting] = self._trump_after(s.turned[biting])
            self._rank(biting)
            s.phase[biting[s.trump[biting] == UNDECIDED]] = TRUMP
            rows = rows[s.phase[rows] == PLAY]
        self._mean(rows, self._copied(rows))

    def _copied(self, rows: Ints) -> Ints:
        """The card being played, or for the Vampire the one that it copies."""
        s = self.state
        cards = s.history.take(rows * MAX_DECK + s.plays[rows])
        return np.where(cards == VAMPIRE, s.turned[rows], cards)

    def _declare(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        self._mean(rows, DECLARATIONS[self._copied(rows), actions])

    def _mean(self, rows: Ints, meanings: Ints) -> None:
        """Fixes what the card being played counts as, unless that is yet to be declared."""
        s, vague = self.state, NEEDS_DECLARING[meanings]
        s.meanings.ravel()[rows * MAX_DECK + s.plays[rows]] = np.where(vague, NO_CARD, meanings)
        s.phase[rows] = np.where(vague, DECLARE, _LANDING)

    def _land(self, rows: Ints, paid: Ints) -> None:
        s = self.state
        seat, plays = s.seat[rows], s.plays[rows]
        meanings = s.meanings.take(rows * MAX_DECK + plays).astype(np.int64)
        self._compete(rows, meanings, seat, s.follow[rows])
        s.effects[rows] = effects = s.effects[rows] | _EFFECT[meanings]
        if (fairies := (effects & _TAMES).nonzero()[0]).size:
            self._rank(rows[fairies])
        (witches,) = (meanings == WITCH).nonzero()
        s.witch[rows[witches]] = seat[witches]
        s.phase[rows] = PLAY
        if (full := self._pass_turn(rows, seat, plays)).size:
            self._end_trick(full)

    def _rank(self, rows: Ints) -> None:
        """Ranks the whole trick again, as the Fairy or a new trump can raise an earlier card."""
        s, players = self.state, self.rules.players
        number = s.plays[rows] // players
        first = rows * MAX_DECK + number * players
        trick = s.meanings.take(first + np.arange(players)[:, None]).astype(np.int64)
        top = top_turn(s.trump[rows], trick)
        s.best[rows] = best = s.meanings.take(first + top)
        leader = s.leaders.take(rows * MAX_HAND + number)
        s.winner[rows] = np.where(best == NO_CARD, NO_SEAT, (leader + top) % players)

    # After a trick

    def _end_trick(self, rows: Ints) -> None:
        s = self.state
        effects = s.effects[rows]
        self._score_trick(rows[effects & _BOMBS == 0])
        if (clouded := rows[effects & (_BOMBS | _CLOUDS) == _CLOUDS]).size:
            s.clouds[clouded, (s.clouds[clouded] == NO_SEAT).argmax(1)] = s.winner[clouded]
            s.owed[clouded] += 1
        s.effects[rows] = effects & (_JUGGLES | _SWAPS) * ~self._was_last(rows)
        s.phase[rows] = _RESOLVING

    def _was_last(self, rows: Ints) -> Bools:
        return self.state.plays[rows] == self.state.hand_size[rows] * self.rules.players

    def _next_effect(self, rows: Ints, paid: Ints) -> None:
        """The Juggler, the Cloud, the Witch, and then the next trick."""
        s, effects = self.state, self.state.effects[rows]
        due = self._was_last(rows) | cloud_at_once(self.rules)
        s.phase[rows] = PLAY
        # In reverse, so that the first effect has the last word.
        swapping = rows[effects & _SWAPS > 0]
        s.phase[swapping], s.seat[swapping] = GIVE, s.witch[swapping]
        shifting = rows[due & (s.owed[rows] > 0)]
        s.phase[shifting], s.seat[shifting] = SHIFT, s.clouds[self._next_cloud(shifting)]
        passing = rows[effects & _JUGGLES > 0]
        s.phase[passing], s.seat[passing] = PASS, s.winner[passing]
        self._next_trick(rows[s.phase[rows] == PLAY], paid)

    def _next_cloud(self, rows: Ints) -> tuple[Ints, Ints]:
        """Indices into `[table, Cloud]` arrays."""
        return rows, (self.state.shifts[rows] == 0).argmax(1)

    def _pass(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s = self.state
        seat = s.seat[rows]
        s.hands[rows, seat, cards] -= 1
        s.passed[rows, seat, s.passes[rows]] = cards
        s.seat[rows] = self._left[seat]
        if (rows := rows[self._left[seat] == s.winner[rows]]).size:
            s.hands[rows[:, None], self._left, s.passed[rows, :, s.passes[rows]]] += 1
            s.places[rows, :, VOIDS:] = False
            s.passes[rows] += 1
            s.effects[rows] &= ~_JUGGLES
            s.phase[rows] = _RESOLVING

    def _shift(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        s, by = self.state, np.where(actions == BID_UP, 1, -1).astype(np.int8)
        s.bids[rows, s.seat[rows]] += by
        s.shifts[self._next_cloud(rows)], s.phase[rows] = by, _RESOLVING
        s.owed[rows] -= 1

    def _give(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s = self.state
        s.hands[rows, s.seat[rows], cards] -= 1
        s.played[rows, cards] += 1
        s.given[rows], s.phase[rows] = cards, TAKE

    def _take(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s, seat = self.state, self.state.seat[rows]
        s.hands[rows, seat, cards] += 1
        s.played[rows, cards] -= 1
        s.taken[rows], s.effects[rows], s.phase[rows] = cards, 0, _RESOLVING
        suits = base.SUIT_OF[np.minimum(cards, base.WIZARD)]
        refilled = suits != base.NO_SUIT
        s.places[rows[refilled], seat[refilled], VOIDS + suits[refilled]] = False
