"""The encoder for games with special cards.

It has the base game's features, with a base card standing in for each special card, and further
fields for what those stand-ins leave out.
"""

from functools import cache, partial
from typing import cast

import numpy as np

from wizard_agents.counting.editions import STAND_IN, SpecialCount
from wizard_agents.features import base
from wizard_agents.features.layout import Columns, Encoder, Fields, as_matrix
from wizard_env import Rules, Tables, View, cards
from wizard_env.cards import DECLARE, TAKE
from wizard_env.games.anniversary.game import (
    BID_DOWN,
    BID_UP,
    BOMB,
    CARD_OF,
    CARDS,
    CLOUD,
    DRAGON,
    FAIRY,
    FIRST_AS,
    FIRST_BID,
    JUGGLER,
    NO_TRUMP,
    VAMPIRE,
    WEREWOLF,
    WITCH,
    cloud_at_once,
)
from wizard_env.games.anniversary.observation import AnniversaryView
from wizard_env.support.arrays import Floats, Ints

_IN_PLAY = [card for card in range(DRAGON, CARDS) if card != WEREWOLF]
_WITH_EFFECTS = DRAGON, FAIRY, BOMB, JUGGLER, CLOUD, WITCH


def _table(count: SpecialCount) -> Columns:
    view = count.view
    winner = (view.winner - view.seat) % count.players
    return {
        "special_phase": [view.phase == phase for phase in range(DECLARE, TAKE + 1)],
        "specials_held": view.hand[:, _IN_PLAY].T,
        "specials_unseen": view.unseen[:, _IN_PLAY].T,
        "specials_in_trick": [count.trick_has(card) for card in _WITH_EFFECTS],
        "owes_shift": count.owes_shift[:, 0],  # the Cloud will move the seat's bid by one
        "opponents_owing_shift": count.owes_shift[:, 1:].sum(1),
        "winner_owes_shift": count.owes_shift[count.tables, winner] & count.in_trick,
        "cloud_at_once": np.full(len(view), cloud_at_once(view.rules)),
        "won_last_trick": ~count.in_trick & (view.winner == view.seat),
        "had_werewolf": view.werewolf == view.seat,
        "werewolf_swapped": view.werewolf >= 0,
        "turned_like_wizard": STAND_IN[view.turned] == cards.WIZARD,
    }


def _choices(count: SpecialCount, rows: Ints, actions: Ints, weak: Ints, strong: Ints) -> Columns:
    """`weak` and `strong` are the `[choice]` meanings that each action can have."""
    shift = (actions == BID_UP).astype(np.int64) - (actions == BID_DOWN)
    needs, effect = count.stand_ins["needs"][rows, 0] + shift, CARD_OF[strong]
    blind = (actions == VAMPIRE) & (count.view.turned[rows] == WEREWOLF)
    scores = count.in_trick[rows] & ~count.trick_has(BOMB)[rows]
    ahead = [count.ahead(rows, meanings) & scores for meanings in (weak, strong)]
    return {
        "effect": [(effect == card) & ~blind for card in _WITH_EFFECTS],
        "is_vampire": actions == VAMPIRE,
        "copies_unknown_card": blind,  # the Vampire, while the Werewolf is face up
        "has_choice_of_meaning": weak != strong,
        "meaning_takes_lead": ahead,
        "meaning_takes_lead_and_needs": [on_top * np.sign(needs) for on_top in ahead],
        "names_no_trump": actions == NO_TRUMP,
        "bid_shift": shift,
        "shift_meets_bid": (shift != 0) & (needs == 0),
        "shift_leaves_too_many": (shift != 0) & (needs < 0),
        "shift_leaves_too_few": (shift != 0) & (needs > count.left[rows]),
    }


def _encode(version: int, view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    count = SpecialCount(cast(AnniversaryView, view))
    weak, strong = count.meanings(rows, actions)
    calling = (actions >= FIRST_BID) & (actions < FIRST_AS)
    stand_ins = np.where(calling, actions - FIRST_BID + cards.FIRST_BID, STAND_IN[strong])
    history = STAND_IN[count.view.meanings]
    table, choices = base.describe(version, view, count.stand_ins, history, rows, stand_ins)
    more = as_matrix(_choices(count, rows, actions, weak, strong))
    # The base game's optional fields must stay last, so the new table fields come first.
    return np.hstack([as_matrix(_table(count)), table]), np.hstack([choices, more])


def sorted_suits(view: View) -> Ints:
    """[table, place] the suit there."""
    return base.suit_places(SpecialCount(cast(AnniversaryView, view)).stand_ins).argsort(1)


@cache
def encoder(version: int) -> Encoder:
    none, inner = np.zeros(0, np.int64), base.encoder(version)
    count = SpecialCount(cast(AnniversaryView, Tables(1, Rules(edition="30")).view(none)))
    table, choice = Fields.of(_table(count)), Fields.of(_choices(count, none, none, none, none))
    return Encoder(
        table + inner.table, inner.choice + choice, inner.optional, partial(_encode, version)
    )
