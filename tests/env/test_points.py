import pickle
from dataclasses import replace

import numpy as np
import pytest

import wizard_env
from helpers import SAMPLES, finish, legal, position, random_actions
from wizard_env import Rules, Tables, WizardError, load_records, record, save_records
from wizard_env.adapters.openspiel import load_game, pyspiel
from wizard_env.text.views import prompt

OH_HELL = {"wizards": 0, "jesters": 0, "dealer_bid": "no_even_sum", "scoring": "oh_hell"}
SMALL = [[7, -1, -4], [-2, 9, 3], [-5, 0, 14]]


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("standard", [50, 20, -20, -30]),
        ("oh_hell", [13, 10, 1, 3]),
        ("quadratic", [19, 10, -4, -9]),
    ],
)
def test_a_name_keeps_its_meaning(name, points):
    assert Rules(scoring=name).points.table[[3, 0, 3, 0], [3, 0, 1, 3]].tolist() == points


@pytest.mark.parametrize("players", range(3, 7))
def test_a_thousand_rounds_agree_with_openspiels_oh_hell(players):
    rng, game = np.random.default_rng(players), pyspiel.load_game("oh_hell", {"players": players})
    rules = Rules(players=players, **OH_HELL)
    names = [f"{suit}{rank}" for rank in range(1, 14) for suit in "RYGB"]
    ours = [rules.action_names.index(it) for it in (*names, *(f"bid {n}" for n in range(18)))]
    states, deals = [game.new_initial_state() for _ in range(250)], []
    for state in states:
        while state.is_chance_node():
            choices = state.legal_actions()
            state.apply_action(choices[int(rng.random() * len(choices))])
        _, dealer, *cards, turned = state.history()
        hands = [[names[card] for card in cards[seat::players]] for seat in range(players)]
        deals.append({"dealer": dealer, "hands": hands, "turned": names[turned]})

    tables = Tables.from_deals(deals, rules)
    while not tables.done.all():
        actions, seats, masks = random_actions(tables, rng), tables.seat, tables.mask()
        theirs = np.zeros_like(masks)
        for table in np.flatnonzero(~tables.done).tolist():
            assert states[table].current_player() == seats[table]
            theirs[table, [ours[action] for action in states[table].legal_actions()]] = True
            states[table].apply_action(ours.index(actions[table]))
        assert (theirs == masks).all()
        tables.step(actions)
    assert all(state.is_terminal() for state in states)
    assert tables.scores.tolist() == [state.returns() for state in states]


@pytest.mark.parametrize("seed", range(12))
def test_totals_equal_the_score_sheet_under_a_random_table(seed, tmp_path):
    rng = np.random.default_rng(seed)
    unit, most = rng.choice([1, 1, 3, 10]), rng.choice([5, 300, 3000])
    table = unit * rng.integers(-most, most, (7, 5))
    edition, players = ("base", "20", "30")[seed % 3], 3 + seed % 4
    rules = Rules(scoring=table, schedule=(1, 4, 2), edition=edition, players=players, ranks=6)
    tables, totals = Tables(8, rules, seed), np.zeros((8, players), int)
    while not tables.done.all():
        before = tables.rounds_played
        paid = tables.step(random_actions(tables, rng))
        sheet, view = tables.sheet(), tables.view()
        points = table[sheet.bids, sheet.tricks] * (sheet.bids >= 0)
        totals += paid
        assert (points == sheet.points).all()
        assert (points == view.sheet_points).all()
        assert (points.sum(1) == totals).all()
        assert (view.scores == totals).all()
        for row in np.flatnonzero(tables.rounds_played > before):
            line = row, before[row]
            assert (tables.rewards("points", paid)[row] == points[line]).all()
            made = sheet.bids[line] == sheet.tricks[line]
            assert (tables.rewards("bid", paid)[row] == made).all()
    save_records(record(tables), tmp_path / "games.jsonl")
    games = list(load_records(tmp_path / "games.jsonl"))
    assert [list(game.scores) for game in games] == totals.tolist()
    assert games[0].rules == rules


