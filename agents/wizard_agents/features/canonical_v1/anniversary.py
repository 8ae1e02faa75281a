"""The encoder for games with special cards.

It has the base game's features, with a base card standing in for each special card, and further
fields for what those stand-ins leave out.
"""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from wizard_agents.counting.specials import STAND_IN, SpecialCount
from wizard_agents.features.canonical_v1 import base
from wizard_agents.features.layout import Encoder, Fields
from wizard_env import View, cards
from wizard_env.cards import DECLARE, TAKE
from wizard_env.games.anniversary.cards import (
    BID_DOWN,
    BID_UP,
    BOMB,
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
)
from wizard_env.games.anniversary.options import cloud_at_once
from wizard_env.games.anniversary.tricks import CARD_OF
from wizard_env.games.anniversary.view import AnniversaryView
from wizard_env.support.arrays import Floats, Ints

_IN_PLAY = [card for card in range(DRAGON, CARDS) if card != WEREWOLF]
_WITH_EFFECTS = DRAGON, FAIRY, BOMB, JUGGLER, CLOUD, WITCH


_TABLE = Fields(
    special_phase=TAKE + 1 - DECLARE,  # the phases from DECLARE to TAKE
    specials_held=len(_IN_PLAY),
    specials_unseen=len(_IN_PLAY),
    specials_in_trick=len(_WITH_EFFECTS),
    owes_shift=1,  # the Cloud will move the seat's bid by one
    opponents_owing_shift=1,
    winner_owes_shift=1,
    cloud_at_once=1,
    won_last_trick=1,
    had_werewolf=1,
    werewolf_swapped=1,
    turned_like_wizard=1,
)


_CHOICE = Fields(
    effect=len(_WITH_EFFECTS),
    is_vampire=1,
    copies_unknown_card=1,  # the Vampire, while the Werewolf is face up
    has_choice_of_meaning=1,
    meaning_takes_lead=2,  # with its weakest meaning, and with its strongest
    meaning_takes_lead_and_needs=2,
    names_no_trump=1,
    bid_shift=1,
    shift_meets_bid=1,
    shift_leaves_too_many=1,
    shift_leaves_too_few=1,
)


# This gives the base game's features, from the stand-ins and the `[choice]` tables and actions.
Describe = Callable[[SpecialCount, Ints, Ints], tuple[Floats, Floats]]


def around(inner: Encoder, describe: Describe) -> Encoder:
    """The encoder that adds the special cards to a version of the base game's features."""
    # The base game's optional fields must stay last, so the new table fields come first.
    fields = _TABLE + inner.table, inner.choice + _CHOICE
    return Encoder(*fields, inner.optional, partial(_encode, describe))


def _describe(count: SpecialCount, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    return base.describe(count.stand_ins, count.view.rules, rows, actions)


def _encode(describe: Describe, view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    view = cast(AnniversaryView, view)
    count = SpecialCount(view)
    weak, strong = count.meanings(rows, actions)
    calling = (actions >= FIRST_BID) & (actions < FIRST_AS)
    stand_ins = np.where(calling, actions - FIRST_BID + cards.FIRST_BID, STAND_IN[strong])
    base_table, choices = describe(count, rows, stand_ins)

    table = _TABLE.columns(
        special_phase=[view.phase == phase for phase in range(DECLARE, TAKE + 1)],
        specials_held=view.hand[:, _IN_PLAY].T,
        specials_unseen=view.unseen[:, _IN_PLAY].T,
        specials_in_trick=[count.trick_has(card) for card in _WITH_EFFECTS],
        owes_shift=count.owes_shift[:, 0],
        opponents_owing_shift=count.owes_shift[:, 1:].sum(1),
        winner_owes_shift=count.owes_shift[count.tables, (view.winner - view.seat) % count.players]
        & count.in_trick,
        cloud_at_once=np.full(len(view), cloud_at_once(view.rules)),
        won_last_trick=~count.in_trick & (view.winner == view.seat),
        had_werewolf=view.werewolf == view.seat,
        werewolf_swapped=view.werewolf >= 0,
        turned_like_wizard=STAND_IN[view.turned] == cards.WIZARD,
    )
    shift = (actions == BID_UP).astype(np.int64) - (actions == BID_DOWN)
    needs, effect = count.stand_ins["needs"][rows, 0] + shift, CARD_OF[strong]
    blind = (actions == VAMPIRE) & (view.turned[rows] == WEREWOLF)
    scores = count.in_trick[rows] & ~count.trick_has(BOMB)[rows]
    ahead = [count.ahead(rows, meanings) & scores for meanings in (weak, strong)]
    more = _CHOICE.columns(
        effect=[(effect == card) & ~blind for card in _WITH_EFFECTS],
        is_vampire=actions == VAMPIRE,
        copies_unknown_card=blind,
        has_choice_of_meaning=weak != strong,
        meaning_takes_lead=ahead,
        meaning_takes_lead_and_needs=[on_top * np.sign(needs) for on_top in ahead],
        names_no_trump=actions == NO_TRUMP,
        bid_shift=shift,
        shift_meets_bid=(shift != 0) & (needs == 0),
        shift_leaves_too_many=(shift != 0) & (needs < 0),
        shift_leaves_too_few=(shift != 0) & (needs > count.left[rows]),
    )
    return np.concatenate([table, base_table], axis=1), np.concatenate([choices, more], axis=1)


ENCODER = around(base.ENCODER, _describe)
