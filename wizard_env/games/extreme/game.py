"""The rules of a round: take seals, play tricks, return a seal for each, and pay for the rest."""

import numpy as np

from wizard_env.cards import BID, PLAY, RETURN, UNDECIDED
from wizard_env.engine.deals import DealArrays
from wizard_env.engine.game import TrickTakingGame
from wizard_env.engine.state import VOIDS, State
from wizard_env.engine.tricks import Tricks, number_faces
from wizard_env.names.vocabulary import Suits, Vocabulary
from wizard_env.rules import Rules
from wizard_env.support.arrays import Bools, Ints

SUITS = "RYGBV"
RED = SUITS.index("R")  # always trump
RANKS = HAND_SIZE = 15
MAX_PLAYERS = 5

SEALS = (*SUITS, "white", "black")
WHITE, BLACK = SEALS.index("white"), SEALS.index("black")
SUPPLY = (5, 3, 3, 3, 3, 4, 6)  # [seal] in the middle when a round starts

# A seal comes from the middle, or from the seat that many places to the left.
_SOURCES = ("", *(f" from {places}" for places in range(1, MAX_PLAYERS)))
VOCABULARY = Vocabulary(
    # Violet has the number that the other games use for "no suit", so here that is another.
    Suits(SUITS, ("red", "yellow", "green", "blue", "violet"), none=UNDECIDED + 1),
    [f"{suit}{rank}" for suit in SUITS for rank in range(1, RANKS + 1)],
    (
        "done",
        "black wizard",
        *(f"seal {suit}{source}" for source in _SOURCES for suit in SUITS),
        *(f"return {seal}" for seal in SEALS[:BLACK]),
    ),
    "Wizard Extreme, such as 'R7', 'V15' or 'seal G'",
    {},
    american=False,  # an ordinary pack has too few suits and ranks
)
CARDS, ACTIONS = len(VOCABULARY.cards), len(VOCABULARY.actions)
DONE, BLACK_WIZARD, FIRST_SEAL, FIRST_RETURN = map(
    VOCABULARY.action_number, ("done", "black wizard", "seal R", "return R")
)
TRICKS = Tricks(VOCABULARY.suits, number_faces(VOCABULARY.suits, RANKS))


def fitting(led: Ints, best: Ints) -> Bools:
    """[row, seal but black] the seals that fit a trick of the suit `led`, won by card `best`."""
    fits = np.arange(BLACK) == led[:, None]
    fits[:, WHITE] = True
    fits[:, RED] = best // RANKS == RED
    return fits


def seal_costs(rules: Rules) -> Ints:
    """[seal] the penalty for holding one when the round ends."""
    return np.array([*[rules.seal_penalty] * len(SUITS), 4, 3])


def points(seals: Ints, black_wizard: Ints, rules: Rules) -> Ints:
    """[row, seat] from the `[row, seat, seal]` seals held, and who has the Black Wizard.

    The Black Wizard costs one less for each black seal that the others had to take.
    """
    wizard = np.maximum(rules.black_wizard - seals[..., BLACK].sum(1, keepdims=True), 0)
    return -(seals @ seal_costs(rules) + black_wizard * wizard)


# The columns of `State.places` at which the seals held and the seals predicted begin
_HELD = VOIDS + len(SUITS)
_PREDICTED = _HELD + len(SEALS)


class ExtremeState(State):
    """`ExtremeView` documents the fields that it shares."""

    def __init__(self, count: int, rules: Rules) -> None:
        super().__init__(count, rules)
        self.middle = np.zeros((count, len(SEALS)), np.int8)  # [table, seal]

    @staticmethod
    def most_moves(hand_size: int, players: int) -> int:
        return (2 * hand_size + 1) * players + hand_size

    @property
    def seals(self) -> Ints:
        """[table, seat, seal]"""
        return self.places[..., _HELD:_PREDICTED]

    @property
    def predicted(self) -> Ints:
        """[table, seat, suit]"""
        return self.places[..., _PREDICTED:-1]

    @property
    def black_wizard(self) -> Ints:
        """[table, seat]"""
        return self.places[..., -1]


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

    def _open(self, rows: Ints, dealt: DealArrays) -> None:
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
