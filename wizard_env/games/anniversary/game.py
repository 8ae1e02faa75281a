"""The game with special cards. Each declaration, pass, change of bid and swap is a phase."""

import numpy as np

from wizard_env.cards import (
    BID,
    DECLARE,
    GIVE,
    JESTER,
    MAX_DECK,
    MAX_HAND,
    NO_BID,
    NO_CARD,
    NO_SEAT,
    NO_SUIT,
    PASS,
    PLAY,
    SHIFT,
    SUIT_OF,
    TAKE,
    TRUMP,
    UNDECIDED,
    WIZARD,
    Phase,
)
from wizard_env.engine.deals import Dealt
from wizard_env.engine.state import VOIDS
from wizard_env.games.anniversary.cards import (
    ACTIONS,
    BID_DOWN,
    BID_UP,
    BOMB,
    CARDS,
    CLOUD,
    FAIRY,
    FIRST_BID,
    FIRST_TRUMP,
    JUGGLER,
    NO_TRUMP,
    VAMPIRE,
    WEREWOLF,
    WITCH,
)
from wizard_env.games.anniversary.options import cloud_at_once
from wizard_env.games.anniversary.state import AnniversaryState
from wizard_env.games.anniversary.tricks import (
    CARD_OF,
    DECLARATIONS,
    NEEDS_DECLARING,
    TRICKS,
    top_turn,
)
from wizard_env.games.base.game import BaseGame
from wizard_env.support.arrays import Bools, Ints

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

    def _open(self, rows: Ints, dealt: Dealt) -> None:
        s = self.state
        s.first_turned[rows], s.spare[rows] = dealt.turned, dealt.reserve[:, 0]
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
        plain = super()._trump_after(np.minimum(turned, JESTER))
        return np.where((turned > JESTER) & ~weak, UNDECIDED, plain)

    def _before_bids(self, rows: Ints) -> Bools:
        return self.state.bids[rows, 0] == NO_BID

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
        suits = SUIT_OF[np.minimum(cards, WIZARD)]
        refilled = suits != NO_SUIT
        s.places[rows[refilled], seat[refilled], VOIDS + suits[refilled]] = False
