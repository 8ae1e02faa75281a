import json
from dataclasses import replace

import numpy as np
import pytest

from helpers import SAMPLES, SHORT, finish
from wizard_agents import advice, load
from wizard_agents.advice import rating as ratings
from wizard_agents.advice import shrinkage
from wizard_agents.advice.judged import NoChoiceError, judge_of
from wizard_agents.arena import Results
from wizard_agents.neural.judge import Assessment, Judge
from wizard_agents.seating import Seating
from wizard_env import Rules, Tables, WizardError, record
from wizard_env.cards import is_card_play
from wizard_env.engine.scoring import margins

CHAMPION = load("champion")


def games_of(player, count, rules=SHORT, others=CHAMPION):
    """Records with the player's seat in each."""
    tables, seats = Tables(count, rules, 3), np.arange(count) % rules.players
    mine = np.arange(rules.players) == seats[:, None]
    Seating([others, load(player)], mine.astype(int)).play(tables)
    return list(zip(record(tables), seats.tolist(), strict=True))


def stopped(game, moves):
    return record(game.replay(moves))[0]


@pytest.fixture(scope="module")
def games():
    return games_of("random", 12)


@pytest.fixture(scope="module")
def rating(games):
    return advice.rate_games(games)


def test_the_champion_rates_0():
    rating = advice.rate("champion", games=7, rules=SHORT)
    assert (rating.games, rating.rounds, rating.at_its_table) == (8, 3, True)
    for part in (rating.margin, rating.bids, rating.cards):
        assert part.low < 0 < part.high
        assert part.mean == pytest.approx(0, abs=1e-6)


def test_the_parts_and_the_hand_sizes_add_up(rating):
    assert rating.margin.high < 0
    assert rating.bids.mean + rating.cards.mean == pytest.approx(rating.margin.mean)
    assert list(rating.by_hand_size.index) == [1, 3, 4]
    summary = json.loads(json.dumps(rating.summary(), allow_nan=False))
    for part, total in rating.by_hand_size.sum().items():
        assert summary[part]["low"] < total < summary[part]["high"]
        assert summary[part]["mean"] == pytest.approx(total)


def test_the_loss_is_put_down_to_the_right_part():
    bidder, player = (
        advice.rate_games(games_of(it, 24)) for it in ("random+champion", "champion+random")
    )
    assert bidder.bids.high < bidder.cards.low < 0 < bidder.cards.high
    assert player.cards.mean < player.bids.low < 0 < player.bids.high


def test_a_match_is_rated_as_its_records_are(tmp_path):
    told = []
    rating = advice.rate(
        "rule", games=8, rules=SHORT, out=tmp_path, progress=lambda *counts: told.append(counts)
    )
    assert rating.result == pytest.approx(Results(tmp_path).summary()["margin"]["mean"])
    assert told[-1] == (8, 8)
    with pytest.raises(WizardError, match="has no judge"):
        advice.rate("rule", rules=Rules(scoring="oh_hell"), out=tmp_path / "never")
    assert not (tmp_path / "never").exists()


def test_the_costliest_decisions_are_the_players_own_in_any_batches(games, rating, monkeypatch):
    assert rating.costliest["regret"].is_monotonic_decreasing
    for it in rating.costliest.itertuples():
        game, seat = games[it.game]
        assert it.seat == seat
        assert (seat, it.action) in game.rounds[it.round - 1].moves
    monkeypatch.setattr(ratings, "_GAMES_AT_ONCE", 5)
    again = advice.rate_games(iter(games))
    assert again.margin == pytest.approx(rating.margin, abs=1e-3)
    assert again.costliest["game"][:10].equals(rating.costliest["game"][:10])