def test_the_environment_pays_by_the_scoring():
    env = wizard_env.env(scoring=lambda bid, tricks: 100 * bid + tricks, schedule=(2,))
    env.reset(seed=0)
    paid = []
    for _ in env.agent_iter():
        seen, reward, is_over, _, _ = env.last()
        paid += [reward] * is_over
        env.step(None if is_over else seen["action_mask"].nonzero()[0][-1])
    assert sum(paid) == 4 * 200 + 2


def test_a_stored_table_opens():
    (game,) = load_records(SAMPLES / "record-v1-scoring.jsonl")
    assert game.rules.points.table.tolist() == SMALL
    assert game.replay().scores.tolist() == [list(game.scores)]


def test_every_spelling_of_a_table_gives_the_same_rules():
    rules = Rules(schedule=(2,), scoring=SMALL)
    typed = "7 -1 -4 / -2 9 3 / -5 0 14", "7,-1,-4\r\n-2,9,3\r\n-5,0,+14\r\n", str(SMALL)
    typed += '\ufeff"7","-1","-4",\n-2,9,3,\n-5,0,14,\n,,,', "7;-1;-4\n-2;9;3\n-5;0;14"
    typed += "7\t-1\t-4\n-2\t9\t3\n-5\t0\t14", str(np.array(SMALL)), "7 -1 -4; -2 9 3; -5 0 14"
    for given in (*typed, np.array(SMALL, float), lambda bid, tricks: SMALL[bid][tricks]):
        assert {Rules(schedule=(2,), scoring=given)} == {rules}
    assert rules.to_dict()["scoring"] == SMALL
    assert Rules.from_dict(rules.to_dict()) == pickle.loads(pickle.dumps(rules)) == rules
    assert str(rules) != str(replace(rules, scoring=np.transpose(SMALL)))
    assert "scoring" not in Rules().to_dict()


def test_a_function_is_tabulated_once_and_for_any_rules():
    calls = []
    rules = Rules(schedule=(1,), scoring=lambda *case: calls.append(case) or case[1])
    finish(Tables(1, replace(rules, players=3, schedule=(20,), edition="30")))
    assert len(calls) == len(set(calls))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "ohhell"}, "did you mean 'oh_hell'"),
        *(({"scoring": it}, "one for each bid") for it in (None, 3, [], [1, 2], {"a": 1})),
        ({"scoring": [[1, 2, 3], [1, 2], [1, 2, 3]]}, r"row for a bid of 1, \[1, 2\], has another"),
        ({"scoring": "1,2,3\n1,2,3\n1,2"}, "row for a bid of 2"),
        ({"scoring": "1,,3\n1,,3\n1,,3"}, "not '' for bid=0, tricks=1"),
        ({"scoring": "1.5,2\n1,2"}, "whole numbers"),
        *(
            ({"scoring": f"{corner},0,1,2\n0,5,1,2\n1,0,11,2\n2,0,1,12"}, "labels")
            for corner in ("", "0", "7", "bid/tricks")
        ),
        *(
            ({"scoring": f"{header}\n5,1,2\n0,11,2\n0,1,12"}, "labels")
            for header in ("none,one,two", "0 tricks,1 trick,2 tricks", "0,1,2")
        ),
        ({"scoring": "0,5,1,2\n1,0,11,2\n2,0,1,12"}, "labels"),
        ({"scoring": np.zeros((3, 3, 3), int)}, "one for each bid"),
        ({"scoring": np.zeros((50, 50), int)}, "2 to 23 rows"),
        ({"scoring": SMALL, "schedule": (1, 3)}, "bid from 0 to 3 .* is 3 by 3"),
        ({"scoring": SMALL, "edition": "20"}, "bid from 0 to 3 .* tricks from 0 to 2"),
        ({"scoring": "1 2 x/1 2 3/1 2 3"}, "not 'x' for bid=0, tricks=2"),
        *(
            ({"scoring": lambda *_, paid=it: paid}, "must be whole numbers")
            for it in (0.5, np.nan, np.inf, None, True, "1", 2**15, 10**400)
        ),
        ({"scoring": lambda bid, tricks: 1 // (bid - 2)}, "raised ZeroDivision.* bid=2, tricks=0"),
        ({"scoring": lambda bid, tricks: 5001 + tricks, "schedule": (1, 1)}, "could reach 10,004"),
        ({"scoring": "quadratic", "schedule": (15,) * 50}, "could reach 11,750"),
        ({"scoring": "oh_hell", "edition": "extreme"}, "scoring conflicts with Wizard Extreme"),
        ({"scoring": max, "edition": "extreme"}, "scoring conflicts with Wizard Extreme"),
    ],
)
def test_a_bad_scoring_is_refused_when_the_rules_are_made(options, message):
    with pytest.raises(WizardError, match=message):
        Rules(**{"schedule": (2,)} | options)


