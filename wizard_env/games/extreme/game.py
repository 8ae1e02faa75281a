"""Wizard Extreme: take seals, play tricks, return a seal for each, pay for the rest."""

import numpy as np

from wizard_env.cards import BID, PLAY, RETURN
from wizard_env.engine.deals import Dealt
from wizard_env.engine.game import TrickTakingGame
from wizard_env.games.extreme.cards import (
    ACTIONS,
    BLACK,
    BLACK_WIZARD,
    CARDS,
    DONE,
    FIRST_RETURN,
    FIRST_SEAL,
    RED,
    SUITS,
    SUPPLY,
    WHITE,
)
from wizard_env.games.extreme.scoring import points
from wizard_env.games.extreme.state import ExtremeState
from wizard_env.games.extreme.tricks import TRICKS, fitting
from wizard_env.support.arrays import Bools, Ints


class ExtremeGame(TrickTakingGame):
    tricks = TRICKS
    state: ExtremeState

    def legal(self) -> Bools:
        s = self.state
        legal = np.zeros((len(s.phase), ACTIONS), np.bool_)
        hand = s.hands.reshape(-1, CARDS).take(self._first_seat + s.seat, axis=0)
        held = hand > (s.phase != PLAY).view(np.int8)[:, None]
        legal[:, :CARDS] = TRICKS.playable(held, s.follow)
        if (rows := (s.phase == BID).nonzero()[0]).size:
            legal[rows, DONE:FIRST_RETURN] = self._predictions(rows)
        if (rows := (s.phase == RETURN).nonzero()[0]).size:
            legal[rows, FIRST_RETURN:] = self._returnable(rows)
        return legal

    def _predictions(self, rows: Ints) -> Bools:
        """[row, action from DONE to the last seal]"""
        s, players = self.state, self.rules.players
        clockwise = (s.seat[rows, None] + np.arange(players)) % players
        sources = s.seals[rows[:, None], clockwise, :WHITE] > 0  # [row, source, suit]
        sources[:, 0] = in_middle = s.middle[rows, :WHITE] > 0
        sources[:, 1:] &= ~in_middle[:, None]
        taken = s.predicted[rows, s.seat[rows]].sum(1)
        sources[taken == s.hand_size[rows]] = False

        legal = np.zeros((len(rows), FIRST_RETURN - DONE), np.bool_)
        legal[:, 0] = True
        legal[:, BLACK_WIZARD - DONE] = (taken == 0) & ~s.black_wizard[rows].any(1)
        legal[:, FIRST_SEAL - DONE :][:, : sources[0].size] = sources.reshape(len(rows), -1)
        return legal

    def _returnable(self, rows: Ints) -> Bools:
        s = self.state
        return fitting(s.follow[rows], s.best[rows]) & (s.seals[rows, s.winner[rows], :BLACK] > 0)

    def _open(self, rows: Ints, dealt: Dealt) -> None:
        s = self.state
        s.trump[rows], s.middle[rows], s.phase[rows] = RED, SUPPLY, BID

    def _apply(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        handlers = {BID: self._predict, PLAY: self._play, RETURN: self._return}
        self._by_phase(handlers, rows, actions, paid)

    def _predict(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        s, sealing = self.state, actions >= FIRST_SEAL
        self._take_seal(rows[sealing], *np.divmod(actions[sealing] - FIRST_SEAL, len(SUITS)))
        rows, seat = rows[~sealing], s.seat[rows[~sealing]]
        s.black_wizard[rows, seat] = actions[~sealing] == BLACK_WIZARD
        s.bids[rows, seat] = s.predicted[rows, seat].sum(1)
        s.seat[rows] = self._left[seat]
        s.phase[rows[seat == s.dealer[rows]]] = PLAY

    def _take_seal(self, rows: Ints, sources: Ints, suits: Ints) -> None:
        s, seat, robbing = self.state, self.state.seat[rows], sources > 0
        s.seals[rows, seat, suits] += 1
        s.predicted[rows, seat, suits] += 1
        s.middle[rows[~robbing], suits[~robbing]] -= 1
        robbed = (seat + sources)[robbing] % self.rules.players
        s.seals[rows[robbing], robbed, suits[robbing]] -= 1
        self._hand_out(rows[robbing], robbed, WHITE)

    def _hand_out(self, rows: Ints, seats: Ints, seal: int) -> None:
        """One from the middle, while any is left."""
        s = self.state
        left = s.middle[rows, seal] > 0
        s.middle[rows, seal] -= left
        s.seals[rows, seats, seal] += left

    def _play(self, rows: Ints, cards: Ints, paid: Ints) -> None:
        s, seat = self.state, self.state.seat[rows]
        place = self._first_seat[rows] + seat
        s.hands.ravel()[place * CARDS + cards] = 0
        if not (rows := self._add_to_trick(rows, cards, place, seat)).size:
            return
        self._score_trick(rows)
        fits = self._returnable(rows).any(1)
        s.phase[rows[fits]], s.seat[rows[fits]] = RETURN, s.winner[rows[fits]]
        rows = rows[~fits]
        unwanted = rows[s.black_wizard[rows, s.winner[rows]] == 0]
        self._hand_out(unwanted, s.winner[unwanted], BLACK)
        self._next_trick(rows, paid)

    def _return(self, rows: Ints, actions: Ints, paid: Ints) -> None:
        s, seals = self.state, actions - FIRST_RETURN
        s.seals[rows, s.seat[rows], seals] -= 1
        s.middle[rows, seals] += 1
        s.phase[rows] = PLAY
        self._next_trick(rows, paid)

    def _points(self, rows: Ints) -> Ints:
        return points(self.state.seals[rows], self.state.black_wizard[rows], self.rules)
