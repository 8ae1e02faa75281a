from functools import cache
from itertools import permutations

import numpy as np
import pytest

import helpers
from wizard_agents import load
from wizard_agents.advice import advise, bid_regret, position, regret, values
from wizard_agents.advice.judged import judge_of
from wizard_agents.advice.regrets import regret_of_all_bids
from wizard_agents.arena import match, tournament
from wizard_agents.arena.results import sample_bids
from wizard_agents.seating import Seating
from wizard_env import NO_SUIT, Phase, Rules, Tables, WizardError, load_records, record
from wizard_env.games.base.game import VOCABULARY
from wizard_env.records.values import deal_again, steps

THREE = Rules(players=3)


@pytest.mark.parametrize(
    "text",
    [
        "W R13 B2",
        "w,r13,b2",
        "wizard, red 13, blue 2",
        " R 13  B 2 Wizard\r\n",
        "\ufeff13 red; 2 blue; w",
        "['W', 'R13', 'B02']",
        "W\u00a0R\uff11\uff13 B2",
    ],
)
def test_cards_as_people_type_them(text):
    assert VOCABULARY.card_names(position(text, trump="R").hand[0]) == ["R13", "B2", "W"]


def test_a_typed_position():
    view = position("R7 J", trump="Red", bids=[2, 0])
    assert (view.seat[0], view.trump[0], view.bids[0].tolist()) == (2, 0, [2, 0, -1, -1])
    assert position("R7", trump="none").trump[0] == NO_SUIT
    assert position("R7", turned="wizard").phase[0] == Phase.TRUMP
    assert position("R7", turned="W", trump="G").trump[0] == 2


def test_a_full_hand_has_no_trump_and_a_larger_one_is_refused():
    cards = [f"R{rank}" for rank in range(1, 14)] + ["W"] * 3
    assert position(" ".join(cards[:15])).trump[0] == NO_SUIT
    with pytest.raises(WizardError, match="deals every card"):
        position(" ".join(cards[:15]), trump="R")
    with pytest.raises(WizardError, match="16 cards are too many"):
        position(" ".join(cards), trump="R")


@cache
def every_deal(card, seat):
    view = position(card, turned="B7", rules=THREE)
    pairs = permutations(VOCABULARY.card_names(view.unseen[0]), 2)
    hands = ([[c] for c in (*pair[:seat], card, *pair[seat:])] for pair in pairs)
    return Tables.from_deals([{"dealer": 2, "hands": h, "turned": "B7"} for h in hands], THREE)


def exact_points(card, bids, bot):
    """For bids 0 and 1, over every deal of one card at which the bot makes `bids` before us."""
    tables = every_deal(card, len(bids))  # Only selections from it are played.
    for bid in bids:
        action = helpers.ACTIONS.index(f"bid {bid}")
        tables = tables.select(bot.act(tables.view(), tables.noise()) == action)
        tables.step(np.full(len(tables), action))
    points = {}
    for name in ("bid 0", "bid 1"):
        tried = tables.select(np.arange(len(tables)))
        tried.step(np.full(len(tried), helpers.ACTIONS.index(name)))
        Seating([bot], np.zeros((len(tried), 3), int)).play(tried)
        points[name] = tried.scores[:, len(bids)].mean()
    return points


@pytest.mark.parametrize("bot", ["rule", "heuristic"])
@pytest.mark.parametrize(
    ("card", "bids"), [("R9", []), ("B8", [1]), ("B9", [0, 1]), ("R12", [0, 0])]
)
def test_one_card_advice_covers_the_exact_value(bot, card, bids):
    exact, view = (
        exact_points(card, bids, load(bot)),
        position(card, turned="B7", bids=bids, rules=THREE),
    )
    tables = [advise(view, bot, opponents=bot, seed=seed) for seed in range(30)]
    for bid, value in exact.items():
        low, mean, high = np.transpose(
            [t.loc[bid, ["points_low", "points", "points_high"]] for t in tables]
        )
        assert ((low <= value) & (value <= high)).mean() >= 0.85
        assert mean.mean() == pytest.approx(value, abs=0.4)