def test_opening_totals_are_exact_and_leave_room_for_the_rounds_to_come():
    rules = Rules(schedule=(1, 1), scoring=[[5000, 1], [1, 5000]])
    late = Tables(1, rules, rounds=2, scores=[[5000, 14, -3, 1]])
    assert late.view().scores.tolist() == [[5000, 14, -3, 1]]
    with pytest.raises(WizardError, match="5,000 could grow by 10,000"):
        Tables(1, rules, scores=[[5000, 14, -3, 1]])
    with pytest.raises(WizardError, match="a multiple of 5"):
        Tables(1, replace(rules, scoring=[[5, 0], [0, 15]]), scores=[[14, 0, 0, 0]])
    with pytest.raises(WizardError, match="--scoring"):
        Tables(1, scores=[[14, 3, 0, 11]])


def test_a_given_deal_must_fit_the_table():
    assert "bid 2" in legal(position(["R1 R2", "G1 G2", "B1 B2"], scoring=SMALL, schedule=(1,)))
    with pytest.raises(WizardError, match="bid from 0 to 3"):
        position(["R1 R2 R3", "G1 G2 G3", "B1 B2 B3"], scoring=SMALL, schedule=(1,))


def test_the_scale_follows_the_points():
    standard = Rules().points.table
    assert Rules().reward_scale == Rules(scoring=standard).reward_scale == 40
    assert Rules(scoring=3 * standard + 1).reward_scale == 120
    assert Rules(scoring=0 * standard).reward_scale > 0


def test_points_that_the_schedule_cannot_reach_do_not_decide_the_scale():
    whole = Rules(schedule=(1, 2), scoring=lambda bid, tricks: (1 + tricks**3) * (bid == tricks))
    assert whole.reward_scale == replace(whole, scoring=whole.points.table[:3, :3]).reward_scale < 9


def test_the_words_ask_for_exact_bids_only_where_those_pay_most():
    for scoring, asks in ((SMALL, True), ("0 5 9/5 0 5/9 5 0", False)):
        rules = Rules(scoring=scoring, schedule=(2,), wizards=0)
        tables, guide = Tables(1, rules), rules.spec.guide
        told = str(guide.rulebook(rules))
        for _ in range(5):
            told += str(guide.explainers()[tables.phase[0]](tables.view(), None))
            tables.step([tables.mask()[0].nonzero()[0][-1]])
        for words in ("exactly that many", "An exact bid of 0 to 2", "will you win", "You need"):
            assert (words in told) == asks


@pytest.mark.parametrize(
    ("scoring", "words"), [("oh_hell", "Each trick scores 1"), (SMALL, "bid of 1: -2, 9, 3.")]
)
def test_the_words_follow_the_scoring(scoring, words):
    rules = Rules(scoring=scoring, schedule=(2,), wizards=0)
    view, guide = Tables(1, rules).view(), rules.spec.guide
    told = str(guide.explainers()[view.phase[0]](view, None))
    assert words in prompt(view)
    assert words in str(guide.rulebook(rules))
    assert words in told or "scores 7, 9 or 14" in told
    assert "scores 20" not in prompt(view) + str(guide.rulebook(rules)) + told


def test_the_openspiel_game_has_the_tables_utilities():
    game = load_game(Rules(scoring=SMALL, schedule=(2,)))
    for same in (pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game))):
        assert (same.min_utility(), same.max_utility(), same.rules) == (-5, 14, game.rules)
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)
