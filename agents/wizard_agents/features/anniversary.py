"""Features with special cards: the base game's for their stand-ins, and what those leave out."""

import numpy as np

from wizard_agents.counting.specials import STAND_IN, SpecialCount
from wizard_agents.features import base
from wizard_agents.features.base import columns
from wizard_env import cards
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
from wizard_env.support.arrays import Array, Floats, Ints

SIZES = base.SIZES[0] + 35, base.SIZES[1] + 18, base.SIZES[2]
_IN_PLAY = [card for card in range(DRAGON, CARDS) if card != WEREWOLF]
_WITH_EFFECTS = DRAGON, FAIRY, BOMB, JUGGLER, CLOUD, WITCH


def encode(view: AnniversaryView, rows: Ints, actions: Ints) -> tuple[list[Array], Floats]:
    count = SpecialCount(view)
    weak, strong = count.meanings(rows, actions)
    calling = (actions >= FIRST_BID) & (actions < FIRST_AS)
    stand_ins = np.where(calling, actions - FIRST_BID + cards.FIRST_BID, STAND_IN[strong])
    blocks, choices = base.describe(count, rows, stand_ins)

    table = [
        *(view.phase == phase for phase in range(DECLARE, TAKE + 1)),
        *view.hand[:, _IN_PLAY].T,
        *view.unseen[:, _IN_PLAY].T,
        *(count.trick_has(card) for card in _WITH_EFFECTS),
        count.owes_shift[:, 0],
        count.owes_shift[:, 1:].sum(1),
        count.owes_shift[count.tables, (view.winner - view.seat) % count.players] & count.in_trick,
        np.full(len(view), cloud_at_once(view.rules)),
        ~count.in_trick & (view.winner == view.seat),
        view.werewolf == view.seat,
        view.werewolf >= 0,
        STAND_IN[view.turned] == cards.WIZARD,
    ]
    shift = (actions == BID_UP).astype(np.int64) - (actions == BID_DOWN)
    needs, effect = count.needs[rows, 0] + shift, CARD_OF[strong]
    blind = (actions == VAMPIRE) & (view.turned[rows] == WEREWOLF)
    scores = count.in_trick[rows] & ~count.trick_has(BOMB)[rows]
    ahead = [count.ahead(rows, meanings) & scores for meanings in (weak, strong)]
    more = [
        *((effect == card) & ~blind for card in _WITH_EFFECTS),
        actions == VAMPIRE,
        blind,
        weak != strong,
        *ahead,
        *(on_top * np.sign(needs) for on_top in ahead),
        actions == NO_TRUMP,
        shift,
        (shift != 0) & (needs == 0),
        (shift != 0) & (needs < 0),
        (shift != 0) & (needs > count.left[rows]),
    ]
    return [columns(*table), *blocks], np.concatenate([choices, columns(*more)], axis=1)
