"""Tricks follow the base game's rules, and each one that is won must be paid with a seal."""

import numpy as np

from wizard_env.engine.tricks import Tricks, number_faces
from wizard_env.games.base.tricks import TRICK_RULES
from wizard_env.games.extreme.cards import BLACK, RANKS, RED, VOCABULARY, WHITE
from wizard_env.support.arrays import Bools, Ints

TRICKS = Tricks(TRICK_RULES, VOCABULARY.suits, number_faces(VOCABULARY.suits, RANKS))


def fitting(led: Ints, best: Ints) -> Bools:
    """[row, seal but black] the seals that fit a trick of the suit `led`, won by card `best`."""
    fits = np.arange(BLACK) == led[:, None]
    fits[:, WHITE] = True
    fits[:, RED] = best // RANKS == RED
    return fits
