"""All that a table claims in random games, held against what the engine then does."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from helpers import random_actions
from wizard_env import NO_BID, Phase, Rules, Tables
from wizard_env.text import narration
from wizard_env.text.phrases import Seats

NAMES = ("Ann", "Bo", "Cy")


class Moment:
    """A decision as its seat sees it, with the rest of that round."""

    def __init__(self, truths, view):
        self.view, self.me, self.action = view, view.seat[0], truths[0]["action"]
        self.now, self.end, self.truths = truths[0], truths[-1], truths
        last = (self.now["plays"] // len(NAMES) + 1) * len(NAMES)
        self.after_trick = next((it for it in truths if it["plays"] >= last), self.end)
        self.taken = self.after_trick["tricks"] - self.now["tricks"]  # [seat] in this trick
        self.later = self.end["tricks"] - self.now["tricks"]  # [seat] from here on
        self.excess = self.end["tricks"] - self.end["bids"]  # [seat] as it is scored
        self.final_bid, self.won = self.end["bids"][self.me], self.taken[self.me]
        new_clouds = self.end["clouds"][len(self.now["clouds"]) :]
        self.my_clouds = new_clouds.count(self.me)
        self.clouded = len(self.after_trick["clouds"]) > len(self.now["clouds"])
        self.bombed = "Bomb" in self.now["meanings"][last - len(NAMES) :]
        self.legal = view.rules.vocabulary.legal_names(view.legal[0])
        self.hand = view.rules.vocabulary.card_names(view.hand[0])

    def ends_on(self, bids):
        return str(self.final_bid) in re.findall(r"\d+", bids)

    def black_seals(self):
        return self.after_trick["black"][self.me] - self.now["black"][self.me]

    def plays_a_wizard(self):
        return self.action in ("W", "as W")


# A sentence, and what must be so whenever it is said. Later Clouds may move a bid again.
BASE_CLAIMS = {
    r"You need (\d+)": lambda m, n: (
        m.my_clouds or (m.later[m.me] == int(n)) == (m.excess[m.me] == 0)
    ),
    r"You need (\d+) ": lambda m, n: int(n) <= len(m.hand),
    r"(\d+) tricks short of your bid, with only (\d+)": lambda m, short, left: (
        m.now["bids"][m.me] - m.now["tricks"][m.me] == int(short) > int(left) == len(m.hand)
    ),
    r"You are (\d+) tricks? over": lambda m, n: m.excess[m.me] >= int(n),
    r"would put you over your bid\.": lambda m: not m.bombed and (not m.won or m.excess[m.me] > 0),
    "yours would lose": lambda m: not (m.plays_a_wizard() and m.won),
}
CARD_CLAIMS = {
    "play any card": lambda m: set(m.legal) == set(m.hand),
    r"(\w)\w+ was led, so you must follow": lambda m, suit: (
        {card[0] for card in m.legal if not card.isalpha()} == {suit}
    ),
}
SPECIAL_CLAIMS = {
    "would put you over your bid, unless the Cloud": lambda m: (
        not m.bombed and (not m.won or m.clouded or m.excess[m.me] > 0)
    ),
    "[Nn]obody takes (?:it|this trick)|wins nothing": lambda m: not m.taken.any(),
    "no bid moves": lambda m: not m.clouded,
    "a Wizard would lose": lambda m: not (m.plays_a_wizard() and m.won),
    r"If you take this trick, the Cloud moves your bid of \d+ to ([^.]+)": lambda m, bids: (
        not m.bombed and (not m.won or m.my_clouds > 1 or (m.clouded and m.ends_on(bids)))
    ),
    "Whoever takes this trick must move": lambda m: not m.bombed and m.clouded == m.taken.any(),
    "After this trick everyone passes": lambda m: m.after_trick["phase"] == Phase.PASS,
    "Nothing is passed": lambda m: m.after_trick["phase"] != Phase.PASS,
    "The new bid counts": lambda m: m.my_clouds or m.final_bid == m.truths[1]["bids"][m.me],
    r"You have won \d+, (?:with (\d+) tricks? to come|and no trick)": lambda m, n: (
        m.end["plays"] - m.now["plays"] == len(NAMES) * int(n or 0)
    ),
}
LATE_CLOUD_CLAIMS = {
    r"The Cloud has yet to move your bid of \d+ to ([^.]+)": lambda m, bids: (
        m.my_clouds or m.ends_on(bids)
    ),
}
SEAL_CLAIMS = {
    "so a trick brings a black seal": lambda m: m.black_seals() == m.won,
    "Any other trick brings a black seal": lambda m: (
        m.black_seals() == (m.won and m.after_trick["phase"] != Phase.RETURN)
    ),
    "costs nothing": lambda m: not m.black_seals(),
}
CLAIMS = BASE_CLAIMS | CARD_CLAIMS | SPECIAL_CLAIMS | LATE_CLOUD_CLAIMS | SEAL_CLAIMS
# What is told when a trick ends, and what must then be so of the moment of its last card.
OUTCOMES = {
    r"(\w+) takes the trick": lambda m, name: m.taken[NAMES.index(name)],
    "nobody takes it": lambda m: not m.taken.any(),
    r"(\w+) leads next": lambda m, name: (
        next(it["seat"] for it in m.truths[1:] if it["phase"] == Phase.PLAY) == NAMES.index(name)
    ),
    r"The Cloud makes (\w+) move": lambda m, name: (
        (Phase.SHIFT, NAMES.index(name)) in [(it["phase"], it["seat"]) for it in m.truths]
    ),
    r"The Witch makes (\w+) swap": lambda m, name: (
        (Phase.GIVE, NAMES.index(name)) in [(it["phase"], it["seat"]) for it in m.truths]
    ),
    "The Juggler makes everyone pass": lambda m: m.truths[1]["phase"] == Phase.PASS,
    r"(\w+) gets a black seal": lambda m, name: (
        (m.after_trick["black"] - m.now["black"])[NAMES.index(name)] == 1
    ),
    "costs nothing|pays nothing": lambda m: (m.after_trick["black"] == m.now["black"]).all(),
}


def played(rules, count):
    """For each random round, its moments and the view that follows each."""
    tables, rng, steps = Tables(count, rules, seed=1), np.random.default_rng(0), []
    while True:
        views = [tables.view(seat=seat) for seat in range(rules.players)]
        steps.append((views, tables.seat, tables.done, actions := random_actions(tables, rng)))
        if tables.done.all():
            break
        tables.step(actions[~tables.done], where=~tables.done)
    for row in range(count):
        mine = steps[: 1 + sum(not done[row] for _, _, done, _ in steps)]
        truths = [truth(views, row, seats[row], actions[row]) for views, seats, _, actions in mine]
        for step, ((views, seats, _, _), (following, *_)) in enumerate(pairwise(mine)):
            before, after = (each[seats[row]].select([row]) for each in (views, following))
            yield Moment(truths[step:], before), after


def truth(views, row, seat, action):
    view, details = views[0], views[0].details(row)
    return {
        "seat": seat,
        "action": view.rules.action_names[action],
        "phase": view.phase[row],
        "plays": view.plays[row],
        "tricks": view.tricks[row],
        "bids": np.array([own.bids[row, seat] for seat, own in enumerate(views)]),
        "clouds": [seat for seat, _ in details.get("clouds", [])],
        "meanings": list(filter(None, details.get("meanings", []))),
        "black": np.array([held.count("black") for held in details.get("seals", [])]),
    }


def check(claims, text, moment, heard):
    for sentence, holds in claims.items():
        if said := re.search(sentence, text):
            assert holds(moment, *said.groups()), text
            heard[sentence] += 1


def check_marks(moment, heard):
    view = moment.view
    for seat in range(len(NAMES)):
        heard[mark := view.rules.spec.guide.mark(view, seat)] += 1
        if mark == "over":
            assert moment.excess[seat] > 0
        elif mark == "met":
            assert moment.later[seat] or moment.excess[seat] == 0
        elif view.bids[0, seat] != NO_BID and view.phase[0] != Phase.BID:
            never_moves = seat not in moment.end["clouds"] and not len(moment.now["black"])
            assert not never_moves or view.tricks[0, seat] < view.bids[0, seat]


SMALL = {"players": 3, "ranks": 3, "wizards": 2, "jesters": 1, "schedule": (5,)}
COMMON = [*BASE_CLAIMS, *CARD_CLAIMS, "met", "over"]


@pytest.mark.parametrize(
    ("options", "count", "expected"),
    [
        (SMALL | {"schedule": (3,), "wizards": 4}, 15, COMMON),
        (SMALL | {"edition": "20"}, 30, [*COMMON, *SPECIAL_CLAIMS, *LATE_CLOUD_CLAIMS]),
        (SMALL | {"edition": "25", "bids": "delayed"}, 20, [*COMMON, *LATE_CLOUD_CLAIMS]),
        (SMALL | {"edition": "30", "cloud": "round_end"}, 30, [*COMMON, *LATE_CLOUD_CLAIMS]),
        (SMALL | {"edition": "30"}, 45, [*COMMON, *SPECIAL_CLAIMS]),
        ({"players": 3, "edition": "extreme", "schedule": (15,)}, 6, [*CARD_CLAIMS, *SEAL_CLAIMS]),
    ],
    ids=["base", "20", "25", "30 with a late Cloud", "30", "extreme"],
)
def test_what_the_table_says_comes_true(options, count, expected):
    rules, seats, heard = Rules(**options), Seats(NAMES), Counter()
    guide = rules.spec.guide
    for moment, after in played(rules, count):
        check(CLAIMS, guide.explain(moment.view, seats).why, moment, heard)
        check_marks(moment, heard)
        if narration.ends_trick(moment.view, after):
            told = guide.trick(moment.view, after, narration.last_trick(after)[1], seats)
            check(OUTCOMES, told, moment, heard)
    assert set(expected) <= heard.keys()
