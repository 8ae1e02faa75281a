"""The observation's fields in Extreme."""

from wizard_env.cards import BID, NO_BID, NO_CARD, RETURN, UNDECIDED
from wizard_env.engine.layout import Field, Layout
from wizard_env.games.base import layout as base
from wizard_env.games.extreme.cards import CARDS, HAND_SIZE, MAX_PLAYERS, SEALS, SUITS, SUPPLY

_BASE = base.LAYOUT.fields
_SUPPLY = dict(zip(SEALS, SUPPLY, strict=True))


def _by_seat(name: str, low: int, high: int, meaning: str) -> Field:
    return Field(name, MAX_PLAYERS, low, high, f"by seat: {meaning}")


LAYOUT = Layout(
    [
        [_BASE["players"]._replace(high=MAX_PLAYERS)],
        [_BASE["round"]],
        [_BASE["hand_size"]._replace(high=HAND_SIZE)],
        [
            Field(
                "phase", 1, BID, RETURN, "1 to predict, 2 to play, 3 when over, 9 to return a seal"
            )
        ],
        [Field("follow", UNDECIDED + 1, 0, 1, "one-hot: R, Y, G, B, V, undecided")],
        [_BASE["best"]._replace(size=CARDS + 1)],
        [Field("hand", CARDS, 0, 1, "the cards held")],
        [Field("played", CARDS, 0, 1, "the cards played in this round")],
        [
            _by_seat("bids", NO_BID, HAND_SIZE, "seals taken in all; -1 until its turn is over"),
            _by_seat("tricks", 0, HAND_SIZE, "taken in this round"),
            _by_seat("score_hundreds", -127, 127, "the total's hundreds, signed"),
            _by_seat("score_ones", -99, 99, "the rest of the total, signed"),
            *(_by_seat(f"void_{s}", 0, 1, f"has failed to follow {s}") for s in SUITS),
            *(_by_seat(f"seals_{s}", 0, _SUPPLY[s], f"{s} seals held") for s in SEALS),
            *(_by_seat(f"predicted_{s}", 0, _SUPPLY[s], f"{s} seals taken") for s in SUITS),
            _by_seat("black_wizard", 0, 1, "holds the Black Wizard"),
        ],
        [Field("middle", len(SEALS), 0, max(SUPPLY), "seals there: R, Y, G, B, V, white, black")],
        [Field("history", CARDS, NO_CARD, CARDS - 1, _BASE["history"].meaning)],
        *([_BASE[name]._replace(high=MAX_PLAYERS - 1)] for name in ("dealer", "to_act", "winner")),
        [_BASE["leaders"]._replace(size=HAND_SIZE, high=MAX_PLAYERS - 1)],
    ],
    {"follow": 0, "best": NO_CARD},
)
