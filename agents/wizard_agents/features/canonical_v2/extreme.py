"""The encoder for Wizard Extreme: version 1, and the standings, which are zero without totals."""

import numpy as np

from wizard_agents.counting.arrays import Seats
from wizard_agents.counting.standings import temperatures, win_probs
from wizard_agents.features.canonical_v1 import extreme
from wizard_agents.features.layout import Encoder, Fields, OpponentFields
from wizard_env import View
from wizard_env.games.extreme.cards import MAX_PLAYERS
from wizard_env.support.arrays import Floats, Ints

_OPPONENTS = OpponentFields(
    "standings",
    MAX_PLAYERS - 1,
    win_prob=1,
    lead_over=1,  # the observer's lead, against the luck that is left after this round
)
_OWN = Fields(win_prob=1, lead_over_rival=1, last_round=1, rounds_to_come=1)


def _standings(view: View) -> list[Floats]:
    seats, rules = Seats(view), view.rules
    scores = seats.clockwise(view.scores)  # [table, me and others]
    scored, to_come = scores.any(1), len(rules.hand_sizes) - view.round
    probs = win_probs(scores, view.round - 1, rules) * np.reshape(scored, (-1, 1))
    leads = np.tanh((scores[:, :1] - scores[:, 1:]) / (temperatures(rules)[view.round, None] + 5))
    own = _OWN.columns(
        win_prob=probs[:, 0],
        lead_over_rival=leads.min(1),
        last_round=scored & (to_come == 0),
        rounds_to_come=scored * np.minimum(to_come, 6) / 3,
    )
    return [_OPPONENTS.by_slot(seats, win_prob=probs[:, 1:], lead_over=leads), own]


def _encode(view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    table, choices = extreme.encode(view, rows, actions)
    return np.concatenate([table, *_standings(view)], axis=1), choices


_ADDED, _FIRST = _OPPONENTS + _OWN, extreme.ENCODER
ENCODER = Encoder(_FIRST.table + _ADDED, _FIRST.choice, _FIRST.optional + _ADDED.size, _encode)
