import hashlib

import gymnasium
import numpy as np
import pytest

from helpers import every_edition, position
from wizard_agents import CanonicalFeatures, advice, load
from wizard_agents.agent import Pair
from wizard_agents.arena import match
from wizard_agents.seating import Seating
from wizard_env import Phase, Rules, Tables, WizardError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("edition", "digest"), [("20", "08ea2b828e"), ("30", "a4f4820799"), ("extreme", "90155084f6")]
)
def test_heuristic_beats_random_and_keeps_its_play(edition, digest):
    rules = Rules(edition=edition, schedule=(12, 5, 1))
    results = match("heuristic-v1", "random", rules=rules, games=40)
    assert results.summary()["win_share"]["mean"] > 0.6
    assert hashlib.sha256(str(list(results.rows()["points"])).encode()).hexdigest()[:10] == digest


def choice(tables):
    return tables.rules.action_names[load("heuristic").act(tables.view(), tables.noise())[0]]


@pytest.mark.parametrize(
    ("hands", "moves", "expected"),
    [
        (["Dragon G2", "B2 G3", "Fairy G4"], "bid 1, bid 0, bid 1, Dragon, B2", "Fairy"),
        (
            ["B9 G2", "B2 G3", "Shapeshifter G4"],
            "bid 1, bid 0, bid 0, B9, B2, Shapeshifter",
            "as J",
        ),
        (["B9", "B2", "Shapeshifter"], "bid 1, bid 0, bid 1, B9, B2, Shapeshifter", "as W"),
        (["Fairy G2", "Witch G3", "J Bomb"], "bid 0, bid 0, bid 0, Fairy, Witch", "Bomb"),
        (["B9", "B2", "Juggler"], "bid 1, bid 0, bid 1, B9, B2, Juggler", "as R"),
        (["B9 G2", "B2 G3", "Bomb B13"], "bid 1, bid 0, bid 0, B9, B2", "Bomb"),
        (["B13 J", "Cloud G3", "B2 G4"], "bid 2, bid 0, bid 0, B13, Cloud, as B, B2", "bid down"),
        (["Juggler W G2", "B1 G3 G5", "B2 G4 G6"], "bid 0, " * 3 + "Juggler, as B, B1, B2", "W"),
        (["W G2 G7", "B1 G3 G5", "Witch G4 J"], "bid 1, bid 0, bid 1, W, B1, Witch, G4", "W"),
    ],
)
def test_heuristic_uses_special_cards_with_sense(hands, moves, expected):
    assert choice(position(hands, "R1", moves, edition="30")) == expected


@pytest.mark.parametrize(
    ("hands", "moves", "expected"),
    [
        (["G1 Y1", "R9 R8", "G2 Y2"], "", "done"),
        (["G1 Y1", "R9 R8", "G2 Y2"], "black wizard", "seal R"),
        (["G5 Y1", "G4 Y2", "G9 G1"], "done, done, seal G, done, G5, G4", "G9"),
        (["G5 Y1", "G4 Y2", "G9 G1"], "done, done, done, G5, G4", "G1"),
    ],
)
def test_heuristic_uses_seals_with_sense(hands, moves, expected):
    assert choice(position(hands, None, moves, edition="extreme")) == expected


@every_edition
def test_plain_functions_and_pairs_play(rules):
    phases = {"bidder": set(), "player": set()}

    def role(name):
        def bot(turn):
            phases[name].add(turn.phase)
            assert (
                len(turn.seals) == turn.players if rules.family == "extreme" else turn.first_turned
            )
            return turn.rng.choice(turn.legal)

        return load(bot, in_process=True)

    tables = Tables(4, rules)
    Seating([Pair(role("bidder"), role("player"))], np.zeros((4, rules.players), int)).play(tables)
    assert {"bid"} <= phases["bidder"] <= {"bid", "trump"}
    assert {"play"} < phases["player"]


@every_edition
@pytest.mark.parametrize("name", ["Wizard-v0", "WizardBid-v0"])
def test_gymnasium_pays_the_score_sheet(rules, name):
    env = CanonicalFeatures(
        gymnasium.make(f"wizard_agents:{name}", rules=rules, opponents="random")
    )
    (seen, info), total, over, game = env.reset(seed=1), 0, False, env.unwrapped
    while not over:
        assert seen in env.observation_space
        assert name == "Wizard-v0" or game.tables.phase[0] == Phase.BID
        seen, reward, over, _, info = env.step(info["action_mask"].nonzero()[0][-1])
        total += reward
    assert total == game.tables.scores[0, game.seat]


def test_a_round_without_penalties_still_ends_and_is_won():
    deal = {"dealer": 2, "hands": [["R9"], ["G1"], ["G2"]]}
    for reward, expected in (("bid", 1), ("win", 1 / 3)):
        env = gymnasium.make(
            "wizard_agents:Wizard-v0", edition="extreme", players=3, seat=0, reward=reward
        )
        env.reset(options={"deal": deal})
        moves = [env.unwrapped.action_names.index(m) for m in ("seal R", "done", "R9", "return R")]
        assert [env.step(move)[1] for move in moves] == [0, 0, 0, pytest.approx(expected)]


@pytest.mark.parametrize(
    "spec",
    ["rule", "naive", "zero", "simulate", "rollout", "search", "champion-v1", "heuristic+rule"],
)
@pytest.mark.parametrize("edition", ["30", "extreme"])
def test_an_agent_for_the_base_game_says_so(spec, edition):
    rules = Rules(edition=edition)
    with pytest.raises(WizardError, match=r"for the base game.*(30-year edition|Wizard Extreme)"):
        load(spec, rules)


def test_advice_says_so_too():
    with pytest.raises(WizardError, match="base game only"):
        advice.advise(Tables(1, Rules(edition="30")), "heuristic")