def test_several_seats_of_a_game_count_alike_and_the_game_once(games, monkeypatch):
    apart = advice.rate_games([(game, seat) for game, _ in games[:4] for seat in (0, 1, 3)])
    monkeypatch.setattr(ratings, "_GAMES_AT_ONCE", 5)  # This parts the seats of some games.
    told = []
    together = advice.rate_games([(it, [0, 1, 3]) for it, _ in games[:4]], progress=told.append)
    assert (together.games, apart.games, told[-1]) == (4, 12, 4)
    assert together.result == pytest.approx(apart.result)
    assert together.margin.mean == pytest.approx(apart.margin.mean, abs=1e-3)
    assert together.costliest["game"][:5].equals(apart.costliest["game"][:5] // 3)


def by_hand(game, seat, number, takes_over):
    """The seat's margin in a round, if the champion plays on from a departure that `takes_over`."""
    table = game.replay(sum(len(it.moves) for it in game.rounds[: number - 1]))
    table.end_with_this_round()
    opening = table.scores
    for move in game.rounds[number - 1].moves:
        action = game.rules.action_names.index(move.action)
        is_asked = move.seat == seat and takes_over(table.phase[0])
        if is_asked and CHAMPION.act(table.view(), table.noise())[0] != action:
            break
        table.step([action])
    while not table.done[0]:
        table.step(CHAMPION.act(table.view(), table.noise()))
    return margins(table.scores - opening)[0, seat]


def test_the_replays_agree_with_playing_each_round_out_by_hand(games):
    rounds, _ = ratings.examine(judge_of("champion", SHORT), *zip(*games[:3], strict=True))
    rules = {"real": lambda _: False, "after_bids": is_card_play, "before": lambda _: True}
    for column, takes_over in rules.items():
        expected = [by_hand(*games[it.game], it.round, takes_over) for it in rounds.itertuples()]
        assert rounds[column].tolist() == pytest.approx(expected)
    assert len({tuple(rounds[column]) for column in rules}) == 3


def test_a_biased_judge_is_overruled_as_games_accumulate(monkeypatch):
    assess = Judge.assess

    def harsh(judge, view):
        values, own = assess(judge, view)
        return Assessment(1.5 * values, own)

    games = games_of("random", 1500, Rules(players=3, schedule=(2,)))
    fair = advice.rate_games(games[:12])
    monkeypatch.setattr(Judge, "assess", harsh)
    monkeypatch.setattr(ratings, "_GAMES_AT_ONCE", len(games))
    few, many = advice.rate_games(games[:12]), advice.rate_games(games)
    assert few.margin.mean < 1.2 * fair.margin.mean < 0
    assert many.margin.mean == pytest.approx(many.result, rel=0.15)


def test_a_judge_whose_error_is_unknown_does_not_move_the_margin(rating, monkeypatch):
    agent = SAMPLES / "judge-v1"
    games = games_of("heuristic", 200, Rules(schedule=(3,)), load(agent))
    own = advice.rate_games(games, agent=agent)
    assert (rating.judge_is_measured, own.judge_is_measured) == (True, False)
    assert own.margin.low < own.result < own.margin.high
    monkeypatch.setattr(Judge, "_unit", lambda *_: 1000)
    assert advice.rate_games(games, agent=agent).summary() == own.summary()


def test_at_another_table_the_judge_alone_counts(rating):
    games = games_of("random", 12, others=load("rule"))
    elsewhere = advice.rate_games(games)
    rounds, _ = ratings.examine(judge_of("champion", SHORT), *zip(*games, strict=True))
    assert (rating.at_its_table, elsewhere.at_its_table) == (True, False)
    assert elsewhere.bids.mean == pytest.approx(rounds["bids_judged"].sum() / 12, abs=1e-3)
    assert elsewhere.cards.mean == pytest.approx(rounds["cards_judged"].sum() / 12, rel=0.1)
    luckier = rounds.assign(real=rounds["real"] + 100, checked=50)
    assert shrinkage.estimate(luckier, SHORT, False)[0]["margin"] == elsewhere.margin


def test_rollouts_find_the_insight_that_the_judge_marks_down():
    rules = Rules(schedule=(15, 14))
    games = games_of("search-v3(worlds=16)", 12, rules)
    rounds, _ = ratings.examine(judge_of("champion", rules), *zip(*games, strict=True))
    assert rounds["cards_judged"].sum() < 0 < (rounds["cards_judged"] + rounds["checked"]).sum()


def test_the_interval_from_one_round_allows_for_other_deals():
    games = games_of("random", 24, Rules(schedule=(8,)), load("rule"))
    real, singles = advice.rate_games(games).margin.mean, [advice.rate_games([it]) for it in games]
    assert sum(it.margin.low < real < it.margin.high for it in singles) >= 20


def test_of_an_unfinished_game_only_the_finished_rounds_count(games, monkeypatch):
    game, seat = games[0]
    rating = advice.rate_games([(stopped(game, len(game.moves) - 1), seat)])
    assert (rating.games, rating.rounds, list(rating.by_hand_size.index)) == (1, 2, [1, 3])
    assert 3 not in set(rating.costliest["round"])
    # A game that has only begun adds nothing, even if it is alone in its batch.
    monkeypatch.setattr(ratings, "_GAMES_AT_ONCE", 1)
    whole = advice.rate_games([(game, seat)])
    for moves in (0, 5):
        both = advice.rate_games([(stopped(game, moves), seat), (game, seat)])
        assert both.summary() == whole.summary()
        assert set(both.costliest["game"]) == {1}
        with pytest.raises(NoChoiceError, match="real choice"):
            advice.rate_games([(stopped(game, moves), seat)])


def test_a_dealer_whose_one_bid_is_forced_has_no_rating():
    tables = Tables(1, Rules(schedule=(1,), dealer_bid="no_even_sum", turned_wizard="no_trump"))
    dealer = int(tables.view().dealer[0])
    tables.step(tables.mask().argmax(1))
    while tables.seat[0] != dealer:
        tables.step(tables.mask().argmax(1))
    with pytest.raises(NoChoiceError, match="real choice"):
        advice.rate_games([(record(finish(tables))[0], dealer)])


def test_bad_games_are_refused(games):
    game, other = games[0][0], replace(games[0][0], rules=replace(SHORT, bids="hidden"))
    cases = {
        "no game": [],
        "pairs of a record": [game],
        "the seat": [(game, 4)],
        "no seat in game 0": [(game, [])],
        "different rules": [(game, 0), (other, 0)],
    }
    for message, given in cases.items():
        with pytest.raises(WizardError, match=message):
            advice.rate_games(given)