def test_rare_bids_of_known_opponents_are_taken_in_full():
    """`rule` bids 1 with high trumps and Wizards only, so one of the three beats R3."""
    table = advise(position("R3", turned="R2", bids=[1, 1, 1]), "rule", opponents="rule")
    assert table.loc["bid 1", "points"] == pytest.approx(-10, abs=0.05)
    assert not table.attrs["weakened"]


def test_advice_admits_when_nothing_fits():
    assert advise(position("R8", trump="R", bids=[1]), "rule", opponents="zero").attrs["weakened"]


def test_advice_is_sorted_and_its_chances_give_its_points():
    table = advise(position("W R13 B2", trump="R", bids=[1, 0]), "heuristic", worlds=32)
    assert table.index[0] == "bid 2"
    assert table["behind"].to_numpy() == pytest.approx(table["points"].iloc[0] - table["points"])
    chances = table.loc["bid 2"].filter(like="tricks_").to_numpy()
    assert chances.sum() == pytest.approx(1)
    assert chances @ [-20, -10, 40, -10] == pytest.approx(table["points"].iloc[0])


def test_advice_needs_one_seat_that_is_to_act():
    with pytest.raises(WizardError, match="one position"):
        advise(Tables(2))
    with pytest.raises(WizardError, match="no decision"):
        advise(helpers.position(["R1", "R2", "R3"]).view(seat=1))


def test_regret_finds_the_blunder_and_forgives_bad_luck():
    moves = "bid 0, bid 1, bid 0, W, B13, J"
    (game,) = record(helpers.position(["W", "B13", "J"], "B1", moves))
    table = regret(game, "heuristic")
    assert table["best"].tolist() == ["bid 1", "bid 1", "bid 0"]
    assert table["regret"].tolist() == pytest.approx([40, 0, 0])
    assert table.attrs["agent"] == "heuristic-v1"
    assert regret(game, "heuristic", seat=1)["hand"].tolist() == ["B13"]


@pytest.mark.parametrize(
    "options",
    [{}, {"bids": "hidden", "players": 5}, {"dealer_bid": "canadian", "clairvoyance": True}],
)
def test_rows_give_back_what_each_bidder_saw(options, tmp_path):
    rules = Rules(schedule=(1, 2, 1, 3, 2), **options)
    results = match(
        "random", "rule", rules=rules, games=40, out=tmp_path / "m", records=True, chunk=20
    )

    def known(view, k):
        arrays = view.observations, view.sheet_bids, view.sheet_tricks, view.sheet_points
        return [array[k].tolist() for array in arrays]

    rows, view, actions = sample_bids(results, 150)
    games, seen = load_records(tmp_path / "m"), {}
    tables = deal_again(games)
    for live, moves in steps(games, tables):
        now = tables.view(live)
        for k in np.flatnonzero(now.phase == Phase.BID):
            seen[live[k], now.round[k], now.seat[k]] = known(now, k), moves[k]
    assert len(rows) == 300
    for k, key in enumerate(rows[["game", "round", "seat"]].itertuples(index=False, name=None)):
        assert (known(view, k), actions[k]) == seen[key]


def test_regret_ranks_bidders_with_less_noise_than_points():
    rules = Rules(schedule=(3, 5))
    results = tournament(["random", "fair", "heuristic"], play="heuristic", rules=rules, games=200)
    regrets = bid_regret(results, bids=80).groupby("entrant", observed=True)["regret"]
    order = [name.partition("-")[0] for name in regrets.mean().sort_values().index]
    assert order == ["heuristic", "fair", "random"]
    assert regrets.std().min() < results.rows()["points"].std() / 2


def test_the_agents_own_move_is_recommended_unless_another_is_clearly_better():
    view = position("W W R13", trump="R")
    sound, timid = (advise(view, agent, worlds=64).attrs for agent in ("heuristic", "zero"))
    assert sound["own"] == sound["recommended"]
    assert timid["own"] == "bid 0"
    assert timid["recommended"] in ("bid 2", "bid 3")


def test_advice_has_the_judges_values_unless_other_opponents_are_named():
    view = position("W R13 B2", trump="R", bids=[1, 0])
    table, judged = advise(view, worlds=4), values(view)[0]
    assert table["value"].tolist() == [judged[helpers.ACTIONS.index(it)] for it in table.index]
    assert table.attrs["recommended"] == table.attrs["hint"] == table["cost"].idxmin()
    assert (table.attrs["belief_model"], table.attrs["weakened"]) == ("learned-v1", False)
    named = advise(view, opponents="rule", worlds=4)
    assert "value" not in named
    assert named.attrs["hint"] is named.attrs["belief_model"] is None


