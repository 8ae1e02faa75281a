"""Hints and reviews. `heuristic` gives them here, as its moves never change."""

import io

import pandas as pd
import pytest

from helpers import position
from wizard_agents import advice
from wizard_agents.arena.intervals import Estimate
from wizard_cli.table import coach
from wizard_cli.table.session import GameSession
from wizard_cli.table.terminal import TerminalTable
from wizard_env import Rules, record

# Seat 0 holds a Wizard and leads it, but has bid 0.
(BLUNDER,) = record(position(["W", "B13", "J"], "B1", "bid 0, bid 1, bid 0, W, B13, J"))


@pytest.fixture(autouse=True)
def heuristic(monkeypatch):
    monkeypatch.setattr(coach, "strongest", lambda rules: "heuristic")


def test_a_hint_tells_gains_from_losses_in_words():
    hint = coach.hint(BLUNDER.replay(0))
    assert hint["action"] == "bid 1"
    assert hint["told"] == [
        "A bid of 1: expect to score 30 points.",
        "A bid of 0: expect to lose 10 points.",
    ]


@pytest.mark.parametrize(
    ("behind_low", "margin", "reason"),
    [(-2, 0, "the gap may be luck"), (2, 9, "costs the other players more"), (2, 0, "too close")],
)
def test_a_hint_says_why_fewer_points_come_first(monkeypatch, behind_low, margin, reason):
    columns = {"points": [43, 33], "points_high": [50, 40], "behind_low": [0, behind_low]}
    table = pd.DataFrame(columns | {"margin": [5, margin]}, ["bid 1", "bid 0"])
    table.attrs["recommended"] = "bid 0"
    monkeypatch.setattr(coach, "_advice", lambda view: table)
    hint = coach.hint(BLUNDER.replay(0))
    assert hint["told"][0] == "A bid of 0: expect to score 33 points, give or take 7."
    assert reason in hint["note"]


def test_a_review_names_a_clear_mistake():
    (line,) = coach.review(BLUNDER, 0)["lines"]
    assert (line["round"], line["decision"], line["better"]) == (1, "bid", "bid 1")
    assert line["told"] == "Round 1, bid: a bid of 1 was about 40 points better than a bid of 0."


def test_a_review_blames_no_difference_within_its_noise(monkeypatch):
    monkeypatch.setattr(coach, "gains_over", lambda *_, **__: {"bid 1": Estimate(9, -1, 19)})
    assert coach.review(BLUNDER, 0)["lines"] == []


def played(folder, choose):
    rules = Rules(players=3, schedule=(5, 6))
    session = GameSession.new(folder, rules, ["Ann"], ["heuristic"] * 2, seed=11)
    while session.mover is not None:
        session.move(session.bot_action() if session.mover else choose(session.tables))
    return session


def test_a_review_never_blames_a_move_that_the_hint_advised(tmp_path, monkeypatch):
    game = played(tmp_path, lambda tables: coach.hint(tables)["action"]).record
    assert (advice.regret(game, "heuristic", seat=0, worlds=24)["regret"] >= 2).any()
    # It holds even if the second look agrees with the first.
    sure = Estimate(9, 8, 10)
    monkeypatch.setattr(
        coach, "gains_over", lambda _, a, others, *r, **k: dict.fromkeys(others, sure)
    )
    assert coach.review(game, 0)["lines"] == []


def test_a_review_in_the_terminal_shows_the_hand_of_the_moment(tmp_path, monkeypatch, capsys):
    session = played(
        tmp_path, lambda tables: tables.rules.vocabulary.legal_names(tables.mask()[0])[-1]
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    TerminalTable(session, 0).play()
    moment = capsys.readouterr().out.partition("Round 2, bid: ")[2].partition("\n\n")[0]
    assert "better than a bid of 6" in moment
    assert f"Your hand: {' '.join(session.record.rounds[1].deal.hands[0])}" in moment
