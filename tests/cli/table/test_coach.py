"""Hints, reviews and ratings: by the champion's judge, and by rollouts where none knows a game."""

import io
import re
from collections import Counter

import pytest

from helpers import finish, position
from wizard_agents import advice, levels
from wizard_cli.table import coach
from wizard_cli.table.session import GameSession, make_move
from wizard_cli.table.terminal import TerminalTable
from wizard_env import Rules, Tables, record

# Seat 0 holds a Wizard and leads it, but has bid 0.
(BLUNDER,) = record(position(["W", "B13", "J"], "B1", "bid 0, bid 1, bid 0, W, B13, J"))
THREE = Rules(players=3, schedule=(5, 6))


def last_move(tables):
    return tables.rules.vocabulary.legal_names(tables.mask()[0])[-1]


def hinted(tables):
    return coach.hint(tables)["action"]


def played(folder, choose, rules=THREE, bot="heuristic"):
    session = GameSession.new(folder, rules, ["Ann"], [bot] * (rules.players - 1), seed=11)
    while session.mover is not None:
        session.move(session.bot_action() if session.mover else choose(session.tables))
    return session


def test_a_hint_has_the_judges_cost_of_every_move():
    tables = Tables(1, Rules(schedule=(7,)), seed=3)
    hint, values = coach.hint(tables), advice.values(tables.view())[0]
    names = tables.rules.action_names
    assert hint["costs"] == {
        f"bid {n}": values.max() - values[names.index(f"bid {n}")] for n in range(8)
    }
    assert hint["told"][0] == f"A bid of {hint['action'][-1]} is the best move."
    assert hint["told"][-1] == f"A bid of 7 costs {hint['costs']['bid 7']:.0f} points."


def test_without_a_judge_rollouts_give_the_hint_and_the_review(monkeypatch):
    monkeypatch.setattr(coach, "strongest", lambda rules: "heuristic")
    hint = coach.hint(BLUNDER.replay(0))
    assert hint["told"][0] == "A bid of 1 is what heuristic advises."
    (line,) = coach.review(BLUNDER, 0)["lines"]
    assert (line["move"], line["better"], line["cost"]) == (0, "bid 1", hint["costs"]["bid 0"])
    assert re.match(r"Round 1, bid: a bid of 1 was \d\d points.* than a bid of 0", line["told"])
    assert coach.rating(BLUNDER, 0) == {"brief": "", "told": []}


def test_a_review_blames_no_cost_within_its_noise(monkeypatch):
    costs = {"bid 1": coach._Cost(0), "bid 0": coach._Cost(9, 10)}
    monkeypatch.setattr(coach, "_costs", lambda view: costs)
    assert coach.review(BLUNDER, 0)["lines"] == []


def test_an_edition_without_a_judge_has_the_default_opponents_move():
    tables = Tables(1, Rules(edition="30", ranks=2, schedule=(2,)), seed=1)
    hint = coach.hint(tables)
    assert len(hint["told"]) == 1
    assert "the move of heuristic" in hint["note"]
    assert "no review" in coach.review(record(finish(tables))[0], 0)["note"]


@pytest.mark.parametrize("edition", ["base", "30", "extreme"])
def test_the_review_the_hints_and_the_regret_agree_exactly(tmp_path, edition):
    game = played(tmp_path, last_move, Rules(edition=edition, schedule=(5, 6))).record
    lines = coach.review(game, 0)["lines"]
    assert lines
    for line in lines:
        hint = coach.hint(game.replay(line["move"]))
        assert line["better"] == hint["action"]
        assert line["cost"] == hint["costs"][game.moves[line["move"]].action]
    table = advice.regret(game, seat=0)
    regrets = set(zip(table["best"], table["regret"], strict=True))
    assert {(line["better"], line["cost"]) for line in lines} <= regrets


@pytest.mark.parametrize("rules", [THREE, Rules(players=3, ranks=4, schedule=(4,))], ids=str)
def test_a_review_never_blames_a_move_that_the_hint_advised(tmp_path, rules):
    assert coach.review(played(tmp_path, hinted, rules).record, 0)["lines"] == []


def test_a_hint_in_extreme_covers_the_turn_and_says_whom_to_rob():
    rules, names = Rules(edition="extreme", schedule=(15,)), ["Ann", "Bo", "Cy", "Di"]
    tables = Tables(1, rules, seed=1)
    first = int(tables.seat[0])
    for colour in "RYGBV":
        while f"seal {colour}" in rules.vocabulary.legal_names(tables.mask()[0]):
            tables = make_move(tables, f"seal {colour}").now
    tables = make_move(tables, "done").now
    told, taken = coach.hint(tables, names)["told"][0], Counter()
    while (action := hinted(tables)).startswith("seal"):
        taken[action] += 1
        tables = make_move(tables, action).now
    assert taken.total() > 1
    counts = re.findall(r"(a|\d+) \w+ seal", told)
    assert [1 if count == "a" else int(count) for count in counts] == list(taken.values())
    assert told.count(f" from {names[first]}") == sum(" from " in it for it in taken) > 0