@pytest.mark.parametrize(
    ("typed", "overruled"),
    [({"hand": "W J"}, False), ({"hand": "W G4", "bids": [0, 0, 1, 0], "plays": "G2 G3"}, True)],
)
def test_rollouts_overrule_the_judge_only_in_the_last_tricks(monkeypatch, typed, overruled):
    """This judge has it upside down, and the rollouts see that."""
    view = position(trump="R", **typed)
    judge = judge_of("champion", view.rules)
    found = judge.assess(view)
    wrong = found._replace(values=np.where(view.legal, -found.values, -np.inf))
    monkeypatch.setattr(type(judge), "assess", lambda *_: wrong)
    table = advise(view, worlds=64)
    attrs = table.attrs
    assert attrs["favoured"] not in (None, attrs["hint"])
    assert attrs["recommended"] == attrs["favoured" if overruled else "hint"]
    assert table["lead"].tolist() == pytest.approx(
        (table["margin"] - table["margin"][attrs["hint"]]).tolist()
    )
    assert table["lead_low"][attrs["favoured"]] > 0


def test_advice_draws_its_worlds_from_a_users_belief_model():
    def wizards_on_my_left(view):
        copies = np.zeros((len(view), 3, view.hand.shape[1]))
        copies[:, 1, helpers.ACTIONS.index("W")] = 1
        copies[:, 2, :52] = 0.02
        return copies

    view = position("R13", trump="R", rules=THREE)
    told, plain = (advise(view, "rule", belief_model=it) for it in (wizards_on_my_left, "counting"))
    assert told.loc["bid 1", "tricks_1"] < 0.5 < 0.7 < plain.loc["bid 1", "tricks_1"]


def test_regret_comes_from_the_judge_unless_worlds_are_asked_for():
    (game,) = record(helpers.position(["W", "B13", "J"], "B1", "bid 0, bid 1, bid 0, W, B13, J"))
    judged, played = regret(game), regret(game, worlds=8)
    assert list(judged) == list(played)
    assert (judged.attrs["worlds"], played.attrs["worlds"]) == (0, 8)
    first = values(game.replay(0).view())[0]
    assert judged["regret"][0] == first.max() - first[helpers.ACTIONS.index("bid 0")] > 20
    assert judged["regret_low"].isna().all()
    extreme = Rules(edition="extreme", schedule=(2,))
    with pytest.raises(WizardError, match="has no judge"):
        regret(record(helpers.finish(Tables(1, extreme)))[0], "heuristic")


def test_regret_says_why_it_passes_over_a_judge(caplog):
    (game,) = record(helpers.finish(Tables(1, Rules(schedule=(4,)))))
    with caplog.at_level("INFO", "wizard_agents"):
        assert regret(game, helpers.SAMPLES / "judge-v1", seat=0).attrs["worlds"] == 32
    assert "hand sizes up to 3, and this schedule goes up to 4" in caplog.text


def test_all_bids_in_chunks_add_up_to_those_of_a_whole_sample():
    rules = Rules(schedule=(2, 3))
    entrants = ["random", "Own=champion"]
    results = tournament(entrants, play="P=champion", rules=rules, games=320, chunk=200)
    sample = bid_regret(results, bids=10_000)
    assert sample.attrs == {"agent": "champion-v2", "opponents": "champion-v2", "worlds": 0}
    told = []
    judge = judge_of("champion", rules)
    sums, costliest = regret_of_all_bids(results, judge, 3, lambda *done: told.append(done))
    assert len(told) > 1
    assert told[-1] == (len(sample),) * 2 == (len(results.rows(ranked=True)),) * 2
    by_entrant = [it.groupby("entrant", observed=True)["regret"].sum() for it in (sums, sample)]
    assert by_entrant[0].tolist() == pytest.approx(by_entrant[1].tolist(), rel=1e-3)
    expected = sample.nlargest(3, "regret")
    assert costliest[["game", "hand"]].to_numpy().tolist() == (
        expected[["game", "hand"]].to_numpy().tolist()
    )
