"""Deals that a seat cannot tell from the real one, before any card is played."""

import numpy as np

from wizard_env import hands, streams
from wizard_env._types import Floats
from wizard_env.cards import BID, CARDS, FIRST_TRUMP, NO_CARD, TRUMP
from wizard_env.deals import Dealt, Stack
from wizard_env.errors import WizardError
from wizard_env.tables import Tables
from wizard_env.view import View


def deal_worlds(view: View, noise: Floats, worlds: int) -> Tables:
    """`worlds` tables for each bidder of `view`, in a row, with the unseen cards dealt anew.

    They stand before the round's first bid, with trump as the view has it.
    """
    if (view.phase != BID).any():
        raise WizardError("worlds can only be dealt during the bidding")
    rules, count = view.rules, len(view) * worlds
    rows = np.arange(len(view)).repeat(worlds)
    held = np.zeros((count, rules.players, CARDS), np.int8)  # [table, seat, card]
    held[np.arange(count), view.seat[rows]] = view.hand[rows]
    tables, seats = (view.shown[rows] != NO_CARD).nonzero()
    held[tables, seats, view.shown[rows[tables], seats]] = 1

    # Shuffle the whole deck, and deal those of its cards that are unseen to the empty hands.
    deck = np.repeat(np.arange(CARDS), rules.deck)
    copy = np.arange(len(deck)) - np.searchsorted(deck, deck)
    order = streams.permutations(streams.spread(noise, worlds).ravel(), len(deck))
    unseen = copy[order] < view.unseen[rows[:, None], deck[order]]
    room = (view.hand_size[rows, None] - held.sum(-1)).cumsum(1)  # [table, seat]
    seat = (unseen.cumsum(1)[..., None] > room[:, None]).sum(-1)  # [table, place in the deck]
    tables, places = (unseen & (seat < rules.players)).nonzero()
    np.add.at(held, (tables, seat[tables, places], deck[order[tables, places]]), 1)

    dealt = Dealt(view.dealer[rows], view.hand_size[rows], hands.pack(held), view.turned[rows])
    number = view.round[rows]
    stack = Stack(dealt, np.arange(count) - number)
    made = Tables._from_stack(stack, rules, number, number, view.scores[rows])
    naming = made.phase == TRUMP
    made.step(FIRST_TRUMP + view.trump[rows][naming], where=naming)
    return made