@pytest.fixture
def advising(monkeypatch):
    """Makes the hints take seals of these colours and then end the turn. Gives a new table."""

    def advise(colours, ending="done"):
        def costs(view):
            held = view.details(0)["seals"][view.seat[0]]
            wanted = [f"seal {colour}" for colour in Counter(colours) - Counter(held)]
            legal = view.rules.vocabulary.legal_names(view.legal[0])
            first = next(action for action in (*wanted, ending, *legal) if action in legal)
            return {first: coach._Cost(0)} | {it: coach._Cost(1) for it in legal if it != first}

        monkeypatch.setattr(coach, "_costs", costs)
        return Tables(1, Rules(edition="extreme", schedule=(5,)), seed=1)

    return advise


def reviewed(tables, *actions):
    seat = int(tables.seat[0])
    for action in actions:
        tables = make_move(tables, action).now
    return coach.review(record(tables)[0], seat)["lines"]


def test_the_advised_seals_may_be_taken_in_any_order(advising):
    told = coach.hint(tables := advising("RY"))["told"]
    assert told[0] == "Take a red seal and a yellow seal."
    assert "yellow" not in "".join(told[1:])
    assert [line["move"] for line in reviewed(tables, "seal Y", "seal R", "seal G")] == [2]


@pytest.mark.parametrize(
    ("colours", "ending", "draft", "action", "told"),
    [
        ("RRY", "done", "R", "seal R", "Take a red seal and a yellow seal as well."),
        ("RRY", "done", "YRR", "done", "Confirm what you have taken."),
        ("RY", "done", "RGG", None, "Put back 2 green seals, and take a yellow seal."),
        ("R", "done", "RR", None, "Put back a red seal, and confirm the rest."),
        ("", "done", "G", None, "Put back a green seal, and take no seals."),
        ("", "black wizard", "RG", None, "Put back all your seals, and take the Black Wizard."),
        ("", "black wizard", "", "black wizard", "Take the Black Wizard."),
    ],
)
def test_a_hint_starts_from_the_drafted_seals(advising, colours, ending, draft, action, told):
    hint = coach.hint(advising(colours, ending), draft=[f"seal {colour}" for colour in draft])
    assert (hint["action"], hint["told"][0]) == (action, told)


def test_a_review_names_all_the_seals_of_the_hint(advising):
    (line,) = reviewed(advising("RRY"), "done")
    advised = "taking 2 red seals and a yellow seal"
    assert line["told"] == f"Round 1, bid: {advised} was 1 point better than taking no seals."


@pytest.mark.parametrize(
    ("card", "start", "told"),
    [
        ("juggler", "as ", r"Playing it as \w+ is"),
        ("cloud", ("bid up", "bid down"), "Moving the bid (up|down) to"),
    ],
)
def test_a_hint_on_a_special_cards_choice_is_a_whole_sentence(card, start, told):
    rules = Rules(specials=(card,), players=3, ranks=1, wizards=0, jesters=2, schedule=(2,))
    games = record(finish(Tables(20, rules, seed=1)))
    moments = (
        game.replay(n)
        for game in games
        for n, move in enumerate(game.moves)
        if move.action.startswith(start)
    )
    tables = next(moments)
    assert re.match(told, coach.hint(tables)["told"][0])


def figures(rating):
    return [int(number) for number in re.findall(r"[-+]\d+", rating["told"][1])]


def test_at_a_table_of_champions_luck_is_the_result_less_the_rating(tmp_path):
    game = played(tmp_path, last_move, bot="champion").record
    rated, rating = advice.rate_games([(game, 0)]), coach.rating(game, 0)
    result, margin, luck = figures(rating)
    assert (result, margin) == (round(rated.result), round(rated.margin.mean))
    assert luck == result - margin
    level = levels.nearest_level(rated.margin.mean, THREE)
    interval = f"{rated.margin.low:+.0f} to {rated.margin.high:+.0f}"
    assert rating["brief"].startswith(f"Rating {margin:+} ({interval}), roughly level {level}.")
    assert "measured under other rules" in rating["told"][0]


def test_the_level_is_not_called_rough_under_the_rules_that_were_measured(monkeypatch):
    measured = levels.measured_margins(Rules())
    monkeypatch.setattr(levels, "measured_margins", lambda rules: measured)
    rating = coach.rating(BLUNDER, 0)
    assert "nearest to level" in rating["brief"]
    assert "other rules" not in rating["told"][0]


def test_weak_opponents_are_not_taken_for_luck(tmp_path):
    game = played(tmp_path, hinted, bot="random").record
    result, margin, gifts, luck = figures(coach.rating(game, 0))
    assert gifts > 30
    assert result == margin + gifts + luck


def test_a_game_without_a_choice_says_so():
    rules = {"dealer_bid": "no_even_sum", "schedule": (1,)}
    (game,) = record(position(["R1", "R2", "R3"], "B1", "bid 0, bid 0, bid 0, R1, R2, R3", **rules))
    assert "forced" in coach.rating(game, 2)["brief"]


def test_the_terminal_shows_the_rating_and_the_hand_of_a_mistake(tmp_path, monkeypatch, capsys):
    session = played(tmp_path, last_move)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    TerminalTable(session, 0).play()
    before, _, after = capsys.readouterr().out.partition("Round 2, bid: ")
    assert coach.rating(session.record, 0)["told"][1] in before
    moment = after.partition("\n\n")[0]
    assert "better than a bid of 6" in moment
    assert f"Your hand: {' '.join(session.record.rounds[1].deal.hands[0])}" in moment
