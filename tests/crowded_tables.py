"""The most crowded moment of every kind of decision, from random play with the largest hands."""

from functools import cache

import numpy as np

from wizard_cli.table.session import make_move
from wizard_env import Phase, Rules, Tables
from wizard_env.text.phrases import Seats

NAMES = ("Ann", "champion 2", "Maximiliane Oberhauser", "heuristic 4", "champion 5", "Bo")
_DEALER = {"dealer's trump"}
_TRICK = {"lead", "follow", "void"}
_BASE = {"open bid", "barred bid", "lead", "follow", "free"}
_SPECIAL = {"Werewolf's trump", "Vampire's trump", "pass", "shift", "give", "take"} | {
    f"declare the {card}" for card in ("Juggler", "Cloud", "Shapeshifter")
}
_SEALS = {"seals", "return", *_TRICK, *(f"{kind} as the Black Wizard" for kind in _TRICK)}
# The rules, and the kinds of decision that they must bring
GAMES = {
    Rules(players=3, schedule=(20,), dealer_bid="no_even_sum"): _BASE,
    Rules(players=3, schedule=(19,), bids="hidden"): {"hidden bid"} | _DEALER,
    Rules(players=6, schedule=(1,), clairvoyance=True): {"blind bid"},
    Rules(players=3, schedule=(20,), edition="30", bids="delayed"): {"delayed bid"} | _SPECIAL,
    Rules(players=6, schedule=(10,), edition="30"): {"open bid"} | _DEALER | _TRICK | _SPECIAL,
    Rules(players=5, edition="extreme"): _SEALS,
}


@cache
def crowded(rules):
    """By kind of decision, a table that waits for it, and the move that led there, if any."""
    tables, rng, guide = Tables(96, rules, seed=2), np.random.default_rng(0), rules.spec.guide
    # Special cards go first, so that their decisions come while the hands are full.
    eager = np.array(
        [name.istitle() and name.isalpha() and len(name) > 1 for name in rules.action_names]
    )
    best, before, actions = {}, None, None
    while (live := ~tables.done & (tables.plays <= 2 * rules.players)).any():
        common = np.isin(tables.phase, (Phase.BID, Phase.PLAY))
        for row in np.flatnonzero(live & (~common | (np.arange(len(tables)) < 16))):
            view = tables.view([row])
            kind, _, why = guide.explain(view, Seats(NAMES))
            in_trick = (view.plays[0] - (view.phase[0] > Phase.DECLARE)) % rules.players
            crowding = len(why) + 40 * view.hand.sum() + 5 * view.legal.sum() + 20 * in_trick
            if crowding > best.get(kind, (0,))[0]:
                led_by = before and (before.select([row]), rules.action_names[actions[row]])
                best[kind] = crowding, tables.select([row]), led_by
        mask, before = tables.mask(), tables.select(np.arange(len(tables)))
        actions = (
            mask * (1 + rng.random(mask.shape) + eager * (tables.phase == Phase.PLAY)[:, None])
        ).argmax(1)
        tables.step(actions[live], where=live)
    return {
        kind: (table, led_by and make_move(*led_by)) for kind, (_, table, led_by) in best.items()
    }
